#include "catalog/relation.h"

#include <set>

namespace freshet {

std::optional<size_t> Relation::find_column(std::string_view column) const {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (same_name(fields[i].name, column)) return i;
  }
  return std::nullopt;
}

Result<size_t> Relation::column(const ast::Name& column) const {
  if (const auto index = find_column(column.text)) return *index;
  return unknown_column(column.text, column.span, fields);
}

std::string_view kind_name(ast::ObjectKind kind) {
  switch (kind) {
    case ast::ObjectKind::kTable: return "table";
    case ast::ObjectKind::kView: return "view";
    case ast::ObjectKind::kLiveView: return "live view";
    case ast::ObjectKind::kMaterializedView: break;
  }
  return "materialized view";
}

std::string_view partition_name(ast::PartitionUnit unit) {
  constexpr std::array<std::string_view, 6> kNames{"NONE", "HOUR", "DAY", "WEEK", "MONTH", "YEAR"};
  return kNames[static_cast<size_t>(unit)];
}

Error unknown_column(std::string_view name, Span span, std::span<const Field> fields) {
  std::vector<std::string_view> names;
  for (const Field& field : fields) names.emplace_back(field.name);
  return fail(ErrorCode::kNotFound, "Invalid column: ", name, "; it does not exist")
      .at(span)
      .with_hint(did_you_mean(name, names));
}

Status check_distinct_names(std::span<const Field> fields, Span span) {
  std::set<std::string> seen;
  for (const Field& field : fields) {
    if (!seen.insert(fold_name(field.name)).second) {
      return fail(ErrorCode::kInvalid, "duplicate column name ", excerpt(field.name)).at(span);
    }
  }
  return {};
}

}  // namespace freshet
