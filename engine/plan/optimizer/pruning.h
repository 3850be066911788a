#pragma once

#include "plan/plan.h"

namespace freshet {

// Drops the columns that nothing reads. The plan's own fields stay.
void prune(Plan& plan);

}  // namespace freshet
