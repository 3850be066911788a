// Where the buckets of an expression lie. It asks the expression itself, so the two cannot differ.
#pragma once

#include "function/evaluator.h"
#include "storage/time_set.h"

namespace freshet {

class BucketProbe {
 public:
  // The expression reads only that TIMESTAMP column, and gives a time or a date that never falls as it rises.
  // The runtime must outlive the probe.
  BucketProbe(Runtime& runtime, Expression bucket, size_t column);

  // Whether each bucket is one stretch of time, and its value is its first time.
  bool gives_starts();
  // The times of the buckets that lie wholly in the range. An open end stays open.
  TimeRange whole_buckets(TimeRange range);
  // Whether each of its buckets is whole buckets of the other. Where a zone moves them, only those that hold
  // one of the `times` are looked at.
  bool is_made_of(BucketProbe& finer, TimeRange times);

 private:
  int64_t value_at(int64_t time);
  bool starts_bucket(int64_t time) { return value_at(time - 1) != value_at(time); }
  int64_t next_start(int64_t time);
  int64_t usual_width();

  Type type_;
  bool has_zone_;
  Evaluator bucket_;
  int64_t last_width_ = 1;
};

}  // namespace freshet
