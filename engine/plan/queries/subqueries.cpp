#include "plan/queries/subqueries.h"

#include "plan/expressions/conditionals.h"
#include "plan/queries/query_binder.h"
#include "plan/uniqueness.h"

namespace freshet {
namespace {

// Gives its first argument, unless the second counts more than one row.
Status only_row(const Call& call) {
  const Vector& counts = call.arguments[1];
  for (size_t row = 0; row < call.rows; ++row) {
    if (!counts.is_null(row) && counts.values<int64_t>()[row] > 1)
      return fail(ErrorCode::kData, "a subquery that is used as a value gave more than one row");
  }
  TRY_ALLOC(call.result.append(call.arguments[0], call.rows));
  return {};
}

// What the step makes of each input row, if that is all that it does.
const std::vector<Expression>* row_mapping(const Plan& plan) {
  const auto* projection = plan.as<ProjectStep>();
  const bool repeatable = projection != nullptr && std::ranges::none_of(projection->expressions, is_volatile);
  return repeatable ? &projection->expressions : nullptr;
}

// The step's row count, if it is a limit that is known and skips nothing.
std::optional<int64_t> known_limit(const Plan& plan) {
  const auto* limit = plan.as<LimitStep>();
  if (limit == nullptr || !limit->count.is_constant() || limit->count.value.is_null() ||
      !limit->offset.is_constant() || !limit->offset.value.is_null()) {
    return std::nullopt;
  }
  return limit->count.value.as_integer();
}

// Takes off the top of a subquery what a join can do in its place, or what makes no difference to whether
// there is a match. `compared` is over its rows, and follows. Gives the conditions that were taken.
Conditions lift_conditions(Plan& inner, std::span<Expression> compared) {
  Conditions lifted;
  while (is_correlated(inner)) {
    const std::vector<Expression>* mapping = row_mapping(inner);
    const auto* group = inner.as<GroupStep>();
    if (group != nullptr && group->aggregates.empty() && !group->keys.empty()) mapping = &group->keys;
    const auto* filter = inner.as<FilterStep>();
    // What is compared becomes a key, which is computed also for rows that no outer row asks for.
    if (mapping != nullptr && !compared.empty() && std::ranges::any_of(*mapping, can_fail)) break;
    if (mapping != nullptr) {
      for (Expression& condition : lifted) substitute(condition, *mapping);
      for (Expression& column : compared) substitute(column, *mapping);
    } else if (filter != nullptr) {
      Conditions terms = terms_of(filter->condition);
      const Conditions taken =
          take_if(terms, [](const Expression& term) { return has_outer(term) || can_fail(term); });
      lifted.insert(lifted.begin(), taken.begin(), taken.end());
      drop_step(inner);
      add_filter(inner, std::move(terms));
      break;
    } else if (inner.as<SortStep>() == nullptr &&
               (!compared.empty() || known_limit(inner).value_or(0) <= 0)) {
      break;
    }
    drop_step(inner);
  }
  return lifted;
}

Result<Expression> any_is_null(BindContext& context, std::span<const Expression> values) {
  std::vector<Expression> tests;
  for (const Expression& value : values) {
    TRY_ASSIGN(tests.emplace_back(), make_null_test(context, value, false, value.span));
  }
  return make_logical(context, Expression::Kind::kOr, std::move(tests), {});
}

// Makes the rows of one column into one array. Their ORDER BY becomes the aggregate's, which a view can keep.
Status gather_into_array(BindContext& context, Plan& plan, Span span) {
  Expression element = column_at(plan, 0);
  if (const auto* mapping = row_mapping(plan); mapping != nullptr && (*mapping)[0] == element)
    drop_step(plan);
  const auto* sort = (plan.as<LimitStep>() != nullptr ? plan.inputs[0] : plan).as<SortStep>();
  const std::vector<SortKey> order = sort != nullptr ? sort->keys : std::vector<SortKey>();
  if (!order.empty() && plan.as<SortStep>() != nullptr) drop_step(plan);
  TRY_ASSIGN(element, call_scalar(context, "array", list_of(std::move(element)), span));
  TRY_ASSIGN(StatefulExpression call, aggregate_call("array_agg", list_of(std::move(element)), order));
  add_grouping(plan, {}, {std::move(call)});
  TRY_ASSIGN(Expression empty, call_scalar(context, "array", {}, span));
  TRY_ASSIGN(Expression array, make_coalesce(context, list_of(column_at(plan, 0), std::move(empty)), span));
  plan = Plan::project(std::move(plan), list_of(std::move(array)));
  return {};
}

// Checks the number of columns, and gives a subquery that is a value just one.
[[gnu::noinline]] Status shape_subquery(BindContext& context, const ast::Expr& expr, size_t width,
                                        Plan& plan) {
  if (plan.fields.size() != width) {
    return fail(ErrorCode::kInvalid, "this subquery must give ",
                width == 1 ? "one column" : concat(width, " columns"), ", not ", plan.fields.size())
        .at(expr.span);
  }
  if (expr.text == "array") return gather_into_array(context, plan, expr.span);
  if (width == 1 || expr.text == "=") return {};
  if (expr.kind == ast::ExprKind::kInSubquery)
    return fail(ErrorCode::kUnsupported, "a row can be compared with several rows only by IN and NOT IN")
        .at(expr.span);
  TRY_ASSIGN(Expression row, call_scalar(context, "row", plan.columns(), expr.span));
  plan = Plan::project(std::move(plan), list_of(std::move(row)));
  return {};
}

}  // namespace

Expression Correlation::capture(Expression value) {
  const Type type = value_type(value.type);
  Expression node = Expression::of(Expression::Kind::kOuter, type, {}, value.span);
  value = cast_to(std::move(value), type);
  node.index = static_cast<size_t>(std::ranges::find(values, value) - values.begin());
  if (node.index == values.size()) values.push_back(std::move(value));
  return node;
}

Correlation* Correlation::parent() const { return outer.scope().subqueries->correlation(); }

Result<Expression> Subqueries::bind(const ExpressionBinder& binder, const ast::Expr& expr,
                                    std::vector<Expression> operands, size_t width) {
  Correlation correlation{binder};
  Surroundings inside = around_;
  inside.correlation = &correlation;
  TRY_ASSIGN(Plan plan, bind_query(context_, *expr.query(), inside));
  // A row may also be compared with a column of structs.
  if (operands.size() > 1 && plan.fields.size() == 1 && plan.fields[0].type.id() == TypeId::kStruct) {
    TRY_ASSIGN(Expression row, call_scalar(context_, "row", std::move(operands), expr.span));
    operands = list_of(std::move(row));
  }
  if (expr.kind != ast::ExprKind::kExists)
    TRY(shape_subquery(context_, expr, std::max(width, operands.size()), plan));
  const Type type =
      expr.kind == ast::ExprKind::kSubquery ? value_type(plan.fields[0].type) : TypeId::kBoolean;
  Expression node =
      Expression::of(Expression::Kind::kSubquery, type, std::move(correlation.values), expr.span);
  std::ranges::move(operands, std::back_inserter(node.arguments));
  node.index = bound_.size();
  bound_.push_back({expr.kind, expr.text, std::move(plan)});
  return node;
}

Result<Plan> Subqueries::rows_of(const Expression& node) {
  Subquery& subquery = bound_[node.index];
  return std::exchange(subquery.used, true) ? budget().copy(subquery.plan) : subquery.plan;
}

Status Subqueries::join_matches(JoinStep::Kind kind, Plan& plan, const Expression& node, Match match) {
  TRY_ASSIGN(Plan inner, rows_of(node));
  const std::string& op = bound_[node.index].op;
  std::vector<Expression> compared = op.empty() ? std::vector<Expression>() : inner.columns();
  const auto values = std::span(node.arguments).first(node.arguments.size() - compared.size());
  const auto operands = std::span(node.arguments).last(compared.size());
  Conditions lifted = lift_conditions(inner, compared);
  TRY_ASSIGN(Conditions conditions, decorrelate(context_, plan, values, inner, budget()));
  const auto over_both = [&](Expression expression) {
    shift_columns(expression, 0, std::ssize(plan.fields));
    substitute(expression, values, Expression::Kind::kOuter);
    return expression;
  };
  for (Expression& condition : lifted) conditions.push_back(over_both(std::move(condition)));
  const Expression yes = Expression::constant(Value::boolean(true));
  for (size_t i = 0; i < compared.size(); ++i) {
    compared[i] = over_both(std::move(compared[i]));
    TRY_ASSIGN(conditions.emplace_back(),
               call_scalar(context_, op, list_of(operands[i], compared[i]), node.span));
    if (match == Match::kTrue) continue;
    TRY_ASSIGN(conditions.back(),
               make_coalesce(context_, list_of(std::move(conditions.back()), yes), node.span));
  }
  if (match == Match::kNullOnRight) {
    TRY_ASSIGN(conditions.emplace_back(), any_is_null(context_, compared));
  }
  plan = make_join(kind, std::move(plan), std::move(inner), std::move(conditions));
  if (match != Match::kNullOnLeft) return {};
  // As a key, this spares the other left rows a pass over the right ones.
  TRY_ASSIGN(Expression has_null, any_is_null(context_, operands));
  plan.as<JoinStep>()->keys.push_back({std::move(has_null), yes});
  return {};
}

// For a subquery that always has one row, as it only computes from aggregates or from nothing. Doing that
// after the join gives the right value also where there are no rows to aggregate.
Result<Expression> Subqueries::join_total(Plan& plan, std::span<const Expression> values, Plan inner) {
  Expression value = column_at(inner, 0);
  for (; row_mapping(inner) != nullptr; drop_step(inner)) substitute(value, *row_mapping(inner));
  if (inner.as<GroupStep>() != nullptr) {
    TRY_ASSIGN(JoinedAggregates joined, decorrelate_aggregates(context_, plan, values, inner, budget()));
    plan = make_join(JoinStep::Kind::kLeft, std::move(plan), std::move(inner), std::move(joined.conditions));
    substitute(value, joined.results);
  }
  substitute(value, values, Expression::Kind::kOuter);
  value.untyped = false;
  const Type type = value_type(value.type);
  return cast_to(std::move(value), type);
}

Result<Expression> Subqueries::join_value(Plan& plan, const Expression& node) {
  TRY_ASSIGN(Plan inner, rows_of(node));
  const Plan* source = &inner;
  while (row_mapping(*source) != nullptr) source = source->inputs.data();
  const auto* group = source->as<GroupStep>();
  const auto* row = source->as<ValuesStep>();
  if ((group != nullptr && group->keys.empty()) ||
      (row != nullptr && row->rows == 1 && source->fields.empty()))
    return join_total(plan, node.arguments, std::move(inner));

  const bool limited = known_limit(*source) == 1;
  TRY_ASSIGN(Conditions conditions, decorrelate(context_, plan, node.arguments, inner, budget()));
  std::vector<Expression> keys = inner.columns();
  keys.erase(keys.begin());
  Expression value = Expression::column(plan.fields.size(), inner.fields[0].type, node.span);
  if (!limited && !is_unique_on(inner, keys)) {
    TRY_ASSIGN(StatefulExpression any, aggregate_call("min", list_of(column_at(inner, 0))));
    TRY_ASSIGN(StatefulExpression count, aggregate_call("count", {}));
    add_grouping(inner, keys, {std::move(any), std::move(count)});
    inner.as<GroupStep>()->looks_up = true;
    for (Expression& condition : conditions) shift_columns(condition, plan.fields.size(), -1);
    value = Expression::column(plan.fields.size() + keys.size(), inner.fields[keys.size()].type);
    // An aggregate gives a bare NULL some type.
    Expression lone =
        node.type.id() == TypeId::kNull ? Expression::constant(Value()) : cast_to(value, node.type);
    auto arguments = list_of(std::move(lone), Expression::column(value.index + 1, TypeId::kInt64));
    value = kernel_call("only_row", only_row, node.type, std::move(arguments), node.span);
  }
  plan = make_join(JoinStep::Kind::kLeft, std::move(plan), std::move(inner), std::move(conditions));
  return cast_to(std::move(value), node.type);
}

// Only pairs with a NULL on one side are looked at.
Result<Expression> Subqueries::join_unknown_row(Plan& plan, const Expression& node) {
  std::vector<Expression> found;
  for (const Match match : {Match::kNullOnLeft, Match::kNullOnRight}) {
    TRY(join_matches(JoinStep::Kind::kMark, plan, node, match));
    found.push_back(column_at(plan, plan.fields.size() - 1));
  }
  return make_logical(context_, Expression::Kind::kOr, std::move(found), node.span);
}

// Whether a comparison with one of the subquery's rows is NULL.
Result<Expression> Subqueries::join_unknown(Plan& plan, const Expression& node) {
  if (bound_[node.index].plan.fields.size() > 1) return join_unknown_row(plan, node);
  TRY_ASSIGN(Plan inner, rows_of(node));
  const auto values = std::span(node.arguments).first(node.arguments.size() - 1);
  TRY_ASSIGN(StatefulExpression rows, aggregate_call("count", {}));
  TRY_ASSIGN(StatefulExpression known, aggregate_call("count", list_of(column_at(inner, 0))));
  add_grouping(inner, {}, {std::move(rows), std::move(known)});
  TRY_ASSIGN(JoinedAggregates joined, decorrelate_aggregates(context_, plan, values, inner, budget()));
  plan = make_join(JoinStep::Kind::kLeft, std::move(plan), std::move(inner), std::move(joined.conditions));
  auto branches =
      list_of(is_not_null(node.arguments.back()), joined.results[1], Expression::constant(Value::integer(0)));
  TRY_ASSIGN(Expression comparable, make_case(context_, std::move(branches), node.span));
  return call_scalar(context_, ">", list_of(joined.results[0], std::move(comparable)), node.span);
}

Result<Expression> Subqueries::join_result(Plan& plan, const Expression& node) {
  const ast::ExprKind kind = bound_[node.index].kind;
  if (kind == ast::ExprKind::kSubquery) return join_value(plan, node);
  TRY(join_matches(JoinStep::Kind::kMark, plan, node));
  Expression found = column_at(plan, plan.fields.size() - 1);
  if (kind == ast::ExprKind::kExists) return found;
  TRY_ASSIGN(Expression unknown, join_unknown(plan, node));
  return make_case(context_,
                   list_of(std::move(found), Expression::constant(Value::boolean(true)), std::move(unknown),
                           Expression::constant(Value()), Expression::constant(Value::boolean(false))),
                   node.span);
}

Status Subqueries::lower_once(Plan& plan, Expression& expression, Lowered& lowered) {
  for (Expression& argument : expression.arguments) TRY(lower_once(plan, argument, lowered));
  if (expression.kind != Expression::Kind::kSubquery) return {};
  if (!lowered.contains(expression.index)) {
    TRY_ASSIGN(lowered[expression.index], located(join_result(plan, expression), expression.span));
  }
  expression = lowered[expression.index];
  return {};
}

Status Subqueries::lower(Plan& plan, std::span<Expression* const> expressions) {
  Lowered lowered;
  for (Expression* expression : expressions) TRY(lower_once(plan, *expression, lowered));
  return {};
}

Status Subqueries::lower(Plan& plan, std::span<Expression> expressions) {
  Lowered lowered;
  for (Expression& expression : expressions) TRY(lower_once(plan, expression, lowered));
  return {};
}

Status Subqueries::filter_by(Plan& plan, Expression condition) {
  const bool negated = condition.name == "not";
  Expression& test = negated ? condition.arguments[0] : condition;
  if (test.kind != Expression::Kind::kSubquery || bound_[test.index].kind == ast::ExprKind::kSubquery) {
    TRY(lower(plan, {&condition, 1}));
    add_filter(plan, list_of(std::move(condition)));
    return {};
  }
  TRY(lower(plan, test.arguments));
  TRY(join_matches(negated ? JoinStep::Kind::kAnti : JoinStep::Kind::kSemi, plan, test));
  if (!negated || bound_[test.index].kind == ast::ExprKind::kExists) return {};
  TRY_ASSIGN(test, join_unknown(plan, test));
  add_filter(plan, list_of(std::move(condition)));
  return {};
}

Status Subqueries::filter(Plan& plan, Conditions conditions) {
  const size_t width = plan.fields.size();
  // A condition that may fail can be guarded by a subquery before it.
  Conditions plain;
  Conditions later;
  for (Expression& condition : conditions) {
    const bool waits =
        has_subquery(condition) || (!later.empty() && can_fail(condition) && condition.name != "=");
    (waits ? later : plain).push_back(std::move(condition));
  }
  add_filter(plan, std::move(plain));
  for (Expression& condition : later) {
    const Span span = condition.span;
    TRY(located(filter_by(plan, std::move(condition)), span));
  }
  keep_leading(plan, width);
  return {};
}

Status Subqueries::lower_values(Plan& plan) {
  const auto reads_rows = [](const Expression& node) {
    return node.kind == Expression::Kind::kSubquery || node.kind == Expression::Kind::kOuter;
  };
  if (!has_node(plan, reads_rows)) return {};
  ValuesStep& values = *plan.as<ValuesStep>();
  std::vector<Expression> cells;
  cells.reserve(values.cells.size());
  for (const Value& value : values.cells) cells.push_back(Expression::constant(value));
  for (auto& [cell, expression] : values.computed) cells[cell] = std::move(expression);
  std::vector<Plan> rows;
  for (size_t row = 0; row < values.rows; ++row) {
    const auto own = std::span(cells).subspan(row * plan.fields.size(), plan.fields.size());
    Plan input = Plan::of_values({}, ValueRows(1));
    TRY(lower(input, own));
    rows.push_back(Plan::project(std::move(input), {own.begin(), own.end()}));
    rows.back().fields = plan.fields;
  }
  plan = make_union(std::move(rows));
  return {};
}

}  // namespace freshet
