"""Limits, clients that stall or vanish, and the end of the server."""

import gzip
import http.client
import select
import socket
import unittest

from http_support import ENDLESS, HttpCase, next_event, wait_until

INGEST = "/api/v1/ingest/raw?index=lines"
MANY_ROWS = "SELECT i, repeat('x', 1000) FROM generate_series(1, {}) AS g(i)"


def head(*lines, target=INGEST):
    return "\r\n".join([f"POST {target} HTTP/1.1", "Host: localhost", *lines, "", ""]).encode()


class Sizes(HttpCase):
    arguments = ("--max-request-size", "64KB", "--max-result-buffer", "32KB")

    def setUp(self):
        super().setUp()
        self.client.post(INGEST, "")

    def tearDown(self):
        self.assertEqual(self.client.sql("SELECT count(*) FROM lines"), [[0]])

    def exchange(self, request, hangs_up=False):
        opened = self.raw_socket()
        opened.sendall(request)
        if hangs_up:
            opened.shutdown(socket.SHUT_WR)
        return self.answer_on(opened)

    def test_a_body_past_the_limit_is_refused_however_it_comes(self):
        lines = b"a\n" * 32769
        for body, headers in (
            (lines, {}),
            (lines * 20, {}),
            (iter([lines[:9], lines[9:]]), {}),
            (gzip.compress(lines * 100), {"Content-Encoding": "gzip"}),
        ):
            self.assert_error(
                self.client.post(INGEST, body, headers), 413, "REQUEST_TOO_LARGE", "65536 bytes"
            )
        self.assertEqual(self.client.post("/api/v1/sql", "SELECT 1".ljust(65536)).data["rows"], [[1]])

    def test_a_client_that_asks_first_is_told_before_it_sends(self):
        opened = self.raw_socket()
        opened.sendall(head("Content-Length: 999999999999", "Expect: 100-continue"))
        self.assertEqual(opened.recv(12), b"HTTP/1.1 413")
        opened = self.raw_socket()
        opened.sendall(head("Content-Length: 8", "Expect: 100-continue", target="/api/v1/sql"))
        self.assertEqual(opened.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
        opened.sendall(b"SELECT 2")
        self.assertEqual(self.answer_on(opened).data["rows"], [[2]])

    def test_a_damaged_body_commits_nothing(self):
        packed = gzip.compress(b"a\n" * 100)
        for body in (packed[:-3], packed + b"junk", b"plain"):
            self.assert_error(
                self.client.post(INGEST, body, {"Content-Encoding": "gzip"}), 400, "VALIDATION_ERROR"
            )
        self.assertEqual(self.client.post(INGEST, packed, {"Content-Encoding": "zstd"}).status, 415)
        chunked = head("Transfer-Encoding: chunked")
        for request in (
            head("Content-Length: 9") + b"a\nb\n",
            chunked + b"2\r\na\n\r\n",
            chunked + b"2\r\na\nbc\r\n0\r\n\r\n",
            head("Content-Length: -1"),
            head("Content-Length: 2", "Content-Length: 4") + b"a\nb\n",
            head("Content-Length: 2", "Transfer-Encoding: chunked") + b"0\r\n\r\n",
        ):
            self.assert_error(self.exchange(request, hangs_up=True), 400, "VALIDATION_ERROR")

    def test_a_head_is_bounded_too(self):
        self.assert_error(self.exchange(head(target="/" + "a" * 1_100_000)), 414, "REQUEST_TOO_LARGE")
        self.assert_error(self.exchange(head(*["X-Filler: " + "a" * 1000] * 100)), 431, "REQUEST_TOO_LARGE")
        self.assert_error(self.exchange(b"hello\r\n\r\n"), 400, "VALIDATION_ERROR")
        self.assertEqual(self.client.get("/health", {"Range": "bytes=" + "0-1," * 2000 + "0-1"}).status, 200)

    def test_a_large_result_is_refused_whole_or_streamed(self):
        self.assert_error(self.client.post("/api/v1/sql", MANY_ROWS.format(40)), 400, "RESULT_TOO_LARGE")
        self.assertEqual(
            self.client.post("/api/v1/sql?format=csv", MANY_ROWS.format(2000)).text.count("\n"), 2001
        )

    def test_a_write_that_has_committed_is_not_refused_for_its_result(self):
        sql = "CREATE TABLE wide (s TEXT); INSERT INTO wide VALUES (repeat('x', 40000)) RETURNING s"
        self.assertEqual(self.client.sql(sql), [["x" * 40000]])

    def test_the_entities_of_ksql_count_together(self):
        answer = self.client.post("/ksql", {"ksql": "SHOW STREAMS;" * 1000})
        self.assertIn("--max-result-buffer", answer.json["message"])

    def test_a_stream_that_fails_is_cut_off(self):
        sql = "SELECT (CASE WHEN i < 50000 THEN '1' ELSE 'x' END)::INT FROM generate_series(1, 50000) AS g(i)"
        with self.assertRaises(http.client.IncompleteRead):
            self.connect().post("/api/v1/sql?format=csv", sql)

    def test_a_connection_serves_any_number_of_requests_even_sent_at_once(self):
        opened = self.raw_socket()
        request = head("Content-Length: 8", target="/api/v1/sql") + b"SELECT 3"
        opened.sendall(request * 200 + head("Connection: close", target="/api/v1/sql"))
        with opened.makefile("rb") as replies:
            self.assertEqual(replies.read().count(b'"rows":[[3]]'), 200)


class Times(HttpCase):
    arguments = ("--client-timeout", "1s", "--idle-writer-timeout", "300ms")

    def test_a_statement_stops_at_its_limit(self):
        client = self.connect(self.start_server("--statement-timeout", "500ms"))
        self.assert_error(
            client.post("/api/v1/sql", f"SELECT 1; {ENDLESS}"), 504, "STATEMENT_TIMEOUT", "500 ms"
        )
        self.assertEqual(client.metric("freshet_statement_timeouts_total"), 1)

    def test_the_write_of_a_client_that_has_gone_is_stopped(self):
        self.client.sql("CREATE TABLE orphan (n BIGINT)")
        leaver = self.connect()
        leaver.send("POST", "/api/v1/sql", f"INSERT INTO orphan {ENDLESS}")
        leaver.close()
        wait_until(
            lambda: (
                self.client.sql("SELECT count(*) FROM system.query_log WHERE exception LIKE '%interrupt%'")
                != [[0]]
            )
        )
        self.assertEqual(self.client.sql("INSERT INTO orphan VALUES (1); SELECT n FROM orphan"), [[1]])
        self.assertEqual(self.client.metric("freshet_statement_timeouts_total"), 0)

    def test_a_stalled_request_holds_no_lock_and_is_given_up(self):
        uploader, mumbler = self.raw_socket(), self.raw_socket()
        uploader.sendall(head("Content-Length: 100") + b"half\n")
        mumbler.sendall(b"GET /health HTTP/1.1\r\nHost: loc")
        self.client.post(INGEST, "whole")
        for opened in (uploader, mumbler):
            self.assert_error(self.answer_on(opened), 408, "REQUEST_TIMEOUT")
        self.assertEqual(self.client.sql("SELECT _raw FROM lines"), [["whole"]])

    def test_a_trickle_is_given_up_too(self):
        uploader = self.raw_socket()
        uploader.sendall(head("Content-Length: 1000"))
        while not select.select([uploader], [], [], 0.2)[0]:
            uploader.sendall(b"a")
        self.assert_error(self.answer_on(uploader), 408, "REQUEST_TIMEOUT")

    def test_an_idle_connection_gives_way_at_the_limit(self):
        server = self.start_server("--max-connections", "1", "--client-timeout", "500ms")
        self.connect(server).get("/ping")
        other = self.connect(server)
        wait_until(lambda: other.get("/health").status == 200)

    def test_one_connection_cannot_hold_every_session(self):
        sessions = [self.client.post("/api/v1/sessions").data["id"] for _ in range(3)]
        answers = [self.client.post(f"/api/v1/sql?session={id}", "BEGIN") for id in sessions]
        self.assert_error(answers[2], 503, "TOO_MANY_SESSIONS")

    def test_a_client_that_takes_no_rows_is_dropped(self):
        response = self.connect().open("POST", "/api/v1/sql?format=csv", MANY_ROWS.format(10**9))
        self.client.sql("CREATE TABLE meanwhile (n INT)")
        wait_until(lambda: self.client.metric('freshet_connections{protocol="http"}') == 1)
        self.assertRaises((http.client.IncompleteRead, ConnectionError), response.read)

    def open_transaction(self, table, server=None):
        holder = self.connect(server)
        session = holder.post("/api/v1/sessions").data["id"]
        holder.sql(f"CREATE TABLE {table} (n INT); BEGIN; INSERT INTO {table} VALUES (1)", session=session)
        return holder, f"/api/v1/sql?session={session}"

    def assert_gives_way(self, table, holder, target, reason, server=None):
        self.connect(server).sql(f"SET busy_timeout = 50000; INSERT INTO {table} VALUES (2)")
        self.assert_error(holder.post(target, "COMMIT"), 409, "SESSION_RESET", reason)
        self.assertEqual(holder.post(target, f"SELECT n FROM {table}").data["rows"], [[2]])

    def test_an_idle_transaction_gives_way_to_other_writers(self):
        self.assert_gives_way("idle", *self.open_transaction("idle"), "--idle-writer-timeout")

    def test_so_does_one_whose_client_takes_no_rows(self):
        server = self.start_server("--idle-writer-timeout", "300ms")
        holder, target = self.open_transaction("unread", server)
        self.addCleanup(holder.open("POST", f"{target}&format=csv", MANY_ROWS.format(10**9)).close)
        self.assert_gives_way("unread", self.connect(server), target, "rolled back", server)

    def test_a_transaction_ends_with_its_connection_or_at_its_limit(self):
        for limit, reason in (("1h", "connection closed"), ("200ms", "--idle-transaction-timeout")):
            server = self.start_server("--idle-writer-timeout", "1h", "--idle-transaction-timeout", limit)
            holder, target = self.open_transaction("t", server)
            holder.close()
            self.assert_gives_way("t", holder, target, reason, server)


class Connections(HttpCase):
    arguments = ("--max-connections", "2")

    def test_one_too_many_is_told_so(self):
        second = self.connect()
        for client in (self.client, second):
            client.get("/health")
        answer = self.connect().post("/api/v1/sql", "SELECT 1")
        self.assert_error(answer, 503, "TOO_MANY_CONNECTIONS", "limit of 2")
        self.assertEqual(answer.headers["Retry-After"], "1")
        self.assertEqual(self.client.metric('freshet_connections_refused_total{protocol="http"}'), 1)
        second.close()
        wait_until(lambda: second.get("/health").status == 200)
        sessions = [self.client.post("/api/v1/sessions").data["id"] for _ in range(5)]
        self.assertEqual(
            [self.client.post(f"/api/v1/sql?session={id}", "SELECT 1").status for id in sessions],
            [404, 200, 200, 200, 200],
        )


class Stopping(HttpCase):
    def test_sigterm_lets_requests_finish_and_then_checkpoints(self):
        server = self.start_server()
        idle = self.connect(server)
        idle.post(INGEST, "before")
        events = self.connect(server).open("GET", "/api/v1/subscribe?name=lines")
        uploader = self.raw_socket(server)
        uploader.sendall(head("Content-Length: 6", "Expect: 100-continue"))
        uploader.recv(100)
        server.process.terminate()
        self.assertEqual([next_event(events)[0], next_event(events)], ["snapshot", None])
        uploader.sendall(b"during")
        self.assertEqual(self.answer_on(uploader).data["accepted"], 1)
        server.expect("stopped after a checkpoint")
        self.assertEqual(server.process.wait(), 0)
        again = self.connect(self.start_server(folder=server.folder))
        self.assertEqual(again.sql("SELECT _raw FROM lines"), [["before"], ["during"]])

    def test_a_statement_that_outlasts_the_drain_is_told_why_it_stops(self):
        server = self.start_server("--drain-timeout", "100ms")
        runner = self.raw_socket(server)
        runner.sendall(head(f"Content-Length: {len(ENDLESS)}", "Expect: 100-continue", target="/api/v1/sql"))
        runner.recv(100)
        runner.sendall(ENDLESS.encode())
        server.stop()
        self.assert_error(self.answer_on(runner), 503, "INTERRUPTED", "shutting down")

    def test_what_was_acknowledged_survives_sigkill(self):
        server = self.start_server()
        self.connect(server).post(INGEST, "a\nb")
        server.kill()
        self.assertEqual(
            self.connect(self.start_server(folder=server.folder)).sql("SELECT count(*) FROM lines"), [[2]]
        )


if __name__ == "__main__":
    unittest.main()
