// Runs any SQL. Afterwards each view must equal its query, each definition must print as text that
// parses, and the database must reopen with the same tables. An input may be a file of tests/sql: blank
// lines divide it, and what follows "----" in a part is left out.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "abi_support.h"

namespace freshet::fuzz {
namespace {

// A valid query may have no end. One that does not heed the interrupt is a finding, by libFuzzer's timeout.
class Watchdog {
 public:
  explicit Watchdog(freshet_connection* connection)
      : thread_([this, connection](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(2), [] { return false; });
          if (stop.stop_requested()) return;
          has_barked_ = true;
          freshet_interrupt_all(connection);
        }) {}

  bool has_barked() const { return has_barked_; }

 private:
  std::atomic<bool> has_barked_ = false;
  std::jthread thread_;
};

using Table = std::vector<std::vector<std::string>>;

// The first rows of the first statement, which it takes off `sql`. Nothing if that fails.
std::optional<Table> run_first(const Connection& connection, std::string_view& sql) {
  constexpr size_t kMostRows = 2000;
  freshet_statement* statement = nullptr;
  size_t consumed = 0;
  const freshet_status prepared =
      call(freshet_prepare, connection.get(), sql.data(), sql.size(), &statement, &consumed);
  const Prepared closes(statement);
  sql.remove_prefix(prepared == FRESHET_OK && consumed != 0 ? consumed : sql.size());
  freshet_result* result = nullptr;
  if (statement == nullptr || call(freshet_run, statement, &result) != FRESHET_OK) return std::nullopt;
  const Rows rows(result);
  Table table;
  while (table.size() < kMostRows) {
    const freshet_status status = call(freshet_result_next, result);
    if (status == FRESHET_DONE) break;
    if (status != FRESHET_ROW) return std::nullopt;
    std::vector<std::string>& row = table.emplace_back();
    for (size_t column = 0; column < freshet_result_column_count(result); ++column) {
      const char* text = freshet_result_text(result, column, nullptr);
      row.emplace_back(text == nullptr ? "" : text);
    }
  }
  return table;
}

std::optional<Table> run(const Connection& connection, std::string_view sql) {
  return run_first(connection, sql);
}

void run_script(const Connection& connection, std::string_view script, const Watchdog& watchdog) {
  while (!script.empty() && !watchdog.has_barked()) {
    std::string_view part = script.substr(0, script.find("\n\n"));
    script.remove_prefix(std::min(script.size(), part.size() + 2));
    while (part.starts_with('#')) part.remove_prefix(std::min(part.size() - 1, part.find('\n')) + 1);
    part = part.substr(0, part.find("\n----"));
    while (!part.empty() && !watchdog.has_barked()) run_first(connection, part);
  }
}

std::string quoted_name(std::string_view name) {
  std::string text = "\"";
  for (const char byte : name) text.append(byte == '"' ? 2 : 1, byte);
  return text + '"';
}

// By quoted name.
std::map<std::string, std::string> definitions(const Connection& connection) {
  std::map<std::string, std::string> all;
  for (const auto& row : run(connection, "SELECT table_name FROM tables()").value_or(Table())) {
    for (const char* kind : {"TABLE ", "VIEW ", "LIVE VIEW ", "MATERIALIZED VIEW "}) {
      const std::optional<Table> shown = run(connection, "SHOW CREATE " + (kind + quoted_name(row[0])));
      if (!shown || shown->empty()) continue;
      all[quoted_name(row[0])] = shown->front().back();
      break;
    }
  }
  return all;
}

void check_views(const Connection& connection) {
  for (const auto& row :
       run(connection,
           "SELECT name FROM freshet_views WHERE status = 'active' AND kind IN ('live', 'materialized')")
           .value_or(Table())) {
    const std::optional<Table> verdict = run(connection, "CHECK VIEW " + quoted_name(row[0]));
    require(!verdict || verdict->front()[1] != "false", row[0] + " is not its query");
  }
}

void require_parses(const Connection& connection, const std::string& sql) {
  freshet_statement* statement = nullptr;
  freshet_error* error = nullptr;
  freshet_prepare(connection.get(), sql.data(), sql.size(), &statement, nullptr, &error);
  freshet_statement_close(statement);
  if (error != nullptr) require(false, freshet_error_message(error) + (" in " + sql));
}

// A view may have outlived what it reads, so only tables are made again.
void check_printing(const std::map<std::string, std::string>& printed) {
  const sim::FaultyDisk disk;
  const Connection connection = connect_to(open_database(disk, kStart));
  for (const auto& [name, definition] : printed) {
    require_parses(connection, definition);
    if (!definition.starts_with("CREATE TABLE") || !run(connection, definition)) continue;
    const std::optional<Table> shown = run(connection, "SHOW CREATE TABLE " + name);
    if (shown)
      require(shown->front().back() == definition, definition + "\nbecomes\n" + shown->front().back());
  }
}

void try_script(std::string_view script) {
  const sim::FaultyDisk disk;
  std::map<std::string, std::string> printed;
  {
    const Db db = open_database(disk, kStart);
    {
      const Connection connection = connect_to(db);
      const Watchdog watchdog(connection.get());
      run_script(connection, script, watchdog);
      if (watchdog.has_barked()) return;
    }
    const Connection connection = connect_to(db);
    const Watchdog watchdog(connection.get());
    printed = definitions(connection);
    check_views(connection);
    if (watchdog.has_barked()) return;
  }
  check_printing(printed);
  for (const auto& [name, definition] : definitions(connect_to(open_database(disk, kStart)))) {
    require(printed[name] == definition, printed[name] + "\nreopens as\n" + definition);
    printed.erase(name);
  }
  if (!printed.empty()) require(false, printed.begin()->first + " is gone after reopening");
}

}  // namespace
}  // namespace freshet::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  freshet::fuzz::try_script({reinterpret_cast<const char*>(data), size});
  return 0;
}
