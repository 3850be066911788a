// Units of time, and the buckets that they cut the time line into.
#pragma once

#include <optional>
#include <string_view>

#include "time/calendar.h"

namespace freshet {

// The length of a unit, from "us" to "millennium": singular, plural or abbreviated, in any letter case.
std::optional<Interval> unit_named(std::string_view name);

// The same for QuestDB's letters: U (microsecond), T (millisecond), s, m, h, d, w, M and y.
std::optional<Interval> unit_lettered(char letter);

// Periods of equal width, one of which starts at an origin.
class Buckets {
 public:
  // The width is positive, at most 10,000 years, and either whole months or free of months.
  static Result<Buckets> make(const Interval& width, int64_t origin);

  // The bucket of a valid timestamp. Its ends may lie outside the valid range.
  Period at(int64_t timestamp) const;
  // That bucket's number, counted from the origin's.
  int64_t index_at(int64_t timestamp) const;

  void set_origin(int64_t origin) { origin_ = origin; }
  int64_t origin() const { return origin_; }

 private:
  int64_t start_of(int64_t index) const;

  int64_t months_ = 0;
  int64_t micros_ = 0;
  int64_t origin_ = 0;
};

// The Monday before 1 January 1970.
inline constexpr int64_t kFirstMonday = -3 * kMicrosPerDay;

}  // namespace freshet
