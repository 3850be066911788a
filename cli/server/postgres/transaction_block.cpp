#include "server/postgres/transaction_block.h"

#include "database.h"

namespace freshet::cli::postgres {

bool writes_rows(std::string_view command) {
  return command == "INSERT" || command == "UPDATE" || command == "DELETE" || command == "COPY FROM STDIN";
}

void TransactionBlock::admit(std::string_view command) {
  if (command == "ROLLBACK") return;
  if (is_lost_) {
    if (command == "COMMIT") end();
    throw SqlError(kSerializationFailure,
                   "the transaction was rolled back: it waited " + std::to_string(patience_.count()) +
                       " ms for its client while other writers waited for it",
                   "send a transaction's statements together; --idle-writer-timeout sets the limit");
  }
  if (state_ == State::kFailed && command != "COMMIT" && command != "ROLLBACK TO") {
    throw SqlError(kInFailedTransaction,
                   "current transaction is aborted, commands ignored until end of transaction block");
  }
}

bool TransactionBlock::enter(std::string_view command, bool is_last) {
  if (command == "COMMIT" || command == "ROLLBACK") {
    if (state_ == State::kFailed || is_lost_) {
      roll_back();
      end();
      return false;
    }
    // If it fails, the transaction is over all the same.
    if (state_ == State::kExplicit) state_ = State::kImplicit;
  } else if (writes_rows(command)) {
    if (state_ == State::kNone && !is_last) {
      execute(connection_, "BEGIN");
      state_ = State::kImplicit;
    }
  } else if (command != "BEGIN" && command != "SET" && command != "RESET") {
    commit_implicit();
  }
  if (is_open() || command == "BEGIN")
    channel_.while_waiting([this](Clock::duration waited) { note_waiting(waited); });
  return true;
}

void TransactionBlock::leave(std::string_view command) {
  if (command == "BEGIN" || command == "ROLLBACK TO") state_ = State::kExplicit;
  if (command == "COMMIT" || command == "ROLLBACK") end();
  has_savepoints_ = has_savepoints_ || command == "SAVEPOINT";
}

void TransactionBlock::fail() {
  // With nothing to return to, its writes need not keep others waiting until the client says so.
  if (!has_savepoints_ || state_ == State::kImplicit) roll_back();
  is_lost_ = false;
  if (state_ == State::kExplicit) state_ = State::kFailed;
  if (state_ != State::kFailed) end();
}

void TransactionBlock::commit_implicit() {
  if (state_ != State::kImplicit) return;
  admit("COMMIT");
  execute(connection_, "COMMIT");
  end();
  // A SET LOCAL has ended with it.
  settings_.refresh();
}

void TransactionBlock::roll_back() {
  if (freshet_in_transaction(connection_) != 0) execute(connection_, "ROLLBACK");
  has_savepoints_ = false;
}

void TransactionBlock::end() {
  state_ = State::kNone;
  has_savepoints_ = is_lost_ = false;
  held_up_ = {};
  channel_.while_waiting({});
}

void TransactionBlock::note_waiting(Clock::duration waited) {
  if (freshet_holds_up_writers(connection_) == 0) return;
  held_up_ += waited;
  if (held_up_ < patience_) return;
  roll_back();
  is_lost_ = true;
}

}  // namespace freshet::cli::postgres
