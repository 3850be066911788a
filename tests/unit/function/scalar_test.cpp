// Single calls of the scalar functions. Expected values are worked out by hand from PostgreSQL's rules.
#include "function/scalar_support.h"

namespace freshet::scalar_test {
namespace {

struct Case {
  std::string_view name;
  std::initializer_list<std::string_view> arguments;
  std::string_view expected;
};

// Quoted arguments are untyped, so they count as constants either way, unless they are taken as text.
std::string call(const Case& c, bool constants) {
  std::vector<Value> values;
  for (const std::string_view text : c.arguments) values.push_back(literal(text));
  std::vector<Argument> arguments;
  for (const std::string_view text : c.arguments) {
    const Value& value = values[arguments.size()];
    arguments.push_back({value.type(), &value, text.starts_with('\'')});
  }
  SystemZones data;
  ZoneCache zones(&data);
  Result<ScalarFunction> function = bind_scalar(c.name, arguments, zones);
  if (function && !constants) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].untyped || function->parameters[i].is_text()) arguments[i].constant = nullptr;
    }
    function = bind_scalar(c.name, arguments, zones);
  }
  if (!function) return function.error().message();
  std::vector<Vector> vectors;
  for (size_t i = 0; i < values.size(); ++i) {
    const Type& parameter = function->parameters[i];
    CHECK((arguments[i].untyped || bind_cast(values[i].type(), parameter, CastContext::kImplicit)));
    const Result<Value> converted = cast_value(values[i], parameter);
    if (!converted) return converted.error().message();
    values[i] = *converted;
    vectors.push_back(values[i].vector());
  }
  return run(function->kernel, vectors, 1, function->result);
}

void check(std::initializer_list<Case> cases) {
  for (const Case& c : cases) {
    CAPTURE(std::string(c.name));
    CHECK(call(c, true) == std::string(c.expected));
    CHECK(call(c, false) == std::string(c.expected));
  }
}

TEST_CASE("scalars: arithmetic") {
  check({
      {"+", {"TINYINT 100", "TINYINT 100"}, "INT 200"},
      {"+", {"2147483647", "1"}, "integer overflow: the result does not fit in INT"},
      {"+", {"2147483647", "BIGINT 1"}, "BIGINT 2147483648"},
      {"-", {"-9223372036854775808", "1"}, "integer overflow: the result does not fit in BIGINT"},
      {"*", {"4294967296", "4294967296"}, "integer overflow: the result does not fit in BIGINT"},
      {"*", {"-65536", "32768"}, "INT -2147483648"},
      {"-", {"-2147483648"}, "integer overflow: the result does not fit in INT"},
      {"abs", {"-9223372036854775808"}, "integer overflow: the result does not fit in BIGINT"},
      {"/", {"-7", "2"}, "INT -3"},
      {"/", {"-9223372036854775808", "-1"}, "integer overflow: the result does not fit in BIGINT"},
      {"mod", {"-9223372036854775808", "-1"}, "BIGINT 0"},
      {"%", {"-7", "2"}, "INT -1"},
      {"%", {"7.5", "2"}, "DOUBLE 1.5"},
      {"/", {"1", "0"}, "INT NULL"},
      {"/", {"1.0", "-0.0"}, "DOUBLE NULL"},
      {"/", {"FLOAT 1", "FLOAT 3"}, "FLOAT 0.33333334"},
      {"*", {"FLOAT 0.5", "3"}, "DOUBLE 1.5"},
      {"+", {"1", "'2'"}, "INT 3"},
      {"+", {"1", "'2.5'"}, "DOUBLE 3.5"},
      {"+", {"1", "'x'"}, "cannot convert 'x' to INT"},
      {"+", {"NULL", "1"}, "INT NULL"},
      {"+", {"TEXT 1", "1"}, "operator + does not take (TEXT, INT)"},
      {"<<", {"1", "31"}, "integer overflow: the result does not fit in INT"},
      {"<<", {"BIGINT -1", "63"}, "BIGINT -9223372036854775808"},
      {">>", {"-8", "100"}, "INT -1"},
      {"&", {"12", "10"}, "INT 8"},
      {"~", {"0"}, "INT -1"},
      {"not", {"'t'"}, "BOOLEAN false"},
      {"nothing", {"1"}, "unknown function 'nothing'"},
  });
}

TEST_CASE("scalars: comparisons") {
  check({
      {"=", {"NaN", "NaN"}, "BOOLEAN true"},
      {">", {"NaN", "inf"}, "BOOLEAN true"},
      {"<=", {"NaN", "1"}, "BOOLEAN false"},
      {">=", {"-0.0", "0"}, "BOOLEAN true"},
      {"=", {"9007199254740993", "9007199254740992.0"}, "BOOLEAN false"},
      {"<", {"9007199254740992.0", "9007199254740993"}, "BOOLEAN true"},
      {"<", {"9223372036854775807", "9223372036854775808"}, "BOOLEAN true"},
      {"<", {"'z'", "'é'"}, "BOOLEAN true"},
      {"=", {"INTERVAL 1 month", "'30 days'"}, "BOOLEAN true"},
      {"<", {"DATE 2026-01-02", "TIMESTAMP 2026-01-02 00:01"}, "BOOLEAN true"},
      {"<>", {"NULL", "NULL"}, "BOOLEAN NULL"},
      {"=", {"1", "BOOL t"}, "operator = does not take (INT, BOOLEAN)"},
      {"greatest", {"1", "NULL", "2.5"}, "DOUBLE 2.5"},
      {"least", {"'b'", "'a'"}, "TEXT a"},
      {"least", {"INT NULL"}, "INT NULL"},
      {"nullif", {"1", "1"}, "INT NULL"},
      {"nullif", {"1", "NULL"}, "INT 1"},
  });
}

TEST_CASE("scalars: mathematics") {
  check({
      {"round", {"-2.5"}, "DOUBLE -3.0"},
      {"round", {"3.14159", "2"}, "DOUBLE 3.14"},
      {"round", {"1234.5", "-2"}, "DOUBLE 1200.0"},
      {"round", {"1e300", "100"}, "DOUBLE 1e+300"},
      {"round", {"-1250", "-2"}, "INT -1300"},
      {"round", {"2147483647", "-1"}, "integer overflow: the result does not fit in INT"},
      {"round", {"5", "-9223372036854775808"}, "INT 0"},
      {"trunc", {"0.29", "2"}, "DOUBLE 0.29"},
      {"trunc", {"FLOAT 0.29", "2"}, "FLOAT 0.29"},
      {"trunc", {"-1.99"}, "DOUBLE -1.0"},
      {"floor", {"-1.5"}, "DOUBLE -2.0"},
      {"ceiling", {"7"}, "INT 7"},
      {"sign", {"-0.5"}, "DOUBLE -1.0"},
      {"sqrt", {"16"}, "DOUBLE 4.0"},
      {"sqrt", {"-1"}, "cannot take the square root of -1.0"},
      {"sqrt", {"'a'", "1"}, "function sqrt does not take (TEXT, INT)"},
      {"power", {"2", "10"}, "DOUBLE 1024.0"},
      {"^", {"-8", "0.5"}, "cannot take a fractional power of -8.0"},
      {"ln", {"0"}, "cannot take the logarithm of 0.0"},
      {"log", {"1000"}, "DOUBLE 3.0"},
      {"log", {"2", "8"}, "DOUBLE 3.0"},
      {"degrees", {"3.141592653589793"}, "DOUBLE 180.0"},
      {"atan2", {"0", "-1"}, "DOUBLE 3.141592653589793"},
      {"isfinite", {"NaN"}, "BOOLEAN false"},
  });
}

TEST_CASE("scalars: text") {
  check({
      {"length", {"'žluť'"}, "INT 4"},
      {"octet_length", {"'žluť'"}, "INT 6"},
      {"upper", {"'žluťß'"}, "TEXT ŽLUŤß"},
      {"initcap", {"'éCOLE d-or 2x'"}, "TEXT École D-Or 2x"},
      {"substr", {"'žluť'", "2", "2"}, "TEXT lu"},
      {"substring", {"'žluť'", "-1", "3"}, "TEXT ž"},
      {"substring", {"'ab'", "9223372036854775807", "9223372036854775807"}, "TEXT "},
      {"substring", {"'ab'", "1", "-1"}, "a substring cannot have the length -1"},
      {"left", {"'žluť'", "-1"}, "TEXT žlu"},
      {"right", {"'žluť'", "2"}, "TEXT uť"},
      {"right", {"'žluť'", "-9223372036854775808"}, "TEXT "},
      {"trim", {"'  a b '"}, "TEXT a b"},
      {"rtrim", {"'žažťž'", "'ťž'"}, "TEXT ža"},
      {"lpad", {"'a'", "4", "'žy'"}, "TEXT žyža"},
      {"rpad", {"'žluť'", "2"}, "TEXT žl"},
      {"lpad", {"'a'", "9223372036854775807"}, "the resulting text would be longer than 1 GiB"},
      {"repeat", {"'ab'", "2"}, "TEXT abab"},
      {"repeat", {"'ab'", "100000000"}, "out of memory"},
      {"replace", {"'aaa'", "'aa'", "'xyz'"}, "TEXT xyza"},
      {"reverse", {"'žluť'"}, "TEXT ťulž"},
      {"strpos", {"'žluť'", "'ť'"}, "INT 4"},
      {"split_part", {"'a::b::c'", "'::'", "-2"}, "TEXT b"},
      {"split_part", {"'a,b'", "','", "3"}, "TEXT "},
      {"ascii", {"'€'"}, "INT 8364"},
      {"chr", {"8364"}, "TEXT €"},
      {"chr", {"55296"}, "no character has the code 55296"},
      {"ends_with", {"'abc'", "'bc'"}, "BOOLEAN true"},
      {"||", {"1.5", "'x'"}, "TEXT 1.5x"},
      {"||", {"'x'", "NULL"}, "TEXT NULL"},
      {"concat", {"'a'", "NULL", "1", "BOOL t"}, "TEXT a1true"},
      {"concat_ws", {"'-'", "NULL", "'a'", "''", "2"}, "TEXT a--2"},
      {"typeof", {"BIGINT NULL"}, "TEXT BIGINT"},
      {"like", {"'žluť'", "'_l%_'"}, "BOOLEAN true"},
      {"like", {"'abcbxd'", "'%b_d%'"}, "BOOLEAN true"},
      {"like", {"'ab'", "'ab%b'"}, "BOOLEAN false"},
      {"like", {"''", "'%%'"}, "BOOLEAN true"},
      {"like", {"'a'", "'%__'"}, "BOOLEAN false"},
      {"like", {"'5x'", "'5\\%'"}, "BOOLEAN false"},
      {"like", {"'5%'", "'5!%'", "'!'"}, "BOOLEAN true"},
      {"like", {"'a'", "'a!'", "'!'"}, "the pattern 'a!' ends with its escape character"},
      {"like",
       {"'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'", "'%a%a%a%a%a%a%a%a%a%a%a%a%b'"},
       "BOOLEAN false"},
      {"ilike", {"'ŽLUŤ'", "'%luŤ'"}, "BOOLEAN true"},
  });
}

TEST_CASE("scalars: time arithmetic") {
  check({
      {"sysdate", {}, "TIMESTAMP 2001-09-09T01:46:40.000000Z"},
      {"current_date", {}, "DATE 2001-09-09"},
      {"+", {"TIMESTAMP 2024-01-31", "'1 month'"}, "TIMESTAMP 2024-02-29T00:00:00.000000Z"},
      {"+", {"'2024-01-31'", "INTERVAL 1h"}, "TIMESTAMP 2024-01-31T01:00:00.000000Z"},
      {"-", {"TIMESTAMP 2024-01-31", "'1 hour'"}, "TIMESTAMP 2024-01-30T23:00:00.000000Z"},
      {"-", {"TIMESTAMP 2024-01-31", "'2024-01-29 12:00'"}, "INTERVAL 1 day 12:00:00"},
      {"+", {"5", "TIMESTAMP 2024-01-31"}, "TIMESTAMP 2024-01-31T00:00:00.000005Z"},
      {"+", {"DATE 2024-02-28", "2"}, "DATE 2024-03-01"},
      {"+", {"DATE 2024-02-28", "'1 hour'"}, "TIMESTAMP 2024-02-28T01:00:00.000000Z"},
      {"-", {"DATE 2024-03-01", "DATE 2023-03-01"}, "INT 366"},
      {"+", {"DATE 9999-12-31", "1"}, "date out of range"},
      {"-", {"TIMESTAMP 2024-01-31", "-9223372036854775808"}, "timestamp out of range"},
      {"*", {"3", "INTERVAL 1 day 1h"}, "INTERVAL 3 days 03:00:00"},
      {"/", {"INTERVAL 1 month 1 day", "4"}, "INTERVAL 7 days 18:00:00"},
      {"/", {"INTERVAL 1h", "0"}, "INTERVAL NULL"},
      {"to_timestamp", {"-0.5"}, "TIMESTAMP 1969-12-31T23:59:59.500000Z"},
      {"to_timestamp", {"NaN"}, "timestamp out of range"},
      {"epoch", {"TIMESTAMP 2001-09-09 01:46:40.5"}, "DOUBLE 1000000000.5"},
      {"epoch_ms", {"TIMESTAMP 1970-01-01 00:01"}, "BIGINT 60000"},
      {"make_date", {"2025", "2", "29"}, "there is no date with year 2025, month 2 and day 29"},
      {"make_timestamp", {"2025", "2", "28", "1", "2", "3.5"}, "TIMESTAMP 2025-02-28T01:02:03.500000Z"},
      {"timezone", {"'Asia/Kathmandu'", "'2025-01-01'"}, "TIMESTAMP 2025-01-01T05:45:00.000000Z"},
      {"to_timezone", {"'2025-01-01'", "'-03:30'"}, "TIMESTAMP 2024-12-31T20:30:00.000000Z"},
      {"to_utc", {"'2025-03-09 02:30'", "'America/New_York'"}, "TIMESTAMP 2025-03-09T07:30:00.000000Z"},
      {"to_utc", {"'2025-11-02 01:30'", "'America/New_York'"}, "TIMESTAMP 2025-11-02T06:30:00.000000Z"},
      {"to_utc", {"'2025-01-01'", "'Mars/Olympus'"}, "unknown time zone 'Mars/Olympus'"},
  });
}

TEST_CASE("scalars: time units and formats") {
  check({
      {"year", {"DATE 1969-12-31"}, "INT 1969"},
      {"millis", {"'1969-12-31 23:59:59.123456'"}, "INT 123"},
      {"micros", {"'1969-12-31 23:59:59.123456'"}, "INT 456"},
      {"day_of_week", {"'2026-03-08'"}, "INT 7"},
      {"date_part", {"'dow'", "'2026-03-08'"}, "DOUBLE 0.0"},
      {"date_part", {"'week'", "'2027-01-01'"}, "DOUBLE 53.0"},
      {"date_part", {"'SECONDS'", "'2026-03-08 01:02:03.5'"}, "DOUBLE 3.5"},
      {"date_part", {"'epoch'", "INTERVAL 1 day 1s"}, "DOUBLE 86401.0"},
      {"date_part", {"'dow'", "INTERVAL 1d"}, "an interval has no field 'dow'"},
      {"date_trunc", {"'week'", "'2026-03-08 12:00'"}, "TIMESTAMP 2026-03-02T00:00:00.000000Z"},
      {"date_trunc", {"'quarter'", "'1969-12-31'"}, "TIMESTAMP 1969-10-01T00:00:00.000000Z"},
      {"date_trunc", {"'decade'", "'2020-05-05'"}, "TIMESTAMP 2020-01-01T00:00:00.000000Z"},
      {"date_trunc", {"'century'", "'2000-05-05'"}, "TIMESTAMP 1901-01-01T00:00:00.000000Z"},
      {"date_trunc", {"'eon'", "'2000-05-05'"}, "unknown time unit 'eon'"},
      {"timestamp_floor", {"'15m'", "'1969-12-31 23:59'"}, "TIMESTAMP 1969-12-31T23:45:00.000000Z"},
      {"timestamp_floor", {"'w'", "'2026-03-08'"}, "TIMESTAMP 2026-03-02T00:00:00.000000Z"},
      {"timestamp_floor", {"'5M'", "'1971-02-10'"}, "TIMESTAMP 1970-11-01T00:00:00.000000Z"},
      {"timestamp_floor",
       {"'h'", "'2026-01-01 10:10'", "'2026-06-01 00:20'"},
       "TIMESTAMP 2026-01-01T09:20:00.000000Z"},
      {"timestamp_floor", {"'M'", "'2026-03-30'", "'2026-01-31'"}, "TIMESTAMP 2026-02-28T00:00:00.000000Z"},
      {"timestamp_floor", {"'0s'", "'2026-01-01'"}, "invalid bucket width '00:00:00'"},
      {"timestamp_ceil", {"'d'", "'2026-01-01 10:00'"}, "TIMESTAMP 2026-01-02T00:00:00.000000Z"},
      {"timestamp_ceil", {"'y'", "'9999-06-01'"}, "timestamp out of range"},
      {"dateadd", {"'M'", "-1", "'2026-03-31'"}, "TIMESTAMP 2026-02-28T00:00:00.000000Z"},
      {"dateadd", {"'hour'", "9223372036854775807", "'2026-03-31'"}, "timestamp out of range"},
      {"datediff", {"'d'", "'2026-01-03 01:00'", "'2026-01-01 23:00'"}, "BIGINT 1"},
      {"datediff", {"'day'", "'2026-01-03 01:00'", "'2026-01-01 23:00'"}, "BIGINT -2"},
      {"to_str",
       {"'2026-03-08 15:04:05.006007'", "'E d MMM yy, h:mm:ss.SSSUUU a'"},
       "TEXT Sun 8 Mar 26, 3:04:05.006007 PM"},
      {"to_str", {"'2026-03-08'", "'YYYY'"}, "unknown letter 'Y' in the time format 'YYYY'"},
      {"to_timestamp",
       {"'8 march 2026 12:30am'", "'d MMMM yyyy hh:mma'"},
       "TIMESTAMP 2026-03-08T00:30:00.000000Z"},
      {"to_timestamp",
       {"'20260308T01.5+01:00'", "'yyyyMMddTss.U+Z'"},
       "TIMESTAMP 2026-03-07T23:00:01.500000Z"},
      {"to_timestamp", {"'2026-02-30'", "'yyyy-MM-dd'"}, "TIMESTAMP NULL"},
  });
}

}  // namespace
}  // namespace freshet::scalar_test
