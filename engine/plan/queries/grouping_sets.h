// ROLLUP, CUBE and GROUPING SETS, as a union of ordinary groupings.
#pragma once

#include "plan/queries/decorrelation.h"

namespace freshet {

// The name of a call that stands among the aggregates, and has only its arguments.
inline constexpr std::string_view kGrouping = "grouping";

// For each key, whether the set has it. Equal keys count as one.
using GroupingSet = std::vector<bool>;

// `places` is as ast::Select::grouping_sets; if it is empty, there is one set of all keys.
std::vector<GroupingSet> grouping_sets_of(std::span<const Expression> keys,
                                          std::span<const std::vector<size_t>> places);

// Makes the arguments of each grouping() into the columns of the keys that they are.
Status find_grouping_keys(std::span<const Expression> keys, std::span<StatefulExpression> calls);

// As add_grouping(), once for each set. A key is NULL in the rows of a set that lacks it.
Status add_grouping_sets(Plan& plan, const GroupStep& all, std::span<const GroupingSet> sets,
                         PlanBudget& budget);

}  // namespace freshet
