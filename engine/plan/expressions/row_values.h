// Tests of rows that are written out, as in `(a, b) = (1, 2)`. They go member by member, so that NULL is
// unknown, each literal takes its partner's type, and equalities can be the keys of joins.
#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

bool is_row_test(const ast::Expr& expr);
Result<Expression> bind_row_test(const ExpressionBinder& binder, const ast::Expr& test);

// The members of a row, or the columns of a subquery's one row. There must be `width` of them.
Result<std::vector<Expression>> bind_row(const ExpressionBinder& binder, const ast::Expr& row, size_t width);

}  // namespace freshet
