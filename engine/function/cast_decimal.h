// DECIMAL to and from text and other numbers.
#pragma once

#include "column/decimal.h"
#include "function/scalar_kernel.h"

namespace freshet {

// The fewest places that a quotient or a mean has.
inline constexpr int kQuotientScale = 16;

void append_decimal(std::string& text, const Int256& count, int scale);
// The nearest DOUBLE.
double decimal_to_double(const Int256& count, int scale);

// The narrowest DECIMAL that holds an integer, a DECIMAL or a number written in the statement, exactly.
std::optional<Type> exact_type(const Argument& argument);

// Whether it is a DOUBLE that remembers its digits.
inline bool is_written_real(const Value& value) { return value.type().is_real() && !value.as_text().empty(); }

// Has the digits of both on each side of the point, but for whole digits beyond the limit.
Type wider_decimal(const Type& a, const Type& b);
inline int whole_digits(const Type& decimal) { return decimal.precision() - decimal.scale(); }

// Kernels. The argument of the first is text or any number.
Status cast_to_decimal(const Call& call);
Status decimal_to_integer(const Call& call);
Status decimal_to_real(const Call& call);

// As fill_rows(), for a DECIMAL result. `compute` gives a Result<std::optional<Int256>> that the type holds.
template <class Compute>
Status fill_decimals(const Call& call, Compute compute) {
  const auto fill = [&]<class T>(T) -> Status {
    T* values = add_rows<T>(call);
    TRY_ALLOC(values);
    std::fill_n(values, call.rows, T{});
    return {};
  };
  TRY(call.result.type().layout() == Layout::kInteger ? fill(int64_t{}) : fill(std::string_view{}));
  const Vector result = call.result.vector();
  for (size_t row = 0; row < call.rows; ++row) {
    if (result.is_null(row)) continue;
    TRY_ASSIGN(const std::optional<Int256> count, compute(row));
    if (!count) TRY(set_null(call, row));
    if (count) TRY_ALLOC(set_decimal(call.result, row, *count));
  }
  return {};
}

}  // namespace freshet
