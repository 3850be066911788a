#pragma once

#include "plan/expressions/expression_binder.h"
#include "plan/plan.h"

namespace freshet {

// Stacks the query's LIMIT and OFFSET, if it has any, on its rows. If it has an ORDER BY, the plan is that
// sort.
Status add_limit(BindContext& context, const ast::Query& query, Plan& plan);

// How many rows LIMIT BY keeps of each key.
Result<uint64_t> bind_limit_by(BindContext& context, const ast::Expr& written);

}  // namespace freshet
