// Places in a script.
#pragma once

#include <string>
#include <string_view>

#include "failure.h"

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

// Makes the failure name and show its place, which is at `offset` in the text. That starts at `origin` in the
// script called `name`, perhaps in the middle of a line.
void point_at(Failure& failure, const std::string& name, std::string_view text, size_t offset,
              Position origin = {});

}  // namespace freshet::cli
