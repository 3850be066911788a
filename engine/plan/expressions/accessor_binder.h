// Calls that only the type of an argument shows to be accessors of an aggregate's state: sum(stats), where
// sum is otherwise an aggregate, and stats -> average(), where the arrow otherwise reads JSON.
#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

bool may_be_accessor(const ast::Expr& call);

// Binds such a call as whatever it turns out to be.
Result<Expression> bind_possible_accessor(const ExpressionBinder& binder, const ast::Expr& call);

}  // namespace freshet
