#pragma once

#include "plan/plan.h"

namespace freshet {

// Rows that are compared with one value, which is computed from the aggregates of a subquery.
struct Threshold {
  const Plan* rows;
  // Always has one row.
  const Plan* total;
  // Over `rows`, in an order in which those that pass come first.
  SortKey value;
  // Over `total`.
  Expression bound;
  bool inclusive;
};

// For a projection whose input does just that, and which uses only the fields of `rows`.
std::optional<Threshold> as_threshold(const Plan& projection);

}  // namespace freshet
