"""A Kafka broker on loopback, Kafka's own tools, and workers.

FRESHET names the program, and FRESHET_KAFKA the folder of Kafka's jars.
"""

import os
import re
import socket
import subprocess
import threading
from pathlib import Path

from serving import PROGRAM

JARS = str(Path(os.environ["FRESHET_KAFKA"]).resolve() / "*")
# For JVMs whose start costs more than their work.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto", "-XX:-UsePerfData"]
# Only a test that is going to fail waits this long.
PATIENCE_SECONDS = 120
USER, PASSWORD = "freshet", "a secret"


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def java(main, *arguments, options=QUICK_JVM, classes=JARS, level="error"):
    return ["java", *options, f"-Dorg.slf4j.simpleLogger.defaultLogLevel={level}", "-cp", classes, main,
            *map(str, arguments)]


class Process:
    """A program that runs on. `lines` is what it has written."""

    def __init__(self, command, stdin=subprocess.DEVNULL):
        self.process = subprocess.Popen(list(map(str, command)), stdin=stdin, stdout=subprocess.PIPE,
                                        stderr=subprocess.STDOUT, encoding="utf-8", errors="replace")
        self.lines = []
        self.has_ended = False
        self.changed = threading.Condition()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        with self.process.stdout as lines:
            for line in lines:
                with self.changed:
                    self.lines.append(line.rstrip("\n"))
                    self.changed.notify_all()
        with self.changed:
            self.has_ended = True
            self.changed.notify_all()

    def expect(self, pattern, since=0, count=1):
        """Waits until so many lines from the number `since` on match, and gives their matches."""
        def matches():
            return [match for line in self.lines[since:] if (match := re.search(pattern, line))]

        with self.changed:
            self.changed.wait_for(lambda: len(matches()) >= count or self.has_ended, PATIENCE_SECONDS)
            if len(matches()) < count:
                raise AssertionError(f"no {pattern!r} from line {since} on:\n" + "\n".join(self.lines[-60:]))
            return matches()

    def await_silence(self):
        with self.changed:
            while self.changed.wait(0.5):
                pass

    def wait(self):
        status = self.process.wait(PATIENCE_SECONDS)
        self.reader.join()
        return status

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.wait()

    def cpu_seconds(self):
        """Of all its threads, in user and system mode."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Broker:
    """One node in KRaft mode. With a PEM key and certificate, `secure_address` takes SASL_SSL."""

    def __init__(self, folder, pem=None):
        self.folder = Path(folder)
        port, controller, secure = free_ports(3)
        self.address, self.secure_address = f"127.0.0.1:{port}", f"localhost:{secure}"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://127.0.0.1:{controller}",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
            "log.dirs": self.folder / "kafka",
            "log.retention.ms": -1,  # The tests' records have old timestamps.
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
            "log.cleaner.dedupe.buffer.size": 2 << 20,
        }
        if pem:
            settings["listeners"] += f",SASL_SSL://127.0.0.1:{secure}"
            settings |= {
                "advertised.listeners": f"PLAINTEXT://{self.address},SASL_SSL://{self.secure_address}",
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": pem,
                "sasl.enabled.mechanisms": "PLAIN",
                "listener.name.sasl_ssl.plain.sasl.jaas.config":
                    "org.apache.kafka.common.security.plain.PlainLoginModule required "
                    f'user_{USER}="{PASSWORD}";',
            }
        self.settings = self.folder / "server.properties"
        self.settings.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        subprocess.run(java("kafka.tools.StorageTool", "format", "--config", self.settings, "--cluster-id",
                            "ZnJlc2hldC10ZXN0LWthZg"), check=True, stdout=subprocess.DEVNULL)
        self.start()

    def start(self):
        options = [*QUICK_JVM, "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info"]
        self.server = Process(java("kafka.Kafka", self.settings, options=options))
        try:
            self.server.expect("Kafka Server started")
        except AssertionError:
            self.server.kill()
            raise

    def kill(self):
        self.server.kill()

    def command(self, tool, *arguments):
        return java(f"org.apache.kafka.tools.{tool}", "--bootstrap-server", self.address, *arguments)

    def tool(self, tool, *arguments, text=None):
        return subprocess.run(self.command(tool, *arguments), input=text, stdout=subprocess.PIPE, text=True,
                              check=True, timeout=PATIENCE_SECONDS).stdout

    def create_topic(self, name, partitions):
        self.tool("TopicCommand", "--create", "--topic", name, "--partitions", partitions)

    def offsets(self, pattern, time):
        """By topic and partition, at the time "earliest" or "latest"."""
        lines = self.tool("GetOffsetShell", "--topic", pattern, "--time", time).split()
        return {(topic, int(partition)): int(offset)
                for topic, partition, offset in (line.split(":") for line in lines)}

    def worker(self, script, folder, *arguments):
        return Process([PROGRAM, "kafka", "--brokers", self.address, "-f", script, "--db", folder,
                        *arguments])
