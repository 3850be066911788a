"""Files as people save them: each must load as the clean one does, or be refused with its cause."""

import json
import unittest
from datetime import datetime, timedelta, timezone

from support import ProgramCase

UTC = timezone.utc
TIMES = [datetime(2026, 3, 4, 15, 6, 7, tzinfo=UTC), datetime(2026, 1, 15, 0, 30, tzinfo=UTC)]
TABLE = "CREATE TABLE t (ts TIMESTAMP, name TEXT, unit_price DOUBLE, amount BIGINT)"
HEADER = "ts,name,unit_price,amount"
LINES = ["2026-03-04T15:06:07Z,tea,1234.5,1200", "2026-01-15T00:30:00Z,café,-0.75,"]
CLEAN = [
    {"ts": "2026-03-04T15:06:07.000000Z", "name": "tea", "unit_price": 1234.5, "amount": 1200},
    {"ts": "2026-01-15T00:30:00.000000Z", "name": "café", "unit_price": -0.75, "amount": None},
]


def lines(*parts):
    return "".join(part + "\n" for part in parts)


def with_times(write):
    return lines(HEADER, *(f'"{write(time)}",{line.partition(",")[2]}' for time, line in zip(TIMES, LINES)))


def with_numbers(price, amount, loss):
    return lines(HEADER.replace(",", ";"), f"2026-03-04 15:06:07;tea;{price};{amount}",
                 f"2026-01-15 00:30;café;{loss};")


def in_new_york(time):
    return time.astimezone(timezone(timedelta(hours=-5)))


class FileCase(ProgramCase):
    def copy(self, text, options="", table=TABLE, status=0, name="f.csv"):
        """Returns the rows, and what went to standard error."""
        (self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        script = f"{table}; COPY t FROM '{name}' {options}; SELECT * FROM t"
        rows, messages = self.run_program("--format", "json", "-c", script, status=status)
        return json.loads(rows or "null"), messages

    def load(self, text, *flags, status=0):
        """Imports into a new table, and returns the same."""
        self.count = getattr(self, "count", 0) + 1
        database = ("--db", f"db{self.count}", "--sync", "off")
        _, messages = self.run_program(*database, "import", "t", "-", *flags, stdin=text, status=status)
        if status != 0:
            return None, messages
        rows, _ = self.run_program(*database, "--format", "json", "-c", "SELECT * FROM t")
        return json.loads(rows), messages

    def assert_clean(self, variants):
        for text in variants:
            with self.subTest(text):
                self.assertEqual(self.copy(text)[0], CLEAN)
                self.assertCountEqual(self.load(text)[0], CLEAN)

    def assert_refused(self, text, *causes, options=""):
        _, message = self.copy(text, options, status=1)
        for cause in causes:
            self.assertIn(cause, message)


class Layout(FileCase):
    def test_delimiters_and_line_ends(self):
        clean = lines(HEADER, *LINES)
        self.assert_clean(["\ufeff" + clean.replace("\n", "\r\n"), clean.replace(",", ";"),
                           clean.replace(",", "\t"), clean.rstrip("\n")])

    def test_blank_rows(self):
        self.assert_clean([lines("", ",,,", HEADER, "", LINES[0], ",,,", LINES[1], ",,,", ""),
                           lines(HEADER, LINES[0], '"","","",""', " , , , ", LINES[1])])

    def test_titles(self):
        titles = [["Sales"], ["Sales, March 2026", ""], ["Sales 2026,,,", ",,,"], ['"Best" of; all'],
                  ["Exported,2026-04-01", "name,Ann"], ["# one", "# two"], ["Item,,Money,"]]
        self.assert_clean(lines(*title, HEADER, *LINES) for title in titles)
        self.assertIn("the header is on line 2; skipped 'Sales'",
                      self.copy(lines("Sales", HEADER, *LINES))[1])

    def test_titles_above_words_and_years(self):
        for title in (["Staff list,"], ["Staff list,", ","]):
            rows = self.load(lines(*title, "name,city", "Ann,Rome"))[0]
            self.assertEqual(rows, [{"name": "Ann", "city": "Rome"}])
        self.assertEqual(self.load(lines("Sales", "", "name,2025", "Ann,1"))[0], [{"name": "Ann", "2025": 1}])
        self.assertEqual(self.load(lines(",city", "Ann,Rome"))[0], [{"column1": "Ann", "city": "Rome"}])
        self.assertEqual(self.copy(lines("Name,,,", HEADER, *LINES))[0], CLEAN)

    def test_titles_that_hold_the_delimiter(self):
        for title in ("Trades, January 2026", "Trades, as of January 15, 2026", "Trades, all, of, 2026"):
            for mark in ",;":
                with self.subTest(title=title, mark=mark):
                    rows, messages = self.load(lines(title, f"name{mark}price", f"AMD{mark}1.5"))
                    self.assertEqual(rows, [{"name": "AMD", "price": 1.5}])
                    self.assertIn(f"the header is on line 2; skipped '{title}'", messages)
        self.assertEqual(self.load(lines("Trades, all desks", "name;n", "A;1"))[0], [{"name": "A", "n": 1}])
        self.assert_clean([lines("Sales", "Region,North,all", HEADER, *LINES)])
        self.assertEqual(self.load(lines("Staff, all sites", "name,city,role", "Ann,Rome,cook"))[0],
                         [{"name": "Ann", "city": "Rome", "role": "cook"}])

    def test_a_spaced_header_is_no_title(self):
        self.assertEqual(self.load(lines("name, room", "Ann,none", "Bob,5"))[0],
                         [{"name": "Ann", "room": "none"}, {"name": "Bob", "room": "5"}])
        self.assertEqual(self.load(lines("name, sales 2025", "Acme,n/a", "Beta,10"))[0],
                         [{"name": "Acme", "sales 2025": "n/a"}, {"name": "Beta", "sales 2025": "10"}])
        self.assertIn("expected 2 fields but found 3",
                      self.load(lines("name,note", "Ann,hello,world", "Bob,5,6"), status=1)[1])

    def test_a_first_row_that_does_not_fit_names_the_options(self):
        for text in (lines("Sales,Europe", "name,2025,2026", "a,1,2.5"), lines("price", "1,5", "2,5")):
            message = self.load(text, status=1)[1]
            self.assertIn("--skip", message)
            self.assertIn("--delimiter", message)

    def test_decimal_commas_are_no_delimiters(self):
        table = "CREATE TABLE t (a DOUBLE, b DOUBLE)"
        self.assertEqual(self.copy("1,5;2,5\n", "(HEADER false)", table)[0], [{"a": 1.5, "b": 2.5}])
        self.assertEqual(self.load(lines("name;price, EUR", "a;1,5"))[0], [{"name": "a", "price, EUR": 1.5}])
        self.assertEqual(self.load(lines("price", "1,5"), "--decimal", ",")[0], [{"price": 1.5}])

    def test_a_short_header_is_no_title(self):
        self.assertIn("expected 1 fields but found 2",
                      self.load(lines("name", "Smith, John", "Doe, Jane", "Roe, Al"), status=1)[1])
        self.assertIn("expected 2 fields but found 3",
                      self.load(lines("name,note", "Ann,good, thanks", "Bob,bad, 2 stars"), status=1)[1])

    def test_skip_says_where_the_header_is(self):
        text = lines("a,b,c,d", "1,2,3,4", HEADER, *LINES)
        self.assertCountEqual(self.load(text, "--skip", "2")[0], CLEAN)
        self.assert_refused(lines("Sales", HEADER, *LINES), "matches no column", options="(SKIP 0)")

    def test_headings(self):
        text = lines(" Amount ,Unit Price,NAME,Ts", *(",".join(line.split(",")[::-1]) for line in LINES))
        self.assertEqual(self.copy(text)[0], CLEAN)
        self.assertEqual(self.copy(lines(HEADER.replace("name", "name\u00a0"), *LINES))[0], CLEAN)
        self.assertEqual(self.load(lines("Created At", "1772636767"))[0], [{"Created At": CLEAN[0]["ts"]}])
        both = lines("unit price,unit_price", "1,2")
        self.assertEqual(self.copy(both)[0][0]["unit_price"], 2)

    def test_a_ragged_last_line(self):
        ends = [[LINES[1][:-1]], [LINES[1][:-1], ""], [LINES[1] + ",,"], [LINES[1], "(2 rows)"]]
        self.assert_clean(lines(HEADER, LINES[0], *end) for end in ends)
        self.assertIn("cut off", self.copy(lines(HEADER, LINES[0], LINES[1][:-1]))[1])
        self.assert_refused(lines(HEADER, LINES[1][:-1], LINES[0]), "line 2", "expected 4 fields but found 3")
        self.assert_refused(lines(HEADER, LINES[0], LINES[1] + ",9"), "line 3", "4 fields but found 5")

    def test_a_row_of_nulls_reads_back(self):
        script = (f"{TABLE}; INSERT INTO t DEFAULT VALUES; COPY t TO 'out.csv'; COPY t FROM 'out.csv';"
                  "SELECT count(*) AS n, count(name) AS names FROM t")
        self.assertEqual(self.run_program("--format", "csv", "-c", script)[0], "n,names\n2,0\n")

    def test_other_encodings_are_named(self):
        for encoding in ("utf-16", "cp1252"):
            self.assert_refused(lines(HEADER, *LINES).encode(encoding), "UTF-8")


class Numbers(FileCase):
    def test_marks_and_groups(self):
        self.assert_clean([
            with_numbers("1234,5", "1200", "-0,75"), with_numbers("1.234,50", "1.200", "\u22120,75"),
            with_numbers("1\u202f234,5", "1\u00a0200", "0,75-"), with_numbers("1,234.5", "1,200", "(0.75)"),
            with_numbers("1,2345E3", "1200,00", "-7,5e-1")])
        self.assertEqual(self.copy(with_numbers("1'234.5", "1200.0", "-.75"))[0], CLEAN)

    def test_two_readings_need_the_option(self):
        text = lines("unit_price", '"1,234"')
        self.assert_refused(text, "line 2", "'1,234' is ambiguous", "1234 or 1.234", "DECIMAL")
        self.assertIn("--decimal", self.load(text, status=1)[1])
        self.assertEqual(self.copy(text, "(DECIMAL ',')")[0][0]["unit_price"], 1.234)
        self.assertEqual(self.load(text, "--decimal", ".")[0], [{"unit_price": 1234}])
        self.assert_refused(with_numbers("1,5", "1", "2.345"), "'2.345' is ambiguous")
        self.assert_refused(with_numbers("1.5", "1", "2,345"), "'2,345' is ambiguous")

    def test_three_zeros_after_a_dot_may_be_a_thousand(self):
        self.assert_refused(lines("name;amount", "a;12.000"), "'12.000' is ambiguous", "DECIMAL")
        self.assertEqual(self.copy(lines("name;amount", "a;12.000"), "(DECIMAL ',')")[0][0]["amount"], 12000)
        self.assertEqual(self.copy(lines("unit_price,amount", "0.5,12.000"))[0][0]["amount"], 12)

    def test_among_semicolons_a_dot_may_group_thousands(self):
        text = lines("name;unit_price", "a;999", "b;1.234")
        self.assert_refused(text, "line 3", "'1.234' is ambiguous", "1.234 or 1234", "DECIMAL")
        self.assertIn("--decimal", self.load(text, status=1)[1])
        exact = "CREATE TABLE t (unit_price DECIMAL(9, 3))"
        self.assertIn("is ambiguous", self.copy(text, table=exact, status=1)[1])
        settled = [(text, ("--decimal", "."), 1.234), (text, ("--decimal", ","), 1234),
                   (text.replace(";", ","), (), 1.234), (text.replace(";", "\t"), (), 1.234),
                   (text + "c;1.234,50\n", (), 1234), (text + "c;1.234.567\n", ("--decimal", ","), 1234),
                   (lines("fee;unit_price", "1;1", "0.5;1.234"), (), 1.234)]
        settled += [(f"{text}c;{other}\n", (), 1.234) for other in ("1.5", "0.123", "1234.567", "19.99")]
        for variant, flags, price in settled:
            with self.subTest(variant):
                self.assertEqual(self.load(variant, *flags)[0][1]["unit_price"], price)

    def test_a_decimal_column_reads_what_a_double_does(self):
        query = "CREATE TABLE t (a DECIMAL(9, 2)); COPY t FROM 'f.csv'; SELECT a FROM t"
        (self.folder / "f.csv").write_text(lines("a;b", "1.234,50;", "(0,75);", "1.200;"))
        self.assertEqual(self.run_program("--format", "csv", "-c", query)[0], "a\n1234.50\n-0.75\n1200.00\n")

    def test_a_currency_is_never_dropped(self):
        for amount in ("$101.5", "-\u20ac3", "\u00a3 1,200.50", "101.5 \u20ac"):
            text = lines("unit_price", f'"{amount}"')
            self.assert_refused(text, f"cannot convert '{amount}' to DOUBLE")
            rows, messages = self.load(text)
            self.assertEqual(rows, [{"unit_price": amount}])
            self.assertIn(f"column 'unit_price' is text because of '{amount}' on line 2", messages)
        self.assertNotIn("is text", self.load(lines("name", "$HOME"))[1])

    def test_a_column_keeps_to_one_mark(self):
        self.assert_refused(with_numbers("1.5", "1", "2,5"), "line 3", "decimal mark of its column is '.'")
        late = "unit_price\n" + "1.234\n" * 60000 + '"2,5"\n'
        self.assert_refused(late, "line 60002", "DECIMAL")

    def test_what_only_looks_like_a_number_stays_text(self):
        row = {"ip": "192.168.100.200", "version": "1.2.10", "phone": "555 123 456", "note": "(5)"}
        self.assertEqual(self.load(lines(",".join(row), ",".join(row.values())))[0], [row])

    def test_a_word_for_null_needs_the_option(self):
        text = lines(HEADER, LINES[0], LINES[1] + "NA")
        self.assert_refused(text, "--null")
        self.assertCountEqual(self.load(text, "--null", "NA")[0], CLEAN)


class Times(FileCase):
    def test_written_forms(self):
        forms = ["%Y-%m-%d %H:%M:%S", "%d %b %Y %H:%M:%S", "%B %d, %Y at %I:%M:%S %p",
                 "%d-%b-%Y %H:%M:%S.000", "%a %b %d %H:%M:%S UTC %Y", "%d/%m/%Y %H:%M:%S",
                 "%m/%d/%Y, %I:%M:%S\u202f%p", "%d.%m.%Y %H:%M:%S", "%Y.%m.%d %H:%M:%S",
                 "%Y-%m-%d %I:%M:%S %p"]
        self.assert_clean(with_times(lambda time: time.strftime(form)) for form in forms)

    def test_offsets(self):
        forms = ["%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z", "%d/%b/%Y:%H:%M:%S %z",
                 "%a %b %d %Y %H:%M:%S GMT%z (Eastern Standard Time)", "%Y-%m-%d %H:%M:%S %z EST"]
        self.assert_clean(with_times(lambda time: in_new_york(time).strftime(form)) for form in forms)
        self.assert_refused(with_times(lambda time: time.strftime("%d %b %Y %H:%M EST")), "to TIMESTAMP")

    def test_epochs(self):
        self.assert_clean(with_times(lambda time: f"{int(time.timestamp())}{zeros}")
                          for zeros in ("", ".0", "000", "000000", "000000000"))
        table = "CREATE TABLE t (ts TIMESTAMP_NS)"
        for text, options, time in [("1772636767123456789", "", "2026-03-04T15:06:07.123456789Z"),
                                    ("1772636767.25", "", "2026-03-04T15:06:07.250000000Z"),
                                    ("20260304", "(EPOCH 'ms')", "1970-01-01T05:37:40.304000000Z"),
                                    ("-1", "(EPOCH 'ns')", "1969-12-31T23:59:59.999999999Z")]:
            self.assertEqual(self.copy(lines("ts", text), options, table)[0], [{"ts": time}])
        for number in ("46085", "202603041506"):
            self.assert_refused(lines("ts", number), "is ambiguous", "EPOCH")
        self.assertEqual(self.load(lines("size", "1772636767"))[0], [{"size": 1772636767}])

    def test_two_readings_need_the_option(self):
        text = lines("ts", "03/04/2026")
        self.assert_refused(text, "'03/04/2026' is ambiguous", "DATES")
        self.assertIn("--dates", self.load(text, status=1)[1])
        self.assertEqual(self.load(text, "--dates", "dmy")[0], [{"ts": "2026-04-03"}])
        self.assertEqual(self.load(text, "--dates", "mdy")[0], [{"ts": "2026-03-04"}])
        self.assert_refused(lines("ts", "15-Jan-26"), "its year may be")
        self.assertEqual(self.load(lines("ts", "15-Jan-26"), "--dates", "dmy")[0], [{"ts": "2026-01-15"}])
        self.assert_refused(lines("ts", "15/01/2026", "01/16/2026"), "line 3", "no date in the order")
        self.assert_refused(text, "DATES is 'dmy' or", options="(DATES 'us')")

    def test_dotted_dates_keep_to_one_order_beyond_the_sample(self):
        self.assert_refused(lines("ts", *["03.04.2026"] * 30000, "03.25.2026"), "line 30002", "DATES")

    def test_events_take_any_time_with_one_reading(self):
        text = lines('{"ts":"15/01/2026 00:30"}', '{"Timestamp":"2026-01-15T00:30:00Z"}',
                     '{"time":"1/15/2026 0:30"}', "ts=2026-01-15 00:30:00 level=info")
        self.run_program("--db", "db", "ingest", "-", stdin=text)
        found = self.run_program("--db", "db", "--format", "json", "-c", "SELECT _time FROM main")[0]
        self.assertEqual(json.loads(found), [{"_time": CLEAN[1]["ts"]}] * 4)
        for time in ("03/04/2026", "2026-01-15 10:00:00 EST", "20260115103000", 202601151030):
            messages = self.run_program("--db", "db", "ingest", "-", stdin=json.dumps({"ts": time}))[1]
            self.assertIn("cannot be read", messages)

    def test_events_and_files_read_a_date_without_dashes_alike(self):
        times = [{"ts": "2026-01-15T00:00:00.000000Z"}, {"ts": "2026-01-15T00:30:00.000000Z"}]
        table = "CREATE TABLE t (ts TIMESTAMP)"
        self.assertEqual(self.copy(lines("ts", "20260115", "20260115T003000Z"), table=table)[0], times)
        for name in ("timestamp", "ts"):
            self.run_program("--db", name, "ingest", "-",
                             stdin=lines(json.dumps({name: 20260115}), f"{name}=20260115T003000Z"))
            found = self.run_program("--db", name, "--format", "json", "-c", "SELECT _time AS ts FROM main")
            self.assertEqual(json.loads(found[0]), times)

    def test_json_lines_and_events(self):
        text = lines(json.dumps({"ts": 1772636767000}), json.dumps({"ts": "15 Jan 2026 00:30"}))
        times = [row["ts"] for row in CLEAN]
        self.assertEqual([row["ts"] for row in self.copy(text, name="f.jsonl")[0]], times)
        self.run_program("--db", "db", "ingest", "-", stdin=text)
        found = self.run_program("--db", "db", "--format", "json", "-c", "SELECT _time FROM main")[0]
        self.assertCountEqual([row["_time"] for row in json.loads(found)], times)


class Output(ProgramCase):
    def test_safe_csv_holds_no_formula(self):
        query = """SELECT '=1+1' AS "@a", ' -x' AS b, 'x;=2' AS c, -5 AS d, 'plain' AS e"""
        self.assertEqual(self.run_program("--format", "safe-csv", "-c", query)[0],
                         """'@a,b,c,d,e\n'=1+1,' -x,"x;=2",-5,plain\n""")

    def test_copy_guards_the_fields_of_events(self):
        self.run_program("--db", "db", "ingest", "-", stdin='{"a":"=1+1","b":" =1","c":-5}')
        self.run_program("--db", "db", "-c", "COPY (SELECT a, b, c FROM main) TO 'out.csv' (GUARD_FORMULAS)")
        self.assertEqual((self.folder / "out.csv").read_text(), """a,b,c\n"'=1+1","' =1",-5\n""")


if __name__ == "__main__":
    unittest.main()
