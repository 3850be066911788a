#include "server/http/rest/rest.h"

#include "database.h"
#include "display.h"
#include "server/http/arguments.h"
#include "server/http/routes.h"
#include "text.h"
#include "view_catalog.h"

namespace freshet::cli {
namespace {

Reply list_routes(Call& call) {
  std::vector<std::string> routes;
  for (const Route& route : rest_api().routes)
    routes.push_back(std::string(route.method) + " " + std::string(route.path));
  return data_reply(call, Json::object({{"version", freshet_version()}, {"routes", Json::array(routes)}}));
}

Reply rest_error_reply(const Refusal& refusal) { return json_reply(error_of(refusal), refusal.http_status); }

// An array, an object and a number too long for any integer go as their text, which converts without loss.
void bind_json(const Statement& statement, size_t index, JsonView value) {
  const bool is_whole = value.is_number() && value.raw().find_first_of(".eE") == std::string_view::npos;
  if (value.is_null()) {
    freshet_bind_null(statement.get(), index);
  } else if (value.is_boolean()) {
    freshet_bind_boolean(statement.get(), index, value.is_true() ? 1 : 0);
  } else if (const auto integer = parse_number<int64_t>(value.raw())) {
    freshet_bind_int64(statement.get(), index, *integer);
  } else if (const auto large = parse_number<uint64_t>(value.raw())) {
    freshet_bind_uint64(statement.get(), index, *large);
  } else if (const auto real = is_whole ? std::nullopt : parse_number<double>(value.raw())) {
    freshet_bind_double(statement.get(), index, *real);
  } else {
    bind_text(statement, index, value.text());
  }
}

Json list_of_columns(const freshet_result* result, size_t first,
                     const char* (*describe)(const freshet_result*, size_t)) {
  std::vector<const char*> texts;
  for (size_t column = first; column < freshet_result_column_count(result); ++column)
    texts.push_back(describe(result, column));
  return Json::array(texts);
}

}  // namespace

Api rest_api() {
  return {"rest",
          {
              {"GET", "/api/v1", list_routes, "", false},
              {"POST", "/api/v1/ingest", ingest_events},
              {"POST", "/api/v1/ingest/raw", ingest_lines, "index source sourcetype"},
              {"POST", "/api/v1/query", query_logs},
              {"GET", "/api/v1/views", list_views},
              {"POST", "/api/v1/views", create_view},
              {"GET", "/api/v1/views/{name}", show_view},
              {"PATCH", "/api/v1/views/{name}", change_view},
              {"DELETE", "/api/v1/views/{name}", delete_view, "force"},
              {"GET", "/api/v1/views/{name}/backfill", show_backfill},
              {"POST", "/api/v1/views/{name}/backfill", start_backfill},
              {"GET", "/api/v1/views/{name}/subscribe", subscribe_to_view, "from_commit"},
              {"POST", "/api/v1/sql", run_statements, "format session"},
              {"POST", "/api/v1/sessions", open_session},
              {"DELETE", "/api/v1/sessions/{id}", close_session},
              {"POST", "/api/v1/sessions/{id}/console", run_on_console, "format changes check"},
              {"GET", "/api/v1/subscribe", subscribe_by_url, "name sql from_commit"},
              {"POST", "/api/v1/subscribe", subscribe_by_body, "from_commit"},
              {"GET", "/api/v1/health", show_health, "", false},
              {"GET", "/health", show_health, "", false},
              {"GET", "/api/v1/metrics", show_metrics},
              {"GET", "/metrics", show_metrics},
          },
          rest_error_reply};
}

Refusal no_such_view(const std::string& name) {
  return {404, "NOT_FOUND", missing_view(name).what(), "GET /api/v1/views lists those that do"};
}

Reply data_reply(Call& call, const Json& data, int status, Json::Members meta) {
  return json_reply(Json::object({{"data", data}, {"meta", meta_of(call, std::move(meta))}}), status);
}

Json meta_of(Call& call, Json::Members meta) {
  meta.emplace(meta.begin(), "took_ms", Json::fixed(call.seconds() * 1000, 3));
  if (const auto notices = call.take_notices(); !notices.empty())
    meta.emplace_back("notices", Json::array(notices));
  return Json::object(meta);
}

Json::Members query_meta(const freshet_result* result) {
  Json::Members meta = {{"scanned", freshet_result_rows_read(result)}};
  uint64_t read = 0;
  uint64_t covered = 0;
  if (const char* view = freshet_result_accelerated_by(result, 0, &read, &covered)) {
    Json::Members by = {{"view", view}, {"rows_read", read}, {"rows_covered", covered}};
    if (const std::string ratio = speedup(read, covered); !ratio.empty()) by.emplace_back("speedup", ratio);
    meta.emplace_back("accelerated_by", Json::object(by));
  }
  return meta;
}

// A message may quote bytes of the request that are not UTF-8.
Json error_of(const Refusal& refusal) {
  Json::Members error = {{"code", refusal.code}, {"message", printable_lines(refusal.what())}};
  if (!refusal.hint.empty()) error.emplace_back("suggestion", printable_lines(refusal.hint));
  if (refusal.offset) error.insert(error.end(), {{"offset", refusal.offset}, {"length", refusal.length}});
  error.insert(error.end(), refusal.details.begin(), refusal.details.end());
  return Json::object({{"error", Json::object(error)}});
}

std::string pipe_query_of(JsonView body) {
  if (body["q"] && body["query"]) throw bad_request("give 'q' or 'query', not both");
  const auto query = text_member(body, body["query"] ? "query" : "q");
  if (!query || trim(*query).empty()) throw bad_request("'q' must give a query", "'*' finds every event");
  return *query;
}

size_t bind_parameters(const Statement& statement, const std::optional<JsonView>& parameters) {
  if (!parameters) return 0;
  if (!parameters->is_array()) throw bad_request("'params' must be an array");
  size_t count = 0;
  parameters->each_item([&](JsonView value) {
    if (++count <= freshet_parameter_count(statement.get())) bind_json(statement, count, value);
  });
  return count;
}

void append_json_array(freshet_result* result, std::string& text) {
  text += '[';
  for (size_t column = 0; column < freshet_result_column_count(result); ++column) {
    if (column != 0) text += ',';
    append_json_value(result, column, text);
  }
  text += ']';
}

Json column_names(const freshet_result* result, size_t first) {
  return list_of_columns(result, first, freshet_result_column_name);
}

Json column_types(const freshet_result* result, size_t first) {
  return list_of_columns(result, first, freshet_result_column_type_name);
}

}  // namespace freshet::cli
