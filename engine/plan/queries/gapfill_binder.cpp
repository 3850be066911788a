#include "plan/queries/gapfill_binder.h"

#include "function/interpolation.h"
#include "plan/building.h"
#include "plan/expressions/conditionals.h"
#include "plan/queries/gapfill_calls.h"
#include "plan/queries/gapfill_range.h"

namespace freshet {
namespace {

Error second_gapfill(Span span) {
  return fail(ErrorCode::kUnsupported, "multiple time_bucket_gapfill calls not allowed").at(span);
}

Status use_plain_bucket(Expression& expression, const Expression& marker) {
  if (expression.name == kGapfill) {
    if (expression != marker) return second_gapfill(expression.span);
    expression = marker.arguments[0];
  }
  for (Expression& argument : expression.arguments) TRY(use_plain_bucket(argument, marker));
  return {};
}

// The step only carries values from the rows around a gap. What to do with them, and where there is no such
// row, is left to ordinary expressions above it; so prev and next may hold subqueries.
class MarkerLowering {
 public:
  MarkerLowering(BindContext& context, FillStep step, size_t keys, const Plan& groups)
      : context_(context),
        step_(std::move(step)),
        keys_(keys),
        width_(groups.fields.size()),
        columns_(groups.columns()) {
    step_.fillers.resize(width_ - keys, {Filler::kNull, Value()});
  }

  Status lower(Expression& expression) {
    if (expression.name != kLocf && expression.name != kInterpolate) {
      for (Expression& argument : expression.arguments) TRY(lower(argument));
      return {};
    }
    TRY(check_arguments(expression));
    TRY_ASSIGN(expression, expression.name == kLocf ? lower_locf(expression) : lower_interpolate(expression));
    return {};
  }

  Status add_step(Subqueries& subqueries, Plan& groups) && {
    TRY(subqueries.lower(groups, columns_));
    Plan rows = Plan::project(std::move(groups), std::move(columns_));
    SortStep by_bucket{{{column_at(rows, 0)}}};
    groups = Plan::over(std::move(rows), std::move(by_bucket));
    if (groups.time_column != 0) groups.time_column.reset();
    groups = Plan::over(std::move(groups), std::move(step_));
    return {};
  }

 private:
  using Filler = FillStep::Filler::Kind;

  Status check_arguments(const Expression& marker) const {
    for (const Expression& argument : marker.arguments) {
      if (const Expression* window = argument.find(Expression::Kind::kWindow))
        return fail(ErrorCode::kUnsupported, "window functions must not be below ", marker.name)
            .at(window->span);
      if (const Expression* inner =
              argument.find([](const Expression& node) { return is_fill_marker(node.name); }))
        return fail(ErrorCode::kUnsupported, inner->name, "() cannot be inside ", marker.name, "()")
            .at(inner->span);
      if (&argument != marker.arguments.data() && sides_of(argument, keys_) >= Sides::kRight) {
        return fail(ErrorCode::kInvalid, "the prev and next of ", marker.name,
                    "() cannot use the query's aggregates")
            .at(argument.span)
            .with_hint("they may use its keys, and subqueries");
      }
    }
    return {};
  }

  // The column in which the step gives the value so.
  Expression filled(Expression value, Filler kind) {
    size_t place = width_;
    while (place < columns_.size() && (step_.fillers[place - keys_].kind != kind || columns_[place] != value))
      ++place;
    Expression column = Expression::column(place, value.type, value.span);
    if (place == columns_.size()) {
      columns_.push_back(std::move(value));
      step_.fillers.push_back({kind, Value()});
    }
    return column;
  }

  // The value in the key's row on that side, or `otherwise` if there is no such row.
  Result<Expression> neighbour(Expression value, Filler side, Expression otherwise) {
    const Span span = value.span;
    Expression column = filled(std::move(value), side);
    if (is_left_out(otherwise)) return column;
    return make_case(context_,
                     list_of(is_not_null(filled(columns_[0], side)), std::move(column), std::move(otherwise)),
                     span);
  }

  Result<Expression> lower_locf(const Expression& marker) {
    const std::vector<Expression>& arguments = marker.arguments;
    if (!arguments[2].value.as_boolean()) return neighbour(arguments[0], Filler::kPrevious, arguments[1]);
    return make_coalesce(context_, list_of(filled(arguments[0], Filler::kLastKnown), arguments[1]),
                         marker.span);
  }

  Result<Expression> edge_field(const Expression& edge, size_t field, const Type& type) {
    if (is_left_out(edge)) return edge;
    const auto& [name, given] = edge.type.fields()[field];
    if (given.is_numeric() != type.is_numeric() && !given.is_text() && !given.is_decimal() &&
        given.id() != TypeId::kNull) {
      return fail(ErrorCode::kInvalid, "the ", field == 0 ? "time" : "value",
                  " in the prev or next of interpolate() is ", given.name(), ", which does not match ",
                  type.name())
          .at(edge.span);
    }
    TRY_ASSIGN(Expression part, struct_field(context_, edge, name, edge.span));
    return convert(context_, std::move(part), type, CastContext::kAssignment);
  }

  Result<Expression> lower_interpolate(const Expression& marker) {
    const std::array<Expression, 2> point{columns_[0], marker.arguments[0]};
    auto arguments = list_of(point[0]);
    for (const Filler side : {Filler::kPrevious, Filler::kNext}) {
      for (size_t i = 0; i < point.size(); ++i) {
        TRY_ASSIGN(Expression edge,
                   edge_field(marker.arguments[side == Filler::kNext ? 2 : 1], i, point[i].type));
        TRY_ASSIGN(arguments.emplace_back(), neighbour(point[i], side, std::move(edge)));
      }
    }
    return kernel_call("interpolated", interpolation_kernel, marker.type, std::move(arguments), marker.span);
  }

  BindContext& context_;
  FillStep step_;
  size_t keys_;
  size_t width_;
  // The step's input, over the groups.
  std::vector<Expression> columns_;
};

}  // namespace

Result<std::optional<FillStep>> take_gapfill(BindContext& context, const Plan& rows,
                                             std::vector<Expression>& keys,
                                             std::span<Expression* const> later) {
  auto found = std::ranges::find(keys, kGapfill, &Expression::name);
  const auto is_gapfill = [](const Expression& node) { return node.name == kGapfill; };
  if (found == keys.end()) {
    for (const Expression* expression : later) {
      if (const Expression* stray = expression->find(is_gapfill))
        return misplaced_fill_marker(kGapfill, stray->span);
    }
    return std::nullopt;
  }
  const Expression marker = std::move(*found);
  keys.erase(found);
  std::erase(keys, marker);
  for (const Expression& key : keys) {
    if (const Expression* other = key.find(is_gapfill)) return second_gapfill(other->span);
  }
  keys.insert(keys.begin(), marker.arguments[0]);
  for (Expression* expression : later) TRY(use_plain_bucket(*expression, marker));
  return gapfill_step(context, marker, rows);
}

Status add_gapfill(BindContext& context, Subqueries& subqueries, FillStep step, size_t keys, Plan& groups,
                   std::span<Expression* const> later) {
  MarkerLowering lowering(context, std::move(step), keys, groups);
  for (Expression* expression : later) TRY(lowering.lower(*expression));
  return std::move(lowering).add_step(subqueries, groups);
}

Status check_fill_markers(Plan& plan) {
  Status status;
  has_node(plan, [&](const Expression& node) {
    if (is_fill_marker(node.name)) status = misplaced_fill_marker(node.name, node.span);
    return !status;
  });
  return status;
}

}  // namespace freshet
