#include "sql/support.h"

namespace freshet::test {
namespace {

TEST_CASE("EMIT makes a subscription of a query, and a persistent query of an insert") {
  CHECK_EQ(parse_as<ast::Subscribe>("SELECT a FROM s EMIT CHANGES LIMIT 3").limit, 3);
  CHECK(parse_as<ast::CreateStream>("INSERT INTO s SELECT a FROM t EMIT CHANGES").inserts);
  check_all(printed,
            {
                {"SELECT a FROM s LIMIT 2 EMIT FINAL LIMIT 3", "SELECT a FROM s LIMIT 2 EMIT FINAL LIMIT 3"},
                {"INSERT INTO s (a) SELECT 1 EMIT CHANGES", "INSERT INTO s (a) SELECT 1 EMIT CHANGES"},
                {"INSERT OR IGNORE INTO s SELECT 1 EMIT CHANGES",
                 "a persistent INSERT takes no WITH, ON CONFLICT or RETURNING"},
            });
}

TEST_CASE("EXPLAIN knows a persistent query by its id") {
  CHECK_EQ(parse_as<ast::ControlQuery>("EXPLAIN csas_a_0").id->text, "csas_a_0");
}

TEST_CASE("streams and tables each have their own kind of key") {
  check_all(error_of, {
                          {"CREATE SOURCE TABLE t (a INT KEY)",
                           "a table has a PRIMARY KEY, and only a stream a KEY @a INT KEY"},
                          {"CREATE STREAM s (a INT PRIMARY KEY)",
                           "a stream has a KEY, and only a table a PRIMARY KEY @PRIMARY KEY"},
                          {"CREATE SOURCE TABLE t (a INT UNIQUE)", "a topic's table takes no UNIQUE @UNIQUE"},
                          {"CREATE SOURCE TABLE t (a INT, PRIMARY KEY (b))", "there is no column 'b' @b"},
                          {"CREATE TABLE t (a INT KEY)",
                           "only a stream has a KEY; a table has a PRIMARY KEY @a INT KEY"},
                          {"CREATE STREAM s (a INT) TTL 1d",
                           "a stream or a topic's table takes only columns or a query, and WITH @s"},
                      });
}

TEST_CASE("a window's length is from milliseconds to days") {
  check_all(error_of, {
                          {"SELECT 1 FROM s WINDOW SESSION (1 WEEK)",
                           "the unit must be MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS @1 WEEK"},
                          {"SELECT 1 FROM s WINDOW SESSION (500000 DAYS)",
                           "the length must be under 1000 years @500000 DAYS"},
                      });
}

}  // namespace
}  // namespace freshet::test
