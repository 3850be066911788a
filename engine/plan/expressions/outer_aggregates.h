// An aggregate of outer columns alone belongs to the query around.
#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

bool is_outer_aggregate(const ExpressionBinder& binder, const ast::Expr& expr);
Result<Expression> bind_outer_aggregate(const ExpressionBinder& binder, const ast::Expr& call);

}  // namespace freshet
