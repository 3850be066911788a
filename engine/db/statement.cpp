#include "db/statement.h"

#include "db/access/authorization.h"
#include "db/statements/procedure.h"
#include "db/streams/stream_statements.h"
#include "plan/optimizer/key_lookup.h"
#include "plan/optimizer/optimizer.h"
#include "plan/queries/query_binder.h"

namespace freshet {
namespace {

template <class T, class... Kinds>
constexpr bool kIsOneOf = (std::is_same_v<T, Kinds> || ...);

template <class Node>
constexpr WriteKind kind_of() {
  if (kIsOneOf<Node, ast::Insert, ast::Update, ast::Delete, ast::CopyFrom, ast::Produce>)
    return WriteKind::kRows;
  return kIsOneOf<Node, ast::Set, ast::Checkpoint> ? WriteKind::kUpkeep : WriteKind::kDefinition;
}

// Those that run queries, and leave nothing of their own behind.
bool has_own_account(const ast::Statement& statement) {
  return std::visit(
      []<class Node>(const Node&) {
        return kIsOneOf<Node, ast::Query, ast::Insert, ast::Update, ast::Delete, ast::CopyTo,
                        ast::CreateTable, ast::Explain, ast::CheckView>;
      },
      statement.node);
}

// As ClickHouse calls it.
std::string_view kind_in_log(const ast::Statement& statement) {
  return std::visit(
      []<class Node>(const Node&) -> std::string_view {
        if (kIsOneOf<Node, ast::Query>) return "Select";
        if (kIsOneOf<Node, ast::Insert, ast::CopyFrom>) return "Insert";
        if (kIsOneOf<Node, ast::Update, ast::AlterTable, ast::AlterView, ast::ModifyView>) return "Alter";
        if (kIsOneOf<Node, ast::CreateTable, ast::CreateView, ast::CreateLiveView, ast::CreateTableView,
                     ast::CreateStream>)
          return "Create";
        if (kIsOneOf<Node, ast::System>) return "System";
        if (kIsOneOf<Node, ast::Drop, ast::Truncate>) return "Drop";
        return kIsOneOf<Node, ast::Delete> ? "Delete" : "Other";
      },
      statement.node);
}

// Without any password.
std::string text_in_log(std::string_view text, const ast::Statement& statement) {
  const auto* explained = std::get_if<ast::Explain>(&statement.node);
  const auto* account =
      std::get_if<ast::ChangeAccount>(explained != nullptr ? &explained->statement->node : &statement.node);
  if (account == nullptr || !account->password) return std::string(text_at(text, statement.span));
  return concat(text_at(text, {statement.span.begin, account->password->span.begin}), "'[hidden]'");
}

struct Dispatcher {
  Execution& run;
  const ast::Statement::Node& statement;

  // What was bound has been allowed, and any change of permissions makes it stale.
  Status authorize_unless_bound() const {
    return run.bound_version == run.database.catalog().version() ? Status() : authorize(run, statement);
  }

  Status operator()(const ast::Subscribe& /*node*/) const {
    return fail(ErrorCode::kMisuse, "a subscription has no end, so it cannot be run as a statement")
        .with_hint("open it with freshet_subscribe(), and read it with freshet_poll()");
  }

  Status operator()(const ast::Needless& node) const {
    if (!node.notice.empty()) run.session.notify(node.notice);
    return {};
  }

  template <class Node>
  bool is_persistent([[maybe_unused]] const Node& node) const {
    if constexpr (kIsOneOf<Node, ast::Insert, ast::CreateTable>) {
      if (!node.query || std::holds_alternative<ast::Values>(node.query->body)) return false;
      const Database::Lock lock = run.database.lock_for_publishing();
      return implies_emit(run, node);
    }
    return false;
  }

  template <class Node>
  Status operator()(const Node& node) const {
    if constexpr (kIsOneOf<Node, ast::Query, ast::CopyTo, ast::CheckView, ast::ShowCreate, ast::ShowTables,
                           ast::Describe, ast::Explain, ast::Transaction, ast::ShowSetting,
                           ast::CallProcedure, ast::System, ast::CreateExtension, ast::ShowAccess>) {
      TRY(authorize_reader(run, statement));
      return execute(run, node);
    } else {
      if constexpr (kIsOneOf<Node, ast::Set>) {
        if (sets_only_session(node)) return execute(run, node);
      }
      const bool emits = is_persistent(node);
      return run.session.write(emits ? WriteKind::kDefinition : kind_of<Node>(), "query",
                               text_at(run.text, run.span), [&]() -> Status {
                                 TRY(authorize_unless_bound());
                                 Status status = emits ? execute_with_emit(run) : execute(run, node);
                                 run.commit = run.database.last_commit();
                                 return status;
                               });
    }
  }
};

Status bind_if_stale(Execution& run, const ast::Query& statement) {
  if (run.bound_version == run.database.catalog().version() && run.was_open_to_views == run.may_use_views())
    return {};
  run.binding.partial_reads.clear();
  TRY_ASSIGN(Plan plan, bind_query(run.binding, statement));
  apply_view_order(plan);
  TRY(run.use_views(plan));
  run.fields = plan.fields;
  run.prepare(std::move(plan));
  return {};
}

}  // namespace

bool is_logged_as_sql(const ast::Statement& statement) {
  if (const auto* table = std::get_if<ast::CreateTable>(&statement.node)) return !table->query;
  if (const auto* alter = std::get_if<ast::AlterTable>(&statement.node)) {
    return alter->action != ast::AlterTable::Action::kDropPartitionList &&
           alter->action != ast::AlterTable::Action::kDropPartition &&
           alter->action != ast::AlterTable::Action::kDropPartitionWhere;
  }
  return std::visit(
      []<class Node>(const Node&) {
        return kIsOneOf<Node, ast::CreateView, ast::CreateLiveView, ast::AlterView, ast::Drop,
                        ast::CreateIndex, ast::CreateTableView, ast::ModifyView, ast::DropIndex,
                        ast::Truncate, ast::CreateStream, ast::ControlQuery, ast::PrintTopic>;
      },
      statement.node);
}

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

Status execute(Execution& run, const ast::Query& statement) {
  if (run.bound_version == 0 && calls_procedure(statement)) return run_procedures(run, statement);
  Database::Lock lock = run.database.lock_for_publishing();
  TRY(bind_if_stale(run, statement));
  // A reader does not wait for the writer, and scans if that is at work.
  if (run.lacks_index()) {
    lock.unlock();
    if (const Database::Lock writing = run.database.try_lock_for_writing()) run.build_indexes();
    lock.lock();
    TRY(bind_if_stale(run, statement));
  }
  return run.open();
}

std::shared_ptr<Statement> Statement::detached() const {
  auto copy = std::make_shared<Statement>(session_->sibling(), text_, tree_, 0);
  copy->parameters_ = parameters_;
  copy->declared_ = declared_;
  copy->session_->set_dialect(session_->dialect());
  return copy;
}

Status Statement::pass_parameters(Execution& execution, bool allows_missing) const {
  const ast::Dialect dialect = tree_.dialect.value_or(session_->dialect());
  if (std::exchange(execution.binding.dialect, dialect) != dialect) execution.bound_version = 0;
  std::vector<Value>& values = execution.runtime.parameters;
  values.resize(parameters_.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const std::optional<Value>& value = parameters_[i];
    if (!value && !allows_missing) return fail(ErrorCode::kMisuse, "parameter $", i + 1, " has no value");
    const Type before = values[i].type();
    if (value && declared_.empty()) {
      values[i] = *value;
    } else {
      TRY_ASSIGN(values[i], as_declared(i, value.value_or(Value(TypeId::kText))));
    }
    if (values[i].type() != before) execution.bound_version = 0;
  }
  return {};
}

Result<std::unique_ptr<Execution>> Statement::run(const Environment& environment) {
  if (!tree_.hosting) return start(environment, nullptr);
  return fail(ErrorCode::kUnsupported, tree_.hosting->command, " works only over PostgreSQL's protocol")
      .at(tree_.span);
}

Result<std::unique_ptr<Execution>> Statement::run_hosted(const RowFeed* rows) {
  return start(session_->start_statement(), rows);
}

Result<std::unique_ptr<Execution>> Statement::start(const Environment& environment, const RowFeed* rows) {
  std::unique_ptr<Execution> execution =
      idle_ ? std::move(idle_) : std::make_unique<Execution>(*session_, text_, has_own_account(tree_));
  execution->span = tree_.span;
  execution->fed_rows = rows;
  execution->binding.partial_reads.clear();
  if (!subject_ && !execution->database.is_recovering())
    subject_ = std::make_shared<QueryLog::Subject>(text_in_log(text_, tree_), kind_in_log(tree_),
                                                   session_->access().principal());
  execution->begin(subject_, environment);
  if (!parameters_.empty() && is_logged_as_sql(tree_))
    return fail(ErrorCode::kInvalid, "a definition cannot have parameters or bind variables").at(tree_.span);
  TRY(located(pass_parameters(*execution), tree_.span));
  if (Status status = std::visit(Dispatcher{*execution, tree_.node}, tree_.node); !status) {
    execution->end(&status.error());
    return execution->database
        .blame(execution->without_suggestion(std::move(status.error())), "query", text_in_log(text_, tree_))
        .at(tree_.span);
  }
  if (execution->fields.empty()) execution->end(nullptr);
  for (const std::string& notice : tree_.notices) session_->notify(notice);
  for (const std::string& notice : execution->binding.notices) session_->notify(notice);
  execution->binding.notices.clear();
  return execution;
}

void Statement::recycle(std::unique_ptr<Execution> execution) {
  execution->end(nullptr);
  if (execution->bound_version == 0) return;
  execution->pipeline->close();
  if (execution->returned) execution->returned->clear();
  execution->lease.reset();
  idle_ = std::move(execution);
}

}  // namespace freshet
