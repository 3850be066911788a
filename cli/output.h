// Standard output and standard error.
#pragma once

#include <string_view>

namespace freshet::cli {

// Standard output, unbuffered. Throws if it cannot be written.
void write_output(std::string_view text);

// Standard error.
void write_message(std::string_view text);

// Where results and messages go.
class Printer {
 public:
  virtual ~Printer() = default;
  virtual void output(std::string_view text) = 0;
  virtual void message(std::string_view text) = 0;

  void notice(std::string_view text);
};

Printer& standard_streams();

}  // namespace freshet::cli
