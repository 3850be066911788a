// What the statements that steer views do to a continuous aggregate.
#pragma once

#include "db/execution.h"

namespace freshet {

Status alter_rollup(Execution& run, Rollup& rollup, const ast::AlterView& statement);
Status truncate_rollup(Execution& run, Rollup& rollup);

}  // namespace freshet
