// The operators that keep a plan's rows up to date. They form a tree, and in each round each one passes on
// how its rows have changed.
#pragma once

#include <functional>

#include "exec/pipeline.h"
#include "exec/window_stage.h"
#include "storage/expired.h"

namespace freshet {

// Stored rows as a round leaves them.
struct Input {
  const RowSet* rows = nullptr;
  // What the round did to them; null for nothing.
  const Delta* delta = nullptr;
  // Set if that was an expiry.
  const Expired* expired = nullptr;
  // Rows before this time had expired before the round.
  int64_t horizon = INT64_MIN;
  // None from this time on had.
  int64_t expired_end = INT64_MIN;
};

struct Round {
  // One for each of the view's sources.
  std::span<const Input> inputs;
  // The very first, in which constant rows appear.
  bool first = false;
  // What now() gave after the last round, and gives after this one.
  int64_t then = 0;
  int64_t now = 0;
  // The view keeps no output before this time.
  int64_t floor = INT64_MIN;
  // The output before this time is from an earlier version, and stays as it is.
  int64_t frozen_before = INT64_MIN;
  // Whether anybody follows the view's output.
  bool has_followers = false;
  const InterruptFlag* interrupt = nullptr;

  Status check_interrupt() const {
    return interrupt != nullptr ? freshet::check_interrupt(*interrupt) : Status();
  }
};

// Rows that leave, and then rows that come. Each has its plan's fields and then its identity: one or more
// BIGINTs that no two rows share at one time. Valid for the call that it is passed to.
struct Update {
  Batch removed;
  Batch added;
  // The removed rows have expired: they are to be forgotten, and what came of them stays.
  bool expired = false;
  // The rows are below their table's horizon, so no replay gives them.
  bool frozen = false;
};

using Emit = std::function<Status(const Update&)>;

// A request for rows that have been given before.
struct Replay {
  int64_t from = INT64_MIN;
  TimeScale from_scale;
  // Segments come last first.
  bool reverse = false;
  // Stored columns, and the prints of the keys in them that are wanted. Other rows may come too.
  std::span<const size_t> key_columns;
  std::span<const uint64_t> prints;
  // Set by whoever takes the rows.
  bool enough = false;
  // Set by whoever gives them.
  uint64_t rows_read = 0;
  uint64_t rows_stored = 0;
};

// The table that a flow's rows go straight into.
struct FedTable {
  // During a round, its rows as they were before.
  const RowSet* const* rows;
  // For each field, the column that holds it as it is, if one does.
  std::vector<std::optional<size_t>> columns;
  // The field that is its time.
  std::optional<size_t> time;
};

// What the nodes of one view share.
struct FlowContext {
  Runtime& runtime;
  ColumnStore& store;
  // For rows that need an identity of their own.
  int64_t next_id = 1;
  StageCounts counts;
  // The output before this time, by the records' own times, is past its retention.
  int64_t floor = INT64_MIN;
  // In a task, after a repartition: stream time may not pass this, as earlier rows are still on their way.
  std::optional<int64_t> time_limit;
};

// Some of a view's state, as a checkpoint holds it. Any member may be empty.
struct StatePart {
  std::function<Result<std::span<const Block>>(DataFiles&)> save;
  // The parts before it are loaded by then.
  std::function<Status(std::span<const Block>, const Round&)> load;
  RowSet* rows = nullptr;
};

// After a call has failed, the whole tree is of no more use.
class FlowNode {
 public:
  virtual ~FlowNode() = default;

  virtual void list_state(std::vector<StatePart>& /*parts*/) {}
  // Column i of a source is now its column places[i].
  virtual void move_columns(size_t /*source*/, std::span<const size_t> /*places*/,
                            const RowShape& /*shape*/) {}
  // The first time after round.now at which the clock alone changes its rows, or INT64_MAX; with `until`,
  // only whether it is at most that, when it gives that very time.
  virtual Result<int64_t> next_change(const Round& /*round*/, std::optional<int64_t> /*until*/) {
    return INT64_MAX;
  }
};

// Gives updates.
class Flow : public FlowNode {
 public:
  Flow(std::vector<Type> types, size_t identity_width)
      : types_(std::move(types)), identity_width_(identity_width) {
    types_.resize(types_.size() + identity_width, TypeId::kInt64);
  }

  // Of the fields, then the identity.
  std::span<const Type> types() const { return types_; }
  size_t identity_width() const { return identity_width_; }
  size_t width() const { return types_.size() - identity_width_; }
  std::vector<Type> field_types() const {
    return {types_.begin(), types_.end() - std::ssize(identity_of(types()))};
  }
  template <class T>
  std::span<const T> identity_of(std::span<const T> columns) const {
    return columns.last(identity_width_);
  }

  virtual Status run(const Round& round, const Emit& emit) = 0;

  // For a flow that only filters and projects stored rows: gives those that it has now, as added.
  virtual bool can_replay() const { return false; }
  virtual Status replay(const Round& /*round*/, Replay& /*request*/, const Emit& /*emit*/) { return {}; }
  // A replay lacks no row from this microsecond on.
  virtual int64_t replays_all_from(const Round& /*round*/) const { return INT64_MAX; }
  // The column of those stored rows that a field is, if it is one.
  virtual std::optional<size_t> stored_column(size_t /*field*/) const { return std::nullopt; }

  // Before the first round.

  // Asks to be told of rows that expire.
  virtual void report_expiry() {}
  // Says that its rows go straight into a table. Then a row need not be removed before it is added again, and
  // of a removed row only the time and the identity are read.
  virtual void feed_table(const FedTable& /*table*/) {}
  // Says that rows in which this field is before the round's floor are of no use.
  virtual void drop_below_floor(size_t /*field*/) {}

 private:
  std::vector<Type> types_;
  size_t identity_width_;
};

// Gives stored rows: a source's, or its own.
class Stored : public FlowNode {
 public:
  virtual const RowShape& shape() const = 0;
  // Which source it is, if it is one.
  virtual std::optional<size_t> source() const { return std::nullopt; }
  // Once a round. Valid until the end of the round.
  virtual Result<Input> advance(const Round& round) = 0;
  virtual Input current(const Round& round) const = 0;
  virtual void end_round() {}
};

// Keeps stored rows in line with its input.
class Writer : public FlowNode {
 public:
  virtual RowShape shape() const = 0;
  // Gives what it did, if anything; unless that is wanted, the change may be left empty. If it fails,
  // `output` is as it was.
  virtual Result<std::optional<Delta>> update(const Round& round, RowSet& output, bool wants_delta) = 0;
  // The input's horizon and expiry, if the output may expire along with it.
  virtual Input expiry(const Round& /*round*/) const { return {}; }
};

}  // namespace freshet
