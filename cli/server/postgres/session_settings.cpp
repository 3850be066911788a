#include "server/postgres/session_settings.h"

#include "database.h"
#include "quoting.h"
#include "text.h"

namespace freshet::cli::postgres {
namespace {

constexpr std::array kReportedSettings = {"application_name", "client_encoding",
                                          "DateStyle",        "default_transaction_read_only",
                                          "in_hot_standby",   "integer_datetimes",
                                          "IntervalStyle",    "server_encoding",
                                          "server_version",   "standard_conforming_strings",
                                          "TimeZone"};

std::optional<std::chrono::milliseconds> timeout_of(const freshet_connection* connection, const char* name) {
  const std::chrono::milliseconds timeout(std::stol(freshet_get_setting(connection, name)));
  return timeout.count() == 0 ? std::nullopt : std::optional(timeout);
}

}  // namespace

SessionSettings::SessionSettings(freshet_connection* connection, const Startup& startup, int32_t process,
                                 Replies& replies)
    : connection_(connection), replies_(replies), reported_(kReportedSettings.size()) {
  // Drivers open transactions unasked, and their users count on seeing new commits in them.
  apply("default_transaction_isolation", "read committed");
  apply("backend_pid", std::to_string(process));
  for (const auto& [name, value] : startup.settings) apply(name, value);
  refresh();
  send_notices();
}

void SessionSettings::apply(const std::string& name, const std::string& value) {
  if (freshet_get_setting(connection_, name.c_str()) == nullptr) {
    const Statement statement = prepare(connection_, "SET " + in_quotes(name, '\'') + " = $1");
    bind_text(statement, 1, value);
    run(statement);
    return;
  }
  try {
    call(freshet_set_default, connection_, name.c_str(), value.c_str());
  } catch (const Failure& failure) {
    // Some drivers send their machine's zone and the like, and then go by what they are told.
    if (failure.status != FRESHET_UNSUPPORTED || same_ignoring_case(name, "client_encoding")) throw;
    notify(name + " stays as it is: " + failure.what());
  }
}

void SessionSettings::refresh() {
  for (size_t i = 0; i < kReportedSettings.size(); ++i) {
    const std::string_view value = freshet_get_setting(connection_, kReportedSettings[i]);
    if (reported_[i] != value) replies_.parameter_status(kReportedSettings[i], reported_[i].emplace(value));
  }
  statement_timeout_ = timeout_of(connection_, "statement_timeout");
  idle_timeout_ = timeout_of(connection_, "idle_in_transaction_session_timeout");
  const std::string_view least = freshet_get_setting(connection_, "client_min_messages");
  wants_notices_ = least != "warning" && least != "error";
}

void SessionSettings::send_notices() {
  while (const char* notice = freshet_next_notice(connection_)) notify(notice);
}

void SessionSettings::notify(std::string_view notice) {
  if (wants_notices_) replies_.notice(notice);
}

}  // namespace freshet::cli::postgres
