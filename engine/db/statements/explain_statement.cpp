#include "db/execution.h"
#include "db/streams/stream_statements.h"
#include "db/writing/write_binder.h"
#include "plan/explain.h"
#include "plan/optimizer/key_lookup.h"
#include "plan/optimizer/optimizer.h"
#include "plan/queries/query_binder.h"
#include "plan/views/stream_binder.h"

namespace freshet {
namespace {

// Runs the plan, and drops its rows. `lock` is the publishing lock, which it gives up.
Status count_rows(Execution& run, const Plan& plan, Database::Lock lock, RowCounts& counts) {
  run.pipeline.emplace(run.runtime, plan, run.session.interrupt(), &counts);
  TRY(run.open());
  lock.unlock();
  while (true) {
    TRY_ASSIGN(const Batch batch, run.pipeline->next());
    if (batch.rows == 0) return {};
  }
}

// The plan of a persistent or a push query, if the statement is one.
std::optional<Result<Plan>> bind_unending(Execution& run, const ast::Statement::Node& node) {
  ast::QueryPtr query;
  if (const auto* stream = std::get_if<ast::CreateStream>(&node)) query = stream->query;
  if (const auto* table = std::get_if<ast::CreateTable>(&node); table != nullptr && implies_emit(run, *table))
    query = table->query;
  if (const auto* subscription = std::get_if<ast::Subscribe>(&node)) query = subscription->query;
  if (!query) return std::nullopt;
  const bool follows_result =
      std::holds_alternative<ast::Subscribe>(node) && !is_push_query(run.database.catalog(), *query);
  Result<Plan> plan =
      follows_result ? bind_query(run.binding, *query) : bind_push_query(run.binding, *query, 0);
  if (plan) optimize(*plan, Purpose::kMaintenance);
  return plan;
}

// Also gives the first line for a write.
Result<Plan> bind_explained(Execution& run, const ast::Explain& statement, std::string& heading) {
  const ast::Statement::Node& node = statement.statement->node;
  if (const auto* query = std::get_if<ast::Query>(&node)) {
    TRY_ASSIGN(Plan plan, bind_query(run.binding, *query));
    TRY(run.use_views(plan));
    optimize(plan);
    return plan;
  }
  const auto* insert = std::get_if<ast::Insert>(&node);
  if (std::optional<Result<Plan>> plan = statement.analyze ? std::nullopt : bind_unending(run, node))
    return std::move(*plan);
  if (insert != nullptr) heading = concat("Insert into ", insert->table.name.text);
  if (const auto* update = std::get_if<ast::Update>(&node))
    heading = concat("Update ", update->table.name.text);
  if (const auto* removal = std::get_if<ast::Delete>(&node))
    heading = concat("Delete from ", removal->table.name.text);
  if (heading.empty())
    return fail(ErrorCode::kUnsupported,
                "EXPLAIN takes a query, INSERT, UPDATE or DELETE, and without ANALYZE a persistent or a push "
                "query")
        .at(statement.statement->span);
  if (statement.analyze) {
    return fail(ErrorCode::kUnsupported, "EXPLAIN ANALYZE takes only a query, as EXPLAIN never writes")
        .at(statement.statement->span)
        .with_hint("leave out ANALYZE");
  }
  TRY_ASSIGN(Plan plan, bind_changed_rows(run.binding, node));
  optimize(plan, Purpose::kQuery, insert == nullptr);
  return plan;
}

}  // namespace

Status execute(Execution& run, const ast::Explain& statement) {
  Database::Lock lock = run.database.lock_for_publishing();
  std::string heading;
  TRY_ASSIGN(Plan plan, bind_explained(run, statement, heading));
  for (const ast::Name& option : statement.idle_options)
    run.session.notify(concat("the EXPLAIN option ", excerpt(option.text), " has no effect"));
  plan_key_lookups(plan);
  RowCounts counts;
  const int64_t start = run.database.now();
  if (statement.analyze) {
    Status status = count_rows(run, plan, std::move(lock), counts);
    run.pipeline.reset();
    run.lease.reset();
    TRY(std::move(status));
    lock = run.database.lock_for_publishing();
  }
  const int64_t micros = run.database.now() - start;

  ValueRows rows;
  if (!heading.empty()) rows.push_back({Value::text(heading)});
  const auto remark = [&](const Plan& step) {
    return statement.analyze ? concat(" [rows=", counts[&step], ']') : "";
  };
  for (const std::string& line : describe_plan(plan, remark))
    rows.push_back({Value::text(concat(heading.empty() ? "" : "  ", line))});
  for (const std::string& view : run.binding.views_read)
    rows.push_back({Value::text(concat("Through view ", view))});
  for (const auto& [view, read, covered] : std::exchange(run.acceleration.used, {}))
    rows.push_back({Value::text(concat("Accelerated by ", view->name, ": ", read,
                                       read == 1 ? " row" : " rows", " to read in place of ", covered))});
  for (const std::string& miss : run.acceleration.misses) rows.push_back({Value::text(miss)});
  if (statement.analyze) rows.push_back({Value::text(concat("Time: ", micros, " microseconds"))});
  run.give(plan_fields(), rows);
  return {};
}

}  // namespace freshet
