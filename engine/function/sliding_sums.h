// Exact sums and means of doubles over sliding frames, for many rows at once.
#pragma once

#include "base/exact_sum.h"
#include "function/aggregate.h"

namespace freshet {

struct CountedSum {
  ExactSum sum;
  uint64_t count;
};

// Each state is a FramedState<CountedSum, double>. It takes rows from `row` on while each is no NULL and
// enters its frame at once, and writes their results. Gives the first row that is otherwise, or nothing if
// there is no memory.
std::optional<size_t> slide_sums(const WindowRows& rows, size_t row, bool gives_mean, double* results);

}  // namespace freshet
