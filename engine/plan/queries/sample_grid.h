#pragma once

#include <memory>

#include "time/unit.h"
#include "time/zone.h"

namespace freshet {

// The buckets of SAMPLE BY. Later times are never in earlier buckets: where a zone's clock goes back, buckets
// shorter than a day come again.
class SampleGrid {
 public:
  // `buckets` are in local time, before `offset` moves them. `zone` may be null.
  SampleGrid(const Buckets& buckets, bool whole_days, std::shared_ptr<const Zone> zone, int64_t offset);

  // Makes a bucket start at this instant, but for the offset.
  void align_to(int64_t instant);
  Period at(int64_t instant) const;

 private:
  int64_t zoned_start(int64_t instant) const;

  Buckets buckets_;
  bool whole_days_;
  std::shared_ptr<const Zone> zone_;
  int64_t offset_;
};

}  // namespace freshet
