// What each system calls the types.
#include <algorithm>
#include <array>

#include "column/nested.h"
#include "function/cast.h"
#include "function/state_types.h"

namespace freshet {
namespace {

struct TypeName {
  std::string_view name;
  TypeId type;
  size_t most_parameters = 0;
  int precision = 0;  // of a DECIMAL whose name says it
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
    {"fixedstring", TypeId::kText, 1},
    {"bpchar", TypeId::kText, 1},
    {"name", TypeId::kText},
    {"oid", TypeId::kInt64},
    {"symbol", TypeId::kSymbol},
    {"date", TypeId::kDate},
    {"date32", TypeId::kDate},
    {"timestamp", TypeId::kTimestamp, 1},
    {"timestamptz", TypeId::kTimestamp, 1},
    {"timestamp with time zone", TypeId::kTimestamp, 1},
    {"timestamp without time zone", TypeId::kTimestamp, 1},
    {"datetime", TypeId::kTimestamp},
    {"datetime32", TypeId::kTimestamp},
    {"datetime64", TypeId::kTimestamp, 1},
    {"timestamp_ns", TypeId::kTimestampNs},
    {"interval", TypeId::kInterval},
    {"decimal", TypeId::kDecimal, 2},
    {"numeric", TypeId::kDecimal, 2},
    {"dec", TypeId::kDecimal, 2},
    {"decimal32", TypeId::kDecimal, 1, 9},
    {"decimal64", TypeId::kDecimal, 1, 18},
    {"decimal128", TypeId::kDecimal, 1, 38},
    {"uuid", TypeId::kUuid},
    {"blob", TypeId::kBlob},
    {"bytea", TypeId::kBlob},
    {"bytes", TypeId::kBlob},
    {"binary", TypeId::kBlob, 1},
    {"varbinary", TypeId::kBlob, 1},
    {"json", TypeId::kJson},
    {"jsonb", TypeId::kJson},
    {"dynamic", TypeId::kDynamic},
});

constexpr auto kUnsignedTypes = std::to_array<std::pair<std::string_view, int>>({
    {"uint8", 8},
    {"uint16", 16},
    {"uint32", 32},
    {"uint64", 64},
    {"utinyint", 8},
    {"usmallint", 16},
    {"uinteger", 32},
    {"ubigint", 64},
});

constexpr auto kMissingTypes = std::to_array<std::string_view>({
    "decimal256",
    "money",
    "uint128",
    "uint256",
    "int128",
    "int256",
    "hugeint",
    "long128",
    "long256",
    "serial",
    "smallserial",
    "bigserial",
    "time",
    "timetz",
    "time with time zone",
    "time without time zone",
    "bit",
    "xml",
    "variant",

    "nested",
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
  if ((type == TypeId::kText || type == TypeId::kBlob) && parameter > 0) return Type(type);
  if (type == TypeId::kFloat32 && parameter > 0 && parameter <= 53)
    return Type(parameter <= 24 ? TypeId::kFloat32 : TypeId::kFloat64);
  if (type == TypeId::kTimestamp && parameter >= 0 && parameter <= 6) return Type(TypeId::kTimestamp);
  if (type == TypeId::kTimestamp && parameter > 6 && parameter <= 9) return Type(TypeId::kTimestampNs);
  return fail(ErrorCode::kInvalid, "invalid parameter ", parameter, " for type ", excerpt(name));
}

Result<Type> decimal_named(const TypeName& known, std::span<const int64_t> parameters) {
  constexpr int kUnstatedScale = 9;
  std::vector<int64_t> digits(parameters.begin(), parameters.end());
  if (known.precision != 0) digits.insert(digits.begin(), known.precision);
  if (digits.empty()) return Type::decimal(kMostDecimalDigits, kUnstatedScale);
  digits.resize(2);
  if (digits[0] < 1 || digits[0] > kMostDecimalDigits) {
    return fail(digits[0] < 1 ? ErrorCode::kInvalid : ErrorCode::kUnsupported, "a DECIMAL has from 1 to ",
                kMostDecimalDigits, " digits, not ", digits[0]);
  }
  if (digits[1] < 0 || digits[1] > digits[0])
    return fail(ErrorCode::kInvalid, "a DECIMAL of ", digits[0], " digits cannot have ", digits[1],
                " after the point");
  return Type::decimal(static_cast<int>(digits[0]), static_cast<int>(digits[1]));
}

Result<Type> date_time_named(std::string_view name, int64_t digits) {
  if (digits >= 0 && digits <= 9) return Type::date_time(static_cast<int>(digits));
  return fail(ErrorCode::kInvalid, "invalid parameter ", digits, " for type ", excerpt(name));
}

Value default_struct(const Type& type) {
  std::vector<Value> members;
  for (const Field& field : type.fields()) members.push_back(default_value_of(field.type));
  std::vector<Vector> vectors;
  vectors.reserve(members.size());
  for (const Value& member : members) vectors.push_back(member.vector());
  Memory memory;
  Buffer<char> bytes(memory);
  return append_members(bytes, vectors, 0, 1) ? Value::text({bytes.data(), bytes.size()}, type) : Value(type);
}

}  // namespace

Value default_value_of(const Type& type) {
  if (type.is_enum()) return Value::text(type.fields()[0].name, type);
  if (type.is_decimal()) return cast_value(Value::integer(0), type).value_or(Value(type));
  switch (type.id()) {
    case TypeId::kNull:
    case TypeId::kDynamic:
    case TypeId::kState: return Value(type);
    case TypeId::kBoolean: return Value::boolean(false);
    case TypeId::kInterval: return Value::interval({});
    case TypeId::kSymbol: return Value::text("");
    case TypeId::kUuid: return Value::text(std::string(kUuidBytes, '\0'), type);
    case TypeId::kJson: return Value::text("{}", type);
    case TypeId::kStruct: return default_struct(type);
    default: break;
  }
  if (type.is_real()) return Value::real(0, type.id());
  return type.layout() == Layout::kText ? Value::text("", type) : Value::integer(0, type);
}

Result<Type> type_named(std::string_view name, std::span<const int64_t> parameters) {
  const std::string folded = fold_name(name);
  if (std::ranges::count(kMissingTypes, folded) != 0) {
    return fail(ErrorCode::kUnsupported, "type ", excerpt(name), " is not supported");
  }
  for (const auto& [known, bits] : kUnsignedTypes) {
    if (known != folded) continue;
    if (parameters.empty()) return Type::unsigned_integer(bits);
    return fail(ErrorCode::kInvalid, "too many parameters for type ", excerpt(name));
  }
  for (const TypeName& known : kTypeNames) {
    if (known.name != folded) continue;
    if (parameters.size() > known.most_parameters) {
      return fail(ErrorCode::kInvalid, "too many parameters for type ", excerpt(name));
    }
    if (known.type == TypeId::kDecimal) return decimal_named(known, parameters);
    if (folded == "datetime32") return Type::date_time(0);
    if (folded == "datetime64") return date_time_named(name, parameters.empty() ? 3 : parameters[0]);
    return parameters.empty() ? Type(known.type) : with_parameter(known.type, name, parameters[0]);
  }
  for (const StateKind kind : kStateKinds) {
    if (Type type = state_type(kind); same_name(type.name(), name) && parameters.empty()) return type;
  }
  return unknown_type(name);
}

}  // namespace freshet
