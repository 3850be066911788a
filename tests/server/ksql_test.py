"""ksqlDB's REST API."""

import json
import unittest

from http_support import HttpCase


class Ksql(HttpCase):
    def ksql(self, text):
        answer = self.client.post(
            "/ksql", {"ksql": text, "streamsProperties": {"ksql.streams.auto.offset.reset": "earliest"}}
        )
        self.assertEqual(answer.status, 200, answer.text)
        return answer.json

    def stream(self, name, columns="id VARCHAR KEY, n INT"):
        return self.ksql(
            f"CREATE STREAM {name} ({columns}) WITH (KAFKA_TOPIC='{name}_topic', VALUE_FORMAT='JSON');"
        )[0]

    def push(self, sql, headers=None, **properties):
        response = self.connect().open(
            "POST", "/query-stream", {"sql": sql, "properties": properties}, headers
        )
        self.addCleanup(response.close)
        return response

    def test_commands_tell_what_they_did(self):
        made = self.stream("taps")
        self.assertEqual(
            (made["@type"], made["commandId"], made["commandStatus"], made["warnings"]),
            (
                "currentStatus",
                "stream/TAPS/create",
                {"status": "SUCCESS", "message": "Stream created", "queryId": None},
                [],
            ),
        )
        started, listed = self.ksql(
            "CREATE TABLE sums AS SELECT id, SUM(n) AS s FROM taps GROUP BY id EMIT CHANGES; SHOW QUERIES;"
        )
        query = started["commandStatus"]["queryId"]
        self.assertRegex(query, r"^CTAS_SUMS_\d+$")
        self.assertEqual(started["commandStatus"]["message"], f"Created query with ID {query}")
        self.assertEqual(listed["statementText"], "SHOW QUERIES;")
        self.assertIn(
            {
                "id": query,
                "queryString": started["statementText"].rstrip(";"),
                "sinks": ["SUMS"],
                "sinkKafkaTopics": ["SUMS"],
                "queryType": "PERSISTENT",
                "state": "RUNNING",
                "statusCount": {"RUNNING": 1},
            },
            listed["queries"],
        )
        replies = self.ksql(f"PAUSE {query}; RESUME {query}; TERMINATE {query}; DROP TABLE IF EXISTS sums;")
        self.assertEqual(
            [reply["commandStatus"]["message"] for reply in replies[:3]],
            ["Query paused.", "Query resumed.", "Query terminated."],
        )
        self.assertEqual(replies[3]["commandId"], "table/SUMS/drop")
        self.assertEqual(replies[3]["commandStatus"]["message"], "Source `SUMS` was dropped.")
        again = self.ksql("DROP TABLE IF EXISTS sums;")[0]
        self.assertEqual(again["commandStatus"]["message"], "Source `SUMS` does not exist.")

    def test_a_view_of_another_kind_is_a_table_without_a_topic(self):
        self.client.sql("CREATE TABLE plain (n INT); CREATE MATERIALIZED VIEW other AS SELECT n FROM plain")
        described = self.ksql("DESCRIBE other;")[0]["sourceDescription"]
        self.assertEqual((described["type"], described["topic"]), ("TABLE", None))

    def test_sources_are_listed_and_described(self):
        self.stream("rides", "id BIGINT KEY, stops ARRAY<VARCHAR>")
        self.ksql(
            "CREATE TABLE hourly AS SELECT id, COUNT(*) AS n FROM rides "
            "WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY id;"
        )
        streams, tables, topics, described, table = self.ksql(
            "LIST STREAMS; SHOW TABLES; SHOW TOPICS; DESCRIBE rides; DESCRIBE hourly EXTENDED"
        )
        formats = {"keyFormat": "KAFKA", "valueFormat": "JSON"}
        self.assertIn(
            {"type": "STREAM", "name": "RIDES", "topic": "rides_topic", "isWindowed": False} | formats,
            streams["streams"],
        )
        self.assertIn(
            {"type": "TABLE", "name": "HOURLY", "topic": "HOURLY", "isWindowed": True} | formats,
            tables["tables"],
        )
        self.assertIn("rides_topic", [topic["name"] for topic in topics["topics"]])
        source = described["sourceDescription"]
        key, stops = source["fields"]
        self.assertEqual((key["name"], key["type"], key["schema"]["type"]), ("ID", "KEY", "BIGINT"))
        self.assertEqual(
            (stops["schema"]["type"], stops["schema"]["memberSchema"]["type"]), ("ARRAY", "STRING")
        )
        self.assertEqual((source["readQueries"][0]["sinks"], source["writeQueries"]), (["HOURLY"], []))
        self.assertEqual(table["sourceDescription"]["writeQueries"], source["readQueries"])

    def test_errors_name_their_statement_and_what_ran_before(self):
        self.stream("errs")
        answer = self.client.post("/ksql", {"ksql": "INSERT INTO errs VALUES ('a', 1); TERMINATE nope;"})
        error = answer.json
        self.assertEqual(
            (answer.status, error["error_code"], error["statementText"], len(error["entities"])),
            (400, 40001, "TERMINATE nope;", 1),
        )
        self.assertTrue(error["message"].startswith("Unknown queryId: nope"))
        for second, code in (
            ("SELECT * FROM errs EMIT CHANGES;", 40002),
            ("SELECT * FROM errs;", 40002),
            ("CREAT;", 40001),
        ):
            error = self.client.post("/ksql", {"ksql": f"INSERT INTO errs VALUES ('b', 2); {second}"}).json
            self.assertEqual((error["error_code"], error["entities"]), (code, []))
        self.assertEqual(
            self.client.post("/query-stream", {"sql": "DROP STREAM errs;"}).json["error_code"], 40001
        )
        write = "WITH x AS (SELECT 'c', 3) INSERT INTO errs SELECT * FROM x;"
        self.assertEqual(self.client.post("/query-stream", {"sql": write}).status, 400)
        self.assertEqual(self.client.post("/ksql", "{").json["error_code"], 40000)
        self.assertEqual(self.client.sql("SELECT count(*) FROM errs"), [[1]])

    def test_a_pull_query_gives_a_header_and_rows(self):
        self.stream(
            "pulled", "id VARCHAR KEY, at TIMESTAMP, raw BYTES, price DECIMAL(5,2), tags MAP<VARCHAR, INT>"
        )
        self.client.sql("INSERT INTO pulled VALUES ('a', '2026-01-02 03:04:05.678', 'hi', 1.5, '{\"x\": 1}')")
        expected = [
            {
                "queryId": None,
                "columnNames": ["ID", "AT", "RAW", "PRICE", "TAGS"],
                "columnTypes": ["STRING", "TIMESTAMP", "BYTES", "DECIMAL(5, 2)", "MAP<STRING, INTEGER>"],
            },
            ["a", "2026-01-02T03:04:05.678", "aGk=", 1.5, {"x": 1}],
        ]
        self.assertEqual([json.loads(line) for line in self.push("SELECT * FROM pulled;")], expected)
        self.assertEqual(
            json.load(self.push("SELECT * FROM pulled;", {"Accept": "application/json"})), expected
        )

    def test_a_push_query_runs_until_it_is_closed(self):
        self.stream("pushed")
        self.ksql("INSERT INTO pushed VALUES ('a', 1);")
        rows = self.push("SELECT id, SUM(n) AS total FROM pushed GROUP BY id EMIT CHANGES;")
        header = json.loads(rows.readline())
        self.assertEqual((header["columnNames"], json.loads(rows.readline())), (["ID", "TOTAL"], ["a", 1]))
        self.ksql("INSERT INTO pushed VALUES ('a', 2);")
        self.assertEqual(json.loads(rows.readline()), ["a", 3])
        self.assertEqual(self.client.post("/close-query", {"queryId": header["queryId"]}).status, 200)
        self.assertEqual(rows.read(), b"")
        self.assertIn(
            "No query with id",
            self.client.post("/close-query", {"queryId": header["queryId"]}).json["message"],
        )

    def test_a_limit_counts_from_the_offset_that_is_asked_for(self):
        self.stream("limited")
        self.ksql("INSERT INTO limited VALUES ('old', 1);")
        streams = [
            self.push(
                "SELECT id FROM limited EMIT CHANGES LIMIT 2;",
                {"Accept": "application/json"},
                **{"auto.offset.reset": offset},
            )
            for offset in ("earliest", "latest")
        ]
        self.ksql("".join(f"INSERT INTO limited VALUES ('{key}', 1);" for key in "abc"))
        self.assertEqual([json.load(rows)[1:] for rows in streams], [[["old"], ["a"]], [["a"], ["b"]]])

    def test_a_push_query_says_why_it_ends(self):
        self.stream("doomed")
        rows = self.push("SELECT * FROM doomed EMIT CHANGES;")
        rows.readline()
        self.ksql("DROP STREAM doomed;")
        self.assertIn("dropped", json.load(rows)["message"])


if __name__ == "__main__":
    unittest.main()
