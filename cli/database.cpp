#include "database.h"

#include "failure.h"
#include "options.h"

namespace freshet::cli {
namespace {

// The engine reads it, in a scratch database, so that --now takes whatever SQL takes.
int64_t parse_now(const std::string& text) {
  try {
    const Connection scratch = connect(open_database({}).get());
    const Statement statement = prepare(scratch.get(), "SELECT CAST($1 AS TIMESTAMP)");
    bind_text(statement, 1, text);
    const Result result = run(statement);
    call(freshet_result_next, result.get());
    return freshet_result_int64(result.get(), 0);
  } catch (const Failure& failure) {
    throw Failure(std::string("--now: ") + failure.what(), "a timestamp looks like 2026-01-02T03:04:05Z");
  }
}

}  // namespace

Database open_database(const Options& options) {
  const bool serves = options.command == Command::kServe;
  freshet_options settings{};
  settings.size = sizeof settings;
  if (!serves) settings.flags |= FRESHET_OPEN_ALLOW_FILES;
  if (only_reads(options.command)) settings.flags |= FRESHET_OPEN_EXISTING;
  // A script may wait long for its input, with syncs and flushes due meanwhile.
  const bool waits = options.command == Command::kSql && options.db && !options.now;
  if (serves || waits || options.command == Command::kShell || options.command == Command::kDemo) {
    settings.flags |= FRESHET_OPEN_BACKGROUND_TICK;
  }
  settings.sync = serves && options.sync == FRESHET_SYNC_FULL ? FRESHET_SYNC_SHARED : options.sync;
  settings.memory_limit = options.memory_limit;
  settings.threads = options.threads;
  if (options.db) settings.path = options.db->c_str();
  if (options.now) {
    settings.flags |= FRESHET_OPEN_MANUAL_CLOCK;
    settings.now = parse_now(*options.now);
  }
  freshet_db* db = nullptr;
  call(freshet_open, &settings, &db);
  return Database(db);
}

Connection connect(freshet_db* db) {
  freshet_connection* connection = nullptr;
  call(freshet_connect, db, &connection);
  return Connection(connection);
}

Statement prepare(freshet_connection* connection, std::string_view sql) {
  freshet_statement* statement = nullptr;
  call(freshet_prepare, connection, sql.data(), sql.size(), &statement, nullptr);
  return Statement(statement);
}

void bind_text(const Statement& statement, size_t index, std::string_view text) {
  if (freshet_bind_text(statement.get(), index, text.data(), text.size()) != FRESHET_OK)
    throw Failure("the value is not UTF-8");
}

Result run(const Statement& statement) {
  freshet_result* result = nullptr;
  call(freshet_run, statement.get(), &result);
  return Result(result);
}

void execute(freshet_connection* connection, std::string_view sql) {
  call(freshet_execute, connection, sql.data(), sql.size());
}

Subscription subscribe(freshet_statement* statement, freshet_subscribe_options options) {
  options.size = sizeof options;
  freshet_subscription* subscription = nullptr;
  call(freshet_subscribe, statement, &options, &subscription);
  return Subscription(subscription);
}

}  // namespace freshet::cli
