#include "plan/views/bucket_probe.h"

#include <numeric>

#include "plan/time_order.h"
#include "time/calendar.h"

namespace freshet {
namespace {

constexpr int64_t kProbedTime = 1'700'000'000 * kMicrosPerSecond;

Expression over_first_column(Expression bucket, size_t column) {
  bucket.renumber_columns(std::vector<size_t>(column + 1, 0));
  return bucket;
}

}  // namespace

BucketProbe::BucketProbe(Runtime& runtime, Expression bucket, size_t column)
    : type_(TypeId::kTimestamp),
      has_zone_(!follows_time(bucket.type.id() == TypeId::kDate ? bucket.arguments[0] : bucket, column)),
      bucket_(runtime, over_first_column(std::move(bucket), column)) {}

// A time that has no bucket is one of its own.
int64_t BucketProbe::value_at(int64_t time) {
  if (time < kMinTimestamp || time > kMaxTimestamp) return time;
  const Vector times{&type_, &time};
  const Result<Batch> value = bucket_.evaluate({{&times, 1}, 1});
  return value && !value->columns[0].is_null(0) ? value->columns[0].values<int64_t>()[0] : time;
}

// Most buckets are as wide as the one before.
int64_t BucketProbe::next_start(int64_t time) {
  const int64_t own = value_at(time);
  int64_t inside = time;
  int64_t step = last_width_;
  for (; value_at(time + step) == own; step *= 2) inside = time + step;
  int64_t outside = time + step;
  if (value_at(outside - 1) == own) inside = outside - 1;
  while (inside + 1 < outside) {
    const int64_t middle = std::midpoint(inside, outside);
    (value_at(middle) == own ? inside : outside) = middle;
  }
  last_width_ = outside - time;
  return outside;
}

int64_t BucketProbe::usual_width() {
  const int64_t start = next_start(kProbedTime);
  return next_start(start) - start;
}

// Where a zone's clock goes back, short buckets interleave.
bool BucketProbe::gives_starts() {
  const int64_t start = next_start(kProbedTime);
  return value_at(start) == start && (!has_zone_ || usual_width() >= kMicrosPerDay - kMicrosPerHour);
}

TimeRange BucketProbe::whole_buckets(TimeRange range) {
  if (range.first > kMaxTimestamp || range.last < kMinTimestamp) return {0, -1};
  if (range.first > kMinTimestamp && !starts_bucket(range.first)) range.first = next_start(range.first);
  if (range.last < kMaxTimestamp && !starts_bucket(range.last + 1)) range.last = value_at(range.last) - 1;
  return range;
}

// Without a zone, buckets repeat their pattern within a few of them, or within two years' months.
bool BucketProbe::is_made_of(BucketProbe& finer, TimeRange times) {
  constexpr int64_t kMostWalked = 4000;
  const int64_t width = usual_width();
  int64_t count = width < 28 * kMicrosPerDay ? 3 : 25;
  int64_t time = kProbedTime;
  if (has_zone_ || finer.has_zone_) {
    if (width < kMicrosPerDay - kMicrosPerHour || times.first < kMinTimestamp || times.last > kMaxTimestamp)
      return false;
    count = ((times.last - times.first) / (width - (width / 8))) + 3;
    time = times.first - width - (width / 8);
  }
  if (count > kMostWalked) return false;
  for (; count > 0; --count) {
    time = next_start(time);
    if (!finer.starts_bucket(time)) return false;
  }
  return true;
}

}  // namespace freshet
