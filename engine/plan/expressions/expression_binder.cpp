#include "plan/expressions/expression_binder.h"

#include "catalog/event_index.h"
#include "plan/expressions/accessor_binder.h"
#include "plan/expressions/conditionals.h"
#include "plan/expressions/exact_literals.h"
#include "plan/expressions/ksql_calls.h"
#include "plan/expressions/macros.h"
#include "plan/expressions/named_expressions.h"
#include "plan/expressions/outer_aggregates.h"
#include "plan/expressions/pipe_fields.h"
#include "plan/expressions/postgres_calls.h"
#include "plan/expressions/row_values.h"
#include "plan/expressions/stateful_binder.h"
#include "plan/expressions/type_binder.h"
#include "plan/queries/gapfill_calls.h"
#include "plan/queries/subqueries.h"
#include "plan/queries/unnest_binder.h"
#include "sql/escapes.h"

namespace freshet {
namespace {

using ast::ExprKind;
using Kind = Expression::Kind;

Value literal(const BindContext& context, const ast::Expr& expr) {
  switch (expr.kind) {
    case ExprKind::kBoolean: return Value::boolean(expr.integer != 0);
    case ExprKind::kInteger:
      return Value::integer(expr.integer,
                            std::in_range<int32_t>(expr.integer) ? TypeId::kInt32 : TypeId::kInt64);
    case ExprKind::kReal: return Value::written_real(expr.real, expr.text);
    case ExprKind::kString:
      return Value::text(expr.quoted && is_clickhouse(context) ? decode_clickhouse_escapes(expr.text)
                                                               : expr.text);
    default: return Value();
  }
}

Result<Expression> bind_parameter(const BindContext& context, const ast::Expr& expr) {
  const auto index = static_cast<size_t>(expr.integer - 1);
  if (index >= context.runtime.parameters.size()) {
    return fail(ErrorCode::kInvalid, "parameter $", expr.integer, " has no value here").at(expr.span);
  }
  const Value& value = context.runtime.parameters[index];
  Expression parameter = context.fixes_parameters
                             ? Expression::constant(value, expr.span)
                             : Expression::of(Kind::kParameter, value.type(), {}, expr.span);
  if (!context.fixes_parameters) parameter.index = index;
  parameter.untyped = parameter.type.is_text();
  return parameter;
}

Result<Expression> bind_cast_expression(BindContext& context, const ast::Expr& expr, Expression operand) {
  const std::optional<Type> exact = unstated_decimal_type(*expr.type(), operand);
  TRY_ASSIGN(const Type named, exact ? *exact : bind_type(context, *expr.type()));
  // Once it is cast, a written number is just a DOUBLE.
  if (named.is_real() && operand.is_constant() && operand.type.is_real() && !operand.value.is_null())
    operand.value = Value::real(operand.value.as_real(), operand.type.id());
  // A SYMBOL stays one, which keeps grouping by it fast.
  if (named.id() == TypeId::kSymbol && operand.type.id() == TypeId::kSymbol) return operand;
  if (!operand.untyped) operand.span = expr.span;
  if (expr.kind == ExprKind::kTryCast) return try_convert(context, std::move(operand), value_type(named));
  return convert(context, std::move(operand), value_type(named), CastContext::kExplicit);
}

bool is_coalesce(std::string_view name) { return name == "coalesce" || name == "ifnull" || name == "nvl"; }
bool is_named(const ast::Expr& argument) { return argument.kind == ExprKind::kNamedArgument; }

[[gnu::noinline]] Result<Expression> bind_named_call(const ExpressionBinder& binder, const ast::Expr& call) {
  std::vector<std::string_view> names;
  std::vector<Expression> arguments;
  for (const ast::Expr& argument : call.arguments) {
    names.push_back(is_named(argument) ? std::string_view(argument.text) : "");
    TRY_ASSIGN(arguments.emplace_back(), binder.bind(is_named(argument) ? argument.arguments[0] : argument));
  }
  return call_scalar(binder.context(), call.text, std::move(arguments), call.span, names);
}

// A name with a dot that is no column of a table may be a field of a struct.
Result<Expression> or_struct_field(const ExpressionBinder& binder, const ast::Expr& expr,
                                   Result<Expression> column) {
  const ast::QualifiedName* path = expr.table();
  if (column || path == nullptr) return column;
  Result<Expression> value = binder.bind_path(*path);
  if (!value || value->type.id() != TypeId::kStruct) return column;
  // The whole row has no field that is not a column.
  if (value->name == "named_struct" && binder.scope().has_table(path->name.text)) return column;
  return struct_field(binder.context(), std::move(*value), expr.text, expr.span);
}

// `a->b`, where b is a field of a struct, or else a column with a selector for JSON.
[[gnu::noinline]] Result<Expression> bind_field_arrow(const ExpressionBinder& binder, const ast::Expr& expr) {
  const ast::Expr& name = expr.arguments[1];
  TRY_ASSIGN(Expression value, binder.bind(expr.arguments[0]));
  const bool is_struct = value.type.id() == TypeId::kStruct;
  TRY_ASSIGN(Expression part,
             is_struct ? Expression::constant(Value::text(name.text), name.span) : binder.bind(name));
  return call_scalar(binder.context(), is_struct ? "struct_extract" : "->",
                     list_of(std::move(value), std::move(part)), expr.span);
}

// In ksqlDB's dialect, the fields of a struct are in upper case unless they are quoted.
void raise_field_names(const ast::Expr& call, std::vector<Expression>& arguments) {
  for (size_t i = 0; i < arguments.size(); i += 2) {
    const ast::Expr& name = call.arguments[i];
    if (name.kind == ExprKind::kString && !name.quoted)
      arguments[i].value = Value::text(upper_name(name.text));
  }
}

// A table's name as a value is a struct of its columns.
Result<Expression> bind_whole_row(BindContext& context, const Scope& scope, Span span) {
  std::vector<Expression> arguments;
  for (size_t i = 0; i < scope.fields.size(); ++i) {
    arguments.push_back(Expression::constant(Value::text(scope.fields[i].name), span));
    arguments.push_back(Expression::column(i, scope.fields[i].type, span));
  }
  return call_scalar(context, "named_struct", std::move(arguments), span);
}

}  // namespace

Result<Expression> ExpressionBinder::bind(const ast::Expr& expr) const {
  if (is_outer_aggregate(*this, expr)) return bind_outer_aggregate(*this, expr);
  if (is_ksql_call(expr)) return bind_ksql_call(*this, expr);
  if (expr.kind == ExprKind::kCall && expr.text == "->" && expr.arguments[1].kind == ExprKind::kColumn)
    return bind_field_arrow(*this, expr);
  if (may_be_accessor(expr)) {
    return std::ranges::any_of(expr.arguments, is_named) ? bind_named_call(*this, expr)
                                                         : bind_possible_accessor(*this, expr);
  }
  if (expr.kind == ExprKind::kCall && (expr.call() != nullptr || summarises_group(expr.text))) {
    return bind_stateful(*this, expr);
  }
  if (expr.kind == ExprKind::kCall && is_fill_marker(expr.text)) return bind_fill_marker(*this, expr);
  if (expr.kind == ExprKind::kCall && gives_rows(expr.text)) return bind_set_call(*this, expr);
  if (is_row_test(expr)) return bind_row_test(*this, expr);
  if (expr.arguments.empty() && expr.kind != ExprKind::kCall) return bind_leaf(expr);
  if (std::ranges::any_of(expr.arguments, is_named) && !is_coalesce(expr.text))
    return bind_named_call(*this, expr);
  TRY_ASSIGN(std::vector<Expression> arguments, bind_all(expr.arguments));
  if (expr.kind == ExprKind::kBetween ||
      (expr.kind == ExprKind::kCall && expr.text.find_first_of("<=>") == 0))
    read_times_as_millis(expr, arguments);
  return combine(expr, std::move(arguments));
}

Result<Expression> ExpressionBinder::bind_path(const ast::QualifiedName& path) const {
  ast::Expr column{.kind = ExprKind::kColumn, .span = path.span, .text = path.name.text};
  if (!path.schema.text.empty())
    column.detail =
        std::make_shared<const ast::QualifiedName>(ast::QualifiedName{{}, path.schema, path.schema.span});
  return bind(column);
}

Result<Expression> ExpressionBinder::bind_condition(const ast::Expr& expr) const {
  TRY_ASSIGN(Expression condition, bind(expr));
  return as_condition(context_, std::move(condition), clause_.name);
}

Result<std::vector<Expression>> ExpressionBinder::bind_all(std::span<const ast::Expr> exprs) const {
  std::vector<Expression> bound;
  bound.reserve(exprs.size());
  for (const ast::Expr& expr : exprs) {
    TRY_ASSIGN(bound.emplace_back(), bind(expr));
  }
  return bound;
}

// Not inlined, so that the frames of the recursion stay small.
[[gnu::noinline]] Result<Expression> ExpressionBinder::bind_leaf(const ast::Expr& expr) const {
  switch (expr.kind) {
    case ExprKind::kColumn: return or_struct_field(*this, expr, bind_column(expr));
    case ExprKind::kParameter: return bind_parameter(context_, expr);
    case ExprKind::kDefault: return fail(ErrorCode::kInvalid, "DEFAULT is not allowed here").at(expr.span);
    case ExprKind::kStar: return fail(ErrorCode::kInvalid, "* is not allowed here").at(expr.span);
    case ExprKind::kSubquery:
    case ExprKind::kExists: return combine(expr, {});
    default: break;
  }
  Expression constant = Expression::constant(literal(context_, expr), expr.span);
  constant.untyped = expr.kind == ExprKind::kString;
  return constant;
}

// Looks in this query, and then in those around it.
Result<std::optional<Expression>> ExpressionBinder::find_column(const ast::Expr& expr,
                                                                bool with_aliases) const {
  const ast::QualifiedName* table = expr.table();
  const SelectState::Output* alias = nullptr;
  if (with_aliases && table == nullptr &&
      (clause_.aliases == AliasUse::kInWindows ? !clause_.windows : clause_.aliases != AliasUse::kNever)) {
    const auto& outputs = clause_.select->outputs;
    const auto found =
        std::ranges::find_if(outputs, [&](const auto& output) { return same_name(output.name, expr.text); });
    if (found != outputs.end()) alias = &*found;
  }
  if (alias != nullptr && clause_.aliases == AliasUse::kBeforeColumns)
    return bind_alias(expr, alias->expression);
  TRY_ASSIGN(const std::optional<size_t> index,
             scope_.find(table, expr.text, expr.span, is_clickhouse(context_)));
  if (index) return Expression::column(*index, scope_.fields[*index].type, expr.span);
  if (alias != nullptr) return bind_alias(expr, alias->expression);

  Correlation* correlation = scope_.subqueries != nullptr ? scope_.subqueries->correlation() : nullptr;
  if (correlation == nullptr || (table != nullptr && scope_.has_table(table->name.text))) return std::nullopt;
  TRY_ASSIGN(std::optional<Expression> outer, correlation->outer.find_column(expr, false));
  if (outer) outer = correlation->capture(std::move(*outer));
  return outer;
}

Result<Expression> ExpressionBinder::bind_column(const ast::Expr& expr) const {
  if (is_pipe(context_)) {
    const bool sees_outputs = clause_.aliases == AliasUse::kBeforeColumns;
    for (size_t i = 0; sees_outputs && i < clause_.select->outputs.size(); ++i) {
      if (clause_.select->outputs[i].name == expr.text) return clause_.select->outputs[i].expression;
    }
    return bind_pipe_field(*this, expr);
  }
  if (expr.table() != nullptr && context_.catalog.find_system_table(*expr.table()) == nullptr)
    TRY(check_schema(*expr.table()));
  TRY_ASSIGN(std::optional<Expression> found, find_column(expr, true));
  if (!found) {
    TRY_ASSIGN(found, bind_named_expression(*this, expr));
  }
  if (found) return std::move(*found);
  if (same_name(expr.text, "_timestamp")) {
    ast::Expr time = expr;
    time.text = kEventColumnNames[kEventTime];
    if (Result<Expression> column = bind_column(time)) return column;
  }
  if (expr.table() == nullptr && same_name(expr.text, scope_.table))
    return bind_whole_row(context_, scope_, expr.span);
  // The error is that of the query which has the table.
  for (const Correlation* level = scope_.subqueries != nullptr ? scope_.subqueries->correlation() : nullptr;
       level != nullptr && !scope_.check_table(expr.table()); level = level->parent()) {
    if (level->outer.scope_.check_table(expr.table())) return level->outer.bind_column(expr);
  }
  TRY(scope_.check_table(expr.table()));
  Error error = unknown_column(expr.text, expr.span, scope_.fields);
  if (expr.quoted && error.hint().empty())
    return std::move(error).with_hint("text is written in single quotes");
  return error;
}

Result<Expression> ExpressionBinder::bind_alias(const ast::Expr& expr, const Expression& aliased) const {
  if (!clause_.aggregates && aliased.find(Kind::kAggregate) != nullptr) {
    return fail(ErrorCode::kInvalid, "aggregate functions are not allowed in ", clause_.name).at(expr.span);
  }
  if (!clause_.windows && aliased.find(Kind::kWindow) != nullptr) {
    return fail(ErrorCode::kInvalid, "window functions are not allowed in ", clause_.name).at(expr.span);
  }
  return aliased;
}

[[gnu::noinline]] Result<Expression> ExpressionBinder::combine(const ast::Expr& expr,
                                                               std::vector<Expression> arguments) const {
  const Span span = expr.span;
  switch (expr.kind) {
    case ExprKind::kCall:
      if (is_coalesce(expr.text)) return make_coalesce(context_, std::move(arguments), span);
      if (expr.text == "finalizeaggregation" && arguments.size() == 1)
        return bind_finalized(*this, std::move(arguments[0]), span);
      if (expr.text == "named_struct" && is_ksql(context_)) raise_field_names(expr, arguments);
      return bind_function_call(*this, expr.text, std::move(arguments), span);
    case ExprKind::kAnd: return make_logical(context_, Kind::kAnd, std::move(arguments), span);
    case ExprKind::kOr: return make_logical(context_, Kind::kOr, std::move(arguments), span);
    case ExprKind::kIsNull: return make_null_test(context_, std::move(arguments[0]), expr.negated, span);
    case ExprKind::kIsDistinct: return make_distinct_test(context_, std::move(arguments), expr.negated, span);
    case ExprKind::kCase: return make_case(context_, std::move(arguments), span);
    case ExprKind::kSimpleCase: return make_simple_case(context_, std::move(arguments), span);
    case ExprKind::kInList: return make_in_list(context_, std::move(arguments), span);
    case ExprKind::kInPeriod: return make_in_period(context_, std::move(arguments), span);
    case ExprKind::kBetween: return make_between(context_, std::move(arguments), span);
    case ExprKind::kCast:
      if (const std::string_view macro = oid_conversion(expr, arguments[0]); !macro.empty())
        return bind_function_call(*this, macro, std::move(arguments), span);
      [[fallthrough]];
    case ExprKind::kTryCast: return bind_cast_expression(context_, expr, std::move(arguments[0]));
    case ExprKind::kNamedArgument:
      return fail(ErrorCode::kInvalid, "this function takes no named arguments").at(span);
    default: return bind_subquery(expr, std::move(arguments));
  }
}

Result<Expression> ExpressionBinder::bind_subquery(const ast::Expr& expr, std::vector<Expression> operands,
                                                   size_t width) const {
  if (scope_.subqueries == nullptr)
    return fail(ErrorCode::kUnsupported, "subqueries are not allowed in ", clause_.name).at(expr.span);
  return scope_.subqueries->bind(*this, expr, std::move(operands), width);
}

Result<Expression> bind_standalone(BindContext& context, const ast::Expr& expr, std::string_view clause) {
  return ExpressionBinder(context, Scope{}, {.name = clause}).bind(expr);
}

SortDirection direction_of(const ast::OrderItem& item) {
  return {item.descending,
          item.nulls == ast::NullOrder::kDefault ? item.descending : item.nulls == ast::NullOrder::kFirst};
}

}  // namespace freshet
