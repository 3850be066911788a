#include "printer/printer.h"

#include <algorithm>

#include "printer/writer.h"
#include "sql/parser.h"

namespace freshet::printer {
namespace {

bool is_too_deep(std::string_view sql) {
  if (sql.size() < kMaxNesting) return false;
  const auto parsed = parse_statement(sql);
  return !parsed && parsed.error().message().starts_with("the statement is nested");
}

}  // namespace

Result<std::string> to_sql(const ast::Statement& statement) {
  Writer out{statement.dialect};
  out << statement;
  if (is_too_deep(out.text)) {
    out = {.dialect = statement.dialect, .is_shallow = true};
    out << statement;
    if ((out.is_pipe || out.has_grouping_sets) && is_too_deep(out.text)) out.obstacle = "so many levels";
  }
  if (!out.obstacle.empty()) return fail(ErrorCode::kUnsupported, "cannot print ", out.obstacle);
  return std::move(out.text);
}

std::string round_trip_fault(const ast::Statement& statement) {
  constexpr size_t kContext = 100;
  const Result<std::string> sql = to_sql(statement);
  if (!sql) return {};
  const auto parsed = parse_statement(*sql);
  if (!parsed) return concat(*sql, "\ndoes not parse: ", parsed.error().message());
  const std::string before = outline(statement);
  const std::string after = outline(*parsed->statement);
  if (before == after) return {};
  const auto alike = static_cast<size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  const size_t begin = alike - std::min(alike, kContext);
  return concat(*sql, "\nhas ", after.substr(begin, 2 * kContext), "\nfor ",
                before.substr(begin, 2 * kContext));
}

}  // namespace freshet::printer
