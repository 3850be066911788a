#include "time/zone_rule.h"

#include <algorithm>

#include "time/scanner.h"

namespace freshet {
namespace {

// "EST", or "<+0330>".
bool scan_abbreviation(TimeScanner& scanner) {
  if (!scanner.accept('<')) return !scanner.letters().empty();
  return !scanner.take_while([](char c) { return c != '>'; }).empty() && scanner.accept('>');
}

// [+-]h[:mm[:ss]]
bool scan_duration(TimeScanner& scanner, int64_t most_hours, int64_t& micros) {
  const int64_t sign = scanner.sign();
  int64_t hours = 0;
  int64_t minutes = 0;
  int64_t seconds = 0;
  if (!scanner.number(1, 3, hours)) return false;
  if (scanner.accept(':') && !scanner.number(1, 2, minutes)) return false;
  if (scanner.accept(':') && !scanner.number(1, 2, seconds)) return false;
  micros = sign * ((hours * kMicrosPerHour) + (minutes * kMicrosPerMinute) + (seconds * kMicrosPerSecond));
  return hours <= most_hours && minutes < 60 && seconds < 60;
}

// POSIX counts offsets westwards.
bool scan_offset(TimeScanner& scanner, int64_t& offset) {
  if (!scan_duration(scanner, 24, offset)) return false;
  offset = -offset;
  return true;
}

bool scan_between(TimeScanner& scanner, int64_t least, int64_t most, int& field) {
  int64_t value = 0;
  if (!scanner.number(1, 3, value)) return false;
  field = static_cast<int>(value);
  return value >= least && value <= most;
}

// ",Mm.w.d", ",Jn" or ",n", and then perhaps "/time".
bool scan_change(TimeScanner& scanner, ZoneRule::Change& change) {
  using Kind = ZoneRule::Change::Kind;
  if (!scanner.accept(',')) return false;
  bool valid = false;
  if (scanner.accept('M')) {
    change.kind = Kind::kWeekdayOfMonth;
    valid = scan_between(scanner, 1, 12, change.month) && scanner.accept('.') &&
            scan_between(scanner, 1, 5, change.week) && scanner.accept('.') &&
            scan_between(scanner, 0, 6, change.day);
  } else if (scanner.accept('J')) {
    change.kind = Kind::kDayWithoutLeap;
    valid = scan_between(scanner, 1, 365, change.day);
  } else {
    valid = scan_between(scanner, 0, 365, change.day);
  }
  return valid && (!scanner.accept('/') || scan_duration(scanner, 167, change.time));
}

}  // namespace

int64_t ZoneRule::Change::local_time(int64_t year) const {
  int64_t days = days_from_civil({year, kind == Kind::kWeekdayOfMonth ? month : 1, 1});
  switch (kind) {
    case Kind::kDayOfYear: days += day; break;
    case Kind::kDayWithoutLeap: days += day >= 60 && is_leap_year(year) ? day : day - 1; break;
    case Kind::kWeekdayOfMonth: {
      const int64_t into_month = floor_mod(day - iso_weekday(days), 7) + (int64_t{7} * (week - 1));
      days += into_month < days_in_month(year, month) ? into_month : into_month - 7;
    }
  }
  return (days * kMicrosPerDay) + time;
}

std::optional<ZoneRule> ZoneRule::parse(std::string_view text) {
  TimeScanner scanner(text);
  ZoneRule rule;
  if (!scan_abbreviation(scanner) || !scan_offset(scanner, rule.standard_offset_)) return std::nullopt;
  if (scanner.done()) return rule;
  int64_t summer_offset = rule.standard_offset_ + kMicrosPerHour;
  const bool valid = scan_abbreviation(scanner) &&
                     (scanner.peek() == ',' || scan_offset(scanner, summer_offset)) &&
                     scan_change(scanner, rule.summer_start_) && scan_change(scanner, rule.summer_end_);
  if (!valid || !scanner.done()) return std::nullopt;
  rule.summer_offset_ = summer_offset;
  return rule;
}

ZoneOffset ZoneRule::offset_at(int64_t instant) const {
  ZoneOffset found = {standard_offset_, kAllTime};
  if (!summer_offset_) return found;
  // Of two changes at one instant the later year's wins, which is how a rule says "summer all year".
  const auto consider = [&](int64_t change, int64_t offset_after) {
    if (change > instant) {
      found.during.end = std::min(found.during.end, change);
    } else if (change >= found.during.start) {
      found.during.start = change;
      found.offset = offset_after;
    }
  };
  // A year's changes may spill a week into its neighbours.
  const int64_t this_year = civil_from_days(floor_div(instant, kMicrosPerDay)).year;
  for (int64_t year = this_year - 2; year <= this_year + 2; ++year) {
    consider(summer_start_.local_time(year) - standard_offset_, *summer_offset_);
    consider(summer_end_.local_time(year) - *summer_offset_, standard_offset_);
  }
  return found;
}

}  // namespace freshet
