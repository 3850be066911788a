#include "session.h"

#include "database.h"
#include "display.h"
#include "failure.h"
#include "interrupt.h"

namespace freshet::cli {
namespace {

void print_acceleration(const freshet_result* result, Printer& printer) {
  uint64_t read = 0;
  uint64_t covered = 0;
  for (size_t i = 0; const char* view = freshet_result_accelerated_by(result, i, &read, &covered); ++i) {
    const std::string ratio = speedup(read, covered);
    printer.message("Accelerated by " + printable(view) + " (" + ratio + (ratio.empty() ? "" : ", ") +
                    count_of_rows(read) + " read in place of " + std::to_string(covered) + ")\n");
  }
}

}  // namespace

Session::Session(const Options& options)
    : Endpoint(options.format), db_(open_database(options)), connection_(connect(db_.get())) {}

Session::Session(Connection connection, const SubscriptionLimits& limits)
    : Endpoint(Format::kTable), connection_(std::move(connection)), subscriptions_(limits) {}

Statement Session::prepare(std::string_view sql) const { return cli::prepare(connection(), sql); }

Result Session::run(const Statement& statement) const {
  finish_due_work();
  return cli::run(statement);
}

void Session::execute(std::string_view sql, Printer& printer) const {
  if (is_unsubscribe(sql)) {
    print_events(printer);
    subscriptions_.unsubscribe(sql, printer);
    if (show_changes) printer.message("ok\n");
    return;
  }
  const Statement statement = prepare(sql);
  if (!statement) return;
  if (take_interrupt()) throw Failure("interrupted");
  if (freshet_is_subscription(statement.get()) != 0) {
    finish_due_work();
    subscriptions_.subscribe(statement);
  } else if (const Result result = run(statement); freshet_result_column_count(result.get()) != 0) {
    print_rows(result.get(), format, printer);
    print_acceleration(result.get(), printer);
  } else if (show_changes) {
    const uint64_t rows = freshet_result_rows_changed(result.get());
    printer.message(rows == 0 ? "ok\n" : "ok, " + count_of_rows(rows) + "\n");
  }
  print_notices(printer);
  print_events(printer);
}

TextTable Session::fetch(std::string_view sql) const {
  const Result result = run(prepare(sql));
  TextTable table;
  for (size_t column = 0; column < freshet_result_column_count(result.get()); ++column)
    table.columns.emplace_back(freshet_result_column_name(result.get(), column));
  while (call(freshet_result_next, result.get()) == FRESHET_ROW) {
    TextTable::Row& row = table.rows.emplace_back(table.columns.size());
    for (size_t column = 0; column < row.size(); ++column) {
      if (freshet_result_is_null(result.get(), column) == 0) row[column] = value_text(result.get(), column);
    }
  }
  return table;
}

void Session::ingest(const std::string& index, const std::string& source,
                     std::span<const std::string_view> lines) const {
  std::vector<freshet_log_event> events;
  events.reserve(lines.size());
  for (const std::string_view line : lines)
    events.push_back({line.data(), line.size(), source.c_str(), FRESHET_NO_TIMESTAMP, nullptr, 0});
  finish_due_work();
  call(freshet_ingest, connection(), index.c_str(), events.data(), events.size());
}

void Session::print_events(Printer& printer) const {
  if (subscriptions_.empty()) return;
  finish_due_work();
  subscriptions_.print_events(format, printer);
}

void Session::abandon_transaction() const {
  if (freshet_in_transaction(connection()) == 0) return;
  cli::execute(connection(), "ROLLBACK");
  standard_streams().notice(kAbandonedTransaction);
}

// A full disk must not keep a script from reading, or from dropping what fills it.
void Session::finish_due_work() const {
  if (!db_) return;
  try {
    call(freshet_tick, db_.get(), 0, nullptr);
  } catch (const Failure& failure) {
    standard_streams().notice(std::string("background work failed: ") + failure.what());
  }
  print_notices();
}

void Session::print_notices(Printer& printer) const {
  while (const char* notice = freshet_next_notice(connection())) printer.notice(notice);
}

}  // namespace freshet::cli
