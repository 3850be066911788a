// What each system calls the types.
#include <algorithm>
#include <array>

#include "function/cast.h"

namespace freshet {
namespace {

using enum TypeId;

struct TypeName {
  std::string_view name;
  TypeId type;
  size_t most_parameters = 0;
};

// clang-format off
constexpr auto kTypeNames = std::to_array<TypeName>({
    {"boolean", kBoolean}, {"bool", kBoolean},
    {"tinyint", kInt8}, {"byte", kInt8}, {"int1", kInt8},
    {"smallint", kInt16}, {"short", kInt16}, {"int2", kInt16}, {"int16", kInt16},
    {"int", kInt32}, {"integer", kInt32}, {"int4", kInt32}, {"int32", kInt32},
    {"bigint", kInt64}, {"long", kInt64}, {"int8", kInt64}, {"int64", kInt64},
    {"float", kFloat32, 1}, {"real", kFloat32}, {"float4", kFloat32}, {"float32", kFloat32},
    {"double", kFloat64}, {"double precision", kFloat64}, {"float8", kFloat64}, {"float64", kFloat64},
    {"text", kText}, {"string", kText}, {"varchar", kText, 1}, {"character varying", kText, 1},
    {"char", kText, 1}, {"character", kText, 1},
    {"symbol", kSymbol},
    {"date", kDate}, {"date32", kDate},
    {"timestamp", kTimestamp, 1}, {"timestamptz", kTimestamp, 1}, {"timestamp with time zone", kTimestamp, 1},
    {"timestamp without time zone", kTimestamp, 1}, {"datetime", kTimestamp}, {"datetime64", kTimestamp, 1},
    {"interval", kInterval},
});

constexpr auto kMissingTypes = std::to_array<std::string_view>({
    "decimal", "numeric", "dec", "decimal32", "decimal64", "decimal128", "decimal256", "money",
    "uint8", "uint16", "uint32", "uint64", "uint128", "uint256", "utinyint", "usmallint", "uinteger", "ubigint",
    "int128", "int256", "hugeint", "long128", "long256", "serial", "smallserial", "bigserial",
    "timestamp_ns", "time", "timetz", "time with time zone", "time without time zone",
    "uuid", "blob", "bytea", "bytes", "binary", "varbinary", "fixedstring", "bit",
    "json", "jsonb", "xml", "dynamic", "variant", "enum", "enum8", "enum16",
    "array", "list", "map", "struct", "tuple", "nested", "aggregatefunction", "simpleaggregatefunction",
    "inet", "cidr", "ipv4", "ipv6", "geohash",
});
// clang-format on

Error unknown_type(std::string_view name) {
  std::array<std::string_view, kTypeNames.size()> names;
  std::ranges::transform(kTypeNames, names.begin(), &TypeName::name);
  std::string hint = did_you_mean(name, names);
  if (hint.empty())
    hint = "common types are BOOLEAN, INT, BIGINT, DOUBLE, TEXT, SYMBOL, DATE, TIMESTAMP and INTERVAL";
  return fail(ErrorCode::kNotFound, "unknown type ", excerpt(name)).with_hint(std::move(hint));
}

// A length or precision chooses a type that holds at least that much; it is not a constraint.
Result<Type> with_parameter(TypeId type, std::string_view name, int64_t parameter) {
  if (type == kText && parameter > 0) return Type(kText);
  if (type == kFloat32 && parameter > 0 && parameter <= 53)
    return Type(parameter <= 24 ? kFloat32 : kFloat64);
  if (type == kTimestamp && parameter >= 0 && parameter <= 6) return Type(kTimestamp);
  if (type == kTimestamp && parameter > 6 && parameter <= 9) {
    return fail(ErrorCode::kUnsupported, "timestamps finer than microseconds are not supported");
  }
  return fail(ErrorCode::kInvalid, "invalid parameter ", parameter, " for type ", excerpt(name));
}

}  // namespace

Result<Type> type_named(std::string_view name, std::span<const int64_t> parameters) {
  // ClickHouse counts bits, and PostgreSQL bytes.
  const std::string folded = name == "Int8" ? "tinyint" : fold_name(name);
  if (std::ranges::count(kMissingTypes, folded) != 0) {
    return fail(ErrorCode::kUnsupported, "type ", excerpt(name), " is not supported");
  }
  for (const TypeName& known : kTypeNames) {
    if (known.name != folded) continue;
    if (parameters.size() > known.most_parameters) {
      return fail(ErrorCode::kInvalid, "too many parameters for type ", excerpt(name));
    }
    return parameters.empty() ? Type(known.type) : with_parameter(known.type, name, parameters[0]);
  }
  return unknown_type(name);
}

}  // namespace freshet
