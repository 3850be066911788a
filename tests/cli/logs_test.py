"""ingest, query and mv."""

import json
import os
import pty
import unittest

from support import PATIENCE_SECONDS, ProgramCase, Watcher

LINES = (
    '\ufeff{"timestamp":"2026-03-01T10:00:00Z","level":"error","code":5}\r\n\r\n'
    '{"timestamp":"2026-03-02T10:00:00Z","level":"error","code":"5x"}\r\n'
    "ts=2026-03-02T11:30:00Z level=info"
)
HOURLY = 'level=error | stats count by time_bucket(_time, "1h") AS hour'


class Logs(ProgramCase):
    def setUp(self):
        super().setUp()
        (self.folder / "app.log").write_bytes(LINES.encode())
        self.assertEqual(self.freshet("ingest", "app.log")[1], "ingested 3 events into main\n")

    def freshet(self, *arguments, **options):
        return self.run_program("--db", "db", "--now", "2026-03-02T12:00:00Z", *arguments, **options)

    def rows(self, *arguments):
        return [list(row.values()) for row in json.loads(self.freshet("--format", "json", *arguments)[0])]

    def test_fields_keep_their_types(self):
        self.assertEqual(self.rows("query", "* | table source, code"),
                         [["app.log", None], ["app.log", "5x"], ["app.log", 5]])

    def test_time_limits(self):
        count = ("query", "| stats count")
        self.assertEqual(self.rows(*count, "--since", "2h"), [[2]])
        self.assertEqual(self.rows(*count, "--from", "-1h", "--to", "now"), [[1]])
        self.assertEqual(self.rows(*count, "--to", "2026-03-02 10:00"), [[2]])

    def test_what_is_typed_stays_one_query(self):
        self.assertIn("semicolon", self.freshet("query", "x; DROP TABLE main", status=1)[1])
        self.assertIn("unterminated", self.freshet("query", 'x="', "--since", "1h", status=1)[1])
        self.assertIn("cannot convert", self.freshet("query", "*", "--to", '" | head 0', status=1)[1])
        self.assertIn("<query>:1:16", self.freshet("query", "error | head 1 2", status=1)[1])

    def test_a_view_is_listed_shown_and_used(self):
        self.assertEqual(self.freshet("mv", "list")[0], "No materialized views.\n")
        self.freshet("mv", "create", "by-hour", HOURLY, "--retention", "90d")
        self.assertEqual(self.rows("mv", "list"), [["by-hour", "active", HOURLY]])
        self.assertIn("Retention:  90d\n", self.freshet("mv", "status", "by-hour")[0])
        self.assertEqual(self.freshet("query", "level=error | stats count")[1],
                         "Accelerated by by-hour (2 rows read in place of 3)\n")
        self.assertIn("invalid view name", self.freshet("mv", "create", 'a"b', HOURLY, status=1)[1])

    def test_dependents_go_only_on_request(self):
        self.freshet("mv", "create", "a", HOURLY)
        self.freshet("mv", "create", "b", "| from a | stats sum(count)")
        self.assertEqual(self.freshet("mv", "drop", "a", "--dry-run")[0], "Would delete: a, b\n")
        self.assertIn("has dependents: b", self.freshet("mv", "drop", "a", "--force", status=1)[1])
        self.assertIn("no terminal", self.freshet("mv", "drop", "b", status=1)[1])
        self.freshet("mv", "drop", "a", "--force", "--cascade")
        self.assertEqual(self.rows("mv", "list"), [])

    def test_drop_asks_on_a_terminal(self):
        self.freshet("mv", "create", "a", HOURLY)
        for answer, left in ((b"\n", 1), (b"y\n", 0)):
            ours, theirs = pty.openpty()
            process = self.start("--db", "db", "mv", "drop", "a", stdin=theirs, stderr=theirs)
            Watcher(ours).expect("[y/N]")
            os.write(ours, answer)
            self.assertEqual(process.wait(PATIENCE_SECONDS), left)
            self.assertEqual(len(self.rows("mv", "list")), left)
            os.close(ours)
            os.close(theirs)

    def test_an_index_keeps_events_for_its_retention(self):
        self.assertIn("whole number of days", self.freshet("ingest", "-", "--retention", "1h", status=1)[1])
        self.freshet("ingest", "-", "--retention", "1d", stdin="ts=2026-02-20T00:00:00Z old\nnew")
        self.assertEqual(self.rows("query", "| stats count by source"), [["app.log", 3], ["stdin", 1]])

    def test_other_encodings_are_refused(self):
        (self.folder / "wide.log").write_bytes(LINES.encode("utf-16-le"))
        self.assertIn("is in UTF-16", self.freshet("ingest", "wide.log", status=1)[1])
        (self.folder / "wide.log").write_bytes(LINES[1:].encode("utf-16-be"))
        self.assertIn("is in UTF-16", self.freshet("ingest", "wide.log", status=1)[1])

    def test_an_array_gives_its_objects(self):
        events = [{"ts": "2026-03-02T11:00:00Z", "n": 1}, {"n": 2, "tags": [{"a": "],"}]}]
        for index, text, count in (("one", json.dumps(events), 2), ("none", "[]", 0),
                                   ("more", json.dumps(events) + '\n[{"n":3}]\nn=4', 4)):
            self.assertEqual(self.freshet("ingest", "-", "--index", index, stdin=text)[1],
                             f"ingested {count} events into {index}\n")
        self.assertEqual(self.rows("query", "from one | table n, _time"),
                         [[2, "2026-03-02T12:00:00.000000Z"], [1, "2026-03-02T11:00:00.000000Z"]])
        self.assertEqual(self.rows("query", "from more | stats sum(n)"), [[10]])

    def test_an_array_over_several_lines_is_refused(self):
        for text in (json.dumps([{"n": 1}], indent=2), '[{"n":1},\n{"n":2}]', '[{\n"n":1}]', '[{"n":1},{"n'):
            message = self.freshet("ingest", "-", stdin=text, status=1)[1]
            self.assertIn("a JSON array that is damaged, or not whole on its first line", message)
            self.assertIn("jq -c", message)
        self.assertEqual(self.rows("query", "| stats count"), [[3]])

    def test_other_lines_in_brackets_are_one_event_each(self):
        for line in ("[10:00] up [ok]", "[{pid,7}] up", '[{"n":1}] up'):
            self.assertEqual(self.freshet("ingest", "-", stdin=line)[1], "ingested 1 event into main\n")
        for text, count in (('["a","b"]', 1), ('[{"n":1},2]', 1), ('up\n[{"n":1},{"n":2}]', 2)):
            message = self.freshet("ingest", "-", stdin=text)[1]
            self.assertIn("1 event has text that looks like a JSON array", message)
            self.assertIn(f"ingested {count} event", message)

    def test_a_line_has_a_limit(self):
        (self.folder / "long.log").write_bytes(b"x" * ((32 << 20) + 1))
        self.assertIn("longer than 32 MB", self.freshet("ingest", "long.log", status=1)[1])


if __name__ == "__main__":
    unittest.main()
