// Lengths of time, as frames, buckets and tolerances have them.
#pragma once

#include "base/result.h"
#include "sql/ast.h"
#include "time/interval.h"

namespace freshet {

// The length of a duration whose unit is at most a week.
Result<int64_t> micros_in(int64_t count, ast::TimeUnit unit, Span span);
Result<int64_t> micros_in(const Interval& interval, Span span);

}  // namespace freshet
