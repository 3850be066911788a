#include "plan/building.h"

#include "function/cast.h"
#include "plan/expressions/typing.h"
#include "plan/time_order.h"

namespace freshet {
namespace {

// Gives both sides one type. False if keys that are then equal may not have been.
bool match_key_types(JoinStep::Key& key) {
  const auto is_cast_symbol = [](const Expression& side) {
    return side.name == "cast" && side.type.is_text() && side.arguments[0].type.id() == TypeId::kSymbol;
  };
  if (is_cast_symbol(key.left) && is_cast_symbol(key.right) &&
      key.left.arguments[0].type == key.right.arguments[0].type) {
    key = {key.left.arguments[0], key.right.arguments[0], key.nulls_match};
  }
  if (key.left.type == key.right.type) return true;
  if (key.left.type.is_decimal() && key.right.type.is_decimal()) {
    // A value that the type with the longer fraction cannot hold equals none of its values.
    const bool left_finer = key.left.type.scale() > key.right.type.scale();
    const Type& finer = (left_finer ? key.left : key.right).type;
    Expression& other = left_finer ? key.right : key.left;
    other = cast_to(std::move(other), finer);
    other.name = "try_cast";
    other.kernel = forgiving_kernel(std::move(other.kernel));
    return true;
  }
  const bool exact = (key.left.type.layout() == key.right.type.layout() && key.left.type.is_numeric() &&
                      key.right.type.is_numeric()) ||
                     key.left.type.unrestricted() == key.right.type.unrestricted();
  const Type common = *common_type(std::array<Argument, 2>{{{key.left.type}, {key.right.type}}});
  key.left = cast_to(std::move(key.left), common);
  key.right = cast_to(std::move(key.right), common);
  return exact;
}

// A key is computed for every row of its side, so one that may fail waits for that side's earlier conditions.
void guard_key(Expression& key, std::span<const Expression> earlier, size_t left_width) {
  if (!can_fail(key)) return;
  Conditions guards;
  for (const Expression& condition : earlier) {
    if (sides_of(condition, left_width) == sides_of(key, left_width) && !is_volatile(condition))
      guards.push_back(condition);
  }
  if (guards.empty()) return;
  const Type type = key.type;
  key = Expression::of(
      Expression::Kind::kCase, type,
      list_of(all_of_terms(std::move(guards)), std::move(key), Expression::constant(Value(type))));
}

}  // namespace

bool has_node(Plan& plan, const std::function<bool(const Expression&)>& test) {
  bool found = false;
  plan.for_each_expression(
      [&](const Expression& expression) { found = found || expression.find(test) != nullptr; });
  return found || std::ranges::any_of(plan.inputs, [&](Plan& input) { return has_node(input, test); });
}

Expression column_at(const Plan& plan, size_t index) {
  return Expression::column(index, plan.fields[index].type);
}

std::vector<Expression> leading_columns(const Plan& plan, size_t count) {
  std::vector<Expression> columns = plan.columns();
  columns.resize(count);
  return columns;
}

void drop_step(Plan& plan) { plan = Plan(std::move(plan.inputs[0])); }

void drop_step_keeping_names(Plan& plan) {
  plan.inputs[0].fields = std::move(plan.fields);
  drop_step(plan);
}

void keep_leading(Plan& plan, size_t width) {
  if (plan.fields.size() == width) return;
  std::vector<Expression> columns = leading_columns(plan, width);
  plan = Plan::project(std::move(plan), std::move(columns));
}

size_t as_column(Plan& plan, Expression value) {
  if (value.is_column()) return value.index;
  std::vector<Expression> columns = plan.columns();
  columns.push_back(std::move(value));
  plan = Plan::project(std::move(plan), std::move(columns));
  return plan.fields.size() - 1;
}

void add_filter(Plan& plan, Conditions conditions) {
  if (!conditions.empty())
    plan = Plan::over(std::move(plan), FilterStep{all_of_terms(std::move(conditions))});
}

void skip_tombstones(Plan& plan, size_t field) {
  add_filter(plan, list_of(operator_call("not", list_of(column_at(plan, field)))));
}

void add_grouping(Plan& plan, std::vector<Expression> keys, std::vector<StatefulExpression> aggregates) {
  std::vector<Field> fields;
  std::optional<size_t> time_column;
  for (const Expression& key : keys) {
    if (!time_column && plan.time_column && follows_time(key, *plan.time_column)) time_column = fields.size();
    fields.push_back({key.is_column() ? plan.fields[key.index].name : "", key.type});
  }
  for (const StatefulExpression& call : aggregates) fields.push_back({call.name, call.function.result});
  plan = Plan::over(std::move(plan), GroupStep{std::move(keys), std::move(aggregates)});
  plan.fields = std::move(fields);
  plan.time_column = time_column;
}

void add_running_call(Plan& plan, std::string_view name, std::vector<Expression> arguments,
                      std::vector<Expression> partition) {
  Window window{
      .partition = std::move(partition), .frame = {.mode = ast::Frame::Mode::kRows}, .streams = true};
  StatefulFunction function = *bind_window_function({name, describe_arguments(arguments)});
  const Field result{std::string(name), function.result};
  window.calls.push_back(
      {.name = result.name, .function = std::move(function), .inputs = std::move(arguments)});
  plan = Plan::over(std::move(plan), WindowStep{{std::move(window)}});
  plan.fields.push_back(result);
}

Result<StatefulExpression> aggregate_call(std::string_view name, std::vector<Expression> arguments,
                                          std::span<const SortKey> order) {
  StatefulExpression call{.name = std::string(name)};
  std::vector<OrderArgument> keys;
  keys.reserve(order.size());
  for (const SortKey& key : order) keys.push_back({{key.expression.type}, key.direction});
  TRY_ASSIGN(call.function,
             bind_aggregate({.name = name, .arguments = describe_arguments(arguments), .order = keys}));
  for (const SortKey& key : order) arguments.push_back(key.expression);
  for (size_t i = 0; i < call.function.inputs.size(); ++i)
    call.inputs.push_back(cast_to(arguments[call.function.inputs[i]], call.function.parameters[i]));
  if (call.function.needs_arrival)
    call.inputs.push_back(Expression::of(Expression::Kind::kArrival, TypeId::kInt64, {}));
  return call;
}

Plan make_join(JoinStep::Kind kind, Plan left, Plan right, Conditions conditions) {
  Plan join = Plan::over(std::move(left), JoinStep{.kind = kind});
  if (join.as<JoinStep>()->gives_right())
    join.fields.insert(join.fields.end(), right.fields.begin(), right.fields.end());
  if (kind == JoinStep::Kind::kMark) join.fields.push_back({"found", TypeId::kBoolean});
  if (kind == JoinStep::Kind::kFull) join.time_column.reset();
  join.inputs.push_back(std::move(right));
  add_join_conditions(join, std::move(conditions));
  return join;
}

bool is_join_key(const Expression& condition, size_t left_width) {
  const Expression* pair = equated(condition);
  if (pair == nullptr || is_volatile(condition)) return false;
  const Sides first = sides_of(pair->arguments[0], left_width);
  const Sides second = sides_of(pair->arguments[1], left_width);
  return (first == Sides::kLeft && second == Sides::kRight) ||
         (first == Sides::kRight && second == Sides::kLeft);
}

void add_join_conditions(Plan& join, Conditions conditions) {
  JoinStep& step = *join.as<JoinStep>();
  const size_t width = join.inputs[0].fields.size();
  Conditions rest = step.residual ? terms_of(std::move(*step.residual)) : Conditions();
  for (Expression& condition : conditions) {
    if (!is_join_key(condition, width)) {
      rest.push_back(std::move(condition));
      continue;
    }
    const std::vector<Expression>& pair = equated(condition)->arguments;
    JoinStep::Key key{pair[0], pair[1], condition.name != "="};
    if (sides_of(key.left, width) == Sides::kRight) std::swap(key.left, key.right);
    const bool exact = match_key_types(key);
    if (!key.nulls_match) {
      guard_key(key.left, rest, width);
      guard_key(key.right, rest, width);
    }
    shift_columns(key.right, width, -static_cast<ptrdiff_t>(width));
    const auto is_same = [&](const JoinStep::Key& other) {
      return other.left == key.left && other.right == key.right && other.nulls_match == key.nulls_match;
    };
    if (std::ranges::none_of(step.keys, is_same)) step.keys.push_back(std::move(key));
    if (!exact) rest.push_back(std::move(condition));
  }
  step.residual.reset();
  if (!rest.empty()) step.residual = all_of_terms(std::move(rest));
}

Conditions take_join_conditions(Plan& join) {
  JoinStep& step = *join.as<JoinStep>();
  Conditions conditions;
  for (JoinStep::Key& key : std::exchange(step.keys, {})) {
    shift_columns(key.right, 0, std::ssize(join.inputs[0].fields));
    conditions.push_back(equality(std::move(key.left), std::move(key.right), key.nulls_match));
  }
  if (step.residual) add_all(conditions, terms_of(std::move(*step.residual)));
  step.residual.reset();
  return conditions;
}

Plan make_union(std::vector<Plan> inputs) {
  if (inputs.size() == 1) return std::move(inputs[0]);
  Plan all{UnionStep{}, {}, inputs[0].fields, {}};
  for (Plan& input : inputs) {
    if (input.as<UnionStep>() != nullptr) {
      std::ranges::move(input.inputs, std::back_inserter(all.inputs));
    } else {
      all.inputs.push_back(std::move(input));
    }
  }
  return all;
}

}  // namespace freshet
