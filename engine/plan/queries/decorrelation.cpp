#include "plan/queries/decorrelation.h"

#include "base/limits.h"
#include "plan/expressions/conditionals.h"

namespace freshet {
namespace {

constexpr size_t kMostPlanSteps = 2000;

size_t count_steps(const Plan& plan) {
  size_t steps = 1;
  for (const Plan& input : plan.inputs) steps += count_steps(input);
  return steps;
}

// What has at least the plan's values, without the joins of earlier subqueries: each would double the plan.
Plan& without_subqueries(Plan& plan, std::span<const Expression> values) {
  Plan& below = plan.as<FilterStep>() != nullptr ? plan.inputs[0] : plan;
  const auto* join = below.as<JoinStep>();
  if (join == nullptr || join->kind == JoinStep::Kind::kInner || join->kind == JoinStep::Kind::kFull)
    return plan;
  const auto is_left = [&](const Expression& value) {
    return sides_of(value, below.inputs[0].fields.size()) < Sides::kRight;
  };
  return std::ranges::all_of(values, is_left) ? without_subqueries(below.inputs[0], values) : plan;
}

// The aggregate's result where `column` is NULL for want of a group.
Result<Expression> or_result_of_nothing(BindContext& context, const StatefulExpression& call,
                                        Expression column) {
  const Aggregate& aggregate = *call.function.aggregate;
  std::vector<uint64_t> state((aggregate.state_bytes() / sizeof(uint64_t)) + 1);
  char* const record = reinterpret_cast<char*>(state.data());
  Pool pool(context.runtime.memory);
  Column result(context.runtime.memory, call.function.result);
  TRY(aggregate.finish({&record, 0, 1, pool}, result));
  if (result.vector().is_null(0)) return column;
  return make_coalesce(context,
                       list_of(std::move(column), Expression::constant(Value::at(result.vector(), 0))), {});
}

// Gives each step the outer values as its last fields, so that it works for all of them at once. They come
// from the step's own columns where a filter says that they are equal, and otherwise from the outer rows.
class Decorrelator {
 public:
  Decorrelator(BindContext& context, Plan& outer, std::span<const Expression> values, Plan& inner,
               PlanBudget& budget)
      : context_(context),
        outer_(outer),
        values_(values),
        budget_(budget),
        fragile_(has_node(inner, can_fail)) {}

  Status carry(Plan& plan) {
    if (!is_correlated(plan)) return join_outer_values(plan);
    if (plan.as<FilterStep>() != nullptr) return carry_filter(plan);
    if (plan.as<JoinStep>() != nullptr) return carry_join(plan);
    if (plan.as<LimitStep>() != nullptr) return carry_limit(plan);
    if (plan.as<GroupStep>() != nullptr) return carry_group(plan);
    if (plan.inputs.empty() || plan.as<FillStep>() != nullptr) {
      return fail(ErrorCode::kUnsupported,
                  plan.inputs.empty() ? "a table function" : plan.as<FillStep>()->asked_by,
                  " cannot depend on the columns of an outer query");
    }
    const size_t input_width = plan.inputs[0].fields.size();
    const size_t width = plan.fields.size();
    TRY_ASSIGN(const std::vector<Expression> carried, carry_inputs(plan));
    std::vector<Expression>* takes_values = nullptr;
    if (auto* projection = plan.as<ProjectStep>()) takes_values = &projection->expressions;
    if (auto* top = plan.as<TopStep>()) takes_values = &top->partition;
    if (takes_values != nullptr) takes_values->insert(takes_values->end(), carried.begin(), carried.end());
    auto* windows = plan.as<WindowStep>();
    const bool adds_fields = windows != nullptr || plan.as<UnnestStep>() != nullptr;
    insert_fields(plan, adds_fields ? input_width : width);
    if (!adds_fields) return {};
    for (Window& window : windows != nullptr ? windows->windows : std::span<Window>())
      window.partition.insert(window.partition.end(), carried.begin(), carried.end());
    move_values_last(plan, input_width);
    return {};
  }

  // Leaves the values between the keys and the aggregates.
  Status group_by_values(Plan& plan) {
    TRY_ASSIGN(const std::vector<Expression> carried, carry_inputs(plan));
    std::vector<Expression>& keys = plan.as<GroupStep>()->keys;
    insert_fields(plan, keys.size());
    keys.insert(keys.end(), carried.begin(), carried.end());
    return {};
  }

  // The values' columns, if the first is at `first`.
  std::vector<Expression> columns_from(size_t first) const {
    std::vector<Expression> columns;
    for (const Expression& value : values_) columns.push_back(Expression::column(first++, value.type));
    return columns;
  }

  Conditions matches(std::span<const Expression> left, size_t right_first) const {
    Conditions conditions = columns_from(right_first);
    for (size_t i = 0; i < conditions.size(); ++i) conditions[i] = equality(left[i], conditions[i], true);
    return conditions;
  }

  // The aggregates of a grouping that has the values as its only keys, and begins at `first` in a left join.
  Result<std::vector<Expression>> padded_results(const Plan& group, size_t first) const {
    std::vector<Expression> results;
    for (const StatefulExpression& call : group.as<GroupStep>()->aggregates) {
      Expression column = Expression::column(first + values_.size() + results.size(), call.function.result);
      TRY_ASSIGN(results.emplace_back(), or_result_of_nothing(context_, call, std::move(column)));
    }
    return results;
  }

 private:
  std::vector<Expression> carried_by(const Plan& plan) const {
    return columns_from(plan.fields.size() - values_.size());
  }

  void insert_fields(Plan& plan, size_t place) const {
    for (const Expression& value : values_)
      plan.fields.insert(plan.fields.begin() + static_cast<ptrdiff_t>(place++), Field{"", value.type});
  }

  void move_values_last(Plan& plan, size_t first) const {
    std::vector<Expression> columns = plan.columns();
    const auto begin = columns.begin() + static_cast<ptrdiff_t>(first);
    std::rotate(begin, begin + std::ssize(values_), columns.end());
    plan = Plan::project(std::move(plan), std::move(columns));
  }

  Result<std::vector<Expression>> carry_inputs(Plan& plan) {
    for (Plan& input : plan.inputs) TRY(carry(input));
    std::vector<Expression> carried = carried_by(plan.inputs[0]);
    plan.for_each_expression(
        [&](Expression& expression) { substitute(expression, carried, Expression::Kind::kOuter); });
    return carried;
  }

  Result<Plan> distinct_values() {
    TRY_ASSIGN(Plan plan, budget_.copy(without_subqueries(outer_, values_)));
    add_grouping(plan, {values_.begin(), values_.end()});
    plan.time_column.reset();
    return plan;
  }

  Status join_outer_values(Plan& plan) {
    TRY_ASSIGN(Plan values, distinct_values());
    plan = make_join(JoinStep::Kind::kInner, std::move(plan), std::move(values));
    return {};
  }

  // What the term says that an outer value is equal to, as that value's type.
  std::optional<Expression> stand_in(const Expression& term, size_t value) const {
    for (size_t side = 0; side < 2 && term.name == "="; ++side) {
      const Expression& outer = term.arguments[side];
      const Expression& inner = term.arguments[1 - side];
      if (outer.kind != Expression::Kind::kOuter || outer.index != value) continue;
      if (has_outer(inner) || is_volatile(inner)) continue;
      if (inner.type == outer.type) return inner;
      if (inner.type.is_integer() && outer.type.is_integer())
        return *try_convert(context_, inner, outer.type);
    }
    return std::nullopt;
  }

  Status carry_filter(Plan& plan) {
    Conditions terms = terms_of(std::move(plan.as<FilterStep>()->condition));
    Plan input = std::move(plan.inputs[0]);
    std::vector<Expression> columns = input.columns();
    const size_t width = columns.size();
    Conditions rest = terms;
    for (size_t value = 0; value < values_.size() && !fragile_ && !is_correlated(input); ++value) {
      const auto term = std::ranges::find_if(
          rest, [&](const Expression& other) { return stand_in(other, value).has_value(); });
      if (term == rest.end()) break;
      columns.push_back(*stand_in(*term, value));
      *term = is_not_null(Expression::column(width + value, values_[value].type));
    }
    const bool all_equated = columns.size() == width + values_.size();
    if (all_equated) terms = std::move(rest);
    const auto is_local = [&](const Expression& term) {
      return !has_outer(term) && !can_fail(term) && sides_of(term, width) < Sides::kRight;
    };
    if (!is_correlated(input)) add_filter(input, take_if(terms, is_local));
    if (all_equated) {
      input = Plan::project(std::move(input), std::move(columns));
    } else {
      TRY(carry(input));
    }
    for (Expression& term : terms) substitute(term, carried_by(input), Expression::Kind::kOuter);
    add_filter(input, std::move(terms));
    plan = std::move(input);
    return {};
  }

  Status carry_group(Plan& plan) {
    const size_t keys = plan.as<GroupStep>()->keys.size();
    TRY(group_by_values(plan));
    if (keys != 0) {
      move_values_last(plan, keys);
      return {};
    }
    TRY_ASSIGN(Plan values, distinct_values());
    TRY_ASSIGN(std::vector<Expression> outputs, padded_results(plan, values_.size()));
    const std::vector<Expression> carried = columns_from(0);
    outputs.insert(outputs.end(), carried.begin(), carried.end());
    plan = Plan::project(make_join(JoinStep::Kind::kLeft, std::move(values), std::move(plan),
                                   matches(carried, values_.size())),
                         std::move(outputs));
    return {};
  }

  Status carry_limit(Plan& plan) {
    const LimitStep limit = std::move(*plan.as<LimitStep>());
    Plan input = std::move(plan.inputs[0]);
    TRY(carry(input));
    plan = std::move(input);
    const auto* sort = plan.as<SortStep>();
    const bool from_start = limit.offset.is_constant() && limit.offset.value.is_null();
    if (from_start && limit.count.is_constant() && limit.count.value.as_integer() > 0 && sort != nullptr &&
        !sort->keys.empty()) {
      TopStep top{carried_by(plan), sort->keys, static_cast<uint64_t>(limit.count.value.as_integer()),
                  sort->reverse_ties};
      plan.inputs[0] = Plan::over(std::move(plan.inputs[0]), std::move(top));
      if (limit.count.value.as_integer() == 1) drop_step(plan);
      return {};
    }
    const size_t width = plan.fields.size();
    add_running_call(plan, "row_number", {}, carried_by(plan));
    const Expression zero = Expression::constant(Value::integer(0));
    TRY_ASSIGN(Expression skipped, make_coalesce(context_, list_of(limit.offset, zero), {}));
    TRY_ASSIGN(
        Expression count,
        make_coalesce(context_, list_of(limit.count, Expression::constant(Value::integer(INT64_MAX))), {}));
    TRY_ASSIGN(Expression place,
               call_scalar(context_, "-", list_of(column_at(plan, width), std::move(skipped)), {}));
    auto range = list_of(std::move(place), Expression::constant(Value::integer(1)), std::move(count));
    TRY_ASSIGN(Expression wanted, make_between(context_, std::move(range), {}));
    add_filter(plan, list_of(std::move(wanted)));
    keep_leading(plan, width);
    return {};
  }

  Status carry_join(Plan& plan) {
    const JoinStep step = *plan.as<JoinStep>();
    Conditions conditions = take_join_conditions(plan);
    Plan left = std::move(plan.inputs[0]);
    Plan right = std::move(plan.inputs[1]);
    const size_t left_width = left.fields.size();
    const bool full = step.kind == JoinStep::Kind::kFull;
    const bool on_right = full || is_correlated(right);
    const bool on_left = step.kind != JoinStep::Kind::kInner || !on_right || is_correlated(left);
    if (on_left) TRY(carry(left));
    if (on_right) TRY(carry(right));
    const size_t right_start = left.fields.size();
    const size_t right_values = right_start + right.fields.size() - values_.size();
    std::vector<Expression> carried = columns_from(on_left ? left_width : right_values);
    for (Expression& condition : conditions) {
      shift_columns(condition, left_width, static_cast<ptrdiff_t>(right_start - left_width));
      substitute(condition, carried, Expression::Kind::kOuter);
    }
    if (on_left && on_right) add_all(conditions, matches(carried, right_values));
    Plan join = make_join(step.kind, std::move(left), std::move(right), std::move(conditions));
    join.as<JoinStep>()->times = step.times;
    join.as<JoinStep>()->strictly_before = step.strictly_before;
    join.time_column = plan.time_column;
    std::vector<Expression> outputs;
    outputs.reserve(plan.fields.size() + carried.size());
    for (size_t i = 0; i < plan.fields.size(); ++i)
      outputs.push_back(column_at(join, i < left_width ? i : i + right_start - left_width));
    for (size_t i = 0; i < carried.size(); ++i) {
      if (full) {
        TRY_ASSIGN(carried[i],
                   make_coalesce(context_, list_of(carried[i], column_at(join, right_values + i)), {}));
      }
      outputs.push_back(std::move(carried[i]));
    }
    plan = Plan::project(std::move(join), std::move(outputs));
    return {};
  }

  BindContext& context_;
  Plan& outer_;
  std::span<const Expression> values_;
  PlanBudget& budget_;
  // Whether it could fail on rows that no outer row asks for.
  bool fragile_;
};

}  // namespace

Status PlanBudget::spend(size_t steps) {
  spent_ += steps;
  if (spent_ <= kMostPlanSteps) return {};
  return fail(ErrorCode::kUnsupported, "the query is too large once its views, WITH queries and subqueries ",
              "are written out")
      .with_hint("store a part that is used many times in a table");
}

Status PlanBudget::add_join() {
  return ++joins_ > kMostJoins ? past_limit("a statement may join", kMostJoins + 1, "tables") : spend(2);
}

Result<Plan> PlanBudget::copy(Plan& plan) {
  if (is_random(plan)) {
    return fail(ErrorCode::kUnsupported, "this query would read random rows twice, and they would differ")
        .with_hint("store the random rows in a table first");
  }
  TRY(spend(count_steps(plan)));
  return plan;
}

bool is_correlated(Plan& plan) {
  return has_node(plan, [](const Expression& node) { return node.kind == Expression::Kind::kOuter; });
}

bool is_random(Plan& plan) {
  return has_node(plan, [](const Expression& node) { return node.volatility == Volatility::kVolatile; });
}

Result<Conditions> decorrelate(BindContext& context, Plan& outer, std::span<const Expression> values,
                               Plan& inner, PlanBudget& budget) {
  if (!is_correlated(inner)) return Conditions();
  Decorrelator decorrelator(context, outer, values, inner, budget);
  const size_t first = outer.fields.size() + inner.fields.size();
  TRY(decorrelator.carry(inner));
  return decorrelator.matches(values, first);
}

Result<JoinedAggregates> decorrelate_aggregates(BindContext& context, Plan& outer,
                                                std::span<const Expression> values, Plan& group,
                                                PlanBudget& budget) {
  const bool correlated = is_correlated(group);
  Decorrelator decorrelator(context, outer, values.first(correlated ? values.size() : 0), group, budget);
  if (correlated) TRY(decorrelator.group_by_values(group));
  TRY_ASSIGN(std::vector<Expression> results, decorrelator.padded_results(group, outer.fields.size()));
  return JoinedAggregates{decorrelator.matches(values, outer.fields.size()), std::move(results)};
}

}  // namespace freshet
