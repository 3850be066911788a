#include "db/session.h"

#include "time/calendar.h"

namespace freshet {

void Session::take_database_notices() {
  std::erase_if(database_->notices(), [&](const Notice& notice) {
    const bool is_told = access_.is_admin() || (!notice.relation.empty() && access_.sees(notice.relation));
    if (is_told) notify(notice.text);
    return is_told;
  });
}

Status Session::take_turn(Database::Lock& lock, WriteKind kind) {
  if (read_only_) return fail(ErrorCode::kInvalid, "cannot write in a read-only transaction");
  if (transaction_ && kind == WriteKind::kDefinition && transaction_->has_writes()) {
    return fail(ErrorCode::kInvalid,
                "this statement commits on its own, so it cannot run in a transaction that has written rows")
        .with_hint("COMMIT or ROLLBACK first");
  }
  if (transaction_ && transaction_->is_writer()) return {};
  WriterSeat& seat = database_->writer_seat();
  const int64_t timeout = seat.is_taken() ? parameters_.millis("lock_timeout") : 0;
  TRY(seat.wait(lock, transaction_ != nullptr, (timeout != 0 ? timeout : busy_millis_) * kMicrosPerMilli,
                interrupt_));
  if (!transaction_) return {};
  TRY(transaction_->check_reads_are_current());
  seat.take();
  transaction_->set_writer(true);
  return {};
}

// Only a write of rows that succeeds makes the transaction the writer for good.
void Session::end_turn(WriteKind kind, bool was_writer, bool succeeded) {
  if (succeeded) transaction_->drop_snapshot();
  if (succeeded && kind == WriteKind::kDefinition)
    notify("this statement has committed on its own, and ROLLBACK will not undo it");
  if (was_writer || (succeeded && kind == WriteKind::kRows)) return;
  transaction_->set_writer(false);
  database_->writer_seat().leave();
}

Status Session::atomically(const std::function<Status()>& work) {
  if (transaction_) return work();
  transaction_ = std::make_unique<Transaction>(*database_);
  transaction_->set_writer(true);
  Status status = work();
  if (status) status = transaction_->commit();
  if (!status) transaction_->roll_back();
  transaction_.reset();
  return status;
}

Status Session::set_parameter(std::string_view name, std::optional<std::string_view> value,
                              SessionParameters::Level level) {
  TRY_ASSIGN(std::string notice, parameters_.set(name, value, level));
  if (!transaction_) {
    if (level == SessionParameters::Level::kTransaction || fold_name(name).starts_with("transaction_"))
      notice = "this setting has no effect outside a transaction";
    parameters_.clear(SessionParameters::Level::kTransaction);
  }
  if (!notice.empty()) notify(std::move(notice));
  adopt_modes();
  return {};
}

void Session::clear_parameters(SessionParameters::Level level) {
  if (parameters_.clear(level)) adopt_modes();
}

void Session::adopt_modes() {
  read_only_ = parameters_.get("transaction_read_only") == "on";
  reads_last_commit_ = parameters_.get("transaction_isolation").starts_with("read ");
  if (transaction_) transaction_->set_reads_last_commit(reads_last_commit_);
}

void Session::reset_settings() {
  clear_parameters(SessionParameters::Level::kSession);
  busy_millis_ = kUsualBusyMillis;
  allows_rollup_windows_ = false;
  rewrites_ = true;
  dialect_ = ast::Dialect::kStandard;
}

void Session::begin() {
  transaction_ = std::make_unique<Transaction>(*database_);
  transaction_->set_reads_last_commit(reads_last_commit_);
}

Status Session::become_writer() {
  Database::Lock lock = database_->lock_for_writing();
  // A reader must not hold writers up.
  if (!access_.has_any(bits_from(Permission::kInsert, Permission::kDelete) |
                       bit_of(Permission::kCreateTable)))
    return access_.denial("INSERT, UPDATE or DELETE");
  return take_turn(lock, WriteKind::kRows);
}

Result<uint64_t> Session::commit() {
  uint64_t commit = 0;
  if (!transaction_->is_writer()) {
    const Database::Lock lock = database_->lock_for_publishing();
    TRY_ASSIGN(commit, transaction_->start_reading({}));
    transaction_.reset();
    return commit;
  }
  TRY(write(WriteKind::kUpkeep, "query", "COMMIT", [&]() -> Status {
    TRY(transaction_->commit());
    commit = database_->last_commit();
    end_transaction();
    return {};
  }));
  return commit;
}

void Session::roll_back() {
  if (!transaction_ || !transaction_->is_writer()) {
    transaction_.reset();
    return;
  }
  std::ignore = write(WriteKind::kUpkeep, "query", "ROLLBACK", [&] {
    transaction_->roll_back();
    end_transaction();
    return Status();
  });
}

void Session::end_transaction() {
  transaction_.reset();
  database_->writer_seat().leave();
}

}  // namespace freshet
