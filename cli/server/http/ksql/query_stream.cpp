// POST /query-stream and /close-query

#include "server/crypto.h"
#include "server/http/arguments.h"
#include "server/http/ksql/ksql.h"
#include "server/http/ksql/push_queries.h"
#include "server/http/row_reply.h"
#include "server/http/sql_scanner.h"
#include "text.h"

namespace freshet::cli {
namespace {

// A header and then rows: each on a line, or all in one array.
struct StreamLayout {
  explicit StreamLayout(const Request& request) {
    const std::string accepted = request.header("accept").value_or("");
    is_array = accepted.find("application/json") < accepted.find("delimited");
  }

  const char* content_type() const {
    return is_array ? "application/json" : "application/vnd.ksqlapi.delimited.v1";
  }
  std::string first(const Json& header) const {
    return is_array ? "[" + header.text() : header.text() + "\n";
  }
  const char* before_item() const { return is_array ? ",\n" : ""; }
  const char* after_item() const { return is_array ? "" : "\n"; }
  const char* ending() const { return is_array ? "]\n" : ""; }

  bool is_array;
};

Json stream_header(const freshet_result* result, size_t first, const Json& id) {
  std::vector<std::string> names;
  std::vector<std::string> types;
  for (size_t column = first; column < freshet_result_column_count(result); ++column) {
    names.emplace_back(freshet_result_column_name(result, column));
    types.push_back(ksql_type_name(TypeTree::parse(freshet_result_column_type_name(result, column))));
  }
  return Json::object(
      {{"queryId", id}, {"columnNames", Json::array(names)}, {"columnTypes", Json::array(types)}});
}

// A time has milliseconds and no zone, and bytes are in base64.
void append_ksql_value(freshet_result* result, size_t column, std::string& text) {
  constexpr size_t kUpToMilliseconds = 23;
  const freshet_type type = freshet_result_column_type(result, column);
  const bool is_null = freshet_result_is_null(result, column) != 0;
  if (!is_null && (type == FRESHET_TYPE_TIMESTAMP || type == FRESHET_TYPE_TIMESTAMP_NS)) {
    append_json_string(value_text(result, column).substr(0, kUpToMilliseconds), text);
  } else if (!is_null && type == FRESHET_TYPE_BLOB) {
    size_t length = 0;
    const auto* bytes = static_cast<const char*>(freshet_result_blob(result, column, &length));
    append_json_string(to_base64({bytes, length}), text);
  } else {
    append_json_value(result, column, text);
  }
}

void append_stream_row(freshet_result* result, size_t first, StreamLayout layout, std::string& text) {
  text.append(layout.before_item()) += '[';
  for (size_t column = first; column < freshet_result_column_count(result); ++column) {
    if (column != first) text += ',';
    append_ksql_value(result, column, text);
  }
  text.append("]") += layout.after_item();
}

class PullFormatter final : public Formatter {
 public:
  PullFormatter(freshet_result* result, StreamLayout layout) : result_(result), layout_(layout) {}

  void begin(std::string& text) override { text += layout_.first(stream_header(result_, 0, nullptr)); }
  void add_row(std::string& text) override { append_stream_row(result_, 0, layout_, text); }
  void finish(std::string& text) override { text += layout_.ending(); }
  std::string_view broken_ending() const override { return ""; }

 private:
  freshet_result* result_;
  StreamLayout layout_;
};

// Writes the rows that come. Those that go are ksqlDB's tombstones, which this route leaves out.
struct PushWriter {
  bool write(freshet_result* event, Feed::Output& output) {
    const freshet_event kind = freshet_result_event(event);
    if (kind == FRESHET_EVENT_RESET)
      throw Failure(std::string("the query has missed rows: ") + freshet_result_message(event),
                    "start it again");
    if (kind == FRESHET_EVENT_SNAPSHOT) output.text += layout.first(stream_header(event, kEventColumns, id));
    has_begun = has_begun || kind == FRESHET_EVENT_SNAPSHOT;
    if (kind == FRESHET_EVENT_SNAPSHOT && skips_history) return rows_left != 0;
    while (rows_left != 0 && call(freshet_result_next, event) == FRESHET_ROW) {
      if (freshet_result_int64(event, kWeightColumn) < 0) continue;
      append_stream_row(event, kEventColumns, layout, output.text);
      output.send_if_full();
      --rows_left;
    }
    return rows_left != 0 && kind != FRESHET_EVENT_END;
  }

  StreamLayout layout;
  std::string id;
  bool skips_history = false;
  uint64_t rows_left = UINT64_MAX;
  bool has_begun = false;
};

// Removes a last LIMIT from the query, and gives it.
std::optional<uint64_t> take_limit(std::string& sql) {
  SqlScanner in(sql);
  SqlToken word;
  SqlToken number;
  for (SqlToken token; !(token = in.next()).text.empty() && !token.is(";");)
    word = std::exchange(number, token);
  const auto limit = word.is("LIMIT") ? parse_number<uint64_t>(number.text) : std::nullopt;
  if (limit) sql.resize(word.text.data() - sql.data());
  return limit;
}

Reply push(Call& call, std::string sql, bool skips_history) {
  PushWriter writer{StreamLayout(call.request), random_id(), skips_history};
  // The engine's limit would count the rows that are skipped.
  if (skips_history) writer.rows_left = take_limit(sql).value_or(UINT64_MAX);
  const auto feed = std::make_shared<Feed>(call, call.session().prepare(sql), 0);
  call.push_queries.add(writer.id, call.user, feed);
  Reply reply{.content_type = writer.layout.content_type()};
  add_notices_header(reply, feed->notices);
  reply.stream = [&call, feed, writer](const Sink& sink) mutable {
    Feed::Output output(sink);
    try {
      const auto listen = [&](freshet_result* event) { return writer.write(event, output); };
      if (feed->run(output, "", listen) == Feed::Ending::kDraining)
        throw Refusal(503, "INTERRUPTED", "the server is shutting down");
    } catch (const Failure& failure) {
      const Json error = ksql_error(call.explain(failure));
      output.text += writer.has_begun
                         ? writer.layout.before_item() + error.text() + writer.layout.after_item()
                         : writer.layout.first(error);
    }
    output.text += writer.layout.ending();
    output.send();
  };
  return reply;
}

}  // namespace

Reply stream_query(Call& call) {
  const JsonView body = call.json_body();
  const std::string sql = text_member(body, "sql").value_or("");
  if (SqlScanner(sql).next().text.empty()) throw bad_request("'sql' must give a query");
  try {
    const bool skips_history = start_ksql_session(call, body, "properties") == "latest";
    const Session& session = call.session();
    const Statement statement = session.prepare(sql);
    const std::string_view command = statement ? freshet_statement_command(statement.get()) : "";
    if (command != "SELECT" && command != "SUBSCRIBE" && !SqlScanner(sql).next().is("PRINT"))
      throw Failure("the statement is not a query", "send it to /ksql");
    if (freshet_is_subscription(statement.get()) != 0) return push(call, sql, skips_history);
    const StreamLayout layout(call.request);
    Result result = session.run(statement);
    const auto formatter = std::make_shared<PullFormatter>(result.get(), layout);
    Reply reply = reply_with_rows(call, std::move(result),
                                  {layout.content_type(), formatter, false, [](const Refusal& refusal) {
                                     return "\n" + ksql_error(refusal).text() + "\n";
                                   }});
    add_notices_header(reply, call.take_notices());
    return reply;
  } catch (const Failure& failure) {
    Refusal refusal = call.explain(failure);
    refusal.details = {{"statementText", sql}, {"entities", Json::array()}};
    throw Refusal(refusal);
  }
}

Reply close_query(Call& call) {
  const std::string id = text_member(call.json_body(), "queryId").value_or("");
  if (!call.push_queries.close(id, call.user)) throw bad_request("No query with id " + id);
  return {};
}

}  // namespace freshet::cli
