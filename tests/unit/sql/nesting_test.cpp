#include <algorithm>
#include <array>

#include "printer/printer.h"
#include "sql/support.h"

namespace freshet::test {
namespace {

constexpr std::string_view kTooDeep = "the statement is nested more than 200 levels deep";

std::string repeat(std::string_view text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

std::string outcome(std::string_view text) {
  const auto parsed = parse_statement(text);
  return parsed ? "parsed" : parsed.error().message();
}

size_t height(const ast::Expr& node) {
  size_t below = 0;
  for (const ast::Expr& argument : node.arguments) below = std::max(below, height(argument));
  return below + 1;
}

// A statement in which `open` and `close` repeat around the middle.
struct Shape {
  std::string_view start;
  std::string_view open;
  std::string_view middle;
  std::string_view close;

  std::string nested(size_t times) const {
    return concat(start, repeat(open, times), middle, repeat(close, times));
  }
};

constexpr auto kShapes = std::to_array<Shape>({
    {"SELECT ", "(", "1", ")"},
    {"SELECT ", "NOT ", "a", ""},
    {"SELECT ", "- ", "a", ""},
    {"SELECT ", "+ ", "a", ""},
    {"SELECT ", "", "a", " + 1"},
    {"SELECT ", "", "a", "::int"},
    {"SELECT ", "", "a", " IS NULL"},
    {"SELECT ", "", "a", " NOT IN (1)"},
    {"SELECT ", "", "a", " AT TIME ZONE z"},
    {"SELECT ", "a IN (", "1", ")"},
    {"SELECT ", "f(", "1", ")"},
    {"SELECT ", "a * (b + ", "1", ")"},
    {"SELECT ", R"("*"(a, "+"(b, )", "1", "))"},
    {"SELECT ", "", "a", " IS TRUE"},
    {"SELECT ", "", "a", "[1].b"},
    {"SELECT ", "f(a => ", "1", ")"},
    {"SELECT ", "trim(a FROM ", "b", ")"},
    {"SELECT ", "f() FILTER (WHERE ", "a", ")"},
    {"SELECT ", "f(a ORDER BY ", "a", ")"},
    {"SELECT ", "f() OVER (ORDER BY ", "a", ")"},
    {"SELECT ", "f() OVER (ROWS ", "1", " PRECEDING)"},
    {"SELECT ", "CASE WHEN a THEN ", "1", " END"},
    {"SELECT ", "CAST(", "1", " AS int)"},
    {"SELECT a::", "Nullable(", "int", ")"},
    {"SELECT a::", "", "int", "[]"},
    {"SELECT ", "(SELECT ", "1", ")"},
    {"SELECT ", "EXISTS (SELECT ", "1", ")"},
    {"", "(", "SELECT 1", ")"},
    {"", "(", "SELECT 1", " LIMIT 1)"},
    {"", "WITH a AS (", "SELECT 1", ") SELECT 1"},
    {"", "", "SELECT 1", " UNION SELECT 1"},
    {"", "", "SELECT 1", " INTERSECT SELECT 1"},
    {"", "SELECT 1 UNION (", "SELECT 1", ")"},
    {"SELECT 1 FROM ", "(SELECT 1 FROM ", "t", ")"},
    {"SELECT 1 FROM ", "(", "t", ")"},
    {"SELECT 1 FROM ", "", "t", ", t"},
    {"SELECT 1 FROM ", "", "t", " JOIN t ON a"},
    {"SELECT 1 FROM ", "t CROSS JOIN (", "t", ")"},
    {"SELECT 1 FROM ", "f((SELECT 1 FROM ", "t", "))"},
});

TEST_CASE("every rule that recurses or chains is limited") {
  for (const Shape& shape : kShapes) {
    INFO(shape.nested(2));
    CHECK_EQ(outcome(shape.nested(40)), "parsed");
    CHECK_EQ(outcome(shape.nested(kMaxNesting + 1)), std::string(kTooDeep));
    CHECK_EQ(outcome(shape.nested(20000)), std::string(kTooDeep));
  }
}

TEST_CASE("the deepest tree of each shape can be printed and parsed again") {
  for (const Shape& shape : kShapes) {
    INFO(shape.nested(2));
    size_t times = 0;
    for (size_t step = 128; step > 0; step /= 2)
      times += parse_statement(shape.nested(times + step)) ? step : 0;
    const ast::Statement deepest = *parse_statement(shape.nested(times))->statement;
    CHECK(printer::to_sql(deepest).has_value());
    CHECK_EQ(printer::round_trip_fault(deepest), "");
  }
}

TEST_CASE("a type in a string adds to the depth of its cast") {
  const std::string cast = concat("CAST(a, '", repeat("Array(", 150), "Int8", repeat(")", 150), "')");
  CHECK_EQ(outcome("SELECT " + cast), "parsed");
  CHECK_EQ(outcome(concat("SELECT ", cast, repeat("+1", 150))), std::string(kTooDeep));
}

TEST_CASE("a chain may be exactly as deep as the limit") {
  const auto deepest = parse_expression("1" + repeat("+1", kMaxNesting - 1));
  REQUIRE(deepest.has_value());
  CHECK_EQ(height(*deepest), kMaxNesting);
  CHECK_EQ(expression_tree("1" + repeat("+1", kMaxNesting)), std::string(kTooDeep));
}

TEST_CASE("chains inside chains add up, and chains side by side do not") {
  const std::string tail = repeat("+1", 150);
  CHECK_EQ(outcome(concat("SELECT (1", tail, ')', tail)), std::string(kTooDeep));
  CHECK_EQ(outcome(concat("SELECT 1 + f(1", tail, ')', tail)), std::string(kTooDeep));
  CHECK_EQ(outcome(concat("SELECT (SELECT 1", tail, ')', tail)), std::string(kTooDeep));
  CHECK_EQ(outcome(concat("SELECT (1", tail, ") * (1", tail, ')')), "parsed");
}

TEST_CASE("lists are as long as they like") {
  constexpr size_t kTerms = 5000;
  CHECK_EQ(parse_expression("a" + repeat(" AND a", kTerms))->arguments.size(), kTerms + 1);
  CHECK_EQ(parse_expression("a" + repeat(" OR a = 1 AND b", kTerms))->arguments.size(), kTerms + 1);
  CHECK_EQ(parse_expression("a IN (1" + repeat(", 1", kTerms) + ")")->arguments.size(), kTerms + 2);
  const auto insert = parse_as<ast::Insert>("INSERT INTO t VALUES (0, '')" + repeat(", (-1.5, 'a')", 100000));
  CHECK_EQ(std::get<ast::Values>(insert.query->body).rows.size(), 100001);
}

}  // namespace
}  // namespace freshet::test
