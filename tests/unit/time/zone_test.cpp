#include "time/zone.h"

#include <doctest/doctest.h>

#include "time/format.h"
#include "time/parse.h"
#include "time/zone_files.h"

namespace freshet {
namespace {

int64_t at(std::string_view text) { return parse_timestamp(text).value(); }

// A file with one time type and no transitions, as the slimmest zones are.
std::string tzif(char version, const std::string& footer) {
  std::string block = "TZif" + std::string(1, version) + std::string(39, '\0');
  block[39] = block[43] = 1;
  block += std::string("\0\0\x0e\x10\0\0\0", 7);  // an hour east
  return version == 0 ? block : block + block + "\n" + footer + "\n";
}

TEST_CASE("a daily period starts when the clock first reaches its time") {
  struct Case {
    std::string zone, time, instant, start, end;
  };
  // From Python's zoneinfo, stepping minute by minute.
  for (const Case& c : std::initializer_list<Case>{
           {"America/New_York", "09:30", "2025-03-09 07:00", "2025-03-08 14:30", "2025-03-09 13:30"},
           {"America/New_York", "02:30", "2025-03-09 07:00", "2025-03-09 07:00", "2025-03-10 06:30"},
           {"America/New_York", "01:30", "2025-11-02 06:10", "2025-11-02 05:30", "2025-11-03 06:30"},
           {"Europe/Paris", "02:15", "2100-10-31 01:05", "2100-10-31 00:15", "2100-11-01 01:15"},
           {"Australia/Lord_Howe", "02:15", "2025-10-04 15:30", "2025-10-04 15:30", "2025-10-05 15:15"},
           {"Australia/Lord_Howe", "01:45", "2025-04-05 15:05", "2025-04-05 14:45", "2025-04-06 15:15"},
           {"Pacific/Apia", "12:00", "2011-12-30 10:00", "2011-12-30 10:00", "2011-12-30 22:00"},
           {"Pacific/Apia", "00:00", "2011-12-30 10:00", "2011-12-30 10:00", "2011-12-31 10:00"},
           {"America/Sao_Paulo", "00:00", "2017-10-15 02:59", "2017-10-14 03:00", "2017-10-15 03:00"},
           {"America/St_Johns", "00:00", "2006-10-29 02:45", "2006-10-29 02:30", "2006-10-30 03:30"},
           {"Europe/Dublin", "01:00", "2050-03-27 12:00", "2050-03-27 01:00", "2050-03-28 00:00"},
       }) {
    CAPTURE(c.zone);
    const Result<Zone> zone = Zone::from_tzif(zone_file(c.zone));
    REQUIRE(zone.has_value());
    const Period period = daily_period(*zone, parse_time_of_day(c.time).value(), at(c.instant));
    CHECK(format_timestamp(period.start) == format_timestamp(at(c.start)));
    CHECK(format_timestamp(period.end) == format_timestamp(at(c.end)));
  }
}

TEST_CASE("the footer rules a zone without transitions") {
  struct Case {
    std::string rule, instant;
    int64_t minutes;
  };
  for (const Case& c :
       std::initializer_list<Case>{{"", "2030-01-01", 60},
                                   {"<+0545>-5:45", "2030-01-01", 345},
                                   {"EST5EDT,M3.2.0,M11.1.0", "2040-03-11 06:59:59", -300},
                                   {"EST5EDT,M3.2.0,M11.1.0", "2040-03-11 07:00:00", -240},
                                   {"<-02>2<-01>,M3.5.0/-1,M10.5.0/0", "2040-03-25 01:00", -60},
                                   {"AAA0BBB,J60/0,J300", "2024-02-29 12:00", 0},
                                   {"AAA0BBB,59/0,300", "2024-02-29 12:00", 60},
                                   {"EST5EDT,0/0,J365/25", "2030-01-01 05:00", -240}}) {
    CAPTURE(c.rule);
    const Result<Zone> zone = Zone::from_tzif(tzif('3', c.rule));
    REQUIRE(zone.has_value());
    CHECK(zone->offset_at(at(c.instant)).offset == c.minutes * kMicrosPerMinute);
  }
  CHECK(Zone::from_tzif(tzif(0, "")).value().to_local(0) == kMicrosPerHour);
  const Period summer =
      Zone::from_tzif(tzif('4', "EST5EDT,M3.2.0,M11.1.0")).value().offset_at(at("2040-07")).during;
  CHECK(summer.start == at("2040-03-11 07:00"));
  CHECK(summer.end == at("2040-11-04 06:00"));
}

TEST_CASE("damaged zone files are refused or harmless") {
  for (const std::string rule : {"EST", "EST5EDT", "EST99", "EST5EDT,M13.1.0,M11.1.0", "<EST5"}) {
    CHECK_FALSE(Zone::from_tzif(tzif('2', rule)).has_value());
  }
  const std::string whole = zone_file("Australia/Lord_Howe");
  REQUIRE_FALSE(whole.empty());
  for (size_t i = 0; i < whole.size(); ++i) {
    CHECK_FALSE(Zone::from_tzif(whole.substr(0, i)).has_value());
    std::string changed = whole;
    changed[i] = static_cast<char>(~changed[i]);
    if (const Result<Zone> zone = Zone::from_tzif(changed))
      CHECK(daily_period(*zone, 0, kMaxTimestamp).contains(kMaxTimestamp));
  }
}

}  // namespace
}  // namespace freshet
