// The program's one exception.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "freshet.h"

namespace freshet::cli {

struct Failure : std::runtime_error {
  explicit Failure(const std::string& message, std::string advice = {})
      : std::runtime_error(message), hint(std::move(advice)) {}
  Failure(freshet_status kind, const std::string& message, std::string advice = {})
      : std::runtime_error(message), status(kind), hint(std::move(advice)) {}

  // Writes the message, the source line and the hint to standard error.
  void report() const;

  freshet_status status = FRESHET_INVALID;
  std::string hint;
  // The bytes at fault in the statement, if the engine named them.
  std::optional<size_t> offset;
  size_t length = 0;
  // What a script adds: "name:line:column", and the line with a caret under it.
  std::string place;
  std::string source;
};

// "cannot <action>: <what errno says>".
Failure system_failure(const std::string& action);

// Frees the error.
Failure engine_failure(freshet_error* error);

// Calls a function of the C ABI, adding its last argument, and throws if it fails.
template <class Function, class... Arguments>
freshet_status call(Function function, Arguments... arguments) {
  freshet_error* error = nullptr;
  const freshet_status status = function(arguments..., &error);
  if (status != FRESHET_OK && status != FRESHET_ROW && status != FRESHET_DONE) throw engine_failure(error);
  return status;
}

}  // namespace freshet::cli
