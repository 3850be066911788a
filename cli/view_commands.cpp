// The command mv.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "display.h"
#include "failure.h"
#include "input_file.h"
#include "logs.h"
#include "output.h"
#include "pipe_statement.h"
#include "quoting.h"
#include "view_catalog.h"

namespace freshet::cli {
namespace {

bool exists(const Endpoint& endpoint, const std::string& name) {
  return !endpoint.fetch(view_sql(name)).rows.empty();
}

void tell(const std::string& what, const std::string& name) {
  write_message(what + " materialized view \"" + printable(name) + "\"\n");
}

void create(const Endpoint& endpoint, const LogOptions& options) {
  const std::string heading = view_heading(options.view, options.retention, /*replaces=*/true);
  const bool replaces = exists(endpoint, options.view);
  with_pipe_statement(endpoint, heading, options.query, "",
                      [&](const std::string& sql) { endpoint.execute(sql); });
  tell(replaces ? "Rebuilt" : "Created", options.view);
}

void list(const Endpoint& endpoint) {
  if (endpoint.format == Format::kTable && endpoint.fetch("SELECT name FROM freshet_views").rows.empty()) {
    write_output("No materialized views.\n");
    return;
  }
  const char* columns = endpoint.format == Format::kTable
                            ? R"(name AS "NAME", status AS "STATUS", query AS "QUERY")"
                            : "name, status, query";
  endpoint.execute(std::string("SELECT ") + columns + " FROM (" + views_sql() + ") ORDER BY 1");
}

void show_status(const Endpoint& endpoint, const std::string& name) {
  const std::string sql =
      "SELECT name, status, query, retention, version, rows, floor(100 * progress)::INT::TEXT || '%' AS "
      "progress, "
      "error, source FROM (" +
      view_sql(name) + ")";
  if (endpoint.format != Format::kTable) {
    endpoint.execute(sql);
    return;
  }
  constexpr size_t kLabelWidth = 12;
  const TextTable status = endpoint.fetch(sql);
  if (status.rows.empty()) throw missing_view(name);
  for (size_t column = 0; column < status.columns.size(); ++column) {
    const std::optional<std::string>& value = status.rows[0][column];
    if (!value) continue;
    std::string label = status.columns[column] + ":";
    label[0] = static_cast<char>(std::toupper(label[0]));
    label.resize(kLabelWidth, ' ');
    write_output(label + printable(*value) + "\n");
  }
}

bool is_confirmed(const std::string& names) {
  if (isatty(STDIN_FILENO) == 0)
    throw Failure("there is no terminal to ask on", "add --force to drop without asking");
  write_message("Drop " + names + ", with all the rows kept there? [y/N] ");
  std::array<char, 16> answer{};
  return InputFile("-").read(answer) != 0 && std::tolower(answer[0]) == 'y';
}

void drop(const Endpoint& endpoint, const LogOptions& options) {
  const std::vector<std::string> names = with_dependents(endpoint, options.view);
  std::string listed;
  for (const std::string& name : names) listed += (listed.empty() ? "" : ", ") + printable(name);
  const bool is_blocked = names.size() > 1 && !options.cascade;
  if (options.dry_run) {
    write_output("Would delete: " + listed + "\n");
    if (is_blocked) write_message("notice: other views read it, so that needs --cascade\n");
    return;
  }
  if (is_blocked)
    throw Failure("view '" + names[0] + "' has dependents: " + listed.substr(printable(names[0]).size() + 2),
                  "add --cascade to drop them too");
  if (!options.force && !is_confirmed(listed)) throw Failure("nothing was dropped");
  endpoint.execute(drop_view_sql(endpoint, names[0], options.cascade));
  for (const std::string& name : names) tell("Dropped", name);
}

}  // namespace

void run_view_command(const Endpoint& endpoint, const LogOptions& options) {
  const std::string& action = options.view_action;
  if (action == "create") {
    create(endpoint, options);
    return;
  }
  if (action == "list") {
    list(endpoint);
    return;
  }
  if (!exists(endpoint, options.view)) throw missing_view(options.view);
  if (action == "status") {
    show_status(endpoint, options.view);
    return;
  }
  if (action == "drop") {
    drop(endpoint, options);
    return;
  }
  endpoint.execute("ALTER VIEW " + in_quotes(options.view, '"') +
                   (action == "backfill" ? " REBUILD" : " " + action));
  tell(action == "pause"    ? "Paused"
       : action == "resume" ? "Resumed"
                            : "Backfill triggered for",
       options.view);
}

}  // namespace freshet::cli
