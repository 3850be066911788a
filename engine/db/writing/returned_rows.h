#pragma once

#include "function/evaluator.h"

namespace freshet {

// What RETURNING makes of the rows that a statement writes. It is read after the commit.
class ReturnedRows {
 public:
  ReturnedRows(Runtime& runtime, std::span<const Expression> values)
      : values_(runtime, values), rows_(runtime.memory, types_of(values)) {}

  Status add(const Batch& written) {
    TRY_ASSIGN(const Batch values, values_.evaluate(written));
    TRY_ALLOC(rows_.append(values));
    return {};
  }

  // No rows at the end.
  Batch next() {
    const size_t count = std::min(rows_.rows() - given_, kBatchRows);
    return rows_.batch(std::exchange(given_, given_ + count), count);
  }

  void clear() {
    rows_.release();
    given_ = 0;
  }

 private:
  Evaluator values_;
  Chunk rows_;
  size_t given_ = 0;
};

}  // namespace freshet
