#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

// The name of the clause, for errors.
inline constexpr std::string_view kInAggregate = "the arguments of an aggregate";

// An argument that has been bound already, and may be moved from. Binding it twice would take exponential
// time in nested calls.
struct BoundArgument {
  size_t place = SIZE_MAX;
  Expression* value = nullptr;
};

// All the arguments of the call.
Result<std::vector<Expression>> bind_others(const ExpressionBinder& binder, const ast::Expr& call,
                                            BoundArgument known);

// Binds a call of an aggregate or a window function. It records the call in the clause's SelectState, unless
// the same one is there, and returns a node that points at it.
Result<Expression> bind_stateful(const ExpressionBinder& binder, const ast::Expr& call,
                                 BoundArgument known = {});

// Whether the function is an aggregate, one that the binder makes of an aggregate, or grouping().
bool summarises_group(std::string_view function);

// finalizeAggregation(), whose result for no rows depends on the dialect.
Result<Expression> bind_finalized(const ExpressionBinder& binder, Expression state, Span span);

}  // namespace freshet
