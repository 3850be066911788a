#include "time/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "time/calendar.h"

namespace freshet {
namespace {

// More than lie between any two valid timestamps.
constexpr int64_t kTooManyMonths = 120000;
constexpr int64_t kTooManyDays = kMaxDate - kMinDate + 1;

Error interval_out_of_range() { return fail(ErrorCode::kOverflow, "interval out of range"); }

Result<int64_t> add_parts(int64_t timestamp, int64_t months, int64_t days, int64_t micros) {
  if (months != 0) {
    TRY_ASSIGN(timestamp, add_months(timestamp, months));
  }
  if (days < -kTooManyDays || days > kTooManyDays) return timestamp_out_of_range();
  return add_micros(timestamp + (days * kMicrosPerDay), micros);
}

// Hides the error of a fraction such as a third, so that it does not cost a whole day or month.
double round_to_millionths(double value) { return std::nearbyint(value * 1e6) / 1e6; }

Result<Interval> from_fractions(double months, double days, double micros) {
  const bool fits = std::abs(months) < 0x1p31 && std::abs(days) < 0x1p31;  // false for NaN
  if (!fits) return interval_out_of_range();
  const double spilled_days = round_to_millionths((months - std::trunc(months)) * 30);
  const double day_fractions = (days - std::trunc(days)) + (spilled_days - std::trunc(spilled_days));
  const auto spilled_micros = std::llrint(day_fractions * static_cast<double>(kMicrosPerDay));
  const double time = std::nearbyint(micros + static_cast<double>(spilled_micros % kMicrosPerDay));
  if (!(std::abs(time) < 0x1p63)) return interval_out_of_range();
  const int64_t whole_days = static_cast<int64_t>(days) + static_cast<int64_t>(spilled_days);
  return make_interval(static_cast<int64_t>(months), whole_days + (spilled_micros / kMicrosPerDay),
                       static_cast<int64_t>(time));
}

}  // namespace

int64_t shift_months(int64_t timestamp, int64_t months) {
  CivilDate date = civil_from_days(floor_div(timestamp, kMicrosPerDay));
  const int64_t month = date.month - 1 + months;
  date.year += floor_div(month, 12);
  date.month = static_cast<int>(floor_mod(month, 12)) + 1;
  date.day = std::min(date.day, days_in_month(date.year, date.month));
  return (days_from_civil(date) * kMicrosPerDay) + floor_mod(timestamp, kMicrosPerDay);
}

Result<int64_t> add_months(int64_t timestamp, int64_t months) {
  if (months < -kTooManyMonths || months > kTooManyMonths) return timestamp_out_of_range();
  return checked_timestamp(shift_months(timestamp, months));
}

Result<int64_t> add_micros(int64_t timestamp, int64_t micros) {
  int64_t sum = 0;
  if (__builtin_add_overflow(timestamp, micros, &sum)) return timestamp_out_of_range();
  return checked_timestamp(sum);
}

Result<int64_t> add_interval(int64_t timestamp, const Interval& interval) {
  return add_parts(timestamp, interval.months, interval.days, interval.micros);
}

Result<int64_t> subtract_interval(int64_t timestamp, const Interval& interval) {
  if (interval.micros == INT64_MIN) return timestamp_out_of_range();
  return add_parts(timestamp, -int64_t{interval.months}, -int64_t{interval.days}, -interval.micros);
}

Interval interval_between(int64_t later, int64_t earlier) {
  const int64_t micros = later - earlier;
  return {
      .months = 0, .days = static_cast<int32_t>(micros / kMicrosPerDay), .micros = micros % kMicrosPerDay};
}

Result<Interval> make_interval(int64_t months, int64_t days, int64_t micros) {
  if (!std::in_range<int32_t>(months) || !std::in_range<int32_t>(days)) return interval_out_of_range();
  return Interval{static_cast<int32_t>(months), static_cast<int32_t>(days), micros};
}

Result<Interval> add_intervals(const Interval& a, const Interval& b) {
  int64_t micros = 0;
  if (__builtin_add_overflow(a.micros, b.micros, &micros)) return interval_out_of_range();
  return make_interval(int64_t{a.months} + b.months, int64_t{a.days} + b.days, micros);
}

Result<Interval> negate_interval(const Interval& interval) {
  if (interval.micros == INT64_MIN) return interval_out_of_range();
  return make_interval(-int64_t{interval.months}, -int64_t{interval.days}, -interval.micros);
}

Result<Interval> multiply_interval(const Interval& interval, double factor) {
  if (std::abs(factor) < 0x1p63 && factor == std::trunc(factor)) {
    // A double would lose microseconds from 285 years on.
    const auto times = static_cast<int64_t>(factor);
    Interval product;
    if (__builtin_mul_overflow(interval.months, times, &product.months) ||
        __builtin_mul_overflow(interval.days, times, &product.days) ||
        __builtin_mul_overflow(interval.micros, times, &product.micros)) {
      return interval_out_of_range();
    }
    return product;
  }
  return from_fractions(interval.months * factor, interval.days * factor,
                        static_cast<double>(interval.micros) * factor);
}

Result<Interval> divide_interval(const Interval& interval, double divisor) {
  if (divisor == 0) return interval_out_of_range();
  return from_fractions(interval.months / divisor, interval.days / divisor,
                        static_cast<double>(interval.micros) / divisor);
}

std::optional<int64_t> fixed_micros(const Interval& interval) {
  int64_t micros = 0;
  if (interval.months != 0 || __builtin_mul_overflow(int64_t{interval.days}, kMicrosPerDay, &micros) ||
      __builtin_add_overflow(micros, interval.micros, &micros)) {
    return std::nullopt;
  }
  return micros;
}

}  // namespace freshet
