#pragma once

#include <deque>

#include "catalog/session_parameters.h"
#include "db/transaction.h"

namespace freshet {

// What work under the writing lock does, which decides how it goes with transactions.
enum class WriteKind : uint8_t {
  kRows,        // a transaction stages it
  kDefinition,  // commits on its own
  kUpkeep,      // makes no commit of the user's, so it may run beside another's transaction
};

// What a connection's statements share. For one thread at a time, except for the interrupt flag.
class Session {
 public:
  static constexpr int64_t kUsualBusyMillis = 5000;

  explicit Session(std::shared_ptr<Database> database, Principal principal = {})
      : database_(std::move(database)),
        access_(database_->accounts(), std::move(principal)),
        random_state_(database_->random_seed()) {}
  // For the database's own work. It does not keep the database open.
  explicit Session(Database& database)
      : Session(std::shared_ptr<Database>(std::shared_ptr<Database>(), &database)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { roll_back(); }

  Database& database() const { return *database_; }
  // Another on the same database, for work that goes on beside this one's.
  std::shared_ptr<Session> sibling() const {
    return std::make_shared<Session>(database_, access_.principal());
  }
  const Access& access() const { return access_; }
  InterruptFlag& interrupt() { return interrupt_; }
  // While it is held, an interruption outlasts the start of a statement. Any thread may call this.
  void hold_interrupt(bool held) {
    interrupt_is_held_ = held;
    interrupt_ = held;
  }
  // For work that starts now. The flag is cleared first, so that a hold which comes meanwhile is not lost.
  void forget_interrupt() {
    if (!interrupt_.load(std::memory_order_relaxed)) return;
    interrupt_ = false;
    if (interrupt_is_held_) interrupt_ = true;
  }
  int64_t busy_millis() const { return busy_millis_; }
  void set_busy_millis(int64_t millis) { busy_millis_ = millis; }
  bool allows_rollup_windows() const { return allows_rollup_windows_; }
  void allow_rollup_windows(bool allows) { allows_rollup_windows_ = allows; }
  // Whether views may answer queries that do not name them.
  bool rewrites() const { return rewrites_; }
  void set_rewrites(bool rewrites) { rewrites_ = rewrites; }

  ast::Dialect dialect() const { return dialect_; }
  void set_dialect(ast::Dialect dialect) { dialect_ = dialect; }

  const SessionParameters& parameters() const { return parameters_; }
  // As SessionParameters::set().
  Status set_parameter(std::string_view name, std::optional<std::string_view> value,
                       SessionParameters::Level level);
  void clear_parameters(SessionParameters::Level level);
  // RESET ALL
  void reset_settings();

  // Forgets any interruption, and gives the clock and the randomness of a statement that starts now.
  Environment start_statement() {
    forget_interrupt();
    random_state_ = hash_word(random_state_, 1);
    return {database_->now(), random_state_, access_.principal().name};
  }

  // Runs `work`, which gives a Status, as the database's writer. The noun and the name are for an error for
  // want of memory.
  template <class Work>
  Status write(WriteKind kind, std::string_view noun, std::string_view name, const Work& work) {
    Database::Lock lock = database_->lock_for_writing();
    const bool in_turn =
        kind == WriteKind::kUpkeep || (!transaction_ && !read_only_ && !database_->writer_seat().is_taken());
    const bool was_writer = transaction_ && transaction_->is_writer();
    if (!in_turn) TRY(take_turn(lock, kind));
    const uint64_t last_commit = database_->last_commit();
    Status status = work();
    database_->set_next_owner({});
    if (!in_turn && transaction_) end_turn(kind, was_writer, status.has_value());
    if (status) database_->housekeeper().after_write();
    take_database_notices();
    if (!status) return database_->blame(std::move(status.error()), noun, name);
    // A write that changes nothing, as its row is there already, vouches for the commit that put it there.
    const bool is_final = !transaction_ && (kind != WriteKind::kUpkeep || was_writer);
    return is_final || database_->last_commit() != last_commit ? database_->share_sync(lock) : Status();
  }

  // For the writer. What `work` writes is one commit, or a part of the transaction that is open.
  Status atomically(const std::function<Status()>& work);

  // Null unless one is open.
  Transaction* transaction() const { return transaction_.get(); }
  // Null unless an open transaction has written to the table.
  const StagedTable* staged(const Relation& table) const {
    return transaction_ ? transaction_->find(table) : nullptr;
  }
  // These take the lock that they need.
  void begin();
  // Keeps other writers out until the transaction ends.
  Status become_writer();
  // Gives the last commit. After a failure the transaction is still open, unless a shared sync failed.
  Result<uint64_t> commit();
  // Does nothing if none is open.
  void roll_back();

  void notify(std::string notice) {
    if (notices_.size() == kMaxNotices) notices_.pop_front();
    notices_.push_back(std::move(notice));
  }

  // Background work tells whichever connection asks first.
  std::optional<std::string> take_notice() {
    if (notices_.empty()) {
      if (const Database::Lock lock = database_->try_lock_for_writing()) take_database_notices();
    }
    if (notices_.empty()) return std::nullopt;
    std::string notice = std::move(notices_.front());
    notices_.pop_front();
    return notice;
  }

 private:
  static constexpr size_t kMaxNotices = 100;

  void take_database_notices();
  Status take_turn(Database::Lock& lock, WriteKind kind);
  void end_turn(WriteKind kind, bool was_writer, bool succeeded);
  void end_transaction();
  void adopt_modes();

  std::shared_ptr<Database> database_;
  Access access_;
  InterruptFlag interrupt_ = false;
  InterruptFlag interrupt_is_held_ = false;
  uint64_t random_state_;
  int64_t busy_millis_ = kUsualBusyMillis;
  bool allows_rollup_windows_ = false;
  bool rewrites_ = true;
  ast::Dialect dialect_ = ast::Dialect::kStandard;
  SessionParameters parameters_;
  bool read_only_ = false;  // as they say
  bool reads_last_commit_ = false;
  std::unique_ptr<Transaction> transaction_;
  std::deque<std::string> notices_;
};

}  // namespace freshet
