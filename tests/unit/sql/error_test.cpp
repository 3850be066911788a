#include "base/limits.h"
#include "sql/support.h"

namespace freshet::test {
namespace {

void check_errors(std::initializer_list<Example> examples) { check_all(error_of, examples); }

TEST_CASE("errors say what was expected and what was found") {
  check_errors({
      {"SELECT", "expected an expression, found the end of the statement @"},
      {"SELECT (1;", "expected ')', found ';' @;"},
      {"SELECT a + FROM t", "expected an expression, found 'FROM' @FROM"},
      {"SELECT a 'b'", "expected the end of the statement, found the string 'b' @'b'"},
      {"SELECT 1 FROM a JOIN b", "expected ON or USING, found the end of the statement @"},
      {"VALUES (DEFAULT)", "expected an expression, found 'DEFAULT' @DEFAULT"},
      {"CREATE TABLE t (a, b)", "expected a type, found ',' @,"},
      {"COPY t FROM f", "expected a file name in single quotes, found 'f' @f"},
      {"EXPLAIN EXPLAIN SELECT 1", "expected a statement, found 'EXPLAIN' @EXPLAIN"},
      {"DROP LIVE VIEW;", "live view name expected, found ';' @;"},
      {"CREATE TABLE t (order INT)",
       R"(expected a column name, found 'order' @order (a reserved word is a name only in quotes: "order"))"},
  });
}

TEST_CASE("an early end is blamed just after the last token") {
  const auto parsed = parse_statement("SELECT 1 + -- more\n\n");
  REQUIRE_FALSE(parsed.has_value());
  CHECK(parsed.error().code() == ErrorCode::kSyntax);
  CHECK_EQ(parsed.error().span().begin, 10);
}

TEST_CASE("mistyped keywords get a hint") {
  check_errors({
      {"SELCT 1", "expected a statement, found 'SELCT' @SELCT (did you mean 'SELECT'?)"},
      {"SELECT * FORM t", "expected the end of the statement, found 'FORM' @FORM (did you mean 'FROM'?)"},
      {"SELECT a FORM t",
       "expected the end of the statement, found 't' @t ('FORM' was read as a name; did you mean 'FROM'?)"},
      {"SELECT a FROM t LIMT 5",
       "expected the end of the statement, found '5' @5 ('LIMT' was read as a name; did you mean 'LIMIT'?)"},
      {"SELECT f() OVER (PARTITON BY k)",
       "expected ')', found 'BY' @BY ('PARTITON' was read as a name; did you mean 'PARTITION'?)"},
      {"CREATE TABEL t (a INT)",
       "expected TABLE, VIEW, LIVE VIEW or MATERIALIZED VIEW, found 'TABEL' @TABEL (did you mean 'TABLE'?)"},
      {"SELECT k FROM t GROUP k", "expected BY, found 'k' @k (did you mean 'GROUP BY'?)"},
      {"SELECT k FROM t SAMPLE 1h",
       "expected the end of the statement, found '1h' @1h ('SAMPLE' was read as a name; did you mean 'SAMPLE "
       "BY'?)"},
      {"DELETE FROM t WHERE a ADN b",
       "expected the end of the statement, found 'ADN' @ADN (did you mean 'AND'?)"},
      {"banana", "expected a statement, found 'banana' @banana"},
  });
}

TEST_CASE("faults in the text") {
  check_errors({
      {"SELECT 'a", "unterminated string @' (a quote inside a string is written twice: 'it''s')"},
      {"SELECT \"a", "unterminated quoted name @\""},
      {"SELECT /* /* */", "unterminated comment @/*"},
      {"SELECT #", "unexpected character '#' @#"},
      {"SELECT ‘a’", "unexpected character '‘' @‘ (use straight quotes: ' around text and \" around names)"},
      {"SELECT 'é\xC3'", "invalid UTF-8 byte '\\xc3' @\xC3"},
      {"SELECT a\xFF", "invalid UTF-8 byte '\\xff' @\xFF"},
      {"SELECT 1 -- \x80", "invalid UTF-8 byte '\\x80' @\x80"},
      {"SELECT\u00A01", "no error"},
  });
  CHECK_EQ(query_tree(std::string_view("SELECT 1\0", 9)), "unexpected character '\\x00'");
}

TEST_CASE("rules beyond the grammar") {
  check_errors({
      {"SELECT $0", "parameter '$0' is not between $1 and $65535 @$0"},
      {"SELECT $4294967297", "parameter '$4294967297' is not between $1 and $65535 @$4294967297"},
      {"SELECT $1, ?", "a statement cannot have both ? and $n parameters @?"},
      {"SELECT 1 < a < 3", "comparisons cannot be chained @< (write a < b AND b < c, or use BETWEEN)"},
      {"VALUES (1, 2), (3)", "rows of VALUES must have the same length: row 1 has 2 and row 2 has 1 @(3)"},
      {"SELECT 1 LIMIT 1, 2 OFFSET 3", "OFFSET cannot be combined with LIMIT lo, hi @3"},
      {"SELECT 1 FROM t SAMPLE BY 0s", "the SAMPLE BY interval cannot be zero @0s"},
      {"CREATE TABLE t (a INT) WAL BYPASS WAL",
       "'BYPASS WAL' repeats or contradicts an earlier clause @BYPASS WAL"},
      {"ALTER TABLE t SET TTL 5 MINUTES", "a TTL must be in hours or a longer unit @5 MINUTES"},
  });
}

TEST_CASE("faults in windows") {
  check_errors({
      {"SELECT f() OVER (ROWS 1 FOLLOWING)", "a frame cannot start after its end @1 FOLLOWING"},
      {"SELECT f() OVER (ROWS 1 HOUR PRECEDING)", "only a RANGE frame takes a unit of time @1 HOUR"},
      {"SELECT f() OVER (RANGE '1.5' HOUR PRECEDING)",
       "a frame offset with a unit must be a whole number that is not negative @'1.5'"},
      {"SELECT f() OVER (ANCHOR DAILY '24:00')",
       "ANCHOR DAILY needs a time from '00:00' to '23:59', found '24:00' @'24:00'"},
  });
}

TEST_CASE("faults in the clauses of a live view") {
  check_errors({
      {"CREATE LIVE VIEW v FLUSH EVERY 2s AS SELECT 1",
       "live view requires a START FROM clause @AS "
       "(add START FROM NOW, START FROM BEGINNING or START FROM 'timestamp' before AS)"},
      {"CREATE LIVE VIEW v IN MEMORY 2s", "expected FLUSH EVERY, found 'IN' @IN"},
      {"CREATE LIVE VIEW v FLUSH EVERY 2S",
       "expected a duration such as 100ms, 5s, 30m, 1h or 1d, found '2S' @2S"},
      {"CREATE LIVE VIEW v FLUSH EVERY 2s START FROM NOW START FROM NOW",
       "'START FROM' repeats or contradicts an earlier clause @START FROM"},
  });
}

TEST_CASE("known syntax that has no tree is refused as unsupported") {
  for (const std::string_view text :
       {"WITH RECURSIVE r AS (SELECT 1) SELECT 1", "LISTEN here",
        "CREATE FUNCTION f(a INT) RETURNS INT AS $$ 1 $$", "SELECT 1 FROM a ANTI JOIN b ON c",
        "CREATE TABLE t (a INT CHECK (a > 0))", "SELECT 1 FETCH FIRST 2 ROWS WITH TIES",
        "CREATE OR REPLACE TABLE t (a INT)", "SET ROLE u"}) {
    INFO(std::string(text));
    const auto parsed = parse_statement(text);
    REQUIRE_FALSE(parsed.has_value());
    CHECK(parsed.error().code() == ErrorCode::kUnsupported);
  }
}

TEST_CASE("other systems' syntax is named, with what to write in its place") {
  const auto refusal = [](std::string_view text) {
    const auto parsed = parse_statement(text);
    if (parsed) return std::string("parsed");
    const Error& error = parsed.error();
    if (error.code() != ErrorCode::kUnsupported || error.hint().empty()) return error.message();
    return error.message().substr(0, error.message().find(" is not supported"));
  };
  check_all(refusal,
            {
                {"SELECT arrayMap(x -> x + 1, a)", "a lambda"},
                {"SELECT arraySort(x -> -x, a)", "a lambda"},
                {"SELECT arrayFilter((x, y) -> x > y, a, b)", "a lambda"},
                {"SELECT transform(a, x => x + 1)", "a lambda"},
                {"SELECT reduce(a, 0, (s, x) => s + x)", "a lambda"},
                {"SELECT a > 1 ? b : c", "the operator ?"},
                {"SELECT t.1", "t.1"},
                {"SELECT (1 AS n) + n", "an alias inside an expression"},
                {"SELECT a IN t", "IN without parentheses"},
                {"SELECT t.* EXCEPT (a, b) FROM t", "* EXCEPT"},
                {"SELECT * EXCEPT a FROM t", "* EXCEPT"},
                {"SELECT TOP 3 a FROM t", "SELECT TOP"},
                {"SELECT a DIV 2", "DIV"},
                {"SELECT 1 WHERE a mod b = 0", "MOD"},
                {"SELECT a REGEXP 'b'", "REGEXP"},
                {"SELECT 1 FROM a LEFT SEMI JOIN b ON c", "SEMI JOIN"},
                {"SELECT 1 FROM (a ANTI JOIN b ON c)", "ANTI JOIN"},
                {"SELECT 1 FROM a SPLICE JOIN b", "SPLICE JOIN"},
                {"SELECT 1 FROM a WINDOW JOIN b", "WINDOW JOIN"},
                {"SELECT 1 FROM a LEFT ARRAY JOIN b", "LEFT ARRAY JOIN"},
                {"SELECT a FROM t SAMPLE 0.1", "SAMPLE"},
                {"SELECT a FROM t LATEST BY k", "LATEST BY"},
                {"SELECT * FROM t PIVOT (sum(a) FOR k IN (1))", "PIVOT"},
                {"SELECT k FROM t GROUP BY k WITH TOTALS", "WITH TOTALS"},
                {"CREATE TABLE u AS SELECT k FROM t GROUP BY k WITH ROLLUP", "WITH ROLLUP"},
                {"SELECT a FROM t ORDER BY a /* gaps */ with\nfill STEP 1", "WITH FILL"},
                {"CREATE MATERIALIZED VIEW v AS SELECT a FROM t ORDER BY a DESC WITH FILL", "WITH FILL"},
                {"SELECT a FROM t ORDER BY a LIMIT 1 WITH TIES", "WITH TIES"},
                {"SELECT a FROM t FORMAT JSON", "FORMAT"},
                {"INSERT INTO t FORMAT CSV", "FORMAT"},
                {"CREATE TEMPORARY TABLE t (a INT)", "CREATE TEMPORARY"},
                {"CREATE SOURCE CONNECTOR c", "SOURCE CONNECTOR"},
                {"USE d", "USE"},
                {";; WATCH v; SELECT 1", "WATCH"},
                {"ALTER TABLE t ALTER a SET NOT NULL", "SET NOT NULL"},
                // The same words as names.
                {"SELECT arraySort(s->a), arrayConcat(s->a, s->b), f(a, ts => ts)", "parsed"},
                {"SELECT top, a div, b format FROM t sample", "parsed"},
                {"SELECT * EXCEPT (SELECT 1)", "parsed"},
                {"SELECT 1 WHERE format json", "expected the end of the statement, found 'json'"},
                {"SELECT 1 WHERE id ?", "expected the end of the statement, found '?'"},
            });
  CHECK_EQ(error_of("SELECT * EXCEPT (a) FROM t"), "* EXCEPT is not supported @a (write * EXCLUDE (a, b))");
}

TEST_CASE("a clause that stops short names what may follow") {
  check_errors({
      {"INSERT INTO t (a) 1", "expected VALUES or a query, found '1' @1"},
      {"SELECT 1 SAMPLE BY 1h ALIGN TO 1", "expected CALENDAR or FIRST OBSERVATION, found '1' @1"},
      {"SELECT f() OVER (ANCHOR 1)", "expected DAILY or EXPRESSION, found '1' @1"},
      {"SELECT a OPERATOR(AND) b", "expected an operator, found 'AND' @AND"},
      {"SELECT INTERVAL a + NOT day", "expected a unit of time, found the end of the statement @"},
      {"ALTER TABLE t DEDUP 1", "expected ENABLE or DISABLE, found '1' @1"},
      {"CREATE TABLE t (a INT) PARTITION BY 1", "expected HOUR, DAY, WEEK, MONTH or YEAR, found '1' @1"},
      {"CREATE LIVE VIEW v FLUSH EVERY 1s 1",
       "expected START FROM, IN MEMORY, PARTITION BY, TTL or AS, found '1' @1"},
      {"ALTER VIEW v 1", "expected PAUSE, RESUME, REBUILD, SET, SUSPEND WAL or RESUME WAL, found '1' @1"},
  });
}

TEST_CASE("what cannot be done is refused with its reason") {
  check_errors({
      {"CREATE OR REPLACE LIVE VIEW v",
       "OR REPLACE is not supported for tables and live views @OR REPLACE LIVE VIEW"},
      {"CREATE TABLE t (UNIQUE (a))", "a table needs at least one column @t"},
      {"ALTER TABLE t ADD a INT UNIQUE", "a key on an added column is not supported @UNIQUE"},
      {"CREATE UNIQUE INDEX ON t (a + 1)", "a unique index on an expression is not supported @a + 1"},
      {"SELECT f() OVER (ROWS UNBOUNDED FOLLOWING)",
       "a frame cannot start at UNBOUNDED FOLLOWING @UNBOUNDED FOLLOWING"},
      {"SELECT f() OVER (ROWS BETWEEN 1 PRECEDING AND UNBOUNDED PRECEDING)",
       "a frame cannot end at UNBOUNDED PRECEDING @UNBOUNDED PRECEDING"},
      {"SELECT 1 FROM a, unnest(x) FULL JOIN b ON c",
       "a RIGHT or FULL join cannot follow a lateral table; put that join in parentheses @a, unnest(x) FULL "
       "JOIN"},
      {"SELECT 1 FROM (t TIMESTAMP(a)) TIMESTAMP(b)",
       "'TIMESTAMP(b)' repeats or contradicts an earlier clause @TIMESTAMP(b)"},
      {"SELECT 1 FROM t FINAL PARTITION BY a",
       "a statement cannot mix the syntax of ClickHouse with that of ksqlDB @BY"},
  });
}

TEST_CASE("the limit of length is on each statement, not on the script") {
  std::string text = "SELECT 1;'";
  text.resize(kMostStatementBytes + 10, ' ');
  CHECK_EQ(parse_statement(text)->consumed, 9);
  CHECK(parse_statement(std::string_view(text).substr(9))
            .error()
            .message()
            .starts_with("a statement may have"));
  CHECK(parse_expression(text).error().message().starts_with("a statement may have"));
}

}  // namespace
}  // namespace freshet::test
