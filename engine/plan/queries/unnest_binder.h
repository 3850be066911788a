// unnest(), which turns an array into rows, and the functions that give the elements of an array that they
// make.
#pragma once

#include "plan/expressions/expression_binder.h"
#include "plan/plan.h"

namespace freshet {

bool gives_rows(std::string_view function);

// The plan of a call in FROM. Its arguments may read the tables before it.
Result<Plan> bind_unnest(const ExpressionBinder& binder, const ast::TableRef& table);

// The array, if the plan is such a call; otherwise null.
const Expression* unnested_array(const Plan& plan);

// For a call in a select list. Repeats each of the clause's rows for each element, and gives the column of
// the elements.
Result<Expression> bind_set_call(const ExpressionBinder& binder, const ast::Expr& call);

// `reason` follows the function's name.
Error misplaced_set_call(const ast::Expr& call, std::string_view reason);

Plan unnest_over(Plan input, Expression array);

}  // namespace freshet
