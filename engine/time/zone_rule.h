// The yearly rule that ends a TZif file, in the syntax of POSIX's TZ: "EST5EDT,M3.2.0,M11.1.0".
#pragma once

#include <limits>
#include <optional>
#include <string_view>

#include "time/calendar.h"

namespace freshet {

// No zone's clock is as far as this from UTC (RFC 8536, section 3.2).
inline constexpr int64_t kZoneOffsetBound = 26 * kMicrosPerHour;

struct ZoneOffset {
  int64_t offset = 0;  // microseconds east of UTC
  Period during;
};

inline constexpr Period kAllTime = {std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max()};

class ZoneRule {
 public:
  // When the clocks change in each year, by the wall clock from before the change.
  struct Change {
    enum class Kind : uint8_t { kWeekdayOfMonth, kDayWithoutLeap, kDayOfYear };

    Kind kind = Kind::kDayOfYear;
    int month = 0;
    int week = 0;  // 5 is the last
    int day = 0;   // of the week from Sunday, or of the year
    int64_t time = 2 * kMicrosPerHour;

    int64_t local_time(int64_t year) const;
  };

  // Empty if the text is malformed.
  static std::optional<ZoneRule> parse(std::string_view text);

  ZoneOffset offset_at(int64_t instant) const;

 private:
  int64_t standard_offset_ = 0;
  std::optional<int64_t> summer_offset_;
  Change summer_start_;
  Change summer_end_;
};

}  // namespace freshet
