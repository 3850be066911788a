#include "plan/queries/output_names.h"

namespace freshet {

std::string natural_name(const ast::Expr& expr) {
  if (expr.kind == ast::ExprKind::kCast || expr.kind == ast::ExprKind::kTryCast)
    return natural_name(expr.arguments[0]);
  if (expr.kind == ast::ExprKind::kCall && expr.text == "struct_extract" && expr.arguments.size() == 2)
    return expr.arguments[1].text;
  if (expr.kind == ast::ExprKind::kSubquery && !expr.text.empty()) return expr.text;
  const bool named_call = expr.kind == ast::ExprKind::kCall && expr.text[0] >= 'a' && expr.text[0] <= 'z';
  return expr.kind == ast::ExprKind::kColumn || named_call ? expr.text : "column";
}

std::string OutputNamer::name_of(const ast::Expr& expr, const std::optional<ast::Name>& alias,
                                 const Expression& bound) {
  if (is_ksql(context_)) return ksql_name(expr, alias, bound);
  if (alias) return alias->text;
  if (expr.kind != ast::ExprKind::kColumn) return unused_name(natural_name(expr));
  return bound.is_column() ? scope_.fields[bound.index].name : expr.text;
}

std::string OutputNamer::name_of(const SelectState::Output& starred) const {
  const auto& [name, value] = starred;
  return is_ksql(context_) && value.is_column() ? joined_name(value.index, name) : name;
}

// In a join, ksqlDB puts the table's name before the column's.
std::string OutputNamer::joined_name(size_t field, const std::string& name) const {
  const bool is_joined = field < scope_.origins.size() && !scope_.origins[field].table.empty();
  return is_joined ? concat(upper_name(scope_.origins[field].table), '_', name) : name;
}

std::string OutputNamer::ksql_name(const ast::Expr& expr, const std::optional<ast::Name>& alias,
                                   const Expression& bound) {
  if (alias) return alias->quoted ? alias->text : upper_name(alias->text);
  const ast::Expr& named = expr.kind == ast::ExprKind::kCall && expr.text == "->" ? expr.arguments[1] : expr;
  if (named.kind != ast::ExprKind::kColumn) return concat("KSQL_COL_", last_suffix_["KSQL_COL_"]++);
  const std::string name = named.quoted ? named.text : upper_name(named.text);
  const bool is_shared = bound.is_column() && !scope_.find(nullptr, name, {});
  return is_shared ? joined_name(bound.index, name) : name;
}

// Numbers a made-up name that is taken (sum, sum1), so that rows can become objects and tables.
std::string OutputNamer::unused_name(const std::string& stem) {
  const auto taken = [&](const std::string& name) {
    return std::ranges::any_of(outputs_, [&](const auto& output) { return same_name(output.name, name); }) ||
           std::ranges::any_of(
               items_, [&](const auto& item) { return item.alias && same_name(item.alias->text, name); });
  };
  std::string name = stem;
  while (taken(name)) name = concat(stem, ++last_suffix_[stem]);
  return name;
}

}  // namespace freshet
