"""Workers against a real broker, with Kafka's console producer and consumer as the outside client."""

import csv
import json
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.request
from base64 import b64encode
from collections import Counter, defaultdict
from pathlib import Path

from cluster import PASSWORD, PATIENCE_SECONDS, PROGRAM, USER, Broker, Process
from serving import Server, make_certificate

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/kafka"
START = 1_767_225_600_000
QUICK_FAILOVER = ["-X", "session.timeout.ms=3000", "-X", "heartbeat.interval.ms=300",
                  "-X", "transaction.timeout.ms=8000", "-X", "reconnect.backoff.max.ms=500"]
SCRIPT = """
CREATE STREAM clicks (who VARCHAR KEY, id INT, page VARCHAR, n INT, t BIGINT)
  WITH (KAFKA_TOPIC='clicks', VALUE_FORMAT='JSON', TIMESTAMP='t');
CREATE TABLE pages (page VARCHAR PRIMARY KEY, section VARCHAR, since BIGINT)
  WITH (KAFKA_TOPIC='pages', VALUE_FORMAT='JSON', TIMESTAMP='since');
CREATE STREAM enriched AS SELECT c.page page, c.id, p.section
  FROM clicks c LEFT JOIN pages p ON c.page = p.page;
CREATE TABLE per_minute AS SELECT who, COUNT(*) c, SUM(n) s FROM clicks
  WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY who;
CREATE TABLE per_section AS SELECT section, COUNT(*) c FROM enriched
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 5 SECONDS) GROUP BY section;
CREATE TABLE odd AS SELECT who, COUNT(*) c FROM clicks GROUP BY who HAVING COUNT(*) % 2 = 1;
"""


def setUpModule():
    global broker, home, certificate
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    home = Path(folder.name)
    certificate, key = make_certificate(home)
    (home / "broker.pem").write_text(key.read_text() + certificate.read_text())
    broker = Broker(home, home / "broker.pem")
    unittest.addModuleCleanup(broker.kill)


def freshet(*arguments, text=None):
    return subprocess.run([PROGRAM, *map(str, arguments)], input=text, capture_output=True, text=True,
                          timeout=PATIENCE_SECONDS)


def select(database, sql):
    done = freshet("--db", database, "--format", "json", "-c", sql)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def producing(topic):
    """By default it would drop a batch after three tries, as while the broker restarts."""
    return broker.command("ConsoleProducer", "--topic", topic, "--property", "parse.key=true",
                          "--message-send-max-retries", 100_000)


def produce(topic, lines):
    subprocess.run(producing(topic), input="".join(lines), text=True, check=True)


class Reader(Process):
    """Kafka's console consumer, which sees only what is committed."""

    def __init__(self, pattern):
        properties = [f"print.{part}=true" for part in ("timestamp", "partition", "offset", "key")]
        properties.append("key.deserializer=org.apache.kafka.common.serialization.BytesDeserializer")
        super().__init__(broker.command(
            "consumer.ConsoleConsumer", "--include", pattern, "--from-beginning",
            "--isolation-level", "read_committed", "--consumer-property", "metadata.max.age.ms=1000",
            *(word for each in properties for word in ("--property", each))))

    def records(self):
        """Each is a time, a partition, a key and a value.

        The consumer commits no offsets, so it starts again if it rejoins its group, as after a restart of the
        broker. Those lines count once. A record that was written twice has two offsets, and counts twice.
        """
        line = re.compile(r"CreateTime:(\d+)\tPartition:(\d+)\tOffset:\d+\t(.*)\t(.*)")
        found = map(line.fullmatch, dict.fromkeys(self.lines[:]))
        return [(int(match[1]), int(match[2]), match[3].encode().decode("unicode_escape").encode("latin-1"),
                 json.loads(match[4])) for match in found if match]


class Case(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        self.folder = home / self.id()
        self.folder.mkdir()
        self.script = self.folder / "pipeline.sql"
        self.kept = []

    def keep(self, process):
        self.addCleanup(process.kill)
        self.kept.append(process)
        return process

    def start(self, name, *arguments):
        return self.keep(broker.worker(self.script, self.folder / name, *QUICK_FAILOVER, *arguments))

    def refusal(self, name, *arguments):
        worker = self.start(name, *arguments)
        self.assertEqual(worker.wait(), 1, worker.lines)
        return "\n".join(worker.lines)

    def assert_soon(self, look, expected):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while look() != expected and time.monotonic() < deadline:
            time.sleep(0.3)
        logs = "\n\n".join("\n".join(process.lines[-15:]) for process in self.kept)
        self.assertEqual(look(), expected, logs)


def differences(actual, expected):
    """For lists of mappings: each key whose values differ, with both."""
    return {key: (found.get(key), wanted.get(key)) for found, wanted in zip(actual, expected)
            for key in {*found, *wanted} if found.get(key) != wanted.get(key)}


class ExactlyOnce(Case):
    """Clicks keep coming through all that happens to the workers."""

    def setUp(self):
        super().setUp()
        self.script.write_text(SCRIPT)
        self.chance = random.Random(1)
        self.clicks = []
        # A join takes records that arrive together by their times, so each page must be older than any click.
        self.pages = [f'/{i}\t{{"section": "s{i % 4}", "since": {START - 60_000}}}\n' for i in range(18)]
        for topic in ("clicks", "pages"):
            broker.create_topic(topic, 6)
        produce("pages", self.pages)
        self.producer = self.keep(Process([*producing("clicks"), "--timeout", "10"], stdin=subprocess.PIPE))
        self.addCleanup(self.producer.process.stdin.close)
        self.reader = self.keep(Reader("ENRICHED|PER_MINUTE|PER_SECTION|ODD"))

    def click(self, count=200):
        first = len(self.clicks)
        for number in range(first, first + count):
            value = {"id": number, "page": f"/{self.chance.randrange(20)}", "n": self.chance.randrange(100),
                     "t": START + number * 100 - self.chance.randrange(5000)}
            self.clicks.append(f"user{self.chance.randrange(40)}\t{json.dumps(value)}\n")
        self.producer.process.stdin.writelines(self.clicks[first:])
        self.producer.process.stdin.flush()

    def settle(self):
        self.click()
        self.assert_soon(lambda: sum('"ID"' in line for line in set(self.reader.lines[:])), len(self.clicks))

    def await_shares(self, workers):
        def shares():
            last = [worker.expect(r"assigns (no )?partitions(.*)")[-1][2].split() for worker in workers]
            return sorted(sum(last, [])), {len(share) for share in last}

        self.assert_soon(shares, (list("012345"), {6 // len(workers)}))

    def freeze_in_transaction(self, worker):
        """Stops it when, as its client traces, it has a transaction open at the broker."""
        for _ in range(50):
            since = len(worker.lines)
            self.click()
            worker.expect("registered with transaction", since)
            worker.process.send_signal(signal.SIGSTOP)
            worker.await_silence()
            trace = "\n".join(worker.lines[since:]).rpartition("Transaction state change")[2]
            if "-> InTransaction" in trace and "registered with transaction" in trace:
                return
            worker.process.send_signal(signal.SIGCONT)
        self.fail("the worker was never caught in a transaction")

    def embedded(self):
        """What one engine makes of the same records: the last value of each key, and all of the stream."""
        database = self.folder / "embedded"
        self.assertEqual(freshet("--db", database, "-f", self.script).returncode, 0)
        for topic, lines in (("pages", self.pages), ("clicks", self.clicks)):
            freshet("--db", database, "produce", topic, "--key-separator", "\t", text="".join(lines))
        stream = Counter((row["ROWTIME"], row["PAGE"].encode(), row["ID"], row["SECTION"])
                         for row in select(database, "SELECT ROWTIME, PAGE, ID, SECTION FROM enriched"))
        tables = {}
        for row in select(database, "SELECT WHO, WINDOWSTART, C, S, ROWTIME FROM per_minute"):
            key = row["WHO"].encode() + row["WINDOWSTART"].to_bytes(8, "big")
            tables[key] = (row["ROWTIME"], {"C": row["C"], "S": row["S"]})
        for row in select(database, "SELECT SECTION, WINDOWSTART, C, ROWTIME FROM per_section"):
            key = row["SECTION"].encode() + row["WINDOWSTART"].to_bytes(8, "big")
            tables[key] = (row["ROWTIME"], {"C": row["C"]})
        for row in select(database, "SELECT WHO, C, ROWTIME FROM odd"):
            tables[row["WHO"].encode()] = (row["ROWTIME"], {"C": row["C"]})
        return stream, tables

    def committed(self):
        stream, tables = Counter(), {}
        for when, _, key, value in self.reader.records():
            if value and "ID" in value:
                stream[when, key, value["ID"], value["SECTION"]] += 1
            else:
                tables[key] = value and (when, value)
        return stream, {key: row for key, row in tables.items() if row}

    def test_nothing_is_lost_or_doubled(self):
        traced = ["-X", "debug=eos"]
        a = self.start("a")
        self.settle()

        self.click()
        b, c = self.start("b", *traced), self.start("c", *traced)
        self.await_shares([a, b, c])
        self.settle()
        b.expect("is restored from", count=2)

        # Killed in a transaction, and back at once with an empty disk.
        self.freeze_in_transaction(b)
        b.kill()
        shutil.rmtree(self.folder / "b")
        b = self.start("b", *traced)
        self.settle()
        self.await_shares([a, b, c])

        # Stalled in a transaction until the others have done its work, and then woken.
        self.freeze_in_transaction(c)
        self.await_shares([a, b])
        self.settle()
        since = len(c.lines)
        c.process.send_signal(signal.SIGCONT)
        c.expect("paused: cannot", since)
        self.await_shares([a, b, c])
        self.settle()

        # Killed in a transaction, and back with the files that it left.
        self.freeze_in_transaction(b)
        b.kill()
        b = self.start("b")
        self.settle()

        self.click()
        broker.kill()
        self.click()
        broker.start()
        self.settle()

        self.click()
        self.assertEqual([b.stop(), c.stop()], [0, 0])
        self.await_shares([a])
        self.settle()
        self.check_results()

        self.assertEqual(a.stop(), 0)
        self.start("a").expect("resumes from its files", count=6)
        self.settle()
        shutil.rmtree(self.folder / "embedded")
        self.check_results()
        self.check_partitions()
        self.assertIn(None, [value for *_, value in self.reader.records()], "HAVING gives tombstones")

    def check_results(self):
        expected = self.embedded()
        self.assert_soon(lambda: differences(self.committed(), expected), {})

    def check_partitions(self):
        """Each key is where the Java producer has put the same one. A window's start does not count."""
        inputs = self.keep(Reader("clicks|pages"))
        self.assert_soon(lambda: len(inputs.records()), len(self.clicks) + len(self.pages))
        java = {key: partition for _, partition, key, _ in inputs.records()}
        ours = defaultdict(set)
        for _, partition, key, value in self.reader.records():
            ours[key[:-8] if value and "S" in value else key].add(partition)
        self.assertEqual({key: ours[key] for key in java}, {key: {java[key]} for key in java})


class Serving(Case):
    def test_views_lag_and_errors_can_be_queried_through_sasl_and_tls(self):
        shutil.copy(EXAMPLES / "quotes.sql", self.script)
        login = self.folder / "kafka.properties"
        login.write_text(f"# The secure listener.\r\nbootstrap.servers = {broker.secure_address}\r\n"
                         f"security.protocol=SASL_SSL\nssl.ca.location={certificate}\nsasl.mechanism=PLAIN\n"
                         f"sasl.username={USER}\nsasl.password={PASSWORD}\n")
        server = Server(self.folder, "-f", self.script, "--kafka-config", login, admin_password="root")
        self.addCleanup(server.stop)
        server.expect("partition 1 starts")
        produce("quotes", [f'{symbol}\t{{"ts": {START + i}, "price": {price}}}\n' for i, (symbol, price)
                           in enumerate([("A", 1), ("B", 10), ("A", 3), ("B", "oops"), ("A", 2)])])

        def request(path, sql=None, user="admin:root"):
            headers = {"Authorization": "Basic " + b64encode(user.encode()).decode()}
            url = f"http://127.0.0.1:{server.port}{path}"
            call = urllib.request.Request(url, sql and sql.encode(), headers)
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(call) as reply:
                return reply.read().decode()

        def rows(sql, user="admin:root"):
            return list(csv.reader(request("/?default_format=CSV", sql, user).splitlines()))

        self.assert_soon(lambda: rows("SELECT * FROM highs ORDER BY 1"), [["A", "3"], ["B", "10"]])
        self.assertEqual(rows("SELECT mean FROM smooth WHERE symbol = 'A'"), [["1"], ["2"], ["2.5"]])
        self.assertEqual(rows("SELECT source, topic FROM freshet_record_errors"), [["quotes", "quotes"]])
        ends = broker.offsets("quotes", "latest")
        self.assert_soon(
            lambda: rows("SELECT partition, committed_offset, lag FROM freshet_kafka_lag "
                         "WHERE topic = 'quotes' ORDER BY 1"),
            [[str(partition), str(end), "0"] for (_, partition), end in sorted(ends.items())])
        self.assertIn('freshet_kafka_lag{topic="quotes",partition="1"} 0\n', request("/metrics"))

        rows("CREATE USER ann WITH PASSWORD 'a'")
        rows("GRANT SELECT ON highs TO ann")
        self.assertEqual(rows("SELECT count(*) FROM highs", "ann:a"), [["2"]])
        for sql, user in (("SELECT * FROM smooth", "ann:a"), ("DELETE FROM highs WHERE true", "admin:root")):
            with self.assertRaises(urllib.error.HTTPError):
                rows(sql, user)

        reader = self.keep(Reader("highs|smooth|freshet-highs-errors"))
        self.assert_soon(lambda: [(when - START, value["mean"]) for when, _, key, value in reader.records()
                                  if key == b"A" and "mean" in value], [(0, 1), (2, 2), (4, 2.5)])
        self.assert_soon(lambda: {key: value["high"] for *_, key, value in reader.records()
                                  if "high" in value}, {b"A": 3, b"B": 10})
        self.assert_soon(lambda: sum("reason" in value for *_, value in reader.records()), 1)

        wrong = freshet("kafka", "--db", self.folder / "wrong", "-f", self.script, "--kafka-config", login,
                        "-X", "sasl.password=guess")
        self.assertEqual(wrong.returncode, 1)
        self.assertIn("cannot log in", wrong.stderr)


class Manual(Case):
    """docs/kafka.md quotes these commands."""

    COMMANDS = """
        freshet kafka --brokers localhost:9092 -f visits.sql --db worker1
        freshet serve --brokers localhost:9092 -f visits.sql --db worker2
    """

    def test_two_workers_count_visits(self):
        shutil.copy(EXAMPLES / "visits.sql", self.folder)
        ours = {"freshet": [PROGRAM], "serve": ["serve", "--port", "0", "--no-pg"],
                "localhost:9092": [broker.address],
                **{name: [self.folder / name] for name in ("visits.sql", "worker1", "worker2")}}
        for command in self.COMMANDS.strip().splitlines():
            words = [own for word in command.split() for own in ours.get(word, [word])]
            self.keep(Process([*words, *QUICK_FAILOVER])).expect(r"assigns partitions")
        produce("hits", ['ann\t{"page": "/"}\n', 'bob\t{"page": "/"}\n', 'ann\t{"page": "/about"}\n'])
        reader = self.keep(Reader("VISITS"))

        def totals():
            """Over all windows, as the records may straddle a minute."""
            counts = Counter()
            for key, value in {key: value for *_, key, value in reader.records()}.items():
                counts[key[:-8]] += value["N"]
            return counts

        self.assert_soon(totals, {b"/": 2, b"/about": 1})


class State(Case):
    def test_recovery_reads_the_state_and_not_the_history(self):
        self.script.write_text("""
            CREATE STREAM blobs (k VARCHAR KEY, v VARCHAR)
              WITH (KAFKA_TOPIC='blobs', VALUE_FORMAT='KAFKA', PARTITIONS=1);
            CREATE TABLE newest WITH (VALUE_FORMAT='JSON') AS
              SELECT k, COUNT(*) c, LEN(LATEST_BY_OFFSET(v)) n FROM blobs GROUP BY k;""")
        worker = self.start("a", "--commit-interval", "10ms")
        worker.expect("partition 0 starts")
        reader = self.keep(Reader("NEWEST"))
        producer = self.keep(Process([*producing("blobs"), "--timeout", "1"], stdin=subprocess.PIPE))
        self.addCleanup(producer.process.stdin.close)
        chance = random.Random(1)

        def send(count):
            noise = b64encode(chance.randbytes(450_000)).decode()
            print(f"k\t{noise}", file=producer.process.stdin, flush=True)
            reader.expect(f'"C":{count},"N":600000')

        # Each makes 600 KB of new state, in place of the last.
        for count in range(1, 31):
            send(count)
        self.assertEqual(worker.stop(), 0)
        restored = int(self.start("b").expect(r"restored from (\d+) bytes")[0][1])
        self.assertLess(restored, 8_000_000)
        send(31)

        self.kept[-1].kill()
        self.script.write_text(self.script.read_text().replace("newest", "latest"))
        self.assertIn("was a worker of group freshet-NEWEST", self.refusal("a"))

    def test_lag_shows_what_a_failing_query_has_not_taken(self):
        source = ("CREATE STREAM words (k VARCHAR KEY, v VARCHAR) "
                  "WITH (KAFKA_TOPIC='words', VALUE_FORMAT='KAFKA', PARTITIONS=1);\n")
        query = "CREATE STREAM numbers WITH (VALUE_FORMAT='JSON') AS SELECT k, CAST(v AS INT) n FROM words;"
        self.script.write_text(source + query)
        worker = self.start("a", "--commit-interval", "1h", "-X", "debug=fetch")
        worker.expect("partition 0 starts")
        produce("words", ["a\t1\n", "b\ttwo\n"])
        worker.expect(r"on words .* last_offset 1\b")
        self.assertEqual(worker.stop(), 0)
        self.assertEqual(select(self.folder / "a", "SELECT committed_offset, lag FROM freshet_kafka_lag"),
                         [{"committed_offset": 0, "lag": 2}])
        self.script.write_text("-- Comments and layout may change.\n" + source + "  " + query)
        self.assertRegex(self.refusal("a"), "view 'numbers' fails on partition 0: .*'two'")
        self.script.write_text(source + query.replace("CAST", "TRY_CAST"))
        self.assertRegex(self.refusal("b"), "made by another script\nhint: a new --group")

        self.script.write_text(source + query)
        offsets = self.folder / "offsets.json"
        offsets.write_text('{"version": 1, "partitions": [{"topic": "words", "partition": 0, "offset": 2}]}')
        broker.tool("DeleteRecordsCommand", "--offset-json-file", offsets)
        produce("words", ["c\t3\n"])
        self.assertIn("no longer has offset 0", self.refusal("a"))
        self.start("a", "-X", "auto.offset.reset=earliest")
        reader = self.keep(Reader("NUMBERS"))
        reader.expect("\tc\t")
        self.start("b", "--group", "second").expect("topic NUMBERS, which has records already")
        reader.expect("\tc\t", count=2)

    def test_what_cannot_run_is_refused(self):
        def stream(name, partitions):
            return (f"CREATE STREAM {name} (k INT KEY, v INT) "
                    f"WITH (KAFKA_TOPIC='{name}', VALUE_FORMAT='JSON'{partitions});\n")

        join = "CREATE STREAM pairs AS SELECT l.k, r.v FROM l JOIN r WITHIN 1 HOUR ON l.k = r.k;"
        for number, (script, arguments, message) in enumerate((
            (stream("l", ", PARTITIONS=2") + stream("r", ", PARTITIONS=3") + join, [],
             "number of partitions don't match: 2 and 3"),
            (stream("l", "") + stream("r", "") + join, [], "topic l does not exist"),
            (stream("l", "") + "CREATE MATERIALIZED VIEW total AS SELECT sum(v) FROM l", [],
             r"pipeline.sql:2:\d+: error: .*without GROUP BY"),
            (stream("l", "") + stream("r", "") + join, ["-X", "isolation.level=read_uncommitted"],
             "cannot be set"),
            (stream("l", "") + stream("r", "") + join, ["-X", "sasl.jaas.config=x"], "librdkafka's"),
            (stream("l", "") + stream("r", "") + join, ["-X", "sasl.password: abc=="],
             "^error: a value of -X is not of the form key=value$"),
        )):
            with self.subTest(message):
                self.script.write_text(script)
                self.assertRegex(self.refusal(str(number), *arguments), message)


if __name__ == "__main__":
    unittest.main()
