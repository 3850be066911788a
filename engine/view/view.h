// A maintained view's life, whatever its kind: seeding, following its sources, pausing and failing.
#pragma once

#include "exec/pipeline.h"
#include "plan/views/acceleration.h"
#include "view/view_definition.h"
#include "view/wave.h"

namespace freshet {

// For work that nobody can interrupt.
inline const InterruptFlag kNeverInterrupted = false;

// A view waits if it would be active, but reads one that is not.
enum class ViewStatus : uint8_t { kActive, kPaused, kError, kSeeding, kWaiting };

// Which rows the output should have, beyond what its sources say.
struct ViewBounds {
  // For each source: where it has lost rows that the view still shows.
  std::vector<Expired> expired;
  // What now() gives.
  int64_t clock = 0;
  // The retention has taken the output before this time.
  int64_t floor = INT64_MIN;
  // The output before this time is from an earlier version, and stays as it is.
  int64_t frozen_before = INT64_MIN;

  bool has_expired_rows() const { return !std::ranges::all_of(expired, &Expired::empty); }
};

// All that a view remembers, apart from the state of its dataflow.
struct ViewProgress {
  // Why it has stopped, if it has.
  std::optional<std::string> error;
  bool paused = false;
  bool seeding = false;
  uint64_t version = 0;
  // Of its sources' commits, how many the output shows.
  uint64_t commits_seen = 0;
  ViewBounds bounds;
  // Changes that a horizon has kept out.
  uint64_t skipped_rows = 0;
  int64_t next_row_id = 1;
  // The version of each source that it has seen, if those may not be the current ones.
  std::optional<std::vector<RowSet>> cursors;
  // Output that readers do not have yet. A pause holds it back.
  std::optional<RowSet> unpublished;
};

// What readers may know of a view. It changes only under the database's publishing lock.
struct ViewReport {
  ViewStatus status = ViewStatus::kActive;
  std::string error;
  uint64_t version = 0;
  uint64_t commits_seen = 0;
  ViewBounds bounds;
  uint64_t skipped_rows = 0;
  size_t state_bytes = 0;
  StageCounts counts;
  // The share of its sources' rows that it has taken.
  double seeded = 1;
  // What the last flush covered, and when it was.
  uint64_t commits_flushed = 0;
  int64_t flushed_at = 0;
};

// Only the writer calls the functions that change it. Their work is private until publish(), which cannot
// fail. After any that returns a failure, the view must be stopped or thrown away.
//
// Each policy is a subclass: FlowView follows every commit, Rollup waits for a refresh, and TableView leaves
// the work to a job or to an insert.
class View {
 public:
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  virtual ~View() = default;

  const ViewDefinition& definition() const { return definition_; }
  // Only for a view that has one already, as that decides how it is planned.
  void set_retention(Interval retention) { definition_.retention = retention; }
  std::span<const std::shared_ptr<Relation>> sources() const { return definition_.sources; }
  bool reads(const Relation& relation) const { return source_index(relation) < sources().size(); }
  Relation& output() const { return *definition_.output; }
  const ViewReport& report() const { return report_; }
  const ViewProgress& progress() const { return progress_; }
  // Null if it has none, or has stopped.
  virtual Dataflow* dataflow() const { return nullptr; }
  const RowSet& latest_rows() const { return progress_.unpublished ? *progress_.unpublished : output().rows; }
  uint64_t source_commits() const;

  // Starts a new version, which keeps only what came of rows that have expired.
  virtual Status start(int64_t now) = 0;
  bool is_seeding() const { return progress_.seeding && !progress_.paused; }
  uint64_t rows_to_seed() const;
  // Takes about so many more rows, and at least a segment.
  virtual Status seed(uint64_t /*rows*/) { return catch_up(nullptr); }
  // Takes all that it has not seen.
  virtual Status catch_up(const InterruptFlag* interrupt) = 0;
  // Whether it was stored before it could follow a commit that was stored with it.
  virtual bool has_missed_commit() const = 0;

  bool is_reached_by(const Wave& wave) const;
  // Whether following a change to the table may take long, or needs its earlier version.
  virtual bool needs_private_commit(const Relation& table, bool only_appends) const = 0;
  // Comes before an expiry of a source's rows is stored, which a failure prevents.
  virtual Status prepare_expiry(const Relation& /*source*/, std::span<const TimeRange> /*ranges*/,
                                int64_t /*now*/) {
    return {};
  }
  // Takes what the wave has done to its sources, unless it is behind, and adds what that does to its output.
  virtual Status follow(Wave& wave) = 0;
  // Adds what the other functions have done to its output, unless a pause holds that back.
  virtual void offer(Wave& wave) = 0;

  // The first time at which the clock alone changes its rows, or INT64_MAX. With `until`, only whether that
  // has come.
  virtual int64_t next_move(std::optional<int64_t> /*until*/) const { return INT64_MAX; }
  virtual Status move_clock(int64_t /*now*/, Wave& /*wave*/) { return {}; }
  // When the oldest row passes the retention, or INT64_MAX.
  virtual int64_t next_expiry() const { return INT64_MAX; }
  virtual Status apply_retention(int64_t /*now*/, Wave& /*wave*/) { return {}; }

  virtual void pause() = 0;
  virtual Status resume() = 0;
  Status set_paused(bool paused) {
    if (!paused) return resume();
    pause();
    return {};
  }
  void count_version() { ++progress_.version; }
  // Keeps its last good rows.
  virtual void stop(std::string reason);
  void stop_unless(const Status& status) {
    if (!status) stop(status.error().message());
  }

  // These need the publishing lock.

  // After its sources. Says whether its status has changed.
  bool publish();
  // Only if its definition has a summary.
  virtual ViewCoverage coverage() const {
    return {definition_.output, definition_.summary, TimeSet(TimeRange())};
  }
  // The latest microsecond before which changes may be skipped, as reported.
  std::optional<int64_t> frozen_until() const;

  void mark_flushed(int64_t now);
  // Moves on to an altered source, whose old column i is now places[i]. Unless it has stopped, it has caught
  // up, and `altered` reads the same columns.
  void rebase(const Relation& old, std::shared_ptr<Relation> source, std::span<const size_t> places,
              std::optional<ViewDefinition> altered);

 protected:
  // Unless `progress` has an error, start() or loading comes next.
  View(Memory& memory, ViewDefinition definition, ViewProgress progress);

  size_t source_index(const Relation& relation) const;
  // Gives the output its rows. Says whether they show every commit of its sources.
  virtual bool publish_rows() = 0;
  virtual void take_plan(ViewDefinition altered, size_t source, std::span<const size_t> places) = 0;

  Memory& memory_;
  ViewDefinition definition_;
  ViewProgress progress_;

 private:
  ViewStatus status() const;
  std::string why_behind() const;

  ViewReport report_;
};

// The view for a definition's policy.
std::unique_ptr<View> make_view(Memory& memory, ViewDefinition definition, ViewProgress progress = {});

}  // namespace freshet
