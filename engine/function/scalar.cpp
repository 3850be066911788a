// Chooses among the overloads of a scalar function.
#include "function/scalar.h"

#include <algorithm>

#include "function/cast.h"
#include "function/cast_decimal.h"
#include "function/named_arguments.h"
#include "function/scalar_registry.h"
#include "function/state_types.h"

namespace freshet {
namespace {

struct Alias {
  std::string_view alias;
  std::string_view name;
};

// clang-format off
constexpr auto kAliases = std::to_array<Alias>({
    // PostgreSQL and standard SQL
    {"!=", "<>"}, {"mod", "%"}, {"power", "^"}, {"pow", "^"}, {"ceiling", "ceil"},
    {"char_length", "length"}, {"character_length", "length"}, {"substr", "substring"}, {"btrim", "trim"},
    {"extract", "date_part"}, {"current_timestamp", "now"}, {"localtimestamp", "now"},
    {"statement_timestamp", "now"}, {"transaction_timestamp", "now"}, {"pg_typeof", "typeof"},
    {"session_user", "current_user"}, {"currentuser", "current_user"},
    {"date_bin", "time_bucket"}, {"make_timestamptz", "make_timestamp"},
    {"jsonb_array_length", "json_array_length"}, {"jsonb_typeof", "json_typeof"}, {"to_jsonb", "to_json"},
    {"jsonb_extract_path", "json_extract_path"}, {"jsonb_extract_path_text", "json_extract_path_text"},
    {"jsonb_array_elements", "json_array_elements"}, {"jsonb_array_elements_text", "json_array_elements_text"},
    {"json_build_object", "json_object"}, {"jsonb_build_object", "json_object"}, {"row_to_json", "to_json"},
    {"json_build_array", "json_array"}, {"jsonb_build_array", "json_array"},
    // DuckDB
    {"str_split", "string_split"},
    {"json_extract", "->"}, {"json_extract_string", "->>"}, {"list_value", "array"}, {"list_extract", "[]"},
    {"list_slice", "array_slice"}, {"list_concat", "array_cat"}, {"array_concat", "array_cat"},
    {"list_append", "array_append"}, {"list_prepend", "array_prepend"}, {"list_contains", "array_contains"},
    {"list_position", "array_position"}, {"list_sort", "array_sort"}, {"list_reverse", "array_reverse"},
    {"hex", "to_hex"}, {"unhex", "from_hex"}, {"uuid", "gen_random_uuid"},
    // QuestDB
    {"rnd_uuid4", "gen_random_uuid"}, {"dim_length", "array_length"},
    {"sysdate", "now"}, {"systimestamp", "now"}, {"to_lowercase", "lower"}, {"to_uppercase", "upper"},
    {"length_bytes", "octet_length"}, {"is_finite", "isfinite"}, {"rnd_symbol", "rnd_str"}, {"rnd_varchar", "rnd_str"},
    // ClickHouse
    {"startswith", "starts_with"}, {"endswith", "ends_with"}, {"lengthutf8", "length"}, {"lowerutf8", "lower"},
    {"upperutf8", "upper"}, {"leftpad", "lpad"}, {"rightpad", "rpad"}, {"today", "current_date"},
    {"tuple", "row"}, {"concatwithseparator", "concat_ws"}, {"datetrunc", "date_trunc"}, {"date_diff", "datediff"},
    {"date_add", "dateadd"}, {"totypename", "typeof"}, {"has", "array_contains"}, {"generateuuidv4", "gen_random_uuid"},
    // ksqlDB
    {"split", "string_split"}, {"slice", "array_slice"}, {"mapkeys", "map_keys"}, {"mapvalues", "map_values"},
    {"len", "length"}, {"lcase", "lower"}, {"ucase", "upper"}, {"instr", "strpos"}, {"extractjsonfield", "->>"},
});
// clang-format on

constexpr std::array kFamilies = {
    arithmetic_functions,  comparison_functions,  math_functions,      text_functions,
    pattern_functions,     time_functions,        time_unit_functions, time_format_functions,
    random_functions,      time_bucket_functions, decimal_functions,   nanosecond_functions,
    blob_functions,        nested_functions,      json_functions,      calendar_functions,
    text_format_functions, regex_functions,       state_functions,     combinator_functions,
    unsigned_functions,    clickhouse_functions,  map_functions,       dynamic_functions,
    session_functions};

// What passing an argument costs. The overload with the least sum wins.
constexpr int kConverted = 1;
constexpr int kMadeReal = 2;
constexpr int kCoarsened = 2;
constexpr int kPrinted = 1;
constexpr int kNarrowed = 10;
constexpr int kMalformed = 100;  // chosen only so that the cast can say what is wrong

// An overload, tried on the arguments of a call.
class Candidate {
 public:
  Candidate(const Overload& overload, std::span<const Argument> arguments)
      : overload_(&overload),
        arguments_(arguments),
        declared_(static_cast<size_t>(std::ranges::find(overload.parameters, Slot::kNone) -
                                      overload.parameters.begin())) {}

  // Empty if the arguments do not fit.
  std::optional<int> match(ScalarFunction& function) {
    if (!arity_fits() || !resolve_slots()) return std::nullopt;
    int total = 0;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const Argument& argument = arguments_[i];
      const Type parameter = parameter_for(argument, slot_at(i));
      const std::optional<int> cost = is_open(argument) ? open_cost(argument, slot_at(i), parameter)
                                                        : typed_cost(argument.type, slot_at(i), parameter);
      if (!cost) return std::nullopt;
      total += *cost;
      function.parameters.push_back(parameter);
    }
    function.result = overload_->result == Slot::kList && !arguments_.empty() ? function.parameters[0]
                                                                              : type_of(overload_->result);
    function.volatility = overload_->volatility;
    return total;
  }

 private:
  Slot slot_at(size_t index) const { return overload_->parameters[std::min(index, declared_ - 1)]; }

  bool arity_fits() const {
    switch (overload_->arity) {
      case Arity::kLastOptional: return arguments_.size() == declared_ || arguments_.size() + 1 == declared_;
      case Arity::kLastRepeats: return arguments_.size() >= declared_;
      case Arity::kZeroByDefault: return arguments_.size() <= declared_;
      case Arity::kExact: break;
    }
    return arguments_.size() == declared_;
  }

  std::optional<Type> common_type_in(Slot slot) const {
    std::vector<Argument> members;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (slot_at(i) == slot) members.push_back(arguments_[i]);
    }
    return common_type(members);
  }

  bool resolve_slots() {
    const std::optional<Type> integers = common_type_in(Slot::kInteger);
    const std::optional<Type> reals = common_type_in(Slot::kReal);
    const std::optional<Type> common = common_type_in(Slot::kCommon);
    if (!integers || !reals || !common || !resolve_decimals()) return false;
    const bool any_unsigned = std::ranges::any_of(arguments_, &Type::is_unsigned, &Argument::type);
    if (integers->is_integer() && !any_unsigned) integer_ = std::max(integers->id(), TypeId::kInt32);
    if (reals->is_real()) real_ = reals->id();
    if (common->id() != TypeId::kNull) common_ = *common;
    return true;
  }

  bool resolve_decimals() {
    bool wanted = false;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (slot_at(i) != Slot::kDecimal) continue;
      wanted = true;
      if (arguments_[i].type.is_decimal()) decimal_ = arguments_[i].type;
    }
    // Beside a UInt64, a number such as 0.5 is a DOUBLE, as it is beside other integers.
    const auto is_fraction = [](const Argument& argument) {
      return argument.type.is_real() && exact_type(argument).value_or(Type::decimal(1, 1)).scale() != 0;
    };
    if (decimal_.is_uint64() && std::ranges::any_of(arguments_, is_fraction)) return false;
    if (!wanted || !decimal_.is_decimal()) return !wanted;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (slot_at(i) == Slot::kDecimal && !is_open(arguments_[i]) && !exact_type(arguments_[i])) return false;
    }
    return true;
  }

  Type type_of(Slot slot) const {
    switch (slot) {
      case Slot::kTimestampNs: return TypeId::kTimestampNs;
      case Slot::kUuid: return TypeId::kUuid;
      case Slot::kBlob: return TypeId::kBlob;
      case Slot::kJson: return TypeId::kJson;
      case Slot::kDynamic: return TypeId::kDynamic;
      case Slot::kStats1D: return state_type(StateKind::kStats1D);
      case Slot::kStats2D: return state_type(StateKind::kStats2D);
      case Slot::kSketch: return state_type(StateKind::kSketch);
      case Slot::kBoolean: return TypeId::kBoolean;
      case Slot::kInt: return TypeId::kInt32;
      case Slot::kBigint: return TypeId::kInt64;
      case Slot::kDouble: return TypeId::kFloat64;
      case Slot::kDate: return TypeId::kDate;
      case Slot::kTimestamp: return TypeId::kTimestamp;
      case Slot::kInterval: return TypeId::kInterval;
      case Slot::kInteger: return integer_;
      case Slot::kReal: return real_;
      case Slot::kCommon: return common_;
      default: return TypeId::kText;
    }
  }

  // A narrower number of the same layout is passed as it is, which spares the caller a copy.
  Type parameter_for(const Argument& argument, Slot slot) const {
    const Type& given = argument.type;
    if (slot == Slot::kAny && !argument.untyped && !given.is_text()) return given;
    if (slot == Slot::kDecimal) return exact_type(argument).value_or(decimal_);
    if (slot == Slot::kList)
      return given.is_list() ? given : Type::list(argument.untyped ? TypeId::kText : TypeId::kNull);
    if (slot == Slot::kStruct) return given;
    Type wanted = type_of(slot);
    const bool widens = given.is_numeric() && wanted.is_numeric() && given.layout() == wanted.layout() &&
                        given.id() <= wanted.id();
    return (widens || given.unrestricted() == wanted) && !argument.untyped ? given : wanted;
  }

  static std::optional<int> typed_cost(const Type& given, Slot slot, const Type& parameter) {
    if (slot == Slot::kStruct && given.id() != TypeId::kStruct) return std::nullopt;
    // An overload for the type itself is better than one that prints it.
    if (slot == Slot::kAny && given.layout() == Layout::kText && !given.is_text()) return kPrinted;
    if (given == parameter || (given.is_text() && parameter.is_text())) return 0;
    if (given.is_dynamic() && parameter.is_integer()) return kNarrowed;
    if (parameter.is_dynamic() && slot == Slot::kDynamic) return kConverted;
    if ((given.is_integer() || given.is_decimal()) && parameter.is_real()) return kMadeReal;
    if (given.id() == TypeId::kTimestampNs && parameter.id() == TypeId::kTimestamp) return kCoarsened;
    if (slot == Slot::kDecimal) return 0;
    if (given.is_uint64() && parameter.is_integer()) return kConverted;
    if (slot == Slot::kCommon || bind_cast(given, parameter, CastContext::kImplicit)) return kConverted;
    return std::nullopt;
  }

  // An untyped argument is best taken as text or as another argument's type, provided it reads as one.
  std::optional<int> open_cost(const Argument& argument, Slot slot, const Type& parameter) const {
    const Value* constant = known_value(argument);
    if (constant != nullptr && !cast_value(*constant, slot == Slot::kInteger ? TypeId::kInt64 : parameter))
      return kMalformed;
    const bool natural = parameter.is_text() || slot == Slot::kDecimal || slot == Slot::kAny ||
                         std::ranges::any_of(arguments_, [&](const Argument& other) {
                           return !is_open(other) && (other.type.unrestricted() == parameter ||
                                                      (other.type.is_integer() && parameter.is_integer()));
                         });
    return natural ? 0 : kConverted;
  }

  const Overload* overload_;
  std::span<const Argument> arguments_;
  size_t declared_;
  TypeId integer_ = TypeId::kInt64;
  TypeId real_ = TypeId::kFloat64;
  Type common_ = TypeId::kText;
  Type decimal_;
};

std::vector<const Overload*> overloads_named(std::string_view name) {
  for (const Alias& alias : kAliases) {
    if (alias.alias == name) name = alias.name;
  }
  std::vector<const Overload*> found;
  for (const auto family : kFamilies) {
    for (const Overload& overload : family()) {
      if (overload.name == name) found.push_back(&overload);
    }
  }
  return found;
}

std::string describe(const Overload& overload) {
  static constexpr auto kSlotNames = std::to_array<std::string_view>({"",
                                                                      "BOOLEAN",
                                                                      "INT",
                                                                      "integer",
                                                                      "number",
                                                                      "TEXT",
                                                                      "DATE",
                                                                      "TIMESTAMP",
                                                                      "INTERVAL",
                                                                      "TIMESTAMP_NS",
                                                                      "UUID",
                                                                      "BLOB",
                                                                      "JSON",
                                                                      "DYNAMIC",
                                                                      "STATSSUMMARY1D",
                                                                      "STATSSUMMARY2D",
                                                                      "UDDSKETCH",
                                                                      "integer",
                                                                      "number",
                                                                      "value",
                                                                      "DECIMAL",
                                                                      "array",
                                                                      "struct",
                                                                      "value"});
  static_assert(kSlotNames.size() == static_cast<size_t>(Slot::kAny) + 1);
  std::string text;
  for (const Slot slot : overload.parameters) {
    if (slot != Slot::kNone) text += concat(text.empty() ? "" : ", ", kSlotNames[static_cast<size_t>(slot)]);
  }
  if (overload.arity == Arity::kZeroByDefault) return concat("(", text, "), each 0 by default");
  if (overload.arity != Arity::kExact) text += overload.arity == Arity::kLastRepeats ? ", ..." : " if wanted";
  return concat("(", text, ")");
}

Error wrong_arguments(std::string_view name, std::span<const Argument> arguments,
                      std::span<const Overload* const> overloads) {
  std::string given;
  for (const Argument& argument : arguments) given += concat(given.empty() ? "" : ", ", argument.type.name());
  std::string taken;
  for (const Overload* overload : overloads)
    taken += concat(taken.empty() ? "it takes " : " or ", describe(*overload));
  if (overloads.front()->parameters[0] == Slot::kCommon) taken += " of one type; add a CAST";
  const bool is_word = name.front() >= 'a' && name.front() <= 'z';
  return fail(ErrorCode::kInvalid, is_word ? "function " : "operator ", name, " does not take (", given, ")")
      .with_hint(std::move(taken));
}

std::vector<Argument> placed(std::span<const Argument> arguments, std::span<const size_t> places) {
  std::vector<Argument> result;
  result.reserve(places.size());
  for (const size_t place : places)
    result.push_back(place == kOmittedArgument ? Argument{TypeId::kInt32} : arguments[place]);
  return result;
}

}  // namespace

Result<ScalarFunction> bind_scalar(std::string_view name, std::span<const Argument> arguments,
                                   ZoneCache& zones, std::span<const std::string_view> names) {
  const std::vector<const Overload*> overloads = overloads_named(name);
  if (overloads.empty()) return fail(ErrorCode::kNotFound, "unknown function ", excerpt(name));
  if (!names.empty()) TRY(check_argument_names(name, overloads, names));

  const Overload* best = nullptr;
  int best_cost = 0;
  ScalarFunction function;
  for (const Overload* overload : overloads) {
    ScalarFunction tried;
    if (!names.empty()) {
      tried.places = place_arguments(*overload, names).value_or(std::vector<size_t>());
      if (tried.places.empty()) continue;
    }
    const std::optional<int> cost =
        Candidate(*overload, names.empty() ? arguments : placed(arguments, tried.places)).match(tried);
    if (!cost || (best != nullptr && *cost >= best_cost)) continue;
    best = overload;
    best_cost = *cost;
    function = std::move(tried);
  }
  if (best == nullptr) return wrong_arguments(name, arguments, overloads);

  if (best->implementation.prepare != nullptr) {
    TRY(best->implementation.prepare(
        {names.empty() ? arguments : placed(arguments, function.places), zones, function}));
  } else {
    function.kernel = best->implementation.kernel;
  }
  return function;
}

bool is_scalar(std::string_view name) { return !overloads_named(name).empty(); }

std::vector<std::string_view> scalar_names() {
  std::vector<std::string_view> names;
  for (const auto family : kFamilies) {
    for (const Overload& overload : family()) {
      if (std::ranges::count(names, overload.name) == 0) names.push_back(overload.name);
    }
  }
  for (const Alias& alias : kAliases) names.push_back(alias.alias);
  return names;
}

}  // namespace freshet
