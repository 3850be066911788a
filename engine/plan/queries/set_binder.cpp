#include "plan/queries/set_binder.h"

#include "plan/building.h"

namespace freshet {
namespace {

using SetKind = ast::SetOperation::Kind;

// A quoted literal takes its type from the other inputs.
Expression set_member(const Plan& input, size_t column, Span span) {
  const auto* projection = input.as<ProjectStep>();
  if (projection != nullptr && projection->expressions[column].untyped)
    return projection->expressions[column];
  return Expression::column(column, input.fields[column].type, span);
}

// Gives all inputs the same types, and the first one's names.
Status match_columns(BindContext& context, std::span<Plan> inputs, std::string_view word, Span span) {
  const size_t width = inputs[0].fields.size();
  for (const Plan& input : inputs) {
    if (input.fields.size() == width) continue;
    return fail(ErrorCode::kInvalid, "each query of ", word,
                " must have the same number of columns: one has ", width, " and another ",
                input.fields.size())
        .at(span);
  }
  std::vector<std::vector<Expression>> outputs(inputs.size());
  std::vector<std::string> names;
  for (size_t column = 0; column < width; ++column) {
    names.push_back(inputs[0].fields[column].name);
    std::vector<Expression> members;
    for (const Plan& input : inputs) members.push_back(set_member(input, column, span));
    if (std::ranges::any_of(members,
                            [&](const Expression& member) { return member.type != members[0].type; }))
      TRY(unify(context, members, concat("column ", column + 1, " of ", word), span));
    for (size_t i = 0; i < inputs.size(); ++i) {
      members[i].untyped = false;
      outputs[i].push_back(std::move(members[i]));
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (outputs[i] != inputs[i].columns()) inputs[i] = Plan::project(std::move(inputs[i]), outputs[i], names);
  }
  return {};
}

// With ALL, the left's n-th copy of a row has a match if the right has at least n.
Result<Plan> compare_sets(BindContext& context, const ast::SetOperation& operation, Plan left, Plan right) {
  const size_t width = left.fields.size();
  Conditions conditions;
  if (operation.all) {
    add_running_call(left, "row_number", {}, left.columns());
    TRY_ASSIGN(StatefulExpression count, aggregate_call("count", {}));
    add_grouping(right, right.columns(), {std::move(count)});
    auto numbers = list_of(column_at(left, width), Expression::column((2 * width) + 1, TypeId::kInt64));
    TRY_ASSIGN(conditions.emplace_back(), call_scalar(context, "<=", std::move(numbers), {}));
  } else {
    add_grouping(left, left.columns());
  }
  for (size_t i = 0; i < width; ++i) {
    conditions.push_back(
        equality(column_at(left, i), Expression::column(left.fields.size() + i, right.fields[i].type), true));
  }
  const auto kind = operation.kind == SetKind::kIntersect ? JoinStep::Kind::kSemi : JoinStep::Kind::kAnti;
  Plan plan = make_join(kind, std::move(left), std::move(right), std::move(conditions));
  keep_leading(plan, width);
  return plan;
}

}  // namespace

Result<Plan> bind_set_operation(BindContext& context, const ast::SetOperation& operation,
                                std::vector<Plan> inputs, Span span) {
  constexpr std::array<std::string_view, 3> kWords{"UNION", "INTERSECT", "EXCEPT"};
  TRY(match_columns(context, inputs, kWords[static_cast<size_t>(operation.kind)], span));
  if (operation.kind != SetKind::kUnion)
    return compare_sets(context, operation, std::move(inputs[0]), std::move(inputs[1]));
  Plan plan = make_union(std::move(inputs));
  if (!operation.all) add_grouping(plan, plan.columns());
  return plan;
}

}  // namespace freshet
