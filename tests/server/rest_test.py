"""The REST API: log events, their queries and views, SQL and monitoring."""

import gzip
import json
import subprocess
import unittest

from http_support import OPENAPI, HttpCase, wait_until

NOON = 1780315200  # 2026-06-01T12:00:00Z


class RestCase(HttpCase):
    arguments = ("--now", "2026-06-01T13:00:00Z")

    def ingest(self, index, events):
        lines = "\n".join(json.dumps(event) for event in events)
        answer = self.client.post("/api/v1/ingest/raw", lines, {"X-Index": index})
        self.assertEqual(answer.data, {"accepted": len(events), "failed": 0})

    def query(self, query, **members):
        return self.client.post("/api/v1/query", {"q": query, **members})


class Events(RestCase):
    def test_an_array_of_events_keeps_every_part(self):
        answer = self.client.post(
            "/api/v1/ingest",
            [
                {
                    "event": 'disk "a"\nis full',
                    "time": NOON + 0.25,
                    "source": "agent",
                    "host": "web-1",
                    "sourcetype": "syslog",
                    "index": "parts",
                    "fields": {"free": 0, "urgent": True},
                },
                {"event": {"level": "info"}, "index": "parts"},
            ],
        )
        self.assertEqual(answer.data, {"accepted": 2, "failed": 0})
        self.assertEqual(
            self.query("from parts").data,
            {
                "type": "events",
                "total": 2,
                "has_more": False,
                "events": [
                    {
                        "_time": "2026-06-01T13:00:00.000000Z",
                        "_raw": '{"level": "info"}',
                        "source": "http",
                        "level": "info",
                    },
                    {
                        "_time": "2026-06-01T12:00:00.250000Z",
                        "_raw": 'disk "a"\nis full',
                        "source": "agent",
                        "host": "web-1",
                        "sourcetype": "syslog",
                        "free": 0,
                        "urgent": True,
                    },
                ],
            },
        )

    def test_one_bad_event_refuses_them_all(self):
        self.ingest("strict", [{}])
        for bad in (
            {"time": 1},
            {"event": 5},
            {"event": "x", "time": "now"},
            {"event": "x", "time": 1e300},
            {"event": "x", "colour": 1},
            {"event": "x", "fields": []},
            {"event": "x", "index": "a\0b"},
            7,
        ):
            answer = self.client.post("/api/v1/ingest", [{"event": "fine", "index": "strict"}, bad])
            self.assert_error(answer, 400, "VALIDATION_ERROR", "event 2: ")
        for body in ({"event": "alone"}, '{"event":"a"}\n{"event":"b"}', "", "[" * 100_000, b'["\xff"]'):
            self.assert_error(self.client.post("/api/v1/ingest", body), 400, "INVALID_JSON")
        self.assertEqual(self.client.sql("SELECT count(*) FROM strict"), [[1]])

    def test_lines_may_be_compressed_or_chunked(self):
        headers = {"X-Index": "lines", "X-Source": "a%20b", "X-Source-Type": "plain"}
        twice = gzip.compress(b"n=1\r\n\n") + gzip.compress(b"n=2\n" * 50_000)
        answer = self.client.post("/api/v1/ingest/raw", twice, headers | {"Content-Encoding": "gzip"})
        self.assertEqual(answer.data["accepted"], 50_001)
        answer = self.client.post("/api/v1/ingest/raw", iter([b"n=", b"3\nn=4 \xff"]), headers)
        self.assertIn("not UTF-8", answer.json["meta"]["notices"][0])
        self.assertEqual(
            self.query("from lines | stats count, sum(n) by source, sourcetype").data["rows"],
            [["a%20b", "plain", 50_003, 100_008]],
        )

    def test_what_is_not_lines_is_refused(self):
        self.assert_error(
            self.client.post("/api/v1/ingest/raw", gzip.compress(b"a")), 400, "VALIDATION_ERROR", "gzip"
        )
        self.assert_error(self.client.post("/api/v1/ingest/raw", "a\n" * 1_000_001), 413, "REQUEST_TOO_LARGE")

    def test_a_query_comes_in_pages_and_within_times(self):
        self.ingest("paged", [{"ts": NOON + 600 * n, "n": n} for n in range(6)])
        page = self.query("from paged", limit=2, offset=1).data
        self.assertEqual(
            ([event["n"] for event in page["events"]], page["total"], page["has_more"]), ([4, 3], 6, True)
        )
        self.assertEqual(
            self.query("from paged | stats count by n | sort -n", limit=2, offset=4).data,
            {
                "type": "aggregate",
                "columns": ["n", "count"],
                "rows": [[1, 1], [0, 1]],
                "total_rows": 6,
                "has_more": False,
            },
        )
        chart = self.query(
            "from paged | timechart span=30m count", **{"from": "-50m", "to": "2026-06-01T12:40:00Z"}
        )
        self.assertEqual(chart.data["type"], "timechart")
        self.assertEqual(
            chart.data["rows"], [["2026-06-01T12:00:00.000000Z", 2], ["2026-06-01T12:30:00.000000Z", 2]]
        )
        self.assertEqual(self.client.post("/api/v1/query", {"query": "from paged n=9"}).data["events"], [])

    def test_a_bad_query_is_pointed_at(self):
        self.ingest("faulty", [{}])
        error = self.assert_error(self.query("from faulty | stast count"), 400, "INVALID_QUERY")
        self.assertEqual((error["offset"], error["length"]), (14, 5))
        self.assertIn("stats", error["suggestion"])
        self.assert_error(self.query("from faulty; DROP TABLE faulty"), 400, "INVALID_QUERY", "semicolon")
        self.assertEqual(self.query("from faulty", to='now" | head 0 "').status, 400)
        for body in ({}, {"q": " "}, {"q": 1}, {"q": "*", "limit": -1}, {"q": "*", "limt": 1}, []):
            self.assert_error(self.client.post("/api/v1/query", body), 400, "VALIDATION_ERROR")


class Views(RestCase):
    def create(self, name, query, headers=None, **members):
        return self.client.post("/api/v1/views", {"name": name, "q": query, **members}, headers)

    def test_curl_makes_a_view_that_accelerates_queries(self):
        self.ingest(
            "main", [{"ts": NOON + n // 10, "level": "warn", "source": "db", "ms": n} for n in range(400)]
        )
        query = 'level=warn | stats count, max(ms) AS worst by source, time_bucket(_timestamp, "10m") AS slot'
        url = f"localhost:{self.server.port}/api/v1/views"
        curl = ["curl", "-q", "-s", "--noproxy", "*"]
        body = json.dumps({"name": "warnings", "q": query, "retention": "30d"}, indent=2)
        made = json.loads(subprocess.check_output([*curl, "-X", "POST", url, "-d", body]))["data"]
        self.assertEqual(made["backfill"], {"total": 400, "processed": 400, "percent": 100})
        shown = json.loads(subprocess.check_output([*curl, f"{url}/warnings"]))["data"]
        self.assertEqual(shown, self.client.get("/api/v1/views/WARNINGS").data)
        noon = "2026-06-01T12:00:00.000000Z"
        self.assertEqual(
            shown | {"state_bytes": 0, "columns": [column["name"] for column in shown["columns"]]},
            {
                "name": "warnings",
                "kind": "aggregation",
                "query": query,
                "retention": "30d",
                "status": "active",
                "version": 1,
                "rows": 1,
                "state_bytes": 0,
                "lag_commits": 0,
                "source_view": None,
                "columns": ["source", "slot", "count", "worst"],
                "group_by": ["source", "slot"],
                "aggregations": ["count", "max(ms)"],
                "stats": {"rows": 1, "oldest_event": noon, "newest_event": noon},
            },
        )
        answer = self.query("level=warn | stats count by source", **{"from": "-7d"})
        self.assertEqual(answer.data["rows"], [["db", 400]])
        self.assertEqual(
            answer.json["meta"]["accelerated_by"],
            {"view": "warnings", "speedup": "~400x", "rows_read": 1, "rows_covered": 400},
        )
        plain = self.query("level=warn | stats min(ms)").json["meta"]
        self.assertEqual((plain["scanned"], "accelerated_by" in plain), (400, False))

    def test_a_name_that_is_taken_is_rebuilt_unless_that_is_forbidden(self):
        self.ingest("again", [{"a": 1}])
        first = self.create("re-made", "from again a=1")
        self.assertEqual((first.status, first.data["kind"]), (201, "projection"))
        self.assert_error(self.create("re-made", "from again", {"If-None-Match": "*"}), 409, "ALREADY_EXISTS")
        second = self.create("re-made", "from again | top a")
        self.assertEqual(
            (second.status, second.data["version"], second.data["previous_version"]),
            (200, 2, {"version": 1, "status": "active"}),
        )
        self.assertIn("re-made", [view["name"] for view in self.client.get("/api/v1/views").data["views"]])
        started = self.client.post("/api/v1/views/re-made/backfill")
        self.assertEqual((started.status, started.data["version"]), (202, 3))

    def test_a_large_view_fills_in_the_background(self):
        self.client.sql("INSERT INTO INDEX 'large' SELECT 'x' FROM generate_series(1, 270000) AS g(i)")
        self.assertIn(
            self.create("filled", "from large | stats count").data["status"], ("backfilling", "active")
        )
        wait_until(lambda: self.client.get("/api/v1/views/filled/backfill").data["status"] == "idle")
        self.assertEqual(self.query("from filled").data["rows"], [[270_000]])

    def test_a_view_is_paused_resumed_and_given_another_retention(self):
        self.ingest("steered", [{"ts": NOON - 86400 * days} for days in (0, 3)])
        self.create("daily", "from steered | timechart span=1d count", retention="10d")
        self.assertEqual(
            self.client.request("PATCH", "/api/v1/views/daily", {"paused": True}).data["status"], "paused"
        )
        self.ingest("steered", [{"ts": NOON}])
        self.assertEqual(self.client.get("/api/v1/views/daily").data["lag_commits"], 1)
        changed = self.client.request(
            "PATCH", "/api/v1/views/daily", {"paused": False, "retention": "24h"}
        ).data
        self.assertEqual((changed["status"], changed["retention"], changed["version"]), ("active", "1d", 1))
        wait_until(lambda: self.client.sql("SELECT count FROM daily") == [[2]])

    def test_dependents_are_dropped_only_on_request(self):
        self.ingest("chain", [{}])
        self.create("fine", "from chain | timechart span=1m count")
        self.create("coarse", '| from fine | stats sum(count) AS count by time_bucket(_time, "1h") AS hour')
        self.assertEqual(self.client.get("/api/v1/views/coarse").data["source_view"], "fine")
        error = self.assert_error(self.client.request("DELETE", "/api/v1/views/fine"), 409, "HAS_DEPENDENTS")
        self.assertEqual(error["dependents"], ["coarse"])
        self.assertEqual(self.client.request("DELETE", "/api/v1/views/fine?force=true").status, 204)
        self.assert_error(self.client.get("/api/v1/views/coarse"), 404, "NOT_FOUND")

    def test_bad_views_are_refused(self):
        self.ingest("refused", [{}])
        for name in ("", 'a" AS SELECT 1 --'):
            self.assert_error(self.create(name, "from refused"), 400, "VALIDATION_ERROR", "name")
        for retention in ("soon", "-1d", "1d') --"):
            self.assert_error(self.create("v", "from refused", retention=retention), 400, "VALIDATION_ERROR")
        self.assert_error(self.create("v", "from refused | dedup a | stats count"), 400, "INVALID_QUERY")
        for method, tail in (("GET", ""), ("DELETE", ""), ("POST", "/backfill"), ("GET", "/subscribe")):
            self.assert_error(self.client.request(method, f"/api/v1/views/x'%22{tail}"), 404, "NOT_FOUND")


class Sql(RestCase):
    def test_parameters_stay_values(self):
        self.client.sql(
            "CREATE TABLE p (t TEXT, n UInt64, x DOUBLE, b BOOLEAN, at TIMESTAMP, l INT[], d DECIMAL(30,0))"
        )
        row = [
            "'); DROP TABLE p; --",
            2**64 - 1,
            0.1,
            True,
            "2026-01-02T03:04:05.000000Z",
            [1, None],
            10**25 + 1,
        ]
        answer = self.client.post(
            "/api/v1/sql", {"sql": "INSERT INTO p VALUES (?, ?, ?, ?, ?, ?, ?)", "params": row}
        )
        self.assertEqual(answer.data["rows_changed"], 1)
        self.assertEqual(self.client.sql("SELECT *, $2 FROM p WHERE t = $1", row[0], None), [row + [None]])
        self.assert_error(self.client.post("/api/v1/sql", {"sql": "SELECT $1"}), 400, "INVALID_QUERY", "$1")
        self.assert_error(
            self.client.post("/api/v1/sql", {"sql": "SELECT 1", "params": [1]}), 400, "VALIDATION_ERROR"
        )

    def test_a_script_gives_its_last_result_and_stops_at_an_error(self):
        data = self.client.post(
            "/api/v1/sql", "CREATE TABLE s (n INT); INSERT INTO s VALUES (1); SELECT n FROM s; -- x"
        ).data
        self.assertEqual((data["columns"], data["types"], data["rows"]), (["n"], ["INT"], [[1]]))
        script = "INSERT INTO s VALUES (2); SELECT m FROM s; INSERT INTO s VALUES (3)"
        error = self.assert_error(
            self.client.post("/api/v1/sql", script), 400, "INVALID_QUERY", "Invalid column"
        )
        self.assertEqual((error["offset"], error["completed"]), (script.index("m FROM"), 1))
        self.assert_error(
            self.client.post("/api/v1/sql", "BEGIN; INSERT INTO s VALUES (4)"),
            400,
            "INVALID_QUERY",
            "rolled back",
        )
        self.assertEqual(
            self.client.sql("BEGIN; INSERT INTO s VALUES (5); COMMIT; SELECT sum(n) FROM s"), [[8]]
        )
        self.assert_error(self.client.post("/api/v1/sql", " ; "), 400, "VALIDATION_ERROR")
        self.assert_error(
            self.client.post("/api/v1/sql", "SUBSCRIBE TO s"), 400, "INVALID_QUERY", "subscription"
        )

    def test_other_formats(self):
        for name, text in (("csv", 'a,b\n1,"x,y"\n'), ("ndjson", '{"a":1,"b":"x,y"}\n')):
            self.assertEqual(
                self.client.post(f"/api/v1/sql?format={name}", "SELECT 1 AS a, 'x,y' AS b").text, text
            )
        answer = self.client.post("/api/v1/sql?format=csv", "DROP TABLE IF EXISTS nothing")
        self.assertIn("nothing", json.loads(answer.headers["X-Freshet-Notices"])[0])

    def test_settings_and_transactions_last_only_within_a_session(self):
        self.client.sql("CREATE TABLE kept (n INT); SET dialect = 'clickhouse'")
        self.assertEqual(self.client.sql("SELECT 1 / 2"), [[0]])
        session = self.client.post("/api/v1/sessions").data["id"]
        for sql in ("SET dialect = 'clickhouse'", "BEGIN", "INSERT INTO kept VALUES (1)"):
            self.client.sql(sql, session=session)
        self.assertEqual(self.client.sql("SELECT n / 2 FROM kept", session=session), [[0.5]])
        self.assertEqual(self.client.sql("SELECT n FROM kept"), [])
        self.assertEqual(self.client.request("DELETE", f"/api/v1/sessions/{session}").status, 204)
        self.assertEqual(self.client.sql("INSERT INTO kept VALUES (2); SELECT n FROM kept"), [[2]])
        self.assert_error(self.client.post(f"/api/v1/sql?session={session}", "SELECT 1"), 404, "NOT_FOUND")


class Description(RestCase):
    def test_the_openapi_file_has_just_the_routes_that_exist(self):
        described = {
            f"{method.upper()} {path}"
            for path, operations in OPENAPI["paths"].items()
            for method in operations
            if method != "parameters"
        }
        self.assertEqual(set(self.client.get("/api/v1").data["routes"]), described)

    def test_other_paths_and_methods_are_refused(self):
        self.assert_error(self.client.get("/api/v1/nothing"), 404, "NOT_FOUND")
        for target in ("/api/v1/sql?sesion=1", "/api/v1/ingest/raw?session=1"):
            self.assert_error(self.client.post(target, "SELECT 1"), 400, "VALIDATION_ERROR", "parameter")
        answer = self.client.request("PUT", "/api/v1/views", "{}")
        self.assert_error(answer, 405, "METHOD_NOT_ALLOWED")
        self.assertEqual(answer.headers["Allow"], "GET, POST")

    def test_health_and_metrics(self):
        self.assertEqual(self.client.get("/health").data["status"], "healthy")
        self.assertEqual(self.client.request("HEAD", "/api/v1/health").body, b"")
        self.client.sql('CREATE TABLE m (n INT); CREATE MATERIALIZED VIEW "a""b" AS SELECT count(*) FROM m')
        self.assertEqual(self.client.metric('freshet_view_rows{view="a\\"b"}'), 1)
        refused = 'freshet_http_requests_total{api="rest",status="4xx"}'
        before = self.client.metric(refused)
        self.client.post("/api/v1/sql", "SELEC")
        self.assertEqual(self.client.metric(refused), before + 1)


if __name__ == "__main__":
    unittest.main()
