"""Scripts run as the tasks of three partitions, compared with one database that is given the same records.

Lists stand in for a broker. Tasks take turns at random, with batches of any size, and are closed and opened
again meanwhile. FRESHET_SEED and FRESHET_ROUNDS choose all that.
"""

import ctypes
import json
import os
import random
import tempfile
import unittest
from collections import Counter, defaultdict
from ctypes import byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path

from sqlite_test import LIBRARY, OK, ROW, SYNC_OFF, TERMINATED, Freshet, Options

PARTITIONS = 3
READ, COMPACTED, OWN = 1, 4, 8
SHOW_ROWS = AT_END = 1
CLOCK = ctypes.CFUNCTYPE(c_int64, c_void_p)
START = 1_767_225_600_000

SOURCES = """
CREATE STREAM clicks (who VARCHAR KEY, page VARCHAR, shop VARCHAR, n INT, ts TIMESTAMP)
  WITH (KAFKA_TOPIC='clicks', VALUE_FORMAT='JSON');
CREATE STREAM buys (who VARCHAR KEY, page VARCHAR, n INT) WITH (KAFKA_TOPIC='buys', VALUE_FORMAT='JSON');
CREATE TABLE shops (id VARCHAR PRIMARY KEY, city VARCHAR) WITH (KAFKA_TOPIC='shops', VALUE_FORMAT='JSON');
CREATE TABLE users (id VARCHAR PRIMARY KEY, home VARCHAR, age INT)
  WITH (KAFKA_TOPIC='users', VALUE_FORMAT='JSON');
CREATE TABLE homes (id VARCHAR PRIMARY KEY, city VARCHAR) WITH (KAFKA_TOPIC='homes', VALUE_FORMAT='JSON');
"""
QUERIES = """
CREATE STREAM big AS SELECT who, page, n FROM clicks WHERE n > 5 PARTITION BY page;
CREATE TABLE by_who AS SELECT who, COUNT(*) c, LATEST_BY_OFFSET(n) l FROM clicks GROUP BY who;
CREATE TABLE by_page AS SELECT page, SUM(n) s, MAX(n) m FROM big GROUP BY page HAVING SUM(n) % 3 <> 0;
CREATE TABLE hops AS SELECT shop, COUNT(*) c FROM clicks
  WINDOW HOPPING (SIZE 4 SECONDS, ADVANCE BY 2 SECONDS) GROUP BY shop;
CREATE TABLE visits AS SELECT page, COUNT(*) c FROM clicks WINDOW SESSION (200 MILLISECONDS) GROUP BY page;
CREATE TABLE everyone AS SELECT COUNT(*) c FROM clicks GROUP BY TUMBLINGWINDOW(5 SECONDS);
CREATE TABLE by_city AS SELECT s.city, COUNT(*) c FROM clicks c JOIN shops s ON c.shop = s.id GROUP BY s.city;
CREATE STREAM near AS SELECT c.who, c.n a, b.n b
  FROM clicks c JOIN buys b WITHIN 300 MILLISECONDS ON c.who = b.who;
CREATE STREAM same_page AS SELECT c.page, c.n a, b.n b
  FROM clicks c JOIN buys b WITHIN 100 MILLISECONDS ON c.page = b.page;
CREATE TABLE ages AS SELECT home, SUM(age) s, MIN(age) m FROM users GROUP BY home;
CREATE TABLE lives AS SELECT u.id, u.age, h.city FROM users u LEFT JOIN homes h ON u.home = h.id;
CREATE TABLE both_ways AS SELECT a.s, h.city FROM ages a FULL JOIN homes h ON a.home = h.id;
CREATE STREAM merged (who VARCHAR KEY, n INT) WITH (KAFKA_TOPIC='merged', VALUE_FORMAT='JSON');
INSERT INTO merged SELECT who, n FROM clicks;
INSERT INTO merged SELECT who, n FROM buys;
CREATE TABLE all_by_who AS SELECT who, SUM(n) s FROM merged GROUP BY who;
"""
VIEWS = """
CREATE MATERIALIZED VIEW candles AS SELECT time_bucket('2 seconds', ts) AS bucket, shop, max(n) AS high,
  count(DISTINCT page) AS pages FROM clicks GROUP BY bucket, shop;
CREATE MATERIALIZED VIEW per_who AS SELECT who, min(n) AS low, count(*) AS c FROM clicks GROUP BY who;
CREATE MATERIALIZED VIEW best AS SELECT DISTINCT ON (page) page, n, ts FROM clicks ORDER BY page, n DESC, ts;
CREATE MATERIALIZED VIEW aged AS SELECT u.age, count(*) AS c FROM clicks k JOIN users u ON k.who = u.id
  GROUP BY u.age;
CREATE MATERIALIZED VIEW homeless AS
  SELECT id FROM users u WHERE NOT EXISTS (SELECT 1 FROM homes h WHERE h.id = u.home);
CREATE TABLE ticks (ts TIMESTAMP, who SYMBOL, n INT) TIMESTAMP(ts) PARTITION BY DAY;
CREATE MATERIALIZED VIEW filler TO ticks AS SELECT ts, who, n FROM clicks WHERE who IS NOT NULL;
CREATE LIVE VIEW moving FLUSH EVERY 1s START FROM BEGINNING AS
  SELECT ts, who, sum(n) OVER (PARTITION BY who ORDER BY ts ROWS 2 PRECEDING) AS s FROM ticks;
"""


class Record(ctypes.Structure):
    _fields_ = [("key", c_void_p), ("key_length", c_size_t), ("value", c_void_p), ("value_length", c_size_t),
                ("timestamp", c_int64)]


class TaskRecord(ctypes.Structure):
    _fields_ = [("record", Record), ("offset", c_int64), ("topic", c_uint32), ("partition", c_int32)]


class Topic(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("flags", c_uint32)]


LIBRARY.freshet_topology_topic.restype = ctypes.POINTER(Topic)
LIBRARY.freshet_error_message.restype = c_char_p
LIBRARY.freshet_result_blob.restype = c_void_p


def call(function, *arguments):
    error = c_void_p()
    if function(*arguments, byref(error)) != OK:
        raise ValueError(LIBRARY.freshet_error_message(error).decode())


def as_record(key, value, time):
    """The caller keeps the bytes alive."""
    return Record(ctypes.cast(key, c_void_p), len(key or b""), ctypes.cast(value, c_void_p),
                  len(value or b""), time)


def bytes_at(pointer, length):
    return ctypes.string_at(pointer, length) if pointer else None


def java_partition(key):
    """MurmurHash2, as Kafka's Utils.murmur2 defines it."""
    factor, mask, whole = 0x5BD1E995, 0xFFFFFFFF, len(key) // 4 * 4
    state = 0x9747B28C ^ len(key)
    for start in range(0, whole, 4):
        word = int.from_bytes(key[start:start + 4], "little") * factor & mask
        state = (state * factor ^ (word ^ word >> 24) * factor) & mask
    if key[whole:]:
        state = (state ^ int.from_bytes(key[whole:], "little")) * factor & mask
    state = (state ^ state >> 13) * factor & mask
    return ((state ^ state >> 15) & 0x7FFFFFFF) % PARTITIONS


def final(records, is_table):
    """What a reader is left with: a table's rows, or all of a stream's."""
    if not is_table:
        return Counter(records)
    return {key: value for key, value in {key: value for key, value, _ in records}.items() if value}


class Cluster:
    def __init__(self, script, folder, chance):
        self.folder, self.chance = Path(folder), chance
        self.topology = c_void_p()
        call(LIBRARY.freshet_topology_plan, script.encode(), TERMINATED, byref(self.topology))
        self.topics = []
        while topic := LIBRARY.freshet_topology_topic(self.topology, c_size_t(len(self.topics))):
            self.topics.append((topic.contents.name.decode(), topic.contents.flags))
        counts = (c_uint32 * len(self.topics))(*[PARTITIONS] * len(self.topics))
        call(LIBRARY.freshet_topology_set_partitions, self.topology, counts, c_size_t(len(counts)))
        self.logs = defaultdict(lambda: [[] for _ in range(PARTITIONS)])
        self.offsets = Counter()
        self.now = START * 1000
        self.clock = CLOCK(lambda _: self.now)
        self.shown = Freshet(str(self.folder / "shown"))
        call(LIBRARY.freshet_topology_withdraw, self.topology, -1, self.shown.connection)
        self.tasks = [self.open(partition) for partition in range(PARTITIONS)]

    def open(self, partition):
        path = str(self.folder / str(partition)).encode()
        options, task = Options(size=ctypes.sizeof(Options), path=path, sync=SYNC_OFF), c_void_p()
        options.callbacks[1] = ctypes.cast(self.clock, c_void_p)
        call(LIBRARY.freshet_task_open, self.topology, partition, byref(options), byref(task))
        return task

    def close(self):
        for task in self.tasks:
            LIBRARY.freshet_task_close(task)
        LIBRARY.freshet_topology_close(self.topology)
        self.shown.close()

    def produce(self, topic, records):
        for record in records:
            partition = java_partition(record[0]) if record[0] else self.chance.randrange(PARTITIONS)
            self.logs[topic][partition].append(record)

    def unread(self, partition):
        return [(number, name) for number, (name, flags) in enumerate(self.topics)
                if flags & READ and self.offsets[name, partition] < len(self.logs[name][partition])]

    def step(self, partition, most):
        given = []
        for number, name in self.unread(partition):
            first = self.offsets[name, partition]
            for record in self.logs[name][partition][first:first + self.chance.randint(0, most)]:
                given.append(TaskRecord(as_record(*record), self.offsets[name, partition], number))
                self.offsets[name, partition] += 1
        output, count = ctypes.POINTER(TaskRecord)(), c_size_t()
        call(LIBRARY.freshet_task_step, self.tasks[partition], 0 if self.unread(partition) else AT_END,
             (TaskRecord * len(given))(*given), c_size_t(len(given)), byref(output), byref(count))
        for made in output[:count.value]:
            record = made.record
            self.logs[self.topics[made.topic][0]][made.partition].append(
                (bytes_at(record.key, record.key_length), bytes_at(record.value, record.value_length),
                 record.timestamp))
        call(LIBRARY.freshet_task_show, self.tasks[partition], SHOW_ROWS, self.shown.connection)

    def drain(self, most=80):
        while waiting := [partition for partition in range(PARTITIONS) if self.unread(partition)]:
            partition = self.chance.choice(waiting)
            if self.chance.random() < 0.1:
                LIBRARY.freshet_task_close(self.tasks[partition])
                self.tasks[partition] = self.open(partition)
            self.step(partition, most)
            self.now += 100_000

    def idle(self, seconds):
        for _ in range(seconds):
            self.now += 1_000_000
            for partition in range(PARTITIONS):
                self.step(partition, 0)
            self.drain()

    def records(self, topic):
        return [record for log in self.logs[topic] for record in log]

    def stored_bytes(self):
        return sum(file.stat().st_size for file in self.folder.glob("[0-9]/*"))


def produce(database, topic, records):
    array = (Record * len(records))(*(as_record(*record) for record in records))
    call(LIBRARY.freshet_produce, database.connection, topic.encode(), array, c_size_t(len(records)))


def consume(database, topic):
    result, length, records = c_void_p(), c_size_t(), []
    call(LIBRARY.freshet_consume, database.connection, topic.encode(), c_int64(0), c_int64(0), byref(result))
    while LIBRARY.freshet_result_next(result, None) == ROW:
        key, value = (None if LIBRARY.freshet_result_is_null(result, c_size_t(column)) else
                      ctypes.string_at(LIBRARY.freshet_result_blob(result, c_size_t(column), byref(length)),
                                       length.value) for column in (2, 3))
        records.append((key, value, int(LIBRARY.freshet_result_text(result, c_size_t(1), None))))
    LIBRARY.freshet_result_close(result)
    return records


def phases(chance):
    """Shops come first and never change, as a join to a table depends on when each record comes."""
    def word(prefix, count):
        return f"{prefix}{chance.randrange(count)}"

    times = iter(range(START, START + 10**6, 20))

    def record(key, may_delete=False, **fields):
        time = next(times)
        value = None if may_delete and chance.random() < 0.2 else json.dumps(fields | {"ts": time}).encode()
        return key and key.encode(), value, time

    yield {"shops": [record(f"s{i}", city=word("city", 3)) for i in range(6)]}
    for _ in range(3):
        phase = defaultdict(list)
        for _ in range(120):
            who = word("user", 12) if chance.random() < 0.95 else None
            phase["clicks"].append(record(who, page=word("/", 7), shop=word("s", 8), n=chance.randrange(10)))
            topic, made = chance.choice([
                ("buys", record(word("user", 12), page=word("/", 7), n=chance.randrange(10))),
                ("users", record(word("user", 12), True, home=word("h", 5), age=chance.randrange(4))),
                ("homes", record(word("h", 5), True, city=word("city", 3))),
            ])
            phase[topic].append(made)
        yield phase


class Tasks(unittest.TestCase):
    def start(self, script, seed=1):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        cluster = Cluster(script, folder.name, random.Random(seed))
        self.addCleanup(cluster.close)
        return cluster

    def play(self, script, published, seed):
        cluster = self.start(SOURCES + script + published, seed)
        whole = Freshet(str(cluster.folder / "whole"))
        self.addCleanup(whole.close)
        call(LIBRARY.freshet_execute, whole.connection, (SOURCES + script).encode(), TERMINATED)
        for phase in phases(cluster.chance):
            for topic, records in phase.items():
                cluster.produce(topic, records)
            for topic, record in sorted(((topic, record) for topic in phase for record in phase[topic]),
                                        key=lambda pair: pair[1][2]):
                produce(whole, topic, [record])
            cluster.drain()
        return cluster, whole

    def seeds(self):
        first = int(os.environ.get("FRESHET_SEED", 1))
        return range(first, first + int(os.environ.get("FRESHET_ROUNDS", 3)))

    def assert_same_rows(self, cluster, whole, names):
        for name in names.split():
            expected = whole.run(f"SELECT * FROM {name}")
            self.assertEqual(cluster.shown.run(f"SELECT * FROM {name}"), expected, name)

    def test_persistent_queries(self):
        for seed in self.seeds():
            with self.subTest(seed=seed):
                cluster, whole = self.play(QUERIES, "", seed)
                sinks = [(name, flags & COMPACTED) for name, flags in cluster.topics if name.isupper()]
                self.assertEqual(len(sinks), 13)
                for name, is_table in sinks:
                    expected = final(consume(whole, name), is_table)
                    self.assertTrue(expected, name)
                    self.assertEqual(final(cluster.records(name), is_table), expected, name)
                self.assert_same_rows(cluster, whole, "users by_who hops visits lives both_ways")

    def test_views(self):
        published = "ALTER VIEW per_who SET (KAFKA_TOPIC='per_who'); ALTER VIEW moving SET (FORMAT='JSON');"
        for seed in self.seeds():
            with self.subTest(seed=seed):
                cluster, whole = self.play(VIEWS, published, seed)
                self.assert_same_rows(cluster, whole, "candles per_who best aged homeless ticks moving")
                rows = [[key.decode() or "None", *map(str, json.loads(value).values())]
                        for key, value in final(cluster.records("per_who"), True).items()]
                self.assertEqual(sorted(rows), whole.run("SELECT * FROM per_who"))
                rows = [[str(time), json.loads(key), str(json.loads(value)["s"])]
                        for key, value, time in cluster.records("MOVING")]
                self.assertEqual(sorted(rows), whole.run("SELECT epoch_ms(ts), who, s FROM moving"))

    def test_no_record_is_late_because_its_partition_is_read_later(self):
        script = """
            CREATE TABLE strict AS SELECT page, COUNT(*) c FROM clicks
              WINDOW TUMBLING (SIZE 1 SECOND, GRACE PERIOD 0 SECONDS) GROUP BY page;
            CREATE STREAM placed AS SELECT c.shop, s.city FROM clicks c JOIN shops s ON c.shop = s.id;
            CREATE TABLE one_hop AS SELECT shop, COUNT(*) c FROM placed
              WINDOW SESSION (100 MILLISECONDS, GRACE PERIOD 0 SECONDS) GROUP BY shop;
            CREATE TABLE two_hops AS SELECT city, COUNT(*) c FROM placed
              WINDOW TUMBLING (SIZE 1 SECOND, GRACE PERIOD 0 SECONDS) GROUP BY city;
            CREATE TABLE closed AS SELECT shop, COUNT(*) c FROM clicks
              WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY shop EMIT FINAL;
            CREATE STREAM paired AS SELECT c.page, c.n a, b.n b FROM clicks c
              JOIN buys b WITHIN 200 MILLISECONDS GRACE PERIOD 0 SECONDS ON c.page = b.page;"""
        for seed in self.seeds():
            with self.subTest(seed=seed):
                cluster, whole = self.play(script, "", seed)
                for name in ("STRICT", "ONE_HOP", "TWO_HOPS", "PAIRED"):
                    is_table = name != "PAIRED"
                    self.assertEqual(final(cluster.records(name), is_table),
                                     final(consume(whole, name), is_table), name)
                # Only one partition goes on, and the others must not hold its windows open for long.
                last = [(b"user0", b'{"shop": "s%d"}' % shop, START + 10**7) for shop in range(8)]
                cluster.produce("clicks", last)
                produce(whole, "clicks", last)
                cluster.idle(8)
                self.assertEqual(Counter(cluster.records("CLOSED")), Counter(consume(whole, "CLOSED")))

    def test_the_windows_of_a_key_share_its_partition(self):
        cluster, _ = self.play(QUERIES, "", 1)
        for topic, bounds in (("BIG", 0), ("HOPS", 8), ("VISITS", 16)):
            for partition, log in enumerate(cluster.logs[topic]):
                self.assertLessEqual({java_partition(key[:len(key) - bounds]) for key, _, _ in log},
                                     {partition})

    def test_files_follow_the_state_and_not_the_history(self):
        cluster = self.start(SOURCES + """
            CREATE STREAM copy AS SELECT * FROM clicks;
            CREATE TABLE daily AS SELECT shop, MAX(page) m FROM copy
              WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY shop;
            CREATE MATERIALIZED VIEW last_page AS SELECT shop, max(page) FROM clicks GROUP BY shop;""")
        for hour in range(0, 400, 10):
            values = [{"page": cluster.chance.randbytes(100).hex(), "shop": f"s{i % 5}"} for i in range(300)]
            records = [(b"u%d" % (i % 9), json.dumps(value).encode(), START + hour * 3_600_000)
                       for i, value in enumerate(values)]
            cluster.produce("clicks", records)
            cluster.produce("shops", records)
            cluster.drain(300)
            cluster.now += 1_000_000
        self.assertEqual(len(cluster.records("COPY")), 12_000)
        # The pages alone are 1.2 MB of noise.
        self.assertLess(cluster.stored_bytes(), 250_000)

    def test_what_cannot_be_distributed_is_refused_with_the_reason(self):
        view = "CREATE MATERIALIZED VIEW v AS "
        ticks = ("CREATE TABLE t (ts TIMESTAMP, who SYMBOL, page SYMBOL, n INT) TIMESTAMP(ts) "
                 "PARTITION BY DAY; CREATE MATERIALIZED VIEW f TO t AS SELECT ts, who, page, n FROM clicks;")
        for script, reason in (
            (view + "SELECT count(*) FROM clicks", "without GROUP BY"),
            (view + "SELECT n FROM clicks ORDER BY n LIMIT 3", "LIMIT ranks"),
            (view + "SELECT c.n FROM clicks c, buys b WHERE c.n < b.n", "no equality"),
            (view + "SELECT n FROM clicks UNION ALL SELECT 1", "come from no topic"),
            (view + "SELECT sum(n) OVER (PARTITION BY page ORDER BY ts) FROM clicks", "PARTITION BY lacks"),
            (ticks + view + "SELECT page, count(*) FROM t GROUP BY page", "SYMBOL"),
            (ticks + "CREATE LIVE VIEW v FLUSH EVERY 1s START FROM NOW AS SELECT ts, "
             "sum(n) OVER (PARTITION BY page ORDER BY ts ROWS 2 PRECEDING) s FROM t", "PARTITION BY lacks"),
            ("CREATE TABLE t (n INT);" + view + "SELECT * FROM t", "no topic fills 't'"),
            ("CREATE TABLE t (n BIGINT); CREATE MATERIALIZED VIEW f TO t AS SELECT sum(n) n FROM clicks",
             "only filter and project"),
            ("CREATE MATERIALIZED VIEW v REFRESH EVERY 1 HOUR ENGINE = Memory AS SELECT n FROM clicks",
             "is refreshed"),
            ("INSERT INTO buys VALUES ('a', 'b', 1)", "only definitions"),
            ("SELECT * FROM clicks", "only definitions"),
            ("CREATE STREAM s AS SELECT who, n FROM clicks; INSERT INTO s SELECT who, n FROM buys;"
             "CREATE STREAM r AS SELECT * FROM s", "would miss"),
            (view + "SELECT age FROM users; ALTER VIEW v SET (KAFKA_TOPIC='v')", "no key for a tombstone"),
        ):
            with self.subTest(script), self.assertRaisesRegex(ValueError, reason):
                self.start(SOURCES + script)


if __name__ == "__main__":
    unittest.main()
