#pragma once

#include "plan/plan.h"

namespace freshet {

// Tells each scan whose filter fixes all the columns of an indexed key that it may look its row up. It comes
// after the optimiser. Gives the keys, with their tables.
std::vector<std::pair<std::shared_ptr<Relation>, size_t>> plan_key_lookups(Plan& plan);

}  // namespace freshet
