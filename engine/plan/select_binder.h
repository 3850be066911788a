#pragma once

#include "plan/plan.h"
#include "plan/typing.h"

namespace freshet {

// Stacks the steps of a SELECT, with its query's ORDER BY and LIMIT, on the plan of its FROM, which is known
// as `table`.
Result<Plan> bind_select(BindContext& context, const ast::Query& query, const ast::Select& select, Plan input,
                         std::string table);

}  // namespace freshet
