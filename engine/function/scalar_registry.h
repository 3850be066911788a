// The tables of scalar functions. To add a function, write it in the file of its family and give it a row
// in that file's table; to add another name for one, give it a row among the aliases in scalar.cpp.
#pragma once

#include <array>

#include "function/scalar_kernel.h"

namespace freshet {

// What a parameter takes, or what a result is.
enum class Slot : uint8_t {
  kNone,  // ends the parameters
  kBoolean,
  kInt,
  kBigint,
  kDouble,
  kText,
  kDate,
  kTimestamp,
  kInterval,
  kTimestampNs,
  kUuid,
  kBlob,
  kJson,
  kDynamic,
  kStats1D,
  kStats2D,
  kSketch,
  // These depend on all the arguments that stand in such a slot.
  kInteger,  // the widest of them, and at least INT
  kReal,     // FLOAT if all are, and otherwise DOUBLE
  kCommon,   // their common type
  // These take each argument in its own type, and as a result they leave the type to the implementation;
  // a list's is at first that of the first parameter.
  kDecimal,  // also an integer or a written number, if another argument in this slot is a DECIMAL
  kList,
  kStruct,
  kAny,
};

enum class Arity : uint8_t { kExact, kLastOptional, kLastRepeats, kZeroByDefault };

// A call whose overload is chosen. Its types are filled in, and may still be changed.
struct Binding {
  std::span<const Argument> arguments;
  ZoneCache& zones;
  ScalarFunction& function;
};

// Either a kernel, or a step that looks at the arguments and then sets one.
struct Implementation {
  // NOLINTBEGIN(google-explicit-constructor)
  constexpr Implementation(Status (*function)(const Call&)) : kernel(function) {}
  constexpr Implementation(Status (*function)(const Binding&)) : prepare(function) {}
  // NOLINTEND(google-explicit-constructor)

  Status (*kernel)(const Call&) = nullptr;
  Status (*prepare)(const Binding&) = nullptr;
};

// Of the overloads that fit a call equally well, the first wins.
struct Overload {
  std::string_view name;
  std::array<Slot, 7> parameters;
  Slot result;
  Implementation implementation;
  Arity arity = Arity::kExact;
  Volatility volatility = Volatility::kImmutable;
  // The parameters' names between spaces, if a call may use them.
  std::string_view names = {};  // NOLINT(readability-redundant-member-init): lets tables leave it out
};

std::span<const Overload> arithmetic_functions();
std::span<const Overload> comparison_functions();
std::span<const Overload> math_functions();
std::span<const Overload> text_functions();
std::span<const Overload> pattern_functions();
std::span<const Overload> time_functions();
std::span<const Overload> time_unit_functions();
std::span<const Overload> calendar_functions();
std::span<const Overload> text_format_functions();
std::span<const Overload> regex_functions();
std::span<const Overload> time_bucket_functions();
std::span<const Overload> time_format_functions();
std::span<const Overload> random_functions();
std::span<const Overload> session_functions();
std::span<const Overload> decimal_functions();
std::span<const Overload> nanosecond_functions();
std::span<const Overload> blob_functions();
std::span<const Overload> nested_functions();
std::span<const Overload> json_functions();
std::span<const Overload> state_functions();
std::span<const Overload> combinator_functions();
std::span<const Overload> map_functions();
std::span<const Overload> dynamic_functions();
std::span<const Overload> unsigned_functions();
std::span<const Overload> clickhouse_functions();

// Sets the call up if it is an arithmetic operator between a UInt64 and a whole number.
bool bind_uint64_operator(char symbol, const Binding& binding);

// An argument's value if it is a constant other than NULL; otherwise null.
inline const Value* known_value(const Argument& argument) {
  return argument.constant != nullptr && !argument.constant->is_null() ? argument.constant : nullptr;
}

inline constexpr uint64_t kLongestText = uint64_t{1} << 30U;
[[gnu::cold]] Error text_too_long();

// kOverflow: "integer overflow: the result does not fit in INT".
[[gnu::cold]] Error integer_overflow(const Type& type);

// `value`, if the result's integer type holds it.
inline Result<int64_t> checked_integer(int64_t value, const Column& result) {
  if (result.type().id() == TypeId::kInt32 && !std::in_range<int32_t>(value))
    return integer_overflow(result.type());
  return value;
}

// Runs a kernel that computes in doubles, and rounds what it gives if the result is a FLOAT.
Status with_real_result(const Call& call, Status (*kernel)(const Call&));

template <Status (*Function)(const Call&)>
Status real_result(const Call& call) {
  return with_real_result(call, Function);
}

namespace kernel_detail {

// Holds what a text argument was last parsed to.
template <class Setting>
class LastSetting {
 public:
  explicit LastSetting(ZoneCache& zones) : zones_(&zones) {}

  Status update(std::string_view text) {
    if (setting_ && text == text_) return {};
    TRY_ASSIGN(setting_, Setting::parse(text, *zones_));
    text_ = text;
    return {};
  }

  // Only after update() has succeeded.
  Setting& get() { return *setting_; }

 private:
  ZoneCache* zones_;
  std::string text_;
  std::optional<Setting> setting_;
};

template <auto Function, size_t Position, class Return, class Setting, class... Parameters>
Status with_setting(const Binding& binding, Return (* /*signature*/)(Setting&, Parameters...)) {
  LastSetting<std::remove_const_t<Setting>> last(binding.zones);
  const Value* constant = known_value(binding.arguments[Position]);
  if (constant != nullptr) TRY(last.update(constant->as_text()));
  binding.function.kernel = [last = std::move(last), varies = constant == nullptr](const Call& call) mutable {
    const auto* texts = call.arguments[Position].values<std::string_view>();
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      return fill_rows(call, [&](size_t row) -> Return {
        if (varies) TRY(last.update(texts[row]));
        return Function(last.get(), take<Parameters>(call, Index < Position ? Index : Index + 1, row)...);
      });
    }(std::index_sequence_for<Parameters...>());
  };
  return {};
}

}  // namespace kernel_detail

// Like each_row, for a function whose text argument at `Position` is a unit, a pattern or a zone. The
// function returns a Result, and takes that argument first, as a reference to a class that may hold caches
// and has `static Result<Setting> parse(std::string_view, ZoneCache&)`. A constant is parsed when the call is
// bound.
template <auto Function, size_t Position>
Status with_setting(const Binding& binding) {
  return kernel_detail::with_setting<Function, Position>(binding, Function);
}

}  // namespace freshet
