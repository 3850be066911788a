#include <filesystem>
#include <fstream>
#include <sstream>

#include "printer/printer.h"
#include "runner/test_file.h"
#include "sql/support.h"

namespace freshet::test {
namespace {

std::string outline_of(std::string_view text) {
  const auto parsed = parse_statement(text);
  REQUIRE(parsed.has_value());
  return printer::outline(*parsed->statement);
}

TEST_CASE("every statement of the SQL tests is the same tree once it is printed and parsed again") {
  size_t checked = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(FRESHET_SQL_TESTS)) {
    if (entry.path().extension() != ".test") continue;
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    for (const Step& step : parse_test_file(text.str()).steps) {
      const auto parsed = parse_statement(step.sql);
      if (!parsed || !parsed->statement) continue;
      INFO(entry.path().string(), ":", step.line);
      CHECK_EQ(printer::round_trip_fault(*parsed->statement), "");
      // Only a pipe query may have something that SQL cannot say.
      if (step.sql.find('|') == std::string::npos) CHECK(printer::to_sql(*parsed->statement).has_value());
      ++checked;
    }
  }
  CHECK_GT(checked, 3000);
}

TEST_CASE("trees differ by anything but their spelling") {
  CHECK_EQ(outline_of("select (a)+1 b from t -- note"), outline_of("SELECT a + 1 AS b FROM (t)"));
  for (const std::string_view other :
       {"SELECT a + 2 AS b FROM t", "SELECT 1 + a AS b FROM t", "SELECT \"a\" + 1 AS b FROM t",
        "SELECT a + 1.0 AS b FROM t", "SELECT a + 1 FROM t", "SELECT DISTINCT a + 1 AS b FROM t",
        "SELECT a + 1 AS b FROM t SETTINGS x = 1"})
    CHECK_NE(outline_of(other), outline_of("SELECT a + 1 AS b FROM t"));
}

TEST_CASE("a tree that no text gives is reported") {
  ast::Statement statement{ast::PrintTopic{.topic = {"t"}, .as_bytes = true}};
  CHECK(printer::round_trip_fault(statement).starts_with("PRINT t FROM OFFSET 0\nhas "));
  statement.node = ast::PrintTopic{.topic = {"t"}, .from_offset = -1};
  CHECK_EQ(printer::round_trip_fault(statement),
           "PRINT t FROM OFFSET -1\ndoes not parse: expected an offset, found '-'");
}

TEST_CASE("only the parentheses that precedence needs are printed") {
  check_all(printed, {
                         {"SELECT ((a * b) + c), (a + b) * c, a - (b - c), (a - b) - c",
                          "SELECT a * b + c, (a + b) * c, a - (b - c), a - b - c"},
                         {"SELECT (a AND b) AND c, (a AND b) OR c, (a = b) = c",
                          "SELECT (a AND b) AND c, a AND b OR c, (a = b) = c"},
                         {"SELECT a = (NOT b), (a + (NOT b)) * c, (NOT a) IS NULL, (a IS NULL) + 1",
                          "SELECT a = NOT b, (a + NOT b) * c, (NOT a) IS NULL, a IS NULL + 1"},
                         {"((SELECT 1) UNION (SELECT 2 INTERSECT SELECT 3)) EXCEPT (SELECT 4 UNION SELECT 5)",
                          "SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 EXCEPT (SELECT 4 UNION SELECT 5)"},
                     });
}

TEST_CASE("a statement keeps its meaning where another spelling would lose it") {
  check_all(printed,
            {
                {"SELECT -(1), (array)[1], a IN [(SELECT 1)]",
                 R"(SELECT "-"(1), "[]"("array", 1), a IN [ (SELECT 1) ])"},
                {"SELECT 1 FROM t SAMPLE BY 1h FILL((prev), (NULL), prev)",
                 R"(SELECT 1 FROM t SAMPLE BY 1h FILL("prev", (NULL), PREV))"},
                {"SELECT 1 FROM a CROSS JOIN (LATERAL (SELECT 1) JOIN b ON c)",
                 "SELECT 1 FROM a CROSS JOIN (LATERAL (SELECT 1) JOIN b ON c)"},
                {"INSERT INTO t (VALUES (1)) LIMIT 1", "INSERT INTO t (VALUES (1) LIMIT 1)"},
                {"SET 'Auto.Reset' = X'00'", R"(SET 'Auto.Reset' = BLOB E'\\x00')"},
                {"SELECT 1 GROUP BY ROLLUP (a, b)", "SELECT 1 GROUP BY GROUPING SETS ((a, b), a, ())"},
                {"SELECT 1 GROUP BY CUBE ((SELECT 1 GROUP BY CUBE (a)))",
                 "cannot print grouping sets within a key of others"},
            });
}

TEST_CASE("a pipe query is printed as its SELECTs, as far as SQL can say it") {
  check_all(printed, {
                         {"| where a > 1 | stats count by b",
                          "SELECT b AS b, count(*) AS count FROM (SELECT * FROM (SELECT * FROM main) WHERE a "
                          "> 1) GROUP BY 1 ORDER BY 1"},
                         {"| rename a as b", "cannot print the renaming of a field"},
                         {"| fields a*", "cannot print a pattern of fields"},
                         {"| eval A = 1", "cannot print the assignment of a field with capitals"},
                         {"| where `` = 1", "cannot print such a name"},
                         {"| where explode(a)", "cannot print a call that SQL reads in its own way"},
                     });
}

}  // namespace
}  // namespace freshet::test
