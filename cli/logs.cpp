#include "logs.h"

#include <filesystem>
#include <utility>

#include "display.h"
#include "failure.h"
#include "lines.h"
#include "output.h"
#include "pipe_statement.h"
#include "quoting.h"
#include "text.h"

namespace freshet::cli {
namespace {

// An index loses a day at a time.
std::string retention_days(const Endpoint& endpoint, const std::string& retention) {
  const TextTable found =
      endpoint.fetch("SELECT epoch(CAST(" + in_quotes(retention, '\'') + " AS INTERVAL)) / 86400");
  const double days = parse_number<double>(*found.rows[0][0]).value_or(0);
  const auto whole = days >= 1 && days < 1e6 ? static_cast<int64_t>(days) : 0;
  if (whole == 0 || static_cast<double>(whole) != days)
    throw Failure("an index's retention is a whole number of days", "write it as in 90d");
  return std::to_string(whole) + " DAYS";
}

}  // namespace

// The whole lines of each read are one commit, so those from a pipe count as they come.
void run_ingest(const Endpoint& endpoint, const LogOptions& options) {
  const std::string source = options.source.value_or(
      options.path == "-" ? "stdin" : std::filesystem::path(options.path).filename().string());
  std::string ttl = options.retention ? retention_days(endpoint, *options.retention) : "";
  size_t count = 0;
  const auto tell = [&] {
    write_message("ingested " + std::to_string(count) + (count == 1 ? " event into " : " events into ") +
                  printable(options.index) + "\n");
  };
  try {
    read_lines(options.path, [&](std::span<const std::string_view> lines) {
      endpoint.ingest(options.index, source, lines);
      count += lines.size();
      if (!ttl.empty())
        endpoint.execute("ALTER TABLE " + in_quotes(options.index, '"') + " SET TTL " +
                         std::exchange(ttl, ""));
      endpoint.print_notices();
    });
  } catch (const Failure&) {
    if (count != 0) tell();
    throw;
  }
  tell();
}

void run_query(const Endpoint& endpoint, const LogOptions& options) {
  std::optional<std::string> from = options.from;
  if (options.since) from = (options.since->starts_with('-') ? "" : "-") + *options.since;
  with_pipe_statement(endpoint, "", options.query, time_limits(from, options.to),
                      [&](const std::string& sql) { endpoint.execute(sql); });
}

}  // namespace freshet::cli
