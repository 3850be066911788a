"""The server writes each format as ClickHouse does, and reads what ClickHouse writes."""

import json
import unittest
from urllib.parse import quote

import chdb.session
from http_support import HttpCase

COLUMNS = """(
    small Int8, wide UInt64, real Float64, single Float32, exact Decimal(9, 2), flag Bool, text String,
    symbol LowCardinality(String), label Enum8('a' = 1), maybe Nullable(Int16), id UUID, day Date,
    moment DateTime, fine DateTime64(3), texts Array(Nullable(String)), times Array(DateTime),
    counts Map(String, Array(Int32)))"""
ROWS = r"""
    (-128, 18446744073709551615, 1, 0.1, 1.50, true, 'a\t''"\\/\né, ', '', 'a', NULL,
     '00000000-0000-0000-0000-00000000000a', '2026-01-02', '2026-01-02 03:04:05', '2026-01-02 03:04:05.600',
     ['x''y\\', NULL, '"'], ['2026-01-02 03:04:05'], map('k''', [1, -2])),
    (0, 0, 0.00001, 1e30, -100, false, '\\N', ' s', 'a', 7, '00000000-0000-0000-0000-000000000000',
     '1970-01-01', '1970-01-01 00:00:00', '1970-01-01 00:00:00', [], [], map())"""
FORMATS = [
    "TabSeparated",
    "TabSeparatedWithNames",
    "CSV",
    "CSVWithNames",
    "Values",
    "JSONEachRow",
    "JSONStringsEachRow",
    "JSONCompactEachRowWithNames",
    "JSONCompactStringsEachRow",
    "JSONObjectEachRow",
    "JSON",
    "JSONStrings",
    "JSONCompact",
]


def comparable(name, text):
    """JSON may be spaced in any way. Freshet cannot tell whether the items of an array may be NULL."""
    if not name.startswith("JSON"):
        return text
    if name.endswith(("EachRow", "WithNames")) and name != "JSONObjectEachRow":
        return [json.loads(line) for line in text.splitlines()]
    document = json.loads(text.replace("Array(Nullable(String))", "Array(String)"))
    return document | {"statistics": None}


class Formats(HttpCase):
    def ours(self, sql, body=""):
        answer = self.client.post(f"/?query={quote(sql)}", body)
        self.assertEqual(answer.status, 200, answer.text)
        return answer.text

    def test_both_agree(self):
        session = chdb.session.Session()
        self.addCleanup(session.close)
        session.query("SET session_timezone = 'UTC'")
        for sql in (f"CREATE TABLE t {COLUMNS} ENGINE = Memory", f"INSERT INTO t VALUES {ROWS}"):
            session.query(sql)
            self.ours(sql)
        reals = """SELECT (1, 'a') AS pair,
            arrayJoin([1e-7, 1e-6, 1e16, 1e20, 1e21, -0.5, toFloat64('nan'), toFloat64('-inf')]) AS x"""
        for name in ("TabSeparated", "JSONEachRow"):
            self.assertEqual(self.ours(f"{reals} FORMAT {name}"), str(session.query(reals, name)))
        stored = self.client.sql("SELECT * FROM t")
        for name in FORMATS:
            with self.subTest(name):
                theirs = session.query("SELECT * FROM t", name).bytes().decode()
                self.assertEqual(
                    comparable(name, self.ours(f"SELECT * FROM t FORMAT {name}")), comparable(name, theirs)
                )
                self.ours("TRUNCATE TABLE t")
                self.ours(f"INSERT INTO t FORMAT {name}", theirs)
                self.assertEqual(self.client.sql("SELECT * FROM t"), stored)


if __name__ == "__main__":
    unittest.main()
