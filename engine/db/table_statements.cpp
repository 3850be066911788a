// CREATE TABLE and DROP.
#include "column/dictionary.h"
#include "db/execution.h"
#include "plan/query_binder.h"

namespace freshet {
namespace {

Status check_supported(const ast::CreateTable& statement) {
  if (!statement.keys.empty()) {
    return fail(ErrorCode::kUnsupported, "PRIMARY KEY and UNIQUE are not supported")
        .at(statement.keys[0].span)
        .with_hint("DEDUP UPSERT KEYS(...) keeps one row for each timestamp and key");
  }
  if (statement.ttl) return fail(ErrorCode::kUnsupported, "TTL is not supported").at(statement.ttl->span);
  return {};
}

Result<std::optional<size_t>> find_time_column(const std::optional<ast::Name>& name,
                                               std::span<const Field> fields) {
  if (!name) return std::nullopt;
  const auto field =
      std::ranges::find_if(fields, [&](const Field& other) { return same_name(other.name, name->text); });
  if (field == fields.end()) return unknown_column(name->text, name->span, fields);
  if (field->type.id() == TypeId::kTimestamp) return static_cast<size_t>(field - fields.begin());
  return fail(ErrorCode::kInvalid, "the designated timestamp must be a TIMESTAMP, not ", field->type.name())
      .at(name->span);
}

Status set_rules(Execution& run, Relation& table, size_t index, const ast::ColumnDefinition& column) {
  ColumnRules& rules = table.rules[index];
  rules.not_null = rules.not_null || column.not_null;
  if (!column.default_value) return {};
  TRY_ASSIGN(Expression value, bind_standalone(run.binding, *column.default_value, "DEFAULT"));
  TRY_ASSIGN(value, convert(run.binding, std::move(value), value_type(table.fields[index].type),
                            CastContext::kAssignment));
  if (value.is_uniform()) TRY(evaluate_once(run.runtime, value));
  value.move_to({});
  rules.default_value = std::move(value);
  rules.default_sql = text_at(run.text, column.default_value->span);
  return {};
}

Status set_layout(Relation& table, const ast::CreateTable& statement) {
  if (statement.partition_by) table.partition_by = statement.partition_by->unit;
  const bool partitioned = table.partition_by != ast::PartitionUnit::kNone;
  if (partitioned && !table.time_column) {
    return fail(ErrorCode::kInvalid, "PARTITION BY needs a designated timestamp")
        .at(statement.partition_by->span)
        .with_hint("write TIMESTAMP(column) before it");
  }
  table.wal = statement.wal.value_or(partitioned);
  if (table.wal && !partitioned)
    return fail(ErrorCode::kInvalid, "a WAL table must be partitioned").at(statement.wal_span);
  if (statement.dedup_keys.empty()) return {};
  const Span span = statement.dedup_keys[0].span;
  if (!table.wal) {
    return fail(ErrorCode::kInvalid, "DEDUP needs a WAL table")
        .at(span)
        .with_hint("write TIMESTAMP(column) PARTITION BY DAY before it");
  }
  for (const ast::Name& name : statement.dedup_keys) {
    TRY_ASSIGN(const size_t column, table.column(name));
    if (std::ranges::count(table.dedup_keys, column) == 0) table.dedup_keys.push_back(column);
  }
  if (std::ranges::count(table.dedup_keys, table.time_column) != 0) return {};
  return fail(ErrorCode::kInvalid, "DEDUP UPSERT KEYS must include the designated timestamp").at(span);
}

}  // namespace

std::shared_ptr<Relation> make_table(Memory& memory, std::string name, std::vector<Field> fields,
                                     std::optional<size_t> time_column) {
  for (Field& field : fields) {
    if (field.type.id() == TypeId::kSymbol) field.type = Type::symbol(std::make_shared<Dictionary>(memory));
    if (field.type.id() == TypeId::kNull) field.type = TypeId::kText;
  }
  auto table = std::make_shared<Relation>();
  table->name = std::move(name);
  table->rows = RowSet(memory, RowShape::of(types_of(fields), time_column));
  table->rules.resize(fields.size());
  table->fields = std::move(fields);
  table->time_column = time_column;
  if (time_column) table->rules[*time_column].not_null = true;
  return table;
}

Status execute(Execution& run, const ast::CreateTable& statement) {
  const Catalog& catalog = run.database.catalog();
  if (const auto existing = catalog.find(statement.name.name.text); existing && statement.if_not_exists) {
    run.session.notify(concat(kind_name(existing->kind), " ", excerpt(existing->name),
                              " already exists, and is left as it is"));
    return {};
  }
  TRY(catalog.check_free(statement.name));
  TRY(check_supported(statement));
  std::optional<Plan> rows;
  std::vector<Field> fields;
  if (statement.query) {
    TRY_ASSIGN(rows, bind_query(run.binding, *statement.query));
    fields = rows->fields;
    TRY(check_stored_fields(fields, statement.query->span));
  }
  std::vector<Span> spans;
  for (const ast::ColumnDefinition& column : statement.columns) {
    TRY_ASSIGN(Type type, bind_type(run.binding, column.type));
    fields.push_back({column.name.text, std::move(type)});
    spans.push_back(column.name.span);
  }
  TRY(check_stored_fields(fields, {}, spans));
  TRY_ASSIGN(const auto time_column, find_time_column(statement.timestamp, fields));
  auto table = make_table(run.database.memory(), statement.name.name.text, std::move(fields), time_column);
  for (size_t i = 0; i < statement.columns.size(); ++i) TRY(set_rules(run, *table, i, statement.columns[i]));
  TRY(set_layout(*table, statement));
  if (rows) TRY(fill_table(run, table, std::move(*rows)));

  if (std::ranges::any_of(statement.columns,
                          [](const auto& column) { return column.symbol_options.known(); })) {
    run.session.notify("CAPACITY, CACHE and INDEX have no effect: a SYMBOL's dictionary grows as needed");
  }
  if (statement.owner) run.session.notify("OWNED BY has no effect: there are no users");
  run.database.add(std::move(table));
  return {};
}

Status execute(Execution& run, const ast::Drop& statement) {
  const auto relation = run.database.catalog().get(statement.name, statement.kind);
  if (!relation) {
    if (!statement.if_exists || relation.error().code() != ErrorCode::kNotFound)
      return Error(relation.error());
    run.session.notify(relation.error().message());
    return {};
  }
  std::vector<std::shared_ptr<Relation>> dependents;
  for (const auto& view : run.database.views()) {
    if (&view->source() == relation->get()) dependents.push_back(view->definition().output);
  }
  for (const auto& dependent : dependents) {
    run.session.notify(concat(
        "live view ", excerpt(dependent->name),
        statement.cascade ? " is dropped too" : " is now invalid: it keeps its rows, and gets no more"));
    if (statement.cascade) run.database.drop(*dependent);
  }
  run.database.drop(**relation);
  return {};
}

}  // namespace freshet
