#include "plan/views/maintainable.h"

#include "plan/building.h"
#include "plan/expressions/postgres_calls.h"
#include "plan/uniqueness.h"

namespace freshet {
namespace {

bool looks_ahead(const Window& window, const StatefulExpression& call) {
  const WindowRole role = call.function.role;
  if (role != WindowRole::kFramed)
    return role != WindowRole::kRanking && role != WindowRole::kLag && role != WindowRole::kDecay;
  const Frame& frame = window.frame;
  const bool is_whole_partition = window.order.empty() && frame.mode != ast::Frame::Mode::kRows;
  return !window.streams &&
         (is_whole_partition || frame.end.unbounded || frame.end.offset > 0 || frame.end.real_offset > 0);
}

Status check_windows(const WindowStep& step) {
  for (const Window& window : step.windows) {
    for (const StatefulExpression& call : window.calls) {
      if (!looks_ahead(window, call)) continue;
      return unmaintainable(concat(call.name, "() looks ahead of the current row"), call.span)
          .with_hint("end its frame at the current row, or compute it when you read the view");
    }
  }
  return {};
}

Status check_no_user(const Expression& expression) {
  const Expression* user =
      expression.find([](const Expression& node) { return node.name == "current_user"; });
  return user != nullptr ? unmaintainable("current_user depends on who reads it", user->span) : Status();
}

Status check_repeatable(const Expression& expression, bool may_read_clock) {
  TRY(check_no_user(expression));
  if (const Expression* lookup =
          expression.find([](const Expression& node) { return is_catalog_lookup(node.name); }))
    return unmaintainable("pg_catalog depends on who reads it, and when", lookup->span);
  const Expression* varying = expression.find([&](const Expression& node) {
    return node.volatility == Volatility::kVolatile ||
           (node.volatility == Volatility::kStable && !may_read_clock);
  });
  if (varying == nullptr) return {};
  if (varying->volatility == Volatility::kVolatile)
    return unmaintainable(concat(varying->name, "() is not deterministic"), varying->span);
  return unmaintainable(concat(varying->name, "() changes with the clock"), varying->span)
      .with_hint("it may only bound a time in WHERE or HAVING, as in ts > now() - INTERVAL '5 minutes'");
}

// Windows and ASOF joins read stored rows, in the order of a table's own designated timestamp.
Status check_stored_time(const Plan& plan) {
  if (const auto* sort = plan.as<SortStep>(); sort != nullptr && sort->designates) {
    return unmaintainable("it needs rows in the order of a TIMESTAMP(column) in FROM", {})
        .with_hint("leave that out, and name the time where it is used, as in first(x, ts)");
  }
  for (const Plan& input : plan.inputs) TRY(check_stored_time(input));
  return {};
}

Plan grouped(Plan input, GroupStep step) {
  add_grouping(input, std::move(step.keys), std::move(step.aggregates));
  return input;
}

// The same aggregate over a plan that has each of a group's values once.
Plan over_distinct_values(const Plan& input, std::span<const Expression> keys, StatefulExpression call) {
  const size_t values = call.inputs.size() - (call.function.needs_arrival ? 1 : 0);
  GroupStep pairs{{keys.begin(), keys.end()}, {}};
  for (size_t i = 0; i < values; ++i) {
    const Type type = call.inputs[i].type;
    pairs.keys.push_back(std::exchange(call.inputs[i], Expression::column(keys.size() + i, type)));
  }
  if (call.function.needs_arrival) call.inputs.back() = Expression::constant(Value::integer(0));
  call.distinct = false;
  Plan distinct = grouped(input, std::move(pairs));
  GroupStep step{leading_columns(distinct, keys.size()), {std::move(call)}};
  return grouped(std::move(distinct), std::move(step));
}

Plan joined_on_leading(Plan left, Plan right, size_t keys) {
  Plan plan = make_join(JoinStep::Kind::kInner, std::move(left), std::move(right));
  for (const Expression& key : leading_columns(plan, keys))
    plan.as<JoinStep>()->keys.push_back({key, key, true});
  return plan;
}

void lower_distinct(Plan& plan) {
  const GroupStep step = *plan.as<GroupStep>();
  GroupStep plain = step;
  if (std::erase_if(plain.aggregates, [](const StatefulExpression& call) { return call.distinct; }) == 0)
    return;
  std::optional<Plan> all;
  if (!plain.aggregates.empty()) all = grouped(plan.inputs[0], std::move(plain));
  std::vector<Expression> columns = leading_columns(plan, step.keys.size());
  size_t next_plain = step.keys.size();
  for (const StatefulExpression& call : step.aggregates) {
    if (call.distinct) {
      Plan own = over_distinct_values(plan.inputs[0], step.keys, call);
      all = all ? joined_on_leading(std::move(*all), std::move(own), step.keys.size()) : std::move(own);
    }
    columns.push_back(
        Expression::column(call.distinct ? all->fields.size() - 1 : next_plain++, call.function.result));
  }
  Plan lowered = Plan::project(std::move(*all), std::move(columns));
  lowered.fields = std::move(plan.fields);
  plan = std::move(lowered);
}

void lower_existence(Plan& plan) {
  JoinStep& step = *plan.as<JoinStep>();
  if (step.gives_right() || step.residual) return;
  GroupStep distinct{step.right_keys()};
  if (is_unique_on(plan.inputs[1], distinct.keys)) return;
  for (size_t i = 0; i < step.keys.size(); ++i)
    step.keys[i].right = Expression::column(i, distinct.keys[i].type);
  // With no key there would be a group even of no rows.
  if (distinct.keys.empty()) distinct.keys.push_back(Expression::constant(Value::boolean(true)));
  plan.inputs[1] = grouped(std::move(plan.inputs[1]), std::move(distinct));
}

void lower_top(Plan& plan) {
  const size_t width = plan.fields.size();
  for (SortKey& key : plan.as<TopStep>()->order)
    key.expression = column_at(plan.inputs[0], as_column(plan.inputs[0], key.expression));
  for (size_t i = width; i < plan.inputs[0].fields.size(); ++i)
    plan.fields.push_back(plan.inputs[0].fields[i]);
  keep_leading(plan, width);
}

}  // namespace

Error unmaintainable(std::string_view reason, Span span) {
  return fail(ErrorCode::kUnsupported, "this query cannot be maintained: ", reason).at(span);
}

Status check_same_for_all_users(Plan& plan) {
  Status status;
  plan.for_each_expression([&](const Expression& expression) {
    if (status) status = check_no_user(expression);
  });
  for (size_t i = 0; status && i < plan.inputs.size(); ++i) status = check_same_for_all_users(plan.inputs[i]);
  return status;
}

Status check_maintainable(const Plan& plan) {
  if (const auto* fill = plan.as<FillStep>()) {
    return unmaintainable(concat(fill->asked_by, " makes up rows that no change of the table leads to"), {})
        .with_hint("leave that out, and fill the gaps when you read the view");
  }
  for (const Plan& input : plan.inputs) TRY(check_maintainable(input));
  if (plan.as<SystemStep>() != nullptr)
    return unmaintainable("it reads a system table, which has no commits", {});
  if (const auto* filter = plan.as<FilterStep>()) {
    for (const Expression& term : terms_of(filter->condition))
      TRY(check_repeatable(term, as_moving_term(term).has_value()));
    return {};
  }
  if (const auto* windows = plan.as<WindowStep>()) TRY(check_windows(*windows));
  if (const auto* join = plan.as<JoinStep>();
      plan.as<WindowStep>() != nullptr || (join != nullptr && join->times))
    TRY(check_stored_time(plan));
  Status status;
  Plan step{plan.step, {}, {}, {}};
  step.for_each_expression([&](const Expression& expression) {
    if (status) status = check_repeatable(expression, plan.as<ScanStep>() != nullptr);
  });
  return status;
}

void lower_for_maintenance(Plan& plan) {
  for (Plan& input : plan.inputs) lower_for_maintenance(input);
  if (plan.as<GroupStep>() != nullptr) {
    lower_distinct(plan);
  } else if (plan.as<JoinStep>() != nullptr) {
    lower_existence(plan);
  } else if (plan.as<TopStep>() != nullptr) {
    lower_top(plan);
  }
}

}  // namespace freshet
