// Health and metrics.
#include "server/http/rest/rest.h"

namespace freshet::cli {
namespace {

struct ViewMetric {
  const char* name;
  const char* help;
  // Over freshet_views.
  const char* sql;
};

constexpr auto kViewMetrics = std::to_array<ViewMetric>({
    {"freshet_view_active", "Whether a view is neither paused, stopped, waiting nor being filled.",
     "(status IN ('active', 'rebuilding'))::INT"},
    {"freshet_view_failed", "Whether a view has stopped with an error.", "(status = 'error')::INT"},
    {"freshet_view_lag_commits", "Commits to a view's sources that it does not show.", "lag_commits"},
    {"freshet_view_rows", "The rows that a view has.", "rows"},
    {"freshet_view_state_bytes", "A view's state and working buffers.", "state_bytes"},
});

std::string label_value(std::string_view text) {
  std::string value = "\"";
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') value += '\\';
    value += c == '\n' ? 'n' : c;
  }
  return value + '"';
}

// Of the views that the user may see.
std::string view_metrics(const Session& session) {
  std::string sql = "SELECT name";
  for (const ViewMetric& metric : kViewMetrics) sql.append(", ") += metric.sql;
  const TextTable views = session.fetch(sql + " FROM freshet_views ORDER BY name");
  std::string text;
  for (size_t i = 0; i < kViewMetrics.size(); ++i) {
    text += metric_heading(kViewMetrics[i].name, kViewMetrics[i].help);
    for (const TextTable::Row& view : views.rows) {
      if (view[i + 1])
        text += kViewMetrics[i].name + ("{view=" + label_value(*view[0])) + "} " + *view[i + 1] + "\n";
    }
  }
  return text;
}

}  // namespace

Reply show_health(Call& call) {
  return data_reply(call, Json::object({{"status", "healthy"}, {"version", freshet_version()}}));
}

Reply show_metrics(Call& call) {
  Metrics& metrics = call.server.metrics;
  metrics.series("freshet_memory_bytes", "What counts against --memory-limit.") =
      static_cast<int64_t>(freshet_memory_used(call.server.db));
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = metrics.text() + view_metrics(call.session())};
}

}  // namespace freshet::cli
