// ksqlDB's scalar functions.
#include "plan/expressions/macros.h"

namespace freshet {
namespace {

// clang-format off
constexpr auto kKsqlDialect = std::to_array<NamedMacro>({
    {"+", "ss", "$1 || $2"},
    {"log", "*", "ln($1)"},
    {"substring", "si?", "substring($1, CASE WHEN $2 < 0 THEN greatest(length($1) + $2 + 1, 1) ELSE $2 END, $3)"},
    {"regexp_extract", "ss?", "regexp_extract($2, $1, $3)"},
    {"regexp_replace", "sss", R"(regexp_replace($1, $2, regexp_replace($3, '[$]([1-9])', '\\\1', 'g'), 'g'))"},
    {"extractjsonfield", "ss", "CASE WHEN json_valid($1) THEN $1 ->> $2 END"},
    {"dateadd", "sid", "dateadd($1, $2, $3::TIMESTAMP)::DATE"},
});

constexpr auto kKsqlFunctions = std::to_array<NamedMacro>({
    {"[]", "m*", "map_value($1, $2)"},
    // Times
    {"java_format", "*", "replace(replace($1, 'XXX', 'Z'), 'X', 'Z')"},
    {"from_unixtime", "i", "epoch_ms($1::BIGINT)"},
    {"unix_timestamp", "", "epoch_ms(now())"},
    {"unix_timestamp", "*", "epoch_ms($1::TIMESTAMP)"},
    {"unix_date", "", "unix_date(current_date)"},
    {"unix_date", "*", "$1::DATE - DATE '1970-01-01'"},
    {"from_days", "i", "DATE '1970-01-01' + $1"},
    {"format_timestamp", "*s?", "format_wall_clock(wall_clock($1::TIMESTAMP, $3), $2, $1::TIMESTAMP)"},
    {"parse_timestamp", "ss", "to_timestamp($1, java_format($2))"},
    {"parse_timestamp", "sss", "to_utc(parse_timestamp($1, $2), "
                               "CASE WHEN regexp_replace($2, '''[^'']*''', '', 'g') ~ '[XZz]' THEN 'UTC' ELSE $3 END)"},
    {"format_date", "*s", "format_timestamp($1, $2)"},
    {"parse_date", "ss", "parse_timestamp($1, $2)::DATE"},
    {"timestamptostring", "is?", "format_timestamp(from_unixtime($1), $2, $3)"},
    {"stringtotimestamp", "ss?", "epoch_ms(parse_timestamp($1, $2, $3))"},
    {"datetostring", "is", "format_date(from_days($1), $2)"},
    {"stringtodate", "ss", "unix_date(parse_date($1, $2))"},
    {"convert_tz", "*ss", "to_timezone(to_utc($1, $2), $3)"},
    {"timestampadd", "si*", "dateadd($1, $2, $3::TIMESTAMP)"},
    {"timestampsub", "si*", "dateadd($1, -$2, $3::TIMESTAMP)"},
    {"datesub", "si*", "timestampsub($1, $2, $3)::DATE"},
    // Text
    {"split", "**", "string_split($1, $2)"},
    {"mask", "s", "regexp_replace(regexp_replace(regexp_replace(regexp_replace($1, '[^[:alnum:]]', '-', 'g'), "
                  "'[a-z]', 'x', 'g'), '[A-Z]', 'X', 'g'), '[0-9]', 'n', 'g')"},
    {"mask_left", "si", "mask(left($1, $2)) || substring($1, $2 + 1)"},
    {"mask_keep_left", "si", "left($1, $2) || mask(substring($1, $2 + 1))"},
    {"mask_right", "si", "mask_keep_left($1, greatest(length($1) - $2, 0))"},
    {"mask_keep_right", "si", "mask_left($1, greatest(length($1) - $2, 0))"},
    {"url_extract_protocol", "s", "regexp_extract($1, '^([^:/?#]+):', 1)"},
    {"url_extract_host", "s", "regexp_extract($1, '^[^/?#]*//(?:[^/?#@]*@)?([^/?#:]+)', 1)"},
    {"url_extract_port", "s", "regexp_extract($1, '^[^/?#]*//[^/?#]*:([0-9]{1,5})(?:[/?#]|$)', 1)::INT"},
    {"url_extract_path", "s", "regexp_extract($1, '^(?:[^:/?#]+:)?(?://[^/?#]*)?([^?#]*)', 1)"},
    {"url_extract_query", "s", "regexp_extract($1, '^[^?#]*[?]([^#]*)', 1)"},
    {"url_extract_parameter", "ss", "split_part(nullif(split_part('&' || url_extract_query($1), '&' || $2 || '=', 2), ''), '&', 1)"},
    {"instr", "ssi", "coalesce(nullif(strpos(substring($1, $3), $2), 0) + $3 - 1, 0)"},
    {"url_extract_fragment", "s", "regexp_extract($1, '#(.*)', 1)"},
    {"is_json_string", "s", "coalesce(json_valid($1), FALSE)"},
    {"to_json_string", "*", "to_json($1)::TEXT"},
    // Arrays
    {"array_join", "l", "array_join($1, ',')"},
    {"array_join", "l*", "array_to_string($1, $2, 'null')"},
    {"array_min", "l", "array_sort($1)[1]"},
    {"array_max", "l", "array_sort($1)[nullif(coalesce(array_position(array_sort($1), NULL) - 1, length($1)), 0)]"},
    {"array_sort", "ls", "CASE WHEN $2 ILIKE 'desc%' THEN array_reverse(array_sort($1)) ELSE array_sort($1) END"},
    {"array_union", "ll", "array_distinct($1 || $2)"},
    {"slice", "lii", "array_slice($1, $2, $3)"},
    // In kilometres, unless in miles
    {"geo_distance", "nnnns", "geo_distance($1, $2, $3, $4) * CASE WHEN $5 ILIKE 'mi%' THEN 3959.0 / 6371 ELSE 1 END"},
    {"geo_distance", "nnnn", "2 * 6371 * asin(least(1, sqrt(sin(radians($3 - $1) / 2) ^ 2 + "
                             "cos(radians($1)) * cos(radians($3)) * sin(radians($4 - $2) / 2) ^ 2)))"},
});
// clang-format on

}  // namespace

std::vector<Macro> ksql_macros(std::string_view name, ast::Dialect dialect) {
  std::vector<Macro> found;
  if (dialect == ast::Dialect::kKsql) found = macros_in(kKsqlDialect, name);
  return found.empty() ? macros_in(kKsqlFunctions, name) : found;
}

}  // namespace freshet
