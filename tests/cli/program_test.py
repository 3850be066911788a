"""The freshet program without a terminal: scripts, formats, errors, import and demo."""

import csv
import io
import json
import subprocess
import unittest

from support import PATIENCE_SECONDS, PROGRAM, ProgramCase, Watcher

# Overflows at row 50,001, when much has been printed.
FAILS_LATE = "SELECT i + 9223372036854725807 AS n FROM generate_series(1, 60000) AS g(i)"

NOT_KEPT = "notice: without --db the database is in memory, so the rows are not kept\n"


class Scripts(ProgramCase):
    def csv(self, *arguments, **options):
        return self.run_program("--format", "csv", *arguments, **options)[0]

    def test_commands_and_files_run_in_the_order_given(self):
        (self.folder / "b.sql").write_text("SELECT 2 AS b")
        output = self.csv("-c", "SELECT 1 AS a", "-f", "b.sql", "-c", "-- third\nSELECT 3 AS c;", "-f", "-",
                          stdin="SELECT 4 AS d")
        self.assertEqual(output, "a\n1\nb\n2\nc\n3\nd\n4\n")

    def test_byte_order_mark_crlf_and_hidden_semicolons(self):
        script = "\ufeffSELECT ';' AS a; -- ;\r\n;/* ; */ SELECT\r\n2 AS b\r\n-- the end"
        self.assertEqual(self.csv(stdin=script), "a\n;\nb\n2\n")

    def test_a_statement_longer_than_any_read(self):
        self.assertEqual(self.csv(stdin=f"SELECT length('{';' * 3_000_000}') AS n;"), "n\n3000000\n")

    def test_each_result_arrives_before_the_input_ends(self):
        process = self.start("--format", "json", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        watcher = Watcher(process.stdout.fileno())
        process.stdin.write(b"SELECT 1 AS a; SELECT 2 + 3 + 4 + 5 + 6")
        watcher.expect('[{"a":1}]\n')
        process.stdin.write(b" AS b;")
        watcher.expect('[{"b":20}]\n')

    def test_manual_clock(self):
        script = "SELECT now() AS t; SET clock = '2026-03-04T00:00:00Z'; SELECT now() AS t"
        self.assertEqual(self.csv("--now", "2026-03-01T12:00:00+02:00", stdin=script),
                         "t\n2026-03-01T10:00:00.000000Z\nt\n2026-03-04T00:00:00.000000Z\n")

    def test_a_script_that_ends_in_a_transaction_rolls_it_back(self):
        self.run_program("--db", "db", stdin="CREATE TABLE t (n INT)")
        for ending, status in (("", 0), ("SELECT missing", 1)):
            script = f"BEGIN; INSERT INTO t VALUES (1); {ending}"
            said = self.run_program("--db", "db", stdin=script, status=status)[1]
            self.assertIn("transaction was rolled back", said)
        self.assertEqual(self.csv("--db", "db", stdin="SELECT count(*) AS n FROM t"), "n\n0\n")

    def test_memory_limit(self):
        script = "CREATE TABLE t (i LONG); INSERT INTO t SELECT i * i FROM generate_series(1, 500000) AS g(i)"
        self.run_program("--memory-limit", "64MB", stdin=script)
        self.assertIn("memory", self.run_program("--memory-limit", "1MB", stdin=script, status=1)[1])

    def test_threads(self):
        script = "CREATE TABLE t AS SELECT i FROM generate_series(1, 70000) g(i); SELECT sum(i) AS n FROM t"
        self.assertEqual(self.csv("--threads", "3", stdin=script), "n\n2450035000\n")

    def test_notices_go_to_standard_error(self):
        (self.folder / "t.csv").write_text("a,surplus\n1,2\n")
        output, messages = self.run_program(stdin="CREATE TABLE t (a INT); COPY t FROM 't.csv'")
        self.assertEqual(output, "")
        self.assertRegex(messages, "^notice: .*surplus")


class Formats(ProgramCase):
    def show(self, format_name, sql):
        return self.run_program("--format", format_name, stdin=sql)[0]

    def test_table_aligns_by_display_width_and_escapes(self):
        sql = """CREATE TABLE t (s TEXT, n INT);
                 INSERT INTO t VALUES ('日本語', 1), ('e\u0301', 20), ('\x1b[\n', 300), (NULL, NULL);
                 SELECT s, n FROM t ORDER BY n"""
        self.assertEqual(self.show("table", sql).splitlines(), [
            " s       |    n",
            "---------+------",
            " 日本語  |    1",
            " e\u0301       |   20",
            " \\x1b[\\n |  300",
            " NULL    | NULL",
            "(4 rows)",
        ])

    def test_a_long_table_repeats_its_header_only_when_it_widens(self):
        lines = self.show("table", "SELECT i FROM generate_series(1, 12000) AS g(i)").splitlines()
        self.assertEqual([line for line in lines if "i" in line], ["    i", "     i"])
        self.assertEqual([int(line) for line in lines if line.strip().isdigit()], list(range(1, 12001)))

    def test_csv_tells_null_from_empty_text(self):
        sql = """SELECT NULL AS a, '' AS b, 'x,"y"\n' AS "c,d" """
        self.assertEqual(self.show("csv", sql), 'a,b,"c,d"\n,"","x,""y""\n"\n')

    def test_json_values(self):
        sql = """SELECT 9007199254740993 AS i, 0.1 AS d, 1e300 AS e, true AS b, NULL AS n, 'é"\\\n' AS s,
                   CAST('NaN' AS DOUBLE) AS nan, CAST('-Infinity' AS DOUBLE) AS low,
                   CAST('2026-01-02 03:04:05' AS TIMESTAMP) AS t, CAST('2026-01-02' AS DATE) AS day,
                   INTERVAL '90 minutes' AS span"""
        self.assertEqual(json.loads(self.show("json", sql)), [{
            "i": 9007199254740993, "d": 0.1, "e": 1e300, "b": True, "n": None, "s": 'é"\\\n',
            "nan": "NaN", "low": "-Infinity", "t": "2026-01-02T03:04:05.000000Z", "day": "2026-01-02",
            "span": "01:30:00",
        }])

    def test_only_queries_print(self):
        sql = "CREATE TABLE t (a INT); SELECT a FROM t; INSERT INTO t VALUES (1), (2); SELECT a FROM t"
        self.assertEqual(self.show("json", sql), '[]\n[{"a":1},\n{"a":2}]\n')
        self.assertEqual(self.show("ndjson", sql), '{"a":1}\n{"a":2}\n')


class Errors(ProgramCase):
    def messages(self, *arguments, stdin=""):
        return self.run_program(*arguments, stdin=stdin, status=1)[1]

    def test_the_place_is_within_the_whole_script_and_nothing_runs_after(self):
        (self.folder / "s.sql").write_bytes(
            "CREATE TABLE t (price INT);\r\n\r\nSELECT '日' AS a; SELECT prize FROM t;\r\nSELECT 2;".encode())
        output, messages = self.run_program("--format", "csv", "-f", "s.sql", status=1)
        self.assertEqual(output, "a\n日\n")
        first, source, caret, hint = messages.splitlines()
        self.assertRegex(first, r"^s\.sql:3:25: error: .*prize")
        self.assertEqual(source, " 3 | SELECT '日' AS a; SELECT prize FROM t;")
        self.assertEqual(caret, "   | " + " " * 25 + "^~~~~")
        self.assertRegex(hint, "^hint: .*price")

    def test_lines_are_counted_across_reads(self):
        script = ("-- " + "x" * 100 + "\n;\n") * 2000 + "  SELEC 1"
        self.assertRegex(self.messages(stdin=script), "^<stdin>:4001:3: error: ")

    def test_a_long_line_is_cut_and_made_harmless(self):
        messages = self.messages(stdin=f"SELECT '{'é' * 500}\x1b', nothing, '{'y' * 500}'")
        source, caret = messages.splitlines()[1:3]
        self.assertRegex(source, r"^ 1 \| \.\.\.é{10,60}\\x1b', nothing, 'y{10,60}\.\.\.$")
        self.assertEqual(caret.index("^"), source.index("nothing"))

    def test_output_of_a_failed_query_does_not_parse(self):
        def output(format_name):
            return self.run_program("--format", format_name, "-c", FAILS_LATE, status=1)[0]

        self.assertRaises(ValueError, json.loads, output("json"))
        self.assertRaises(ValueError, json.loads, output("ndjson").splitlines()[-1])
        self.assertRaises(csv.Error, list, csv.reader(io.StringIO(output("csv")), strict=True))
        self.assertTrue(output("table").endswith("(incomplete: the query failed)\n"))

    def test_a_query_that_fails_early_prints_nothing(self):
        sql = "SELECT i + 9223372036854775806 FROM generate_series(1, 2) AS g(i)"
        self.assertEqual(self.run_program("--format", "csv", "-c", sql, status=1)[0], "")

    def test_output_that_cannot_be_written(self):
        (self.folder / "out").touch()
        with open(self.folder / "out") as read_only:
            done = subprocess.run([PROGRAM, "-c", "SELECT 1"], stdout=read_only, stderr=subprocess.PIPE,
                                  timeout=PATIENCE_SECONDS)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"cannot write the output", done.stderr)

    def test_usage(self):
        for arguments, mention in [
            (["--nonsense"], "--nonsense"),
            (["nonsense"], "nonsense"),
            (["--format", "xml"], "xml"),
            (["--memory-limit", "lots"], "--memory-limit"),
            (["--memory-limit", "-5"], "--memory-limit"),
            (["--threads", "0"], "--threads"),
            (["--threads", "257"], "--threads"),
            (["--now", "teatime"], "teatime"),
            (["-f", "absent.sql"], "absent.sql"),
            (["import", "t"], "FILE"),
            (["demo", "-c", "SELECT 1"], "-c"),
        ]:
            with self.subTest(arguments):
                self.assertIn(mention, self.messages(*arguments))

    def test_help_and_version(self):
        self.assertIn("--memory-limit", self.run_program("--help")[0])
        self.assertIn("--skip-errors", self.run_program("import", "--help")[0])
        self.assertRegex(self.run_program("--version")[0], r"^freshet \d+\.\d+\.\d+\n$")


class Commands(ProgramCase):
    def test_import_from_a_file(self):
        (self.folder / "t.csv").write_text("a,b\n1,x\n2,y\n")
        self.assertEqual(self.run_program("import", "t", "t.csv", "--memory-limit", "64MB"),
                         ("", "notice: created table 't'\nimported 2 rows into t\n" + NOT_KEPT))

    def test_import_from_standard_input(self):
        _, messages = self.run_program("import", "t", "-", "--input-format", "jsonl", stdin='{"a": 1}\n')
        self.assertEqual(messages, "notice: created table 't'\nimported 1 row into t\n" + NOT_KEPT)

    def test_import_rejects_or_skips_a_bad_row(self):
        rows = "a,b\n1,2\n3,4,5\n6,7\n"
        self.assertRegex(self.run_program("import", "t", "-", stdin=rows, status=1)[1], "^error: .*3")
        _, messages = self.run_program("import", "t", "-", "--skip-errors", stdin=rows)
        self.assertRegex(messages, "(?s)^notice: .*imported 2 rows")

    def test_import_names_what_it_cannot_read(self):
        self.assertIn("'none.csv': No such file", self.run_program("import", "t", "none.csv", status=1)[1])
        self.assertIn("'.': Is a directory", self.run_program("import", "t", ".", status=1)[1])

    def test_demo_ends_by_itself_with_a_view_that_checks_out(self):
        output, messages = self.run_program("demo", "--format", "ndjson")
        *rows, check = map(json.loads, output.splitlines())
        counts = [row["trades"] for row in rows if row["symbol"] == "RIVER"]
        self.assertLess(counts[0], counts[-1])
        self.assertRegex(messages, r"of which [1-9]\d* came late")
        self.assertEqual(check, {"view": "ticker", "ok": True, "differing_rows": 0})


if __name__ == "__main__":
    unittest.main()
