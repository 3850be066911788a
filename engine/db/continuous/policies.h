// What each kind of job does.
#pragma once

#include "db/continuous/rollup_refresh.h"

namespace freshet {

// The config of a job on a hypertable. Its lengths are as length_for() gives them.
struct Policy {
  // A refresh's window starts and ends so long before now; NULL leaves an end open.
  Value start_offset;
  Value end_offset;
  RefreshOptions refresh;
  // For retention and compression.
  Value age;

  // Fails unless it makes sense for the job's relation.
  static Result<Policy> of(Database& database, const Job& job);
  std::string config(const Job& job) const;

  // For a refresh: how long before now its window starts and ends, in ticks or with months as 30 days.
  TimeRange reach() const;
};

// TimescaleDB's name for the procedure that such a job calls.
std::string_view procedure_name(JobKind kind);

Result<std::unique_ptr<Task>> start_job(Database& database, const Job& job, int64_t now);

}  // namespace freshet
