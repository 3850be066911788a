// VALUES.
#pragma once

#include "plan/expressions/expression_binder.h"
#include "plan/plan.h"

namespace freshet {

Result<Plan> bind_values(const ExpressionBinder& binder, const ast::Values& values, Span span);

// A plan of the cells, which are in rows of `fields.size()` and have their fields' types.
class ValuesBuilder {
 public:
  void add(Expression cell);
  Plan finish(std::vector<Field> fields, size_t rows) &&;

 private:
  ValuesStep values_;
};

}  // namespace freshet
