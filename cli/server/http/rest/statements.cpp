// SQL, and the sessions that it can run in.
#include "output.h"
#include "server/crypto.h"
#include "server/http/arguments.h"
#include "server/http/rest/rest.h"
#include "server/http/row_reply.h"
#include "source.h"
#include "text.h"

namespace freshet::cli {
namespace {

class EnvelopeFormatter final : public Formatter {
 public:
  EnvelopeFormatter(Call& call, freshet_result* result) : call_(call), result_(result) {}

  void begin(std::string& text) override {
    text += R"({"data":{"columns":)" + column_names(result_).text() + R"(,"types":)" +
            column_types(result_).text() + R"(,"rows":[)";
  }

  void add_row(std::string& text) override {
    if (std::exchange(has_rows_, true)) text += ',';
    append_json_array(result_, text);
  }

  void finish(std::string& text) override {
    text += R"(],"rows_changed":)" + std::to_string(freshet_result_rows_changed(result_)) + R"(,"commit":)" +
            std::to_string(freshet_result_commit(result_)) + R"(},"meta":)" +
            meta_of(call_, query_meta(result_)).text() + "}\n";
  }

  std::string_view broken_ending() const override { return ""; }

 private:
  Call& call_;
  freshet_result* result_;
  bool has_rows_ = false;
};

bool has_statement(std::string_view sql) {
  while ((sql = sql.substr(blank_length(sql))).starts_with(';')) sql.remove_prefix(1);
  return !sql.empty();
}

// Gives the result of the last statement. A failure's offset counts from the start of the script.
Result run_script(Call& call, std::string_view sql, const std::optional<JsonView>& parameters) {
  const Session& session = call.session();
  size_t most_taken = 0;
  for (size_t start = 0, completed = 0;; ++completed) {
    try {
      freshet_statement* prepared = nullptr;
      size_t length = 0;
      cli::call(freshet_prepare, session.connection(), &sql[start], sql.size() - start, &prepared, &length);
      const Statement statement(prepared);
      if (freshet_is_subscription(prepared) != 0)
        throw Failure("a subscription has no end, so this route cannot run it", "use /api/v1/subscribe");
      const bool is_last = !has_statement(sql.substr(start + length));
      const size_t given = bind_parameters(statement, parameters);
      most_taken = std::max(most_taken, freshet_parameter_count(prepared));
      if (is_last && given > most_taken)
        throw bad_request("'params' has " + std::to_string(given) + " values, but the SQL takes " +
                          std::to_string(most_taken));
      if (is_last) return session.run(statement);
      cli::call(freshet_run, prepared, nullptr);
      start += length;
    } catch (const Failure& failure) {
      Refusal refusal = call.explain(failure);
      refusal.offset = start + failure.offset.value_or(blank_length(sql.substr(start)));
      refusal.details.emplace_back("completed", completed);
      throw Refusal(refusal);
    }
  }
}

Format checked_format(const std::string& name) {
  try {
    return parse_format(name);
  } catch (const Failure& failure) {
    throw bad_request(failure.what(), failure.hint);
  }
}

// Each line is an object with what the program would write to standard output or to standard error.
class ConsolePrinter final : public Printer {
 public:
  explicit ConsolePrinter(const Sink& sink) : sink_(sink) {}

  void output(std::string_view text) override { add(Json::object({{"output", text}})); }
  void message(std::string_view text) override { add(Json::object({{"message", text}})); }

  void add(const Json& line) {
    lines_.append(line.text()) += '\n';
    if (lines_.size() >= kPieceOfReply) send();
  }

  void send() { sink_(std::exchange(lines_, {})); }

 private:
  const Sink& sink_;
  std::string lines_;
};

}  // namespace

Reply run_statements(Call& call) {
  std::optional<std::string> format = call.request.parameter("format");
  std::optional<std::string> session = call.request.parameter("session");
  std::optional<JsonView> parameters;
  std::string member;
  std::string_view sql = call.body();
  if (trim(sql).starts_with('{')) {
    const JsonView body = call.json_body();
    check_members(body, {"sql", "params", "format", "session"});
    sql = member = text_member(body, "sql").value_or("");
    parameters = body["params"];
    if (body["format"]) format = text_member(body, "format");
    if (body["session"]) session = text_member(body, "session");
  }
  if (!has_statement(sql))
    throw bad_request("there is no statement", "send SQL as the body, or as the member 'sql'");
  const Format chosen = checked_format(format.value_or("json"));
  if (session) call.join_session(*session);
  Result result = run_script(call, sql, parameters);
  call.check_no_transaction_is_lost();
  freshet_result* rows = result.get();
  if (chosen == Format::kJson)
    return reply_with_rows(call, std::move(result),
                           {"application/json", std::make_shared<EnvelopeFormatter>(call, rows), true});
  const char* type = chosen == Format::kNdjson  ? "application/x-ndjson"
                     : chosen == Format::kTable ? "text/plain; charset=utf-8"
                                                : "text/csv; charset=utf-8";
  Reply reply{.content_type = type};
  if (freshet_result_column_count(rows) != 0)
    reply = reply_with_rows(call, std::move(result), {type, make_formatter(chosen, rows)});
  add_notices_header(reply, call.take_notices());
  return reply;
}

Reply open_session(Call& call) {
  const std::string id = random_id();
  call.sessions.open(call.user, id, call.client);
  return data_reply(call, Json::object({{"id", id}}), 201);
}

Reply close_session(Call& call) {
  call.sessions.close(call.user, call.name);
  return {.status = 204};
}

Reply run_on_console(Call& call) {
  const Format format = checked_format(call.request.parameter("format").value_or("table"));
  const bool shows_changes = flag_parameter(call.request, "changes").value_or(false);
  const bool only_checks = flag_parameter(call.request, "check").value_or(false);
  call.join_session(call.name);
  Session& session = call.session();
  session.format = format;
  session.show_changes = shows_changes;
  const auto stream = [&call, &session, only_checks](const Sink& sink) {
    ConsolePrinter printer(sink);
    try {
      only_checks ? session.check_syntax(call.body()) : session.execute(call.body(), printer);
      if (call.body().empty()) session.print_events(printer);
    } catch (const Failure& failure) {
      session.print_notices(printer);
      printer.add(error_of(call.explain(failure)));
    }
    printer.add(Json::object({{"in_transaction", freshet_in_transaction(session.connection()) != 0},
                              {"has_subscriptions", session.has_subscriptions()}}));
    printer.send();
  };
  return {.content_type = "application/x-ndjson", .stream = stream};
}

}  // namespace freshet::cli
