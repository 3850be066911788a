// Makes a plan's rows depend on its tables alone, and not on how it is run, so that a view can equal its
// query even where SQL leaves the choice open.
//
// Rows that tie go by the designated timestamp, then by arrival, and then by their values. A join's rows
// arrive as its left rows do, a union's one input after the other, and groups all at once, as
// do the rows of a view that has no order of arrival.
#pragma once

#include "plan/optimizer/optimizer.h"

namespace freshet {

// Adds keys to each sort under a limit and to each TopStep, puts a sort under each window, and replaces
// kArrival. A query does without them where its rows come in that order anyway. The plan's fields stay as
// they are.
void settle_ties(Plan& plan, Purpose purpose);

// Whether the rows are those of one stored table, in its order, which leaves no ties.
bool is_in_stored_order(const Plan& plan);

}  // namespace freshet
