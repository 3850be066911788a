// Every move of a frame is made of steps that all look alike: up to one value enters and up to two leave,
// and zeros stand in for the others. So how many leave is no branch to mispredict. Each stage of the work is
// a loop over a block of steps. Only the plain additions must go in order, as rows may share a key; what
// those lose to rounding is found afterwards, with vector instructions.
#include "function/sliding_sums.h"

#include "function/frame_queue.h"

namespace freshet {
namespace {

using SlidingSum = FramedState<CountedSum, double>;

double nan_unless(bool holds, double value) {
  return std::bit_cast<double>(choose_bits(holds, std::bit_cast<uint64_t>(value), UINT64_MAX));
}

class SumSteps {  // NOLINT(cppcoreguidelines-pro-type-member-init): the arrays are written up to `count_`
 public:
  static constexpr size_t kMost = 64;

  bool empty() const { return count_ == 0; }

  // Moves the queues of as many rows before `end` as fit, and gives the next row.
  std::optional<size_t> gather(const WindowRows& rows, size_t row, size_t end) {
    count_ = exchanged_ = 0;
    for (; (row = gather_usual(rows, row, end)) < end; ++row) {
      auto& [total, queue] = rows.states.at<SlidingSum>(row);
      uint32_t leaving = rows.moves[row].leaving;
      if (rows.moves[row].entering != 1 || queue.entered != queue.size() || queue.size() < leaving ||
          count_ + (leaving / 2) >= kMost)
        break;
      if (queue.size() - leaving == queue.capacity()) {
        // Earlier steps may point into the storage that it gives up.
        exchange_cells();
        // Among many keys with few rows, others are about to grow too.
        for (size_t ahead = row + 1; ahead < std::min(end, row + kGrownAhead); ++ahead)
          rows.states.at<SlidingSum>(ahead).queue.prefetch_oldest();
        if (!queue.make_room(rows.states.pool)) return std::nullopt;
      }
      for (; leaving > 2; leaving -= 2) {
        steps_[count_] = {&total, {&queue[0], &queue[1]}, &unused_, static_cast<uint32_t>(row), -2};
        entering_[count_++] = 0;
        queue.pop_front(2);
      }
      steps_[count_] = last_step(total, queue, row, leaving);
      entering_[count_++] = rows.arguments[0].values<double>()[row];
    }
    exchange_cells();
    return row;
  }

  // Changes nothing, and gives false, unless every sum stays a pair of finite doubles all the way.
  bool add_together(bool gives_mean, double* results) {
    const size_t count = count_;
    for (size_t i = 0; i < count; ++i) {
      const RealPair first = two_sum(entering_[i], -left_[0][i]);
      const RealPair second = two_sum(first.high, -left_[1][i]);
      const RealPair rest = two_sum(first.low, second.low);
      high_[i] = second.high;
      low_[i] = nan_unless(rest.low == 0, rest.high);
    }
    for (size_t i = 0; i < count; ++i) {
      CountedSum& total = *steps_[i].total;
      old_high_[i] = total.sum.round_into_high(high_[i]);
      total.count += static_cast<uint64_t>(int64_t{steps_[i].more_rows});
      rows_[i] = static_cast<double>(static_cast<int64_t>(total.count));
    }
    for (size_t i = 0; i < count; ++i) {
      const RealPair upper = two_sum(old_high_[i], high_[i]);
      const RealPair rest = two_sum(upper.low, low_[i]);
      high_[i] = upper.high;
      low_[i] = nan_unless(rest.low == 0, rest.high);
    }
    for (size_t i = 0; i < count; ++i) old_low_[i] = steps_[i].total->sum.round_into_low(low_[i]);
    uint64_t faults = 0;
    for (size_t i = 0; i < count; ++i) {
      const RealPair lower = two_sum(old_low_[i], low_[i]);
      high_[i] += lower.high;
      // One test for a lost term, a spill, a NULL and an overflow.
      faults |= flag(lower.low + (high_[i] * 0) != 0);
    }
    if (faults != 0) {
      undo();
      return false;
    }
    for (size_t i = 0; gives_mean && i < count; ++i) high_[i] /= rows_[i];
    for (size_t i = 0; i < count; ++i) results[steps_[i].row] = high_[i];
    return true;
  }

  // False if there is no memory.
  [[gnu::noinline]] bool add_one_by_one(bool gives_mean, double* results, Pool& pool) const {
    for (size_t i = 0; i < count_; ++i) {
      auto& [sum, count] = *steps_[i].total;
      count += static_cast<uint64_t>(int64_t{steps_[i].more_rows});
      if (!sum.add(entering_[i], pool)) return false;
      for (const double value : {left_[0][i], left_[1][i]}) {
        const bool was_null = std::bit_cast<uint64_t>(value) == Cell<double>::kNullBits;
        count += was_null ? 1 : 0;
        if (!was_null && !sum.subtract(value, pool)) return false;
      }
      results[steps_[i].row] = gives_mean ? sum.mean(static_cast<double>(count)) : sum.value();
    }
    return true;
  }

 private:
  static constexpr size_t kGrownAhead = 12;
  static constexpr Cell<double> kZero{0.0};

  struct Step {
    CountedSum* total;
    std::array<const Cell<double>*, 2> leaving;
    Cell<double>* entering;
    uint32_t row;
    int32_t more_rows;
  };

  // The same while each row takes one step and finds room.
  [[gnu::noinline]] size_t gather_usual(const WindowRows& rows, size_t row, size_t end) {
    constexpr size_t kRowsAhead = 16;
    const States states = rows.states;
    const FrameMove* moves = rows.moves;
    const size_t first = row;
    Step* step = steps_.data() + count_;
    for (end = std::min(end, row + kMost - count_); row < end; ++row) {
      prefetch(&states.at<SlidingSum>(std::min(row + kRowsAhead, states.rows - 1)).queue);
      auto& [total, queue] = states.at<SlidingSum>(row);
      const auto [entering, leaving] = moves[row];
      if (entering != 1 || leaving > 2 || queue.entered != queue.size() ||
          queue.size() - leaving >= queue.capacity())
        break;
      *step++ = last_step(total, queue, row, leaving);
    }
    for (size_t i = first; i < row; ++i) entering_[count_++] = rows.arguments[0].values<double>()[i];
    return row;
  }

  [[gnu::always_inline]] static Step last_step(CountedSum& total, FrameQueue<double>& queue, size_t row,
                                               uint32_t leaving) {
    const Cell<double>* oldest = &queue.front();
    const Cell<double>* next_oldest = &queue[1];
    queue.pop_front(leaving);
    Cell<double>* newest = &queue.extend_reserved();
    queue.entered = queue.size();
    prefetch(&total);
    prefetch(next_oldest);
    prefetch(newest);
    return {&total,
            {choose_pointer(leaving > 0, oldest, &kZero), choose_pointer(leaving > 1, next_oldest, &kZero)},
            newest,
            static_cast<uint32_t>(row),
            1 - static_cast<int32_t>(leaving)};
  }

  // Reads the values that leave, of which a NULL reads as a NaN, and stores those that enter. By now their
  // memory has had time to load.
  void exchange_cells() {
    for (size_t i = std::exchange(exchanged_, count_), end = count_; i < end; ++i) {
      left_[0][i] = steps_[i].leaving[0]->value();
      left_[1][i] = steps_[i].leaving[1]->value();
      *steps_[i].entering = Cell<double>(entering_[i]);
    }
  }

  [[gnu::noinline]] void undo() const {
    for (size_t i = count_; i-- > 0;) {
      steps_[i].total->sum.set_pair(old_high_[i], old_low_[i]);
      steps_[i].total->count -= static_cast<uint64_t>(int64_t{steps_[i].more_rows});
    }
  }

  using Reals = std::array<double, kMost>;

  Cell<double> unused_;
  size_t count_ = 0;
  size_t exchanged_ = 0;
  std::array<Step, kMost> steps_;
  Reals entering_;
  std::array<Reals, 2> left_;
  Reals high_, low_, old_high_, old_low_, rows_;
};

}  // namespace

std::optional<size_t> slide_sums(const WindowRows& rows, size_t row, bool gives_mean, double* results) {
  if (rows.resets != nullptr) return row;
  SumSteps steps;
  while (row < rows.states.rows) {
    size_t end = rows.states.rows;
    if (const uint8_t* nulls = rows.arguments[0].nulls)
      end = static_cast<size_t>(std::find(nulls + row, nulls + std::min(end, row + SumSteps::kMost), 1) -
                                nulls);
    const std::optional<size_t> next = steps.gather(rows, row, end);
    if (!next || steps.empty()) return next;
    if (!vectorised([&steps, gives_mean, results] { return steps.add_together(gives_mean, results); }) &&
        !steps.add_one_by_one(gives_mean, results, rows.states.pool))
      return std::nullopt;
    row = *next;
  }
  return row;
}

}  // namespace freshet
