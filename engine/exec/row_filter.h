#pragma once

#include "function/evaluator.h"

namespace freshet {

// Some of a batch's rows: the batch itself if that is all of them, or else a copy in `scratch`.
Result<Batch> pick_rows(const Batch& input, Selection rows, Chunk& scratch);

// Keeps the rows for which a condition is true.
class RowFilter {
 public:
  RowFilter(Runtime& runtime, const Expression& condition, std::span<const Type> types)
      : condition_(runtime, condition), kept_(runtime.memory, types) {}

  // Valid while the input is, and until the next call.
  Result<Batch> apply(const Batch& input) {
    TRY_ASSIGN(const Selection rows, condition_.select(input));
    return pick_rows(input, rows, kept_);
  }

 private:
  Evaluator condition_;
  Chunk kept_;
};

}  // namespace freshet
