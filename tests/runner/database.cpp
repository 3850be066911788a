#include "database.h"

#include <array>

#include "test_file.h"

namespace freshet::test {
namespace {

constexpr int64_t kStartMicros = 1'767'225'600'000'000;

// Indexed by freshet_type.
constexpr std::array kTypeNames = {"NULL",   "BOOLEAN", "INT8",   "INT16", "INT32",     "INT64",   "FLOAT",
                                   "DOUBLE", "TEXT",    "SYMBOL", "DATE",  "TIMESTAMP", "INTERVAL"};

std::string cell(freshet_result* result, size_t column) {
  if (freshet_result_is_null(result, column)) return "NULL";
  size_t length = 0;
  const char* text = freshet_result_text(result, column, &length);
  return text_cell({text, length});
}

void read_result(freshet_result* result, Outcome& outcome, freshet_error** error) {
  std::vector<std::string> cells(freshet_result_column_count(result));
  const auto row_of = [&](auto describe) {
    for (size_t column = 0; column < cells.size(); ++column) cells[column] = describe(column);
    return join_cells(cells);
  };
  outcome.names =
      row_of([&](size_t column) { return text_cell(freshet_result_column_name(result, column)); });
  outcome.types =
      row_of([&](size_t column) { return kTypeNames.at(freshet_result_column_type(result, column)); });
  outcome.changed = std::to_string(freshet_result_rows_changed(result));
  while (!cells.empty() && freshet_result_next(result, error) == FRESHET_ROW) {
    outcome.rows.push_back(row_of([&](size_t column) { return cell(result, column); }));
  }
}

}  // namespace

// If this fails, the null handles make every statement fail.
Database::Database() {
  freshet_options options{};
  options.size = sizeof options;
  options.flags = FRESHET_OPEN_ALLOW_FILES | FRESHET_OPEN_MANUAL_CLOCK;
  options.now = kStartMicros;
  if (freshet_open(&options, &db_, nullptr) == FRESHET_OK) freshet_connect(db_, &connection_, nullptr);
}

Database::~Database() {
  freshet_disconnect(connection_);
  freshet_close(db_);
}

Outcome Database::run(const std::string& sql) {
  Outcome outcome;
  freshet_error* error = nullptr;
  freshet_statement* statement = nullptr;
  freshet_result* result = nullptr;
  if (freshet_tick(db_, 0, nullptr, &error) == FRESHET_OK &&
      freshet_prepare(connection_, sql.data(), sql.size(), &statement, nullptr, &error) == FRESHET_OK &&
      freshet_run(statement, &result, &error) == FRESHET_OK) {
    read_result(result, outcome, &error);
  }
  if (error != nullptr) {
    outcome.error = freshet_error_message(error);
    outcome.hint = freshet_error_hint(error);
    outcome.position =
        std::to_string(freshet_error_line(error)) + ":" + std::to_string(freshet_error_column(error));
  }
  freshet_error_free(error);
  freshet_result_close(result);
  freshet_statement_close(statement);
  while (const char* notice = freshet_next_notice(connection_)) outcome.notices.emplace_back(notice);
  return outcome;
}

}  // namespace freshet::test
