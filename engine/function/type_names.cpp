// What each system calls the types.
#include <algorithm>
#include <array>

#include "function/cast.h"

namespace freshet {
namespace {

struct TypeName {
  std::string_view name;
  TypeId type;
  size_t most_parameters = 0;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"boolean", TypeId::kBoolean},
    {"bool", TypeId::kBoolean},
    {"tinyint", TypeId::kInt8},
    {"byte", TypeId::kInt8},
    {"int1", TypeId::kInt8},
    {"smallint", TypeId::kInt16},
    {"short", TypeId::kInt16},
    {"int2", TypeId::kInt16},
    {"int16", TypeId::kInt16},
    {"int", TypeId::kInt32},
    {"integer", TypeId::kInt32},
    {"int4", TypeId::kInt32},
    {"int32", TypeId::kInt32},
    {"bigint", TypeId::kInt64},
    {"long", TypeId::kInt64},
    {"int8", TypeId::kInt64},
    {"int64", TypeId::kInt64},
    {"float", TypeId::kFloat32, 1},
    {"real", TypeId::kFloat32},
    {"float4", TypeId::kFloat32},
    {"float32", TypeId::kFloat32},
    {"double", TypeId::kFloat64},
    {"double precision", TypeId::kFloat64},
    {"float8", TypeId::kFloat64},
    {"float64", TypeId::kFloat64},
    {"text", TypeId::kText},
    {"string", TypeId::kText},
    {"varchar", TypeId::kText, 1},
    {"character varying", TypeId::kText, 1},
    {"char", TypeId::kText, 1},
    {"character", TypeId::kText, 1},
    {"symbol", TypeId::kSymbol},
    {"date", TypeId::kDate},
    {"date32", TypeId::kDate},
    {"timestamp", TypeId::kTimestamp, 1},
    {"timestamptz", TypeId::kTimestamp, 1},
    {"timestamp with time zone", TypeId::kTimestamp, 1},
    {"timestamp without time zone", TypeId::kTimestamp, 1},
    {"datetime", TypeId::kTimestamp},
    {"datetime64", TypeId::kTimestamp, 1},
    {"interval", TypeId::kInterval},
});

constexpr auto kMissingTypes = std::to_array<std::string_view>({
    "decimal",
    "numeric",
    "dec",
    "decimal32",
    "decimal64",
    "decimal128",
    "decimal256",
    "money",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uint128",
    "uint256",
    "utinyint",
    "usmallint",
    "uinteger",
    "ubigint",
    "int128",
    "int256",
    "hugeint",
    "long128",
    "long256",
    "serial",
    "smallserial",
    "bigserial",
    "timestamp_ns",
    "time",
    "timetz",
    "time with time zone",
    "time without time zone",
    "uuid",
    "blob",
    "bytea",
    "bytes",
    "binary",
    "varbinary",
    "fixedstring",
    "bit",
    "json",
    "jsonb",
    "xml",
    "dynamic",
    "variant",
    "enum",
    "enum8",
    "enum16",
    "array",
    "list",
    "map",
    "struct",
    "tuple",
    "nested",
    "aggregatefunction",
    "simpleaggregatefunction",
    "inet",
    "cidr",
    "ipv4",
    "ipv6",
    "geohash",
});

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
  if (type == TypeId::kText && parameter > 0) return Type(TypeId::kText);
  if (type == TypeId::kFloat32 && parameter > 0 && parameter <= 53)
    return Type(parameter <= 24 ? TypeId::kFloat32 : TypeId::kFloat64);
  if (type == TypeId::kTimestamp && parameter >= 0 && parameter <= 6) return Type(TypeId::kTimestamp);
  if (type == TypeId::kTimestamp && parameter > 6 && parameter <= 9) {
    return fail(ErrorCode::kUnsupported, "timestamps finer than microseconds are not supported");
  }
  return fail(ErrorCode::kInvalid, "invalid parameter ", parameter, " for type ", excerpt(name));
}

}  // namespace

Result<Type> type_named(std::string_view name, std::span<const int64_t> parameters) {
  const std::string folded = fold_name(name);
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
