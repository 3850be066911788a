// Turns a query that is run for each row of another into one that is run once, for all of them.
#pragma once

#include "plan/building.h"
#include "plan/expressions/typing.h"

namespace freshet {

// Plans are trees, so whatever is read twice is there twice. This bounds what that can make of a short text.
class PlanBudget {
 public:
  Status spend(size_t steps);
  Status add_join();
  // Fails for a plan that is random, as its copy would give other rows.
  Result<Plan> copy(Plan& plan);

 private:
  size_t spent_ = 0;
  size_t joins_ = 0;
};

bool is_correlated(Plan& plan);
bool is_random(Plan& plan);

// Rids `inner` of its kOuter nodes, which stand for `values` over `outer`, by giving it a new last field for
// each value. Gives the conditions on which a join of the two finds each outer row's own rows.
Result<Conditions> decorrelate(BindContext& context, Plan& outer, std::span<const Expression> values,
                               Plan& inner, PlanBudget& budget);

// The same for a grouping without keys, which then has no row where its input has none. Gives also the value
// of each aggregate over a left join of the two.
struct JoinedAggregates {
  Conditions conditions;
  std::vector<Expression> results;
};
Result<JoinedAggregates> decorrelate_aggregates(BindContext& context, Plan& outer,
                                                std::span<const Expression> values, Plan& group,
                                                PlanBudget& budget);

}  // namespace freshet
