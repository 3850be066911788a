// OPTIMIZE TABLE, and DROP PARTITION for a table with an ENGINE.
#include "db/execution.h"
#include "db/tables/engine_definition.h"
#include "db/tables/row_ttl.h"
#include "plan/building.h"
#include "plan/expressions/expression_binder.h"
#include "plan/queries/merged_rows.h"

namespace freshet {
namespace {

// What the rows of a partition satisfy.
Result<Conditions> bind_partition(BindContext& context, const Relation& table, const ast::Expr& value) {
  const DialectScope dialect(context, ast::Dialect::kClickHouse);
  const std::vector<Expression>& key = table.engine->partition_key;
  const std::span<const ast::Expr> parts = tuple_parts(value);
  if (parts.size() != key.size()) {
    return fail(ErrorCode::kInvalid, "the partition key of ", excerpt(table.name), " has ", key.size(),
                key.size() == 1 ? " part" : " parts", ", not ", parts.size())
        .at(value.span);
  }
  Conditions conditions;
  for (size_t i = 0; i < key.size(); ++i) {
    TRY_ASSIGN(Expression part, bind_standalone(context, parts[i], "PARTITION"));
    TRY_ASSIGN(part, convert(context, std::move(part), value_type(key[i].type), CastContext::kAssignment));
    conditions.push_back(equality(key[i], std::move(part), true));
  }
  return conditions;
}

// The stretches of time whose rows satisfy a condition on the time alone.
Result<std::vector<TimeRange>> times_where(Execution& run, const std::shared_ptr<Relation>& table,
                                           Expression condition) {
  Plan rows = Plan::scan(table);
  std::vector<Expression> columns = list_of(column_at(rows, *table->time_column), std::move(condition));
  run.prepare(Plan::project(std::move(rows), std::move(columns)), true);
  run.bound_version = 0;
  TRY(run.open());
  std::vector<TimeRange> ranges;
  for (bool took_previous = false;;) {
    TRY_ASSIGN(const Batch batch, run.pipeline->next());
    if (batch.rows == 0) return ranges;
    for (size_t row = 0; row < batch.rows; ++row) {
      const int64_t time = batch.columns[0].values<int64_t>()[row];
      const bool takes = batch.columns[1].values<uint8_t>()[row] != 0;
      if (takes && !took_previous) ranges.push_back({time, time});
      if (takes) ranges.back().last = time;
      took_previous = takes;
    }
  }
}

// Adds a field to the rows, and gives the condition that one repeats an earlier one.
Result<Expression> find_duplicates(Plan& rows, const Relation& table, const ast::Optimize& statement) {
  TRY_ASSIGN(const std::vector<size_t> columns, table.columns(statement.columns));
  for (size_t i = 0; table.engine && i < table.fields.size(); ++i) {
    if (table.engine->is_keyed_by(i) && std::ranges::count(columns, i) == 0)
      return fail(ErrorCode::kInvalid, "DEDUPLICATE BY must include ", excerpt(table.fields[i].name),
                  ", which is in a key");
  }
  std::vector<Expression> compared;
  compared.reserve(columns.size());
  for (const size_t column : columns) compared.push_back(column_at(rows, column));
  add_running_call(rows, "row_number", {}, std::move(compared));
  return operator_call(
      ">", list_of(column_at(rows, rows.fields.size() - 1), Expression::constant(Value::integer(1))));
}

}  // namespace

Status drop_engine_partition(Execution& run, const std::shared_ptr<Relation>& table,
                             const ast::AlterTable& statement) {
  TRY(run.check_no_transaction("DROP PARTITION"));
  if (!table->engine || !table->engine->has_keys()) {
    return fail(ErrorCode::kInvalid, "DROP PARTITION with a value needs a table of a MergeTree engine")
        .at(statement.table.span)
        .with_hint("others take DROP PARTITION LIST or WHERE");
  }
  Conditions conditions;
  if (!statement.expressions.empty()) {
    TRY_ASSIGN(conditions, bind_partition(run.binding, *table, statement.expressions[0]));
  }
  if (conditions.empty()) return execute(run, ast::Truncate{statement.table});
  Expression condition = all_of_terms(std::move(conditions));
  const auto is_other = [&](const Expression& node) {
    return node.is_column() && node.index != table->time_column;
  };
  if (condition.find(is_other) == nullptr) {
    TRY_ASSIGN(const std::vector<TimeRange> ranges, times_where(run, table, std::move(condition)));
    const uint64_t before = table->rows.rows();
    if (!ranges.empty()) TRY(run.database.expire(*table, ranges, run.runtime.environment.now));
    run.rows_changed = before - table->rows.rows();
    return {};
  }
  Plan rows = scan_with_ids(table);
  add_filter(rows, list_of(std::move(condition)));
  TRY(delete_from_table(run, table, std::move(rows)));
  if (run.rows_changed != 0 && table->followers != 0)
    run.session.notify("the partition is not a stretch of the table's time, so its rows leave views too");
  return {};
}

Status execute(Execution& run, const ast::Optimize& statement) {
  TRY(run.check_no_transaction("OPTIMIZE"));
  TRY_ASSIGN(const auto table, writable_table(run.database.catalog(), statement.table));
  Plan rows = scan_with_ids(table);
  if (statement.partition) {
    if (!table->engine)
      return fail(ErrorCode::kInvalid, "PARTITION needs a table with an ENGINE")
          .at(statement.partition->span);
    TRY_ASSIGN(Conditions conditions, bind_partition(run.binding, *table, *statement.partition));
    add_filter(rows, std::move(conditions));
  }
  std::vector<Expression> reasons;
  if (statement.cleanup) {
    std::optional<Expression> deleted = table->engine ? marks_deletion(*table) : std::nullopt;
    if (!deleted)
      return fail(ErrorCode::kInvalid,
                  "CLEANUP needs a ReplacingMergeTree with a column that marks deleted rows");
    reasons.push_back(std::move(*deleted));
  }
  if (statement.deduplicate) {
    TRY_ASSIGN(reasons.emplace_back(), find_duplicates(rows, *table, statement));
  }
  TRY(remove_expired_rows(run.database, *table));
  if (reasons.empty()) return {};
  add_filter(rows, list_of(reasons.size() == 1 ? std::move(reasons[0])
                                               : Expression::of(Expression::Kind::kOr, TypeId::kBoolean,
                                                                std::move(reasons))));
  keep_leading(rows, table->fields.size() + 1);
  return delete_from_table(run, table, std::move(rows));
}

}  // namespace freshet
