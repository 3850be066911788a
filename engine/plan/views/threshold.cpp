#include "plan/views/threshold.h"

#include "plan/terms.h"

namespace freshet {
namespace {

bool is_total(const Plan& plan) {
  if (const auto* group = plan.as<GroupStep>()) return group->keys.empty();
  return plan.as<ProjectStep>() != nullptr && is_total(plan.inputs[0]);
}

}  // namespace

std::optional<Threshold> as_threshold(const Plan& projection) {
  const auto* filter = projection.inputs[0].as<FilterStep>();
  const Plan& joined = filter != nullptr ? projection.inputs[0].inputs[0] : projection.inputs[0];
  const auto* join = joined.as<JoinStep>();
  if (join == nullptr || !join->keys.empty() || !is_total(joined.inputs[1]) ||
      (filter != nullptr) == join->residual.has_value() ||
      (join->kind != JoinStep::Kind::kInner && (join->kind != JoinStep::Kind::kLeft || filter == nullptr)))
    return std::nullopt;

  const size_t width = joined.inputs[0].fields.size();
  const auto is_of_rows = [width](const Expression& value) { return sides_of(value, width) <= Sides::kLeft; };
  const Expression& test = filter != nullptr ? filter->condition : *join->residual;
  const std::string& op = test.name;
  if (!is_inequality(op) || test.reads_clock() ||
      !std::ranges::all_of(projection.as<ProjectStep>()->expressions, is_of_rows))
    return std::nullopt;
  const bool value_first = is_of_rows(test.arguments[0]);
  const Expression& value = test.arguments[value_first ? 0 : 1];
  Expression bound = test.arguments[value_first ? 1 : 0];
  if (!is_of_rows(value) || sides_of(bound, width) != Sides::kRight || value.type != bound.type)
    return std::nullopt;
  shift_columns(bound, width, -static_cast<ptrdiff_t>(width));
  return Threshold{joined.inputs.data(),
                   &joined.inputs[1],
                   {value, {.descending = (op[0] == '>') == value_first}},
                   std::move(bound),
                   op.back() == '='};
}

}  // namespace freshet
