#include "plan/queries/sample_grid.h"

namespace freshet {

SampleGrid::SampleGrid(const Buckets& buckets, bool whole_days, std::shared_ptr<const Zone> zone,
                       int64_t offset)
    : buckets_(buckets), whole_days_(whole_days), zone_(std::move(zone)), offset_(offset) {}

void SampleGrid::align_to(int64_t instant) {
  buckets_.set_origin(zone_ ? zone_->to_local(instant) : instant);
}

int64_t SampleGrid::zoned_start(int64_t instant) const {
  const ZoneOffset now = zone_->offset_at(instant);
  const int64_t local = buckets_.at(instant + now.offset - offset_).start + offset_;
  if (!whole_days_ && local - now.offset >= now.during.start) return local - now.offset;
  int64_t start = now.during.start;
  if (whole_days_) {
    start = zone_->first_reaches(local);
    if (start >= now.during.start) return start;
  }
  // The clock changed within the bucket. Unless it jumped over the start, the bucket before the change goes
  // on.
  const int64_t before = now.during.start - 1;
  return zone_->to_local(before) < local ? start : zoned_start(before);
}

Period SampleGrid::at(int64_t instant) const {
  if (!zone_) {
    const Period bucket = buckets_.at(instant - offset_);
    return {bucket.start + offset_, bucket.end + offset_};
  }
  const int64_t start = zoned_start(instant);
  const int64_t shift = zone_->to_local(instant) - instant - offset_;
  int64_t end = buckets_.at(instant + shift).end - shift;
  if (zoned_start(end) == end && zoned_start(end - 1) == start) return {start, end};
  while (zoned_start(end) == start) end += kMicrosPerHour;
  for (int64_t inside = instant; end - inside > 1;) {
    const int64_t middle = inside + ((end - inside) / 2);
    (zoned_start(middle) == start ? inside : end) = middle;
  }
  return {start, end};
}

}  // namespace freshet
