#pragma once

#include <set>

#include "exec/flow.h"

namespace freshet {

// What planning learns of a maintained query.
struct FlowFacts {
  // A field by which the output can be stored: a designated timestamp, or a bucket of one.
  std::optional<size_t> time_column;
  // As in Relation, for the output.
  bool has_arrival = true;
  // The sources whose old rows may bear on output that is not old.
  std::set<size_t> remembered_sources;
  // Whether rows of all times compete for places in its output.
  bool ranks_across_time = false;
  // Whether a late row makes it repair windows from a source's history.
  bool repairs = false;
  bool reads_clock = false;
  // Whether it must take all its sources together, to put their rows in order.
  bool merges_sources = false;
  // Whether it may run beside others. That is found out only if threads are lent.
  bool is_isolated = false;
  // State fits only a dataflow with the same.
  uint64_t signature = 0;
  // Of work that follows more than the size of a change.
  std::set<std::string> notices;
};

struct FlowForm {
  // A filter and a projection of a table are then a stage of windows even if there are none.
  bool is_live = false;
  // Whether its rounds have a `frozen_before`.
  bool has_frozen_rows = false;
  // Without a designated timestamp, the output is then stored by a timestamp that it is grouped by, or its
  // only one.
  bool needs_time = false;
};

// Keeps the rows of a plan up to date, on an account of its own.
class Dataflow {
 public:
  // The plan is optimised and lowered for maintenance. `sources` has each relation that it reads.
  static Result<std::unique_ptr<Dataflow>> plan(Memory& memory, ColumnStore& store, const Plan& plan,
                                                std::span<const std::shared_ptr<Relation>> sources,
                                                FlowForm form);

  Dataflow(Memory& memory, ColumnStore& store)
      : account_(memory, Memory::kUnlimited), runtime_(account_), context_{runtime_, store} {}

  const FlowFacts& facts() const { return facts_; }
  FlowContext& context() { return context_; }
  size_t state_bytes() const { return account_.used(); }

  // As Writer::update(). The delta is valid until the next call.
  Result<std::optional<Delta>> update(const Round& round, RowSet& output);
  // As in FlowNode, for all of them.
  Result<int64_t> next_change(const Round& round, std::optional<int64_t> until);
  std::vector<StatePart> state_parts();
  // Writes the state that has changed.
  Status save(DataFiles& files);
  void move_columns(size_t source, std::span<const size_t> places, const RowShape& shape);

 private:
  friend class FlowPlanner;

  Memory account_;
  Runtime runtime_;
  FlowContext context_;
  FlowFacts facts_;
  // Each comes after its inputs.
  std::vector<std::unique_ptr<FlowNode>> nodes_;
  std::vector<Stored*> holders_;
  Writer* root_ = nullptr;
};

}  // namespace freshet
