// Checked arithmetic on timestamps and intervals. A result out of range is a kOverflow error.
#pragma once

#include <optional>

#include "base/result.h"
#include "time/interval.h"

namespace freshet {

// Adds the months first, keeping within the month reached, then the days and the time.
Result<int64_t> add_interval(int64_t timestamp, const Interval& interval);
Result<int64_t> subtract_interval(int64_t timestamp, const Interval& interval);
Result<int64_t> add_months(int64_t timestamp, int64_t months);
Result<int64_t> add_micros(int64_t timestamp, int64_t micros);

// add_months() without its check, for up to 100,000 years either way.
int64_t shift_months(int64_t timestamp, int64_t months);

// `later - earlier` in days and a time of the same sign. Both are valid timestamps.
Interval interval_between(int64_t later, int64_t earlier);

Result<Interval> make_interval(int64_t months, int64_t days, int64_t micros);
Result<Interval> add_intervals(const Interval& a, const Interval& b);
Result<Interval> negate_interval(const Interval& interval);

// Fractions of a month become days, and fractions of a day become time.
Result<Interval> multiply_interval(const Interval& interval, double factor);
Result<Interval> divide_interval(const Interval& interval, double divisor);

// The length in microseconds; empty if it has months, whose lengths vary, or does not fit.
std::optional<int64_t> fixed_micros(const Interval& interval);

}  // namespace freshet
