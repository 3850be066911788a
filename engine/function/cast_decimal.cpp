#include "function/cast_decimal.h"

#include <cmath>

#include "function/cast.h"
#include "function/cast_text.h"

namespace freshet {
namespace {

// The digits of a number, on both sides of its written point.
struct WrittenNumber {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;

  int64_t size() const { return static_cast<int64_t>(whole.size() + fraction.size()); }
  // The number of digits before the true point.
  int64_t point() const { return static_cast<int64_t>(whole.size()) + exponent; }

  int digit(int64_t index) const {
    if (index < 0 || index >= size()) return 0;
    const auto at = static_cast<size_t>(index);
    return (at < whole.size() ? whole[at] : fraction[at - whole.size()]) - '0';
  }

  int64_t leading_zeros() const {
    int64_t count = 0;
    while (count < size() && digit(count) == 0) ++count;
    return count;
  }
};

std::string_view take_digit_run(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_minus(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<WrittenNumber> scan_number(std::string_view text) {
  constexpr int64_t kHugeExponent = int64_t{1} << 40;
  WrittenNumber number;
  text = trim(text);
  number.negative = take_minus(text);
  number.whole = take_digit_run(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    number.fraction = take_digit_run(text);
  }
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool negative = take_minus(text);
    const std::string_view digits = take_digit_run(text);
    if (digits.empty()) return std::nullopt;
    for (const char c : digits) number.exponent = std::min((number.exponent * 10) + (c - '0'), kHugeExponent);
    if (negative) number.exponent = -number.exponent;
  }
  if (!text.empty() || number.size() == 0) return std::nullopt;
  return number;
}

std::optional<Type> written_type(std::string_view text) {
  const std::optional<WrittenNumber> number = scan_number(text);
  if (!number) return std::nullopt;
  const int64_t scale = std::max<int64_t>(number->size() - number->point(), 0);
  const int64_t digits = std::max<int64_t>(number->point() - number->leading_zeros(), 0) + scale;
  if (digits > kMostDecimalDigits) return std::nullopt;
  return Type::decimal(std::max(static_cast<int>(digits), 1), static_cast<int>(scale));
}

Status widen_narrow_decimals(const Call& call, int places) {
  const uint64_t factor = Int256::power_of_ten(places).words()[0];
  return map_values<uint64_t>(call, [factor](uint64_t count) { return count * factor; });
}

Status integer_to_uint64(const Call& call) {
  const auto* values = call.arguments[0].values<int64_t>();
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    if (values[row] < 0) return row_does_not_fit(call, row);
    return hold_uint64(static_cast<uint64_t>(values[row]));
  });
}

// It rounds as it does to other integers.
Status real_to_uint64(const Call& call) {
  const auto* values = call.arguments[0].values<double>();
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    const double whole = std::nearbyint(values[row]);
    if (whole >= 0 && whole < 0x1p64) return hold_uint64(static_cast<uint64_t>(whole));
    return row_does_not_fit(call, row);
  });
}

Status uint64_to_integer(const Call& call) {
  const auto most = static_cast<uint64_t>(range_of(call.result.type()).most);
  const auto* held = call.arguments[0].values<int64_t>();
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    if (uint64_in(held[row]) > most) return row_does_not_fit(call, row);
    return static_cast<int64_t>(uint64_in(held[row]));
  });
}

// Rounds to the type's scale.
Result<Int256> parse_decimal(std::string_view text, const Type& type) {
  const std::optional<WrittenNumber> number = scan_number(text);
  if (!number) return malformed(text, type);
  const int64_t first = number->leading_zeros();
  if (first == number->size()) return Int256();
  const int64_t end = number->point() + type.scale();
  if (end - first > type.precision()) return does_not_fit(text, type);
  Int256 count;
  for (int64_t at = first; at < end;) {
    int64_t piece = 0;
    int digits = 0;
    for (; digits < kNarrowDecimalDigits && at < end; ++digits) piece = (piece * 10) + number->digit(at++);
    count = count == 0 ? Int256(piece) : (count * Int256::power_of_ten(digits)) + piece;
  }
  if (number->digit(end) >= 5) count = count + 1;
  if (number->negative) count = -count;
  if (!holds_count(type, count)) return does_not_fit(text, type);
  return count;
}

}  // namespace

void append_decimal(std::string& text, const Int256& count, int scale) {
  const auto places = static_cast<size_t>(scale);
  const std::string digits = count.digits();
  if (count.is_negative()) text.push_back('-');
  if (digits.size() <= places) text.append(places + 1 - digits.size(), '0');
  text.append(digits);
  if (places != 0) text.insert(text.size() - places, 1, '.');
}

double decimal_to_double(const Int256& count, int scale) {
  // Two exact doubles divide with one rounding.
  constexpr int kExactDigits = 15;
  if (scale <= kNarrowDecimalDigits && has_digits(count, kExactDigits)) {
    return static_cast<double>(static_cast<int64_t>(count.words()[0])) /
           static_cast<double>(Int256::power_of_ten(scale).words()[0]);
  }
  std::string text;
  append_decimal(text, count, scale);
  return parse_real(text, TypeId::kFloat64).value_or(0);
}

std::optional<Type> exact_type(const Argument& argument) {
  const Type& type = argument.type;
  if (type.is_decimal()) return type;
  const Value* constant =
      argument.constant != nullptr && !argument.constant->is_null() ? argument.constant : nullptr;
  if (type.is_integer())
    return written_type(concat(constant != nullptr ? constant->as_integer() : range_of(type).most));
  if (constant == nullptr || !(argument.untyped || is_written_real(*constant))) return std::nullopt;
  return written_type(constant->as_text());
}

Type wider_decimal(const Type& a, const Type& b) {
  const int scale = std::max(a.scale(), b.scale());
  return Type::decimal(std::min(std::max(whole_digits(a), whole_digits(b)) + scale, kMostDecimalDigits),
                       scale);
}

Status cast_to_decimal(const Call& call) {
  const Vector& input = call.arguments[0];
  const Type& from = *input.type;
  const Type& to = call.result.type();
  const int places = to.scale() - scale_of(from);
  if (to.is_uint64() && from.is_numeric())
    return from.is_real() ? real_to_uint64(call) : integer_to_uint64(call);
  if (from.is_decimal() && to.layout() == Layout::kInteger && !to.is_uint64() && places >= 0 &&
      whole_digits(from) <= whole_digits(to))
    return widen_narrow_decimals(call, places);
  std::string printed;
  return fill_decimals(call, [&](size_t row) -> Result<std::optional<Int256>> {
    if (from.is_decimal() || from.is_integer()) {
      const std::optional<Int256> count = shift_decimal(decimal_at(input, row), places);
      if (count && holds_count(to, *count)) return count;
      return row_does_not_fit(call, row);
    }
    if (to.is_uint64() && input.text(row).find_first_of(".eE") != std::string_view::npos)
      return malformed(input.text(row), to);
    // A DOUBLE stands for the shortest digits that give it.
    printed.clear();
    if (!from.is_text()) append_text(printed, input, row);
    TRY_ASSIGN(const Int256 count, parse_decimal(from.is_text() ? input.text(row) : printed, to));
    return count;
  });
}

Status decimal_to_integer(const Call& call) {
  const Vector& input = call.arguments[0];
  if (input.type->is_uint64()) return uint64_to_integer(call);
  const IntegerRange range = range_of(call.result.type());
  const Int256& unit = Int256::power_of_ten(input.type->scale());
  return fill_rows(call, [&](size_t row) -> Result<int64_t> {
    const std::optional<int64_t> whole = divide_rounded(decimal_at(input, row), unit).to_int64();
    if (whole && range.contains(*whole)) return *whole;
    return row_does_not_fit(call, row);
  });
}

Status decimal_to_real(const Call& call) {
  const Vector& input = call.arguments[0];
  const int scale = input.type->scale();
  if (input.type->is_uint64() && call.result.type().id() == TypeId::kFloat64)
    return map_values<int64_t>(call, [](int64_t held) { return static_cast<double>(uint64_in(held)); });
  if (call.result.type().id() == TypeId::kFloat64)
    return fill_rows(call, [&](size_t row) { return decimal_to_double(decimal_at(input, row), scale); });
  std::string text;
  return fill_rows(call, [&](size_t row) {
    text.clear();
    append_decimal(text, decimal_at(input, row), scale);
    return parse_real(text, TypeId::kFloat32);
  });
}

}  // namespace freshet
