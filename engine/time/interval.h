#pragma once

#include <cstdint>

namespace freshet {

inline constexpr int64_t kMicrosPerMilli = 1000;
inline constexpr int64_t kMicrosPerSecond = 1000 * kMicrosPerMilli;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

// A span of calendar time in PostgreSQL's three independent parts.
struct Interval {
  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;
};

// An interval's length for comparing and grouping, with a month as 30 days.
struct IntervalLength {
  int64_t days;
  int64_t micros;  // from 0, less than a day
};

inline IntervalLength length_of(const Interval& interval) {
  const int64_t borrow = interval.micros % kMicrosPerDay < 0 ? 1 : 0;
  return {(int64_t{interval.months} * 30) + interval.days + (interval.micros / kMicrosPerDay) - borrow,
          (interval.micros % kMicrosPerDay) + (borrow * kMicrosPerDay)};
}

}  // namespace freshet
