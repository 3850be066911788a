#include "plan/expressions/row_values.h"

#include "column/compare.h"
#include "function/scalar_kernel.h"
#include "plan/expressions/conditionals.h"
#include "plan/queries/subqueries.h"

namespace freshet {
namespace {

using ast::ExprKind;
using Kind = Expression::Kind;
using RowMembers = std::vector<Expression>;

// A row that is compared several times is copied, which nesting must not make exponential.
constexpr size_t kMostRepeatedNodes = 200;

bool is_row(const ast::Expr& expr) {
  return expr.kind == ExprKind::kCall && expr.text == "row" && expr.call() == nullptr &&
         !expr.arguments.empty();
}

bool is_row_or_query(const ast::Expr& expr) {
  return is_row(expr) || (expr.kind == ExprKind::kSubquery && expr.text.empty());
}

// The arguments are pairs, of which the first that is not equal decides.
Kernel row_order_kernel(std::string_view op) {
  return [less = op[0] == '<', or_equal = op.size() == 2](const Call& call) {
    return fill_rows({{}, call.rows, call.result, call.environment},
                     [&](size_t row) -> std::optional<uint8_t> {
                       for (size_t i = 0; i < call.arguments.size(); i += 2) {
                         const Vector& left = call.arguments[i];
                         const Vector& right = call.arguments[i + 1];
                         if (left.is_null(row) || right.is_null(row)) return std::nullopt;
                         if (const int order = compare(left, row, right, row); order != 0)
                           return (order < 0) == less;
                       }
                       return or_equal;
                     });
  };
}

Result<Expression> compare_rows(BindContext& context, std::string_view op, RowMembers left, RowMembers right,
                                Span span) {
  const bool orders = op != "=" && op != "<>";
  std::vector<Expression> parts;
  for (size_t i = 0; i < left.size(); ++i) {
    auto pair = list_of(std::move(left[i]), std::move(right[i]));
    if (orders) {
      TRY(unify(context, pair, "a comparison of rows", span));
      add_all(parts, std::move(pair));
    } else {
      TRY_ASSIGN(parts.emplace_back(), call_scalar(context, op, std::move(pair), span));
    }
  }
  if (!orders) return make_logical(context, op == "=" ? Kind::kAnd : Kind::kOr, std::move(parts), span);
  return folded(context, kernel_call(concat("pairs ", op), row_order_kernel(op), TypeId::kBoolean,
                                     std::move(parts), span));
}

// IN and BETWEEN.
Result<Expression> compare_with_each(const ExpressionBinder& binder, const ast::Expr& test,
                                     const RowMembers& row) {
  const auto is_costly = [](const Expression& member) {
    return is_volatile(member) || count_nodes(member) > kMostRepeatedNodes;
  };
  if (test.arguments.size() > 2 && std::ranges::any_of(row, is_costly)) {
    return fail(ErrorCode::kUnsupported, "a row that is compared several times cannot be random or this long")
        .at(test.arguments[0].span)
        .with_hint("compute its members in a subquery");
  }
  const bool is_list = test.kind == ExprKind::kInList;
  std::vector<Expression> tests;
  for (const ast::Expr& other : std::span(test.arguments).subspan(1)) {
    const std::string_view op = is_list ? "=" : tests.empty() ? ">=" : "<=";
    TRY_ASSIGN(RowMembers members, bind_row(binder, other, row.size()));
    TRY_ASSIGN(tests.emplace_back(), compare_rows(binder.context(), op, row, std::move(members), other.span));
  }
  return make_logical(binder.context(), is_list ? Kind::kOr : Kind::kAnd, std::move(tests), test.span);
}

// IS NULL and IS DISTINCT FROM. `other` is empty for the first.
Result<Expression> test_members(BindContext& context, const ast::Expr& test, RowMembers row,
                                RowMembers other) {
  for (size_t i = 0; i < row.size(); ++i) {
    TRY_ASSIGN(row[i], other.empty()
                           ? make_null_test(context, std::move(row[i]), test.negated, test.span)
                           : make_distinct_test(context, list_of(std::move(row[i]), std::move(other[i])),
                                                test.negated, test.span));
  }
  return make_logical(context, other.empty() || test.negated ? Kind::kAnd : Kind::kOr, std::move(row),
                      test.span);
}

}  // namespace

bool is_row_test(const ast::Expr& expr) {
  if (expr.arguments.empty() || !is_row(expr.arguments[0])) return false;
  const bool tests = expr.kind == ExprKind::kCall
                         ? expr.arguments.size() == 2 && is_comparison(expr.text)
                         : expr.kind == ExprKind::kIsNull || expr.kind == ExprKind::kIsDistinct ||
                               expr.kind == ExprKind::kInList || expr.kind == ExprKind::kBetween ||
                               expr.kind == ExprKind::kInSubquery;
  return tests && std::ranges::all_of(expr.arguments, is_row_or_query);
}

Result<Expression> bind_row_test(const ExpressionBinder& binder, const ast::Expr& test) {
  TRY_ASSIGN(RowMembers row, binder.bind_all(test.arguments[0].arguments));
  if (test.kind == ExprKind::kInSubquery) return binder.bind_subquery(test, std::move(row));
  if (test.kind == ExprKind::kInList || test.kind == ExprKind::kBetween)
    return compare_with_each(binder, test, row);
  RowMembers other;
  if (test.kind != ExprKind::kIsNull) {
    TRY_ASSIGN(other, bind_row(binder, test.arguments[1], row.size()));
  }
  if (test.kind != ExprKind::kCall)
    return test_members(binder.context(), test, std::move(row), std::move(other));
  return compare_rows(binder.context(), test.text, std::move(row), std::move(other), test.span);
}

Result<std::vector<Expression>> bind_row(const ExpressionBinder& binder, const ast::Expr& row, size_t width) {
  if (is_row(row)) {
    if (row.arguments.size() == width) return binder.bind_all(row.arguments);
    return fail(ErrorCode::kInvalid, "this row must have as many values as the other: ", width, ", not ",
                row.arguments.size())
        .at(row.span);
  }
  TRY_ASSIGN(const Expression whole, binder.bind_subquery(row, {}, width));
  if (width == 1) return list_of(whole);
  RowMembers members;
  for (const Field& field : whole.type.fields()) {
    TRY_ASSIGN(members.emplace_back(), struct_field(binder.context(), whole, field.name, row.span));
  }
  return members;
}

}  // namespace freshet
