// Views at work on lent threads, with the outcome that they would have one after another.
//
// A team is of views that are next to each other in that order, of which none reads another, and which share
// nothing but the rows that they read. Under a memory limit there are no teams, as one view could then take
// the memory for want of which another stops. All of this is for the writer.
#pragma once

#include "view/view.h"

namespace freshet {

using Views = std::span<View* const>;

// Whether the wave is large enough for follow_in_teams(). Threads must be lent.
bool is_for_teams(const ColumnStore& store, const Wave& wave);
// Lets each view that the wave reaches follow it, and stops those that fail.
void follow_in_teams(ColumnStore& store, Views views, Wave& wave);

// The first of these views, and those after it that may catch up or seed at the same time. `all` has any that
// could follow them.
Views leading_team(const ColumnStore& store, Views behind, Views all);

// These give each view's status.

std::vector<Status> catch_up_together(ColumnStore& store, Views team, const InterruptFlag* interrupt);
// Spare threads meanwhile read the segments that come next.
std::vector<Status> seed_together(ColumnStore& store, Views team, uint64_t rows);

}  // namespace freshet
