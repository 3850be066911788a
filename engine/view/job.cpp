#include "view/job.h"

#include "plan/views/rollup_plan.h"
#include "time/arithmetic.h"
#include "time/zone.h"

namespace freshet {
namespace {

// The wait after a failure grows with each, up to so many retry periods.
constexpr int64_t kMostRetryPeriods = 5;

int64_t periods_after(int64_t time, const Interval& period, int64_t count) {
  int64_t micros = 0;
  if (__builtin_mul_overflow(approximate_micros({0, period.days, period.micros}), count, &micros))
    return kMaxTimestamp;
  return add_months(time, period.months * count)
      .and_then([&](int64_t sum) { return add_micros(sum, micros); })
      .value_or(kMaxTimestamp);
}

}  // namespace

bool is_positive(const Interval& length) {
  return length.months >= 0 && length.days >= 0 && length.micros >= 0 &&
         (length.months | length.days | length.micros) != 0;
}

int64_t Job::next_slot(int64_t now, ZoneCache& zones) const {
  if (!fixed_schedule || !initial_start) return periods_after(now, period, 1);
  if (*initial_start > now) return *initial_start;
  // As in PostgreSQL, days and months follow the wall clock, and hours do not.
  const bool follows_wall = !zone.empty() && period.micros == 0;
  const std::shared_ptr<const Zone> wall = follows_wall ? zones.find(zone).value_or(nullptr) : nullptr;
  const auto slot = [&](int64_t count) {
    if (!wall) return periods_after(*initial_start, period, count);
    return std::min(wall->to_utc(periods_after(wall->to_local(*initial_start), period, count)),
                    kMaxTimestamp);
  };
  int64_t count = (now - *initial_start) / approximate_micros(period);
  while (count > 0 && slot(count) > now) --count;
  while (slot(count) <= now && slot(count) < kMaxTimestamp - kMicrosPerDay) ++count;
  return slot(count) > now ? slot(count) : kMaxTimestamp;
}

void Job::count_run(int64_t start, int64_t now, const Status& outcome) {
  last_start = start;
  last_finish = now;
  last_error = outcome ? "" : outcome.error().message();
  if (outcome) last_success = now;
  ++(outcome ? successes : failures);
  failures_in_a_row = outcome ? 0 : failures_in_a_row + 1;
}

void Job::finish_run(int64_t start, int64_t now, const Status& outcome, ZoneCache& zones) {
  count_run(start, now, outcome);
  next_start = next_slot(now, zones);
  if (outcome) return;
  const int64_t retry = periods_after(now, retry_period, std::min(failures_in_a_row, kMostRetryPeriods));
  next_start = fixed_schedule ? std::min(retry, next_start) : retry;
  if (max_retries >= 0 && failures_in_a_row > max_retries) scheduled = false;
}

}  // namespace freshet
