// Places in a script.
#pragma once

#include <string>
#include <string_view>

namespace freshet::cli {

// Both count from 1; the column counts characters.
struct Position {
  size_t line = 1;
  size_t column = 1;

  // The position after `text`, which starts at this one.
  Position after(std::string_view text) const;
};

// The bytes of white space and complete comments that `sql` starts with.
size_t blank_length(std::string_view sql);

// Two lines: the one of `text` that holds `offset`, or a part of it if it is long, and a caret under the
// `length` bytes there. `position` is that of `offset`; the text may start in the middle of a line.
std::string show_source(std::string_view text, size_t offset, size_t length, Position position);

}  // namespace freshet::cli
