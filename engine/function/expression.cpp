#include "function/expression.h"

namespace freshet {

Expression Expression::column(size_t index, Type type, Span span) {
  Expression expression = of(Kind::kColumn, std::move(type), {}, span);
  expression.index = index;
  return expression;
}

Expression Expression::constant(const Value& value, Span span) {
  Expression expression = of(Kind::kConstant, value.type(), {}, span);
  expression.value = value;
  return expression;
}

Expression Expression::of(Kind kind, Type type, std::vector<Expression> arguments, Span span) {
  Expression expression;
  expression.kind = kind;
  expression.type = std::move(type);
  expression.span = span;
  expression.arguments = std::move(arguments);
  return expression;
}

void Expression::move_to(Span new_span) {
  span = new_span;
  for (Expression& argument : arguments) argument.move_to(new_span);
}

void Expression::mark_columns(std::vector<bool>& used) const {
  if (is_column()) {
    if (index >= used.size()) used.resize(index + 1);
    used[index] = true;
  }
  for (const Expression& argument : arguments) argument.mark_columns(used);
}

void Expression::renumber_columns(std::span<const size_t> new_index) {
  if (is_column()) index = new_index[index];
  for (Expression& argument : arguments) argument.renumber_columns(new_index);
}

bool Expression::operator==(const Expression& other) const {
  // Two calls of random() differ, but a copy of one call, as an alias makes, is that call.
  if (volatility == Volatility::kVolatile && span.begin != other.span.begin) return false;
  return kind == other.kind && index == other.index && type == other.type && name == other.name &&
         value == other.value && arguments == other.arguments;
}

std::vector<Type> types_of(std::span<const Expression> expressions) {
  std::vector<Type> types;
  types.reserve(expressions.size());
  for (const Expression& expression : expressions) types.push_back(expression.type);
  return types;
}

}  // namespace freshet
