// What TimescaleDB asks of a continuous aggregate's query.
#pragma once

#include "plan/views/rollup_plan.h"

namespace freshet {

Error invalid_rollup_query(std::string_view reason, Span span);
Error invalid_rollup_view(std::string_view reason, Span span);

Status check_rollup_clauses(const ast::Query& query);
// For a call of time_bucket() that is a key.
Status check_rollup_bucket(const Expression& bucket);
// Each of the upper's buckets must be made of whole lower ones.
Status check_hierarchy(const RollupPlan& upper, const RollupPlan& lower);

}  // namespace freshet
