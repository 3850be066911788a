#pragma once

#include <atomic>

#include "exec/operator.h"

namespace freshet {

// Set from any thread to stop a running statement.
using InterruptFlag = std::atomic<bool>;

Status check_interrupt(const InterruptFlag& flag);

// How many rows each step has given.
using RowCounts = std::map<const Plan*, uint64_t>;

class ScanLanes;

// Runs a plan, a batch at a time, as often as it is opened.
class Pipeline {
 public:
  Pipeline(Runtime& runtime, const Plan& plan, const InterruptFlag& interrupt, RowCounts* counts = nullptr);
  Pipeline(Pipeline&& other) noexcept;
  ~Pipeline();

  // The stored relations that it reads.
  std::span<const std::shared_ptr<Relation>> relations() const { return relations_; }
  // Whether it has a join or a union.
  bool has_branches() const { return !branches_.empty(); }

  // Makes next() take only as many batches as the meter has left. If they run out, it gives no rows and
  // leaves the meter paused, and can go on once that is undone.
  void allow_pauses(bool allows = true);
  bool is_paused() const { return can_pause_ && meter_.paused; }

  // Under the database's publishing lock.
  void open();
  // No rows at the end. Valid until the next call.
  Result<Batch> next();
  void close();

 private:
  void note(const std::shared_ptr<Relation>& relation);
  void add(Runtime& runtime, const Plan& plan, RowCounts* counts);
  Result<Batch> take(size_t& source);

  Meter& meter_;
  bool can_pause_ = false;
  bool is_closed_ = false;
  const InterruptFlag& interrupt_;
  std::vector<std::shared_ptr<Relation>> relations_;
  // The branches that are read from start to end in one place.
  std::vector<Pipeline*> pausable_branches_;
  // Null unless lent threads may help. The operators may hold memory of theirs.
  std::unique_ptr<ScanLanes> lanes_;
  // The operators are those of the first inputs, from the source up. Every other input is a branch.
  std::vector<std::unique_ptr<Pipeline>> branches_;
  std::vector<OperatorPtr> operators_;
  // The operators that have more to give from their last push, lowest first.
  std::vector<size_t> unfinished_;
  size_t draining_ = 0;
};

}  // namespace freshet
