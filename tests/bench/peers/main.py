"""main.py OUTPUT SYSTEM JOB ARGUMENT...: runs a job of freshet_bench in a peer, on one thread.

The job's numbers go to the file OUTPUT. The exit status is 3 if the system's package is missing.
"""
import sys
import time

import deltas

NO_PACKAGE = 3


class DuckDb:
    workloads = deltas.DUCKDB

    def __init__(self, _):
        import duckdb
        self.db = duckdb.connect(config={"threads": 1})
        self.run("SET enable_progress_bar = false")

    def run(self, sql):
        self.db.execute(sql)

    def row(self, sql):
        return list(self.db.execute(sql).fetchone())


class ClickHouse:
    workloads = deltas.CLICKHOUSE

    def __init__(self, folder):
        import chdb.session
        self.db = chdb.session.Session(folder)
        self.run("CREATE DATABASE bench ENGINE = Atomic; USE bench; SET max_threads = 1")

    def run(self, sql):
        for statement in sql.split(";"):
            self.db.query(statement)

    def row(self, sql):
        return [float(field) for field in self.db.query(sql, "TSV").bytes().split()]


def timed(work, *arguments):
    """Gives its seconds and its result. The lesser clock leaves out both waits and background threads."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    return min(time.perf_counter() - wall, time.process_time() - cpu), result


def batches(peer, workload, csv, *sizes):
    """Gives the least seconds of a run, and the newest result after each timed batch."""
    rows, preloaded, runs, batches_per_run = map(int, sizes)
    delta = peer.workloads[workload]
    peer.run(delta.setup.format(csv=csv.replace("'", "''")))
    times = []
    seen = []

    def step(bounds):
        peer.run(delta.step.format(**bounds))
        return peer.row(delta.newest.format(**bounds))

    for begin in range(0, preloaded + runs * batches_per_run * rows, rows):
        peer.run(delta.stage.format(begin=begin, end=begin + rows))
        first, last, key = map(int, peer.row(deltas.BOUNDS_OF_BATCH))
        seconds, figures = timed(step, {"first": first, "last": last, "symbol": f"SYM{key}"})
        if begin >= preloaded:
            times.append(seconds)
            seen += figures
    return [min(sum(times[run * batches_per_run:][:batches_per_run]) for run in range(runs)), *seen]


def queries(peer, runs, setup, *texts):
    """Gives each query's least seconds, and its row."""
    peer.run(setup)
    for text in texts:
        seconds, row = min(timed(peer.row, text) for _ in range(int(runs)))
        yield from (seconds, *row)


def repeated(peer, runs, before_each, statement, totals, *setup):
    """Gives the statement's least seconds, and the totals that it leaves."""
    for text in setup:
        peer.run(text)
    seconds = []
    for _ in range(int(runs)):
        if before_each:
            peer.run(before_each)
        seconds.append(timed(peer.run, statement)[0])
    return [min(seconds), *peer.row(totals)]


def main(output, system, job, *arguments):
    try:
        peer = {"duckdb": DuckDb, "clickhouse": ClickHouse}[system](output + ".db")
    except ModuleNotFoundError:
        sys.exit(NO_PACKAGE)
    numbers = list({"batches": batches, "queries": queries, "repeated": repeated}[job](peer, *arguments))
    peer.db.close()
    with open(output, "w") as file:
        print(*numbers, file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
