#pragma once

#include "db/statement.h"

namespace freshet {

struct SubscriptionOptions {
  // In place of the statement's.
  std::optional<uint64_t> from_commit;
  // 0 for the usual.
  size_t queue_bytes = 0;
  size_t history_bytes = 0;
  // As for Inbox.
  std::function<void()> wake;
};

// An event on its way to the host. The execution has its fields and its commit, and a snapshot's rows.
struct Delivery {
  Event event;
  std::unique_ptr<Execution> execution;
};

// A subscriber's end of a feed. It has a session of its own, and is for one thread at a time. Whatever a
// reset calls for, from a new snapshot to planning the query again, is done by its polls and not by the
// writer.
class Subscription {
 public:
  // The statement is a subscription or a query. Its session gets any notices, and may interrupt this.
  static Result<std::unique_ptr<Subscription>> open(const Statement& statement, SubscriptionOptions options);

  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { leave(); }

  // What a delivery's execution must not outlive.
  const std::shared_ptr<Statement>& statement() const { return statement_; }

  // Nothing if no event is waiting. Any failure but an interruption is final.
  Result<std::optional<Delivery>> poll(const InterruptFlag& interrupt);

 private:
  Subscription(const Statement& statement, ast::QueryPtr query, SubscriptionOptions options);

  std::unique_ptr<Execution> new_execution(uint64_t commit) const;
  Result<FeedSet::Source*> join(Session& notified);
  Result<FeedSet::Source*> seeded_source(Database::Lock& lock, Session& notified,
                                         const InterruptFlag& interrupt);
  Status attach(std::optional<uint64_t> from_commit, Session& notified, const InterruptFlag& interrupt);
  Status adopt_fields(const Relation& relation);
  void pin_snapshot(const std::shared_ptr<Relation>& relation, uint64_t commit);
  Result<std::optional<Delivery>> next(const InterruptFlag& interrupt);
  Status check_still_allowed();
  Result<std::optional<Delivery>> next_allowed(const InterruptFlag& interrupt);
  Delivery within_limit(Delivery delivery);
  void leave();

  std::shared_ptr<Statement> statement_;
  Database& database_;
  ast::QueryPtr query_;
  size_t history_bytes_;
  // How many more insertions its LIMIT allows.
  std::optional<uint64_t> rows_left_;
  Inbox inbox_;
  std::vector<Field> fields_;
  // Comes before what is in the inbox.
  std::unique_ptr<Execution> snapshot_;
  // The reason for a reset that has not been told yet. It is told once its snapshot has been taken.
  std::optional<std::string> reset_;
  bool was_warned_ = false;
  // Of the accounts, when the query was last allowed.
  uint64_t allowed_version_ = 0;

  uint64_t snapshot_rows_ = 0;
  std::optional<Error> failure_;
};

}  // namespace freshet
