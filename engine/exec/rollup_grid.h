#pragma once

#include "plan/views/rollup_plan.h"

namespace freshet {

// Where a continuous aggregate's buckets lie. It asks the query's own time_bucket(), so the two cannot
// differ. A bucket that cannot be represented starts at INT64_MIN.
class RollupGrid {
 public:
  // The runtime must outlive it.
  RollupGrid(Runtime& runtime, const RollupPlan& plan);

  // Whether each bucket is one stretch of time. Where a zone's clock goes back, two may interleave, and one
  // may start before any time that it holds.
  bool is_orderly() const { return slack_ == 0; }

  Result<Vector> buckets_of(const Vector& times, size_t rows);
  int64_t bucket_of(int64_t time);
  // The last time before the next bucket.
  int64_t end_of_bucket(int64_t bucket);
  // The last bucket that starts before another.
  int64_t bucket_before(int64_t bucket);
  // The first bucket that starts at a time or later. Among buckets that interleave, it is the time itself.
  int64_t bucket_from(int64_t time);

  // At least the buckets that these times are in, up to the end of the last.
  TimeRange buckets_holding(TimeRange times);
  // At least the times of the buckets that start in a range.
  TimeRange times_within(TimeRange buckets);

 private:
  Evaluator bucket_;
  Type type_;
  int64_t width_;
  // No bucket is longer.
  int64_t longest_;
  int64_t slack_;
  // Of end_of_bucket().
  TimeRange last_found_{0, -1};
};

}  // namespace freshet
