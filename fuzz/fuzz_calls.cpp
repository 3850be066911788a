// Calls of the C ABI in any order, on handles that may be null or may have outlived those they came from.
// Once all are closed, the database must reopen, be whole, and have views that equal their queries.
#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <bit>

#include "abi_support.h"

namespace freshet::fuzz {
namespace {

using Appender = std::unique_ptr<freshet_appender, Closer<freshet_appender_close>>;
using Subscription = std::unique_ptr<freshet_subscription, Closer<freshet_subscription_close>>;

constexpr const char* kSchema =
    "CREATE TABLE t (ts TIMESTAMP, k SYMBOL, x DOUBLE) TIMESTAMP(ts) PARTITION BY DAY;"
    "CREATE TABLE u (n INT PRIMARY KEY, s TEXT DEFAULT 'none');"
    "CREATE LIVE VIEW l FLUSH EVERY 1s START FROM BEGINNING AS "
    "SELECT ts, avg(x) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) AS mean FROM t;"
    "CREATE MATERIALIZED VIEW m AS SELECT k, count(*) AS c, max(x) AS top FROM t LEFT JOIN u ON s = k GROUP "
    "BY k;"
    "CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON');"
    "INSERT INTO t VALUES ('2025-12-30', 'a', 1), ('2025-12-31', 'b', 2); INSERT INTO u VALUES (1, 'a')";

constexpr auto kStatements = std::to_array<const char*>({"SELECT * FROM t",
                                                         "SELECT * FROM l",
                                                         "SELECT * FROM m WHERE c > $1",
                                                         "SELECT $1, $2",
                                                         "SELECT * FROM u, generate_series(1, 5000)",
                                                         "INSERT INTO t VALUES ($1, $2, $3)",
                                                         "INSERT INTO t SELECT * FROM t LIMIT 3",
                                                         "INSERT OR REPLACE INTO u VALUES ($1, $2)",
                                                         "UPDATE t SET x = $1",
                                                         "DELETE FROM t WHERE k = $1",
                                                         "TRUNCATE u",
                                                         "BEGIN",
                                                         "COMMIT",
                                                         "ROLLBACK",
                                                         "CHECKPOINT",
                                                         "SUBSCRIBE TO m",
                                                         "SUBSCRIBE TO l",
                                                         "SELECT * FROM s EMIT CHANGES",
                                                         "ALTER VIEW m PAUSE",
                                                         "ALTER VIEW m RESUME",
                                                         "ALTER VIEW l REBUILD",
                                                         "DROP VIEW m",
                                                         "DROP TABLE t CASCADE",
                                                         "DROP TABLE u",
                                                         "CREATE TABLE u (s TEXT, b BLOB, d DATE)",
                                                         "ALTER TABLE t ADD COLUMN y INT",
                                                         "ALTER TABLE u DROP COLUMN s",
                                                         "COPY u FROM STDIN",
                                                         "SET clock = '2026-02-01'",
                                                         "SELECT FROM",
                                                         ""});
constexpr auto kNames = std::to_array<const char*>({"t", "u", "s", "m", "none", "", "\xff", nullptr});
constexpr auto kTexts =
    std::to_array<const char*>({"a", "2025-12-31 10:00", "7", "{\"n\":1}", "\xff", "", nullptr});

class Caller {
 public:
  Caller(FuzzedDataProvider& choices, Db db) : choices_(&choices), db_(std::move(db)) {
    connections_[0] = connect_to(db_);
    require(call(freshet_execute, connections_[0].get(), kSchema, FRESHET_TERMINATED) == FRESHET_OK,
            "no schema");
  }

  void step() {
    switch (number(7)) {
      case 0: use_database(); break;
      case 1: use_connection(any(connections_)); break;
      case 2: use_statement(any(statements_)); break;
      case 3: bind(any(statements_).get(), number(4)); break;
      case 4: use_result(any(results_)); break;
      case 5: use_appender(any(appenders_)); break;
      case 6: append(any(appenders_).get()); break;
      default: use_subscription(any(subscriptions_)); break;
    }
  }

 private:
  size_t number(size_t most) { return choices_->ConsumeIntegralInRange<size_t>(0, most); }
  template <class T>
  T value() {
    return choices_->ConsumeIntegral<T>();
  }
  template <class Handle>
  Handle& any(std::array<Handle, 2>& handles) {
    return handles[number(1)];
  }
  const char* text() { return choices_->PickValueInArray(kTexts); }
  const char* name() { return choices_->PickValueInArray(kNames); }
  const char* sql() { return choices_->PickValueInArray(kStatements); }

  // Calls a function that gives a handle, which takes the place of one.
  template <class Handle>
  void open(std::array<Handle, 2>& handles, auto function, auto... arguments) {
    typename Handle::pointer handle = nullptr;
    call(function, arguments..., &handle);
    any(handles).reset(handle);
  }

  void use_database() {
    switch (number(7)) {
      case 0: call(freshet_tick, db_.get(), number(9), nullptr); break;
      case 1: call(freshet_check, db_.get()); break;
      case 7: db_.reset(); break;
      default: open(connections_, freshet_connect, db_.get()); break;
    }
  }

  void use_connection(Connection& owner) {
    freshet_connection* connection = owner.get();
    freshet_statement* statement = nullptr;
    const freshet_record record = {"k", 1, "{\"n\":1}", number(7), value<int64_t>()};
    const freshet_log_event event = {
        .text = "level=info n=1", .length = number(14), .time = value<int64_t>()};
    switch (number(10)) {
      case 0: call(freshet_execute, connection, sql(), FRESHET_TERMINATED); break;
      case 1: open(appenders_, freshet_appender_open, connection, name()); break;
      case 2: call(freshet_produce, connection, name(), &record, number(1)); break;
      case 3: open(results_, freshet_consume, connection, name(), number(3), number(3)); break;
      case 4: call(freshet_ingest, connection, name(), &event, number(1)); break;
      case 5: freshet_interrupt(connection); break;
      case 6: freshet_next_notice(connection); break;
      case 10: owner.reset(); break;
      default:
        call(freshet_prepare, connection, sql(), FRESHET_TERMINATED, &statement, nullptr);
        any(statements_).reset(statement);
    }
  }

  void use_statement(Prepared& owner) {
    freshet_statement* statement = owner.get();
    const freshet_subscribe_options options = {
        .size = sizeof options, .from_commit = number(9), .queue_bytes = number(1) * 100};
    switch (number(6)) {
      case 0: open(subscriptions_, freshet_subscribe, statement, &options); break;
      case 1: open(results_, freshet_describe, statement, nullptr); break;
      case 2: call(freshet_declare_parameter, statement, number(3), "date"); break;
      case 6: owner.reset(); break;
      default: open(results_, freshet_run, statement); break;
    }
  }

  void bind(freshet_statement* statement, size_t index) {
    switch (number(7)) {
      case 0: freshet_bind_null(statement, index); break;
      case 1: freshet_bind_int64(statement, index, value<int64_t>()); break;
      case 2: freshet_bind_uint64(statement, index, value<uint64_t>()); break;
      case 3: freshet_bind_double(statement, index, std::bit_cast<double>(value<uint64_t>())); break;
      case 4: freshet_bind_date(statement, index, value<int32_t>()); break;
      case 5: freshet_bind_timestamp(statement, index, value<int64_t>()); break;
      case 6: freshet_bind_blob(statement, index, "0123456789abcdef", number(16)); break;
      default: freshet_bind_text(statement, index, text(), FRESHET_TERMINATED); break;
    }
  }

  void use_result(Rows& owner) {
    freshet_result* result = owner.get();
    const size_t column = number(4);
    switch (number(5)) {
      case 0:
        freshet_result_column_name(result, column);
        freshet_result_value_type(result, column);
        freshet_result_int64(result, column);
        freshet_result_double(result, column);
        freshet_result_blob(result, column, nullptr);
        freshet_result_text(result, column, nullptr);
        break;
      case 1: pass_arrow(result); break;
      case 2: freshet_result_limit_work(result, column); break;
      case 5: owner.reset(); break;
      default: call(freshet_result_next, result); break;
    }
  }

  void pass_arrow(freshet_result* result) {
    ArrowSchema schema{};
    ArrowArray array{};
    call(freshet_result_arrow_schema, result, &schema);
    call(freshet_result_next_arrow, result, &array);
    call(freshet_append_arrow, any(appenders_).get(), &schema, &array);
    if (schema.release != nullptr) schema.release(&schema);
    if (array.release != nullptr) array.release(&array);
  }

  void use_appender(Appender& owner) {
    switch (number(5)) {
      case 0: freshet_appender_discard(owner.get()); break;
      case 1: call(freshet_appender_flush, owner.get()); break;
      case 2:
        freshet_append_timestamp(owner.get(), kStart - (value<uint8_t>() * 1'000'000'000LL));
        freshet_append_text(owner.get(), text(), FRESHET_TERMINATED);
        freshet_append_double(owner.get(), value<uint8_t>());
        call(freshet_appender_end_row, owner.get());
        break;
      case 5: owner.reset(); break;
      default: call(freshet_appender_end_row, owner.get()); break;
    }
  }

  void append(freshet_appender* appender) {
    switch (number(7)) {
      case 0: freshet_append_null(appender); break;
      case 1: freshet_append_default(appender); break;
      case 2: freshet_append_int64(appender, value<int64_t>()); break;
      case 3: freshet_append_double(appender, std::bit_cast<double>(value<uint64_t>())); break;
      case 4: freshet_append_date(appender, value<int32_t>()); break;
      case 5: freshet_append_timestamp_ns(appender, value<int64_t>()); break;
      case 6: freshet_append_interval(appender, value<int32_t>(), 1, INT64_MIN); break;
      default: freshet_append_text(appender, text(), FRESHET_TERMINATED); break;
    }
  }

  void use_subscription(Subscription& owner) {
    switch (number(4)) {
      case 0: freshet_subscription_interrupt(owner.get()); break;
      case 4: owner.reset(); break;
      default: open(results_, freshet_poll, owner.get(), 0); break;
    }
  }

  FuzzedDataProvider* choices_;
  Db db_;
  std::array<Connection, 2> connections_;
  std::array<Prepared, 2> statements_;
  std::array<Rows, 2> results_;
  std::array<Appender, 2> appenders_;
  std::array<Subscription, 2> subscriptions_;
};

void check_view(freshet_connection* connection, const std::string& view) {
  call(freshet_execute, connection, ("ALTER VIEW " + view + " RESUME").c_str(), FRESHET_TERMINATED);
  freshet_statement* statement = nullptr;
  call(freshet_prepare, connection, ("CHECK VIEW " + view).c_str(), FRESHET_TERMINATED, &statement, nullptr);
  const Prepared closes(statement);
  freshet_result* result = nullptr;
  call(freshet_run, statement, &result);
  const Rows verdict(result);
  if (call(freshet_result_next, result) == FRESHET_ROW)
    require(freshet_result_int64(result, 2) == 0, view + " is not its query");
}

void try_calls(FuzzedDataProvider choices) {
  const sim::FaultyDisk disk;
  for (Caller caller(choices, open_database(disk, kStart)); choices.remaining_bytes() != 0;) caller.step();
  const Db db = open_database(disk, kStart);
  require(call(freshet_check, db.get()) == FRESHET_OK, "the files are not whole");
  for (const char* view : {"l", "m"}) check_view(connect_to(db).get(), view);
}

}  // namespace
}  // namespace freshet::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  freshet::fuzz::try_calls({data, size});
  return 0;
}
