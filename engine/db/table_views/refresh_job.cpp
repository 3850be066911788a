#include "db/table_views/refresh_job.h"

#include "db/table_views/refresh_run.h"

namespace freshet {
namespace {

const TableView& view_of(const Database& database, const Job& job) {
  return *TableView::of(database.views().of(*database.catalog().find(job.name)));
}

bool has_missing_parent(const Database& database, const RefreshSchedule& schedule) {
  return std::ranges::any_of(schedule.parents(), [&](const ast::QualifiedName& name) {
    const Job* parent = database.scheduler().find_for_view(name.name.text);
    return parent == nullptr || schedule_of(database, *parent) == nullptr;
  });
}

// Slots that were missed count as the last of them.
bool waits_for_parents(const Database& database, const Job& job, const RefreshSchedule& schedule) {
  if (schedule.parents().empty()) return false;
  const int64_t slot = std::max(job.view.slot, schedule.slot_at(database.now()));
  return has_missing_parent(database, schedule) ||
         std::ranges::any_of(schedule.parents(), [&](const ast::QualifiedName& name) {
           const Job& parent = *database.scheduler().find_for_view(name.name.text);
           if (schedule_of(database, parent)->is_every()) return parent.view.slot <= slot;
           return !parent.last_success || parent.view.written_commit <= job.view.written_commit;
         });
}

int64_t scheduled_start(const Database& database, const Job& job, const RefreshSchedule& schedule) {
  return job.next_start <= database.now() && waits_for_parents(database, job, schedule) ? INT64_MAX
                                                                                        : job.next_start;
}

int64_t view_due(const Database& database, const Job& job) {
  const RefreshSchedule* schedule = schedule_of(database, job);
  if (schedule == nullptr || !job.scheduled) return INT64_MAX;
  return job.view.requests != job.view.served ? kMinTimestamp : scheduled_start(database, job, *schedule);
}

// A run that is due anyway comes before one that was asked for.
Result<std::unique_ptr<Task>> start_view_run(Database& database, const Job& job, int64_t now) {
  const bool is_scheduled = scheduled_start(database, job, *schedule_of(database, job)) <= now;
  return RefreshRun::start(database, view_of(database, job), job,
                           is_scheduled || job.view.requests == job.view.served ? 0 : job.view.requests, now);
}

Job after_run(const Database& database, Job job, const RefreshRun& run, int64_t start,
              const Status& outcome) {
  const RefreshSchedule& schedule = *schedule_of(database, job);
  const int64_t now = std::max(start, database.now());
  const bool is_manual = run.request() != 0;
  const int64_t failures_before = job.failures_in_a_row;
  job.count_run(start, now, outcome);
  job.view.counts = run.counts();
  if (is_manual) job.view.served = run.request();
  if (outcome) {
    job.view.last_success_start = start;
    job.view.written_commit = database.last_commit() + 1;
    job.view.seen_commit =
        run.seen_commit() == database.last_commit() ? job.view.written_commit : run.seen_commit();
    // RANDOMIZE may have started it before its slot.
    if (!is_manual || !schedule.is_every() || job.view.slot <= now)
      schedule_after(job, schedule, schedule.is_every() ? std::max(now, job.view.slot) : now);
  } else if (is_manual) {
    job.failures_in_a_row = failures_before;
  } else if (const std::optional<int64_t> backoff = schedule.backoff(job.failures_in_a_row)) {
    job.next_start = std::min(now + *backoff, kMaxTimestamp);
  } else {
    job.next_start = schedule.slot_after(std::max(now, schedule.is_every() ? job.view.slot : now));
  }
  return job;
}

Status finish_view_run(Database& database, Job job, Task* task, int64_t start, Status outcome) {
  auto& run = static_cast<RefreshRun&>(*task);
  if (outcome) outcome = run.publish(after_run(database, job, run, start, outcome));
  run.log(outcome);
  if (outcome) return {};
  const Status failure = database.blame(std::move(outcome.error()), "refreshing view", job.name);
  if (job.last_error != failure.error().message())
    database.notify(
        job.name, concat("the refresh of view ", excerpt(job.name), " failed: ", failure.error().message()));
  return database.store_job(after_run(database, std::move(job), run, start, failure));
}

}  // namespace

const JobRules kViewRules{
    view_due, [](const Database& database, const Job& /*job*/) { return database.has_writing_transaction(); },
    start_view_run, finish_view_run};

const RefreshSchedule* schedule_of(const Database& database, const Job& job) {
  const std::shared_ptr<Relation> relation = database.catalog().find(job.name);
  const TableView* view = relation ? TableView::of(database.views().of(*relation)) : nullptr;
  return view != nullptr && view->clauses().schedule ? &*view->clauses().schedule : nullptr;
}

bool waits_for_dependencies(const Database& database, const Job& job) {
  const RefreshSchedule& schedule = *schedule_of(database, job);
  return has_missing_parent(database, schedule) || scheduled_start(database, job, schedule) == INT64_MAX;
}

}  // namespace freshet
