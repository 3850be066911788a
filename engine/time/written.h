// Times as people, spreadsheets and logs write them. Files may have these, while a cast takes only ISO 8601.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace freshet {

enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };

// From 1, by its English name or at least the first three letters of that.
std::optional<int64_t> month_named(std::string_view word);

// A date, perhaps with a time and a zone: "15 Jan 2026", "1/15/2026 3:04 PM", "15/Jan/2026:10:00:00 +0100".
class WrittenDate {
 public:
  // Nothing unless it is a date in some order.
  static std::optional<WrittenDate> scan(std::string_view text);

  // Whether it says itself which part is which: it has a month's name or starts with a year, and that is
  // whole.
  bool is_plain() const { return !has_short_year() && (named_month_ || parts_[0].digits == 4); }
  bool has_short_year() const { return parts_[0].digits != 4 && parts_[2].digits != 4; }
  bool has_month_name() const { return named_month_.has_value(); }
  // The character between its first two parts.
  char separator() const { return separator_; }

  // In days since 1970. A short year is from 1969 to 2068, as in POSIX.
  std::optional<int64_t> date(DateOrder order) const;
  // That date with its time, as parse_timestamp() takes it.
  std::string with_time(int64_t date) const;

 private:
  struct Part {
    int64_t value = 0;
    size_t digits = 0;
  };
  friend class WrittenDateScanner;

  std::array<Part, 3> parts_;
  // Its place among the parts.
  std::optional<size_t> named_month_;
  char separator_ = 0;
  std::string time_;
};

// For a number of seconds since 1970, or of thousandths, millionths or billionths of one: 0, 3, 6 or 9.
// Nothing unless one of them puts it between 1980 and 2286, which at most one can.
std::optional<size_t> likely_epoch_digits(std::string_view number);
// As parse_timestamp() takes it. Nothing if it is no plain decimal number, or out of range.
std::optional<std::string> epoch_as_text(std::string_view number, size_t unit_digits);

}  // namespace freshet
