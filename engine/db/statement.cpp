#include "db/statement.h"

#include "db/access/authorization.h"
#include "db/streams/stream_statements.h"

namespace freshet {
namespace {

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
      if constexpr (kIsOneOf<Node, ast::Checkpoint>) {
        TRY(authorize_reader(run, statement));
        return run.database.housekeeper().spread_checkpoint([&] { return write(node); });
      }
      return write(node);
    }
  }

  template <class Node>
  Status write(const Node& node) const {
    const bool emits = is_persistent(node);
    return run.session.write(emits ? WriteKind::kDefinition : kind_of<Node>(), "query",
                             text_at(run.text, run.span), [&]() -> Status {
                               TRY(authorize_unless_bound());
                               Status status = emits ? execute_with_emit(run) : execute(run, node);
                               run.commit = run.database.last_commit();
                               return status;
                             });
  }
};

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
