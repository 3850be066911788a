// Time zones. A local time is counted like a timestamp, as if its wall clock stood in UTC.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "time/calendar.h"
#include "time/zone_rule.h"

namespace freshet {

// Immutable, so threads may share one. Its calls take any time within a few years of the valid range.
class Zone {
 public:
  // `offset` is in microseconds east of UTC, and less than a day.
  static Zone fixed(int64_t offset);
  // Reads RFC 8536, versions 1 to 4. Damaged bytes give kData.
  static Result<Zone> from_tzif(std::string_view bytes);

  // The offset at an instant, and a period around the instant in which it holds.
  ZoneOffset offset_at(int64_t instant) const;

  int64_t to_local(int64_t instant) const { return instant + offset_at(instant).offset; }

  // As in PostgreSQL, a repeated time is its last occurrence, and a skipped one is read with the offset
  // from before the jump.
  int64_t to_utc(int64_t local) const;

  // When the wall clock first shows `local` or a later time: the first occurrence of a repeated time,
  // and the jump for a skipped one.
  int64_t first_reaches(int64_t local) const;

 private:
  struct Transition {
    int64_t instant;
    int64_t offset;
  };

  int64_t first_offset_ = 0;
  std::vector<Transition> transitions_;  // ascending
  std::optional<ZoneRule> rule_;         // from the last transition on
};

// The period that holds `instant`, among those that begin each day when the zone's clock first reaches
// `time_of_day` (microseconds since midnight). Its start may lie before the first valid timestamp.
Period daily_period(const Zone& zone, int64_t time_of_day, int64_t instant);

}  // namespace freshet
