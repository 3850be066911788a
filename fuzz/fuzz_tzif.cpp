// A time zone's file. In a zone that loads, every period must hold the instant that it was asked for.
#include "finding.h"
#include "time/zone.h"

namespace freshet {
namespace {

void try_instant(const Zone& zone, int64_t instant) {
  const ZoneOffset found = zone.offset_at(instant);
  if (!found.during.contains(instant) || std::abs(found.offset) > 2 * kMicrosPerDay)
    report_finding(concat("the offset at ", instant, " is ", found.offset));
  if (!daily_period(zone, 2 * kMicrosPerHour, instant).contains(instant))
    report_finding(concat("the day of ", instant, " does not hold it"));
  const int64_t local = zone.to_local(instant);
  if (zone.first_reaches(local) > instant) report_finding(concat("the time at ", instant, " comes later"));
  std::ignore = zone.to_utc(local);
}

void try_zone(std::string_view bytes) {
  constexpr int kMostPeriods = 64;
  const Result<Zone> zone = Zone::from_tzif(bytes);
  if (!zone) {
    require_readable(zone.error());
    return;
  }
  try_instant(*zone, kMaxTimestamp);
  for (int64_t instant : {kMinTimestamp, int64_t{0}}) {
    for (int i = 0; i < kMostPeriods && is_valid_timestamp(instant); ++i) {
      try_instant(*zone, instant);
      if (instant > kMinTimestamp) try_instant(*zone, instant - 1);
      instant = zone->offset_at(instant).during.end;
    }
  }
}

}  // namespace
}  // namespace freshet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  freshet::try_zone({reinterpret_cast<const char*>(data), size});
  return 0;
}
