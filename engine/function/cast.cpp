#include "function/cast.h"

#include <cmath>

#include "column/dictionary.h"
#include "function/aggregate_combinators.h"
#include "function/cast_bytes.h"
#include "function/cast_decimal.h"
#include "function/cast_nested.h"
#include "function/cast_restricted.h"
#include "function/cast_state.h"
#include "function/cast_text.h"
#include "function/dynamic.h"
#include "function/json.h"
#include "time/calendar.h"
#include "time/parse.h"

namespace freshet {
namespace {

Status all_null(const Call& call) {
  TRY_ALLOC(call.result.push_nulls(call.rows));
  return {};
}

Status narrow_integer(const Call& call) {
  const IntegerRange range = range_of(call.result.type());
  const Vector& input = call.arguments[0];
  const auto* values = input.values<int64_t>();
  for (size_t row = 0; row < call.rows; ++row) {
    if (!range.contains(values[row]) && !input.is_null(row)) return row_does_not_fit(call, row);
  }
  return copy_argument(call);
}

Status integer_to_double(const Call& call) {
  return map_values<int64_t>(call, [](int64_t value) { return static_cast<double>(value); });
}

Status integer_to_float(const Call& call) {
  return map_values<int64_t>(call, [](int64_t value) -> double { return static_cast<float>(value); });
}

Status integer_to_boolean(const Call& call) {
  return map_values<int64_t>(call, [](int64_t value) { return static_cast<uint8_t>(value != 0); });
}

Status boolean_to_integer(const Call& call) {
  return map_values<uint8_t>(call, [](uint8_t value) { return int64_t{value}; });
}

Status boolean_to_real(const Call& call) {
  return map_values<uint8_t>(call, [](uint8_t value) { return static_cast<double>(value); });
}

Status real_to_integer(const Call& call) {
  const IntegerRange range = range_of(call.result.type());
  const auto* values = call.arguments[0].values<double>();
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    const double whole = std::nearbyint(values[row]);
    const bool fits = whole >= -0x1p63 && whole < 0x1p63 && range.contains(static_cast<int64_t>(whole));
    if (!fits) return row_does_not_fit(call, row);
    return static_cast<int64_t>(whole);
  });
}

Status double_to_float(const Call& call) {
  const auto* values = call.arguments[0].values<double>();
  return fill_rows(call, [&](size_t row) -> Result<double> {
    const double rounded = round_to_float(values[row]);
    if (std::isinf(rounded) && !std::isinf(values[row])) return row_does_not_fit(call, row);
    return rounded;
  });
}

int64_t date_to_timestamp(int64_t days) { return days * kMicrosPerDay; }
int64_t timestamp_to_date(int64_t micros) { return floor_div(micros, kMicrosPerDay); }
int64_t nanos_to_timestamp(int64_t nanos) { return floor_div(nanos, kNanosPerMicro); }
int64_t nanos_to_date(int64_t nanos) { return timestamp_to_date(nanos_to_timestamp(nanos)); }
Result<int64_t> timestamp_to_nanos(int64_t micros) { return nanos_from(micros); }
Result<int64_t> date_to_nanos(int64_t days) { return nanos_from(date_to_timestamp(days)); }

Result<std::string_view> blob_to_uuid(std::string_view bytes) {
  if (bytes.size() == kUuidBytes) return bytes;
  return fail(ErrorCode::kData, "cannot convert a BLOB of ", bytes.size(), " bytes to UUID, which has 16");
}

Status parse_texts(const Call& call) {
  const Vector& input = call.arguments[0];
  const Type& type = call.result.type();
  const TypeId id = type.id();
  if (type.is_decimal()) return cast_to_decimal(call);
  if (type.is_nested()) return text_to_nested(call);
  if (type.is_state()) return text_to_state(call);
  if (id == TypeId::kJson) return text_to_json(call);
  if (type.layout() == Layout::kText) {
    const auto parse = id == TypeId::kUuid ? parse_uuid : parse_blob;
    return fill_rows(call, [&](size_t row) { return parse(input.text(row), call.result); });
  }
  if (type.is_real()) return fill_rows(call, [&](size_t row) { return parse_real(input.text(row), id); });
  if (id == TypeId::kBoolean)
    return fill_rows(call, [&](size_t row) { return parse_boolean(input.text(row)); });
  if (id == TypeId::kInterval)
    return fill_rows(call, [&](size_t row) { return parse_interval(input.text(row)); });
  return fill_rows(call, [&](size_t row) {
    if (id == TypeId::kTimestamp) return parse_timestamp(input.text(row));
    if (id == TypeId::kTimestampNs) return parse_timestamp_ns(input.text(row));
    return id == TypeId::kDate ? parse_date(input.text(row)) : parse_integer(input.text(row), type);
  });
}

Status print_texts(const Call& call) {
  std::string text;
  return fill_rows(call, [&](size_t row) {
    text.clear();
    append_text(text, call.arguments[0], row);
    return keep_text(call.result, text);
  });
}

Status symbol_to_text(const Call& call) {
  const Dictionary& dictionary = call.arguments[0].type->dictionary();
  return map_values<uint32_t>(call, [&](uint32_t code) { return dictionary.text(code); });
}

// Fills a SYMBOL result with `code_at(row)`, which gives the NULL code if there is no memory.
template <class CodeAt>
Status fill_codes(const Call& call, CodeAt code_at) {
  auto* codes = add_rows<uint32_t>(call);
  TRY_ALLOC(codes);
  const Vector input = call.arguments[0];
  for (size_t row = 0, rows = call.rows; row < rows; ++row) {
    if (input.is_null(row)) {
      codes[row] = Dictionary::kNullCode;
    } else {
      codes[row] = code_at(row);
      TRY_ALLOC(codes[row] != Dictionary::kNullCode);
    }
  }
  return {};
}

Status text_to_symbol(const Call& call) {
  auto* codes = add_rows<uint32_t>(call);
  const Vector& texts = call.arguments[0];
  TRY_ALLOC(codes != nullptr && call.result.type().dictionary().intern_all(
                                    {texts.values<std::string_view>(), call.rows}, texts.nulls, codes));
  return {};
}

Status print_symbols(const Call& call) {
  Dictionary& dictionary = call.result.type().dictionary();
  std::string text;
  return fill_codes(call, [&](size_t row) {
    text.clear();
    append_text(text, call.arguments[0], row);
    return dictionary.intern(text);
  });
}

// Between calls either dictionary may take codes back, so the mapping is remembered for one call only.
Status symbol_to_symbol(const Call& call) {
  constexpr size_t kFewRows = 32;
  constexpr size_t kMostMappings = 4096;
  const Dictionary& source = call.arguments[0].type->dictionary();
  Dictionary& target = call.result.type().dictionary();
  const auto* codes = call.arguments[0].values<uint32_t>();
  if (call.rows <= kFewRows)
    return fill_codes(call, [&](size_t row) { return target.intern(source.text(codes[row])); });

  struct Mapping {
    uint32_t from = Dictionary::kNullCode;
    uint32_t to = Dictionary::kNullCode;
  };
  Buffer<Mapping> mappings(call.result.memory());
  TRY_ALLOC(mappings.resize(std::bit_ceil(std::min(call.rows, kMostMappings)), {}));
  return fill_codes(call, [&](size_t row) {
    const uint32_t code = codes[row];
    Mapping& mapping = mappings[code & (mappings.size() - 1)];
    if (mapping.from != code) mapping = {code, target.intern(source.text(code))};
    return mapping.to;
  });
}

struct Conversion {
  Status (*kernel)(const Call&) = nullptr;  // null if there is none
  CastContext needs = CastContext::kExplicit;
};

using enum CastContext;

// A conversion by way of a BIGINT.
Status through_bigint(const Call& call) {
  Column between(call.result.memory(), TypeId::kInt64);
  TRY_ASSIGN(const Kernel first, bind_cast(*call.arguments[0].type, between.type(), kExplicit));
  TRY_ASSIGN(const Kernel second, bind_cast(between.type(), call.result.type(), kExplicit));
  TRY(first({call.arguments, call.rows, between, call.environment}));
  const Vector integers = between.vector();
  return second({{&integers, 1}, call.rows, call.result, call.environment});
}

Status uint64_to_boolean(const Call& call) {
  return map_values<int64_t>(call, [](int64_t held) { return static_cast<uint8_t>(uint64_in(held) != 0); });
}

bool is_instant(const Type& type) {
  return type.id() == TypeId::kTimestamp || type.id() == TypeId::kTimestampNs;
}

bool is_date_or_instant(const Type& type) { return type.id() == TypeId::kDate || is_instant(type); }

Conversion to_date_time(const Type& from, const Type& to) {
  if (from.is_text()) return {text_to_date_time, kAssignment};
  if (from.is_numeric()) return {number_to_date_time, from.is_real() ? kExplicit : kAssignment};
  if (!is_date_or_instant(from)) return {};
  const bool keeps_all =
      from.id() == TypeId::kDate || (from.is_restricted() && from.parameters()[0] < to.parameters()[0]);
  return {time_to_date_time, keeps_all ? kImplicit : kAssignment};
}

// Empty where the two convert as their unrestricted types do.
std::optional<Conversion> restricted_conversion(const Type& from, const Type& to) {
  if (to.is_enum())
    return from.is_text() || from.is_integer() ? Conversion{cast_to_enum, kAssignment} : Conversion{};
  if (from.is_restricted() && from.unrestricted() == to) return Conversion{copy_argument, kImplicit};
  if (from.is_enum() && to.is_integer()) return Conversion{enum_to_integer, kExplicit};
  if (from.is_uint64() && to.id() == TypeId::kBoolean) return Conversion{uint64_to_boolean, kExplicit};
  if (from.is_uint64() && is_instant(to)) return Conversion{through_bigint, kAssignment};
  if ((from.is_uint64() && to.id() == TypeId::kDate) ||
      (to.is_uint64() && (is_date_or_instant(from) || from.is_enum())))
    return Conversion{through_bigint, kExplicit};
  if (from.id() == TypeId::kBoolean && to.is_unsigned()) return Conversion{through_bigint, kAssignment};
  if (is_instant(to) && to.is_restricted() && from.id() != TypeId::kJson) return to_date_time(from, to);
  if (is_instant(from) && from.is_restricted() && (to.is_integer() || to.id() == TypeId::kFloat64))
    return Conversion{date_time_to_number, kExplicit};
  return std::nullopt;
}

Conversion to_text(const Type& from, const Type& to) {
  const bool to_symbol = to.id() == TypeId::kSymbol;
  if (from.id() == TypeId::kSymbol) {
    return to_symbol ? Conversion{symbol_to_symbol, kAssignment} : Conversion{symbol_to_text, kImplicit};
  }
  if (from.id() == TypeId::kText) return {text_to_symbol, kAssignment};
  if (from.id() == TypeId::kJson && !to_symbol) return {copy_argument, kImplicit};
  return {to_symbol ? print_symbols : print_texts, kAssignment};
}

Conversion from_integer(const Type& from, const Type& to) {
  if (to.is_integer()) {
    return range_of(to).contains(range_of(from)) ? Conversion{copy_argument, kImplicit}
                                                 : Conversion{narrow_integer, kAssignment};
  }
  switch (to.id()) {
    case TypeId::kFloat32: return {integer_to_float, kImplicit};
    case TypeId::kFloat64: return {integer_to_double, kImplicit};
    case TypeId::kTimestamp:
    case TypeId::kTimestampNs: return {narrow_integer, kAssignment};
    case TypeId::kDate: return {narrow_integer, kExplicit};
    case TypeId::kBoolean: return {integer_to_boolean, kExplicit};
    default: return {};
  }
}

Conversion from_real(const Type& to) {
  if (to.is_integer()) return {real_to_integer, kAssignment};
  switch (to.id()) {
    case TypeId::kFloat32: return {double_to_float, kAssignment};
    case TypeId::kFloat64: return {copy_argument, kImplicit};
    case TypeId::kTimestamp: return {real_to_integer, kExplicit};
    default: return {};
  }
}

Conversion from_time(TypeId from, const Type& to) {
  if (to.is_integer()) return {narrow_integer, kExplicit};
  const bool nanos = from == TypeId::kTimestampNs;
  switch (to.id()) {
    case TypeId::kFloat64: return {integer_to_double, kExplicit};
    case TypeId::kTimestamp:
      return nanos ? Conversion{each_row<nanos_to_timestamp>, kAssignment}
                   : Conversion{each_row<date_to_timestamp>, kImplicit};
    case TypeId::kTimestampNs:
      return {from == TypeId::kDate ? each_row<date_to_nanos> : each_row<timestamp_to_nanos>, kImplicit};
    case TypeId::kDate: return {nanos ? each_row<nanos_to_date> : each_row<timestamp_to_date>, kAssignment};
    default: return {};
  }
}

Conversion to_decimal(const Type& from, const Type& to) {
  if (from.is_real()) return {cast_to_decimal, kAssignment};
  const std::optional<Type> exact = exact_type({from});
  if (!exact) return {};
  if (to.is_uint64()) return {cast_to_decimal, from.is_unsigned() ? kImplicit : kAssignment};
  return {cast_to_decimal, wider_decimal(*exact, to) == to ? kImplicit : kAssignment};
}

// By way of its text, or of its JSON.
Status dynamic_to_value(const Call& call) {
  Column texts(call.result.memory(), TypeId::kText);
  const bool is_json = call.result.type().id() == TypeId::kJson;
  std::string text;
  TRY(fill_rows(
      {call.arguments, call.rows, is_json ? call.result : texts, call.environment}, [&](size_t row) {
        text.clear();
        is_json ? append_json(text, call.arguments[0], row) : append_text(text, call.arguments[0], row);
        return keep_text(call.result, text);
      }));
  const Vector printed = texts.vector();
  return is_json ? Status() : parse_texts({{&printed, 1}, call.rows, call.result, call.environment});
}

Conversion from_dynamic(const Type& to) {
  if (to == TypeId::kText) return {dynamic_to_text, kImplicit};
  if (to.is_text()) return to.is_enum() ? Conversion{} : Conversion{print_symbols, kAssignment};
  if (to.id() == TypeId::kFloat64) return {dynamic_to_double, kImplicit};
  return is_instant(to) && to.is_restricted() ? Conversion{} : Conversion{dynamic_to_value, kAssignment};
}

bool is_plain_scalar(const Type& type) {
  return type.is_text() || type.is_numeric() || type.is_decimal() || type.id() == TypeId::kBoolean;
}

Conversion find_conversion(const Type& from, const Type& to);

// It needs what the most demanding of its fields does.
Conversion from_nested(const Type& from, const Type& to) {
  if (to.id() == TypeId::kJson) return {print_texts, kAssignment};
  const std::vector<size_t> sources = match_fields(from, to);
  if (sources.empty()) return {};
  CastContext needs = kImplicit;
  for (size_t i = 0; i < sources.size(); ++i) {
    const Conversion field = sources[i] == kNoField
                                 ? Conversion{all_null, kAssignment}
                                 : find_conversion(from.fields()[sources[i]].type, to.fields()[i].type);
    if (field.kernel == nullptr) return {};
    needs = std::max(needs, field.needs);
  }
  return {nested_to_nested, needs};
}

Conversion find_conversion(const Type& from, const Type& to) {
  if (from.id() == TypeId::kNull) return {all_null, kImplicit};
  if (from == to) return {copy_argument, kImplicit};
  if (to.id() == TypeId::kNull) return {};
  if (to.is_dynamic()) return {to_dynamic, is_plain_scalar(from) ? kImplicit : kAssignment};
  if (from.is_dynamic()) return from_dynamic(to);
  if (const std::optional<Conversion> special = restricted_conversion(from, to)) return *special;
  if (to.is_text()) return to_text(from, to);
  if (from.is_text()) return {parse_texts, kAssignment};
  if (from.id() == TypeId::kJson) return {json_to_value, kAssignment};
  if (from.is_nested()) return from_nested(from, to);
  if (from.is_state() && to.id() == TypeId::kJson) return {print_texts, kAssignment};
  if (from.is_state() && to.id() == TypeId::kBlob) return {copy_argument, kAssignment};
  if (from.id() == TypeId::kBlob && to.is_state()) return {blob_to_state, kAssignment};
  if (const std::optional<CastContext> needs = state_conversion(from, to))
    return {*needs == kImplicit ? copy_argument : blob_to_state, *needs};
  if (can_restate(from, to)) return {restate, kAssignment};
  if (to.is_decimal()) return to_decimal(from, to);
  if (from.is_decimal() && to.is_real()) return {decimal_to_real, kImplicit};
  if (from.is_decimal() && to.is_integer()) return {decimal_to_integer, kAssignment};
  if (from.id() == TypeId::kUuid && to.id() == TypeId::kBlob) return {copy_argument, kAssignment};
  if (from.id() == TypeId::kBlob && to.id() == TypeId::kUuid) return {each_row<blob_to_uuid>, kAssignment};
  if (from.is_integer()) return from_integer(from, to);
  if (from.is_real()) return from_real(to);
  if (is_date_or_instant(from)) return from_time(from.id(), to);
  if (from.id() == TypeId::kBoolean && to.is_numeric()) {
    return {to.is_real() ? boolean_to_real : boolean_to_integer, kExplicit};
  }
  return {};
}

std::optional<Type> wider_type(const Type& a, const Type& b);

// The fields keep the names and the order of the first.
std::optional<Type> wider_nested(const Type& a, const Type& b) {
  const std::vector<size_t> sources = match_fields(b, a);
  if (sources.size() != b.fields().size() || sources.size() != a.fields().size()) return std::nullopt;
  std::vector<Field> fields;
  for (size_t i = 0; i < sources.size(); ++i) {
    const std::optional<Type> type =
        sources[i] == kNoField ? std::nullopt : wider_type(a.fields()[i].type, b.fields()[sources[i]].type);
    if (!type) return std::nullopt;
    fields.push_back({a.fields()[i].name, *type});
  }
  if (a.is_map() && b.is_map())
    return Type::map(fields[0].type.fields()[0].type, fields[0].type.fields()[1].type);
  return a.is_list() ? Type::list(fields[0].type) : Type::structure(std::move(fields));
}

std::optional<Type> wider_type(const Type& a, const Type& b) {
  if (a.is_nested() && b.is_nested()) return wider_nested(a, b);
  if ((a.is_dynamic() && is_plain_scalar(b)) || (b.is_dynamic() && is_plain_scalar(a)))
    return TypeId::kDynamic;
  if (a.is_unsigned() && b.is_unsigned()) return a.id() < b.id() ? b : a;
  if (a.is_decimal() || b.is_decimal()) {
    if (a.is_real() || b.is_real()) return TypeId::kFloat64;
    const std::optional<Type> left = exact_type({a});
    const std::optional<Type> right = exact_type({b});
    if (left && right) return wider_decimal(*left, *right);
  }
  if (a.is_numeric() && b.is_numeric() && a.is_real() != b.is_real()) return TypeId::kFloat64;
  if (find_conversion(a, b).needs == kImplicit) return b;
  if (find_conversion(b, a).needs == kImplicit) return a;
  if (a.is_restricted() || b.is_restricted()) return wider_type(a.unrestricted(), b.unrestricted());
  return std::nullopt;
}

// Whether a UInt64 can stand for it, which is much cheaper than a DECIMAL that holds negative numbers too.
bool fits_uint64(const Argument& argument) {
  if (argument.type.is_unsigned() || argument.type.id() == TypeId::kNull) return true;
  if (argument.constant == nullptr || argument.constant->is_null()) return false;
  if (argument.type.is_integer()) return argument.constant->as_integer() >= 0;
  const std::string_view digits = argument.constant->as_text();
  return (argument.untyped || is_written_real(*argument.constant)) &&
         cast_value(Value::text(digits), Type::unsigned_integer(64)).has_value();
}

}  // namespace

Result<Kernel> bind_cast(const Type& from, const Type& to, CastContext context) {
  const Conversion conversion = find_conversion(from, to);
  if (conversion.kernel != nullptr && conversion.needs <= context) return Kernel(conversion.kernel);
  Error error = fail(ErrorCode::kInvalid, "cannot convert ", from.name(), " to ", to.name());
  if (conversion.kernel == nullptr) return error;
  return std::move(error).with_hint(concat("write CAST(... AS ", to.name(), ")"));
}

Result<Value> cast_value(const Value& value, const Type& to) {
  if (value.type() == to) return value;
  if (to.is_decimal() && is_written_real(value)) {
    Result<Value> exact = cast_value(Value::text(value.as_text()), to);
    if (exact || !to.is_uint64() || exact.error().code() == ErrorCode::kOverflow) return exact;
  }
  TRY_ASSIGN(const Kernel kernel, bind_cast(value.type(), to, kExplicit));
  Memory memory;
  Column result(memory, to);
  Environment environment;
  const Vector argument = value.vector();
  TRY(kernel({{&argument, 1}, 1, result, environment}));
  return Value::at(result.vector(), 0);
}

std::optional<Type> common_type(std::span<const Argument> arguments) {
  if (std::ranges::any_of(arguments, &Type::is_uint64, &Argument::type) &&
      std::ranges::all_of(arguments, fits_uint64))
    return Type::unsigned_integer(64);
  std::optional<Type> common = Type();
  bool any_untyped = false;
  const bool any_decimal = std::ranges::any_of(arguments, &Type::is_decimal, &Argument::type);
  for (const Argument& argument : arguments) {
    const std::optional<Type> exact = any_decimal ? exact_type(argument) : std::nullopt;
    any_untyped = any_untyped || argument.untyped;
    if (argument.untyped && !exact) continue;
    common = wider_type(*common, exact.value_or(argument.type.is_text() ? TypeId::kText : argument.type));
    if (!common) return std::nullopt;
  }
  if (!any_untyped) return common;
  return common->id() == TypeId::kNull ? TypeId::kText : common->unrestricted();
}

}  // namespace freshet
