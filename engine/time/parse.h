// Times from text. Surrounding white space is ignored. Failures are kData: "cannot convert 'x' to DATE".
#pragma once

#include <string_view>

#include "base/result.h"
#include "time/interval.h"

namespace freshet {

// ISO 8601 as people write it: a year and month, a date, or a date and a time with 'T' or a space between.
// Seconds, their fraction and a zone (Z, UTC or an offset) are optional; without a zone the time is UTC.
// Digits beyond microseconds are dropped.
Result<int64_t> parse_timestamp(std::string_view text);
// The same, to the nanosecond.
Result<int64_t> parse_timestamp_ns(std::string_view text);

// Takes what parse_timestamp() does, and gives the day as written, whatever time or zone follows.
Result<int64_t> parse_date(std::string_view text);

// PostgreSQL's forms ('1 day 02:00:00', '1.5 hours ago', '1-2'), ISO 8601 ('P1DT2H') and short ones
// ('5m', '1h30m', '90d'). 'm' is minutes, but a whole text such as '3M' is months, as in QuestDB.
Result<Interval> parse_interval(std::string_view text);

// A 24-hour 'HH:MM', as microseconds since midnight.
Result<int64_t> parse_time_of_day(std::string_view text);

}  // namespace freshet
