#pragma once

#include "view/view.h"

namespace freshet {

class Database;

// Does the work that no statement asks for: seeding, expiry, the clocks of views, jobs, syncs, flushes and
// checkpoints. Under the writing lock, unless said otherwise.
class Housekeeper {
 public:
  static constexpr int64_t kNever = INT64_MAX;
  // A view of more rows than this seeds in the background, in slices of up to this size, if there are files
  // or the host ticks.
  static constexpr uint64_t kSeedSliceRows = 32 * kBatchRows;

  explicit Housekeeper(Database& database) : database_(database) {}

  // Takes the lock itself, a slice at a time. Does what is due, but seeds only about `budget_rows`, or
  // everything for 0. Gives the time at which more is due.
  Result<int64_t> tick(uint64_t budget_rows);
  // The same for one slice, with nobody to tell of a failure but the next writer.
  int64_t tick_unattended();
  // Everything that is due. A failure becomes a notice.
  void finish_due_work();
  // What cannot wait, as a host may never tick. A failure becomes a notice.
  void after_write();
  // Finishes what a crash has kept the last write from doing for streams.
  void after_recovery();
  void before_close();

  // Takes the lock itself, as `checkpoint` must. A little at a time, it writes out most of what that would
  // have to, and afterwards removes the old log.
  Status spread_checkpoint(const std::function<Status()>& checkpoint);

  // The rows for the next slice of long work. Slices are short after a commit, so that a steady writer never
  // waits long, and grow while there is none, as each also costs a pass over its table's list of segments.
  uint64_t start_slice();
  uint64_t slice_rows() const { return slice_rows_; }

  bool has_ticked() const { return has_ticked_; }

  // So many rows have gone whose space a checkpoint may give back.
  void note_freed(uint64_t rows);
  void want_checkpoint() { wants_checkpoint_ = true; }
  void after_checkpoint();

 private:
  Status run_slice(uint64_t seed_rows);
  void seed(uint64_t rows);
  int64_t next_due(int64_t now);
  // Whether a view is seeding, or a job was due by that time.
  bool has_long_work(int64_t time) const;
  Status expire_rows();

  Status tick_views(int64_t now, int64_t slack);
  Status flush_views(int64_t now);
  bool is_checkpoint_due() const;
  Status checkpoint_if_due();
  bool write_ahead(size_t bytes);
  Status checkpoint_gently();
  void report(const Status& status);

  Database& database_;
  uint64_t freed_rows_ = 0;
  // Since the last checkpoint. Seeding is not logged.
  uint64_t seeded_rows_ = 0;
  uint64_t slice_rows_ = kSeedSliceRows;
  uint64_t commit_at_slice_ = 0;
  // What the slices since the last commit were allowed.
  uint64_t quiet_rows_ = 0;
  // The slices for which a flush or a checkpoint has been put off, to write columns out ahead of it.
  int slices_written_ahead_ = 0;
  uint64_t log_bytes_at_write_ = 0;
  bool wants_checkpoint_ = false;
  bool has_ticked_ = false;
  // After a checkpoint has failed, commits do not try again before the log has this size.
  uint64_t retry_at_log_bytes_ = 0;
};

}  // namespace freshet
