#include "logs.h"

#include <filesystem>
#include <utility>
#include <vector>

#include "display.h"
#include "failure.h"
#include "json.h"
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

// Adds nothing unless the line is a JSON array of only objects.
bool add_array_of_objects(std::string_view line, std::vector<std::string_view>& events) {
  if (!trim(line).starts_with('[')) return false;
  const size_t before = events.size();
  bool are_objects = true;
  try {
    JsonView::parse(line).each_item([&](JsonView item) {
      are_objects = are_objects && item.is_object();
      events.push_back(item.raw());
    });
  } catch (const Failure&) {
    return false;
  }
  if (!are_objects) events.resize(before);
  return are_objects;
}

// Refuses the first line of a JSON array of objects that goes on below it, or that is damaged.
void check_is_whole(std::string_view line, const std::string& file) {
  line = trim(line);
  if (!line.starts_with('[')) return;
  std::string_view inside = trim(line.substr(1));
  if (!inside.empty() && !inside.starts_with('{')) return;
  if (!inside.empty()) inside = trim(inside.substr(1));
  if (!inside.empty() && !inside.starts_with('"')) return;
  try {
    JsonView::take(line);
  } catch (const Failure& failure) {
    throw Failure(
        file + " starts a JSON array that is damaged, or not whole on its first line: " + failure.what(),
        "give each event a line of its own; jq -c '.[]' writes an array so");
  }
}

// Each line of a file is an event. But if the first is a JSON array of objects, each such line gives its
// objects.
class EventFinder {
 public:
  explicit EventFinder(std::string file) : file_(std::move(file)) {}

  // Valid until the next call, and while the lines are.
  std::span<const std::string_view> events_in(std::span<const std::string_view> lines) {
    events_.clear();
    for (const std::string_view line : lines) {
      const bool is_first = std::exchange(is_at_start_, false);
      if ((is_first || has_arrays_) && add_array_of_objects(line, events_)) {
        has_arrays_ = true;
        continue;
      }
      if (is_first) check_is_whole(line, file_);
      events_.push_back(line);
    }
    return events_;
  }

 private:
  std::string file_;
  bool is_at_start_ = true;
  bool has_arrays_ = false;
  std::vector<std::string_view> events_;
};

}  // namespace

// The whole lines of each read are one commit, so those from a pipe count as they come.
void run_ingest(const Endpoint& endpoint, const LogOptions& options) {
  const std::string source = options.source.value_or(
      options.path == "-" ? "stdin" : std::filesystem::path(options.path).filename().string());
  std::string ttl = options.retention ? retention_days(endpoint, *options.retention) : "";
  EventFinder finder(options.path == "-" ? "<stdin>" : options.path);
  size_t count = 0;
  const auto tell = [&] {
    write_message("ingested " + std::to_string(count) + (count == 1 ? " event into " : " events into ") +
                  printable(options.index) + "\n");
  };
  try {
    read_lines(options.path, [&](std::span<const std::string_view> lines) {
      const std::span<const std::string_view> events = finder.events_in(lines);
      endpoint.ingest(options.index, source, events);
      count += events.size();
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
