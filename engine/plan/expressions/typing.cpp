#include "plan/expressions/typing.h"

#include <cmath>

#include "function/aggregate_combinators.h"
#include "function/cast_nested.h"
#include "plan/expressions/exact_literals.h"
#include "plan/queries/merged_rows.h"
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

Result<Type> bind_nested_type(BindContext& context, const ast::TypeName& name) {
  const bool is_list = name.name == "array" || name.name == "list";
  if (!name.parameters.empty() || name.zone || name.children.empty() ||
      (is_list && (name.children.size() > 1 || !name.children[0].field.text.empty()))) {
    return fail(ErrorCode::kInvalid, is_list ? "an array needs the type of its elements, as in INT[]"
                                             : "a struct needs its fields, as in STRUCT(a INT, b TEXT)");
  }
  std::vector<Field> fields;
  for (const ast::TypeName& child : name.children) {
    TRY_ASSIGN(Type type, child.name == "null" ? Type() : bind_type(context, child));
    fields.push_back(
        {child.field.text.empty() ? concat('f', fields.size() + 1) : child.field.text, std::move(type)});
  }
  if (!is_list) return struct_of(std::move(fields));
  Type list = Type::list(fields[0].type);
  TRY(check_nesting(list));
  return list;
}

Result<Type> bind_map_type(BindContext& context, const ast::TypeName& name) {
  if (!name.parameters.empty() || name.zone || name.children.size() != 2)
    return fail(ErrorCode::kInvalid,
                "a map needs the types of its keys and its values, as in MAP<TEXT, INT>");
  std::array<Type, 2> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    TRY_ASSIGN(parts[i], name.children[i].name == "null" ? Type() : bind_type(context, name.children[i]));
  }
  Type map = Type::map(value_type(parts[0]), value_type(parts[1]));
  TRY(check_nesting(map));
  return map;
}

Result<Type> bind_state_type(BindContext& context, const ast::TypeName& name) {
  std::vector<Type> arguments;
  for (const ast::TypeName& child : std::span(name.children).subspan(1)) {
    TRY_ASSIGN(arguments.emplace_back(), bind_type(context, child));
  }
  return aggregate_function_type(name.children[0].name, name.children[0].settings, arguments);
}

Result<Type> bind_enum(const ast::TypeName& name) {
  if (name.children.empty())
    return fail(ErrorCode::kInvalid, "an enumeration needs its labels, as in Enum8('a' = 1, 'b' = 2)");
  std::vector<std::pair<int32_t, std::string>> labels;
  const IntegerRange range = range_of(name.name == "enum8" ? TypeId::kInt8 : TypeId::kInt16);
  bool is_wide = name.name == "enum16";
  int64_t number = 0;
  for (const ast::TypeName& label : name.children) {
    number = label.parameters.empty() ? number + 1 : label.parameters[0];
    if (!range.contains(number))
      return fail(ErrorCode::kInvalid, "the number ", number, " is out of range for the enumeration")
          .at(label.field.span);
    const auto repeats = [&](const auto& other) {
      return other.first == number || other.second == label.field.text;
    };
    if (std::ranges::any_of(labels, repeats))
      return fail(ErrorCode::kInvalid, "an enumeration cannot repeat a label or a number")
          .at(label.field.span);
    is_wide = is_wide || !std::in_range<int8_t>(number);
    labels.emplace_back(static_cast<int32_t>(number), label.field.text);
  }
  std::ranges::sort(labels);
  return Type::enumeration(is_wide ? 16 : 8, labels);
}

// The function matters only to the engine of a table.
Result<Type> bind_simple_aggregate(BindContext& context, const ast::TypeName& name) {
  if (name.children.size() != 2 || !name.parameters.empty() || name.zone ||
      !name.children[0].children.empty() || !name.children[0].parameters.empty())
    return fail(ErrorCode::kInvalid, "SimpleAggregateFunction takes a function's name and a type");
  TRY_ASSIGN(Type type, bind_type(context, name.children[1]));
  TRY(check_simple_aggregate(name.children[0].name, type));
  return type;
}

// Two names mean something else to ClickHouse.
std::string_view name_in_dialect(const BindContext& context, std::string_view name) {
  if (!is_clickhouse(context)) return name;
  return name == "int8" ? "tinyint" : name == "datetime" ? "datetime32" : name;
}

bool has_fraction(const Expression& number) {
  if (number.type.is_decimal()) return number.type.scale() != 0;
  return number.type.is_real() &&
         (!number.is_constant() || std::trunc(number.value.as_real()) != number.value.as_real());
}

// A DYNAMIC is compared as what it is compared with: as a number, as text and so on.
Status read_dynamic_as_other(BindContext& context, std::string_view name, std::span<Expression> arguments) {
  constexpr auto kComparisons = std::to_array<std::string_view>({"=", "<>", "!=", "<", "<=", ">", ">="});
  if (arguments.size() != 2 || arguments[0].type.is_dynamic() == arguments[1].type.is_dynamic() ||
      std::ranges::count(kComparisons, name) == 0)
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

bool is_nullable(const ast::TypeName& name) {
  if (name.name == "nullable") return true;
  if (name.name == "aggregatefunction")
    return std::ranges::any_of(name.children, [](const ast::TypeName& child) { return is_nullable(child); });
  const bool wraps = name.name == "lowcardinality" || name.name == "simpleaggregatefunction";
  return wraps && !name.children.empty() && is_nullable(name.children.back());
}

Result<Type> bind_type(BindContext& context, const ast::TypeName& name) {
  if (name.name == "aggregatefunction") return located(bind_state_type(context, name), name.span);
  if (name.name == "enum" || name.name == "enum8" || name.name == "enum16")
    return located(bind_enum(name), name.span);
  if (name.name == "array" || name.name == "list" || name.name == "struct" || name.name == "tuple")
    return located(bind_nested_type(context, name), name.span);
  if (name.name == "map") return located(bind_map_type(context, name), name.span);
  if (name.name == "simpleaggregatefunction") return located(bind_simple_aggregate(context, name), name.span);
  if (name.children.size() == 1 && (name.name == "nullable" || name.name == "lowcardinality")) {
    TRY_ASSIGN(const Type inner, bind_type(context, name.children[0]));
    return name.name == "lowcardinality" && inner == TypeId::kText ? TypeId::kSymbol : inner;
  }
  if (name.zone && !same_name(name.zone->text, "UTC") && !same_name(name.zone->text, "Etc/UTC")) {
    return fail(ErrorCode::kUnsupported, "timestamps are in UTC; a column cannot have another zone")
        .at(name.zone->span)
        .with_hint("give the zone to the functions that read it, as in toStartOfDay(t, 'Europe/Oslo')");
  }
  TRY_ASSIGN(Type type, located(type_named(name_in_dialect(context, name.name), name.parameters), name.span));
  if (type.is_decimal()) {
    if (name.parameters.empty() && !type.is_uint64())
      context.notices.insert(concat("without a precision, the type is ", type.name()));
  } else if (!name.parameters.empty() && !type.is_numeric() && name.name != "datetime64" &&
             (type.id() != TypeId::kTimestampNs || name.parameters[0] != 9)) {
    context.notices.insert(
        concat("a length or precision has no effect on ", type.name(), "; values are kept whole"));
  }
  if (!name.children.empty())
    return fail(ErrorCode::kInvalid, type.name(), " takes no type as a parameter").at(name.span);
  return type;
}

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
