#include "pipe_statement.h"

#include "failure.h"
#include "quoting.h"
#include "source.h"
#include "text.h"

namespace freshet::cli {

void with_pipe_statement(const Endpoint& endpoint, const std::string& before, const std::string& query,
                         const std::string& after, const std::function<void(const std::string&)>& run) {
  if (trim(query).empty()) throw Failure("the query is empty", "'*' finds every event");
  const std::string start = before + (trim(query).starts_with('|') ? "" : "|");
  const std::string own = start + query.substr(0, query.find_last_not_of("; \t\r\n") + 1);
  try {
    if (const size_t length = freshet_statement_length(own.data(), own.size()); length != 0) {
      Failure failure("a semicolon ends the query too soon", "put a term that has one in double quotes");
      failure.offset = length - 1;
      throw Failure(failure);
    }
    // Alone first, so that an open quote cannot take in what follows.
    if (!after.empty()) endpoint.check_syntax(own);
    run(own + after);
  } catch (Failure& failure) {
    const bool is_in_query = failure.offset >= start.size() && failure.offset <= own.size();
    failure.offset = is_in_query ? std::optional(*failure.offset - start.size()) : std::nullopt;
    if (is_in_query) point_at(failure, "<query>", query, *failure.offset);
    throw;
  }
}

std::string time_limits(const std::optional<std::string>& from, const std::optional<std::string>& to) {
  if (!from && !to) return "";
  return "\n| timerange" + (from ? " from=" + pipe_string(*from) : "") +
         (to ? " to=" + pipe_string(*to) : "");
}

}  // namespace freshet::cli
