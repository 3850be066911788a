#include "db/execution.h"

#include "plan/optimizer/key_lookup.h"
#include "plan/optimizer/optimizer.h"
#include "sql/parser.h"

namespace freshet {

Result<Batch> Execution::next() {
  Result<Batch> batch = Batch{};
  if (returned || !fields.empty()) batch = returned ? returned->next() : pipeline->next();
  if (!batch) {
    end(&batch.error());
    return database.blame(std::move(batch.error()), "query", text_at(text, span));
  }
  rows_given += batch->rows;
  return batch;
}

void Execution::begin(std::shared_ptr<const QueryLog::Subject> subject, const Environment& environment) {
  runtime.environment = environment_at_start = environment;
  runtime.meter = {};
  account.reset_peak();
  rows_given = 0;
  unlogged = std::move(subject);
}

void Execution::end(const Error* failure) {
  if (!unlogged) return;
  database.query_log().add(
      {std::move(unlogged), environment_at_start.now, database.now(), runtime.meter.read_rows,
       runtime.meter.read_bytes, rows_changed, rows_given, account.peak()},
      failure);
}

Error Execution::without_suggestion(Error error) const {
  if (session.access().is_built_in_admin() || !error.hint().starts_with("did you mean") ||
      error.code() != ErrorCode::kNotFound)
    return error;
  const Database::Lock lock = database.lock_for_publishing();
  return session.access().has(Permission::kSelect, {}) ? std::move(error) : std::move(error).with_hint("");
}

Status Execution::excuse_missing(const Error& error, bool if_exists) const {
  if (!if_exists || error.code() != ErrorCode::kNotFound) return Error(error);
  session.notify(error.message());
  return {};
}

bool Execution::excuse_existing(const Relation* existing, bool if_not_exists) const {
  if (existing == nullptr || !if_not_exists) return false;
  session.notify(concat(kind_name(existing->kind), " ", excerpt(existing->name),
                        " already exists, and is left as it is"));
  return true;
}

Status Execution::change_view(View& view, const std::function<Status()>& change) const {
  TRY(log());
  database.commit(view, [&](Wave&) { return change(); });
  return {};
}

Status Execution::check_no_transaction(std::string_view what) const {
  if (session.transaction() == nullptr) return {};
  return fail(ErrorCode::kInvalid, what, " cannot run in a transaction, as it could not be rolled back")
      .with_hint("use DELETE, or end the transaction first");
}

Status Execution::use_views(Plan& plan) {
  acceleration = {};
  was_open_to_views = may_use_views();
  if (!was_open_to_views) return {};
  TRY_ASSIGN(
      acceleration, accelerate(binding, plan, [&](const Relation& table) {
        std::vector<ViewCoverage> found;
        for (const View* view : database.views().over(table)) {
          if (view->definition().summary && session.access().check(Permission::kSelect, view->output()))
            found.push_back(view->coverage());
        }
        return found;
      }));
  return {};
}

void Execution::prepare(Plan plan, bool keeps_order) {
  optimize(plan, Purpose::kQuery, keeps_order);
  looked_up_keys = plan_key_lookups(plan);
  pipeline.emplace(runtime, plan, interrupt());
  bound_version = binding.uses_parameter_values ? 0 : database.catalog().version();
}

Status Execution::open() {
  commit = database.last_commit();
  Transaction* transaction = session.transaction();
  if (transaction != nullptr) {
    TRY_ASSIGN(commit, transaction->start_reading(pipeline->relations()));
    lease = transaction->lease();
  }
  runtime.row_source = own_rows != nullptr ? own_rows : transaction;
  pipeline->open();
  runtime.row_source = nullptr;
  for (const auto& relation : pipeline->relations()) {
    const auto only_helps = [&] {
      return std::ranges::count(acceleration.used, relation, &Acceleration::view) != 0 &&
             !binding.relations_read.contains(fold_name(relation->name));
    };
    if (!relation->warning.empty() && !only_helps()) session.notify(relation->warning);
    if (const Relation* source =
            transaction != nullptr ? transaction->staged_source_of(*relation) : nullptr) {
      session.notify(concat("view ", excerpt(relation->name),
                            " shows the last commit: this transaction's writes to ", excerpt(source->name),
                            " reach it at COMMIT"));
    }
  }
  return {};
}

bool Execution::lacks_index() const {
  return std::ranges::any_of(looked_up_keys, [](const auto& looked_up) {
    const auto& index = looked_up.first->keys[looked_up.second].index;
    return index && !index->is_built();
  });
}

// An index has to cover the rows of an open transaction too, which only that one can reach.
void Execution::build_indexes() const {
  for (const auto& [table, key] : looked_up_keys) {
    const StagedTable* staged = session.staged(*table);
    if (table->staged && staged == nullptr) continue;
    const std::array<const RowSet*, 2> versions{&table->rows, staged != nullptr ? &staged->rows : nullptr};
    build_index(table->keys[key], Versions(versions).first(staged != nullptr ? 2 : 1));
  }
}

void Execution::give(std::vector<Field> columns, const ValueRows& rows) {
  fields = columns;
  pipeline.emplace(runtime, Plan::of_values(std::move(columns), rows), session.interrupt());
  pipeline->open();
}

Status run_own_definition(Session& session, const Environment& environment, const std::string& sql) {
  const Status status = parse_statement(sql).and_then([&](const ParsedStatement& parsed) {
    Execution run(session, sql);
    run.span = parsed.statement->span;
    run.begin(nullptr, environment);
    const ast::Statement::Node& node = parsed.statement->node;
    if (const auto* table = std::get_if<ast::CreateTable>(&node)) return execute(run, *table);
    if (const auto* view = std::get_if<ast::AlterView>(&node)) return execute(run, *view);
    return execute(run, std::get<ast::AlterTable>(node));
  });
  if (status) return {};
  // Its span is in a text that the user has not seen.
  return fail(status.error().code(), status.error().message()).with_hint(status.error().hint());
}

}  // namespace freshet
