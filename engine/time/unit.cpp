#include "time/unit.h"

#include <array>

#include "time/arithmetic.h"
#include "time/format.h"

namespace freshet {
namespace {

struct Unit {
  std::array<std::string_view, 6> names;
  char letter;
  Interval length;
};

constexpr std::array<Unit, 13> kUnits = {{
    {{"microsecond", "microseconds", "us", "usec", "usecs", "micros"}, 'U', {.micros = 1}},
    {{"millisecond", "milliseconds", "ms", "msec", "msecs", "millis"}, 'T', {.micros = kMicrosPerMilli}},
    {{"second", "seconds", "s", "sec", "secs"}, 's', {.micros = kMicrosPerSecond}},
    {{"minute", "minutes", "m", "min", "mins"}, 'm', {.micros = kMicrosPerMinute}},
    {{"hour", "hours", "h", "hr", "hrs"}, 'h', {.micros = kMicrosPerHour}},
    {{"day", "days", "d"}, 'd', {.days = 1}},
    {{"week", "weeks", "w"}, 'w', {.days = 7}},
    {{"month", "months", "mon", "mons", "mo"}, 'M', {.months = 1}},
    {{"quarter", "quarters", "qtr"}, 0, {.months = 3}},
    {{"year", "years", "y", "yr", "yrs"}, 'y', {.months = 12}},
    {{"decade", "decades"}, 0, {.months = 120}},
    {{"century", "centuries"}, 0, {.months = 1200}},
    {{"millennium", "millennia", "millenniums"}, 0, {.months = 12000}},
}};

constexpr int64_t kMostMonths = 120000;
constexpr int64_t kMostMicros = 3652425 * kMicrosPerDay;

int64_t month_number(int64_t timestamp) {
  const CivilDate date = civil_from_days(floor_div(timestamp, kMicrosPerDay));
  return (date.year * 12) + date.month;
}

}  // namespace

std::optional<Interval> unit_named(std::string_view name) {
  if (name.empty()) return std::nullopt;
  for (const Unit& unit : kUnits) {
    for (const std::string_view candidate : unit.names) {
      if (candidate.size() == name.size() && same_name(candidate, name)) return unit.length;
    }
  }
  return std::nullopt;
}

std::optional<Interval> unit_lettered(char letter) {
  if (letter == 'u') letter = 'U';  // dateadd's spelling
  for (const Unit& unit : kUnits) {
    if (letter != 0 && unit.letter == letter) return unit.length;
  }
  return std::nullopt;
}

Result<Buckets> Buckets::make(const Interval& width, int64_t origin) {
  Buckets buckets;
  buckets.months_ = width.months;
  buckets.micros_ = fixed_micros(width).value_or(0);
  buckets.origin_ = origin;
  const bool monthly =
      width.months > 0 && width.months <= kMostMonths && width.days == 0 && width.micros == 0;
  if (monthly || (buckets.micros_ > 0 && buckets.micros_ <= kMostMicros)) return buckets;
  return fail(ErrorCode::kInvalid, "invalid bucket width ", excerpt(format_interval(width)))
      .with_hint("a width is positive, at most 10000 years, and does not mix months with shorter units");
}

int64_t Buckets::start_of(int64_t index) const {
  return months_ == 0 ? origin_ + (index * micros_) : shift_months(origin_, index * months_);
}

int64_t Buckets::index_at(int64_t timestamp) const {
  if (months_ == 0) return floor_div(timestamp - origin_, micros_);
  const int64_t index = floor_div(month_number(timestamp) - month_number(origin_), months_);
  return start_of(index) > timestamp ? index - 1 : index;
}

Period Buckets::at(int64_t timestamp) const {
  const int64_t index = index_at(timestamp);
  return {start_of(index), start_of(index + 1)};
}

}  // namespace freshet
