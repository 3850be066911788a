#include "output.h"

#include <unistd.h>

#include "display.h"
#include "failure.h"
#include "waiting.h"

namespace freshet::cli {
namespace {

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (!can_retry(descriptor, POLLOUT)) {
      return false;
    }
  }
  return true;
}

class StandardStreams final : public Printer {
 public:
  void output(std::string_view text) override { write_output(text); }
  void message(std::string_view text) override { write_message(text); }
};

}  // namespace

void write_output(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw system_failure("write the output");
}

void write_message(std::string_view text) { write_all(STDERR_FILENO, text); }

void Printer::notice(std::string_view text) { message("notice: " + printable_lines(text) + "\n"); }

Printer& standard_streams() {
  static StandardStreams streams;
  return streams;
}

}  // namespace freshet::cli
