#include "plan/expressions/scope.h"

namespace freshet {

bool Scope::has_table(std::string_view name) const {
  return same_name(name, table) ||
         std::ranges::any_of(origins, [&](const Origin& other) { return same_name(name, other.table); });
}

Status Scope::check_table(const ast::QualifiedName* qualifier) const {
  if (qualifier == nullptr) return {};
  TRY(check_schema(*qualifier));
  if (has_table(qualifier->name.text)) return {};
  std::vector<std::string_view> names;
  names.reserve(origins.size());
  for (const Origin& other : origins) names.emplace_back(other.table);
  return fail(ErrorCode::kNotFound, "there is no table ", excerpt(qualifier->name.text), " in FROM")
      .at(qualifier->span)
      .with_hint(table.empty() ? did_you_mean(qualifier->name.text, names)
                               : concat("did you mean '", table, "'?"));
}

Result<std::optional<size_t>> Scope::find(const ast::QualifiedName* qualifier, std::string_view name,
                                          Span span, bool leftmost_wins) const {
  std::optional<size_t> found;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!same_name(fields[i].name, name)) continue;
    if (qualifier != nullptr ? !same_name(origin(i).table, qualifier->name.text) : origin(i).merged) continue;
    if (found) {
      const std::string first = origin(*found).table;
      const std::string second = origin(i).table;
      const bool apart = first != second && !first.empty() && !second.empty();
      if (apart && leftmost_wins) continue;
      return fail(ErrorCode::kInvalid, "column ", excerpt(name), " is ambiguous")
          .at(span)
          .with_hint(apart ? concat("write ", first, '.', name, " or ", second, '.', name) : "");
    }
    found = i;
  }
  return found;
}

std::vector<size_t> Scope::star(const ast::QualifiedName* qualifier) const {
  if (qualifier == nullptr && !origins.empty()) return listed;
  std::vector<size_t> chosen;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (std::ranges::count(hidden, i) != 0) continue;
    if (qualifier == nullptr || same_name(origin(i).table, qualifier->name.text)) chosen.push_back(i);
  }
  return chosen;
}

bool Scope::is_time(const Expression& key) const {
  return time_key ? key == *time_key : key.is_column() && key.index == time_column;
}

Result<Scope> Scope::joined(const Scope& left, const Scope& right, Span span) {
  Scope both{.subqueries = left.subqueries};
  for (const Scope* side : {&left, &right}) {
    for (const size_t field : side->star(nullptr)) both.listed.push_back(both.fields.size() + field);
    for (const size_t field : side->hidden) both.hidden.push_back(both.fields.size() + field);
    for (size_t i = 0; i < side->fields.size(); ++i) {
      both.fields.push_back(side->fields[i]);
      const std::string& name = both.origins.emplace_back(side->origin(i)).table;
      if (side == &right && !name.empty() && left.has_table(name)) {
        return fail(ErrorCode::kInvalid, "FROM has two tables called ", excerpt(name))
            .at(span)
            .with_hint("give one an alias");
      }
    }
  }
  return both;
}

}  // namespace freshet
