#include "db/table_views/refresh_job.h"

#include "db/system/described.h"
#include "db/table_views/refresh_run.h"

namespace freshet {
namespace {

const RefreshSchedule* schedule_of(const Database& database, const Job& job) {
  const std::shared_ptr<Relation> relation = database.catalog().find(job.name);
  const TableView* view = relation ? TableView::of(database.views().of(*relation)) : nullptr;
  return view != nullptr && view->clauses().schedule ? &*view->clauses().schedule : nullptr;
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

std::string_view status_of(const Database& database, const Job& job) {
  if (database.scheduler().is_running(job)) return "Running";
  if (!job.scheduled) return "Disabled";
  const RefreshSchedule& schedule = *schedule_of(database, job);
  return has_missing_parent(database, schedule) || scheduled_start(database, job, schedule) == INT64_MAX
             ? "WaitingForDependencies"
             : "Scheduled";
}

const RunCounts& counts_of(const Database& database, const Job& job) {
  return database.scheduler().is_running(job) ? database.scheduler().counts_of(job) : job.view.counts;
}

Value share_done(const Database& database, const Job& job) {
  if (!database.scheduler().is_running(job) && job.last_error.empty())
    return Value::real(job.last_success ? 1 : 0);
  const RunCounts& counts = counts_of(database, job);
  return Value::real(static_cast<double>(counts.read_rows) /
                     static_cast<double>(std::max<uint64_t>(counts.total_rows, 1)));
}

// The same for a name on every opening.
Value uuid_of(const Job& job) {
  const std::array<uint64_t, 2> words{hash_bytes(fold_name(job.name)),
                                      hash_word(1, hash_bytes(fold_name(job.name)))};
  return Value::text({reinterpret_cast<const char*>(words.data()), sizeof words}, TypeId::kUuid);
}

}  // namespace

const JobRules kViewRules{
    view_due, [](const Database& database, const Job& /*job*/) { return database.has_writing_transaction(); },
    start_view_run, finish_view_run};

TableView& view_of(const Database& database, const Job& job) {
  return *TableView::of(database.views().of(*database.catalog().find(job.name)));
}

void schedule_after(Job& job, const RefreshSchedule& schedule, int64_t time) {
  job.view.slot = schedule.slot_after(time);
  job.next_start =
      std::max(schedule.start_for(job.view.slot, hash_bytes(job.name)), std::min(time + 1, job.view.slot));
}

bool is_wanted(const Job& job, int64_t now) {
  return job.scheduled && (job.view.requests != job.view.served || job.next_start <= now);
}

SystemTable view_refreshes_table(const Database& database) {
  using enum TypeId;
  const auto counter = [&database](const char* name, uint64_t RunCounts::* member) {
    return Described<Job>{name, kInt64, [&database, member](const Job& job) {
                            return Value::integer(static_cast<int64_t>(counts_of(database, job).*member));
                          }};
  };
  return describe<Job>(
             "system.view_refreshes",
             {{"database", kText, [](const Job& /*job*/) { return Value::text("default"); }},
              {"view", kText, [](const Job& job) { return Value::text(job.name); }},
              {"uuid", kUuid, uuid_of},
              {"status", kText,
               [&database](const Job& job) { return Value::text(status_of(database, job)); }},
              {"last_success_time", kTimestamp,
               [](const Job& job) { return time_or_null(job.view.last_success_start); }},
              {"last_success_duration_ms", kInt64,
               [](const Job& job) {
                 return job.last_success && job.view.last_success_start
                            ? Value::integer((*job.last_success - *job.view.last_success_start) /
                                             kMicrosPerMilli)
                            : Value(kInt64);
               }},
              {"last_refresh_time", kTimestamp, [](const Job& job) { return time_or_null(job.last_finish); }},
              {"last_refresh_replica", kText, [](const Job& /*job*/) { return Value::text(""); }},
              {"next_refresh_time", kTimestamp, [](const Job& job) { return time_or_null(job.next_start); }},
              {"exception", kText, [](const Job& job) { return Value::text(job.last_error); }},
              {"retry", kInt64, [](const Job& job) { return Value::integer(job.failures_in_a_row); }},
              {"progress", kFloat64, [&database](const Job& job) { return share_done(database, job); }},
              counter("read_rows", &RunCounts::read_rows),
              counter("read_bytes", &RunCounts::read_bytes),
              counter("total_rows", &RunCounts::total_rows),
              counter("written_rows", &RunCounts::written_rows),
              counter("written_bytes", &RunCounts::written_bytes)},
             [&database] {
               std::vector<const Job*> jobs;
               for (const auto& [id, job] : database.scheduler().jobs()) {
                 if (job.kind == JobKind::kView && schedule_of(database, job) != nullptr)
                   jobs.insert(jobs.begin(), &job);
               }
               return jobs;
             })
      .shown_with("view");
}

}  // namespace freshet
