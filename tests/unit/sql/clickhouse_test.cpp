#include "sql/escapes.h"
#include "sql/support.h"

namespace freshet::test {
namespace {

TEST_CASE("ClickHouse's clauses become those of any query") {
  check_all(query_tree, {
                            {"SELECT 1 FROM t PREWHERE a WHERE b", "select[1] from[t] where[(AND a b)]"},
                            {"SELECT 1 FROM t ARRAY JOIN a AS b", "select[1] from[(cross t unnest([a]):b)]"},
                        });
  check_all(error_of, {
                          {"SELECT 1 FROM t ARRAY JOIN a",
                           "expected AS and a name for the elements, found the end of the statement @"},
                          {"SELECT 1 FROM t ARRAY JOIN a AS b, c",
                           "an ARRAY JOIN of several arrays is not supported @,"},
                          {"SELECT 1 LIMIT 2, 3 BY a", "LIMIT BY with an offset is not supported @2"},
                      });
}

TEST_CASE("no word of a join or a table is lost, or taken for an alias") {
  check_all(
      printed,
      {
          {"DELETE FROM t USING a ANY RIGHT JOIN b ON c", "DELETE FROM t USING a ANY RIGHT JOIN b ON c"},
          {"DELETE FROM t USING a ASOF ANY JOIN b", "DELETE FROM t USING a ANY ASOF JOIN b"},
          {"DELETE FROM t USING a GLOBAL ASOF LEFT JOIN b", "DELETE FROM t USING a ASOF LEFT JOIN b"},
          {"DELETE FROM t USING a global, b any", R"(DELETE FROM t USING a AS global, b AS "any")"},
          {"DELETE FROM t USING (a FINAL) ARRAY JOIN b AS c",
           "DELETE FROM t USING a FINAL ARRAY JOIN b AS c"},
      });
}

TEST_CASE("a switch in SETTINGS may be a number, a truth value or a string") {
  for (const std::string_view value : {"1", "true", "'1'", "'TRUE'"})
    CHECK(parse_as<ast::Query>(concat("SELECT 1 SETTINGS join_use_nulls = ", value)).joins_use_nulls);
  for (const std::string_view value : {"0", "false", "'0'", "'false'"})
    CHECK_FALSE(parse_as<ast::Query>(concat("SELECT 1 SETTINGS join_use_nulls = ", value)).joins_use_nulls);
  CHECK_EQ(error_of("SELECT 1 SETTINGS join_use_nulls = $1"), "join_use_nulls must be 0 or 1 @$1");
}

TEST_CASE("a unit of time that a function goes by becomes text") {
  check_all(expression_tree,
            {
                {"toStartOfInterval(t, INTERVAL 5 MINUTE)", "(tostartofinterval t '5 minute')"},
                {"toStartOfInterval(t, toIntervalDay(2))", "(tostartofinterval t '2 day')"},
                {"toStartOfInterval(t, CAST('5' AS INT))", "(tostartofinterval t (CAST '5' int))"},
                {"toStartOfInterval(t, w)", "(tostartofinterval t w)"},
                {"dateAdd(HOURS, 1, t)", "(dateadd 'hour' 1 t)"},
            });
}

TEST_CASE("ClickHouse's strings have escapes, but keep those of patterns") {
  CHECK_EQ(decode_clickhouse_escapes(R"(a\tb\\c\d\)"), "a\tb\\c\\d\\");
}

TEST_CASE("an engine has keys and a comment") {
  check_all(printed,
            {
                {"CREATE TABLE t (a INT) ORDER BY () COMMENT 'c' PRIMARY KEY a",
                 "CREATE TABLE t (a int) ENGINE = MergeTree ORDER BY tuple() PRIMARY KEY a COMMENT 'c'"},
                {"CREATE TABLE t AS u ENGINE Log", "CREATE TABLE t AS u ENGINE = Log"},
                {"OPTIMIZE TABLE t FINAL DEDUPLICATE BY a, b", "OPTIMIZE TABLE t DEDUPLICATE BY a, b"},
                {"ALTER TABLE t MODIFY TTL a TO DISK 'd'", "a TTL with TO DISK is not supported"},
                {"ALTER TABLE t DROP PARTITION ID '1'",
                 "PARTITION ID is not supported; give the partition's value"},
            });
}

TEST_CASE("a clause that is passed over gives a notice") {
  check_all(notices_of,
            {
                {"TRUNCATE t ON CLUSTER c", "ON CLUSTER has no effect: there is one database"},
                {"CREATE TABLE t (a INT) ENGINE Log SAMPLE BY a",
                 "a table's SAMPLE BY has no effect: queries read all rows"},
                {"CREATE TABLE t (a INT CODEC(Delta, ZSTD(1)))",
                 "CODEC has no effect: each block of a column gets the encoding that suits it"},
                {"CREATE TABLE t (a INT COMMENT 'c')", "a column's COMMENT has no effect, and is not kept"},
                {"CREATE TABLE t (INDEX i (a, b) TYPE set(1), a INT)",
                 "INDEX has no effect: scans skip segments by their times and their ranges"},
                {"CREATE TABLE t (a INT, PROJECTION p (SELECT a, 1))",
                 "PROJECTION has no effect: a materialized view keeps a query's result"},
                {"CREATE TABLE t (index INT, projection INT)", ""},
            });
}

TEST_CASE("a schedule has whole units from seconds up") {
  check_all(
      [](std::string_view schedule) { return error_of(concat("ALTER TABLE v MODIFY REFRESH ", schedule)); },
      {
          {"AFTER 1 MONTH 2 DAYS", "no error"},
          {"1", "expected EVERY or AFTER, found '1' @1"},
          {"EVERY 1 h", "expected SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER or YEAR, found 'h' @h"},
          {"EVERY 5 MILLISECOND", "Sub-second intervals are not supported here @5 MILLISECOND"},
          {"EVERY 1 DAY 2 DAYS", "a unit of time is repeated @1 DAY 2 DAYS"},
          {"EVERY 2000 YEAR", "the interval must be under 1000 years @2000 YEAR"},
          {"EVERY 0 DAY", "Interval must be positive @0 DAY"},
      });
}

TEST_CASE("SYSTEM flushes all logs, whichever it names") {
  check_all(printed,
            {
                {"SYSTEM FLUSH LOGS a, system.b", "SYSTEM FLUSH LOGS"},
                {"SYSTEM 1", "expected REFRESH, WAIT, STOP, START, PAUSE, CANCEL or FLUSH LOGS, found '1'"},
            });
}

}  // namespace
}  // namespace freshet::test
