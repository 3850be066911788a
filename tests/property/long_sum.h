#pragma once

#include <array>
#include <cstdint>

namespace property {

// An exact sum by schoolbook addition, in a fixed-point number wide enough for every double.
class LongSum {
 public:
  void add(double term);
  void add(int64_t term);
  // The sum, rounded to 53 bits, then divided. Only the quotient can overflow.
  double divided_by(double divisor) const;

 private:
  // Base 2^32, least first, with carries left for later.
  std::array<int64_t, 70> digits_{};
  // The plain sum of the terms that are not finite.
  double special_ = 0;
};

}  // namespace property
