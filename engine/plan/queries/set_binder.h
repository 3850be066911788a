#pragma once

#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

// Combines a chain of queries that have one operator between them. Only UNION takes more than two.
Result<Plan> bind_set_operation(BindContext& context, const ast::SetOperation& operation,
                                std::vector<Plan> inputs, Span span);

}  // namespace freshet
