// Runs expressions over batches.
#pragma once

#include <memory>

#include "function/expression.h"

namespace freshet {

class RowSource;
class ScratchFiles;

// What a run has done so far.
struct Meter {
  uint64_t read_rows = 0;
  // As vectors hold them, without their text.
  uint64_t read_bytes = 0;
  // Of all that its scans may read.
  uint64_t total_rows = 0;
  // For a pipeline that can pause: how many more batches it may take, and whether it has had to stop for
  // that.
  uint64_t batches_left = 0;
  bool paused = false;

  void count(const Batch& rows) {
    read_rows += rows.rows;
    for (const Vector& column : rows.columns) read_bytes += rows.rows * width_of(column.type->layout());
  }
};

// What a run of a statement, or a view, gives its expressions and operators.
struct Runtime {
  explicit Runtime(Memory& budget) : memory(budget) {}

  Memory& memory;
  Environment environment;
  std::vector<Value> parameters;
  // Set while the pipeline of a statement in a transaction is being opened.
  const RowSource* row_source = nullptr;
  // Set if groups and sorts may spill. Then `memory` is an account of the run's own.
  ScratchFiles* scratch = nullptr;
  Meter meter;
};

// Evaluates a list of expressions. It keeps its buffers, so only the first batches allocate.
class Evaluator {
 public:
  // The runtime must outlive the evaluator; the expressions need not.
  Evaluator(Runtime& runtime, std::span<const Expression> expressions);
  Evaluator(Runtime& runtime, const Expression& expression) : Evaluator(runtime, std::span(&expression, 1)) {}
  Evaluator(Evaluator&& other) noexcept;
  ~Evaluator();

  // A vector for each expression, valid while the input is and until the next call.
  Result<Batch> evaluate(const Batch& input);

  // The rows for which the first expression is true.
  Result<Selection> select(const Batch& input);

 private:
  class Node;

  Result<Batch> compute(const Batch& input);

  std::vector<Node> roots_;
  // The places of the expressions that are plain columns, each with its column, and those of the others.
  std::vector<std::pair<size_t, size_t>> columns_;
  std::vector<size_t> computed_;
  std::vector<Vector> results_;
  Buffer<uint32_t> selection_;
};

// The value of an expression that reads no column.
Result<Value> evaluate_once(Runtime& runtime, const Expression& expression);

// A kernel for `x IN (values)`, all of one type, in logarithmic time.
Kernel membership_kernel(std::vector<Value> values);

// A kernel of one argument that gives NULL for the rows on which `cast` fails.
Kernel forgiving_kernel(Kernel cast);

}  // namespace freshet
