#include "time/parse.h"

#include "time/calendar.h"
#include "time/scanner.h"

namespace freshet {
namespace {

struct WrittenTime {
  int64_t days = 0;
  int64_t time_of_day = 0;
  int64_t spare_nanos = 0;
  int64_t offset = 0;

  int64_t micros() const { return (days * kMicrosPerDay) + time_of_day - offset; }
};

bool scan_date(TimeScanner& scanner, int64_t& days) {
  int64_t year = 0;
  int64_t month = 0;
  int64_t day = 1;
  if (!scanner.number(4, 4, year)) return false;
  const char separator = scanner.peek();
  if (separator == '-' || separator == '/') {
    scanner.skip(1);
    if (!scanner.number(1, 2, month)) return false;
    const bool valid = scanner.accept(separator) ? scanner.number(1, 2, day) : trim(scanner.rest()).empty();
    if (!valid) return false;
  } else if (!scanner.number(2, 2, month) || !scanner.number(2, 2, day)) {
    return false;
  }
  const std::optional<int64_t> date = date_from_fields(year, month, day);
  days = date.value_or(0);
  return date.has_value();
}

// As in PostgreSQL, 24:00:00 and a leap second stand for the moment after them.
bool scan_time(TimeScanner& scanner, int64_t& micros, int64_t& spare_nanos) {
  int64_t hour = 0;
  int64_t minute = 0;
  int64_t second = 0;
  bool has_seconds = false;
  if (!scanner.number(1, 2, hour)) return false;
  if (scanner.accept(':')) {
    if (!scanner.number(2, 2, minute)) return false;
    has_seconds = scanner.accept(':');
    if (has_seconds && !scanner.number(2, 2, second)) return false;
  } else {
    has_seconds = scanner.number(2, 2, minute) && scanner.number(2, 2, second);
  }
  micros = (hour * kMicrosPerHour) + (minute * kMicrosPerMinute) + (second * kMicrosPerSecond);
  if (has_seconds && (scanner.accept('.') || scanner.accept(','))) {
    if (!scanner.at_digit()) return false;
    const int64_t nanos = scanner.billionths();
    micros += nanos / kNanosPerMicro;
    spare_nanos = nanos % kNanosPerMicro;
  }
  return minute < 60 && second <= 60 && (hour < 24 || micros == kMicrosPerDay);
}

bool scan_written_time(std::string_view text, WrittenTime& time) {
  TimeScanner scanner(text);
  scanner.skip_spaces();
  if (!scan_date(scanner, time.days)) return false;
  const bool has_time =
      scanner.accept('T') || scanner.accept('t') || (scanner.skip_spaces() && scanner.at_digit());
  if (has_time && !scan_time(scanner, time.time_of_day, time.spare_nanos)) return false;
  scanner.skip_spaces();
  if (!scanner.done() && !scan_utc_offset(scanner, time.offset)) return false;
  scanner.skip_spaces();
  return scanner.done();
}

bool scan_signed_offset(TimeScanner& scanner, int64_t& offset) {
  if (!scanner.at_sign()) return false;
  const int64_t sign = scanner.sign();
  int64_t hour = 0;
  int64_t minute = 0;
  int64_t second = 0;
  if (!scanner.number(1, 2, hour)) return false;
  if ((scanner.accept(':') || scanner.at_digit()) && !scanner.number(2, 2, minute)) return false;
  if (scanner.accept(':') && !scanner.number(2, 2, second)) return false;
  offset = sign * ((hour * kMicrosPerHour) + (minute * kMicrosPerMinute) + (second * kMicrosPerSecond));
  return hour < 24 && minute < 60 && second < 60;
}

}  // namespace

bool scan_utc_offset(TimeScanner& scanner, int64_t& offset) {
  offset = 0;
  if (scanner.accept('Z') || scanner.accept('z')) return true;
  if (scanner.at_sign()) return scan_signed_offset(scanner, offset);
  const std::string_view name = scanner.letters();
  return same_name(name, "UTC") || same_name(name, "GMT");
}

Result<int64_t> parse_timestamp(std::string_view text) {
  WrittenTime time;
  if (scan_written_time(text, time) && is_valid_timestamp(time.micros())) return time.micros();
  return fail(ErrorCode::kData, "cannot convert ", excerpt(text), " to TIMESTAMP")
      .with_hint("a timestamp looks like '2026-01-02T03:04:05.678Z', in the years 1 to 9999");
}

Result<int64_t> parse_timestamp_ns(std::string_view text) {
  WrittenTime time;
  if (scan_written_time(text, time)) {
    if (const Result<int64_t> nanos = nanos_from(time.micros(), time.spare_nanos)) return *nanos;
  }
  return fail(ErrorCode::kData, "cannot convert ", excerpt(text), " to TIMESTAMP_NS")
      .with_hint("it looks like '2026-01-02T03:04:05.123456789Z', from 1677-09-21 to 2262-04-11");
}

Result<int64_t> parse_date(std::string_view text) {
  WrittenTime time;
  if (scan_written_time(text, time)) return time.days;
  return fail(ErrorCode::kData, "cannot convert ", excerpt(text), " to DATE")
      .with_hint("a date looks like '2026-01-02', in the years 1 to 9999");
}

Result<int64_t> parse_time_of_day(std::string_view text) {
  TimeScanner scanner(trim(text));
  int64_t hour = 0;
  int64_t minute = 0;
  const bool shaped = scanner.number(2, 2, hour) && scanner.accept(':') && scanner.number(2, 2, minute);
  if (shaped && scanner.done() && hour < 24 && minute < 60) {
    return (hour * kMicrosPerHour) + (minute * kMicrosPerMinute);
  }
  return fail(ErrorCode::kData, "invalid time of day ", excerpt(text))
      .with_hint("write a 24-hour time from '00:00' to '23:59'");
}

}  // namespace freshet
