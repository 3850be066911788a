#include "plan/optimizer/pushdown.h"

#include "plan/building.h"

namespace freshet {
namespace {

// A condition that would grow beyond this by passing a projection stays above it.
constexpr size_t kMostConditionNodes = 500;

bool is_movable(const Expression& condition) { return !can_fail(condition) && !is_volatile(condition); }

// Tells the scan of a condition. True if the scan now enforces it, as it does for the designated timestamp.
bool tell_scan(const Expression& condition, Plan& input) {
  std::optional<ScanTest> test = as_test(condition);
  if (!test) return false;
  ScanStep& scan = *input.as<ScanStep>();
  if (scan.columns[test->column] == scan.relation->time_column &&
      test->value.type.layout() == Layout::kInteger) {
    if (test->op[0] != '>') scan.bounds.push_back({test->value, true, test->op != "<"});
    if (test->op[0] != '<') scan.bounds.push_back({test->value, false, test->op != ">"});
    return true;
  }
  if (const Layout layout = test->value.type.layout();
      layout == Layout::kInteger || layout == Layout::kReal) {
    test->column = scan.columns[test->column];
    scan.tests.push_back(std::move(*test));
  }
  return false;
}

// Whether the expression is NULL in a row that a join has padded on that side.
bool is_null_if_padded(const Expression& expression, Sides side, size_t left_width) {
  if (expression.is_column()) return sides_of(expression, left_width) == side;
  constexpr auto kStrict = std::to_array<std::string_view>(
      {"=", "<>", "<", "<=", ">", ">=", "not", "+", "-", "*", "/", "%", "cast", "try_cast", "like", "ilike"});
  return (std::ranges::find(kStrict, expression.name) != kStrict.end() ||
          expression.name.starts_with("in ")) &&
         std::ranges::any_of(expression.arguments, [&](const Expression& argument) {
           return is_null_if_padded(argument, side, left_width);
         });
}

bool drops_padded(const Expression& condition, Sides side, size_t left_width) {
  const auto drops = [&](const Expression& term) { return drops_padded(term, side, left_width); };
  if (condition.kind == Expression::Kind::kAnd) return std::ranges::any_of(condition.arguments, drops);
  if (condition.kind == Expression::Kind::kOr) return std::ranges::all_of(condition.arguments, drops);
  const bool tests_null = condition.name == "not" && condition.arguments[0].kind == Expression::Kind::kIsNull;
  return is_null_if_padded(tests_null ? condition.arguments[0].arguments[0] : condition, side, left_width);
}

void narrow_outer_join(JoinStep& join, const Conditions& conditions, size_t left_width) {
  const auto drops = [&](Sides side) {
    return std::ranges::any_of(conditions,
                               [&](const Expression& term) { return drops_padded(term, side, left_width); });
  };
  if (join.kind == JoinStep::Kind::kFull && drops(Sides::kLeft)) join.kind = JoinStep::Kind::kLeft;
  if (join.kind == JoinStep::Kind::kLeft && drops(Sides::kRight)) join.kind = JoinStep::Kind::kInner;
}

// Whether a condition over the plan would become a key, with only cross joins on the way. Even one that can
// fail may: the alternative is to compute it for every pair.
bool becomes_key(const Plan& plan, Expression condition) {
  const auto* join = plan.as<JoinStep>();
  if (join == nullptr || join->kind != JoinStep::Kind::kInner) return false;
  const size_t width = plan.inputs[0].fields.size();
  if (is_join_key(condition, width)) return true;
  const Sides sides = sides_of(condition, width);
  if (!join->keys.empty() || join->residual || sides == Sides::kBoth) return false;
  if (sides == Sides::kRight) shift_columns(condition, width, -static_cast<ptrdiff_t>(width));
  return becomes_key(plan.inputs[sides == Sides::kRight ? 1 : 0], std::move(condition));
}

// Takes the keys that can fail, up to the first other condition that must stay: that may be their guard.
Conditions take_fragile_keys(const Plan& join, Conditions& conditions) {
  bool guarded = false;
  return take_if(conditions, [&](const Expression& term) {
    if (is_movable(term) || guarded) return false;
    guarded = !becomes_key(join, term);
    return !guarded;
  });
}

void sink(Plan& plan, Conditions conditions);

// Takes the conditions that can be put in terms of a step's input, which makes `outputs` of its rows.
Conditions take_mapped(Conditions& conditions, std::span<const Expression> outputs) {
  return take_if(conditions, [&](Expression& condition) {
    if (sides_of(condition, outputs.size()) >= Sides::kRight) return false;
    Expression mapped = condition;
    substitute(mapped, outputs);
    if (!is_movable(mapped) || count_nodes(mapped) > std::max(kMostConditionNodes, count_nodes(condition)))
      return false;
    condition = std::move(mapped);
    return true;
  });
}

void sink_into_join(Plan& plan, Conditions& conditions) {
  JoinStep& join = *plan.as<JoinStep>();
  const size_t width = plan.inputs[0].fields.size();
  narrow_outer_join(join, conditions, width);
  const auto only_on = [width](Sides side) {
    return [=](const Expression& term) {
      const Sides sides = sides_of(term, width);
      return (sides == side || sides == Sides::kNeither) && is_movable(term);
    };
  };
  const bool inner = join.kind == JoinStep::Kind::kInner;
  const bool full = join.kind == JoinStep::Kind::kFull;
  Conditions keys = take_fragile_keys(plan, conditions);
  Conditions own;
  if (join.residual && !full && !join.times) own = terms_of(*std::exchange(join.residual, std::nullopt));
  Conditions left = full ? Conditions() : take_if(conditions, only_on(Sides::kLeft));
  if (inner) add_all(own, take_if(conditions, is_movable));
  if (inner || join.kind == JoinStep::Kind::kSemi) add_all(left, take_if(own, only_on(Sides::kLeft)));
  Conditions right = take_if(own, only_on(Sides::kRight));
  add_all(left, take_if(keys, [&](const Expression& key) { return sides_of(key, width) == Sides::kLeft; }));
  add_all(right, take_if(keys, [&](const Expression& key) { return sides_of(key, width) == Sides::kRight; }));
  add_all(own, std::move(keys));
  for (Expression& term : right) shift_columns(term, width, -static_cast<ptrdiff_t>(width));
  sink(plan.inputs[0], std::move(left));
  sink(plan.inputs[1], std::move(right));
  add_join_conditions(plan, std::move(own));
}

// Takes the conditions that may go under a step with one input.
Conditions take_passing(const Plan& plan, Conditions& conditions) {
  if (const auto* projection = plan.as<ProjectStep>())
    return take_mapped(conditions, projection->expressions);
  if (const auto* group = plan.as<GroupStep>(); group != nullptr && !group->keys.empty())
    return take_mapped(conditions, group->keys);
  if (plan.is_one_of<SortStep, UnionStep>()) return take_if(conditions, is_movable);
  if (plan.as<UnnestStep>() != nullptr) {
    return take_if(conditions, [&](const Expression& condition) {
      return is_movable(condition) && sides_of(condition, plan.inputs[0].fields.size()) < Sides::kRight;
    });
  }
  const auto* top = plan.as<TopStep>();
  if (top == nullptr) return {};
  return take_if(conditions, [&](const Expression& condition) {
    return is_movable(condition) && condition.find([&](const Expression& node) {
      return node.is_column() && std::ranges::count(top->partition, node) == 0;
    }) == nullptr;
  });
}

// Makes the plan give only the rows for which the conditions hold.
void sink(Plan& plan, Conditions conditions) {
  if (auto* filter = plan.as<FilterStep>()) {
    Conditions own = terms_of(std::move(filter->condition));
    add_all(own, take_if(conditions, is_movable));
    drop_step_keeping_names(plan);
    sink(plan, std::move(own));
  } else if (plan.as<ScanStep>() != nullptr) {
    std::erase_if(conditions, [&](const Expression& condition) { return tell_scan(condition, plan); });
  } else if (plan.as<JoinStep>() != nullptr) {
    sink_into_join(plan, conditions);
  } else {
    const Conditions passing = take_passing(plan, conditions);
    for (Plan& input : plan.inputs) sink(input, passing);
  }
  add_filter(plan, std::move(conditions));
}

}  // namespace

std::optional<ScanTest> as_test(const Expression& condition) {
  std::string op = condition.name;
  if (op != "=" && !is_inequality(op)) return std::nullopt;
  for (size_t side = 0; side < 2; ++side) {
    const Expression& column = condition.arguments[side];
    const Expression& value = condition.arguments[1 - side];
    if (!column.is_column() || !value.is_uniform()) continue;
    if (value.type != column.type && !(value.type.is_numeric() && column.type.is_numeric())) continue;
    if (side == 1 && op != "=") op[0] = op[0] == '<' ? '>' : '<';
    return ScanTest{column.index, op, value};
  }
  return std::nullopt;
}

void push_conditions(Plan& plan) { sink(plan, {}); }

}  // namespace freshet
