#include "session.h"

#include <array>
#include <chrono>
#include <cstdio>

#include "database.h"
#include "display.h"
#include "failure.h"
#include "io.h"

namespace freshet::cli {
namespace {

void print_time(std::chrono::duration<double, std::milli> elapsed) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "time: %.3f ms\n", elapsed.count());
  write_message(text.data());
}

void print_acceleration(const freshet_result* result) {
  uint64_t read = 0;
  uint64_t covered = 0;
  for (size_t i = 0; const char* view = freshet_result_accelerated_by(result, i, &read, &covered); ++i) {
    const uint64_t ratio = covered / std::max<uint64_t>(read, 1);
    write_message("Accelerated by " + printable(view) + " (" +
                  (ratio < 2 ? "" : "~" + std::to_string(ratio) + "x, ") + count_of_rows(read) +
                  " read in place of " + std::to_string(covered) + ")\n");
  }
}

}  // namespace

Session::Session(const Options& options)
    : format(options.format), db_(open_database(options)), connection_(connect(db_.get())) {}

Statement Session::prepare(std::string_view sql) const { return cli::prepare(connection(), sql); }

Result Session::run(const Statement& statement) const {
  finish_due_work();
  return cli::run(statement);
}

void Session::execute(std::string_view sql) const {
  const auto start = std::chrono::steady_clock::now();
  if (is_unsubscribe(sql)) {
    print_events();
    subscriptions_.unsubscribe(sql);
    if (show_changes) write_message("ok\n");
    return;
  }
  const Statement statement = prepare(sql);
  if (!statement) return;
  if (take_interrupt()) throw Failure("interrupted");
  if (freshet_is_subscription(statement.get()) != 0) {
    finish_due_work();
    subscriptions_.subscribe(statement);
  } else if (const Result result = run(statement); freshet_result_column_count(result.get()) != 0) {
    print_rows(result.get(), format);
    print_acceleration(result.get());
  } else if (show_changes) {
    const uint64_t rows = freshet_result_rows_changed(result.get());
    write_message(rows == 0 ? "ok\n" : "ok, " + count_of_rows(rows) + "\n");
  }
  print_notices();
  print_events();
  if (show_time) print_time(std::chrono::steady_clock::now() - start);
}

void Session::print_events() const {
  if (subscriptions_.empty()) return;
  finish_due_work();
  subscriptions_.print_events(format);
}

void Session::abandon_transaction() const {
  if (freshet_in_transaction(connection()) == 0) return;
  call(freshet_execute, connection(), "ROLLBACK", FRESHET_TERMINATED);
  write_message("notice: the open transaction was rolled back, as it had no COMMIT\n");
}

// A full disk must not keep a script from reading, or from dropping what fills it.
void Session::finish_due_work() const {
  try {
    call(freshet_tick, db_.get(), 0, nullptr);
  } catch (const Failure& failure) {
    write_message("notice: background work failed: " + printable_lines(failure.what()) + "\n");
  }
  print_notices();
}

void Session::print_notices() const {
  while (const char* notice = freshet_next_notice(connection())) {
    write_message("notice: " + printable_lines(notice) + "\n");
  }
}

}  // namespace freshet::cli
