#include "logs.h"

#include <filesystem>
#include <utility>

#include "display.h"
#include "failure.h"
#include "io.h"
#include "lines.h"
#include "quoting.h"
#include "source.h"

namespace freshet::cli {
namespace {

// An index loses a day at a time.
std::string retention_days(const Session& session, const std::string& retention) {
  const Result result = session.run(
      session.prepare("SELECT epoch(CAST(" + in_quotes(retention, '\'') + " AS INTERVAL)) / 86400"));
  call(freshet_result_next, result.get());
  const double days = freshet_result_double(result.get(), 0);
  const auto whole = days >= 1 && days < 1e6 ? static_cast<int64_t>(days) : 0;
  if (whole == 0 || static_cast<double>(whole) != days)
    throw Failure("an index's retention is a whole number of days", "write it as in 90d");
  return std::to_string(whole) + " DAYS";
}

}  // namespace

// The whole lines of each read are one commit, so those from a pipe count as they come.
void run_ingest(const Session& session, const LogOptions& options) {
  const std::string source = options.source.value_or(
      options.path == "-" ? "stdin" : std::filesystem::path(options.path).filename().string());
  std::string ttl = options.retention ? retention_days(session, *options.retention) : "";
  size_t count = 0;
  std::vector<freshet_log_event> events;
  const auto tell = [&] {
    write_message("ingested " + std::to_string(count) + (count == 1 ? " event into " : " events into ") +
                  printable(options.index) + "\n");
  };
  try {
    read_lines(options.path, [&](std::span<const std::string_view> lines) {
      events.clear();
      for (const std::string_view line : lines)
        events.push_back({line.data(), line.size(), source.c_str(), FRESHET_NO_TIMESTAMP, nullptr, 0});
      session.finish_due_work();
      call(freshet_ingest, session.connection(), options.index.c_str(), events.data(), events.size());
      count += events.size();
      if (!ttl.empty())
        session.execute("ALTER TABLE " + in_quotes(options.index, '"') + " SET TTL " +
                        std::exchange(ttl, ""));
      session.print_notices();
    });
  } catch (const Failure&) {
    if (count != 0) tell();
    throw;
  }
  tell();
}

void run_with_pipe(const Session& session, const std::string& before, const std::string& query,
                   const std::string& after) {
  const size_t first = query.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) throw Failure("the query is empty", "'*' finds every event");
  const std::string start = before + (query[first] == '|' ? "" : "|");
  const std::string own = start + query.substr(0, query.find_last_not_of("; \t\r\n") + 1);
  const std::string sql = own + after;
  try {
    if (const size_t length = freshet_statement_length(own.data(), own.size()); length != 0) {
      Failure failure("a semicolon ends the query too soon", "put a term that has one in double quotes");
      failure.offset = length - 1;
      throw Failure(failure);
    }
    // Alone first, so that an open quote cannot take in what follows.
    if (!after.empty()) session.prepare(own);
    session.execute(sql);
  } catch (Failure& failure) {
    if (failure.offset >= start.size() && failure.offset <= own.size()) {
      const size_t offset = *failure.offset - start.size();
      const Position position = Position().after(std::string_view(query).substr(0, offset));
      failure.place = "<query>:" + std::to_string(position.line) + ":" + std::to_string(position.column);
      failure.source = show_source(query, offset, failure.length, position);
    }
    throw;
  }
}

void run_query(const Session& session, const LogOptions& options) {
  std::string limits;
  if (options.since)
    limits += " from=" + pipe_string("-" + options.since->substr(options.since->starts_with('-') ? 1 : 0));
  if (options.from) limits += " from=" + pipe_string(*options.from);
  if (options.to) limits += " to=" + pipe_string(*options.to);
  run_with_pipe(session, "", options.query, limits.empty() ? "" : "\n| timerange" + limits);
}

}  // namespace freshet::cli
