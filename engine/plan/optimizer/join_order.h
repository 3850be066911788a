#pragma once

#include "plan/plan.h"

namespace freshet {

// What the order of inner joins may be chosen by.
struct JoinFreedom {
  // Without this, only the conditions and the text decide, and the leftmost input stays so.
  bool uses_row_counts = false;
  // Whether the rows must still come in the order of the leftmost input.
  bool keeps_order = true;
};

// Rearranges the tree of inner joins that starts at this one. The fields stay as they are. `visit` is called
// first on each input of the tree, and is told whether the order of its rows matters.
void order_joins(Plan& join, JoinFreedom freedom, const std::function<void(Plan&, bool)>& visit);

}  // namespace freshet
