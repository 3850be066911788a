// Fixed-point arithmetic that never rounds: the slow path behind exact sums.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

namespace freshet {

// fraction * 2^exponent: a double that neither overflows nor underflows.
struct ScaledReal {
  double fraction = 0;
  int exponent = 0;

  double value() const { return exponent == 0 ? fraction : std::ldexp(fraction, exponent); }
  ScaledReal over(double divisor) const { return {fraction / divisor, exponent}; }
  // The exponent is even.
  ScaledReal root() const { return {std::sqrt(fraction), exponent / 2}; }
};

// A borrowed number in base 2^32, least digit first. Neither end digit is 0, so zero has no digits.
struct ExactNumber {
  std::span<const uint32_t> digits;
  int place = 0;  // the first digit counts 2^(32 * place)
  bool negative = false;

  // Drops the zeros at both ends.
  static ExactNumber trimmed(std::span<const uint32_t> digits, int place, bool negative);

  ExactNumber operator-() const { return {digits, place, !negative}; }

  // The powers of two of the lowest and highest bits that are set. The number is not zero.
  int lowest_bit() const;
  int highest_bit() const;

  // To the nearest 53 bits, with an even exponent. Zero is +0.
  ScaledReal rounded() const;
};

// The digits of a machine number.
class ExactDigits {
 public:
  // The value is finite.
  explicit ExactDigits(double value);
  // A 128-bit integer in two's complement.
  ExactDigits(uint64_t high, uint64_t low);

  // The sum of two finite doubles, if they lie close enough together. The first must be that sum, rounded.
  static std::optional<ExactDigits> of_sum(double high, double low);

  // Valid as long as this object.
  ExactNumber number() const { return ExactNumber::trimmed(digits_, place_, negative_); }

 private:
  std::array<uint32_t, 4> digits_{};
  int place_ = 0;
  bool negative_ = false;
};

// Scratch space for adding up a few terms. It costs only the digits that they touch.
class ExactAccumulator {
 public:
  // Room for the product of four sums, each of 2^64 doubles. A term that reaches outside is ignored.
  static constexpr int kLowestPlace = -136;
  static constexpr int kPlaces = 280;

  // Leaves the digits uninitialised, even in `ExactAccumulator{}`.
  ExactAccumulator() {}  // NOLINT(modernize-use-equals-default)

  void add(const ExactNumber& term);
  void add(double finite) { add(ExactDigits(finite).number()); }
  void add_product(const ExactNumber& a, const ExactNumber& b);
  void clear() { begin_ = end_ = 0; }

  // Valid until this is called again.
  ExactNumber total();

 private:
  // The zero-extended columns from `place` on, or null if they are out of range.
  int64_t* cover(int place, size_t count);

  // Signed column sums, whose carries wait for total(). Only those from begin_ up to end_ are in use.
  std::array<int64_t, kPlaces + 1> columns_;
  std::array<uint32_t, kPlaces + 1> digits_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace freshet
