// A statement that is a user's pipe query between two pieces of the program's own text.
#pragma once

#include <functional>

#include "endpoint.h"

namespace freshet::cli {

// Gives the statement to `run`. A Failure that either throws points into the query as it was typed.
void with_pipe_statement(const Endpoint& endpoint, const std::string& before, const std::string& query,
                         const std::string& after, const std::function<void(const std::string&)>& run);

// What follows a query to limit it to these times; empty for none. Each is a timestamp, -1h or now.
std::string time_limits(const std::optional<std::string>& from, const std::optional<std::string>& to);

}  // namespace freshet::cli
