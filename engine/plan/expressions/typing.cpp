#include "plan/expressions/typing.h"

#include <cmath>

#include "plan/expressions/exact_literals.h"
#include "plan/terms.h"

namespace freshet {
namespace {

using Kind = Expression::Kind;

Error unknown_function(std::string_view name, Span span) {
  std::vector<std::string_view> names = scalar_names();
  for (const std::string_view other : window_function_names()) names.push_back(other);
  if (std::ranges::find(names, name) != names.end()) {
    return fail(ErrorCode::kInvalid, "window function ", name, "() needs an OVER clause").at(span);
  }
  return fail(ErrorCode::kNotFound, "unknown function ", excerpt(name))
      .at(span)
      .with_hint(did_you_mean(name, names));
}

bool has_fraction(const Expression& number) {
  if (number.type.is_decimal()) return number.type.scale() != 0;
  return number.type.is_real() &&
         (!number.is_constant() || std::trunc(number.value.as_real()) != number.value.as_real());
}

// A DYNAMIC is compared as what it is compared with: as a number, as text and so on.
Status read_dynamic_as_other(BindContext& context, std::string_view name, std::span<Expression> arguments) {
  if (arguments.size() != 2 || arguments[0].type.is_dynamic() == arguments[1].type.is_dynamic() ||
      !is_comparison(name))
    return {};
  Expression& dynamic = arguments[arguments[0].type.is_dynamic() ? 0 : 1];
  const Expression& other = arguments[arguments[0].type.is_dynamic() ? 1 : 0];
  const Type& type = other.type;
  const bool is_long = type.id() == TypeId::kInt64 && other.is_constant();
  if (type.id() == TypeId::kNull || is_long) return {};
  if (type.is_text() || type.is_numeric() || type.is_decimal()) {
    TRY_ASSIGN(dynamic,
               convert(context, std::move(dynamic), type.is_text() ? TypeId::kText : TypeId::kFloat64));
  } else {
    TRY_ASSIGN(dynamic, try_convert(context, std::move(dynamic), type.unrestricted()));
  }
  return {};
}

Result<ScalarFunction> bind_system(BindContext& context, const SystemFunction& system, std::string_view name,
                                   size_t arguments) {
  context.uses_parameter_values = true;
  TRY_ASSIGN(ScalarFunction function, system(context.access));
  if (function.parameters.size() == arguments) return function;
  return fail(ErrorCode::kInvalid, name, "() takes ", function.parameters.size(),
              function.parameters.size() == 1 ? " argument" : " arguments");
}

}  // namespace

Type value_type(const Type& type) { return type.id() == TypeId::kSymbol ? TypeId::kText : type; }

std::vector<Argument> describe_arguments(std::span<const Expression> expressions) {
  std::vector<Argument> arguments;
  arguments.reserve(expressions.size());
  for (const Expression& expression : expressions) {
    arguments.push_back(
        {expression.type, expression.is_constant() ? &expression.value : nullptr, expression.untyped});
  }
  return arguments;
}

Expression folded(BindContext& context, Expression expression) {
  if (expression.volatility != Volatility::kImmutable || expression.type.id() == TypeId::kSymbol ||
      !std::ranges::all_of(expression.arguments, &Expression::is_constant)) {
    return expression;
  }
  // A failure is left for the run, which may never reach it.
  const Result<Value> value = evaluate_once(context.runtime, expression);
  return value ? Expression::constant(*value, expression.span) : std::move(expression);
}

Result<Expression> convert(BindContext& context, Expression expression, const Type& to, CastContext how) {
  const bool untyped = std::exchange(expression.untyped, false);
  if (untyped && expression.kind == Kind::kParameter) context.parameter_types.emplace(expression.index, to);
  if (expression.type == to) return expression;
  const Span span = expression.span;
  if ((is_clickhouse(context) || is_ksql(context)) && (to.is_integer() || to.is_uint64()) &&
      has_fraction(expression) && how != CastContext::kImplicit) {
    TRY_ASSIGN(expression, call_scalar(context, "trunc", list_of(std::move(expression)), span));
  }
  if (is_written_for(expression, to)) return convert_written(context, std::move(expression), to);
  if (untyped && expression.is_constant() && (!to.is_text() || to.is_enum())) {
    TRY_ASSIGN(const Value value, located(cast_value(expression.value, to), span));
    return Expression::constant(value, span);
  }
  TRY_ASSIGN(Kernel kernel,
             located(bind_cast(expression.type, to, untyped ? CastContext::kExplicit : how), span));
  return folded(context, kernel_call("cast", std::move(kernel), to, list_of(std::move(expression)), span));
}

Result<Expression> try_convert(BindContext& context, Expression expression, const Type& to) {
  expression.untyped = false;
  if (expression.type == to) return expression;
  const Span span = expression.span;
  if (is_written_for(expression, to)) {
    if (Result<Expression> exact = convert_written(context, expression, to)) return exact;
  }
  TRY_ASSIGN(Kernel kernel, located(bind_cast(expression.type, to, CastContext::kExplicit), span));
  return folded(context, kernel_call("try_cast", forgiving_kernel(std::move(kernel)), to,
                                     list_of(std::move(expression)), span));
}

Result<Expression> call_scalar(BindContext& context, std::string_view name, std::vector<Expression> arguments,
                               Span span, std::span<const std::string_view> names) {
  TRY(read_parameters_beside_decimals(context, arguments));
  TRY(read_dynamic_as_other(context, name, arguments));
  const std::string exact_digits = exact_result(context, name, arguments);
  const SystemFunction* system = context.catalog.find_system_function(name);
  Result<ScalarFunction> function =
      system != nullptr ? bind_system(context, *system, name, arguments.size())
                        : bind_scalar(name, describe_arguments(arguments), context.zones, names);
  if (!function) {
    if (function.error().message().starts_with("unknown function")) return unknown_function(name, span);
    return std::move(function.error()).at(span);
  }
  if (!names.empty() && system == nullptr) {
    std::vector<Expression> given = std::exchange(arguments, {});
    for (const size_t place : function->places) {
      arguments.push_back(place < given.size() ? std::move(given[place])
                                               : Expression::constant(Value::integer(0), span));
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    TRY_ASSIGN(arguments[i],
               convert(context, std::move(arguments[i]), function->parameters[i], CastContext::kExplicit));
  }
  Expression call = kernel_call(std::string(name), std::move(function->kernel), function->result,
                                std::move(arguments), span);
  call.volatility = function->volatility;
  if (holds_long_number(call) || name == "in_zone" || name == "tonullable") return call;
  call = folded(context, std::move(call));
  if (!exact_digits.empty() && call.is_constant())
    call.value = Value::written_real(call.value.as_real(), exact_digits);
  return call;
}

Result<Expression> struct_field(BindContext& context, Expression value, std::string_view name, Span span) {
  return call_scalar(context, "struct_extract",
                     list_of(std::move(value), Expression::constant(Value::text(name), span)), span);
}

Result<Expression> as_condition(BindContext& context, Expression expression, std::string_view place) {
  if (is_clickhouse(context) && (expression.type.is_integer() || expression.type.is_uint64()))
    return convert(context, std::move(expression), TypeId::kBoolean, CastContext::kExplicit);
  if (const Span span = expression.span; expression.type.is_dynamic())
    return call_scalar(context, "dynamic_is_true", list_of(std::move(expression)), span);
  if (!expression.untyped && expression.type.layout() != Layout::kByte) {
    return fail(ErrorCode::kInvalid, place, " needs a BOOLEAN, not ", expression.type.name())
        .at(expression.span);
  }
  return convert(context, std::move(expression), TypeId::kBoolean);
}

Result<Type> unify(BindContext& context, std::span<Expression> expressions, std::string_view place,
                   Span span) {
  TRY(read_parameters_beside_decimals(context, expressions));
  const std::optional<Type> type = common_type(describe_arguments(expressions));
  if (!type) {
    std::string types;
    for (const Expression& expression : expressions) {
      const std::string_view name = expression.type.name();
      if (types.find(name) == std::string::npos) types += concat(types.empty() ? "" : " and ", name);
    }
    return fail(ErrorCode::kInvalid, place, " cannot mix ", types)
        .at(span)
        .with_hint("cast them to one type");
  }
  for (Expression& expression : expressions) {
    TRY_ASSIGN(expression, convert(context, std::move(expression), *type, CastContext::kExplicit));
  }
  return *type;
}

Result<Value> constant_value(BindContext& context, const Expression& expression, std::string_view place) {
  if (!expression.is_uniform() || expression.find(varies) != nullptr) {
    return fail(ErrorCode::kInvalid, place, " must be a constant").at(expression.span);
  }
  if (expression.find(Kind::kParameter) != nullptr) context.uses_parameter_values = true;
  return evaluate_once(context.runtime, expression);
}

}  // namespace freshet
