#pragma once

#include "plan/queries/join_binder.h"

namespace freshet {

// Stacks the steps of a SELECT, with its query's ORDER BY and LIMIT, on those of its FROM.
Result<Plan> bind_select(BindContext& context, const ast::Query& query, const ast::Select& select,
                         Source from);

// For a clause of ksqlDB in a query that runs once.
Error needs_emit(std::string_view clause);

Status check_result_width(size_t columns, Span span);

}  // namespace freshet
