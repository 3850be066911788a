// ClickHouse's HTTP interface.
#include <cmath>

#include "display.h"
#include "server/crypto.h"
#include "server/http/arguments.h"
#include "server/http/clickhouse/input.h"
#include "server/http/clickhouse/output.h"
#include "server/http/routes.h"
#include "server/http/row_reply.h"
#include "text.h"

namespace freshet::cli {
namespace {

struct ClickHouseError {
  // Refusal's code.
  std::string_view cause;
  int code;
  const char* name;
};

constexpr auto kClickHouseErrors = std::to_array<ClickHouseError>({
    {"ALREADY_EXISTS", 57, "TABLE_ALREADY_EXISTS"},
    {"BAD_QUERY_PARAMETER", 457, "BAD_QUERY_PARAMETER"},
    {"BUSY", 473, "DEADLOCK_AVOIDED"},
    {"CONSTRAINT_VIOLATION", 469, "VIOLATED_CONSTRAINT"},
    {"FORBIDDEN", 497, "ACCESS_DENIED"},
    {"INTERNAL_ERROR", 1001, "STD_EXCEPTION"},
    {"INTERRUPTED", 394, "QUERY_WAS_CANCELLED"},
    {"NO_SUCH_COLUMN_IN_TABLE", 16, "NO_SUCH_COLUMN_IN_TABLE"},
    {"OUT_OF_MEMORY", 241, "MEMORY_LIMIT_EXCEEDED"},
    {"READONLY", 164, "READONLY"},
    {"REQUEST_TIMEOUT", 209, "SOCKET_TIMEOUT"},
    {"REQUEST_TOO_LARGE", 307, "TOO_MANY_BYTES"},
    {"RESULT_TOO_LARGE", 396, "TOO_MANY_ROWS_OR_BYTES"},
    {"SESSION_BUSY", 373, "SESSION_IS_LOCKED"},
    {"STATEMENT_TIMEOUT", 159, "TIMEOUT_EXCEEDED"},
    {"STORAGE_ERROR", 425, "SYSTEM_ERROR"},
    {"TOO_MANY_CONNECTIONS", 202, "TOO_MANY_SIMULTANEOUS_QUERIES"},
    {"UNAUTHORIZED", 516, "AUTHENTICATION_FAILED"},
    {"UNKNOWN_DATABASE", 81, "UNKNOWN_DATABASE"},
    {"UNKNOWN_FORMAT", 73, "UNKNOWN_FORMAT"},
    {"UNKNOWN_QUERY_PARAMETER", 456, "UNKNOWN_QUERY_PARAMETER"},
});

ClickHouseError clickhouse_error(const Refusal& refusal) {
  const auto* found = std::ranges::find(kClickHouseErrors, refusal.code, &ClickHouseError::cause);
  if (found != kClickHouseErrors.end()) return *found;
  const std::string_view message = refusal.what();
  switch (refusal.status) {
    case FRESHET_SYNTAX: return {{}, 62, "SYNTAX_ERROR"};
    case FRESHET_DATA: return {{}, 27, "CANNOT_PARSE_INPUT_ASSERTION_FAILED"};
    case FRESHET_OVERFLOW: return {{}, 321, "VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE"};
    case FRESHET_UNSUPPORTED: return {{}, 48, "NOT_IMPLEMENTED"};
    case FRESHET_NOT_FOUND:
      if (message.starts_with("unknown function")) return {{}, 46, "UNKNOWN_FUNCTION"};
      if (message.starts_with("unknown setting")) return {{}, 115, "UNKNOWN_SETTING"};
      if (message.find("does not exist:") != std::string_view::npos) return {{}, 60, "UNKNOWN_TABLE"};
      return {{}, 47, "UNKNOWN_IDENTIFIER"};
    default: return {{}, 36, "BAD_ARGUMENTS"};
  }
}

// Clients take the first word in capitals and parentheses for the error's name, so the message may have none.
std::string exception_text(const Refusal& refusal) {
  const ClickHouseError error = clickhouse_error(refusal);
  std::string message =
      printable_lines(refusal.what() + (refusal.hint.empty() ? "" : ". Hint: " + refusal.hint));
  for (size_t at = 0; (at = message.find('(', at)) != std::string::npos;) {
    const size_t end = message.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", ++at);
    if (end != std::string::npos && end > at + 2 && message[end] == ')')
      message.insert(end, " ").insert(at, " ");
  }
  return "Code: " + std::to_string(error.code) + ". DB::Exception: " + message + ". (" + error.name + ")\n";
}

Reply clickhouse_error_reply(const Refusal& refusal) {
  return {refusal.status == FRESHET_NOT_FOUND ? 404 : refusal.http_status,
          "text/plain; charset=UTF-8",
          exception_text(refusal),
          {{"X-ClickHouse-Exception-Code", std::to_string(clickhouse_error(refusal).code)}}};
}

Reply ping(Call& /*call*/) { return {200, "text/plain; charset=UTF-8", "Ok.\n"}; }

// The parameters of the URL, which are settings unless they have another meaning.
struct ClickHouseSettings {
  explicit ClickHouseSettings(const Request& request) {
    const auto flag = [&](const std::string& name) { return flag_parameter(request, name).value_or(false); };
    is_read_only = request.method != "POST";
    for (const auto& [name, value] : request.parameters) {
      if (name == "database") {
        check_database(value);
      } else if (name == "readonly") {
        is_read_only = is_read_only || value != "0";
      } else if (name == "max_execution_time") {
        set_time_limit(value);
      } else if (name == "enable_http_compression") {
        is_compressed =
            flag(name) && request.header("accept-encoding").value_or("").find("gzip") != std::string::npos;
      } else if (name == "wait_end_of_query") {
        is_buffered = flag(name);
      } else if (name == "output_format_json_quote_64bit_integers") {
        output.quotes_64_bit_integers = flag(name);
      } else if (name == "date_time_output_format") {
        set_times(value);
      } else if (name == "format_csv_delimiter") {
        if (value.size() != 1) throw bad_request("format_csv_delimiter must be one character");
        csv_delimiter = value[0];
      } else if (name == "join_use_nulls" && flag(name)) {
        throw bad_request("join_use_nulls cannot be set for a request",
                          "end the query with SETTINGS join_use_nulls = 1");
      } else if (!name.starts_with("param_") && std::ranges::count(kReadElsewhere, name) == 0) {
        notices.push_back("the setting '" + name + "' has no effect");
      }
    }
  }

  void set_time_limit(const std::string& value) {
    const double seconds = parse_number<double>(value).value_or(-1);
    if (!(seconds >= 0)) throw bad_request("max_execution_time must be a number of seconds");
    if (seconds > 0) time_limit.emplace(static_cast<int64_t>(std::ceil(std::min(seconds, 1e9) * 1000)));
  }

  void set_times(const std::string& value) {
    using enum ClickHouseOutput::Times;
    if (value != "simple" && value != "iso" && value != "unix_timestamp")
      throw bad_request("date_time_output_format must be simple, iso or unix_timestamp");
    output.times = value == "simple" ? kSimple : value == "iso" ? kIso : kUnix;
  }

  static constexpr auto kReadElsewhere = std::to_array<std::string_view>(
      {"query", "query_id", "session_id", "default_format", "user", "password", "join_use_nulls"});

  ClickHouseOutput output;
  char csv_delimiter = ',';
  bool is_read_only = false;
  bool is_compressed = false;
  bool is_buffered = false;
  std::optional<std::chrono::milliseconds> time_limit;
  std::vector<std::string> notices;
};

// The transaction stops what a query can do by calling a procedure.
void make_read_only(const Session& session, const Translation& statement) {
  const SqlToken first = SqlScanner(statement.sql).next();
  if (statement.insert || !(first.is_one_of({"SELECT", "WITH", "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "("}) ||
                            first.text.starts_with('|')))
    throw Refusal(403, "READONLY", "this request can only read",
                  "send the statement with POST, and without readonly");
  session.fetch("BEGIN READ ONLY");
}

const Session& start_clickhouse_session(Call& call, const ClickHouseSettings& settings) {
  if (const auto id = call.request.parameter("session_id"); id && !settings.is_read_only) {
    call.sessions.open(call.user, *id, call.client);
    call.join_session(*id);
  }
  if (call.request.parameter("session_id") && settings.is_read_only)
    call.notify("the setting 'session_id' has no effect on a request that can only read");
  call.time_limit = settings.time_limit;
  call.session().fetch("SET dialect = 'clickhouse'");
  return call.session();
}

// Tools read SHOW TABLES and DESCRIBE by the names of ClickHouse's columns, and expect its types.
std::string with_clickhouse_columns(const Session& session, const std::string& sql) {
  SqlScanner in(sql);
  if (in.accept("SHOW") && in.accept("TABLES") && (in.peek().is(";") || in.peek().text.empty()))
    return "SELECT table_name AS name FROM tables() ORDER BY 1";
  if (!SqlScanner(sql).next().is_one_of({"DESCRIBE", "DESC"})) return sql;
  const TextTable described = session.fetch(sql);
  if (described.columns.size() < 4) return sql;  // a stream
  std::string rows;
  for (const TextTable::Row& row : described.rows) {
    rows += (rows.empty() ? "(" : ", (") + string_literal(*row[0]) + ", " +
            string_literal(clickhouse_type_name(*row[1], row[2] == "true")) +
            (row[3] ? ", 'DEFAULT', " : ", '', ") + string_literal(row[3].value_or("")) + ")";
  }
  return "SELECT * FROM (VALUES " + rows + ") AS described(name, type, default_type, default_expression)";
}

std::string summary_header(const Call& call, const freshet_result* result, uint64_t written) {
  return Json::object({{"read_rows", std::to_string(freshet_result_rows_read(result))},
                       {"read_bytes", std::to_string(freshet_result_bytes_read(result))},
                       {"written_rows", std::to_string(written)},
                       {"elapsed_ns", std::to_string(static_cast<int64_t>(call.seconds() * 1e9))}})
      .text();
}

Reply run_translated(Call& call, const Translation& statement, const ClickHouseSettings& settings) {
  const Session& session = start_clickhouse_session(call, settings);
  if (settings.is_read_only) make_read_only(session, statement);
  const ClickHouseFormat& format = settings.output.format;
  Reply reply{.content_type = format.content_type()};
  if (statement.insert) {
    reply.headers["X-ClickHouse-Summary"] =
        summary_header(call, nullptr, insert_formatted(session, *statement.insert, format));
    return reply;
  }
  const Statement prepared = session.prepare(with_clickhouse_columns(session, statement.sql));
  if (!prepared) throw bad_request("there is no statement");
  if (freshet_is_subscription(prepared.get()) != 0)
    throw Failure("a subscription has no end, so this route cannot run it", "use /api/v1/subscribe");
  const std::shared_ptr<freshet_result> result = session.run(prepared);
  if (!settings.is_read_only) call.check_no_transaction_is_lost();
  if (freshet_result_column_count(result.get()) != 0) {
    reply = reply_with_rows(
        call, result,
        {format.content_type(), make_clickhouse_formatter(result.get(), settings.output),
         settings.is_buffered, [](const Refusal& refusal) { return "\n" + exception_text(refusal); }});
    reply.is_compressed = settings.is_compressed;
  }
  reply.headers["X-ClickHouse-Format"] = format.name;
  reply.headers["X-ClickHouse-Summary"] =
      summary_header(call, result.get(), freshet_result_rows_changed(result.get()));
  return reply;
}

Reply run_clickhouse(Call& call) {
  const Request& request = call.request;
  std::string& text = call.body();
  if (const auto start = request.parameter("query")) text.insert(0, *start + "\n");
  if (text.empty() && request.method != "POST") return ping(call);
  ClickHouseSettings settings(request);
  if (const auto database = request.header("x-clickhouse-database")) check_database(*database);
  const Translation statement = translate(text, request.parameters);
  ClickHouseFormat& format = settings.output.format;
  format = statement.format
               ? *statement.format
               : ClickHouseFormat::named(
                     request.header("x-clickhouse-format")
                         .value_or(request.parameter("default_format").value_or("TabSeparated")));
  if (format.family == ClickHouseFormat::Family::kCsv) format.delimiter = settings.csv_delimiter;
  settings.output.seconds = [&call] { return call.seconds(); };
  Reply reply = run_translated(call, statement, settings);
  reply.headers["X-ClickHouse-Query-Id"] = printable(request.parameter("query_id").value_or(random_id()));
  reply.headers["X-ClickHouse-Timezone"] = "UTC";
  std::vector<std::string> notices = call.take_notices();
  notices.insert(notices.end(), statement.notices.begin(), statement.notices.end());
  notices.insert(notices.end(), settings.notices.begin(), settings.notices.end());
  add_notices_header(reply, notices);
  return reply;
}

}  // namespace

Api clickhouse_api() {
  return {"clickhouse",
          {{"GET", "/", run_clickhouse, kAnyParameters},
           {"POST", "/", run_clickhouse, kAnyParameters},
           {"GET", "/ping", ping, "", false}},
          clickhouse_error_reply};
}

}  // namespace freshet::cli
