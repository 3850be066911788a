#include "plan/views/rollup_rules.h"

namespace freshet {
namespace {

const ast::Expr* find_subquery(const ast::Expr& expr) {
  if (expr.query() != nullptr) return &expr;
  if (const ast::CallClauses* clauses = expr.call(); clauses != nullptr && clauses->filter) {
    if (const ast::Expr* found = find_subquery(*clauses->filter)) return found;
  }
  for (const ast::Expr& argument : expr.arguments) {
    if (const ast::Expr* found = find_subquery(argument)) return found;
  }
  return nullptr;
}

Status check_no_subquery(const ast::Expr& expr) {
  const ast::Expr* found = find_subquery(expr);
  return found != nullptr ? invalid_rollup_query("it cannot have a subquery", found->span) : Status();
}

Status check_from(const ast::TableRef& table) {
  using ast::JoinKind;
  if (table.kind == ast::TableRef::Kind::kSubquery && !table.lateral)
    return invalid_rollup_view("a subquery in FROM must be LATERAL", table.span);
  if (table.kind != ast::TableRef::Kind::kJoin) return {};
  const ast::Join& join = *table.join;
  if (join.kind != JoinKind::kInner && join.kind != JoinKind::kCross && join.kind != JoinKind::kLeft)
    return invalid_rollup_view("only INNER and LEFT joins are supported", table.span);
  if (join.on) TRY(check_no_subquery(*join.on));
  TRY(check_from(join.left));
  return check_from(join.right);
}

// The argument after the time that has this type; or null.
const Value* setting_of(const Expression& bucket, const Type& type) {
  for (const Expression& argument : std::span(bucket.arguments).subspan(2)) {
    if (argument.type == type && !argument.value.is_null()) return &argument.value;
  }
  return nullptr;
}

bool has_months(const Value& length) {
  return length.type().id() == TypeId::kInterval && length.as_interval().months != 0;
}

Error incompatible(std::string_view what, std::string_view reason, const RollupPlan& upper) {
  return fail(ErrorCode::kUnsupported, "cannot create continuous aggregate with ", what, ": ", reason)
      .at(upper.bucket.span);
}

Status check_same_setting(const RollupPlan& upper, const RollupPlan& lower, const Type& type,
                          std::string_view name) {
  const Value* own = setting_of(upper.bucket, type);
  const Value* other = setting_of(lower.bucket, type);
  if (own == nullptr || other == nullptr ? own == other : *own == *other) return {};
  return incompatible(concat("different bucket ", name, " values"),
                      "it must have that of the one which it reads", upper);
}

}  // namespace

Error invalid_rollup_query(std::string_view reason, Span span) {
  return fail(ErrorCode::kUnsupported, "invalid continuous aggregate query: ", reason).at(span);
}

Error invalid_rollup_view(std::string_view reason, Span span) {
  return fail(ErrorCode::kUnsupported, "invalid continuous aggregate view: ", reason).at(span);
}

Status check_rollup_clauses(const ast::Query& query) {
  if (!query.with.empty())
    return invalid_rollup_query("it cannot have a common table expression", query.with[0].name.span);
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr)
    return invalid_rollup_query("it must be one SELECT, with no set operation", query.span);
  if (select->distinct) return invalid_rollup_query("it cannot have DISTINCT or DISTINCT ON", select->span);
  if (query.limit || query.offset)
    return invalid_rollup_query("it cannot have LIMIT or OFFSET",
                                (query.limit ? query.limit : query.offset)->span);
  if (!select->grouping_sets.empty())
    return invalid_rollup_query("it cannot have GROUPING SETS, ROLLUP or CUBE", select->span);
  if (select->qualify) return invalid_rollup_query("it cannot have QUALIFY", select->qualify->span);
  if (select->latest_on) return invalid_rollup_query("it cannot have LATEST ON", select->latest_on->span);
  for (const ast::SelectItem& item : select->items) TRY(check_no_subquery(item.expression));
  for (const ast::Expr& key : select->group_by) TRY(check_no_subquery(key));
  for (const ast::OrderItem& item : query.order_by) TRY(check_no_subquery(item.expression));
  if (select->where) TRY(check_no_subquery(*select->where));
  if (select->having) TRY(check_no_subquery(*select->having));
  return select->from ? check_from(*select->from) : Status();
}

Status check_rollup_bucket(const Expression& bucket) {
  for (size_t i = 0; i < bucket.arguments.size(); ++i) {
    const Expression& argument = bucket.arguments[i];
    // After a zone, NULL stands for the default.
    const bool may_be_null = i > 2 && bucket.arguments[2].type.is_text();
    if (i != 1 && (!argument.is_constant() || (argument.value.is_null() && !may_be_null)))
      return fail(ErrorCode::kUnsupported,
                  "only immutable expressions allowed in time bucket function, and no NULL")
          .at(argument.span);
  }
  const Value& width = bucket.arguments[0].value;
  if (width.type().is_integer() && width.as_integer() <= 0)
    return fail(ErrorCode::kInvalid, "a bucket's period must be greater than 0").at(bucket.arguments[0].span);
  const Value* offset = setting_of(bucket, TypeId::kInterval);
  if (offset != nullptr && setting_of(bucket, bucket.type) != nullptr)
    return fail(ErrorCode::kUnsupported,
                "using offset and origin in a time_bucket function at the same time is not supported")
        .at(bucket.span);
  if (offset != nullptr && has_months(*offset) && !has_months(width))
    return invalid_rollup_query("only buckets of months can have an offset of months", bucket.span);
  return {};
}

Status check_hierarchy(const RollupPlan& upper, const RollupPlan& lower) {
  const auto is_variable = [](const RollupPlan& plan) { return has_months(plan.width()) || plan.has_zone(); };
  if (is_variable(lower) && !is_variable(upper)) {
    return incompatible("fixed-width bucket on top of one using variable-width bucket",
                        "buckets of months, or in a time zone, vary in width", upper);
  }
  if (upper.width_in_ticks() % lower.width_in_ticks() != 0)
    return incompatible("incompatible bucket width",
                        "it must be a multiple of the width of the one which it reads", upper);
  TRY(check_same_setting(upper, lower, upper.bucket.type,
                         upper.bucket.type.is_integer() ? "offset" : "origin"));
  return check_same_setting(upper, lower, TypeId::kInterval, "offset");
}

}  // namespace freshet
