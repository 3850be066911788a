#include "plan/terms.h"

#include "column/compare.h"
#include "function/cast.h"
#include "function/zone_cache.h"
#include "plan/expressions/typing.h"

namespace freshet {
namespace {

constexpr std::string_view kSameValue = "is not distinct from";

Status are_same(const Call& call) {
  auto* results = call.result.extend<uint8_t>(call.rows);
  TRY_ALLOC(results);
  for (size_t row = 0; row < call.rows; ++row)
    results[row] = compare(call.arguments[0], row, call.arguments[1], row) == 0 ? 1 : 0;
  return {};
}

bool call_can_fail(const Expression& call) {
  constexpr auto kSafe = std::to_array<std::string_view>(
      {"=",        "<>",          "<",         "<=",     ">",     ">=",       "not",   "is distinct from",
       kSameValue, "try_cast",    "%",         "nullif", "least", "greatest", "lower", "upper",
       "length",   "starts_with", "ends_with", "year",   "month", "day",      "hour",  "minute"});
  if (std::ranges::find(kSafe, call.name) != kSafe.end() || call.name.starts_with("in ") ||
      call.name.starts_with("dynamic_compare"))
    return false;
  if (call.name == "like" || call.name == "ilike")
    return !std::ranges::all_of(std::span(call.arguments).subspan(1), &Expression::is_uniform);
  const bool arithmetic = call.name == "+" || call.name == "-" || call.name == "*" || call.name == "/";
  if (call.name != "cast") return !arithmetic || !call.type.is_real();
  const Type& from = call.arguments[0].type;
  const bool widens = from.is_numeric() &&
                      (call.type.id() == TypeId::kFloat64 || (call.type.is_integer() && from.is_integer() &&
                                                              range_of(call.type).contains(range_of(from))));
  if (call.type.is_dynamic() || (from.is_dynamic() && call.type.id() == TypeId::kFloat64)) return false;
  return !widens && call.type != TypeId::kText && call.type != from.unrestricted();
}

}  // namespace

Conditions terms_of(Expression condition) {
  if (condition.kind == Expression::Kind::kAnd) return std::move(condition.arguments);
  if (condition.is_constant() && condition.value == Value::boolean(true)) return {};
  return list_of(std::move(condition));
}

Expression all_of_terms(Conditions terms) {
  if (terms.size() == 1) return std::move(terms[0]);
  const Span span = terms[0].span;
  return Expression::of(Expression::Kind::kAnd, TypeId::kBoolean, std::move(terms), span);
}

Conditions take_if(Conditions& conditions, const std::function<bool(Expression&)>& test) {
  Conditions taken;
  Conditions rest;
  for (Expression& condition : conditions) (test(condition) ? taken : rest).push_back(std::move(condition));
  conditions = std::move(rest);
  return taken;
}

void add_all(Conditions& conditions, Conditions more) {
  std::ranges::move(more, std::back_inserter(conditions));
}

void substitute(Expression& expression, std::span<const Expression> values, Expression::Kind kind) {
  if (expression.kind == kind) {
    expression = values[expression.index];
    return;
  }
  for (Expression& argument : expression.arguments) substitute(argument, values, kind);
}

void shift_columns(Expression& expression, size_t first, ptrdiff_t distance) {
  if (expression.is_column() && expression.index >= first) expression.index += static_cast<size_t>(distance);
  for (Expression& argument : expression.arguments) shift_columns(argument, first, distance);
}

Sides sides_of(const Expression& expression, size_t left_width) {
  if (expression.is_column()) return expression.index < left_width ? Sides::kLeft : Sides::kRight;
  unsigned sides = 0;
  for (const Expression& argument : expression.arguments)
    sides |= static_cast<unsigned>(sides_of(argument, left_width));
  return static_cast<Sides>(sides);
}

size_t count_nodes(const Expression& expression) {
  size_t nodes = 1;
  for (const Expression& argument : expression.arguments) nodes += count_nodes(argument);
  return nodes;
}

bool has_subquery(const Expression& expression) {
  return expression.find(Expression::Kind::kSubquery) != nullptr;
}

bool has_outer(const Expression& expression) { return expression.find(Expression::Kind::kOuter) != nullptr; }

bool is_volatile(const Expression& expression) {
  return expression.find([](const Expression& node) { return node.volatility == Volatility::kVolatile; }) !=
         nullptr;
}

bool varies(const Expression& node) { return node.volatility != Volatility::kImmutable; }

bool is_inequality(std::string_view op) { return op == "<" || op == "<=" || op == ">" || op == ">="; }

bool is_comparison(std::string_view op) { return op == "=" || op == "<>" || is_inequality(op); }

bool can_fail(const Expression& expression) {
  return expression.find([](const Expression& node) {
    return node.kind == Expression::Kind::kCall && call_can_fail(node) && !node.is_uniform();
  }) != nullptr;
}

Expression kernel_call(std::string name, Kernel kernel, Type type, std::vector<Expression> arguments,
                       Span span) {
  Expression call = Expression::of(Expression::Kind::kCall, std::move(type), std::move(arguments), span);
  call.name = std::move(name);
  call.kernel = std::move(kernel);
  return call;
}

Expression operator_call(std::string_view name, std::vector<Expression> arguments) {
  ZoneCache no_zones(nullptr);
  ScalarFunction function = *bind_scalar(name, describe_arguments(arguments), no_zones);
  const Span span = arguments[0].span;
  return kernel_call(std::string(name), std::move(function.kernel), function.result, std::move(arguments),
                     span);
}

Expression cast_to(Expression expression, const Type& type) {
  if (expression.type == type) return expression;
  Kernel kernel = *bind_cast(expression.type, type, CastContext::kExplicit);
  const Span span = expression.span;
  return kernel_call("cast", std::move(kernel), type, list_of(std::move(expression)), span);
}

Expression equality(Expression left, Expression right, bool nulls_match) {
  const Type type = value_type(left.type);
  auto sides = list_of(cast_to(std::move(left), type), cast_to(std::move(right), type));
  if (!nulls_match) return operator_call("=", std::move(sides));
  return kernel_call(std::string(kSameValue), are_same, TypeId::kBoolean, std::move(sides));
}

const Expression* equated(const Expression& condition) {
  if (condition.kind != Expression::Kind::kCall) return nullptr;
  if (condition.name == "=" || condition.name == kSameValue) return &condition;
  const bool same = condition.name == "not" && condition.arguments[0].name == "is distinct from";
  return same ? condition.arguments.data() : nullptr;
}

Expression is_not_null(Expression operand) {
  return operator_call("not", list_of(Expression::of(Expression::Kind::kIsNull, TypeId::kBoolean,
                                                     list_of(std::move(operand)))));
}

}  // namespace freshet
