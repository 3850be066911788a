"""CPU per record of a windowed count over JSON, exactly once: Kafka Streams, and Freshet's workers.

Each contender first takes as many records to warm up as it is then measured on: FRESHET_RECORDS. Its CPU is
that of all its processes, from the moment that those records appear until it has committed them.
"""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from cluster import JARS, Broker, Process, java

RECORDS = int(os.environ.get("FRESHET_RECORDS", 2_000_000))
TARGET = 0.5
SCRIPT = """
CREATE STREAM events (who VARCHAR KEY, kind VARCHAR, page VARCHAR, millis INT, session BIGINT)
  WITH (KAFKA_TOPIC='{name}-in', VALUE_FORMAT='JSON');
CREATE TABLE counts WITH (KAFKA_TOPIC='{name}-out') AS SELECT {key}, COUNT(*) n FROM events
  WINDOW TUMBLING (SIZE 1 MINUTE, GRACE PERIOD {grace}) WHERE kind = 'click' GROUP BY {key};
"""


class Bench:
    def __init__(self, stack):
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        subprocess.run(["javac", "-proc:none", "-cp", JARS, "-d", self.folder,
                        *Path(__file__).parent.glob("*.java")], check=True)
        self.broker = self.keep(Broker(self.folder))
        self.driver = self.keep(Process(self.java("Driver"), stdin=subprocess.PIPE))

    def keep(self, process):
        self.stack.callback(process.kill)
        return process

    def java(self, main, *arguments):
        return java(main, self.broker.address, *arguments, classes=f"{JARS}{os.pathsep}{self.folder}",
                    options=["-XX:+UseParallelGC", "-Xms1g", "-Xmx1g"])

    def drive(self, command):
        since = len(self.driver.lines)
        print(command, file=self.driver.process.stdin, flush=True)
        self.driver.expect("^done$", since)

    def measure(self, processes, has_second_stage=False):
        """Microseconds of CPU for each record, and seconds in all."""
        for _ in ("warming up", "measured"):
            self.drive(f"load {RECORDS}")
            cpu, start = sum(process.cpu_seconds() for process in processes), time.monotonic()
            self.drive("release")
            seconds = time.monotonic() - start
            if has_second_stage:
                self.drive("check")
            cpu = sum(process.cpu_seconds() for process in processes) - cpu
        self.drive("check")
        for process in processes:
            process.stop()
        self.drive("end")
        return cpu / RECORDS * 1e6, seconds

    def streams(self):
        self.drive("begin streams")
        job = self.keep(Process(self.java("WindowedCount", "streams", self.folder / "streams")))
        job.expect("RUNNING")
        return self.measure([job])

    def freshet(self, count, repartitions=False):
        name = f"freshet{count}{'r' * repartitions}"
        self.drive(f"begin {name}")
        script = self.folder / f"{name}.sql"
        # Partitions that are read one after another reach a repartition topic out of order.
        script.write_text(SCRIPT.format(name=name, key="page" if repartitions else "who",
                                        grace="1 HOUR" if repartitions else "1 MINUTE"))
        arguments = ["--group", name, "--commit-interval", "1s"]
        workers = [self.keep(self.broker.worker(script, self.folder / f"{name}-{i}", *arguments))
                   for i in range(count)]
        for worker in workers:
            worker.expect(rf"assigns partitions( \d){{{6 // count}}}$")
        return self.measure(workers, repartitions)


def main():
    with ExitStack() as stack:
        bench = Bench(stack)
        print(f"kafka: a windowed count of {RECORDS:,} JSON records in six partitions, exactly once")
        print(f"{'':36}{'CPU µs a record':>16}{'of Kafka Streams':>18}{'seconds':>9}", flush=True)
        costs = []
        for label, run in (("Kafka Streams", bench.streams),
                           ("Freshet, 1 worker", lambda: bench.freshet(1)),
                           ("Freshet, 2 workers", lambda: bench.freshet(2)),
                           ("Freshet, 3 workers", lambda: bench.freshet(3)),
                           ("Freshet, 1 worker, by another key", lambda: bench.freshet(1, True))):
            cost, seconds = run()
            costs.append(cost)
            share = f"{cost / costs[0]:.2f}" if "another" not in label else ""
            print(f"{label:36}{cost:16.2f}{share:>18}{seconds:9.1f}", flush=True)
        is_met = max(costs[1:4]) <= TARGET * costs[0]
        print(f"the target is at most {TARGET}: {'met' if is_met else 'MISSED'}")


if __name__ == "__main__":
    main()
