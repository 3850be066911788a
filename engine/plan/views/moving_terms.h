// The conditions that follow the clock in a way that a view can keep.
#pragma once

#include "plan/plan.h"

namespace freshet {

// `value op bound`, where the value is a date or a timestamp of the row, and the bound follows the clock.
struct MovingTerm {
  Expression value;
  std::vector<TimeBound> bounds;
};
std::optional<MovingTerm> as_moving_term(const Expression& condition);

// Puts the conditions that read the clock into that form where it can. The same rows pass.
void restate_moving_terms(Plan& plan);

}  // namespace freshet
