// Work that the database does on a schedule.
#pragma once

#include <optional>
#include <string>

#include "function/zone_cache.h"

#include "time/interval.h"

namespace freshet {

enum class JobKind : uint8_t { kRefresh, kRetention, kCompression, kView };

// What a run has read and written.
struct RunCounts {
  uint64_t read_rows = 0;
  uint64_t read_bytes = 0;
  uint64_t total_rows = 0;
  uint64_t written_rows = 0;
  uint64_t written_bytes = 0;
};

// The rest of the state of a view that writes to a table.
struct ViewRuns {
  uint64_t version = 1;
  // The slot that it has yet to finish.
  int64_t slot = 0;
  // How many runs have been asked for by hand, and how many of those have been made.
  uint64_t requests = 0;
  uint64_t served = 0;
  std::optional<int64_t> last_success_start;
  RunCounts counts;
  // The last commit that its table's rows reflect, and the one that wrote them; 0 for none.
  uint64_t seen_commit = 0;
  uint64_t written_commit = 0;
  // For an insert-triggered view that has stopped: the id of the first row that it has not seen.
  int64_t first_missed_id = 0;
  // For a relation of records: the ids of its first row that has not been passed on, and of the first record
  // of its topic that it has not read.
  int64_t next_to_send = 1;
  int64_t next_to_read = 1;
};

// A policy on a hypertable, or the job of a view that writes to a table. The latter has a negative id and the
// view's name, and its schedule is the view's. An insert-triggered view's is never due, and only holds its
// state. So does that of a relation of records.
struct Job {
  int32_t id = 0;
  JobKind kind = JobKind::kRefresh;
  std::string name;
  // Of the relation that it works on, and goes with.
  int32_t hypertable_id = 0;
  // A JSON object, which its kind gives a meaning.
  std::string config;

  Interval period;
  bool scheduled = true;
  // Then it runs at whole periods from `initial_start`, by the zone's clock; otherwise a period after it
  // finished.
  bool fixed_schedule = false;
  std::optional<int64_t> initial_start;
  std::string zone;
  // No limit if it is 0.
  Interval max_runtime;
  // No limit if it is negative.
  int32_t max_retries = -1;
  Interval retry_period;
  int64_t next_start = 0;

  std::optional<int64_t> last_start;
  std::optional<int64_t> last_finish;
  std::optional<int64_t> last_success;
  int64_t successes = 0;
  int64_t failures = 0;
  int64_t failures_in_a_row = 0;
  // Why the last run failed, if it did.
  std::string last_error;
  ViewRuns view;

  // The time of the first regular run after one that ends now. Missed ones are left out.
  int64_t next_slot(int64_t now, ZoneCache& zones) const;
  void count_run(int64_t start, int64_t now, const Status& outcome);
  // For a policy: counts a run, and sets the next.
  void finish_run(int64_t start, int64_t now, const Status& outcome, ZoneCache& zones);
};

// Whether each part is at least 0, and one is more.
bool is_positive(const Interval& length);

}  // namespace freshet
