// CREATE TABLE.
#include "db/continuous/hypertables.h"
#include "db/execution.h"
#include "db/tables/engine_definition.h"
#include "db/tables/partition_ttl.h"
#include "db/tables/table_definition.h"
#include "plan/expressions/nullability.h"
#include "plan/expressions/type_binder.h"
#include "plan/queries/query_binder.h"
#include "sql/parser.h"

namespace freshet {
namespace {

Result<std::optional<size_t>> find_time_column(const std::optional<ast::Name>& name,
                                               std::span<const Field> fields) {
  if (!name) return std::nullopt;
  const auto field =
      std::ranges::find_if(fields, [&](const Field& other) { return same_name(other.name, name->text); });
  if (field == fields.end()) return unknown_column(name->text, name->span, fields);
  if (TimeScale::suits(field->type)) return static_cast<size_t>(field - fields.begin());
  return fail(ErrorCode::kInvalid, "the designated timestamp must be a TIMESTAMP, not ", field->type.name())
      .at(name->span);
}

Result<std::shared_ptr<Relation>> define_plain_table(Execution& run, const ast::CreateTable& statement,
                                                     std::vector<Field> fields) {
  TRY_ASSIGN(const auto time_column, find_time_column(statement.timestamp, fields));
  const ast::Partitioning partitioning = statement.partition_by.value_or(ast::Partitioning{});
  const bool partitioned = partitioning.unit != ast::PartitionUnit::kNone;
  if (partitioned && !time_column) {
    return fail(ErrorCode::kInvalid, "PARTITION BY needs a designated timestamp")
        .at(partitioning.span)
        .with_hint("write TIMESTAMP(column) before it");
  }
  auto table = make_table(run.database.store(), statement.name.name.text, std::move(fields), time_column,
                          partitioning.unit);
  for (size_t i = 0; i < statement.columns.size(); ++i) {
    TRY_ASSIGN(table->rules[i],
               bind_rules(run.binding, statement.columns[i], table->fields[i].type, run.text));
    if (i == time_column) table->rules[i].not_null = true;
  }
  for (const ast::KeyConstraint& key : statement.keys) TRY(bind_key(*table, key, run.binding));
  table->wal = statement.wal.value_or(partitioned);
  if (table->wal && !partitioned)
    return fail(ErrorCode::kInvalid, "a WAL table must be partitioned").at(statement.wal_span);
  TRY_ASSIGN(table->dedup_keys, bind_dedup_keys(*table, statement.dedup_keys));
  if (statement.ttl) {
    TRY_ASSIGN(table->ttl, bind_ttl(*table, *statement.ttl));
  }
  TRY(apply_table_options(run.binding, *table, statement.options));
  return table;
}

// The other table's definition, but with any engine that the statement has. That takes the keys it lacks.
std::string sql_like(const Relation& other, const ast::CreateTable& statement, std::string_view text) {
  if (!statement.engine) {
    Relation copy = other;
    copy.name = statement.name.name.text;
    for (UniqueKey& key : copy.keys) key.name = usual_name(copy, key);
    return table_sql(copy);
  }
  const ast::Engine& engine = *statement.engine;
  std::string sql = concat("CREATE TABLE ", quote(statement.name.name.text, '\''), ' ',
                           engine_columns_sql(other), ' ', text_at(text, engine.span));
  if (!other.engine || !fold_name(engine.name.text).ends_with("mergetree")) return sql;
  const TableEngine::Clauses& clauses = other.engine->clauses;
  if (!engine.partition_by && !clauses.partition_by.empty())
    sql += concat(" PARTITION BY ", clauses.partition_by);
  if (!engine.order_by && !engine.primary_key && !clauses.order_by.empty())
    sql += concat(" ORDER BY ", clauses.order_by);
  return sql;
}

// CREATE TABLE ... AS another.
Result<std::shared_ptr<Relation>> define_like(Execution& run, const ast::CreateTable& statement) {
  TRY_ASSIGN(const auto other, run.database.catalog().get(*statement.like));
  if (other->kind != ast::ObjectKind::kTable && !statement.engine)
    return define_plain_table(run, statement, other->fields);
  const std::string sql = sql_like(*other, statement, run.text);
  Execution inner(run.session, sql);
  inner.runtime.environment = run.runtime.environment;
  auto table = parse_statement(sql).and_then([&](const ParsedStatement& parsed) {
    inner.binding.dialect = parsed.statement->dialect.value_or(ast::Dialect::kStandard);
    ast::CreateTable copy = std::get<ast::CreateTable>(parsed.statement->node);
    if (copy.engine)
      copy.engine->allows_dimensions = !statement.engine || statement.engine->allows_dimensions;
    return define_table(inner, copy, nullptr);
  });
  run.binding.notices.merge(inner.binding.notices);
  if (table) return table;
  return Error(table.error().code(), table.error().message(), statement.like->span)
      .with_hint(table.error().hint());
}

}  // namespace

Result<std::shared_ptr<Relation>> define_table(Execution& run, const ast::CreateTable& statement,
                                               const Plan* query) {
  if (statement.like) return define_like(run, statement);
  std::vector<Field> fields = statement.columns.empty() ? query->fields : std::vector<Field>();
  std::vector<Span> spans;
  for (const ast::ColumnDefinition& column : statement.columns) {
    TRY_ASSIGN(Type type, bind_type(run.binding, column.type));
    fields.push_back({column.name.text, std::move(type)});
    spans.push_back(column.name.span);
  }
  TRY(check_stored_fields(fields, statement.query ? statement.query->span : Span(), spans));
  if (!statement.engine) return define_plain_table(run, statement, std::move(fields));
  auto table = make_table(run.database.store(), statement.name.name.text, std::move(fields), std::nullopt,
                          ast::PartitionUnit::kNone);
  if (statement.columns.empty()) {
    const std::vector<bool> nullable = nullable_fields(*query);
    for (size_t i = 0; i < nullable.size(); ++i) table->rules[i].not_null = !nullable[i];
  }
  TRY(define_engine(run.binding, *table, statement, run.text));
  if (table->engine->clauses.name == "Memory" && run.database.directory() != nullptr)
    run.binding.notices.insert(
        "a Memory table is stored as any other is, and keeps its rows after a restart");
  return table;
}

Status execute(Execution& run, const ast::CreateTable& statement) {
  const Catalog& catalog = run.database.catalog();
  if (run.excuse_existing(catalog.find(statement.name.name.text).get(), statement.if_not_exists)) return {};
  TRY(catalog.check_free(statement.name));
  std::optional<Plan> rows;
  if (statement.query) {
    TRY_ASSIGN(rows, bind_query(run.binding, *statement.query));
    TRY(rename_fields(*rows, statement.query_columns));
  }
  TRY_ASSIGN(auto table, define_table(run, statement, rows ? &*rows : nullptr));
  if (rows) {
    if (!statement.empty) TRY(fill_table(run, table, std::move(*rows)));
    return run.database.add_filled(std::move(table));
  }
  TRY(run.log());
  run.database.add(std::move(table));
  return {};
}

}  // namespace freshet
