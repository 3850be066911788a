#pragma once

#include "plan/plan.h"

namespace freshet {

// Whether running the plan changes nothing but its own operators, so that it may run beside others. One that
// draws random numbers, adds symbols to a dictionary or sends rows to other tasks does not. The plan is left
// as it is.
bool is_isolated(Plan& plan);

}  // namespace freshet
