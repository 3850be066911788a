#include "db/scheduler.h"

#include "db/database.h"

namespace freshet {
namespace {

const JobRules& rules_of(const Job& job) { return job.kind == JobKind::kView ? kViewRules : kPolicyRules; }

}  // namespace

const Job* Scheduler::find(int64_t id) const {
  const auto found = std::in_range<int32_t>(id) ? jobs_.find(static_cast<int32_t>(id)) : jobs_.end();
  return found == jobs_.end() ? nullptr : &found->second;
}

const Job* Scheduler::find_for_view(std::string_view name) const {
  const auto found = view_jobs_.find(fold_name(name));
  return found == view_jobs_.end() ? nullptr : find(found->second);
}

std::pair<int64_t, int32_t> Scheduler::first_due() const {
  std::pair<int64_t, int32_t> first{INT64_MAX, 0};
  for (const auto& [id, job] : jobs_) {
    const int64_t due = is_running(job) ? INT64_MIN : rules_of(job).due(database_, job);
    // Of those that tie, the oldest goes first.
    const bool is_earlier = due < first.first || (due == first.first && id < 0);
    if (due < kMaxTimestamp && is_earlier && !rules_of(job).must_wait(database_, job)) first = {due, id};
  }
  return first;
}

int64_t Scheduler::next_due() const { return std::max(first_due().first, kMinTimestamp); }

Status Scheduler::step(int64_t now) {
  const auto [due, id] = first_due();
  if (due > now) return {};
  const Job& job = jobs_.at(id);
  if (!is_running(job)) {
    Result<std::unique_ptr<Task>> task = rules_of(job).start(database_, job, now);
    Database::Lock lock = database_.lock_for_publishing();
    runs_[id] = {now, task ? std::move(*task) : nullptr};
    lock.unlock();
    if (!task) return finish(id, std::move(task.error()));
  }
  Run& run = runs_.at(id);
  if (is_positive(job.max_runtime) && now - run.start > approximate_micros(job.max_runtime))
    return finish(id, fail(ErrorCode::kInterrupted, "it ran for longer than its max_runtime"));
  Result<bool> done = run.task->step(nullptr);
  if (!done || *done) return finish(id, done ? Status() : std::move(done.error()));
  const Database::Lock lock = database_.lock_for_publishing();
  run.counts = run.task->counts();
  return {};
}

Status Scheduler::cancel(int32_t id) {
  return runs_.contains(id) ? finish(id, fail(ErrorCode::kInterrupted, "cancelled")) : Status();
}

Status Scheduler::finish(int32_t id, Status outcome) {
  const Job& job = jobs_.at(id);
  const std::unique_ptr<Task> task = std::move(runs_.at(id).task);
  Status stored = rules_of(job).finish(database_, job, task.get(), runs_.at(id).start, std::move(outcome));
  const Database::Lock lock = database_.lock_for_publishing();
  runs_.erase(id);
  return stored;
}

void Scheduler::put(Job job) {
  reserve_ids_up_to(job.id);
  if (job.kind == JobKind::kView) view_jobs_[fold_name(job.name)] = job.id;
  jobs_[job.id] = std::move(job);
}

void Scheduler::remove(int32_t id) {
  if (const Job* job = find(id); job != nullptr && job->kind == JobKind::kView)
    view_jobs_.erase(fold_name(job->name));
  jobs_.erase(id);
  runs_.erase(id);
}

void Scheduler::remove_jobs_of(const Hypertable& hypertable) {
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    const Job& met = job++->second;
    if (met.hypertable_id == hypertable.id) remove(met.id);
  }
}

}  // namespace freshet
