// Comparisons, and the functions that choose by them. All agree with column/compare.h.
#include <algorithm>
#include <cmath>
#include <functional>

#include "base/simd.h"
#include "column/compare.h"
#include "column/dictionary.h"
#include "function/cast_decimal.h"
#include "function/scalar_registry.h"

namespace freshet {
namespace {

// Each of the six operators is = or <, perhaps with its operands swapped, perhaps negated.
struct Comparison {
  bool ordering;
  bool swapped;
  bool negated;
};

constexpr Comparison kEqual = {.ordering = false, .swapped = false, .negated = false};
constexpr Comparison kNotEqual = {.ordering = false, .swapped = false, .negated = true};
constexpr Comparison kLess = {.ordering = true, .swapped = false, .negated = false};
constexpr Comparison kLessOrEqual = {.ordering = true, .swapped = true, .negated = true};
constexpr Comparison kGreater = {.ordering = true, .swapped = true, .negated = false};
constexpr Comparison kGreaterOrEqual = {.ordering = true, .swapped = false, .negated = true};

// Exact, though a double cannot hold every BIGINT.
int compare_mixed(int64_t a, double b) {
  const auto rounded = static_cast<double>(a);
  if (rounded != b) return compare(rounded, b);
  return b >= 0x1p63 ? -1 : compare(a, static_cast<int64_t>(b));
}

template <class T>
bool equal(const T& a, const T& b) {
  return a == b;
}
bool equal(double a, double b) { return (flag(a == b) | (flag(std::isnan(a)) & flag(std::isnan(b)))) != 0; }
bool equal(int64_t a, double b) { return compare_mixed(a, b) == 0; }
bool equal(double a, int64_t b) { return compare_mixed(b, a) == 0; }
bool equal(const Interval& a, const Interval& b) { return compare(a, b) == 0; }

template <class T>
bool less(const T& a, const T& b) {
  return a < b;
}
// Without a branch, which a filter would often mispredict.
bool less(double a, double b) { return (flag(a >= b) | flag(std::isnan(a))) == 0; }
bool less(int64_t a, double b) { return compare_mixed(a, b) < 0; }
bool less(double a, int64_t b) { return compare_mixed(b, a) > 0; }
bool less(const Interval& a, const Interval& b) { return compare(a, b) < 0; }

// `adjust` is applied to both operands.
template <class A, class B, class Adjust = std::identity>
void compare_rows(Comparison how, const Vector& left, const Vector& right, std::span<uint8_t> out,
                  Adjust adjust = {}) {
  const A* a = left.values<A>();
  const B* b = right.values<B>();
  const auto loop = [=, negated = flag(how.negated)] {
    if (how.ordering) {
      for (size_t row = 0; row < out.size(); ++row)
        out[row] = static_cast<uint8_t>(flag(less(adjust(a[row]), adjust(b[row]))) ^ negated);
    } else {
      for (size_t row = 0; row < out.size(); ++row)
        out[row] = static_cast<uint8_t>(flag(equal(adjust(a[row]), adjust(b[row]))) ^ negated);
    }
  };
  if constexpr (std::is_same_v<A, B> && std::is_arithmetic_v<A>) {
    vectorised(loop);
  } else {
    loop();
  }
}

// For two types that have no common one within 38 digits.
void compare_decimals(Comparison how, const Vector& left, const Vector& right, std::span<uint8_t> out) {
  const Int256& left_unit = Int256::power_of_ten(left.type->scale());
  const Int256& right_unit = Int256::power_of_ten(right.type->scale());
  for (size_t row = 0; row < out.size(); ++row) {
    const Int256 a = decimal_at(left, row) * right_unit;
    const Int256 b = decimal_at(right, row) * left_unit;
    out[row] = (how.ordering ? a < b : a == b) != how.negated;
  }
}

struct CompareValues {
  Comparison how;
  bool as_floats;

  Status operator()(const Call& call) const {
    auto* first = add_rows<uint8_t>(call);
    TRY_ALLOC(first);
    const std::span<uint8_t> out(first, call.rows);
    const Vector& left = call.arguments[how.swapped ? 1 : 0];
    const Vector& right = call.arguments[how.swapped ? 0 : 1];
    const Layout layout = left.type->layout();
    if (as_floats) {
      compare_rows<double, double>(how, left, right, out, [](double value) { return round_to_float(value); });
    } else if (left.type->is_decimal() && *left.type != *right.type) {
      compare_decimals(how, left, right, out);
    } else if (layout == right.type->layout()) {
      visit_layout(layout, [&]<class T>(T) { compare_rows<T, T>(how, left, right, out); });
    } else if (layout == Layout::kInteger) {
      compare_rows<int64_t, double>(how, left, right, out);
    } else {
      compare_rows<double, int64_t>(how, left, right, out);
    }
    return {};
  }
};

// Compares a SYMBOL with a constant by code. Readers may not search a dictionary, so the code is learnt
// from a matching row.
class CompareSymbol {
 public:
  CompareSymbol(size_t position, std::string_view text, bool negated)
      : position_(position), text_(text), negated_(negated) {}

  Status operator()(const Call& call) {
    auto* out = add_rows<uint8_t>(call);
    TRY_ALLOC(out);
    const Vector& symbols = call.arguments[position_];
    const std::span<const uint32_t> codes(symbols.values<uint32_t>(), call.rows);
    const bool present = find_code(symbols.type->dictionary(), codes);
    const uint32_t wanted = present ? code_ : UINT32_MAX;
    const bool negated = negated_;
    for (size_t row = 0; row < codes.size(); ++row) out[row] = (codes[row] == wanted) != negated;
    return {};
  }

 private:
  // A rejected statement takes its codes back, so the remembered one counts only if these rows hold it
  // and it still means the same.
  bool find_code(const Dictionary& dictionary, std::span<const uint32_t> codes) {
    const auto matches = [&](uint32_t code) {
      return code != Dictionary::kNullCode && dictionary.text(code) == text_;
    };
    if (code_ != Dictionary::kNullCode && std::ranges::find(codes, code_) != codes.end() && matches(code_))
      return true;
    const auto found = std::ranges::find_if(codes, matches);
    if (found != codes.end()) code_ = *found;
    return found != codes.end();
  }

  size_t position_;
  std::string text_;
  bool negated_;
  uint32_t code_ = Dictionary::kNullCode;
};

bool may_lose_digits(const Argument& argument) {
  constexpr int64_t kExactInDouble = int64_t{1} << 53;
  if (argument.type.id() != TypeId::kInt64) return false;
  const Value* constant = known_value(argument);
  return constant == nullptr || constant->as_integer() > kExactInDouble ||
         constant->as_integer() < -kExactInDouble;
}

// Whether a constant such as 0.1 means the FLOAT nearest to it, rather than being beyond FLOAT's range.
bool reads_as_float(const Argument& argument) {
  const Value* constant = known_value(argument);
  return constant != nullptr && constant->type().is_real() &&
         std::isnormal(static_cast<float>(constant->as_real()));
}

CompareValues prepare_values(const Binding& binding, Comparison how) {
  CompareValues kernel = {.how = how, .as_floats = false};
  for (size_t i = 0; i < 2; ++i) {
    const Argument& argument = binding.arguments[i];
    Type& parameter = binding.function.parameters[i];
    if (parameter.is_decimal()) {
      const Type own = exact_type(argument).value_or(parameter);
      if (whole_digits(own) > whole_digits(parameter)) parameter = own;
    } else if (may_lose_digits(argument)) {
      parameter = argument.type;
    }
    if (argument.type.id() == TypeId::kFloat32 && reads_as_float(binding.arguments[1 - i]))
      kernel.as_floats = true;
  }
  return kernel;
}

Status prepare_comparison(const Binding& binding, Comparison how) {
  for (size_t i = 0; i < 2 && !how.ordering; ++i) {
    const Value* other = known_value(binding.arguments[1 - i]);
    if (binding.arguments[i].type.id() != TypeId::kSymbol || other == nullptr) continue;
    binding.function.parameters[i] = binding.arguments[i].type;
    binding.function.kernel = CompareSymbol(i, other->as_text(), how.negated);
    return {};
  }
  binding.function.kernel = prepare_values(binding, how);
  return {};
}

template <Comparison How>
Status comparison(const Binding& binding) {
  return prepare_comparison(binding, How);
}

Status null_if(const Binding& binding) {
  ScalarFunction& function = binding.function;
  const CompareValues compare_values = prepare_values(binding, kEqual);
  function.result = function.parameters[0];
  function.kernel = [compare_values](const Call& call) -> Status {
    Column same(call.result.memory(), TypeId::kBoolean);
    TRY(compare_values({call.arguments, call.rows, same, call.environment}));
    TRY(copy_argument({call.arguments.first(1), call.rows, call.result, call.environment}));
    const Vector flags = same.vector();
    for (size_t row = 0; row < call.rows; ++row) {
      if (!flags.is_null(row) && flags.values<uint8_t>()[row] != 0) TRY(set_null(call, row));
    }
    return {};
  };
  return {};
}

// As in PostgreSQL, NULLs are passed over.
Status choose_extreme(const Call& call, bool greatest) {
  return visit_layout(call.result.type().layout(), [&]<class T>(T) -> Status {
    T* out = call.result.extend<T>(call.rows);
    TRY_ALLOC(out);
    for (size_t row = 0; row < call.rows; ++row) {
      const T* best = nullptr;
      for (const Vector& argument : call.arguments) {
        const T* value = argument.values<T>() + row;
        if (argument.is_null(row)) continue;
        if (best == nullptr || (greatest ? less(*best, *value) : less(*value, *best))) best = value;
      }
      out[row] = best == nullptr ? T{} : *best;
      if (best == nullptr) TRY(set_null(call, row));
    }
    return {};
  });
}

Status greatest(const Call& call) { return choose_extreme(call, true); }
Status least(const Call& call) { return choose_extreme(call, false); }

using enum Slot;

constexpr auto kCompareOverloads = std::to_array<Overload>({
    {"=", {kCommon, kCommon}, kBoolean, comparison<kEqual>},
    {"<>", {kCommon, kCommon}, kBoolean, comparison<kNotEqual>},
    {"<", {kCommon, kCommon}, kBoolean, comparison<kLess>},
    {"<=", {kCommon, kCommon}, kBoolean, comparison<kLessOrEqual>},
    {">", {kCommon, kCommon}, kBoolean, comparison<kGreater>},
    {">=", {kCommon, kCommon}, kBoolean, comparison<kGreaterOrEqual>},
    {"nullif", {kCommon, kCommon}, kCommon, null_if},
    {"greatest", {kCommon}, kCommon, greatest, Arity::kLastRepeats},
    {"least", {kCommon}, kCommon, least, Arity::kLastRepeats},
});

}  // namespace

std::span<const Overload> comparison_functions() { return kCompareOverloads; }

}  // namespace freshet
