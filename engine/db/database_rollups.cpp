// The commits of Database that continuous aggregates make.
#include "db/database.h"
#include "db/tables/row_ttl.h"
#include "record_generated.h"

namespace freshet {

Status Database::make_current(const Relation& relation, const InterruptFlag* interrupt) {
  Rollup* rollup = Rollup::of(views_.of(relation));
  if (rollup == nullptr) return remove_expired_rows(*this, relation);
  TRY(rollup->keep_current(interrupt));
  drive(*rollup, [](Wave&) { return Status(); });
  return {};
}

Status Database::refresh(Rollup& rollup, const TimeSet& buckets, int64_t time, const InterruptFlag* interrupt,
                         const HeadStart* head_start) {
  TRY_ASSIGN(Rollup::Version version, rollup.refreshed(buckets, time, interrupt, head_start));
  TRY(log_ranges(stored::RecordKind::Refresh, rollup.output(), buckets.ranges(), time));
  commit(rollup, [&](Wave&) {
    rollup.adopt(std::move(version));
    return Status();
  });
  return {};
}

Status Database::expire_buckets(Rollup& rollup, std::span<const TimeRange> ranges, int64_t time) {
  const Relation& output = rollup.output();
  TRY_ASSIGN(Rollup::Version version, rollup.without(ranges));
  TRY_ASSIGN(Expired expired, Expired::of(output.rows, version.rows, ranges, time));
  TRY(log_ranges(stored::RecordKind::Expiry, output, ranges, time));
  housekeeper_.note_freed(output.rows.rows() - version.rows.rows());
  commit(rollup, [&](Wave&) {
    rollup.adopt(std::move(version), std::move(expired));
    return Status();
  });
  return {};
}

}  // namespace freshet
