// The operators and functions of pipe queries. A field may hold anything, so none fails for a value's type.
#include <array>

#include "plan/expressions/macros.h"
#include "plan/terms.h"

namespace freshet {
namespace {

constexpr auto kPipeMacros = std::to_array<NamedMacro>({
    {"tonumber", "t", "epoch($1)"},
    {"tonumber", "n", "$1::DOUBLE"},
    {"tonumber", "*", "$1::DYNAMIC::DOUBLE"},
    {"tostring", "s", "$1::TEXT"},
    {"tostring", "*", "$1::DYNAMIC::TEXT"},
    {"isnull", "*", "$1 IS NULL"},
    {"isnotnull", "*", "$1 IS NOT NULL"},
    {"isnum", "*", "$1::DYNAMIC::DOUBLE IS NOT NULL"},
    {"typeof", "*", "coalesce(dynamic_typeof($1::DYNAMIC), 'null')"},
    {"match", "**", "coalesce(regexp_like($1::DYNAMIC::TEXT, $2), FALSE)"},
    {"like", "**", "coalesce($1::DYNAMIC::TEXT LIKE $2, FALSE)"},
    {"len", "*", "length($1::DYNAMIC::TEXT)"},
    {"lower", "*", "lower($1::DYNAMIC::TEXT)"},
    {"upper", "*", "upper($1::DYNAMIC::TEXT)"},
    {"substr", "**?", "substring($1::DYNAMIC::TEXT, $2, $3)"},
    {"replace", "***", "regexp_replace($1::DYNAMIC::TEXT, $2, $3, 'g')"},
    {"round", "n?", "round($1, $2)"},
    {"round", "*?", "round($1::DYNAMIC::DOUBLE, $2)"},
    {"||", "**", "$1::DYNAMIC::TEXT || $2::DYNAMIC::TEXT"},
    {"+", "ss", "$1::TEXT || $2::TEXT"},
    {"+", "ys", "dynamic_add($1, $2::DYNAMIC)"},
    {"+", "sy", "dynamic_add($1::DYNAMIC, $2)"},
    {"+", "yy", "dynamic_add($1, $2)"},
    // What the parser makes of other syntax.
    {"search=", "s*", "$1 ILIKE $2"},
    {"search=", "**", "$1::DYNAMIC::TEXT ILIKE $2"},
    {"search_not", "*", "CASE WHEN $1 THEN FALSE ELSE TRUE END"},
    {"unless_false", "b", "nullif($1, FALSE)"},
    {"unless_false", "*", "$1"},
    {"time_from_now", "*", "now() + $1"},
    {"bin_time", "t*", "time_bucket($2, $1, TIMESTAMP '1970-01-01')"},
    {"bin_time", "**",
     "time_bucket($2, coalesce(to_timestamp($1::DYNAMIC::DOUBLE), TRY_CAST($1::DYNAMIC AS TIMESTAMP)), "
     "TIMESTAMP '1970-01-01')"},
    {"bin", "t*", "time_bucket($2 * INTERVAL '1 second', $1, TIMESTAMP '1970-01-01')"},
    {"bin", "**", "floor($1::DYNAMIC::DOUBLE / $2) * $2"},
    {"percent_of", "**", "100.0 * $1 / $2"},
});

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

// A time is compared as one, with seconds since 1970 too.
std::vector<Macro> comparison_macros(std::string_view symbol, std::string_view order) {
  const std::string plain = concat("$1 ", symbol, " $2");
  return {{"tn", concat("$1 ", symbol, " to_timestamp($2)")},
          {"t*", plain},
          {"*t", plain},
          {"**", concat(order, "($1::DYNAMIC, $2::DYNAMIC) ", symbol, " 0")}};
}

// A time counts as its seconds since 1970.
std::vector<Macro> arithmetic_macros(std::string_view symbol) {
  const auto of = [&](std::string_view left, std::string_view right) {
    return concat(left, ' ', symbol, ' ', right);
  };
  constexpr std::string_view kLeft = "$1::DYNAMIC::DOUBLE";
  constexpr std::string_view kRight = "$2::DYNAMIC::DOUBLE";
  return {{"ii", symbol == "/" ? of("$1::DOUBLE", "$2") : of("$1::BIGINT", "$2")},
          {"nn", of("$1::DOUBLE", "$2::DOUBLE")},
          {"tt", of("epoch($1)", "epoch($2)")},
          {"t*", of("epoch($1)", kRight)},
          {"*t", of(kLeft, "epoch($2)")},
          {"**", of(kLeft, kRight)}};
}

}  // namespace

std::vector<Macro> pipe_macros(std::string_view name) {
  if (is_comparison(name)) return comparison_macros(name, "dynamic_compare_nulls");
  if (is_among(name, {"search<", "search<=", "search>", "search>="}))
    return comparison_macros(name.substr(std::string_view("search").size()), "dynamic_compare");
  std::vector<Macro> macros = macros_in(kPipeMacros, name);
  if (is_among(name, {"+", "-", "*", "/", "%"}))
    std::ranges::move(arithmetic_macros(name), std::back_inserter(macros));
  return macros;
}

}  // namespace freshet
