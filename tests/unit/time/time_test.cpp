#include <doctest/doctest.h>

#include "time/arithmetic.h"
#include "time/calendar.h"
#include "time/format.h"
#include "time/parse.h"

namespace freshet {
namespace {

struct TextCase {
  std::string text;
  std::string expected;
};

TEST_CASE("the calendar agrees with counting days one by one") {
  int64_t days = kMinDate;
  int64_t mismatches = 0;
  for (int64_t year = 1; year <= 9999; ++year) {
    for (int month = 1; month <= 12; ++month) {
      const int length = days_in_month(year, month);
      for (const int day : {1, length}) {
        const CivilDate date = civil_from_days(days + day - 1);
        const bool same = date.year == year && date.month == month && date.day == day;
        mismatches += same && days_from_civil(date) == days + day - 1 ? 0 : 1;
      }
      days += length;
    }
  }
  CHECK(mismatches == 0);
  CHECK(days == kMaxDate + 1);
  CHECK(days_from_civil({1970, 1, 1}) == 0);
  CHECK(iso_weekday(days_from_civil({2026, 3, 8})) == 7);
}

TEST_CASE("timestamps are read as people write them") {
  CHECK(parse_timestamp("2001-09-09T01:46:40Z") == 1000000000 * kMicrosPerSecond);
  for (const TextCase& c :
       std::initializer_list<TextCase>{{"2026-01-02T03:04:05.678Z", "2026-01-02T03:04:05.678000Z"},
                                       {" 2026-1-2 3:04 ", "2026-01-02T03:04:00.000000Z"},
                                       {"2026-01-02T03", "2026-01-02T03:00:00.000000Z"},
                                       {"2026-01-02", "2026-01-02T00:00:00.000000Z"},
                                       {"2026-02", "2026-02-01T00:00:00.000000Z"},
                                       {"20260102T030405Z", "2026-01-02T03:04:05.000000Z"},
                                       {"2026-01-02 03:04:05 utc", "2026-01-02T03:04:05.000000Z"},
                                       {"2026-01-02 03:04:05+05:30", "2026-01-01T21:34:05.000000Z"},
                                       {"2026-01-02 03:04:05 -0800", "2026-01-02T11:04:05.000000Z"},
                                       {"2026-01-02 03:04-01", "2026-01-02T04:04:00.000000Z"},
                                       {"2024-02-29 24:00:00", "2024-03-01T00:00:00.000000Z"},
                                       {"1969-12-31 23:59:59.999999999", "1969-12-31T23:59:59.999999Z"},
                                       {"0001-01-01", "0001-01-01T00:00:00.000000Z"},
                                       {"9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59.999999Z"}}) {
    CHECK(format_timestamp(parse_timestamp(c.text).value_or(0)) == c.expected);
  }
  for (const std::string text :
       {"", "2026", "2026-02-29", "2026-13-01", "0000-01-01", "10000-01-01", "2026-01-02T",
        "2026-01-02 24:01", "2026-01-02 03:60", "2026-01-02 03:04:05.", "2026-01-02 03:04 CET", "2026-01-02x",
        "2026-01-02 03:04+25", "0001-01-01 00:00+01", "9999-12-31 23:00-01"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_timestamp(text).has_value());
  }
  CHECK(format_date(parse_date("2026-01-02 23:00-05").value_or(0)) == "2026-01-02");
}

TEST_CASE("intervals are read, and printed as in PostgreSQL") {
  for (const TextCase& c :
       std::initializer_list<TextCase>{{"0", "00:00:00"},
                                       {"90", "00:01:30"},
                                       {"5m", "00:05:00"},
                                       {"3M", "3 mons"},
                                       {"1H30M", "01:30:00"},
                                       {"90d", "90 days"},
                                       {"250ms", "00:00:00.25"},
                                       {"2 Weeks", "14 days"},
                                       {"100 hours", "100:00:00"},
                                       {"1.5 years", "1 year 6 mons"},
                                       {"1.75 months", "1 mon 22 days 12:00:00"},
                                       {"1.5 days", "1 day 12:00:00"},
                                       {"@ 1 day 2 hours ago", "-1 days -02:00:00"},
                                       {"-1 day +02:03", "-1 days +02:03:00"},
                                       {"1-2 3 4:05:06.5", "1 year 2 mons 3 days 04:05:06.5"},
                                       {"-00:00:01.5", "-00:00:01.5"},
                                       {"P1Y2M3DT4H5M6.5S", "1 year 2 mons 3 days 04:05:06.5"},
                                       {"PT1M", "00:01:00"},
                                       {"P2W", "14 days"},
                                       {"-2562047788:00:54.775808", "-2562047788:00:54.775808"}}) {
    CHECK(format_interval(parse_interval(c.text).value_or(Interval{7, 7, 7})) == c.expected);
    CHECK(format_interval(parse_interval(c.expected).value_or(Interval{7, 7, 7})) == c.expected);
  }
  for (const std::string text :
       {"", "day", "ago", "1 fortnight", "2024-01-31", "1 2", "1:60", "1.2.3s", "P", "PT", "P1H", "P1D2Y",
        "3000000000 days", "9999999999999999999 s", "999999999999999 hours"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_interval(text).has_value());
  }
}

TEST_CASE("extreme intervals overflow cleanly") {
  for (const Interval& interval :
       {Interval{.months = INT32_MIN}, Interval{.days = INT32_MIN}, Interval{.micros = INT64_MIN}}) {
    CHECK_FALSE(add_interval(0, interval).has_value());
    CHECK_FALSE(subtract_interval(0, interval).has_value());
    CHECK_FALSE(negate_interval(interval).has_value());
    CHECK_FALSE(add_intervals(interval, interval).has_value());
    CHECK_FALSE(multiply_interval(interval, 1.5).has_value());
    CHECK_FALSE(divide_interval(interval, -1).has_value());
  }
}

}  // namespace
}  // namespace freshet
