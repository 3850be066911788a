#include "view_catalog.h"

#include <algorithm>
#include <cctype>

#include "quoting.h"

namespace freshet::cli {
namespace {

std::string view_column(const Endpoint& endpoint, const std::string& name, const std::string& column) {
  const TextTable found = endpoint.fetch("SELECT " + column + " FROM (" + view_sql(name) + ")");
  if (found.rows.empty()) throw missing_view(name);
  return *found.rows[0][0];
}

}  // namespace

// The bar that the program puts before a query has no space after it.
std::string views_sql() {
  return R"sql(
SELECT name, kind, status, regexp_replace(sql, '^\|(\S)', '\1') AS query,
       CASE WHEN seconds % 86400 = 0 THEN (seconds / 86400)::TEXT || 'd'
            WHEN seconds % 3600 = 0 THEN (seconds / 3600)::TEXT || 'h'
            ELSE seconds::TEXT || 's' END AS retention,
       version, rows, state_bytes, lag_commits, progress, error, sources AS source
FROM (SELECT *, epoch(retention)::BIGINT AS seconds FROM freshet_views))sql";
}

std::string view_sql(const std::string& name) {
  return views_sql() + " WHERE lower(name) = lower(" + in_quotes(name, '\'') + ")";
}

Failure missing_view(const std::string& name) {
  return {FRESHET_NOT_FOUND, "materialized view '" + name + "' does not exist",
          "mv list shows those that do"};
}

std::string view_heading(const std::string& name, const std::optional<std::string>& retention,
                         bool replaces) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (name.empty() || !std::ranges::all_of(name, is_allowed))
    throw Failure("invalid view name '" + name + "'", "a name has letters, digits, '_' and '-'");
  return (replaces ? "CREATE OR REPLACE MATERIALIZED VIEW " : "CREATE MATERIALIZED VIEW ") +
         in_quotes(name, '"') + (retention ? " WITH (retention = " + in_quotes(*retention, '\'') + ")" : "") +
         " AS ";
}

std::vector<std::string> with_dependents(const Endpoint& endpoint, const std::string& name) {
  std::vector<std::string> names = {view_column(endpoint, name, "name")};
  for (size_t i = 0; i < names.size(); ++i) {
    const TextTable readers =
        endpoint.fetch("SELECT name FROM freshet_views WHERE array_contains(string_split(sources, ', '), " +
                       in_quotes(names[i], '\'') + ")");
    for (const TextTable::Row& reader : readers.rows) {
      if (std::ranges::count(names, *reader[0]) == 0) names.push_back(*reader[0]);
    }
  }
  return names;
}

std::string drop_view_sql(const Endpoint& endpoint, const std::string& name, bool cascades) {
  const bool is_live = view_column(endpoint, name, "kind") == "live";
  return (is_live ? "DROP LIVE VIEW " : "DROP MATERIALIZED VIEW ") + in_quotes(name, '"') +
         (cascades ? " CASCADE" : "");
}

}  // namespace freshet::cli
