// What the API tells about a pipe query that the engine has accepted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet::cli {

// Of the query's first command that aggregates.
struct PipeOutline {
  explicit PipeOutline(std::string_view query);

  // "stats", "timechart", "top" or "rare"; empty if there is none.
  std::string command;
  // The names of the fields.
  std::vector<std::string> group_by;
  // As they are written, without their names.
  std::vector<std::string> aggregations;
};

}  // namespace freshet::cli
