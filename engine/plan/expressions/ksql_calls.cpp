#include "plan/expressions/ksql_calls.h"

#include "function/scalar_kernel.h"
#include "plan/expressions/nullability.h"
#include "plan/expressions/stateful_binder.h"
#include "plan/terms.h"
#include "time/parse.h"

namespace freshet {
namespace {

using ast::ExprKind;

bool is_by_offset(std::string_view name) {
  return name == "earliest_by_offset" || name == "latest_by_offset";
}

// `call` with only its first argument, as another aggregate.
Result<Expression> bind_renamed(const ExpressionBinder& binder, const ast::Expr& call, std::string name,
                                const ast::Expr* count, bool skips_nulls) {
  auto clauses = call.call() != nullptr ? std::make_shared<ast::CallClauses>(*call.call())
                                        : std::make_shared<ast::CallClauses>();
  if (count != nullptr) clauses->parameters = {*count};
  if (skips_nulls) {
    ast::Expr present{
        .kind = ExprKind::kIsNull, .negated = true, .span = call.span, .arguments = {call.arguments[0]}};
    clauses->filter =
        clauses->filter
            ? ast::Expr{.kind = ExprKind::kAnd, .span = call.span, .arguments = {*clauses->filter, present}}
            : present;
  }
  return bind_stateful(binder, {.kind = ExprKind::kCall,
                                .span = call.span,
                                .text = std::move(name),
                                .arguments = {call.arguments[0]},
                                .detail = std::move(clauses)});
}

// (value [, count] [, ignores_nulls])
Result<Expression> bind_by_offset(const ExpressionBinder& binder, const ast::Expr& call) {
  std::span<const ast::Expr> rest = std::span(call.arguments).subspan(1);
  bool skips_nulls = true;
  if (!rest.empty() && rest.back().kind == ExprKind::kBoolean) {
    skips_nulls = rest.back().integer != 0;
    rest = rest.first(rest.size() - 1);
  }
  if (rest.size() > 1)
    return fail(ErrorCode::kInvalid, call.text,
                "() takes a value, and then perhaps a count and TRUE or FALSE")
        .at(call.span);
  const bool is_latest = call.text.starts_with("latest");
  if (rest.empty() && skips_nulls)
    return bind_renamed(binder, call, is_latest ? "anylast" : "any", nullptr, false);
  TRY_ASSIGN(Expression values, bind_renamed(binder, call, is_latest ? "latest_values" : "earliest_values",
                                             rest.empty() ? nullptr : rest.data(), skips_nulls));
  if (rest.empty())
    return call_scalar(binder.context(), "[]",
                       list_of(std::move(values), Expression::constant(Value::integer(1))), call.span);
  if (!is_latest) return or_default(std::move(values));
  return call_scalar(binder.context(), "array_reverse", list_of(or_default(std::move(values))), call.span);
}

}  // namespace

bool is_ksql_call(const ast::Expr& expr) {
  if (expr.kind != ExprKind::kCall) return false;
  if (expr.arguments.empty()) return expr.text == "windowstart" || expr.text == "windowend";
  if (expr.arguments.size() == 2 && (expr.text == "topk" || expr.text == "topkdistinct")) return true;
  return is_by_offset(expr.text) || (expr.arguments.size() == 1 && expr.text == "as_value");
}

Result<Expression> bind_ksql_call(const ExpressionBinder& binder, const ast::Expr& call) {
  if (call.arguments.empty())
    return binder.bind({.kind = ExprKind::kColumn, .span = call.span, .text = upper_name(call.text)});
  if (is_by_offset(call.text)) return bind_by_offset(binder, call);
  if (call.text != "as_value")
    return bind_renamed(binder, call, call.text == "topk" ? "greatest_values" : "greatest_distinct_values",
                        &call.arguments[1], false)
        .map(or_default);
  // It is a call, so that a persistent query does not take it for its key.
  TRY_ASSIGN(Expression value, binder.bind(call.arguments[0]));
  const Type type = value_type(value.type);
  return kernel_call(call.text, copy_argument, type, list_of(cast_to(std::move(value), type)), call.span);
}

void read_times_as_millis(const ast::Expr& comparison, std::span<Expression> arguments) {
  if (arguments.size() < 2 || !arguments[0].type.is_integer() ||
      comparison.arguments[0].kind != ExprKind::kColumn)
    return;
  const std::string name = upper_name(comparison.arguments[0].text);
  if (name != "ROWTIME" && name != kWindowStart && name != kWindowEnd) return;
  for (Expression& time : arguments.subspan(1)) {
    if (!time.untyped || !time.is_constant() || time.value.is_null()) continue;
    if (const Result<int64_t> micros = parse_timestamp(time.value.as_text()))
      time = Expression::constant(Value::integer(floor_div(*micros, kMicrosPerMilli)), time.span);
  }
}

std::string_view stream_only_name(std::string_view aggregate) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"count_distinct", "COUNT_DISTINCT"},
       {"collect_set", "COLLECT_SET"},
       {"greatest_values", "TOPK"},
       {"greatest_distinct_values", "TOPKDISTINCT"},
       {"any", "EARLIEST_BY_OFFSET"},
       {"earliest_values", "EARLIEST_BY_OFFSET"},
       {"anylast", "LATEST_BY_OFFSET"},
       {"latest_values", "LATEST_BY_OFFSET"}});
  for (const auto& [ours, theirs] : kNames) {
    if (ours == aggregate) return theirs;
  }
  return {};
}

}  // namespace freshet
