#include "plan/expressions/durations.h"

#include <array>

#include "time/calendar.h"

namespace freshet {

Result<int64_t> micros_in(int64_t count, ast::TimeUnit unit, Span span) {
  if (unit == ast::TimeUnit::kNanosecond) {
    if (count % 1000 == 0) return count / 1000;
    return fail(ErrorCode::kInvalid, "a duration must be whole microseconds, as timestamps are").at(span);
  }
  constexpr std::array<int64_t, 8> kMicros{0,
                                           1,
                                           kMicrosPerMilli,
                                           kMicrosPerSecond,
                                           kMicrosPerMinute,
                                           kMicrosPerHour,
                                           kMicrosPerDay,
                                           7 * kMicrosPerDay};
  int64_t micros = 0;
  if (__builtin_mul_overflow(count, kMicros[static_cast<size_t>(unit)], &micros)) {
    return fail(ErrorCode::kOverflow, "the duration is too long").at(span);
  }
  return micros;
}

Result<int64_t> micros_in(const Interval& interval, Span span) {
  if (interval.months != 0) {
    return fail(ErrorCode::kUnsupported, "this duration cannot be in months or years, whose lengths vary")
        .at(span);
  }
  TRY_ASSIGN(int64_t micros, micros_in(interval.days, ast::TimeUnit::kDay, span));
  return __builtin_add_overflow(micros, interval.micros, &micros) ? INT64_MAX : micros;
}

}  // namespace freshet
