// BEGIN, COMMIT, ROLLBACK, savepoints and SET TRANSACTION.
#include "db/execution.h"

namespace freshet {
namespace {

using ParameterLevel = SessionParameters::Level;

Status set_modes(Session& session, const ast::Transaction& statement, bool as_default) {
  const std::string_view prefix = as_default ? "default_transaction_" : "transaction_";
  const ParameterLevel level = as_default ? ParameterLevel::kSession : ParameterLevel::kTransaction;
  if (!statement.isolation.empty())
    TRY(session.set_parameter(concat(prefix, "isolation"), statement.isolation, level));
  if (!statement.read_only) return {};
  return session.set_parameter(concat(prefix, "read_only"), *statement.read_only ? "on" : "off", level);
}

Status begin_transaction(Session& session, const ast::Transaction& statement) {
  session.begin();
  Status status = set_modes(session, statement, false);
  if (status && statement.immediate) status = session.become_writer();
  if (status) return {};
  session.roll_back();
  session.clear_parameters(ParameterLevel::kTransaction);
  return status;
}

Status use_savepoint(Session& session, const ast::Transaction& statement) {
  using Action = ast::Transaction::Action;
  Transaction* transaction = session.transaction();
  if (transaction == nullptr)
    return fail(ErrorCode::kInvalid, "a savepoint can only be used in a transaction block");
  const auto act = [&]() -> Status {
    if (statement.action != Action::kSavepoint)
      return transaction->return_to(statement.savepoint, statement.action == Action::kRollbackTo);
    return transaction->add_savepoint(statement.savepoint.text);
  };
  // One that has not written has nothing that others can reach.
  return transaction->is_writer() ? session.write(WriteKind::kUpkeep, "query", "SAVEPOINT", act) : act();
}

}  // namespace

Status execute(Execution& run, const ast::Transaction& statement) {
  using Action = ast::Transaction::Action;
  Session& session = run.session;
  const Action action = statement.action;
  if (action == Action::kSetDefaultModes) return set_modes(session, statement, true);
  if (!statement.savepoint.text.empty()) return use_savepoint(session, statement);
  if ((action == Action::kBegin) == (session.transaction() != nullptr)) {
    session.notify(action == Action::kBegin ? "there is already a transaction in progress"
                                            : "there is no transaction in progress");
    return {};
  }
  if (action == Action::kBegin) return begin_transaction(session, statement);
  if (action == Action::kSetModes) return set_modes(session, statement, false);
  if (action == Action::kRollback) {
    session.roll_back();
  } else {
    TRY_ASSIGN(run.commit, session.commit());
  }
  session.clear_parameters(ParameterLevel::kTransaction);
  return {};
}

}  // namespace freshet
