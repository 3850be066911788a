#pragma once

#include "plan/terms.h"

namespace freshet {

// Whether the conclusion is true of every row of which all the premises are. False if in doubt.
bool implies(std::span<const Expression> premises, const Expression& conclusion);

}  // namespace freshet
