"""PostgreSQL's protocol, message by message. tests/clients has the real clients."""

import ssl
import unittest
from struct import pack

from serving import ServerCase, make_certificate
from wire import (COPY_DONE, FLUSH, GSS, SSL, SYNC, VERSION, Wire, bind, describe, execute, fields,
                  message, parse, query, startup, strings, unnamed)

ENDLESS = "SELECT i FROM generate_series(1, 1000000000000) AS g(i)"
READY = ["R", "K", "Z I"]


class WireCase(ServerCase):
    def open(self, server=None, **options):
        wire = Wire((server or self.server).pg_port, **options)
        self.addCleanup(wire.close)
        return wire

    def connect(self, server=None, **options):
        wire = self.open(server, **options)
        self.assertEqual(wire.ask(startup()), READY)
        return wire

    def with_table(self, name, server=None):
        wire = self.connect(server)
        self.assertEqual(wire.run(f"CREATE TABLE {name} (n INT PRIMARY KEY)"), ["C CREATE TABLE", "Z I"])
        return wire

    def assert_holds(self, wire, table, *numbers):
        self.assertEqual(wire.run(f"SELECT n FROM {table} ORDER BY n")[:-2], [f"D {n}" for n in numbers])


class Startup(WireCase):
    def test_encryption_that_is_not_there_is_declined(self):
        wire = self.open()
        for code in GSS, SSL:
            wire.send(message(b"", pack("!i", code)))
            self.assertEqual(wire.take(1), b"N")
        self.assertEqual(wire.ask(startup("anybody")), READY)
        self.assertEqual(wire.run("SELECT current_user")[0], "D admin")

    def test_a_later_version_is_told_what_there_is(self):
        wire = self.open()
        self.assertEqual(wire.ask(startup(version=VERSION + 2, **{"_pq_.x": "1"})), ["v", *READY])
        self.assertEqual(wire.last["v"], pack("!ii", VERSION, 1) + b"_pq_.x\0")

    def test_settings_become_the_defaults(self):
        wire = self.open()
        hello = startup(TimeZone="Asia/Tokyo", options=r"-c application_name=a\ b --dialect=clickhouse")
        self.assertEqual(wire.ask(hello), READY)
        self.assertIn("TimeZone stays as it is", fields(wire.last["N"])["M"])
        self.assertEqual(wire.run("SELECT 1 / 2")[0], "D 0.5")
        wire.run("SET application_name = c")
        self.assertEqual(wire.last["S"], b"application_name\0c\0")
        wire.run("DISCARD ALL")
        self.assertEqual(wire.last["S"], b"application_name\0a b\0")

    def test_bad_openings_end_the_connection(self):
        for hello, state in [
            (b"POST /?query=DROP HTTP/1.1\r\n\r\n", "08P01"),
            (pack("!i", 3), "08P01"),
            (message(b"", pack("!i", VERSION) + b"user\0admin"), "08P01"),
            (startup(version=2 << 16), "0A000"),
            (startup(replication="database"), "0A000"),
            (startup(client_encoding="LATIN1"), "0A000"),
            (startup(options="-x"), "42601"),
            (startup(**{"x' = 1; --": "1"}), "42704"),
        ]:
            with self.subTest(hello):
                self.assertEqual(self.open().ask(hello)[-2:], ["FATAL " + state, "closed"])


class Passwords(WireCase):
    admin_password = "s3cret"

    def log_in(self, user, password, **options):
        wire = self.open()
        return wire.prove(wire.challenge(user), password, **options)

    def test_only_the_password_lets_a_user_in(self):
        self.assertEqual(self.log_in("ADMIN", "s3cret"), READY)
        for user, password in ("admin", "wrong"), ("nobody", "s3cret"):
            self.assertEqual(self.log_in(user, password), ["FATAL 28P01", "closed"])
        self.assertEqual(self.log_in("admin", "s3cret", nonce=b"nonce"), ["FATAL 08P01", "closed"])
        self.assertEqual(self.open().ask(startup(), query("SELECT 1")), ["R", "FATAL 08P01", "closed"])

    def test_an_unknown_user_looks_like_a_known_one(self):
        known, unknown, again, other = (
            self.open().challenge(user).split(b",")[1:] for user in ("admin", "ann", "Ann", "bob"))
        self.assertEqual(unknown, again)
        self.assertNotEqual(unknown, other)
        self.assertEqual([len(part) for part in unknown], [len(part) for part in known])

    def test_tls_takes_no_plain_bytes_and_no_downgrade(self):
        certificate, key = make_certificate(self.new_folder())
        server = self.start_server("--tls-cert", certificate, "--tls-key", key, admin_password="pw")
        request = message(b"", pack("!i", SSL))
        injected = self.open(server)
        injected.send(request + startup())
        self.assertEqual(injected.take(2), b"S")

        wire = self.open(server)
        wire.send(request)
        self.assertEqual(wire.take(1), b"S")
        wire.socket = ssl.create_default_context(cafile=certificate).wrap_socket(
            wire.socket, server_hostname="localhost")
        wire.challenge("admin", header=b"y,,")
        self.assertEqual(fields(wire.last["E"])["C"], "28000")


class Queries(WireCase):
    def test_a_query_string_runs_only_if_all_of_it_parses(self):
        wire = self.connect()
        self.assertEqual(wire.run(" ; -- nothing"), ["I", "Z I"])
        self.assertEqual(wire.run("CREATE TABLE never (n INT); SELECT 'é', )"), ["E 42601", "Z I"])
        self.assertEqual(fields(wire.last["E"])["P"], "41")
        self.assertEqual(wire.run("SELECT 'é'; SELECT * FROM never")[2:], ["E 42P01", "Z I"])
        self.assertEqual(fields(wire.last["E"])["P"], "27")

    def test_writes_in_a_row_are_all_or_nothing(self):
        wire = self.with_table("batch")
        insert = "INSERT INTO batch VALUES ({})".format
        self.assertEqual(wire.run(f"{insert(1)}; {insert(1)}"), ["C INSERT 0 1", "E 23505", "Z I"])
        self.assertEqual(wire.run(f"{insert(1)}; SELECT nope"), ["C INSERT 0 1", "E 42703", "Z I"])
        self.assertEqual(wire.ask(unnamed(insert(2)), unnamed(insert(2)), unnamed(insert(3)), SYNC),
                         ["1", "2", "C INSERT 0 1", "1", "2", "E 23505", "Z I"])
        self.assert_holds(wire, "batch")
        script = f"{insert(4)}; CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM batch; {insert(5)}; "
        self.assertEqual(wire.run(script + "SELECT * FROM total")[-3:], ["D 9", "C SELECT 1", "Z I"])

    def test_set_local_ends_with_the_writes_around_it(self):
        wire = self.with_table("local")
        for number, ending in enumerate(["", "; SELECT 1"]):
            wire.run(f"INSERT INTO local VALUES ({number}); SET LOCAL client_min_messages = error{ending}")
            wire.last.clear()
            wire.run("SELECT [1]::NUMERIC[]")
            self.assertIn("N", wire.last)

    def test_a_write_that_has_committed_is_not_cancelled(self):
        self.with_table("returning_rows")
        wire = self.connect(receive_buffer=4096)
        wire.ask(query("INSERT INTO returning_rows SELECT i FROM generate_series(1, 2000) AS g(i) "
                       "RETURNING repeat('x', 5000)"), until="D")
        wire.cancel()
        self.assertEqual(wire.ask()[-2:], ["C INSERT 0 2000", "Z I"])

    def test_a_cursor_goes_on_after_an_error_only_if_it_lost_no_rows(self):
        wire = self.with_table("awaited")
        wire.run(f"DECLARE cut CURSOR WITH HOLD FOR {ENDLESS}; "
                 "DECLARE patient CURSOR WITH HOLD FOR SUBSCRIBE TO awaited")
        wire.ask(query("FETCH ALL cut"), until="D")
        wire.cancel()
        self.assertEqual(wire.ask()[-2:], ["E 57014", "Z I"])
        self.assertEqual(wire.run("FETCH 1 cut"), ["E 55000", "Z I"])
        wire.ask(query("FETCH 1 patient"), until="T")
        wire.cancel()
        self.assertEqual(wire.ask(), ["E 57014", "Z I"])
        wire.run("INSERT INTO awaited VALUES (7)")
        self.assertRegex(wire.run("FETCH 1 patient")[0], r"D \d+,1,7")

    def test_a_failed_transaction_takes_only_its_end(self):
        wire, other = self.with_table("failing"), self.connect()
        self.assertEqual(wire.run("BEGIN; INSERT INTO failing VALUES (1)")[-1], "Z T")
        self.assertEqual(wire.run("SELECT nope"), ["E 42703", "Z E"])
        self.assertEqual(wire.run("SELECT 1"), ["E 25P02", "Z E"])
        self.assertEqual(wire.ask(unnamed("SELECT 1"), SYNC), ["E 25P02", "Z E"])
        self.assertEqual(other.run("SET busy_timeout = 0; INSERT INTO failing VALUES (2)")[-2],
                         "C INSERT 0 1")
        self.assertEqual(wire.run("COMMIT"), ["C ROLLBACK", "Z I"])
        self.assert_holds(wire, "failing", 2)

    def test_portals_give_rows_a_few_at_a_time(self):
        wire = self.connect()
        wire.run("BEGIN")
        series = parse("SELECT i FROM generate_series($1::INT, 3) AS g(i)", "s")
        self.assertEqual(
            wire.ask(series, bind(b"1", statement="s", portal="a"), bind(b"3", statement="s", portal="b"),
                     describe(b"P", "a"), execute("b"), execute("a", 2), SYNC),
            ["1", "2", "2", "T", "D 3", "C SELECT 1", "D 1", "D 2", "s", "Z T"])
        self.assertEqual(wire.ask(execute("a", 2), execute("a"), SYNC),
                         ["D 3", "C SELECT 1", "C SELECT 0", "Z T"])
        wire.run("COMMIT")
        self.assertEqual(wire.ask(execute("a"), SYNC), ["E 34000", "Z I"])
        self.assertEqual(wire.ask(series, SYNC), ["E 42P05", "Z I"])
        self.assertEqual(wire.run("DEALLOCATE s; DEALLOCATE s"), ["C DEALLOCATE", "E 26000", "Z I"])

    def test_describing_runs_nothing_and_its_promise_is_kept(self):
        wire = self.with_table("shape")
        insert = parse("INSERT INTO shape (n) VALUES ($1) RETURNING *", "s")
        self.assertEqual(wire.ask(insert, describe(b"S", "s"), bind(b"9", statement="s"), describe(b"P"),
                                  SYNC),
                         ["1", "t", "T", "2", "T", "Z I"])
        self.assertEqual(wire.last["t"], pack("!hi", 1, 23))
        run = bind(b"\0\0\0A", statement="s", formats=[1], results=[1]) + execute() + SYNC
        self.assertEqual(wire.ask(run), ["2", "D \0\0\0A", "C INSERT 0 1", "Z I"])
        wire.run("DELETE FROM shape; ALTER TABLE shape ADD COLUMN more TEXT")
        self.assertEqual(wire.ask(run), ["2", "E 0A000", "Z I"])
        self.assert_holds(wire, "shape")

    def test_a_malformed_message_is_an_error_and_the_connection_goes_on(self):
        wire = self.connect()
        one = parse("SELECT $1", types=[23])
        for bad, state in [
            (message(b"P", b"no end"), "08P01"),
            (message(b"D", b"X\0"), "08P01"),
            (message(b"E", b"\0" * 9), "08P01"),
            (message(b"B", b"\0\0\0\0\0\1" + pack("!i", -2) + b"\0\0"), "08P01"),
            (one + bind(), "08P01"),
            (one + bind(b"1", formats=[2]), "08P01"),
            (one + bind(b"1", results=[0, 1]), "08P01"),
            (one + bind(b"123", formats=[1]), "22P03"),
            (one + bind(b"x") + execute(), "22P02"),
            (one + bind(b"\xff") + execute(), "22021"),
            (parse("SELECT $1", types=[1007]) + bind(b"{1,"), "22P02"),
            (parse("SELECT $1", types=[1184]) + bind(pack("!q", 2**63 - 1), formats=[1]), "22008"),
            (parse("SELECT $1", types=[600]) + bind(bytes(16), formats=[1]), "0A000"),
            (parse("SELECT 1; SELECT 2"), "42601"),
            (parse(b"SELECT '\xff'"), "22021"),
            (bind(statement="missing"), "26000"),
        ]:
            with self.subTest(bad):
                self.assertEqual(wire.ask(bad, unnamed("SELECT 1"), SYNC)[-2:], ["E " + state, "Z I"])
        self.assertEqual(wire.ask(message(b"F", bytes(10))), ["E 0A000", "Z I"])
        self.assertEqual(wire.ask(message(b"?")), ["FATAL 08P01", "closed"])

    def test_a_copy_that_fails_stores_nothing(self):
        wire = self.with_table("copied")
        for end, state in [(message(b"f", strings("oops")), "57014"),
                           (message(b"d", b"x\n") + COPY_DONE, "22P02"),
                           (message(b"d", b"2\t3\n") + COPY_DONE, "22P04")]:
            self.assertEqual(wire.ask(query("COPY copied FROM STDIN"), message(b"d", b"1\n"), end),
                             ["G", "E " + state, "Z I"])
        self.assertEqual(wire.run("COPY copied FROM STDIN (QUOTE 'x')"), ["E 42601", "Z I"])
        pieces = [message(b"d", piece) for piece in (b"1", b"2\r", b"\n3")]
        self.assertEqual(wire.ask(unnamed("COPY copied FROM STDIN"), SYNC, *pieces, COPY_DONE, SYNC),
                         ["1", "2", "G", "C COPY 2", "Z I"])
        self.assert_holds(wire, "copied", 3, 12)

    def test_only_the_right_key_cancels(self):
        wire = self.with_table("followed")
        wire.cancel()
        self.assertEqual(wire.ask(unnamed("SUBSCRIBE TO followed"), SYNC, until="2"), ["1", "2"])
        wire.cancel(wire.last["K"][:4] + bytes(byte ^ 1 for byte in wire.last["K"][4:]))
        self.connect().run("INSERT INTO followed VALUES (7)")
        self.assertRegex(wire.read(), r"D \d+,1,7")
        wire.cancel()
        self.assertEqual(wire.ask(), ["E 57014", "Z I"])
        self.assertEqual(wire.run("SELECT 1"), ["D 1", "C SELECT 1", "Z I"])


class Limits(WireCase):
    arguments = ("--max-request-size", "100KB", "--max-copy-size", "3MB", "--max-result-buffer", "64KB",
                 "--idle-writer-timeout", "100ms")

    def test_a_large_message_is_refused_by_its_length(self):
        self.assertEqual(self.connect().ask(b"Q" + pack("!i", 2**30)), ["FATAL 54000", "closed"])

    def test_a_large_copy_goes_through_a_file_and_a_larger_one_is_refused(self):
        wire = self.connect()
        wire.run("CREATE TABLE wide (line TEXT)")
        piece = message(b"d", (b"x" * 999 + b"\n") * 50)
        self.assertEqual(wire.ask(query("COPY wide FROM STDIN"), piece * 50, COPY_DONE),
                         ["G", "C COPY 2500", "Z I"])
        self.assertEqual(wire.ask(query("COPY wide FROM STDIN"), piece * 70, COPY_DONE),
                         ["G", "E 54000", "Z I"])
        self.assertEqual(wire.run("SELECT sum(length(line)) FROM wide")[0], f"D {2500 * 999}")

    def test_what_a_connection_holds_is_bounded(self):
        wire = self.connect()
        padded = [parse("SELECT 1" + " " * 60_000, name) for name in "ab"]
        self.assertEqual(wire.ask(*padded, SYNC), ["1", "E 54000", "Z I"])
        self.assertEqual(wire.ask(parse("SELECT $65535", "c"), SYNC), ["E 54000", "Z I"])
        portals = [bind(portal=str(number)) for number in range(300)]
        self.assertEqual(wire.ask(parse("SELECT 1"), *portals, SYNC)[-2:], ["E 54000", "Z I"])

    def test_a_slow_upload_holds_up_nobody(self):
        wire = self.with_table("slow")
        self.assertEqual(wire.ask(query("COPY slow FROM STDIN"), message(b"d", b"1\n"), until="G"), ["G"])
        self.assertEqual(self.connect().run("SET busy_timeout = 0; INSERT INTO slow VALUES (2)")[1],
                         "C INSERT 0 1")
        self.assertEqual(wire.ask(COPY_DONE), ["C COPY 1", "Z I"])

    def test_a_writer_that_keeps_others_waiting_loses_its_transaction(self):
        other = self.with_table("contended")
        other.run("SET busy_timeout = 60000")
        begin = query("BEGIN; INSERT INTO contended VALUES (0)")
        commit = query("COMMIT")
        for number, (opening, until, stalled, rest) in enumerate([
            (begin, "Z", b"", commit),
            (begin, "Z", commit[:7], commit[7:]),
            (unnamed("INSERT INTO contended VALUES (0)") + FLUSH, "C", b"", SYNC),
        ], 1):
            wire = self.connect()
            wire.ask(opening, until=until)
            wire.send(stalled)
            self.assertEqual(other.run(f"INSERT INTO contended VALUES ({number})")[0], "C INSERT 0 1")
            self.assertEqual(wire.ask(rest), ["E 40001", "Z I"])
        deaf = self.connect(receive_buffer=4096)
        deaf.ask(begin)
        deaf.send(query(ENDLESS.replace("SELECT i", "SELECT repeat('x', 1000)")))
        self.assertEqual(other.run("INSERT INTO contended VALUES (4)")[0], "C INSERT 0 1")
        vanishing = self.connect()
        vanishing.ask(begin)
        vanishing.close()
        self.assertEqual(other.run("INSERT INTO contended VALUES (5)")[0], "C INSERT 0 1")
        self.assert_holds(other, "contended", 1, 2, 3, 4, 5)

    def test_a_subscriber_that_falls_behind_is_told(self):
        wire = self.with_table("flood")
        wire.run("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE TO flood")
        self.connect().run("INSERT INTO flood SELECT i FROM generate_series(1, 20000) AS g(i)")
        self.assertEqual(wire.run("SAVEPOINT s; FETCH ALL c")[1:], ["E 55000", "Z E"])
        self.assertEqual(wire.run("ROLLBACK TO s; FETCH 1 c")[1:], ["E 55000", "Z E"])

    def test_time_limits(self):
        server = self.start_server("--statement-timeout", "200ms", "--idle-transaction-timeout", "300ms",
                                   "--client-timeout", "1s")
        wire, silent = self.connect(server), self.open(server)
        self.assertEqual(wire.run(f"SET statement_timeout = '1h'; SELECT sum(i) FROM ({ENDLESS})")[1:],
                         ["E 57014", "Z I"])
        self.assertIn("200 ms", fields(wire.last["E"])["M"])
        wire.run("BEGIN")
        self.assertEqual(wire.ask(), ["FATAL 25P03", "closed"])
        self.assertEqual(self.connect(server).ask(b"Q\0\0"), ["closed"])
        self.assertEqual(silent.ask(), ["closed"])

    def test_a_client_past_the_limit_can_still_cancel(self):
        server = self.start_server("--max-connections", "1")
        wire = self.with_table("t", server)
        self.assertEqual(self.open(server).ask(startup()), ["FATAL 53300", "closed"])
        wire.ask(query("SUBSCRIBE TO t"), until="T")
        wire.cancel()
        self.assertEqual(wire.ask(), ["E 57014", "Z I"])

    def test_draining_finishes_work_in_hand(self):
        folder = self.new_folder()
        server = self.start_server(folder=folder)
        idle, subscriber, copying = self.with_table("t", server), self.connect(server), self.connect(server)
        subscriber.ask(query("SUBSCRIBE TO t"), until="T")
        copying.ask(query("COPY t FROM STDIN"), until="G")
        server.process.terminate()
        self.assertEqual(idle.ask(), ["FATAL 57P01", "closed"])
        self.assertEqual(subscriber.ask(), ["FATAL 57P01", "closed"])
        self.assertEqual(copying.ask(message(b"d", b"1\n"), COPY_DONE), ["C COPY 1", "Z I"])
        server.expect("stopped after a checkpoint")
        server.process.wait()
        self.assert_holds(self.connect(self.start_server(folder=folder)), "t", 1)


if __name__ == "__main__":
    unittest.main()
