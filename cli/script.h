// Runs SQL statement by statement. The first failure ends a script, and is thrown with its place in it.
#pragma once

#include <string>

#include "endpoint.h"

namespace freshet::cli {

// `name` stands for the text in messages.
void run_text(const Endpoint& endpoint, const std::string& name, std::string text);

// Runs each statement as soon as it has been read. "-" is standard input.
void run_file(const Endpoint& endpoint, const std::string& path);

}  // namespace freshet::cli
