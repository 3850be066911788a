// The commits of Database that continuous aggregates and their jobs make.
#include "db/database.h"
#include "db/tables/row_ttl.h"
#include "record_generated.h"
#include "view/table_view.h"

namespace freshet {

Status Database::make_current(const Relation& relation, const InterruptFlag* interrupt) {
  Rollup* rollup = Rollup::of(views_.of(relation));
  if (rollup == nullptr) return remove_expired_rows(*this, relation);
  TRY(rollup->keep_current(interrupt));
  drive(*rollup, [](Wave&) { return Status(); });
  return {};
}

Status Database::refresh(Rollup& rollup, const TimeSet& buckets, int64_t time,
                         const InterruptFlag* interrupt) {
  TRY_ASSIGN(Rollup::Version version, rollup.refreshed(buckets, time, interrupt));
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

Status Database::store_job(Job job) {
  TRY(log_job(stored::RecordKind::Job, job));
  const Lock lock = lock_for_publishing();
  put_job(std::move(job));
  ++last_commit_;
  return {};
}

void Database::put_job(Job job) {
  const std::shared_ptr<Relation> relation = job.kind == JobKind::kView ? catalog_.find(job.name) : nullptr;
  if (TableView* view = relation ? TableView::of(views_.of(*relation)) : nullptr) {
    const std::string warning = relation->warning;
    view->show(!job.scheduled, job.last_error, job.view.version);
    // Statements learn of it when they are bound.
    if (relation->warning != warning) catalog_.touch();
  }
  // Records that count their arrivals are kept only until they have been passed on.
  const bool counts = relation && (relation->has_role(StreamInfo::Role::kChanges) ||
                                   relation->has_role(StreamInfo::Role::kInsertQuery));
  if (Dataflow* flow = counts ? views_.of(*relation)->dataflow() : nullptr)
    flow->context().floor = job.view.next_to_send - (job.view.next_to_send % int64_t{kBatchRows});
  scheduler_.put(std::move(job));
}

Status Database::remove_job(const Job& job) {
  TRY(log_job(stored::RecordKind::JobRemoval, job));
  const Lock lock = lock_for_publishing();
  scheduler_.remove(job.id);
  ++last_commit_;
  return {};
}

}  // namespace freshet
