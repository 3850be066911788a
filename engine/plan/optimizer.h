#pragma once

#include "plan/plan.h"

namespace freshet {

// Makes a plan cheaper without changing its rows or fields: scans skip by time, read backwards in place of
// a sort, and leave out unused columns; a sort under a LIMIT keeps only the rows needed.
void optimize(Plan& plan);

}  // namespace freshet
