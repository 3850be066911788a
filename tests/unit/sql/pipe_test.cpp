#include "sql/support.h"

namespace freshet::test {
namespace {

// The condition of a query's last command.
std::string condition_of(std::string_view text) {
  const auto query = parse_as<ast::Query>(text);
  const std::optional<ast::Expr>& where = std::get<ast::Select>(query.body).where;
  return where ? print(*where) : "none";
}

TEST_CASE("a pipe query's expressions become those of SQL") {
  check_all(condition_of,
            {
                {"| where true() or False or null", "(OR TRUE FALSE NULL)"},
                {"| where min(a, 1e+3) < max(a)", "(< (least a real:1e+3) max(a))"},
                {"| where max(a + 1) -- it's; a comment\n > 2", "(> (greatest (+ a 1)) 2)"},
                {"| from logs where a", "a"},
                {"| search NOT (a=1 OR b=2)", "(search_not (OR (search= a '1') (search= b '2')))"},
                {"| earliest=17.5", "(>= _time (to_timestamp (CAST '17.5' double)))"},
            });
}

TEST_CASE("leading terms need no command, and may name the index") {
  CHECK_EQ(query_tree("| index=web AND a=1"), "select[*] from[{select[*] from[web]}] where[(search= a '1')]");
}

TEST_CASE("a span may follow a field that groups") {
  CHECK_EQ(query_tree("| stats count by a span=10"),
           "select[(bin a 10):a (count *):count] from[{select[*] from[main]}] group[1] order[1]");
  CHECK_EQ(query_tree("| timechart count by a span=1h"), query_tree("| timechart span=1h count by a"));
}

TEST_CASE("a pipe query's errors say what is wrong") {
  check_all(error_of,
            {
                {"| where if(a, 1)", "if() takes a condition and two results @if(a, 1)"},
                {"| where case(a)", "case() takes conditions, each with its result @case(a)"},
                {"| where coalesce()", "coalesce() takes values @coalesce()"},
                {"| where avg(a, b)", "expected one field in the parentheses, found '(' @("},
                {"| where (a and b) in (1)", "IN, LIKE and BETWEEN take a value, not a condition @a and b"},
                {"| where a = 'b", "unterminated string @'"},
                {"| where a = 1e999", "invalid number '1e999' @1e999"},
                {"| bin a span=1.2.3", "invalid number '1.2.3' @1.2.3"},
                {"| bin a", "expected span=, as in span=5m, found the end of the query @"},
                {"| head 1.5", "expected a whole number, found '1.5' @1.5"},
                {"| head | | head", "expected a command, found '|' @|"},
            });
}

TEST_CASE("a pipe query cannot make a huge tree of a short text") {
  CHECK_EQ(query_tree(concat("| where ", std::string(60, '('), 'a', std::string(60, ')'))),
           "an expression is nested more than 50 deep");
  CHECK_EQ(query_tree(concat("| where f(", std::string(200, 'a'), ") in (1, 2)")),
           "the expression before IN is too long");
}

}  // namespace
}  // namespace freshet::test
