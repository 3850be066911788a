#pragma once

#include "plan/expression_binder.h"

namespace freshet {

// Binds a call of an aggregate or a window function. It records the call in the clause's SelectState, unless
// the same one is there, and returns a node that points at it.
Result<Expression> bind_stateful(const ExpressionBinder& binder, const ast::Expr& call);

}  // namespace freshet
