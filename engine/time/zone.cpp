#include "time/zone.h"

#include <algorithm>

namespace freshet {

Zone Zone::fixed(int64_t offset) {
  Zone zone;
  zone.first_offset_ = offset;
  return zone;
}

ZoneOffset Zone::offset_at(int64_t instant) const {
  const auto next = std::ranges::upper_bound(transitions_, instant, {}, &Transition::instant);
  ZoneOffset found = {first_offset_, kAllTime};
  if (next != transitions_.begin()) {
    found.offset = std::prev(next)->offset;
    found.during.start = std::prev(next)->instant;
  }
  if (next != transitions_.end()) {
    found.during.end = next->instant;
  } else if (rule_) {
    const ZoneOffset ruled = rule_->offset_at(instant);
    found = {ruled.offset, {std::max(ruled.during.start, found.during.start), ruled.during.end}};
  }
  return found;
}

int64_t Zone::to_utc(int64_t local) const {
  int64_t instant = local;
  for (int64_t from = local - kZoneOffsetBound; from <= local + kZoneOffsetBound;) {
    const ZoneOffset current = offset_at(from);
    if (local - current.offset >= from) instant = local - current.offset;
    from = current.during.end;
  }
  return instant;
}

int64_t Zone::first_reaches(int64_t local) const {
  for (int64_t from = local - kZoneOffsetBound;;) {
    const ZoneOffset current = offset_at(from);
    if (local - current.offset < current.during.end) return std::max(local - current.offset, from);
    from = current.during.end;
  }
}

Period daily_period(const Zone& zone, int64_t time_of_day, int64_t instant) {
  const int64_t now = zone.to_local(instant);
  int64_t reset = now - floor_mod(now - time_of_day, kMicrosPerDay);
  Period period = {.end = zone.first_reaches(reset)};
  // A clock that was set back may have passed the next reset already.
  while (period.end <= instant) {
    reset += kMicrosPerDay;
    period = {period.end, zone.first_reaches(reset)};
  }
  return period;
}

}  // namespace freshet
