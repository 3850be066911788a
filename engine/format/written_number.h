// Numbers as people and spreadsheets write them: "1.234,5", "1 234", "(0.75)".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace freshet {

struct WrittenNumber {
  // As a cast takes it.
  std::string standard;
  bool has_fraction = false;
  // Whether the mark that is not the decimal one stands between its thousands.
  bool is_grouped_by_mark = false;
};

// Nothing unless it is a number with that decimal mark, which is '.' or ','.
std::optional<WrittenNumber> scan_written_number(std::string_view text, char decimal_mark);

constexpr char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

}  // namespace freshet
