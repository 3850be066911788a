#include "catalog/relation.h"

#include <set>

#include "base/limits.h"
#include "column/dictionary.h"
#include "storage/key_index.h"

namespace freshet {

std::span<const Field> Relation::shown_fields() const {
  std::span<const Field> shown = fields;
  while (kind == ast::ObjectKind::kMaterializedView && !stream && !shown.empty() &&
         shown.back().name.starts_with(kHiddenColumnPrefix))
    shown = shown.first(shown.size() - 1);
  return shown;
}

RowShape Relation::shape() const {
  RowShape stored = RowShape::of(types_of(fields), time_column);
  if (partition_by != ast::PartitionUnit::kNone)
    stored.partitions =
        *Buckets::make(length_of(partition_by), partition_by == ast::PartitionUnit::kWeek ? kFirstMonday : 0);
  return stored;
}

void Relation::forget_uncommitted_symbols() const {
  for (const Field& field : fields) {
    if (field.type.id() == TypeId::kSymbol)
      field.type.dictionary().truncate(field.type.dictionary().committed_size());
  }
}

void Relation::renew_indexes() {
  const auto renew = [&](std::shared_ptr<KeyIndex>& index) {
    if (index) index = std::make_shared<KeyIndex>(rows.memory(), time_column.has_value());
  };
  for (UniqueKey& key : keys) renew(key.index);
  if (engine) renew(engine->index);
}

std::set<std::string> Relation::own_names() const {
  std::set<std::string> names{fold_name(name)};
  if (same_name(target, concat(kInnerTablePrefix, name))) names.insert(fold_name(target));
  if (has_role(StreamInfo::Role::kTable))
    names.insert(fold_name(helper_name(StreamInfo::Role::kRecords, name)));
  return names;
}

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

Result<std::vector<size_t>> Relation::columns(std::span<const ast::Name> names) const {
  std::vector<size_t> indexes;
  for (const ast::Name& named : names) {
    TRY_ASSIGN(const size_t index, column(named));
    if (std::ranges::count(indexes, index) != 0) {
      return fail(ErrorCode::kInvalid, "column ", excerpt(named.text), " is named twice").at(named.span);
    }
    indexes.push_back(index);
  }
  for (size_t i = 0; names.empty() && i < fields.size(); ++i) indexes.push_back(i);
  return indexes;
}

Result<std::vector<size_t>> Relation::written_columns(std::span<const ast::Name> names) const {
  TRY_ASSIGN(std::vector<size_t> indexes, columns(names));
  for (size_t i = 0; i < names.size(); ++i) {
    if (rules[indexes[i]].materialized)
      return fail(ErrorCode::kInvalid, "column ", excerpt(names[i].text),
                  " is MATERIALIZED, and cannot be written")
          .at(names[i].span);
  }
  const size_t writable = stream ? stream->visible : fields.size();
  std::erase_if(indexes, [&](size_t index) {
    return rules[index].materialized || (names.empty() && index >= writable);
  });
  return indexes;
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

Interval length_of(ast::PartitionUnit unit) {
  constexpr std::array<Interval, 6> kLengths{
      {{}, {.micros = kMicrosPerHour}, {.days = 1}, {.days = 7}, {.months = 1}, {.months = 12}}};
  return kLengths[static_cast<size_t>(unit)];
}

Error unknown_column(std::string_view name, Span span, std::span<const Field> fields) {
  std::vector<std::string_view> names;
  for (const Field& field : fields) names.emplace_back(field.name);
  return fail(ErrorCode::kNotFound, "Invalid column: ", name, "; it does not exist")
      .at(span)
      .with_hint(did_you_mean(name, names));
}

Status check_stored_fields(std::span<const Field> fields, Span whole, std::span<const Span> spans) {
  if (fields.size() > kMostColumns)
    return past_limit("a table or a view may have", kMostColumns, "columns").at(whole);
  std::set<std::string> seen;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (seen.insert(fold_name(fields[i].name)).second) continue;
    return fail(ErrorCode::kInvalid, "duplicate column name ", excerpt(fields[i].name))
        .at(i < spans.size() ? spans[i] : whole);
  }
  return {};
}

}  // namespace freshet
