// Sums that never round until they are read, so they depend only on which terms they hold.
// All-zero bytes are an empty sum, and a sum may be moved bytewise.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "base/exact_number.h"
#include "base/pool.h"

namespace freshet {

// The unrounded sum of two doubles.
struct RealPair {
  double high = 0;
  double low = 0;
};

// Knuth's TwoSum: a + b, rounded, and what the rounding lost. The loss is not finite after an overflow.
inline RealPair two_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

// A sum of doubles. It is a pair of doubles whenever it can be, and otherwise spills to a fixed-point
// number in the pool, with NaN and infinities counted apart. False means that there was no memory.
class ExactSum {
 public:
  [[nodiscard]] bool add(double term, Pool& pool) { return add_quickly(term) || add_slowly(term, 1, pool); }
  // Takes back a term that was added.
  [[nodiscard]] bool subtract(double term, Pool& pool) {
    return add_quickly(-term) || add_slowly(term, -1, pool);
  }
  [[nodiscard]] bool add(const ExactNumber& term, Pool& pool);
  // With a sign of -1, it takes back a sum that was merged.
  [[nodiscard]] bool merge(const ExactSum& other, Pool& pool, int sign = 1);
  void release(Pool& pool);

  // Changes nothing, and gives false, unless the sum stays a pair of finite doubles.
  bool add_quickly(double term) {
    const RealPair upper = two_sum(high_, term);
    const double low = low_ + upper.low;
    // Taking the greater part away again is exact, so that finds any loss.
    if (low - low_ != upper.low || low - upper.low != low_) [[unlikely]]
      return false;
    set_pair(upper.high, low);
    return true;
  }

  // For a caller that checks many additions at once. Each of these adds to one part, and gives what that was,
  // which is NaN after a spill. The caller puts what the high part loses into the low one. If that loses
  // anything, or either is not finite, it must put both back with set_pair().
  double round_into_high(double term) { return std::exchange(high_, high_ + term); }
  double round_into_low(double term) { return std::exchange(low_, low_ + term); }
  void set_pair(double high, double low) {
    high_ = high;
    low_ = low;
  }

  // Correctly rounded. A zero is +0.
  double value() const { return spill_ == nullptr ? high_ + low_ : rounded().value(); }

  // value() / count, even where value() alone overflows.
  double mean(double count) const {
    const double sum = high_ + low_;
    return std::isfinite(sum) ? sum / count : mean_slowly(count);
  }

  // Whether no term is NaN or infinite.
  bool is_finite() const;
  // The sum, or NaN if it has spilled.
  RealPair pair() const { return {high_, low_}; }
  // Adds the finite terms.
  void add_to(ExactAccumulator& accumulator) const;

  // The bytes depend only on the terms.
  void save(ByteWriter& writer) const;
  // Fills an empty sum. Damage fails the reader.
  [[nodiscard]] bool load(ByteReader& reader, Pool& pool);

 private:
  struct Spill;
  // How many terms are NaN, +infinity and -infinity.
  using Specials = std::array<uint64_t, 3>;

  bool add_slowly(double term, int sign, Pool& pool);
  bool add_by_renormalising(double term);
  bool store(ExactAccumulator& accumulator, const Specials& specials, Pool& pool);
  Specials specials() const;
  ScaledReal rounded() const;
  double mean_slowly(double count) const;

  // Both doubles are NaN while there is a spill, which turns the quick paths away at no extra cost.
  // Side by side they would be stored as one vector, and each term would wait for all of the last.
  double high_ = 0;
  Spill* spill_ = nullptr;
  double low_ = 0;
};

// A sum of 64-bit integers in 128 bits, which 2^64 terms cannot overflow.
class IntegerSum {
 public:
  void add(int64_t term) { add_words(static_cast<uint64_t>(term >> 63), static_cast<uint64_t>(term)); }
  void subtract(int64_t term) { add_words(term > 0 ? UINT64_MAX : 0, 0 - static_cast<uint64_t>(term)); }
  void merge(const IntegerSum& other) { add_words(other.high_, other.low_); }

  // Nothing if the sum does not fit.
  std::optional<int64_t> value() const {
    const auto low = static_cast<int64_t>(low_);
    if (high_ != static_cast<uint64_t>(low >> 63)) return std::nullopt;
    return low;
  }

  // Correctly rounded.
  double real() const {
    const std::optional<int64_t> small = value();
    return small ? static_cast<double>(*small) : ExactDigits(high_, low_).number().rounded().value();
  }

  void save(ByteWriter& writer) const {
    writer.fixed(low_);
    writer.fixed(high_);
  }
  void load(ByteReader& reader) {
    low_ = reader.fixed<uint64_t>();
    high_ = reader.fixed<uint64_t>();
  }

 private:
  void add_words(uint64_t high, uint64_t low) {
    low_ += low;
    high_ += high + (low_ < low ? 1 : 0);
  }

  uint64_t low_ = 0;
  uint64_t high_ = 0;
};

}  // namespace freshet
