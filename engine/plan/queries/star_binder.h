#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

// What `*`, `table.*` or `struct.*` stands for, after its EXCLUDE and REPLACE.
Result<std::vector<SelectState::Output>> bind_star(const ExpressionBinder& binder, const ast::Expr& star);

}  // namespace freshet
