// The statements that describe the catalog.
#include "db/execution.h"

namespace freshet {
namespace {

std::string column_list(const Relation& relation, std::span<const size_t> columns) {
  std::string list;
  for (const size_t column : columns)
    list += concat(list.empty() ? "" : ", ", quote(relation.fields[column].name, '"'));
  return list;
}

std::string table_sql(const Relation& table) {
  std::string sql = concat("CREATE TABLE ", quote(table.name, '\''), " (");
  for (size_t i = 0; i < table.fields.size(); ++i) {
    const ColumnRules& rules = table.rules[i];
    sql +=
        concat(i == 0 ? "\n  " : ",\n  ", quote(table.fields[i].name, '"'), ' ', table.fields[i].type.name());
    if (rules.default_value) sql += concat(" DEFAULT ", rules.default_sql);
    if (rules.not_null && i != table.time_column) sql += " NOT NULL";
  }
  sql += "\n)";
  if (table.time_column)
    sql += concat(" TIMESTAMP(", column_list(table, std::array{*table.time_column}), ")");
  if (table.partition_by != ast::PartitionUnit::kNone) {
    sql += concat(" PARTITION BY ", partition_name(table.partition_by), table.wal ? " WAL" : " BYPASS WAL");
  }
  if (!table.dedup_keys.empty())
    sql += concat(" DEDUP UPSERT KEYS(", column_list(table, table.dedup_keys), ")");
  return sql + ";";
}

std::string view_sql(const Relation& view) {
  std::string names;
  for (const Field& field : view.fields) names += concat(names.empty() ? "" : ", ", quote(field.name, '"'));
  return concat("CREATE VIEW ", quote(view.name, '\''), " (", names, ") AS (\n", view.query_sql, "\n);");
}

}  // namespace

Status execute(Execution& run, const ast::ShowCreate& statement) {
  const Database::Lock lock = run.database.lock_for_publishing();
  TRY_ASSIGN(const auto relation, run.database.catalog().get(statement.name, statement.kind));
  std::string sql;
  if (const View* view = run.database.view_of(*relation)) {
    sql = view->definition().sql();
  } else {
    sql = relation->kind == ast::ObjectKind::kTable ? table_sql(*relation) : view_sql(*relation);
  }
  run.give({{"ddl", TypeId::kText}}, {{Value::text(sql)}});
  return {};
}

Status execute(Execution& run, const ast::ShowTables& /*statement*/) {
  const Database::Lock lock = run.database.lock_for_publishing();
  ValueRows rows;
  for (const auto& [folded, relation] : run.database.catalog().relations())
    rows.push_back({Value::text(relation->name)});
  run.give({{"table_name", TypeId::kText}}, rows);
  return {};
}

Status execute(Execution& run, const ast::Describe& statement) {
  const Database::Lock lock = run.database.lock_for_publishing();
  TRY_ASSIGN(const auto relation, run.database.catalog().get(statement.name));
  ValueRows rows;
  for (size_t i = 0; i < relation->fields.size(); ++i) {
    const ColumnRules rules =
        i < relation->rules.size() ? relation->rules[i] : ColumnRules{.not_null = i == relation->time_column};
    rows.push_back({Value::text(relation->fields[i].name), Value::text(relation->fields[i].type.name()),
                    Value::boolean(!rules.not_null),
                    rules.default_value ? Value::text(rules.default_sql) : Value(TypeId::kText),
                    Value::boolean(i == relation->time_column)});
  }
  run.give({{"column", TypeId::kText},
            {"type", TypeId::kText},
            {"nullable", TypeId::kBoolean},
            {"default", TypeId::kText},
            {"designated", TypeId::kBoolean}},
           rows);
  return {};
}

}  // namespace freshet
