#include "plan/optimizer/optimizer.h"

#include "plan/building.h"
#include "plan/optimizer/join_order.h"
#include "plan/optimizer/pruning.h"
#include "plan/optimizer/pushdown.h"
#include "plan/optimizer/ties.h"
#include "plan/views/moving_terms.h"

namespace freshet {
namespace {

// Whether the plan now gives its rows in reverse.
bool reverse_scan(Plan& plan) {
  if (auto* scan = plan.as<ScanStep>()) {
    scan->reverse = !scan->reverse;
  } else if (!plan.is_one_of<FilterStep, ProjectStep>() || !reverse_scan(plan.inputs[0])) {
    return false;
  }
  plan.time_column.reset();
  return true;
}

// Whether the column is the row id of the first scan, whose order the rows still have.
bool is_arrival_order(const Plan& plan, size_t column) {
  if (const auto* scan = plan.as<ScanStep>()) return scan->columns[column] == scan->relation->fields.size();
  if (const auto* projection = plan.as<ProjectStep>()) {
    const Expression& value = projection->expressions[column];
    return value.is_column() && is_arrival_order(plan.inputs[0], value.index);
  }
  const bool passes = plan.is_one_of<FilterStep, JoinStep>();
  return passes && column < plan.inputs[0].fields.size() && is_arrival_order(plan.inputs[0], column);
}

// Whether a sort asks for the order that its input has, or for the reverse of that.
bool follows_input(const Plan& plan) {
  const SortStep& sort = *plan.as<SortStep>();
  const Plan& input = plan.inputs[0];
  const auto is_forward = [&](const SortKey& key) { return key.direction.descending == sort.reverse_ties; };
  if (sort.keys.empty()) return true;
  if (sort.keys[0].expression.index != input.time_column || !std::ranges::all_of(sort.keys, is_forward))
    return false;
  return sort.keys.size() == 1 ||
         (sort.keys.size() == 2 && is_arrival_order(input, sort.keys[1].expression.index));
}

// Leaves out a sort whose rows come in its order, or can be read in it.
void elide_sort(Plan& plan) {
  SortStep& sort = *plan.as<SortStep>();
  if (follows_input(plan)) sort.keys.clear();
  if (sort.keys.empty() && (!sort.reverse_ties || reverse_scan(plan.inputs[0])))
    drop_step_keeping_names(plan);
}

// Lets a sort that starts with the designated timestamp, and needs only its first rows, stop reading early.
void read_in_order(SortStep& sort, Plan& input) {
  if (sort.needed.empty() || sort.keys.empty() || sort.keys[0].expression.index != input.time_column) return;
  const Plan* source = &input;
  while (source->is_one_of<FilterStep, ProjectStep>()) source = source->inputs.data();
  const bool descending = sort.keys[0].direction.descending;
  if (source->as<ScanStep>() == nullptr || (descending && !reverse_scan(input))) return;
  sort.reverse_ties = sort.reverse_ties != descending;
  sort.starts_in_order = true;
}

// Puts a limit right above its sort, and tells that how many rows are needed.
void bound_sort(Plan& plan, bool is_query) {
  Plan* below = plan.inputs.data();
  while (below->as<ProjectStep>() != nullptr) below = below->inputs.data();
  auto* sort = below->as<SortStep>();
  if (sort == nullptr) return;
  LimitStep limit = std::move(*plan.as<LimitStep>());
  if (!limit.count.is_constant() || !limit.count.value.is_null()) {
    sort->needed = {limit.count};
    if (!limit.offset.is_constant() || !limit.offset.value.is_null()) sort->needed.push_back(limit.offset);
  }
  if (is_query) read_in_order(*sort, below->inputs[0]);
  *below = Plan::over(std::move(*below), std::move(limit));
  drop_step_keeping_names(plan);
}

// Two projections become one if the lower only picks columns.
void merge_projections(Plan& plan) {
  const auto* lower = plan.inputs[0].as<ProjectStep>();
  if (lower == nullptr || !std::ranges::all_of(lower->expressions, &Expression::is_column)) return;
  std::vector<size_t> places;
  places.reserve(lower->expressions.size());
  for (const Expression& column : lower->expressions) places.push_back(column.index);
  for (Expression& expression : plan.as<ProjectStep>()->expressions) expression.renumber_columns(places);
  drop_step(plan.inputs[0]);
}

// Whether the step relies on the order of an input, given whether anything relies on its own.
bool relies_on_order(const Plan& plan, size_t input, bool ordered) {
  if (plan.as<SortStep>() != nullptr) return follows_input(plan);
  if (const auto* join = plan.as<JoinStep>()) return join->times || (ordered && input == 0);
  return ordered || plan.is_one_of<WindowStep, LimitStep, TopStep, FillStep>();
}

// Whether the order is one that the query has asked for, in the input of a join.
bool starts_sorted(const Plan& plan) {
  return plan.as<SortStep>() != nullptr || (!plan.inputs.empty() && starts_sorted(plan.inputs[0]));
}

// `ordered` says that something above relies on the order of the plan's rows.
void simplify(Plan& plan, Purpose purpose, bool ordered) {
  const bool is_query = purpose == Purpose::kQuery;
  if (const auto* join = plan.as<JoinStep>(); join != nullptr && join->kind == JoinStep::Kind::kInner) {
    order_joins(plan,
                {.uses_row_counts = is_query, .keeps_order = ordered || !is_query || starts_sorted(plan)},
                [&](Plan& input, bool keeps_order) { simplify(input, purpose, keeps_order); });
    return;
  }
  for (size_t i = 0; i < plan.inputs.size(); ++i)
    simplify(plan.inputs[i], purpose, relies_on_order(plan, i, ordered));
  if (is_query && !ordered && !plan.inputs.empty() && !plan.inputs[0].time_column &&
      plan.as<SortStep>() == nullptr)
    plan.time_column.reset();
  if (plan.as<SortStep>() != nullptr) {
    if (is_query) elide_sort(plan);
  } else if (plan.as<LimitStep>() != nullptr) {
    bound_sort(plan, is_query);
  } else if (plan.as<ProjectStep>() != nullptr) {
    merge_projections(plan);
  }
}

}  // namespace

void optimize(Plan& plan, Purpose purpose, bool keeps_order) {
  if (plan.has_stream_step()) {
    for (Plan& input : plan.inputs) optimize(input, purpose);
    return;
  }
  prune(plan);
  settle_ties(plan, purpose);
  if (purpose == Purpose::kMaintenance) restate_moving_terms(plan);
  push_conditions(plan);
  simplify(plan, purpose, keeps_order);
  prune(plan);
}

}  // namespace freshet
