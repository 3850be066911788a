// Which queries a view can keep up to date, and the forms in which it does.
#pragma once

#include "plan/views/moving_terms.h"

namespace freshet {

// "this query cannot be maintained: ...".
Error unmaintainable(std::string_view reason, Span span);

// For an optimised plan. Fails, with the reason, if its rows could change with nothing to tell of it, or if a
// window looks ahead.
Status check_maintainable(const Plan& plan);

// The part of that which also holds for a view that runs its query afresh, as it does so for no user.
Status check_same_for_all_users(Plan& plan);

// Rewrites the steps that have no maintained operator of their own: an aggregate of DISTINCT values groups
// twice, a join that only asks for a match reads each key once, and the keys of a TopStep become columns.
void lower_for_maintenance(Plan& plan);

}  // namespace freshet
