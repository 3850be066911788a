#pragma once

#include <string_view>

#include "base/buffer.h"
#include "host/host.h"

namespace freshet {

inline constexpr size_t kLongestRowBytes = size_t{32} << 20;

// Input that has been read but not yet used.
struct Unread {
  // Line feeds follow the text in memory, so that a scan needs no bounds check and may load whole blocks.
  static constexpr size_t kPadding = 64;

  const char* at = nullptr;
  const char* end = nullptr;
  uint64_t line = 1;  // that `at` is on
  bool last = false;  // the input ends at `end`

  std::string_view text() const { return {at, static_cast<size_t>(end - at)}; }

  // Takes a line, and gives it without its line break. False if there is no whole line.
  bool take_line(std::string_view& taken);
};

// LF, CRLF and CR each count one.
uint64_t count_line_breaks(std::string_view text);

// A sliding view of a stream.
class InputWindow {
 public:
  InputWindow(Memory& memory, InputStream& input) : input_(input), bytes_(memory) {}

  Unread& unread() { return unread_; }

  // Reads more, unless the input has ended. What is unread moves, and may be no more than kLongestRowBytes.
  // The window grows if that fills most of it.
  Status read_more();

 private:
  InputStream& input_;
  Buffer<char> bytes_;
  Unread unread_;
};

}  // namespace freshet
