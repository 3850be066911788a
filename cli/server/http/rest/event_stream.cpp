// Subscriptions, as server-sent events.
#include "quoting.h"
#include "server/http/arguments.h"
#include "server/http/feed.h"
#include "server/http/rest/rest.h"
#include "server/http/row_reply.h"
#include "text.h"
#include "view_catalog.h"

namespace freshet::cli {
namespace {

std::string server_event(std::string_view name, const Json& data) {
  return "event: " + std::string(name) + "\ndata: " + data.text() + "\n\n";
}

// The id comes last, and an empty one makes a client that reconnects start from a snapshot.
void write_rows(freshet_result* event, std::string_view name, Feed::Output& output) {
  const uint64_t commit = freshet_result_commit(event);
  std::string& text = output.text;
  text.append("event: ").append(name) += "\ndata: {\"commit\":" + std::to_string(commit);
  if (freshet_result_event(event) == FRESHET_EVENT_SNAPSHOT) {
    text += R"(,"columns":)" + column_names(event, kEventColumns).text() + R"(,"types":)" +
            column_types(event, kEventColumns).text();
  }
  bool has_row = call(freshet_result_next, event) == FRESHET_ROW;
  for (const bool adds : {false, true}) {
    text += adds ? R"(,"added":[)" : R"(,"removed":[)";
    for (bool is_first = true; has_row && (freshet_result_int64(event, kWeightColumn) > 0) == adds;
         is_first = false) {
      if (!is_first) text += ',';
      append_json_row(event, kEventColumns, text);
      output.send_if_full();
      has_row = call(freshet_result_next, event) == FRESHET_ROW;
    }
    text += ']';
  }
  text += "}\nid: " + (commit == 0 ? "" : std::to_string(commit)) + "\n\n";
}

// Whether more may follow.
bool write_event(freshet_result* event, Feed::Output& output) {
  const auto tell = [&](std::string_view name) {
    output.text += server_event(name, Json::object({{"message", freshet_result_message(event)}}));
  };
  switch (freshet_result_event(event)) {
    case FRESHET_EVENT_SNAPSHOT: write_rows(event, "snapshot", output); break;
    case FRESHET_EVENT_CHANGE: write_rows(event, "change", output); break;
    case FRESHET_EVENT_EXPIRY: write_rows(event, "expiry", output); break;
    case FRESHET_EVENT_RESET: tell("reset"); break;
    case FRESHET_EVENT_STATUS: tell("status"); break;
    case FRESHET_EVENT_END: tell("end"); return false;
    default: break;
  }
  return true;
}

// A client that reconnects sends the header, and the URL that it started with.
uint64_t resumed_commit(const Request& request, std::optional<uint64_t> from_body) {
  auto given = request.header("last-event-id");
  if (!given) given = request.parameter("from_commit");
  if (!given) return from_body.value_or(0);
  if (const auto commit = parse_number<uint64_t>(*given)) return *commit;
  throw bad_request("Last-Event-ID and from_commit must be the number of a commit");
}

Reply subscribe_with(Call& call, const std::string& sql, const std::optional<JsonView>& parameters = {},
                     std::optional<uint64_t> from_commit = {}) {
  const uint64_t commit = resumed_commit(call.request, from_commit);
  const Statement statement = call.session().prepare(sql);
  if (!statement) throw bad_request("there is nothing to subscribe to", "give a query as 'sql'");
  if (bind_parameters(statement, parameters) > freshet_parameter_count(statement.get()))
    throw bad_request("'params' has more values than the query takes");
  const auto feed = std::make_shared<Feed>(call, statement, commit);
  Reply reply{.content_type = "text/event-stream", .headers = {{"X-Accel-Buffering", "no"}}};
  add_notices_header(reply, feed->notices);
  reply.stream = [&call, feed](const Sink& sink) {
    Feed::Output output(sink);
    bool is_within_event = false;
    try {
      const Feed::Ending ending = feed->run(output, ":\n\n", [&](freshet_result* event) {
        is_within_event = true;
        const bool goes_on = write_event(event, output);
        is_within_event = false;
        return goes_on;
      });
      if (ending == Feed::Ending::kDraining) output.text += ": the server is shutting down\n\n";
    } catch (const Failure& failure) {
      // Half an event cannot be taken back, except by cutting the stream off.
      if (is_within_event) throw;
      output.text += server_event("error", error_of(call.explain(failure)));
    }
    output.send();
  };
  return reply;
}

}  // namespace

Reply subscribe_by_url(Call& call) {
  const auto name = call.request.parameter("name");
  const auto sql = call.request.parameter("sql");
  if (name.has_value() == sql.has_value())
    throw bad_request("give either 'name', for a table or a view, or 'sql', for a query");
  return subscribe_with(call, name ? "SUBSCRIBE TO " + in_quotes(*name, '"') : *sql);
}

Reply subscribe_by_body(Call& call) {
  if (!trim(call.body()).starts_with('{')) return subscribe_with(call, call.body());
  const JsonView body = call.json_body();
  check_members(body, {"sql", "params", "from_commit"});
  return subscribe_with(call, text_member(body, "sql").value_or(""), body["params"],
                        count_member(body, "from_commit"));
}

Reply subscribe_to_view(Call& call) {
  if (call.session().fetch(view_sql(call.name)).rows.empty()) throw no_such_view(call.name);
  return subscribe_with(call, "SUBSCRIBE TO " + in_quotes(call.name, '"'));
}

}  // namespace freshet::cli
