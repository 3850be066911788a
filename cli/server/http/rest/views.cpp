// Making, showing and steering views.
#include <cmath>

#include "pipe_statement.h"
#include "quoting.h"
#include "server/http/arguments.h"
#include "server/http/rest/pipe_outline.h"
#include "server/http/rest/rest.h"
#include "text.h"
#include "view_catalog.h"

namespace freshet::cli {
namespace {

// A row of views_sql().
class ViewRow {
 public:
  ViewRow(const TextTable& table, size_t row) {
    for (size_t column = 0; column < table.columns.size(); ++column) {
      if (const auto& value = table.rows[row][column]) values_[table.columns[column]] = *value;
    }
  }

  std::optional<std::string> text(std::string_view column) const { return find_field(values_, column); }
  Json number(std::string_view column) const { return Json::raw(text(column).value_or("null")); }
  std::string quoted_name() const { return in_quotes(*text("name"), '"'); }
  bool is_of_pipe() const { return text("kind") == "rollup"; }

  // The one that is being built, if one is.
  uint64_t newest_version() const {
    return parse_number<uint64_t>(*text("version")).value_or(0) + (text("status") == "rebuilding" ? 1 : 0);
  }

 private:
  Fields values_;
};

std::optional<ViewRow> find_view(Call& call, const std::string& name) {
  const TextTable found = call.session().fetch(view_sql(name));
  return found.rows.empty() ? std::nullopt : std::optional(ViewRow(found, 0));
}

ViewRow named_view(Call& call) {
  if (auto view = find_view(call, call.name)) return std::move(*view);
  throw no_such_view(call.name);
}

// In rows of its sources. A view that is not being built has taken them all.
Json::Members backfill_of(Call& call, const ViewRow& view) {
  const TextTable sources = call.session().fetch(
      "SELECT coalesce(sum(table_row_count), 0) FROM tables() WHERE array_contains(string_split(" +
      in_quotes(view.text("source").value_or(""), '\'') + ", ', '), table_name)");
  const double total = parse_number<double>(*sources.rows[0][0]).value_or(0);
  const double share = parse_number<double>(view.text("progress").value_or("1")).value_or(0);
  return {{"total", std::llround(total)},
          {"processed", std::llround(total * share)},
          {"percent", Json::fixed(100 * share, 1)}};
}

Json::Members summary_of(Call& call, const ViewRow& view, bool shows_backfill = false) {
  std::string kind = *view.text("kind");
  if (view.is_of_pipe())
    kind = PipeOutline(*view.text("query")).command.empty() ? "projection" : "aggregation";
  Json::Members members = {{"name", view.text("name")},
                           {"kind", kind},
                           {"query", view.text("query")},
                           {"retention", view.text("retention")},
                           {"status", view.text("status")},
                           {"version", view.newest_version()},
                           {"rows", view.number("rows")},
                           {"state_bytes", view.number("state_bytes")},
                           {"lag_commits", view.number("lag_commits")}};
  if (view.text("error")) members.emplace_back("error", view.text("error"));
  if (shows_backfill || view.text("progress"))
    members.emplace_back("backfill", Json::object(backfill_of(call, view)));
  return members;
}

// The oldest and newest times are left out for a user who may not read them.
Json statistics_of(Call& call, const ViewRow& view, const std::optional<std::string>& time_column) {
  TextTable::Row times(2);
  if (time_column) {
    const std::string column = in_quotes(*time_column, '"');
    try {
      times = call.session()
                  .fetch("SELECT min(" + column + "), max(" + column + ") FROM " + view.quoted_name())
                  .rows[0];
    } catch (const Failure& failure) {
      if (failure.status != FRESHET_DENIED) throw;
    }
  }
  return Json::object(
      {{"rows", view.number("rows")}, {"oldest_event", times[0]}, {"newest_event", times[1]}});
}

std::optional<std::string> retention_member(Call& call, JsonView body) {
  std::optional<std::string> retention = text_member(body, "retention");
  if (!retention) return retention;
  try {
    const TextTable is_positive =
        call.session().fetch("SELECT epoch(CAST(" + in_quotes(*retention, '\'') + " AS INTERVAL)) > 0");
    if (is_positive.rows[0][0] == "true") return retention;
  } catch (const Failure& failure) {
    if (failure.status == FRESHET_INTERRUPTED) throw;
  }
  throw bad_request("'retention' must be a length of time, such as 90d");
}

}  // namespace

Reply list_views(Call& call) {
  const TextTable all = call.session().fetch(views_sql() + " ORDER BY name");
  std::vector<Json> views;
  views.reserve(all.rows.size());
  for (size_t row = 0; row < all.rows.size(); ++row)
    views.push_back(Json::object(summary_of(call, {all, row})));
  return data_reply(call, Json::object({{"views", Json::array(views)}}));
}

Reply create_view(Call& call) {
  const JsonView body = call.json_body();
  check_members(body, {"name", "q", "query", "retention"});
  const std::string query = pipe_query_of(body);
  const std::optional<std::string> retention = retention_member(call, body);
  call.name = text_member(body, "name").value_or("");
  std::string heading;
  try {
    heading = view_heading(call.name, retention, /*replaces=*/call.request.header("if-none-match") != "*");
  } catch (const Failure& failure) {
    throw bad_request(failure.what(), failure.hint);
  }
  const std::optional<ViewRow> previous = find_view(call, call.name);
  with_pipe_statement(call.session(), heading, query, "",
                      [&](const std::string& sql) { call.session().fetch(sql); });
  Json::Members made = summary_of(call, named_view(call), /*shows_backfill=*/true);
  if (previous) {
    made.emplace_back("previous_version", Json::object({{"version", previous->number("version")},
                                                        {"status", previous->text("status")}}));
  }
  return data_reply(call, Json::object(made), previous ? 200 : 201);
}

Reply show_view(Call& call) {
  const ViewRow view = named_view(call);
  Json::Members shown = summary_of(call, view);
  std::vector<Json> columns;
  std::optional<std::string> time_column;
  for (const TextTable::Row& column : call.session().fetch("DESCRIBE " + view.quoted_name()).rows) {
    columns.push_back(Json::object({{"name", column[0]}, {"type", column[1]}}));
    if (column.back() == "true") time_column = column[0];
  }
  shown.emplace_back("columns", Json::array(columns));
  if (view.is_of_pipe()) {
    const PipeOutline outline(*view.text("query"));
    shown.emplace_back("group_by", Json::array(outline.group_by));
    shown.emplace_back("aggregations", Json::array(outline.aggregations));
  }
  const std::optional<ViewRow> source = find_view(call, view.text("source").value_or(""));
  shown.emplace_back("source_view", source ? source->text("name") : std::nullopt);
  shown.emplace_back("stats", statistics_of(call, view, time_column));
  return data_reply(call, Json::object(shown));
}

Reply change_view(Call& call) {
  const JsonView body = call.json_body();
  check_members(body, {"retention", "paused"});
  const std::optional<bool> is_paused = flag_member(body, "paused");
  const std::string alter = "ALTER VIEW " + named_view(call).quoted_name();
  if (const auto retention = retention_member(call, body))
    call.session().fetch(alter + " SET (retention = " + in_quotes(*retention, '\'') + ")");
  if (is_paused) call.session().fetch(alter + (*is_paused ? " PAUSE" : " RESUME"));
  return data_reply(call, Json::object(summary_of(call, named_view(call))));
}

Reply delete_view(Call& call) {
  const bool is_forced = flag_parameter(call.request, "force").value_or(false);
  std::vector<std::string> dependents = with_dependents(call.session(), *named_view(call).text("name"));
  dependents.erase(dependents.begin());
  if (!dependents.empty() && !is_forced) {
    Refusal refusal(409, "HAS_DEPENDENTS", "other views read '" + call.name + "'",
                    "?force=true drops them too");
    refusal.details.emplace_back("dependents", Json::array(dependents));
    throw Refusal(refusal);
  }
  call.session().fetch(drop_view_sql(call.session(), call.name, is_forced));
  return {.status = 204};
}

Reply show_backfill(Call& call) {
  const ViewRow view = named_view(call);
  Json::Members shown = {{"status", view.text("progress") ? view.text("status") : "idle"},
                         {"version", view.newest_version()}};
  std::ranges::move(backfill_of(call, view), std::back_inserter(shown));
  return data_reply(call, Json::object(shown));
}

Reply start_backfill(Call& call) {
  call.session().fetch("ALTER VIEW " + named_view(call).quoted_name() + " REBUILD");
  return data_reply(call, Json::object(summary_of(call, named_view(call), /*shows_backfill=*/true)), 202);
}

}  // namespace freshet::cli
