#pragma once

#include "exec/rollup_reader.h"
#include "view/invalidation.h"
#include "view/rollup_head_start.h"
#include "view/view.h"

namespace freshet {

// A continuous aggregate. A commit only marks its buckets as invalid: a refresh computes and stores them, and
// until then reads compute them. While something follows it on commit, it keeps rows of its own up to date as
// well.
//
// It has no state in memory, so a failure loses nothing.
class Rollup final : public View {
 public:
  // What a change would make of it.
  struct Version {
    RollupState state;
    // `state.stored`, unless `state.behind` is set.
    RowSet rows;
  };

  Rollup(Memory& memory, ViewDefinition definition, ViewProgress progress = {});

  // Null unless it is one.
  static Rollup* of(View* view) {
    return view != nullptr && view->definition().continuous ? static_cast<Rollup*>(view) : nullptr;
  }

  const RollupPlan& plan() const { return *output().rollup; }
  RollupGrid& grid() { return invalidation_->grid(); }
  const RollupState& state() const { return version_.state; }
  bool is_halted() const { return progress_.paused || progress_.error; }

  // In place of start(). With `missed_commit`, catch_up() must follow.
  void restore(Version version, bool missed_commit);

  // Some of the wanted buckets, from their start or their end, that have about so many rows.
  Result<TimeSet> next_batch(const TimeSet& wanted, bool newest_first, uint64_t rows,
                             std::optional<int64_t> most_buckets);
  // These two change nothing.
  Result<Version> refreshed(const TimeSet& buckets, int64_t now, const InterruptFlag* interrupt,
                            const HeadStart* head_start = nullptr) const;
  Result<Version> without(std::span<const TimeRange> buckets) const;
  // `expired` is for a version that has lost buckets.
  void adopt(Version version, std::optional<Expired> expired = std::nullopt);

  // Gives it rows that need no completing, for one who is about to follow it.
  Status keep_current(const InterruptFlag* interrupt);
  Status set_materialized_only(bool materialized_only);
  // Nothing is stored then, and all is invalid.
  void forget_stored_rows();

  Status start(int64_t now) override;
  ViewCoverage coverage() const override;
  Status catch_up(const InterruptFlag* interrupt) override;
  bool has_missed_commit() const override { return missed_commit_; }
  bool needs_private_commit(const Relation& table, bool only_appends) const override;
  Status prepare_expiry(const Relation& source, std::span<const TimeRange> ranges, int64_t now) override;
  Status follow(Wave& wave) override;
  void offer(Wave& wave) override;
  // keep_current() comes first.
  void pause() override { progress_.paused = true; }
  Status resume() override;

 private:
  class WaveSource;

  bool publish_rows() override;
  void take_plan(ViewDefinition altered, size_t source, std::span<const size_t> places) override;

  bool is_followed() const { return output().followers > output().rollups; }
  bool is_unmoved_by(const Wave& wave) const;
  void take(const Wave::Entry& entry);
  void invalidate(const TimeSet& buckets);
  Status settle(const RowSource* source, const InterruptFlag* interrupt);
  Status bring_up(Version& version, const RowSource* source, const InterruptFlag* interrupt) const;

  Version version_;
  std::unique_ptr<Invalidation> invalidation_;
  // The history with the rows that are about to expire, and the next id after those.
  std::optional<std::pair<RowSet, int64_t>> folded_;
  bool missed_commit_ = false;

  // Since it was last published.
  bool has_changed_ = true;
  bool has_refreshed_ = false;
  std::optional<Expired> expired_;
  // Buckets of which reads may differ, though its rows do not.
  TimeSet touched_;
};

}  // namespace freshet
