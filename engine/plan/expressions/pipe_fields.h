// The fields of a pipe query. Their names are case-sensitive, and one that does not exist is NULL.
#pragma once

#include "plan/expressions/expression_binder.h"
#include "plan/plan.h"

namespace freshet {

Result<Expression> bind_pipe_field(const ExpressionBinder& binder, const ast::Expr& field);

// The star's text, if it has one, is a pattern for the names to keep. Of its arguments, a kColumn removes the
// fields that match it, and a kNamedArgument sets a field in its place or at the end; if that is negated, it
// renames the field that is its value.
Result<std::vector<SelectState::Output>> bind_pipe_star(const ExpressionBinder& binder,
                                                        const ast::Expr& star);

// Does nothing unless the plan scans events.
void put_newest_first(Plan& plan);

}  // namespace freshet
