// Turns the markers of gapfill_calls.h into a FillStep over the groups, and expressions over that.
#pragma once

#include "plan/queries/subqueries.h"

namespace freshet {

// `later` is all that a query computes from its groups. Before grouping, this puts a time_bucket_gapfill()
// first among the keys, and makes it a time_bucket() there and in `later`. Empty if there is none.
Result<std::optional<FillStep>> take_gapfill(BindContext& context, const Plan& rows,
                                             std::vector<Expression>& keys,
                                             std::span<Expression* const> later);

// After grouping, when `later` is over the groups. Their fields keep their places.
Status add_gapfill(BindContext& context, Subqueries& subqueries, FillStep step, size_t keys, Plan& groups,
                   std::span<Expression* const> later);

// Fails if the plan still has a marker.
Status check_fill_markers(Plan& plan);

}  // namespace freshet
