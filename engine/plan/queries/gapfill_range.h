// Which buckets time_bucket_gapfill() fills.
#pragma once

#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

// A step without fillers, for a marker over `rows`. Where the call leaves out its start or its finish, the
// conditions that all those rows meet give it.
FillStep gapfill_step(BindContext& context, const Expression& marker, const Plan& rows);

}  // namespace freshet
