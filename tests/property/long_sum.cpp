#include "long_sum.h"

#include <bit>
#include <cmath>

namespace property {
namespace {

constexpr int64_t kBase = int64_t{1} << 32;
// The lowest digit counts units of 2^-kPoint: two digits below the smallest double's.
constexpr int kPoint = 36 * 32;

// Leaves every digit in [0, kBase), except the last, which has the sign.
template <class Digits>
void carry(Digits& digits) {
  for (size_t i = 0; i + 1 < digits.size(); ++i) {
    digits[i + 1] += digits[i] >> 32;
    digits[i] &= kBase - 1;
  }
}

}  // namespace

void LongSum::add(double term) {
  if (!std::isfinite(term)) {
    special_ += term;
  } else if (term != 0) {
    int place = (std::ilogb(term) + kPoint) / 32;
    for (double rest = std::ldexp(term, kPoint - place * 32); rest != 0; --place) {
      const auto digit = static_cast<int64_t>(rest);
      digits_[static_cast<size_t>(place)] += digit;
      rest = (rest - static_cast<double>(digit)) * kBase;
    }
  }
}

void LongSum::add(int64_t term) {
  digits_[kPoint / 32] += term % kBase;
  digits_[kPoint / 32 + 1] += term / kBase;
}

double LongSum::divided_by(double divisor) const {
  if (special_ != 0) return special_;
  auto digits = digits_;
  carry(digits);
  const bool negative = digits.back() < 0;
  if (negative) {
    for (int64_t& digit : digits) digit = -digit;
    carry(digits);
  }
  size_t top = digits.size() - 1;
  while (top > 0 && digits[top] == 0) --top;
  if (top == 0) return 0;

  // The leading 64 bits, with the last one set if any bit below is, convert with the right rounding.
  const int spare = std::countl_zero(static_cast<uint32_t>(digits[top]));
  const uint64_t third = static_cast<uint64_t>(digits[top - 2]) << spare;
  uint64_t bits = (static_cast<uint64_t>(digits[top]) << 32 | static_cast<uint64_t>(digits[top - 1]))
                  << spare;
  bits |= third >> 32;
  if (static_cast<uint32_t>(third) != 0) bits |= 1;
  for (size_t i = 0; i + 2 < top; ++i) {
    if (digits[i] != 0) bits |= 1;
  }
  const double rounded = negative ? -static_cast<double>(bits) : static_cast<double>(bits);
  const int exponent = (static_cast<int>(top) - 1) * 32 - spare - kPoint;
  const double sum = std::ldexp(rounded, exponent);
  return std::isinf(sum) ? std::ldexp(rounded / divisor, exponent) : sum / divisor;
}

}  // namespace property
