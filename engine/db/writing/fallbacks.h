#pragma once

#include "catalog/relation.h"
#include "function/evaluator.h"

namespace freshet {

// Gives inserted rows the values of ColumnRules::fallback.
class Fallbacks {
 public:
  Fallbacks(Runtime& runtime, const Relation& table);

  // Valid until the next call, and while the values are.
  Result<Batch> fill(const Batch& values);

 private:
  struct Rule {
    size_t column;
    bool always;
    Evaluator values;
    Column filled;
  };

  Result<Vector> fill(Rule& rule, const Batch& values);

  // Those that read other columns come last.
  std::vector<Rule> rules_;
  std::vector<Vector> vectors_;
  Buffer<uint32_t> missing_;
  Chunk picked_;
};

}  // namespace freshet
