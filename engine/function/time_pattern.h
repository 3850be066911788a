// The languages in which a format of times is written, and the one form that they are all read into.
#pragma once

#include <vector>

#include "base/result.h"
#include "function/scalar_unicode.h"

namespace freshet {

// The numbers come first.
enum class TimePart : uint8_t {
  kYear,
  kShortYear,
  kMonth,
  kDay,
  kHour,
  kClockHour,
  kMinute,
  kSecond,
  kMilli,
  kMicro,
  kNano,
  // These four are only written.
  kDayOfYear,
  kQuarter,
  kIsoWeek,
  kIsoYear,
  kFraction,
  kMonthName,
  kDayName,
  kHalfDay,
  kZone,
  kLiteral,
};

struct TimeToken {
  std::string_view letters;
  TimePart part;
  // The digits written, and the most that are read. For a name, `most` is its length, or 0 for all of it.
  uint8_t width = 0;
  uint8_t most = 0;
  char literal = 0;
  // The rest is for PostgreSQL's formats. Their reading passes over spaces, and takes a number with fewer
  // digits than it is written with.
  bool lenient = false;
  // A name is padded to the longest one's length.
  bool padded = false;
  LetterCase letter_case = LetterCase::kCapitalised;
};

using TimePattern = std::vector<TimeToken>;

// Java's too, as far as the two agree.
Result<TimePattern> questdb_pattern(std::string_view text);
Result<TimePattern> postgres_pattern(std::string_view text);
Result<TimePattern> strftime_pattern(std::string_view text);
// Of formatDateTime(), in which some letters mean what others do to strftime().
Result<TimePattern> clickhouse_pattern(std::string_view text);

}  // namespace freshet
