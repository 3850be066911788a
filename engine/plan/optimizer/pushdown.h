#pragma once

#include "plan/plan.h"

namespace freshet {

// Moves conditions towards the scans, makes join keys of them, and turns outer joins whose padded rows they
// would drop into inner ones. A condition that can fail, or is random, never meets more rows than as written.
// The rows keep their order.
void push_conditions(Plan& plan);

// The comparison of a column with one value that a condition is, if it is one.
std::optional<ScanTest> as_test(const Expression& condition);

}  // namespace freshet
