// PostgreSQL's states of a transaction, over the engine's.
#pragma once

#include "server/postgres/client.h"
#include "server/postgres/session_settings.h"

namespace freshet::cli::postgres {

// Whether a transaction can undo the command.
bool writes_rows(std::string_view command);

// Commands are as freshet_statement_command() gives them.
//
// Writes that follow each other in one query string, or before one Sync, share an implicit transaction. Any
// other statement commits that first: a definition could not run in it, and a view would not show its rows.
class TransactionBlock {
 public:
  // A transaction that has written is rolled back once it has spent `patience` waiting for its client while
  // other writers waited for it.
  TransactionBlock(freshet_connection* connection, Channel& channel, SessionSettings& settings,
                   std::chrono::milliseconds patience)
      : connection_(connection), channel_(channel), settings_(settings), patience_(patience) {}
  TransactionBlock(const TransactionBlock&) = delete;
  TransactionBlock& operator=(const TransactionBlock&) = delete;
  ~TransactionBlock() { channel_.while_waiting({}); }

  // As in ReadyForQuery.
  char status() const { return state_ == State::kExplicit ? 'T' : state_ == State::kFailed ? 'E' : 'I'; }
  bool is_open() const { return state_ != State::kNone; }
  bool is_implicit() const { return state_ == State::kImplicit; }

  // Throws unless the command may run now.
  void admit(std::string_view command);
  // Comes before the command. `is_last` says that its batch has no more. False if the command only ends a
  // failed transaction, which has then been rolled back.
  bool enter(std::string_view command, bool is_last);
  // After a command that has succeeded.
  void leave(std::string_view command);
  // After any error.
  void fail();
  void commit_implicit();

 private:
  enum class State : uint8_t { kNone, kImplicit, kExplicit, kFailed };

  void roll_back();
  void end();
  void note_waiting(Clock::duration waited);

  freshet_connection* connection_;
  Channel& channel_;
  SessionSettings& settings_;
  std::chrono::milliseconds patience_;
  State state_ = State::kNone;
  bool has_savepoints_ = false;
  Clock::duration held_up_{};
  // It ran out of patience, and the client has not been told.
  bool is_lost_ = false;
};

}  // namespace freshet::cli::postgres
