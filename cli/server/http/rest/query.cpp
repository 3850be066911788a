// Pipe queries, a page at a time.
#include "pipe_statement.h"
#include "server/crypto.h"
#include "server/http/arguments.h"
#include "server/http/rest/pipe_outline.h"
#include "server/http/rest/rest.h"
#include "server/http/row_reply.h"

namespace freshet::cli {
namespace {

constexpr uint64_t kUsualPage = 1000;
constexpr uint64_t kLargestPage = 50'000;
constexpr uint64_t kFurthestOffset = 1'000'000'000;

bool has_events(const freshet_result* result) {
  for (size_t column = 0; column < freshet_result_column_count(result); ++column) {
    if (freshet_result_column_name(result, column) == std::string_view("_raw")) return true;
  }
  return false;
}

// An event has only the fields that it came with, whether or not they have columns.
void append_event(freshet_result* result, std::string& text) {
  const size_t start = text.size();
  for (size_t column = 0; column < freshet_result_column_count(result); ++column) {
    if (freshet_result_is_null(result, column) != 0) continue;
    const std::string_view name = freshet_result_column_name(result, column);
    if (name == "_fields" && value_text(result, column).starts_with('{')) {
      const std::string_view object = value_text(result, column);
      if (object.size() > 2) text.append(",") += object.substr(1, object.size() - 2);
    } else {
      append_json_string(name, text += ',');
      append_json_value(result, column, text += ':');
    }
  }
  text.replace(start, 1, "{") += '}';
}

struct Page {
  std::string rows = "[";
  // Of the query's rows, up to the one after the page.
  uint64_t seen = 0;
};

Page read_page(const Call& call, freshet_result* result, bool is_of_events, uint64_t offset, uint64_t limit) {
  const auto append = is_of_events ? append_event : append_json_array;
  Page page;
  for (; cli::call(freshet_result_next, result) == FRESHET_ROW; ++page.seen) {
    if (page.seen < offset || page.seen >= offset + limit) continue;
    if (page.seen != offset) page.rows += ',';
    append(result, page.rows);
    if (page.rows.size() > call.server.limits.buffer_bytes)
      throw result_too_large(call.server.limits, "give a smaller 'limit'");
  }
  page.rows += ']';
  return page;
}

}  // namespace

Reply query_logs(Call& call) {
  const JsonView body = call.json_body();
  check_members(body, {"q", "query", "from", "to", "limit", "offset"});
  const std::string query = pipe_query_of(body);
  const uint64_t limit = std::min(count_member(body, "limit").value_or(kUsualPage), kLargestPage);
  const uint64_t offset = std::min(count_member(body, "offset").value_or(0), kFurthestOffset);
  const std::string times = time_limits(text_member(body, "from"), text_member(body, "to"));
  const Session& session = call.session();
  Reply reply;
  // Sorting only the page is far cheaper than sorting every event, even if they must then be counted apart.
  const std::string head = "\n| head " + std::to_string(offset + limit + 1);
  with_pipe_statement(session, "", query, times + head, [&](const std::string& sql) {
    const Result result = session.run(session.prepare(sql));
    const std::string aggregation = PipeOutline(query).command;
    const bool is_of_events = aggregation.empty() && has_events(result.get());
    Page page = read_page(call, result.get(), is_of_events, offset, limit);
    const bool has_more = page.seen > offset + limit;
    Json total = page.seen;
    if (has_more)
      total =
          Json::raw(*session.fetch(sql.substr(0, sql.size() - head.size()) + "\n| stats count").rows[0][0]);
    const Json rows = Json::raw(std::move(page.rows));
    const Json data =
        is_of_events
            ? Json::object({{"type", "events"}, {"events", rows}, {"total", total}, {"has_more", has_more}})
            : Json::object({{"type", aggregation == "timechart" ? "timechart" : "aggregate"},
                            {"columns", column_names(result.get())},
                            {"rows", rows},
                            {"total_rows", total},
                            {"has_more", has_more}});
    Json::Members meta = query_meta(result.get());
    meta.emplace_back("query_id", random_id());
    reply = data_reply(call, data, 200, std::move(meta));
  });
  return reply;
}

}  // namespace freshet::cli
