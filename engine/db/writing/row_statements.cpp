// INSERT, UPDATE and DELETE.
#include "db/execution.h"
#include "db/writing/write_binder.h"
#include "plan/building.h"

namespace freshet {
namespace {

Status prepare_conflicts(Execution& run, const ast::Insert& statement) {
  const Relation& table = run.writer->table();
  const ast::OnConflict& clause = *statement.on_conflict;
  if (!table.dedup_keys.empty()) {
    return fail(ErrorCode::kInvalid, "a table with DEDUP UPSERT KEYS settles its conflicts itself")
        .at(clause.span)
        .with_hint("use a plain INSERT, or a table with a PRIMARY KEY instead");
  }
  ConflictRule rule{clause.action};
  TRY_ASSIGN(rule.arbiters, bind_arbiters(table, clause));
  if (rule.arbiters.empty()) {
    run.binding.notices.insert(concat("no row can conflict: table ", excerpt(table.name), " has no key"));
    return {};
  }
  if (clause.action == ast::OnConflict::Action::kUpdate)
    TRY(bind_conflict_update(run.binding, table, statement, rule));
  run.writer->set_assigned(assigned_columns(table, clause.assignments));
  run.writer->set_conflict_rule(std::move(rule));
  return {};
}

Status prepare_returning(Execution& run, const std::optional<ast::Name>& alias,
                         std::span<const ast::SelectItem> items) {
  TRY_ASSIGN(const std::vector<Expression> values,
             bind_returning(run.binding, run.writer->table(), alias, items, run.fields));
  run.returned.emplace(run.runtime, values);
  run.writer->set_observer([&run](const Batch& rows) { return run.returned->add(rows); });
  return {};
}

// Binds the statement, unless what its last run bound will do. `bind` gives its rows, and sets the writer up.
template <class Node, class Bind>
Status prepare_write(Execution& run, const Node& statement, const Bind& bind) {
  if (run.bound_version == run.database.catalog().version()) return {};
  const auto find_table = std::is_same_v<Node, ast::Insert> ? insertable_table : writable_table;
  TRY_ASSIGN(const auto table, find_table(run.database.catalog(), statement.table));
  run.writer.emplace(run.session, run.runtime, table);
  run.fields.clear();
  TRY_ASSIGN(Plan plan, bind(table));
  if (!statement.returning.empty()) {
    Status bound = prepare_returning(run, statement.alias, statement.returning);
    if constexpr (!std::is_same_v<Node, ast::Insert>) {
      if (!bound && statement.from && bound.error().code() == ErrorCode::kNotFound)
        return std::move(bound.error()).with_hint("RETURNING reads only the table that is changed");
    }
    TRY(std::move(bound));
  }
  // Stored rows are changed in their order.
  run.prepare(std::move(plan), !std::is_same_v<Node, ast::Insert>);
  return {};
}

// Gives `write` each batch.
Status write_batches(Execution& run, const std::function<Status(const Batch&)>& write) {
  run.build_indexes();
  TRY(run.open());
  TRY_ASSIGN(run.rows_changed, run.writer->transact([&]() -> Status {
    while (true) {
      TRY_ASSIGN(const Batch batch, run.pipeline->next());
      if (batch.rows == 0) break;
      TRY(write(batch));
    }
    // Its snapshot would keep the table from changing in place.
    if (!run.pipeline->relations().empty()) run.pipeline->close();
    return {};
  }));
  return {};
}

Status write_tombstones(Execution& run, const std::shared_ptr<Relation>& table,
                        const ast::Delete& statement) {
  if (run.bound_version != run.database.catalog().version()) {
    TRY_ASSIGN(auto records, insertable_table(run.database.catalog(), statement.table));
    if (!statement.returning.empty())
      return fail(ErrorCode::kUnsupported, "a DELETE from a topic's table takes no RETURNING");
    TRY_ASSIGN(Plan rows, bind_delete(run.binding, table, statement));
    std::vector<size_t> columns = table->stream->key;
    std::vector<Expression> values;
    values.reserve(columns.size());
    for (const size_t column : columns) values.push_back(column_at(rows, column));
    columns.push_back(*records->find_column(kTombstone));
    values.push_back(Expression::constant(Value::boolean(true)));
    TRY(prepare_insert(run, std::move(records), columns, Plan::project(std::move(rows), std::move(values))));
  }
  // The table shows a transaction's records only once it has committed.
  if (run.session.staged(run.writer->table()) != nullptr)
    return fail(ErrorCode::kUnsupported,
                "a transaction cannot DELETE from a topic's table once it has written to it")
        .with_hint("COMMIT first");
  return insert_prepared(run);
}

}  // namespace

Status execute(Execution& run, const ast::Insert& statement) {
  TRY(prepare_write(run, statement, [&](const auto& table) -> Result<Plan> {
    if (statement.on_conflict) TRY(prepare_conflicts(run, statement));
    return bind_insert(run.binding, *table, statement);
  }));
  // VALUES without subqueries is one batch, and draining its pipeline leaves that batch alone.
  const bool alone =
      (!statement.query || plain_values(*statement.query) != nullptr) && !run.pipeline->has_branches();
  return write_batches(run, [&](const Batch& batch) { return run.writer->insert(batch, alone); });
}

Status execute(Execution& run, const ast::Update& statement) {
  TRY(prepare_write(run, statement, [&](const auto& table) {
    Result<Plan> rows = bind_update(run.binding, table, statement);
    if (rows) run.writer->set_assigned(assigned_columns(*table, statement.assignments));
    return rows;
  }));
  const size_t width = run.writer->table().fields.size();
  return write_batches(run, [&](const Batch& batch) {
    return run.writer->update({batch.columns.first(width + 1), batch.rows},
                              {batch.columns.last(width), batch.rows});
  });
}

Status execute(Execution& run, const ast::Delete& statement) {
  if (const auto table = run.database.catalog().find(statement.table.name.text);
      table && table->has_role(StreamInfo::Role::kTable))
    return write_tombstones(run, table, statement);
  TRY(prepare_write(run, statement,
                    [&](const auto& table) { return bind_delete(run.binding, table, statement); }));
  return write_batches(run, [&](const Batch& batch) { return run.writer->remove(batch); });
}

Status describe_write(Execution& run, const ast::Insert& statement) {
  TRY_ASSIGN(const auto table, insertable_table(run.database.catalog(), statement.table));
  TRY(bind_insert(run.binding, *table, statement));
  if (ConflictRule rule; statement.on_conflict && !statement.on_conflict->assignments.empty())
    TRY(bind_conflict_update(run.binding, *table, statement, rule));
  TRY(bind_returning(run.binding, *table, statement.alias, statement.returning, run.fields));
  return {};
}

Status describe_write(Execution& run, const ast::Update& statement) {
  TRY_ASSIGN(const auto table, writable_table(run.database.catalog(), statement.table));
  TRY(bind_update(run.binding, table, statement));
  TRY(bind_returning(run.binding, *table, statement.alias, statement.returning, run.fields));
  return {};
}

Status describe_write(Execution& run, const ast::Delete& statement) {
  TRY_ASSIGN(const auto table, run.database.catalog().get(statement.table));
  TRY(bind_delete(run.binding, table, statement));
  TRY(bind_returning(run.binding, *table, statement.alias, statement.returning, run.fields));
  return {};
}

Status delete_from_table(Execution& run, std::shared_ptr<Relation> table, Plan rows) {
  run.prepare(std::move(rows), true);
  run.bound_version = 0;
  run.writer.emplace(run.session, run.runtime, std::move(table));
  return write_batches(run, [&](const Batch& batch) { return run.writer->remove(batch); });
}

Status prepare_insert(Execution& run, std::shared_ptr<Relation> table, std::span<const size_t> columns,
                      Plan rows) {
  TRY_ASSIGN(Plan plan, fit_to_table(run.binding, *table, columns, std::move(rows), {}));
  run.prepare(std::move(plan));
  run.writer.emplace(run.session, run.runtime, std::move(table));
  return {};
}

Status insert_prepared(Execution& run) {
  Status status = write_batches(run, [&](const Batch& batch) { return run.writer->insert(batch); });
  run.pipeline->close();
  run.lease.reset();
  return status;
}

Result<uint64_t> fill_table(Execution& run, std::shared_ptr<Relation> table, Plan rows) {
  TRY_ASSIGN(const auto columns, target_columns(*table, {}, rows.fields.size(), {}));
  TRY(prepare_insert(run, std::move(table), columns, std::move(rows)));
  run.bound_version = 0;
  TRY(insert_prepared(run));
  return run.rows_changed;
}

}  // namespace freshet
