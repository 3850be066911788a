#include "plan/expressions/exact_literals.h"

#include "function/cast_decimal.h"
#include "function/cast_nested.h"

namespace freshet {
namespace {

// A DOUBLE gives back any number of so many digits.
constexpr size_t kDigitsInDouble = 15;

bool is_written(const Expression& expression) {
  return expression.is_constant() && is_written_real(expression.value);
}

bool is_nested_literal(const Expression& expression) {
  return expression.kind == Expression::Kind::kCall &&
         (expression.name == "array" || expression.name == "row" || expression.name == "named_struct");
}

std::optional<Type> exact_type_of(const Expression& expression) {
  return exact_type(describe_arguments({&expression, 1})[0]);
}

}  // namespace

bool holds_long_number(const Expression& expression) {
  return is_nested_literal(expression) &&
         std::ranges::any_of(expression.arguments, [](const Expression& member) {
           return is_written(member) ? member.value.as_text().size() > kDigitsInDouble
                                     : holds_long_number(member);
         });
}

bool is_written_for(const Expression& expression, const Type& to) {
  if (to.is_decimal()) return is_written(expression);
  return to.is_nested() && holds_long_number(expression) && !match_fields(expression.type, to).empty();
}

Result<Expression> convert_written(BindContext& context, Expression expression, const Type& to) {
  const Span span = expression.span;
  if (to.is_decimal()) {
    TRY_ASSIGN(const Value value, located(cast_value(expression.value, to), span));
    return Expression::constant(value, span);
  }
  const std::vector<size_t> sources = match_fields(expression.type, to);
  const bool named = expression.name == "named_struct";
  std::vector<Expression> members;
  for (size_t i = 0; i < (to.is_list() ? expression.arguments.size() : sources.size()); ++i) {
    const Field& field = to.fields()[to.is_list() ? 0 : i];
    const size_t source = to.is_list() ? i : sources[i];
    if (!to.is_list()) members.push_back(Expression::constant(Value::text(field.name), span));
    Expression member = source == kNoField
                            ? Expression::constant(Value(), span)
                            : std::move(expression.arguments[named ? (2 * source) + 1 : source]);
    TRY_ASSIGN(members.emplace_back(),
               convert(context, std::move(member), field.type, CastContext::kExplicit));
  }
  return call_scalar(context, to.is_list() ? "array" : "named_struct", std::move(members), span);
}

std::string exact_result(BindContext& context, std::string_view name, std::span<const Expression> arguments) {
  if ((name != "+" && name != "-" && name != "*") || std::ranges::none_of(arguments, is_written)) return {};
  std::vector<Expression> exact;
  for (const Expression& argument : arguments) {
    const bool is_number = argument.is_constant() && argument.type.is_numeric();
    const std::optional<Type> type = is_number ? exact_type_of(argument) : std::nullopt;
    if (!type) return {};
    exact.push_back(Expression::constant(cast_value(argument.value, *type).value_or(Value(*type))));
  }
  const Result<Expression> result = call_scalar(context, name, std::move(exact), {});
  std::string digits;
  if (result && result->is_constant() && !result->value.is_null())
    append_text(digits, result->value.vector(), 0);
  return digits;
}

Status read_parameters_beside_decimals(BindContext& context, std::span<Expression> expressions) {
  const auto decimal = std::ranges::find_if(expressions, &Type::is_decimal, &Expression::type);
  if (decimal == expressions.end()) return {};
  for (Expression& expression : expressions) {
    if (!expression.untyped || expression.kind != Expression::Kind::kParameter) continue;
    context.parameter_types.emplace(expression.index, decimal->type);
    TRY_ASSIGN(const Value text, constant_value(context, expression, "a parameter"));
    expression = Expression::constant(text, expression.span);
    expression.untyped = true;
  }
  return {};
}

std::optional<Type> unstated_decimal_type(const ast::TypeName& name, const Expression& operand) {
  const bool unstated = (name.name == "decimal" || name.name == "numeric" || name.name == "dec") &&
                        name.parameters.empty() && name.children.empty() && !name.zone;
  return unstated ? exact_type_of(operand) : std::nullopt;
}

}  // namespace freshet
