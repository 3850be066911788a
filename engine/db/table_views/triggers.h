// Insert-triggered views.
#pragma once

#include "db/session.h"
#include "storage/row_placer.h"
#include "storage/sorted_runs.h"

namespace freshet {

struct Execution;
class TableView;

// Runs a view's query over a block of its table's rows, and writes the result to its target. The session is
// in a transaction.
class Trigger {
 public:
  Trigger(Session& session, const TableView& view);
  Trigger(const Trigger&) = delete;
  Trigger& operator=(const Trigger&) = delete;
  ~Trigger();

  const TableView& view() const { return view_; }
  // If it fails, nothing is written.
  Status fire(const Relation& table, const RowSet& block);

 private:
  Status bind();

  const TableView& view_;
  std::unique_ptr<Execution> run_;
};

// The views that a table's inserts trigger, and the block of rows that a statement gives them.
class Triggers {
 public:
  Triggers(Session& session, const Relation& table) : session_(session), table_(table) {}

  // Before the first statement, for rows that trigger nothing.
  void mute() { is_muted_ = true; }
  // Before each statement, which then has an empty block.
  void begin();
  // The values are in the table's columns and types.
  Status collect(const Batch& values) { return views_.empty() ? Status() : add_to_block(values); }
  // Those that will take the rows with later ids once they resume.
  std::span<const TableView* const> stopped() const { return stopped_; }
  bool has_block() const { return placer_.has_value(); }
  // Sorts the block, and so leaves nothing to fail.
  Status complete_block();
  // In a transaction, once the rows have been staged. A view that fails stops with the commit. `first_id` is
  // the least that the rows may have been given.
  void fire(int64_t first_id);
  void drop_block();

 private:
  Status add_to_block(const Batch& values);

  Session& session_;
  const Relation& table_;
  bool is_muted_ = false;
  uint64_t catalog_version_ = 0;  // of `views_`
  std::vector<std::unique_ptr<Trigger>> views_;
  std::vector<const TableView*> stopped_;
  std::optional<RowPlacer> placer_;
  int64_t next_id_ = 1;
  SortedRuns runs_;
  RowSet block_;
};

}  // namespace freshet
