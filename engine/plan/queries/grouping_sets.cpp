#include "plan/queries/grouping_sets.h"

namespace freshet {
namespace {

// A bit for each argument, which is 1 if the set lacks that key. The last is the lowest.
Expression grouping_bits(const StatefulExpression& call, const GroupingSet& set) {
  int64_t bits = 0;
  for (const Expression& key : call.arguments) bits = (bits * 2) + (set[key.index] ? 0 : 1);
  return Expression::constant(Value::integer(bits, TypeId::kInt32), call.span);
}

Plan grouped_by_set(Plan plan, const GroupStep& all, const GroupingSet& set) {
  GroupStep own;
  std::vector<Expression> columns;
  for (size_t i = 0; i < all.keys.size(); ++i) {
    const Type& type = all.keys[i].type;
    columns.push_back(set[i] ? Expression::column(own.keys.size(), type) : Expression::constant(Value(type)));
    if (set[i]) own.keys.push_back(all.keys[i]);
  }
  for (const StatefulExpression& call : all.aggregates) {
    if (call.name == kGrouping) {
      columns.push_back(grouping_bits(call, set));
      continue;
    }
    columns.push_back(Expression::column(own.keys.size() + own.aggregates.size(), call.function.result));
    own.aggregates.push_back(call);
  }
  add_grouping(plan, std::move(own.keys), std::move(own.aggregates));
  return Plan::project(std::move(plan), std::move(columns));
}

}  // namespace

std::vector<GroupingSet> grouping_sets_of(std::span<const Expression> keys,
                                          std::span<const std::vector<size_t>> places) {
  if (places.empty()) return {GroupingSet(keys.size(), true)};
  std::vector<GroupingSet> sets;
  for (const std::vector<size_t>& members : places) {
    GroupingSet& set = sets.emplace_back(keys.size());
    for (const size_t place : members)
      set[static_cast<size_t>(std::ranges::find(keys, keys[place]) - keys.begin())] = true;
  }
  return sets;
}

Status find_grouping_keys(std::span<const Expression> keys, std::span<StatefulExpression> calls) {
  for (StatefulExpression& call : calls) {
    if (call.name != kGrouping) continue;
    for (Expression& argument : call.arguments) {
      const auto key = static_cast<size_t>(std::ranges::find(keys, argument) - keys.begin());
      if (key == keys.size())
        return fail(ErrorCode::kInvalid, "the arguments of grouping() must be keys of GROUP BY")
            .at(argument.span);
      argument = Expression::column(key, argument.type);
    }
  }
  return {};
}

Status add_grouping_sets(Plan& plan, const GroupStep& all, std::span<const GroupingSet> sets,
                         PlanBudget& budget) {
  Plan input = std::move(plan);
  std::vector<Plan> groupings;
  for (const GroupingSet& set : sets.first(sets.size() - 1)) {
    TRY_ASSIGN(Plan copy, budget.copy(input));
    groupings.push_back(grouped_by_set(std::move(copy), all, set));
  }
  groupings.push_back(grouped_by_set(std::move(input), all, sets.back()));
  plan = make_union(std::move(groupings));
  return {};
}

}  // namespace freshet
