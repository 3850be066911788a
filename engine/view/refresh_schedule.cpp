#include "view/refresh_schedule.h"

#include "base/hash.h"
#include "time/arithmetic.h"
#include "time/unit.h"
#include "view/job.h"
#include "view/timescale_options.h"

namespace freshet {
namespace {

// A run that follows the last at once would never let a tick end.
constexpr int64_t kLeastRestMicros = kMicrosPerMilli;

// Unlike shift_months(), it lets the days that a month lacks spill into the next.
int64_t spilling_sum(int64_t time, const Interval& length) {
  const CivilDate date = civil_from_days(floor_div(time, kMicrosPerDay));
  const int64_t month_start = days_from_civil({date.year, date.month, 1}) * kMicrosPerDay;
  return shift_months(month_start, length.months) + (time - month_start) + length.micros;
}

}  // namespace

Result<RefreshSchedule> RefreshSchedule::of(const ast::Refresh& clause, std::string_view text) {
  RefreshSchedule schedule;
  schedule.clause_ = clause;
  schedule.sql_ = text_at(text, clause.span);
  for (const ast::Option& setting : clause.settings) {
    const std::string& name = setting.name.text;
    int64_t* value = name == "refresh_retries" ? &schedule.retries_ : nullptr;
    if (name == "refresh_retry_initial_backoff_ms") value = &schedule.first_backoff_millis_;
    if (name == "refresh_retry_max_backoff_ms") value = &schedule.longest_backoff_millis_;
    if (name == "all_replicas" || name == "prefer_dependency_replica") {
      schedule.idle_settings_.push_back(name);
      continue;
    }
    if (value == nullptr) {
      return fail(ErrorCode::kInvalid, "unknown refresh setting ", excerpt(name))
          .at(setting.name.span)
          .with_hint(
              "they are refresh_retries, refresh_retry_initial_backoff_ms and refresh_retry_max_backoff_ms");
    }
    TRY_ASSIGN(const Value number, option_value(setting, TypeId::kInt32));
    if (number.as_integer() < (value == &schedule.retries_ ? -1 : 0))
      return fail(ErrorCode::kInvalid, name, " is too small").at(setting.value.span);
    *value = number.as_integer();
  }
  return schedule;
}

int64_t RefreshSchedule::slot_numbered(int64_t index) const {
  const Interval& period = clause_.period;
  const int64_t start =
      period.months != 0 ? shift_months(0, index * period.months) : kFirstMonday + (index * period.micros);
  return spilling_sum(start, clause_.offset);
}

int64_t RefreshSchedule::index_at(int64_t time) const {
  const int64_t index =
      Buckets::make(clause_.period, clause_.period.months != 0 ? 0 : kFirstMonday)->index_at(time);
  return slot_numbered(index) > time ? index - 1 : index;
}

int64_t RefreshSchedule::slot_at(int64_t time) const {
  return std::max(slot_numbered(index_at(time)), kMinTimestamp);
}

int64_t RefreshSchedule::slot_after(int64_t time) const {
  const int64_t slot = is_every() ? slot_numbered(index_at(time) + 1) : spilling_sum(time, clause_.period);
  return std::min(is_every() ? slot : std::max(slot, time + kLeastRestMicros), kMaxTimestamp);
}

int64_t RefreshSchedule::start_for(int64_t slot, uint64_t seed) const {
  const int64_t seconds = (spilling_sum(0, clause_.randomize)) / kMicrosPerSecond / 2;
  if (seconds == 0 || slot == kMaxTimestamp) return slot;
  const auto shift = static_cast<int64_t>(hash_word(seed, static_cast<uint64_t>(slot)) %
                                          static_cast<uint64_t>((2 * seconds) + 1));
  return std::clamp(slot + ((shift - seconds) * kMicrosPerSecond), kMinTimestamp, kMaxTimestamp);
}

std::optional<int64_t> RefreshSchedule::backoff(int64_t failures) const {
  const int64_t in_slot = retries_ < 0 ? failures : failures % (retries_ + 1);
  if (in_slot == 0) return std::nullopt;
  const int64_t millis =
      std::min(first_backoff_millis_ << std::min<int64_t>(in_slot - 1, 31), longest_backoff_millis_);
  return std::max(millis * kMicrosPerMilli, kLeastRestMicros);
}

void schedule_after(Job& job, const RefreshSchedule& schedule, int64_t time) {
  job.view.slot = schedule.slot_after(time);
  job.next_start =
      std::max(schedule.start_for(job.view.slot, hash_bytes(job.name)), std::min(time + 1, job.view.slot));
}

bool is_wanted(const Job& job, int64_t now) {
  return job.scheduled && (job.view.requests != job.view.served || job.next_start <= now);
}

void reschedule(Job& job, const RefreshSchedule& schedule) {
  const bool is_first_run_due = !job.last_success && job.view.slot == job.initial_start;
  if (!is_first_run_due)
    schedule_after(job, schedule, job.last_success.value_or(job.initial_start.value_or(0)));
}

}  // namespace freshet
