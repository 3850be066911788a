"""bench.py FIGURES: records the CPU that Kafka Streams and Freshet's workers take for each record of a
windowed count over JSON, exactly once.

Each contender first takes as many records to warm up as it is then measured on: FRESHET_RECORDS. Its CPU is
that of all its processes, from the moment that those records appear until it has committed them.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from cluster import JARS, Broker, Process, java
from figures import Figure, record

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


def costs(case, cpu, seconds):
    yield Figure(case, "CPU", cpu, "µs a record")
    yield Figure(case, f"Time for {RECORDS:,}", seconds, "s")


def contest(bench):
    their_cpu, seconds = bench.streams()
    yield from costs("Kafka Streams", their_cpu, seconds)
    for count, workers in enumerate(("one worker", "two workers", "three workers"), 1):
        case = f"Freshet, {workers}"
        cpu, seconds = bench.freshet(count)
        yield from costs(case, cpu, seconds)
        yield Figure(case, "CPU / Kafka Streams'", cpu / their_cpu, "", "at most", TARGET)
    yield from costs("Freshet, one worker, by another key", *bench.freshet(1, repartitions=True))


def main(folder):
    with ExitStack() as stack:
        record(folder, "kafka", contest(Bench(stack)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
