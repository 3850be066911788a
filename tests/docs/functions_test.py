"""The function reference and the engine agree.

No statement lists the engine's functions, so their names are read from its tables of them. The few that the
binder knows without a table, such as `coalesce`, are checked in one direction only.
"""

import http.client
import json
import re
import unittest

from manual import ROOT, Page
from serving import PATIENCE_SECONDS, ServerCase

TABLE = re.compile(r"std::to_array<(?:Overload|Alias|Entry|NamedMacro)>\(\{(.*?)\n\}\);", re.DOTALL)
PIPE_SOURCE = ROOT / "engine/plan/expressions/macros_pipe.cpp"
SOURCES = [*ROOT.glob("engine/function/*.cpp"), *ROOT.glob("engine/plan/expressions/macros_*.cpp"),
           ROOT / "engine/plan/expressions/postgres_calls.cpp"]
# Other functions and syntax are written in terms of these. They are not for users, and may change.
INTERNAL = {
    "bin_time", "clickhouse_format", "clickhouse_text", "date_digits", "dynamic_add", "dynamic_compare",
    "dynamic_compare_nulls", "dynamic_is_true", "earliest_values", "format_wall_clock",
    "greatest_distinct_values", "greatest_values", "in_zone", "java_format", "latest_values", "map_value",
    "percent_of", "search_not", "time_from_now", "unless_false", "wall_clock", "with_digits",
    "with_digits_of", "with_scale",
}
OPERATORS = {"like", "not"}


def registered(sources):
    tables = [table for source in sources for table in TABLE.findall(source.read_text())]
    return {name for table in tables for name in re.findall(r'[{(]"([a-z]\w*)",', table)}


def listed():
    """The names in the first column of each table of the reference that is headed `Function`."""
    names = set()
    text = "\n".join(Page(ROOT / "docs/functions.md").prose)
    for rows in re.findall(r"^\| Function \|.*\n((?:\|.*\n?)+)", text, re.MULTILINE):
        for cell in re.findall(r"^\| (.*?) \|", rows, re.MULTILINE):
            names.update(re.findall(r"`([A-Za-z]\w*)(?:[(\[][^`]*)?`", cell))
    return {name.lower() for name in names}


def mentioned(page):
    spans = re.findall(r"`([^`]*)`", "\n".join(Page(ROOT / page).prose))
    return set(re.findall(r"\w+", " ".join(spans).lower()))


class Reference(ServerCase):
    """A server, unlike a script, goes on after an error."""

    def setUp(self):
        self.client = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=PATIENCE_SECONDS)
        self.addCleanup(self.client.close)

    def is_unknown(self, sql):
        self.client.request("POST", "/api/v1/sql", sql)
        error = json.load(self.client.getresponse()).get("error", {"code": "", "message": ""})
        self.assertNotIn("SYNTAX", error["code"], sql)
        return re.match("unknown (table )?function", error["message"]) is not None

    def exists(self, name):
        """A function that exists may refuse its arguments, but not its name."""
        calls = [f'"{name}"({arguments})' for arguments in ("NULL", "NULL, NULL")]
        queries = [*(f"SELECT {call}" for call in calls), f"SELECT * FROM {calls[0]}"]
        return not all(map(self.is_unknown, queries))

    def test_each_that_is_listed_exists(self):
        self.assertFalse(self.exists("no_such_function"))
        self.assertEqual([name for name in sorted(listed()) if not self.exists(name)], [])

    def test_each_that_exists_is_listed(self):
        in_sql = registered(source for source in SOURCES if source != PIPE_SOURCE)
        self.assertEqual(in_sql - INTERNAL - OPERATORS - listed(), set())
        self.assertEqual(registered([PIPE_SOURCE]) - INTERNAL - mentioned("docs/log-rollups.md"), set())

    def test_the_tables_are_found(self):
        one_of_each = {"sqrt", "ceiling", "median", "tostartofday", "mask", "tonumber", "current_schema"}
        self.assertEqual((one_of_each | INTERNAL) - registered(SOURCES), set())


if __name__ == "__main__":
    unittest.main()
