// The part of Database that stores jobs.
#include "db/database.h"
#include "record_generated.h"
#include "view/table_view.h"

namespace freshet {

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
