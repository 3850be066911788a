#include "format/written_number.h"

#include <array>

#include "time/scanner.h"

namespace freshet {
namespace {

bool take_start(std::string_view& text, std::string_view start) {
  const bool is_there = text.starts_with(start);
  if (is_there) text.remove_prefix(start.size());
  return is_there;
}

// Also the brackets of accountants, and a minus after the digits.
bool take_minus(std::string_view& text) {
  if (take_start(text, "-") || take_start(text, "\u2212")) return true;
  if (take_start(text, "+") || !(text.ends_with('-') || (text.ends_with(')') && take_start(text, "("))))
    return false;
  text.remove_suffix(1);
  return true;
}

// Adds the groups of three digits that follow. One kind of separator stands between all.
bool take_groups(TimeScanner& in, char decimal_mark, WrittenNumber& number) {
  const char mark = other_mark(decimal_mark);
  for (const std::string_view separator :
       std::array<std::string_view, 6>{{{&mark, 1}, " ", "'", "\u00a0", "\u202f", "\u2019"}}) {
    if (!in.rest().starts_with(separator)) continue;
    number.is_grouped_by_mark = separator[0] == mark;
    while (in.rest().starts_with(separator)) {
      in.skip(separator.size());
      const std::string_view group = in.take_while(TimeScanner::is_digit);
      if (group.size() != 3) return false;
      number.standard += group;
    }
    break;
  }
  return true;
}

}  // namespace

std::optional<WrittenNumber> scan_written_number(std::string_view text, char decimal_mark) {
  WrittenNumber number{take_minus(text) ? "-" : ""};
  TimeScanner in(text);
  const std::string_view first = in.take_while(TimeScanner::is_digit);
  number.standard += first;
  if (!first.empty() && first.size() <= 3 && first[0] != '0' && !take_groups(in, decimal_mark, number))
    return std::nullopt;
  number.has_fraction = in.accept(decimal_mark);
  if (number.has_fraction) {
    const std::string_view fraction = in.take_while(TimeScanner::is_digit);
    if (fraction.empty()) return std::nullopt;
    (number.standard += '.') += fraction;
  }
  if (first.empty() && !number.has_fraction) return std::nullopt;
  const std::string_view exponent = in.rest();
  if (in.accept('e') || in.accept('E')) {
    in.sign();
    if (number.is_grouped_by_mark || in.take_while(TimeScanner::is_digit).empty()) return std::nullopt;
    number.standard += exponent;
  }
  return in.done() ? std::optional(number) : std::nullopt;
}

}  // namespace freshet
