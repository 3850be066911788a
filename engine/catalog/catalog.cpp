#include "catalog/catalog.h"

namespace freshet {

Status check_schema(const ast::QualifiedName& name) {
  const std::string schema = fold_name(name.schema.text);
  if (schema.empty() || schema == "public" || schema == "main" || schema == "default") return {};
  return fail(ErrorCode::kNotFound, "schema does not exist: ", excerpt(name.schema.text))
      .at(name.schema.span);
}

SystemTable SystemTable::shown_to_all() && {
  shows = [](const Access& /*access*/, std::span<const Value> /*row*/) { return true; };
  return std::move(*this);
}

SystemTable SystemTable::shown_with(std::string_view relation_field, std::string_view column_field) && {
  const auto place_of = [&](std::string_view field) {
    return static_cast<size_t>(std::ranges::find(fields, field, &Field::name) - fields.begin());
  };
  shows = [relation = place_of(relation_field), column = place_of(column_field)](const Access& access,
                                                                                 std::span<const Value> row) {
    return !row[relation].is_null() &&
           access.sees(row[relation].as_text(), column < row.size() ? row[column].as_text() : "");
  };
  return std::move(*this);
}

std::shared_ptr<Relation> Catalog::find(std::string_view name) const {
  const auto found = relations_.find(fold_name(name));
  return found == relations_.end() ? nullptr : found->second;
}

Result<std::shared_ptr<Relation>> Catalog::get(const ast::QualifiedName& name) const {
  const bool is_plain = check_schema(name).has_value();
  if (auto relation = is_plain ? find(name.name.text) : nullptr) return relation;
  if (find_system_table(name) != nullptr) {
    return fail(ErrorCode::kInvalid, excerpt(name.name.text), " is a system table, which can only be read")
        .at(name.span);
  }
  const std::string text = is_plain ? name.name.text : concat(name.schema.text, '.', name.name.text);
  const auto is_in_schema = [&](const auto& table) {
    return table.first.starts_with(fold_name(name.schema.text) + '.');
  };
  if (!same_name(name.schema.text, "pg_catalog") && std::ranges::none_of(system_tables_, is_in_schema))
    TRY(check_schema(name));
  std::vector<std::string_view> names;
  for (const auto& [folded, relation] : relations_) {
    if (!is_inner_table(*relation)) names.emplace_back(relation->name);
  }
  for (const auto& [folded, table] : system_tables_) names.emplace_back(table.name);
  return fail(ErrorCode::kNotFound, "table does not exist: ", excerpt(text))
      .at(name.span)
      .with_hint(did_you_mean(text, names));
}

Result<std::shared_ptr<Relation>> Catalog::get(const ast::QualifiedName& name, ast::ObjectKind kind) const {
  TRY(check_schema(name));
  auto relation = get(name);
  if (!relation) {
    if (relation.error().code() != ErrorCode::kNotFound) return relation;
    return fail(ErrorCode::kNotFound, kind_name(kind), " does not exist: ", excerpt(name.name.text))
        .at(name.span)
        .with_hint(relation.error().hint());
  }
  const ast::ObjectKind actual = (*relation)->kind;
  if (actual == kind ||
      (kind == ast::ObjectKind::kTable && (!(*relation)->target.empty() || (*relation)->stream)) ||
      (kind == ast::ObjectKind::kView && actual != ast::ObjectKind::kTable))
    return relation;
  return fail(ErrorCode::kInvalid, kind_name(kind), " name expected, but ", excerpt((*relation)->name),
              " is a ", kind_name(actual))
      .at(name.span);
}

Status Catalog::check_free(const ast::QualifiedName& name, bool may_be_inner) const {
  TRY(check_schema(name));
  const std::string& text = name.name.text;
  if (text.empty() || text.find('\0') != std::string::npos || !is_valid_utf8(text)) {
    return fail(ErrorCode::kInvalid, "invalid name ", excerpt(text)).at(name.span);
  }
  if (!may_be_inner && (fold_name(text).starts_with(kInnerTablePrefix) || is_helper_name(fold_name(text))))
    return fail(ErrorCode::kInvalid, "the name ", excerpt(text), " is reserved").at(name.span);
  if (!find(text)) return {};
  return fail(ErrorCode::kExists, "table or view with the requested name already exists: ", excerpt(text))
      .at(name.span);
}

void Catalog::add(std::shared_ptr<Relation> relation) {
  const std::string key = fold_name(relation->name);
  remove(key);
  relation->listed = true;
  if (relation->stream) streams_[key] = relation;
  if (!relation->target.empty()) writers_[key] = relation;
  if (relation->ttl.count != 0 || relation->has_row_ttl()) expiring_[key] = relation;
  relations_[key] = std::move(relation);
}

void Catalog::remove(std::string_view name) {
  const std::string key = fold_name(name);
  for (Relations* part : {&streams_, &writers_, &expiring_, &relations_}) part->erase(key);
  ++version_;
}

void Catalog::add_system_table(SystemTable table) {
  const std::string key = table.name;
  system_tables_[key] = std::move(table);
}

const SystemTable* Catalog::find_system_table(std::string_view name) const {
  const auto found = system_tables_.find(fold_name(name));
  return found == system_tables_.end() ? nullptr : &found->second;
}

const SystemTable* Catalog::find_system_table(const ast::QualifiedName& name) const {
  if (same_name(name.schema.text, "pg_catalog")) return find_system_table(name.name.text);
  if (!check_schema(name)) return find_system_table(concat(name.schema.text, '.', name.name.text));
  return find(name.name.text) ? nullptr : find_system_table(name.name.text);
}

void Catalog::add_system_function(std::string name, SystemFunction function) {
  system_functions_[std::move(name)] = std::move(function);
}

const SystemFunction* Catalog::find_system_function(std::string_view name) const {
  const auto found = system_functions_.find(name);
  return found == system_functions_.end() ? nullptr : &found->second;
}

std::shared_ptr<Relation> Catalog::find_hypertable(int64_t id) const {
  for (const auto& [name, relation] : relations_) {
    if (relation->hypertable && relation->hypertable->id == id) return relation;
  }
  return nullptr;
}

int32_t Catalog::unused_hypertable_id() const {
  int32_t last = 0;
  for (const auto& [name, relation] : relations_)
    last = std::max(last, relation->hypertable.value_or(Hypertable()).id);
  return last + 1;
}

}  // namespace freshet
