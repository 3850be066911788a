#include "plan/expressions/macros.h"

#include "plan/expressions/conditionals.h"
#include "plan/expressions/postgres_calls.h"
#include "plan/terms.h"
#include "sql/parser.h"

namespace freshet {
namespace {

constexpr size_t kMostCopiedNodes = 20'000;

bool is_whole_number(const Type& type) {
  return type.is_integer() || (type.is_decimal() && type.scale() == 0);
}

bool fits_letter(char letter, const Expression& argument) {
  const Type& type = argument.type;
  const bool is_number = type.is_numeric() || type.is_decimal();
  switch (letter) {
    case 'n': return is_number;
    case 'i': return is_whole_number(type);
    case 'I': return type.is_integer() && type.id() != TypeId::kInt64;
    case 'f': return is_number && !is_whole_number(type);
    case 'r': return type.is_real();
    case 's': return type.is_text();
    case 'd': return type.id() == TypeId::kDate;
    case 't': return TimeScale::suits(type);
    case 'S': return type == Type::date_time(0);
    case 'D':
      return type.id() == TypeId::kInterval && argument.is_constant() &&
             argument.value.as_interval().micros == 0;
    case 'm': return type.is_map();
    case 'y': return type.is_dynamic();
    case 'b': return type.id() == TypeId::kBoolean;
    case 'l': return type.is_list();
    default: return true;
  }
}

bool fits_macro(const Macro& macro, std::span<const Expression> arguments) {
  if (arguments.size() > macro.parameters.size()) return false;
  for (size_t i = 0; i < macro.parameters.size(); ++i) {
    const char letter = macro.parameters[i];
    if (i < arguments.size() ? !fits_letter(letter, arguments[i]) : letter != 'z' && letter != '?')
      return false;
  }
  return true;
}

// In ClickHouse a time's type has its zone. Here only the call that gives the time knows it.
const Expression* zone_given_to(const Expression& time) {
  if (time.name == "in_zone" || (time.name == "tostartofinterval" && time.arguments.size() == 3))
    return time.type.id() == TypeId::kDate ? nullptr : &time.arguments.back();
  return nullptr;
}

void move_all_to(ast::Expr& expr, Span span) {
  expr.span = span;
  for (ast::Expr& argument : expr.arguments) move_all_to(argument, span);
}

Result<Expression> bind_body(const ExpressionBinder& binder, const ast::Expr& node,
                             std::span<const Expression> arguments) {
  if (node.kind == ast::ExprKind::kParameter) return arguments[static_cast<size_t>(node.integer - 1)];
  if (node.arguments.empty()) return binder.bind(node);
  std::vector<Expression> bound;
  for (const ast::Expr& part : node.arguments) {
    if (part.kind == ast::ExprKind::kParameter && std::cmp_greater(part.integer, arguments.size())) continue;
    TRY_ASSIGN(bound.emplace_back(), bind_body(binder, part, arguments));
  }
  return binder.combine(node, std::move(bound));
}

Error unfit_arguments(std::string_view name, std::span<const Expression> arguments, Span span) {
  std::string types;
  for (const Expression& argument : arguments)
    types += concat(types.empty() ? "" : ", ", argument.type.name());
  return fail(ErrorCode::kInvalid, "function ", name, " does not take (", types, ")").at(span);
}

[[gnu::noinline]] Result<Expression> expand(const ExpressionBinder& binder, std::string_view name,
                                            const Macro& macro, std::vector<Expression> arguments,
                                            Span span) {
  const DialectScope standard(binder.context(), ast::Dialect::kStandard);
  if (!arguments.empty() && macro.parameters.find('z') == arguments.size()) {
    if (const Expression* zone = zone_given_to(arguments[0])) arguments.push_back(*zone);
  }
  TRY_ASSIGN(ast::Expr body, parse_expression(macro.body));
  move_all_to(body, span);
  Result<Expression> expanded = bind_body(binder, body, arguments);
  if (!expanded && expanded.error().message().find(" does not take (") != std::string::npos)
    return unfit_arguments(name, arguments, span);
  if (expanded) TRY(check_size(*expanded));
  return expanded;
}

Status integers_to_conditions(BindContext& context, std::span<Expression> arguments) {
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    const DialectScope lenient(context, ast::Dialect::kClickHouse);
    TRY_ASSIGN(arguments[i], as_condition(context, std::move(arguments[i]), "a condition"));
  }
  return {};
}

Result<Expression> bind_choice(BindContext& context, std::string_view name, std::vector<Expression> arguments,
                               Span span) {
  if (name == "if" ? arguments.size() != 3 : arguments.size() < 3 || arguments.size() % 2 == 0)
    return fail(ErrorCode::kInvalid, name, "() takes ",
                name == "if" ? "a condition and its result" : "conditions and their results",
                ", and then the result for all else")
        .at(span);
  TRY(integers_to_conditions(context, arguments));
  return make_case(context, std::move(arguments), span);
}

// To ClickHouse a truth value is a UInt8.
[[gnu::noinline]] Result<Expression> call_with_truth_values(BindContext& context, std::string_view name,
                                                            std::vector<Expression> arguments, Span span) {
  Result<Expression> call = call_scalar(context, name, arguments, span);
  if (call) return call;
  for (Expression& argument : arguments) {
    if (argument.type.id() == TypeId::kBoolean)
      argument = cast_to(std::move(argument), Type::unsigned_integer(8));
  }
  return call_scalar(context, name, std::move(arguments), span);
}

}  // namespace

std::vector<Macro> macros_in(std::span<const NamedMacro> table, std::string_view name) {
  std::vector<Macro> found;
  for (const NamedMacro& row : table) {
    if (row.name == name) found.push_back({row.parameters, std::string(row.body)});
  }
  return found;
}

Result<Expression> bind_function_call(const ExpressionBinder& binder, std::string_view name,
                                      std::vector<Expression> arguments, Span span) {
  BindContext& context = binder.context();
  if (name == "if" || name == "multiif") return bind_choice(context, name, std::move(arguments), span);
  if (is_catalog_lookup(name)) return bind_catalog_lookup(context, name, std::move(arguments), span);
  std::vector<Macro> macros = is_pipe(context) ? pipe_macros(name) : ksql_macros(name, context.dialect);
  std::ranges::move(clickhouse_macros(name, context.dialect), std::back_inserter(macros));
  std::ranges::move(postgres_macros(name), std::back_inserter(macros));
  for (const Macro& macro : macros) {
    if (fits_macro(macro, arguments)) return expand(binder, name, macro, std::move(arguments), span);
  }
  if (!macros.empty() && !is_scalar(name)) return unfit_arguments(name, arguments, span);
  const auto is_truth = [](const Expression& argument) { return argument.type.id() == TypeId::kBoolean; };
  if (is_clickhouse(context) && std::ranges::any_of(arguments, is_truth))
    return call_with_truth_values(context, name, std::move(arguments), span);
  return call_scalar(context, name, std::move(arguments), span);
}

Status check_size(const Expression& expression) {
  if (count_nodes(expression) <= kMostCopiedNodes) return {};
  return fail(ErrorCode::kInvalid,
              "the expression is too large once its aliases and functions are written out")
      .at(expression.span)
      .with_hint("compute a part of it in a subquery");
}

}  // namespace freshet
