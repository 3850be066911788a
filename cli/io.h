// Files, the standard streams and Ctrl-C.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "freshet.h"

namespace freshet::cli {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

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

class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& name() const { return name_; }

  // 0 unless it is a regular file.
  uint64_t size() const;

  // Waits for some bytes, and returns how many it stored; 0 at the end.
  size_t read(std::span<char> buffer);

  // Whether read() would return at once, after waiting this long at most.
  bool ready_within(int milliseconds) const;

 private:
  std::string name_;
  int descriptor_;
};

// The first line of a file. Throws if that is empty.
std::string read_password(const std::string& path);

class Interruptible {
 public:
  virtual ~Interruptible() = default;
  // Called from a signal handler.
  virtual void interrupt() const noexcept = 0;
};

// While one exists, Ctrl-C interrupts the target, which may be null, and any wait instead of ending the
// program.
class InterruptScope {
 public:
  explicit InterruptScope(const Interruptible* target);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();
};

// Whether Ctrl-C was pressed since the last call.
bool take_interrupt();
// The same, but it stays to be taken.
bool is_interrupted();

// Whether standard input can be read, after waiting this long at most.
bool input_ready_within(int milliseconds);

}  // namespace freshet::cli
