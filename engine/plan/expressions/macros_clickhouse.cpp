// ClickHouse's scalar functions.
#include "plan/expressions/macros.h"

namespace freshet {
namespace {

// clang-format off
constexpr auto kClickHouseDialect = std::to_array<NamedMacro>({
    {"/", "ii", "$1::DOUBLE / $2"},
    {"+", "ti", "$1 + tointervalsecond($2)"},
    {"+", "it", "$2 + tointervalsecond($1)"},
    {"-", "ti", "$1 - tointervalsecond($2)"},
    {"+", "dD", "($1 + $2)::DATE"},
    {"-", "dD", "($1 - $2)::DATE"},
    {"-", "tt", "tounixtimestamp($1)::BIGINT - tounixtimestamp($2)"},
    {"+", "II", "$1::BIGINT + $2"},
    {"-", "II", "$1::BIGINT - $2"},
    {"*", "II", "$1::BIGINT * $2"},
    {"=", "Si", "$1 = todatetime($2)"},
    {"<", "Si", "$1 < todatetime($2)"},
    {"<=", "Si", "$1 <= todatetime($2)"},
    {">", "Si", "$1 > todatetime($2)"},
    {">=", "Si", "$1 >= todatetime($2)"},
    {"not", "i", "$1 = 0"},
    {"now", "", "now()::DateTime"},
    {"now", "s", "in_zone(now()::DateTime, $1)"},
    {"log", "*", "ln($1)"},
    {"length", "s", "octet_length($1)"},
    {"round", "r?", "roundbankers($1, $2)"},
});

constexpr auto kClickHouseFunctions = std::to_array<NamedMacro>({
    // Conversions
    {"todate", "nz", "CASE WHEN $1 < 65536 THEN trunc($1)::BIGINT::DATE ELSE wall_clock(todatetime($1), $2)::DATE END"},
    {"todate", "tz", "wall_clock($1, $2)::DATE"},
    {"todate", "*?", "$1::DATE"},
    {"todate32", "*z", "todate($1, $2)"},
    {"todatetime", "n", "$1::DOUBLE::DateTime"},
    {"todatetime", "*", "$1::DateTime"},
    {"todatetime", "ss", "in_zone(to_utc($1::DateTime, $2)::DateTime, $2)"},
    {"todatetime", "ds", "in_zone(to_utc($1, $2)::DateTime, $2)"},
    {"todatetime", "*s", "in_zone(todatetime($1), $2)"},
    {"todatetime64", "ni", "with_digits(to_timestamp($1), $2)"},
    {"todatetime64", "*i", "with_digits($1, $2)"},
    {"todatetime64", "sis", "in_zone(with_digits(to_utc($1::TIMESTAMP, $3), $2), $3)"},
    {"todatetime64", "*is", "in_zone(todatetime64($1, $2), $3)"},
    {"totimezone", "*s", "in_zone($1, $2)"},
    {"tounixtimestamp", "sz", "todatetime($1, $2)::UInt32"},
    {"tounixtimestamp", "*?", "$1::DateTime::UInt32"},
    {"tounixtimestamp64milli", "*", "epoch_ms($1)"},
    {"tounixtimestamp64micro", "*", "$1::TIMESTAMP::BIGINT"},
    {"fromunixtimestamp", "i", "todatetime($1)"},
    {"fromunixtimestamp64milli", "i", "epoch_ms($1)::DateTime64(3)"},
    {"parsedatetimebesteffort", "s", "$1::DateTime"},
    {"parsedatetimebesteffortornull", "s", "TRY_CAST($1 AS DateTime)"},
    {"tostring", "tz", "clickhouse_text(with_digits_of(wall_clock($1, $2), $1))"},
    {"tostring", "*", "$1::TEXT"},
    {"tolowcardinality", "*", "$1"},
    {"materialize", "*", "$1"},
    // Times
    {"+", "Si", "$1 + tointervalsecond($2)"},
    {"-", "Si", "$1 - tointervalsecond($2)"},
    {"wall_clock", "*", "$1"},
    {"wall_clock", "d*", "$1"},
    {"wall_clock", "**", "to_timezone($1, $2)"},
    {"now64", "", "now()::DateTime64(3)"},
    {"now64", "iz", "todatetime64(now(), $1, $2)"},
    {"yesterday", "", "current_date - 1"},
    {"toyear", "*z", "year(wall_clock($1, $2))"},
    {"toquarter", "*z", "quarter(wall_clock($1, $2))"},
    {"tomonth", "*z", "month(wall_clock($1, $2))"},
    {"todayofmonth", "*z", "day(wall_clock($1, $2))"},
    {"todayofweek", "*", "day_of_week($1)"},
    {"todayofyear", "*z", "date_part('doy', wall_clock($1, $2))::INT"},
    {"toisoweek", "*z", "date_part('week', wall_clock($1, $2))::INT"},
    {"toisoyear", "*z", "date_part('isoyear', wall_clock($1, $2))::INT"},
    {"tohour", "*z", "hour(wall_clock($1, $2))"},
    {"tominute", "*z", "minute(wall_clock($1, $2))"},
    {"tosecond", "*z", "second(wall_clock($1, $2))"},
    {"toyyyymm", "*z", "(date_digits(wall_clock($1, $2)) / 100000000)::UInt32"},
    {"toyyyymmdd", "*z", "(date_digits(wall_clock($1, $2)) / 1000000)::UInt32"},
    {"toyyyymmddhhmmss", "*z", "date_digits(wall_clock($1, $2))"},
    {"tostartofsecond", "*?", "with_digits_of(date_trunc('second', $1), $1)"},
    {"tostartofmillisecond", "*?", "with_digits_of(date_trunc('millisecond', $1), $1)"},
    {"tostartofisoyear", "*z", "tomonday(make_date(toisoyear($1, $2), 1, 4))"},
    {"tostartofminute", "*z", "tostartofinterval($1, '1 minute', $2)"},
    {"tostartoffiveminutes", "*z", "tostartofinterval($1, '5 minute', $2)"},
    {"tostartoffiveminute", "*z", "tostartofinterval($1, '5 minute', $2)"},
    {"tostartoftenminutes", "*z", "tostartofinterval($1, '10 minute', $2)"},
    {"tostartoffifteenminutes", "*z", "tostartofinterval($1, '15 minute', $2)"},
    {"timeslot", "*z", "tostartofinterval($1, '30 minute', $2)"},
    {"tostartofhour", "*z", "tostartofinterval($1, '1 hour', $2)"},
    {"tostartofday", "*z", "tostartofinterval($1, '1 day', $2)"},
    {"tomonday", "*z", "tostartofinterval($1, '1 week', $2)"},
    {"tostartofweek", "*", "tostartofweek($1, 0)"},
    {"tostartofweek", "*iz", "tomonday(todate($1, $3) + (1 - $2 % 2)) - (1 - $2 % 2)"},
    {"tostartofmonth", "*z", "tostartofinterval($1, '1 month', $2)"},
    {"tostartofquarter", "*z", "tostartofinterval($1, '1 quarter', $2)"},
    {"tostartofyear", "*z", "tostartofinterval($1, '1 year', $2)"},
    {"tolastdayofmonth", "*z", "last_day(wall_clock($1, $2))"},
    {"formatdatetime", "*sz", "clickhouse_format(wall_clock($1, $3), $2)"},
    // Numbers
    {"plus", "**", "$1 + $2"},
    {"minus", "**", "$1 - $2"},
    {"multiply", "**", "$1 * $2"},
    {"divide", "**", "$1::DOUBLE / $2"},
    {"modulo", "**", "$1 % $2"},
    {"negate", "*", "-$1"},
    {"intdiv", "ii", "$1 / $2"},
    {"intdiv", "nn", "trunc($1::DOUBLE / $2)::BIGINT"},
    {"intdivorzero", "nn", "coalesce(intdiv($1, $2), 0)"},
    {"bitand", "**", "$1 & $2"},
    {"bitor", "**", "$1 | $2"},
    {"bitnot", "*", "~$1"},
    {"bitshiftleft", "**", "$1 << $2"},
    {"bitshiftright", "**", "$1 >> $2"},
    {"isinfinite", "*", "isinf($1)"},
    {"ifnotfinite", "**", "CASE WHEN NOT isfinite($1) THEN $2 ELSE $1 END"},
    {"rand", "?", "rnd_long(0, 4294967295)::UInt32"},
    {"rand32", "?", "rand()"},
    {"randcanonical", "?", "random()"},
    {"randuniform", "nn", "$1 + ($2 - $1) * random()"},
    // Comparisons and NULLs
    {"equals", "**", "$1 = $2"},
    {"notequals", "**", "$1 <> $2"},
    {"less", "**", "$1 < $2"},
    {"lessorequals", "**", "$1 <= $2"},
    {"greater", "**", "$1 > $2"},
    {"greaterorequals", "**", "$1 >= $2"},
    {"isnull", "*", "$1 IS NULL"},
    {"isnotnull", "*", "$1 IS NOT NULL"},
    {"throwif", "n?", "throwif($1 <> 0, $2)"},
    // Text
    {"empty", "*", "length($1) = 0"},
    {"notempty", "*", "length($1) <> 0"},
    {"position", "**", "strpos($1, $2)"},
    {"positioncaseinsensitive", "**", "strpos(lower($1), lower($2))"},
    {"match", "**", "regexp_like($1, $2)"},
    {"replaceall", "***", "replace($1, $2, $3)"},
    {"replaceregexpone", "***", "regexp_replace($1, $2, replace($3, '\\0', '\\&'))"},
    {"replaceregexpall", "***", "regexp_replace($1, $2, replace($3, '\\0', '\\&'), 'g')"},
    {"trimboth", "*", "trim($1)"},
    {"trimleft", "*", "ltrim($1)"},
    {"trimright", "*", "rtrim($1)"},
    {"substringutf8", "**?", "substring($1, $2, $3)"},
    {"splitbychar", "**", "string_split($2, $1)"},
    {"splitbystring", "**", "string_split($2, $1)"},
    {"jsonhas", "**", "$1 -> $2 IS NOT NULL"},
    {"jsonextractstring", "**", "coalesce($1 ->> $2, '')"},
    {"jsonextractraw", "**", "coalesce(($1 -> $2)::TEXT, '')"},
    {"jsonextractint", "**", "toint64orzero($1 ->> $2)"},
    {"jsonextractuint", "**", "touint64orzero($1 ->> $2)"},
    {"jsonextractfloat", "**", "tofloat64orzero($1 ->> $2)"},
    {"jsonextractbool", "**", "coalesce(($1 -> $2)::TEXT = 'true', FALSE)"},
    // Arrays
    {"arrayelement", "**", "$1[$2]"},
    {"indexof", "**", "coalesce(array_position($1, $2), 0)"},
    {"hasall", "**", "$1 @> $2"},
    {"hasany", "**", "$1 && $2"},
    {"arraysort", "*", "array_sort($1)"},
    {"arrayreverse", "*", "array_reverse($1)"},
    {"arrayreversesort", "*", "array_reverse(array_sort($1))"},
    {"arraydistinct", "*", "array_distinct($1)"},
    {"arrayconcat", "**", "array_cat($1, $2)"},
    {"arraystringconcat", "*", "array_to_string($1, '')"},
    {"arraystringconcat", "**", "array_to_string($1, $2)"},
    {"range", "i", "range(0, $1)"},
    {"range", "ii", "generate_series($1, $2 - 1)"},
});

// Each has toX, toXOrNull and toXOrZero.
constexpr auto kConverted = std::to_array<std::string_view>({
    "UInt8", "UInt16", "UInt32", "UInt64", "Int8", "Int16", "Int32", "Int64", "Float32", "Float64",
    "Bool", "UUID", "Date", "DateTime"});

// Each has toIntervalX, addXs and subtractXs.
constexpr auto kCounted = std::to_array<std::string_view>({
    "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year"});
// clang-format on

std::vector<Macro> conversion_macros(std::string_view target) {
  for (const std::string_view type : kConverted) {
    if (!same_name(target.substr(0, type.size()), type)) continue;
    const std::string_view ending = target.substr(type.size());
    const std::string attempt = concat("TRY_CAST($1 AS ", type, ')');
    if (ending == "ornull") return {{"s", attempt}};
    if (ending == "orzero") return {{"s", concat("assumenotnull(", attempt, ')')}};
    if (!ending.empty()) continue;
    const std::string cast = concat("::", type);
    if (type.starts_with("Float")) return {{"S", "$1::BIGINT" + cast}, {"*", "$1" + cast}};
    return {{"f", "trunc($1)" + cast}, {"t", "$1::DateTime::BIGINT" + cast}, {"*", "$1" + cast}};
  }
  return {};
}

std::vector<Macro> unit_macros(std::string_view name) {
  for (const std::string_view unit : kCounted) {
    const std::string length = concat("$2 * INTERVAL '1 ", unit, '\'');
    if (name == concat("tointerval", unit)) return {{"i", concat("$1 * INTERVAL '1 ", unit, '\'')}};
    if (name != concat("add", unit, 's') && name != concat("subtract", unit, 's')) continue;
    const std::string moved =
        concat("($1::TIMESTAMP ", name.starts_with("add") ? '+' : '-', ' ', length, ')');
    const bool is_short = unit.ends_with("second") || unit == "minute" || unit == "hour";
    if (unit == "millisecond") return {{"*i", moved}};
    return {
        {"di", moved + (is_short ? "::DateTime" : "::DATE")}, {"Si", moved + "::DateTime"}, {"*i", moved}};
  }
  return {};
}

}  // namespace

std::vector<Macro> clickhouse_macros(std::string_view name, ast::Dialect dialect) {
  std::vector<Macro> found;
  if (dialect == ast::Dialect::kClickHouse) found = macros_in(kClickHouseDialect, name);
  if (found.empty()) found = macros_in(kClickHouseFunctions, name);
  if (!found.empty()) return found;
  if (name.starts_with("add") || name.starts_with("subtract") || name.starts_with("tointerval"))
    return unit_macros(name);
  for (const std::string_view bits : {"32", "64", "128"}) {
    if (name.starts_with("todecimal") && name.substr(std::size("todecimal") - 1) == bits)
      return {{"*i", concat("with_scale($1, $2, ", bits == "32" ? 9 : bits == "64" ? 18 : 38, ')')}};
  }
  return name.starts_with("to") ? conversion_macros(name.substr(2)) : found;
}

}  // namespace freshet
