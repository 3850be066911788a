// A connection to a database in this process, and the subscriptions that it has opened.
#pragma once

#include <string_view>

#include "endpoint.h"
#include "options.h"
#include "output.h"
#include "subscriptions.h"

namespace freshet::cli {

// Everything here throws Failure.
class Session final : public Endpoint {
 public:
  // Opens the program's database, and does its background work between statements.
  explicit Session(const Options& options);
  // For a server's client. The database does its own background work.
  Session(Connection connection, const SubscriptionLimits& limits);

  // Null for a server's client.
  freshet_db* database() const { return db_.get(); }
  freshet_connection* connection() const { return connection_.get(); }

  // Null if the text has no statement.
  Statement prepare(std::string_view sql) const;
  // Runs the statement once due background work is done.
  Result run(const Statement& statement) const;
  void finish_due_work() const;

  void execute(std::string_view sql) const override { execute(sql, standard_streams()); }
  void execute(std::string_view sql, Printer& printer) const;
  TextTable fetch(std::string_view sql) const override;
  void check_syntax(std::string_view sql) const override { prepare(sql); }
  void ingest(const std::string& index, const std::string& source,
              std::span<const std::string_view> lines) const override;
  void interrupt() const noexcept override { freshet_interrupt(connection()); }

  bool has_subscriptions() const override { return !subscriptions_.empty(); }
  bool has_news() const override { return subscriptions_.has_news(); }
  void print_events() const override { print_events(standard_streams()); }
  // Finishes due work first, if there are subscriptions.
  void print_events(Printer& printer) const;
  void end_subscriptions() const { subscriptions_.clear(); }
  void print_notices() const override { print_notices(standard_streams()); }
  void print_notices(Printer& printer) const;
  void abandon_transaction() const override;

 private:
  Database db_;
  Connection connection_;
  mutable Subscriptions subscriptions_;
};

inline constexpr std::string_view kAbandonedTransaction =
    "the open transaction was rolled back, as it had no COMMIT";

}  // namespace freshet::cli
