#pragma once

#include <map>

#include "exec/pipeline.h"
#include "view/job.h"

namespace freshet {

class Database;

// One run of a job, or of a statement that works as one does. It holds nothing between steps that a statement
// could spoil unnoticed.
class Task {
 public:
  virtual ~Task() = default;

  // Does a bounded part of the work, under the writing lock. Says whether that was the last.
  virtual Result<bool> step(const InterruptFlag* interrupt) = 0;
  // So far.
  virtual RunCounts counts() const { return {}; }
};

// What the scheduler needs to know of a kind of job.
struct JobRules {
  // When it may start; INT64_MAX if that does not depend on the clock alone.
  int64_t (*due)(const Database& database, const Job& job);
  // Whether it can neither start nor go on for now.
  bool (*must_wait)(const Database& database, const Job& job);
  Result<std::unique_ptr<Task>> (*start)(Database& database, const Job& job, int64_t now);
  // Stores the job as a run leaves it. The task is null if it could not start.
  Status (*finish)(Database& database, Job job, Task* task, int64_t start, Status outcome);
};

extern const JobRules kPolicyRules;
extern const JobRules kViewRules;

// Keeps the jobs, and runs those that are due one after another; only a run that must wait lets another
// start. A run counts only once it has ended, so one that a restart cuts off is due again.
class Scheduler {
 public:
  static constexpr int32_t kFirstId = 1000;

  explicit Scheduler(Database& database) : database_(database) {}

  // Under either of the database's locks.

  const std::map<int32_t, Job>& jobs() const { return jobs_; }
  // Null if there is none.
  const Job* find(int64_t id) const;
  const Job* find_for_view(std::string_view name) const;
  int32_t last_id() const { return last_id_; }
  int32_t unused_view_id() const { return jobs_.empty() ? -1 : std::min(jobs_.begin()->first, 0) - 1; }
  bool is_running(const Job& job) const { return runs_.contains(job.id); }
  // For one that is running.
  const RunCounts& counts_of(const Job& job) const { return runs_.at(job.id).counts; }

  // Under the writing lock.

  int64_t next_due() const;
  // Takes a step of a job that is running, or of the one that has been due longest. It fails only if the
  // outcome cannot be stored.
  Status step(int64_t now);
  // Makes a run fail now, if there is one.
  Status cancel(int32_t id);

  // Under both. They store nothing.

  void put(Job job);
  void remove(int32_t id);
  void remove_jobs_of(const Hypertable& hypertable);
  // Forgets a run, if there is one, as if it had not started.
  void abandon(int32_t id) { runs_.erase(id); }
  void reserve_ids_up_to(int32_t id) { last_id_ = std::max(last_id_, id); }

 private:
  struct Run {
    int64_t start = 0;
    std::unique_ptr<Task> task;
    RunCounts counts;
  };

  // The time, and the id of the job.
  std::pair<int64_t, int32_t> first_due() const;
  Status finish(int32_t id, Status outcome);

  Database& database_;
  std::map<int32_t, Job> jobs_;
  // The ids of those of views, by folded name.
  std::map<std::string, int32_t> view_jobs_;
  int32_t last_id_ = kFirstId - 1;
  std::map<int32_t, Run> runs_;
};

}  // namespace freshet
