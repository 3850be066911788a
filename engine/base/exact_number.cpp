#include "base/exact_number.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace freshet {

ExactNumber ExactNumber::trimmed(std::span<const uint32_t> digits, int place, bool negative) {
  while (!digits.empty() && digits.back() == 0) digits = digits.first(digits.size() - 1);
  if (digits.empty()) return {};
  for (; digits.front() == 0; ++place) digits = digits.subspan(1);
  return {digits, place, negative};
}

int ExactNumber::lowest_bit() const { return (32 * place) + std::countr_zero(digits.front()); }

int ExactNumber::highest_bit() const {
  return (32 * (place + static_cast<int>(digits.size()))) - 1 - std::countl_zero(digits.back());
}

ScaledReal ExactNumber::rounded() const {
  if (digits.empty()) return {};
  const auto from_top = [&](size_t i) -> uint64_t {
    return i < digits.size() ? digits[digits.size() - 1 - i] : 0;
  };
  const int shift = std::countl_zero(digits.back());
  const uint64_t leading = (((from_top(0) << 32) | from_top(1)) << shift) | (from_top(2) >> (32 - shift));
  // Keep 62 or 63 bits, and let the last stand for all that follow, so that the conversion rounds rightly.
  const int exponent = (highest_bit() - 61) & ~1;
  const uint64_t kept = leading >> (exponent - (highest_bit() - 63));
  const auto fraction = static_cast<double>(static_cast<int64_t>(lowest_bit() < exponent ? kept | 1 : kept));
  return {negative ? -fraction : fraction, exponent};
}

ExactDigits::ExactDigits(double value) : negative_(std::signbit(value)) {
  constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto biased = static_cast<int>((bits >> 52) & 0x7ff);
  const uint64_t significand = (bits & (kHiddenBit - 1)) | (biased == 0 ? 0 : kHiddenBit);
  const int exponent = std::max(biased, 1) - 1075;
  const int shift = exponent & 31;
  const uint64_t upper = significand >> (32 - shift);
  digits_ = {static_cast<uint32_t>(significand << shift), static_cast<uint32_t>(upper),
             static_cast<uint32_t>(upper >> 32), 0};
  place_ = exponent >> 5;
}

ExactDigits::ExactDigits(uint64_t high, uint64_t low) : negative_((high >> 63) != 0) {
  if (negative_) {
    low = 0 - low;
    high = ~high + (low == 0 ? 1 : 0);
  }
  digits_ = {static_cast<uint32_t>(low), static_cast<uint32_t>(low >> 32), static_cast<uint32_t>(high),
             static_cast<uint32_t>(high >> 32)};
}

// The greater has three digits, and the sum gets one more below those. The low part of a sum has few bits, so
// it is nearly always a whole number of that digit's units.
std::optional<ExactDigits> ExactDigits::of_sum(double high, double low) {
  constexpr int kBias = 1023;
  ExactDigits sum(high);
  if (low == 0) return sum;
  const int scale = -32 * --sum.place_;
  if (scale > kBias) return std::nullopt;
  const double scaled = low * std::bit_cast<double>(static_cast<uint64_t>(kBias + scale) << 52);
  const auto units = static_cast<int64_t>(sum.negative_ ? -scaled : scaled);
  if (units == 0 || static_cast<double>(static_cast<int64_t>(scaled)) != scaled) return std::nullopt;
  const auto [first, second, third, unused] = sum.digits_;
  const uint64_t lower = (uint64_t{first} << 32) + static_cast<uint64_t>(units);
  const uint64_t upper = ((uint64_t{third} << 32) | second) + static_cast<uint64_t>(units >> 63) +
                         (lower < static_cast<uint64_t>(units) ? 1 : 0);
  sum.digits_ = {static_cast<uint32_t>(lower), static_cast<uint32_t>(lower >> 32),
                 static_cast<uint32_t>(upper), static_cast<uint32_t>(upper >> 32)};
  return sum;
}

int64_t* ExactAccumulator::cover(int place, size_t count) {
  if (place < kLowestPlace) return nullptr;
  const auto begin = static_cast<size_t>(place - kLowestPlace);
  const size_t end = begin + count + 1;  // one more for the last carry
  if (end > columns_.size()) return nullptr;
  if (begin_ == end_) begin_ = end_ = begin;
  while (begin_ > begin) columns_[--begin_] = 0;
  while (end_ < end) columns_[end_++] = 0;
  return &columns_[begin];
}

void ExactAccumulator::add(const ExactNumber& term) {
  if (term.digits.empty()) return;
  int64_t* columns = cover(term.place, term.digits.size());
  if (columns == nullptr) return;
  const int64_t sign = term.negative ? -1 : 1;
  for (size_t i = 0; i < term.digits.size(); ++i) columns[i] += sign * term.digits[i];
}

void ExactAccumulator::add_product(const ExactNumber& a, const ExactNumber& b) {
  if (a.digits.empty() || b.digits.empty()) return;
  int64_t* columns = cover(a.place + b.place, a.digits.size() + b.digits.size());
  if (columns == nullptr) return;
  const int64_t sign = a.negative == b.negative ? 1 : -1;
  for (size_t i = 0; i < a.digits.size(); ++i) {
    uint64_t carry = 0;
    for (size_t j = 0; j < b.digits.size(); ++j) {
      carry += uint64_t{a.digits[i]} * b.digits[j];
      columns[i + j] += sign * static_cast<uint32_t>(carry);
      carry >>= 32;
    }
    columns[i + b.digits.size()] += sign * static_cast<int64_t>(carry);
  }
}

ExactNumber ExactAccumulator::total() {
  const auto carry_through = [this](int64_t sign) {
    int64_t carry = 0;
    for (size_t i = begin_; i < end_; ++i) {
      carry += sign * columns_[i];
      digits_[i] = static_cast<uint32_t>(carry);
      carry >>= 32;
    }
    return carry;
  };
  const bool negative = carry_through(1) < 0;
  if (negative) carry_through(-1);
  return ExactNumber::trimmed(std::span(digits_).subspan(begin_, end_ - begin_),
                              static_cast<int>(begin_) + kLowestPlace, negative);
}

}  // namespace freshet
