#pragma once

#include "exec/rollup_reader.h"

namespace freshet {

// Lets the refresh of a large bucket take many short steps, between which others may write. Each folds some
// of its rows into states, just as an expiry does, and the last then has only the rest to read. Nothing is
// stored before that, so a head start can be dropped at any time.
class HeadStart {
 public:
  // About so many rows are read in a step.
  static constexpr uint64_t kStepRows = 8 * kBatchRows;

  HeadStart(std::shared_ptr<const RollupPlan> plan, const RollupState& state, TimeRange buckets,
            RollupGrid& grid);

  // Whether all that it has read is still the same.
  bool holds_for(const std::shared_ptr<const RollupPlan>& plan, const RowSet& history) const;
  // False, with nothing done, if what is left is little enough. After a failure it must be dropped.
  Result<bool> advance(const Environment& environment, const InterruptFlag& interrupt);

  // To start the grouping from, in place of the history.
  const RowSet& states() const { return states_; }
  // Of the hypertable's rows, those that a range of buckets has yet to take.
  TimeRange times_left(TimeRange buckets) const;

 private:
  const RowSet& raw_rows() const { return plan_->sources[0]->rows; }
  std::span<const Ref<Segment>> folded_segments() const;

  std::shared_ptr<const RollupPlan> plan_;
  RowSet history_;
  std::vector<RowSet> joined_;
  TimeRange buckets_;
  // Those that it may fold, and the first that it has not.
  TimeRange times_;
  int64_t next_time_;
  // Holding them makes an edit replace them.
  SegmentList folded_;
  RowSet states_;
  int64_t next_id_;
  uint64_t state_bytes_ = 0;
};

}  // namespace freshet
