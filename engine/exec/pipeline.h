#pragma once

#include <atomic>

#include "exec/operator.h"

namespace freshet {

// Set from any thread to stop a running statement.
using InterruptFlag = std::atomic<bool>;

Status check_interrupt(const InterruptFlag& flag);

// Runs a plan, a batch at a time, as often as it is opened.
class Pipeline {
 public:
  Pipeline(Runtime& runtime, const Plan& plan, const InterruptFlag& interrupt);

  // The stored relations that it reads.
  std::span<const std::shared_ptr<Relation>> relations() const { return relations_; }

  // Under the database's publishing lock.
  void open();
  // No rows at the end. Valid until the next call.
  Result<Batch> next();
  void close();

 private:
  void add(Runtime& runtime, const Plan& plan);

  const InterruptFlag& interrupt_;
  std::vector<std::shared_ptr<Relation>> relations_;
  std::vector<OperatorPtr> operators_;
  size_t draining_ = 0;
};

}  // namespace freshet
