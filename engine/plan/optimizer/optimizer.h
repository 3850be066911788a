#pragma once

#include "plan/plan.h"

namespace freshet {

enum class Purpose : uint8_t {
  kQuery,
  // The plan must not depend on how many rows the tables have, as its state is stored. Sorts stay sorts, and
  // no scan is reversed.
  kMaintenance,
};

// Gives the same rows with less work. Every plan goes through this before it runs. Rows come in
// another order only if no ORDER BY has asked for one, and `keeps_order` is not set.
void optimize(Plan& plan, Purpose purpose = Purpose::kQuery, bool keeps_order = false);

}  // namespace freshet
