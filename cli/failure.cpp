#include "failure.h"

#include <cerrno>
#include <system_error>

#include "display.h"
#include "output.h"

namespace freshet::cli {

void Failure::report() const {
  std::string text = place.empty() ? "" : printable(place) + ": ";
  text += "error: " + printable_lines(what()) + "\n" + source;
  if (!hint.empty()) text += "hint: " + printable_lines(hint) + "\n";
  write_message(text);
}

Failure system_failure(const std::string& action) {
  const std::string cause = std::generic_category().message(errno);
  return Failure("cannot " + action + ": " + cause);
}

Failure engine_failure(freshet_error* error) {
  if (error == nullptr) return Failure("out of memory");
  Failure failure(freshet_error_status(error), freshet_error_message(error), freshet_error_hint(error));
  if (freshet_error_line(error) != 0) failure.offset = freshet_error_offset(error);
  failure.length = freshet_error_length(error);
  freshet_error_free(error);
  return failure;
}

}  // namespace freshet::cli
