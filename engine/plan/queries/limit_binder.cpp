#include "plan/queries/limit_binder.h"

namespace freshet {
namespace {

Plan reversed(Plan input) {
  Plan plan = Plan::over(std::move(input), SortStep{.reverse_ties = true});
  plan.time_column.reset();
  return plan;
}

// Makes a sort give its rows backwards.
void turn_around(Plan& sorted) {
  SortStep& sort = *sorted.as<SortStep>();
  for (SortKey& key : sort.keys) key.direction = {!key.direction.descending, !key.direction.nulls_first};
  sort.reverse_ties = !sort.reverse_ties;
  sorted.time_column.reset();
}

Result<Expression> bind_count(BindContext& context, const std::optional<ast::Expr>& expr,
                              std::string_view clause) {
  if (!expr) return Expression::constant(Value(TypeId::kInt64));
  TRY_ASSIGN(Expression count, bind_standalone(context, *expr, clause));
  if (!count.is_uniform()) return fail(ErrorCode::kInvalid, clause, " must not be random").at(expr->span);
  return convert(context, std::move(count), TypeId::kInt64);
}

}  // namespace

Status add_limit(BindContext& context, const ast::Query& query, Plan& plan) {
  if (!query.limit && !query.offset) return {};
  LimitStep limit;
  TRY_ASSIGN(limit.count, bind_count(context, query.limit, "LIMIT"));
  TRY_ASSIGN(limit.offset, bind_count(context, query.offset, "OFFSET"));
  if (query.limit_end) {
    limit.offset = std::move(limit.count);
    TRY_ASSIGN(limit.count, bind_count(context, query.limit_end, "LIMIT"));
  }
  if (query.offset || query.limit_end || !limit.count.is_constant() || limit.count.value.as_integer() >= 0) {
    plan = Plan::over(std::move(plan), std::move(limit));
    return {};
  }
  // LIMIT -n is the last n rows.
  limit.count.value = Value::integer(-std::max(limit.count.value.as_integer(), -INT64_MAX));
  const std::optional<size_t> time_column = plan.time_column;
  if (query.order_by.empty()) {
    plan = reversed(Plan::over(reversed(std::move(plan)), std::move(limit)));
  } else {
    SortStep asked = *plan.as<SortStep>();
    turn_around(plan);
    plan = Plan::over(std::move(plan), std::move(limit));
    if (!asked.reverse_ties) plan = reversed(std::move(plan));
    plan = Plan::over(std::move(plan), std::move(asked));
  }
  plan.time_column = time_column;
  return {};
}

Result<uint64_t> bind_limit_by(BindContext& context, const ast::Expr& written) {
  TRY_ASSIGN(const Expression bound, bind_count(context, written, "LIMIT BY"));
  TRY_ASSIGN(const Value count, constant_value(context, bound, "LIMIT BY"));
  if (!count.is_null() && count.as_integer() >= 1) return static_cast<uint64_t>(count.as_integer());
  return fail(ErrorCode::kInvalid, "LIMIT BY needs a positive number").at(written.span);
}

}  // namespace freshet
