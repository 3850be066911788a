"""ClickHouse's HTTP interface. tests/interop compares its formats with ClickHouse's own."""

import gzip
import http.client
import json
import unittest
from urllib.parse import urlencode

from http_support import ENDLESS, HttpCase


class ClickHouse(HttpCase):
    def ask(self, body, headers=None, **parameters):
        return self.client.post("/?" + urlencode(parameters), body, headers)

    def run_sql(self, body, **parameters):
        answer = self.ask(body, **parameters)
        self.assertEqual(answer.status, 200, answer.text)
        return answer.text

    def assert_exception(self, answer, name, message=""):
        self.assertRegex(
            answer.text,
            rf"(?s)^Code: {answer.headers['X-ClickHouse-Exception-Code']}\. DB::Exception: .*\({name}\)\n$",
        )
        self.assertIn(message, answer.text)
        self.assertGreaterEqual(answer.status, 400)

    def test_a_query_comes_in_the_url_the_body_or_both(self):
        self.assertEqual([self.client.get(path).text for path in ("/", "/ping")], ["Ok.\n"] * 2)
        self.assertEqual(self.client.get("/?query=SELECT+1=1,%207/2").text, "true\t3.5\n")
        self.assertEqual(self.client.get("/?query=SELECT+'a?b?'").text, "a?b?\n")
        self.assertEqual(self.run_sql("SELECT length({p:String})", param_p="x" * 50_000), "50000\n")
        self.assertEqual(self.run_sql("2 AS format ORDER BY format DESC", query="SELECT"), "2\n")
        answer = self.ask(
            "SELECT 'it\\'s; FORMAT x\\x21' AS s FORMAT CSV SETTINGS max_threads = 1;",
            default_format="JSON",
            query_id="q1",
        )
        self.assertEqual(
            (answer.text, answer.headers["X-ClickHouse-Format"], answer.headers["X-ClickHouse-Query-Id"]),
            ('"it\'s; FORMAT x!"\n', "CSV", "q1"),
        )

    def test_a_document_has_types_and_counts(self):
        self.run_sql(
            "CREATE TABLE doc (a UInt64, b Nullable(String), c LowCardinality(String)) ENGINE = Memory"
        )
        self.run_sql("INSERT INTO doc VALUES (18446744073709551615, NULL, 'x')")
        document = json.loads(
            self.run_sql("SELECT * FROM doc FORMAT JSON", output_format_json_quote_64bit_integers=1)
        )
        self.assertEqual(
            [column["type"] for column in document["meta"]],
            ["UInt64", "Nullable(String)", "LowCardinality(String)"],
        )
        self.assertEqual(
            (document["data"], document["rows"], document["statistics"]["rows_read"]),
            ([{"a": "18446744073709551615", "b": None, "c": "x"}], 1, 1),
        )

    def test_tables_are_described_in_clickhouses_words(self):
        self.run_sql("CREATE TABLE shown (a Array(Int16), b Nullable(String) DEFAULT 'x') ENGINE = Memory")
        self.assertIn({"name": "shown"}, json.loads(self.run_sql("SHOW TABLES FORMAT JSON"))["data"])
        self.assertEqual(
            self.run_sql("DESCRIBE TABLE shown FORMAT TSVRawWithNames"),
            "name\ttype\tdefault_type\tdefault_expression\n"
            "a\tArray(Int16)\t\t\nb\tNullable(String)\tDEFAULT\t'x'\n",
        )

    def test_parameters_stay_values(self):
        for kind, value, shown in (
            ("String", "'); DROP TABLE t; --\\\\", "\\'); DROP TABLE t; --\\\\"),
            ("String", "a\\tb", "a\\tb"),
            ("Int8", "-5", "-5"),
            ("Nullable(UInt8)", "\\N", "\\N"),
            ("Float64", "+inf", "inf"),
            ("Bool", "1", "true"),
            ("DateTime", "1767323045", "2026-01-02 03:04:05"),
            ("Date", "2026-01-02", "2026-01-02"),
            ("DateTime64(3, 'UTC')", "1767323045.678", "2026-01-02 03:04:05.678"),
            ("Array(String)", "['a\\'b','']", "['a\\'b','']"),
            ("Array(Int8)", "[]", "[]"),
            ("Tuple(UInt8, Array(Int8))", "(1,[-2])", "(1,[-2])"),
            ("Map(String, UInt8)", "{'k':1}", "{'k':1}"),
        ):
            self.assertEqual(self.run_sql(f"SELECT {{p:{kind}}}", param_p=value), shown + "\n")
        for clause, value, total in (
            ("IN {p:Array(UInt8)}", "[1,3]", "4"),
            ("IN ({p: Array(UInt8)})", "[2]", "2"),
            ("IN {p:Array(UInt8)}", "[]", "0"),
            ("NOT IN {p:Array(UInt8)}", "[]", "6"),
        ):
            self.assertEqual(
                self.run_sql(
                    f"SELECT sum({{c:Identifier}}) FROM numbers(4) WHERE number {clause}",
                    param_p=value,
                    param_c="number",
                ),
                total + "\n",
            )
        self.assertEqual(
            self.run_sql("SELECT '{p:String}', /* {p:String} */ $${p:String}$$ -- {p:String}"),
            "{p:String}\t{p:String}\n",
        )
        for value in ("[1]) OR (1", "[(SELECT 1)]", "[1", "['a]", "1, 2"):
            self.assert_exception(self.ask("SELECT {p:Array(UInt8)}", param_p=value), "BAD_QUERY_PARAMETER")
        self.assert_exception(
            self.ask("SELECT {p:UInt8}", param_p="1 OR 1"), "CANNOT_PARSE_INPUT_ASSERTION_FAILED"
        )
        self.assert_exception(self.ask("SELECT {p:Identifier}", param_p='1" + "2'), "UNKNOWN_IDENTIFIER")
        self.assert_exception(self.ask("SELECT {p:UInt8}"), "UNKNOWN_QUERY_PARAMETER")

    def test_each_format_reads_back_what_it_writes(self):
        columns = (
            "(n Int64, s String, o Nullable(Float64), t DateTime64(3), l Array(Nullable(String)),"
            " m Map(String, Array(Int8)), p Tuple(a Date, b Bool)) ENGINE = Memory"
        )
        self.run_sql(f"CREATE TABLE written {columns}")
        self.run_sql(f"CREATE TABLE copied {columns}")
        self.run_sql(r"""INSERT INTO written VALUES (0, '', NULL, 0, [], map(), ('1970-01-01', false)),
            (-1, ' "a",\t\'\\N\n\u00e9', 0.5, '2026-01-02 03:04:05.678',
             ['\'\t]', NULL], map('k', [-1]), ('2026-01-02', true))""")
        expected = self.client.sql("SELECT * FROM written")
        for name in (
            "TabSeparated",
            "TSVWithNames",
            "CSV",
            "CSVWithNamesAndTypes",
            "JSON",
            "JSONStrings",
            "JSONCompact",
            "JSONEachRow",
            "JSONStringsEachRow",
            "JSONCompactEachRow",
            "JSONCompactStringsEachRowWithNames",
        ):
            with self.subTest(name):
                self.run_sql("TRUNCATE TABLE copied")
                answer = self.ask(
                    self.run_sql(f"SELECT * FROM written FORMAT {name}"),
                    query=f"INSERT INTO copied FORMAT {name}",
                )
                self.assertEqual(answer.status, 200, answer.text)
                self.assertEqual(json.loads(answer.headers["X-ClickHouse-Summary"])["written_rows"], "2")
                self.assertEqual(self.client.sql("SELECT * FROM copied"), expected)

    def test_columns_are_chosen_by_list_or_header_and_the_rest_take_defaults(self):
        self.run_sql("CREATE TABLE chosen (a UInt8 DEFAULT 9, b String DEFAULT 'd') ENGINE = Memory")
        for text in (
            "(b) FORMAT CSV\nlisted",
            "FORMAT CSVWithNames\nb,extra,a\r\nnamed,x,1\r\n",
            "FORMAT CSV\na,b\n2,",
            '(* EXCEPT (a)) FORMAT JSONEachRow {"a": 3,\n"b": "except"}, {}',
            'FORMAT JSONEachRow [{"a": "4"}]',
            "(b, a) SETTINGS async_insert = 1 FORMAT Values ('it\\'s', 5)",
            "FORMAT TSV\n",
        ):
            self.run_sql(f"INSERT INTO default.`chosen` {text}")
        self.run_sql(
            "INSERT INTO {t:Identifier} FORMAT CSV 6;x,y", param_t="chosen", format_csv_delimiter=";"
        )
        self.assertEqual(
            self.client.sql("SELECT * FROM chosen"),
            [
                [9, "listed"],
                [1, "named"],
                [2, "d"],
                [9, "except"],
                [9, "d"],
                [4, "d"],
                [5, "it's"],
                [6, "x,y"],
            ],
        )

    def test_one_bad_row_refuses_them_all(self):
        self.run_sql("CREATE TABLE strict (a UInt8, l Array(UInt8)) ENGINE = Memory")
        for name, rows in (
            ("CSV", "1,[]\n2"),
            ("CSV", "1,[]\n2,[],3"),
            ("CSV", '1,[]\n2,"[]'),
            ("TSV", "1\t[]\n2\t[1"),
            ("TSV", "1\t[]\n256\t[]"),
            ("JSONEachRow", '{"a":1}\n{"a":'),
            ("JSONEachRow", '{"a":1}\n7'),
        ):
            answer = self.ask(rows, query=f"INSERT INTO strict FORMAT {name}")
            self.assertEqual(answer.status, 400)
            self.assertRegex(answer.text, "(row|line) 2")
        self.assert_exception(self.ask("INSERT INTO strict (z) FORMAT CSV 1"), "NO_SUCH_COLUMN_IN_TABLE")
        self.assertEqual(self.run_sql("SELECT count() FROM strict"), "0\n")

    def test_errors_have_clickhouses_names(self):
        for sql, name in (
            ("SELEC", "SYNTAX_ERROR"),
            ("SELECT * FROM nothing", "UNKNOWN_TABLE"),
            ("SELECT f(1)", "UNKNOWN_FUNCTION"),
            ("SELECT 1 FORMAT Parquet", "UNKNOWN_FORMAT"),
            ("SELECT 1; SELECT 2", "SYNTAX_ERROR"),
        ):
            self.assert_exception(self.ask(sql), name)
        self.assert_exception(self.ask("SELECT 1", database="other"), "UNKNOWN_DATABASE")
        self.assert_exception(self.ask(ENDLESS, max_execution_time=0.1), "TIMEOUT_EXCEEDED")
        with self.assertRaises(http.client.IncompleteRead) as cut:
            self.ask("SELECT repeat('x', 200), throwIf(number = 20000, 'late') FROM numbers(30000)")
        self.assertIn(b"DB::Exception: late", cut.exception.partial[-200:])

    def test_get_only_reads(self):
        self.run_sql("CREATE TABLE guarded (a UInt8) ENGINE = Memory")
        for sql in ("DROP TABLE guarded", "INSERT INTO guarded FORMAT CSV 1", "/**/ CHECKPOINT"):
            self.assert_exception(self.client.get("/?" + urlencode({"query": sql})), "READONLY")
            self.assert_exception(self.ask(sql, readonly=1), "READONLY")
        for sql in (
            "EXPLAIN ANALYZE INSERT INTO guarded VALUES (1)",
            "WITH one AS (SELECT 1) INSERT INTO guarded SELECT * FROM one",
        ):
            self.client.get("/?" + urlencode({"query": sql}))
        self.assertEqual(self.run_sql("SELECT count() FROM guarded"), "0\n")

    def test_settings_have_their_effect_or_a_notice(self):
        time = "SELECT toDateTime('2026-01-02 03:04:05')"
        self.assertEqual(
            [self.run_sql(time, date_time_output_format=name) for name in ("iso", "unix_timestamp")],
            ["2026-01-02T03:04:05Z\n", "1767323045\n"],
        )
        self.assertEqual(
            json.loads(self.ask(time, max_threads=4).headers["X-Freshet-Notices"]),
            ["the setting 'max_threads' has no effect"],
        )
        answer = self.ask(
            "SELECT repeat('x', 99) FROM numbers(20000)",
            {"Accept-Encoding": "gzip"},
            enable_http_compression=1,
        )
        self.assertEqual(gzip.decompress(answer.body), (b"x" * 99 + b"\n") * 20000)
        self.run_sql("SET rewrite = off", session_id="s")
        self.assertEqual([self.run_sql("SHOW rewrite", session_id=name) for name in "st"], ["off\n", "on\n"])


if __name__ == "__main__":
    unittest.main()
