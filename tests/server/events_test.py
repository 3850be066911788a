"""Subscriptions as server-sent events."""

import unittest
from urllib.parse import quote

from http_support import HttpCase, next_event, wait_until


class EventStreams(HttpCase):
    arguments = ("--max-result-buffer", "256KB", "--client-timeout", "20s")

    def subscribe(self, target, body=None, headers=None):
        response = self.connect().open("POST" if body else "GET", f"/api/v1/{target}", body, headers)
        self.addCleanup(response.close)
        self.assertEqual((response.status, response.headers.get_content_type()), (200, "text/event-stream"))
        return response

    def commit(self, sql):
        return self.client.post("/api/v1/sql", sql).data["commit"]

    def test_a_view_gives_a_snapshot_and_then_each_change(self):
        self.commit("CREATE TABLE sales (item TEXT, n INT); INSERT INTO sales VALUES (E'a\\n\\nb', 1)")
        made = self.commit(
            "CREATE MATERIALIZED VIEW totals AS SELECT item, sum(n) AS n FROM sales GROUP BY item"
        )
        events = self.subscribe("views/totals/subscribe")
        self.assertEqual(
            next_event(events),
            (
                "snapshot",
                {
                    "commit": made,
                    "columns": ["item", "n"],
                    "types": ["TEXT", "BIGINT"],
                    "removed": [],
                    "added": [{"item": "a\n\nb", "n": 1}],
                },
                str(made),
            ),
        )
        changed = self.commit("UPDATE sales SET n = 5")
        self.assertEqual(
            next_event(events),
            (
                "change",
                {
                    "commit": changed,
                    "removed": [{"item": "a\n\nb", "n": 1}],
                    "added": [{"item": "a\n\nb", "n": 5}],
                },
                str(changed),
            ),
        )
        self.commit("ALTER VIEW totals PAUSE")
        self.assertEqual(next_event(events)[0], "status")
        self.commit("DROP MATERIALIZED VIEW totals")
        name, data, _ = next_event(events)
        self.assertEqual(name, "error")
        self.assertIn("dropped", data["error"]["message"])
        self.assertIsNone(next_event(events))

    def test_a_client_resumes_after_its_last_event(self):
        first = self.commit("CREATE TABLE resumed (n INT)")
        next_event(self.subscribe("subscribe?name=resumed"))
        commits = [self.commit(f"INSERT INTO resumed VALUES ({n})") for n in range(3)]
        events = self.subscribe(
            f"subscribe?name=resumed&from_commit={first}", headers={"Last-Event-ID": commits[0]}
        )
        for n in (1, 2):
            self.assertEqual(
                next_event(events),
                ("change", {"commit": commits[n], "removed": [], "added": [{"n": n}]}, str(commits[n])),
            )
        events = self.subscribe(
            "subscribe?sql=" + quote("SELECT sum(n) FROM resumed"), headers={"Last-Event-ID": first}
        )
        self.assertEqual([next_event(events)[0] for _ in range(2)], ["reset", "snapshot"])
        self.assert_error(
            self.client.get("/api/v1/subscribe?name=resumed&from_commit=x"), 400, "VALIDATION_ERROR"
        )

    def test_a_query_takes_parameters_and_ends_at_its_limit(self):
        self.commit("CREATE TABLE filtered (n INT)")
        events = self.subscribe(
            "subscribe", {"sql": "SELECT n FROM filtered WHERE n > $1 EMIT CHANGES LIMIT 1", "params": [5]}
        )
        self.assertEqual(next_event(events)[1]["added"], [])
        self.commit("INSERT INTO filtered VALUES (5), (6)")
        self.assertEqual(next_event(events)[1]["added"], [{"n": 6}])
        self.assertEqual(next_event(events)[0], "end")
        self.assertIsNone(next_event(events))

    def test_only_a_query_can_be_followed(self):
        self.commit("CREATE TABLE safe (n INT)")
        for sql in (
            "DROP TABLE safe",
            "INSERT INTO safe VALUES (1) RETURNING n",
            "SELECT 1; DROP TABLE safe",
        ):
            self.assertEqual(self.client.get("/api/v1/subscribe?sql=" + quote(sql)).status, 400)
        self.assert_error(self.client.get("/api/v1/subscribe"), 400, "VALIDATION_ERROR")
        self.assertEqual(self.client.sql("SELECT count(*) FROM safe"), [[0]])

    def test_many_subscribers_starve_nobody_and_are_forgotten_when_they_leave(self):
        self.commit("CREATE TABLE popular (n INT)")
        clients = [self.connect() for _ in range(40)]
        streams = [client.open("GET", "/api/v1/subscribe?name=popular") for client in clients]
        self.commit("INSERT INTO popular VALUES (1)")
        for client, events in zip(clients, streams):
            self.assertEqual(next_event(events)[1]["added"] or next_event(events)[1]["added"], [{"n": 1}])
            client.close()
        wait_until(lambda: self.client.metric("freshet_http_subscribers") == 0)

    def test_a_subscriber_that_does_not_read_delays_no_commit_and_starts_again(self):
        self.commit("CREATE TABLE flood (n INT, filler TEXT)")
        events = self.subscribe("subscribe?name=flood")
        for n in range(200):
            self.commit(f"INSERT INTO flood VALUES ({n}, repeat('x', 100000))")
        names, seen = set(), []
        while len(seen) < 200:
            name, data, _ = next_event(events)
            names.add(name)
            seen = ([] if name == "snapshot" else seen) + [row["n"] for row in data.get("added", [])]
        self.assertIn("reset", names)
        self.assertEqual(seen, list(range(200)))


if __name__ == "__main__":
    unittest.main()
