// The moves of sliding frames over doubles, as steps that all look alike.
#pragma once

#include "base/exact_sum.h"
#include "base/simd.h"
#include "function/aggregate_cell.h"

namespace freshet {

// In a step, up to one value enters a frame and up to two leave it; zeros stand in for the others. How many
// leave is then no branch to mispredict, and what each step comes to is worked out with vector instructions.
template <class State>
struct FrameSteps {  // NOLINT(cppcoreguidelines-pro-type-member-init): the arrays are written up to `count`
  static constexpr size_t kMost = 128;
  static constexpr uint32_t kMostLeaving = 2;

  // `oldest` and `next_oldest` count only as far as `leaving` says. A NULL reads as a NaN.
  void push(State& state, size_t row, std::optional<double> value, uint32_t leaving, Cell<double> oldest,
            Cell<double> next_oldest) {
    const auto if_leaving = [leaving](uint32_t place, Cell<double> cell) {
      return std::bit_cast<double>(choose_bits(place < leaving, std::bit_cast<uint64_t>(cell.value()), 0));
    };
    targets[count] = {&state, static_cast<uint32_t>(row), static_cast<uint16_t>(flag(value.has_value())),
                      static_cast<uint16_t>(leaving)};
    entering[count] = value.value_or(0);
    left[0][count] = if_leaving(0, oldest);
    left[1][count++] = if_leaving(1, next_oldest);
  }

  // Fills `high` and `low` with what enters less what leaves. `low` is NaN where two doubles cannot hold
  // that.
  void add_up() {
    vectorised([this, steps = count] {
      for (size_t i = 0; i < steps; ++i) {
        const RealPair first = two_sum(entering[i], -left[0][i]);
        const RealPair second = two_sum(first.high, -left[1][i]);
        const RealPair rest = two_sum(first.low, second.low);
        high[i] = second.high;
        low[i] =
            std::bit_cast<double>(choose_bits(rest.low == 0, std::bit_cast<uint64_t>(rest.high), UINT64_MAX));
      }
    });
  }

  Cell<double> leaving_cell(size_t step, size_t place) const {
    const double value = left[place][step];
    return std::bit_cast<uint64_t>(value) == Cell<double>::kNullBits ? Cell<double>() : Cell<double>(value);
  }

  struct Target {
    State* state;
    uint32_t row;
    uint16_t entering;
    uint16_t leaving;
  };

  size_t count = 0;
  std::array<Target, kMost> targets;
  std::array<double, kMost> entering;
  std::array<std::array<double, kMost>, kMostLeaving> left;
  std::array<double, kMost> high;
  std::array<double, kMost> low;
};

}  // namespace freshet
