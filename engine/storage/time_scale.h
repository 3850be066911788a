// The unit of a designated timestamp, which in a hypertable may be a date or an integer. Stored rows, their
// ranges and their horizons count *ticks*: its own values. The clock, partitions and lengths of time count
// microseconds.
#pragma once

#include <algorithm>

#include "column/type.h"
#include "time/calendar.h"

namespace freshet {

class TimeScale {
 public:
  TimeScale() = default;
  explicit TimeScale(const Type& type) : type_(can_count(type) ? type.id() : TypeId::kTimestamp) {}

  static bool suits(const Type& type) {
    return type.id() == TypeId::kTimestamp || type.id() == TypeId::kTimestampNs;
  }
  static bool can_count(const Type& type) {
    return suits(type) || type.id() == TypeId::kDate || type.is_integer();
  }

  bool is_nanos() const { return type_ == TypeId::kTimestampNs; }
  // Integers have nothing to do with the clock. They convert as microseconds do.
  bool is_integer() const { return type_ != TypeId::kTimestamp && !is_nanos() && !is_days(); }
  TypeId type() const { return type_; }

  // Nanoseconds must lie in the years 1970 to 2261, and integers within 2^62 of 0, so that no distance
  // between two of them overflows.
  std::pair<int64_t, int64_t> least_and_greatest() const {
    if (is_nanos()) return {0, (kEndOfNanos * kNanosPerMicro) - 1};
    if (is_days()) return {kMinDate, kMaxDate};
    if (is_integer()) return {1 - kEndOfIntegers, kEndOfIntegers - 1};
    return {kMinTimestamp, kMaxTimestamp};
  }
  bool is_valid(int64_t tick) const {
    const auto [least, greatest] = least_and_greatest();
    return tick >= least && tick <= greatest;
  }

  // The first microsecond of a tick, or the one that holds it.
  int64_t micros_at(int64_t tick) const {
    if (is_days()) return std::clamp(tick, kMinDate, kMaxDate + 1) * kMicrosPerDay;
    return is_nanos() ? floor_div(tick, kNanosPerMicro) : tick;
  }
  // The first microsecond that does not start before a tick.
  int64_t micros_from(int64_t tick) const {
    return micros_at(tick) + (is_nanos() && tick % kNanosPerMicro != 0 ? 1 : 0);
  }
  // The first tick that does not start before a microsecond, or the nearest that leaves the same valid ticks
  // before it. INT64_MIN stays.
  int64_t tick_from(int64_t micros) const {
    if (micros == INT64_MIN) return micros;
    if (is_days()) return -floor_div(-micros, kMicrosPerDay);
    return is_nanos() ? std::clamp<int64_t>(micros, 0, kEndOfNanos) * kNanosPerMicro : micros;
  }
  // The first tick that is not before one of another scale.
  int64_t tick_from(int64_t tick, TimeScale other) const {
    return other.type_ == type_ || tick == INT64_MIN ? tick : tick_from(other.micros_from(tick));
  }

 private:
  static constexpr int64_t kEndOfNanos = 106651 * kMicrosPerDay;  // 2262-01-01
  static constexpr int64_t kEndOfIntegers = int64_t{1} << 62;

  bool is_days() const { return type_ == TypeId::kDate; }

  TypeId type_ = TypeId::kTimestamp;
};

}  // namespace freshet
