#include "plan/expressions/stateful_binder.h"

#include <cmath>

#include "function/aggregate_combinators.h"
#include "function/scalar_kernel.h"
#include "plan/expressions/conditionals.h"
#include "plan/expressions/nullability.h"
#include "plan/expressions/window_binder.h"
#include "plan/queries/grouping_sets.h"
#include "plan/terms.h"

namespace freshet {
namespace {

using Kind = Expression::Kind;

Result<std::vector<Expression>> bind_arguments(const ExpressionBinder& binder, const ast::Expr& call,
                                               bool takes_star, BoundArgument known) {
  if (takes_star && call.arguments.size() == 1 && call.arguments[0].kind == ast::ExprKind::kStar) {
    TRY(binder.scope().check_table(call.arguments[0].table()));
    return {};
  }
  TRY_ASSIGN(std::vector<Expression> arguments, bind_others(binder, call, known));
  // A function may need a constant, such as lag's distance.
  for (Expression& argument : arguments) {
    if (argument.kind != Kind::kParameter) continue;
    TRY_ASSIGN(argument.value, constant_value(binder.context(), argument, call.text));
    argument.kind = Kind::kConstant;
    argument.index = 0;
  }
  return arguments;
}

Result<Expression> null_unless(BindContext& context, Expression condition, Expression value) {
  const Span span = condition.span;
  Expression otherwise = Expression::constant(Value(value_type(value.type)));
  return make_case(context, list_of(std::move(condition), std::move(value), std::move(otherwise)), span);
}

std::optional<double> unless_nan(double value) {
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

Result<Expression> prepared_argument(BindContext& context, Preparation preparation, Expression argument) {
  const Span span = argument.span;
  switch (preparation) {
    case Preparation::kNone: break;
    case Preparation::kNullIfFalse: {
      TRY_ASSIGN(Expression condition, as_condition(context, std::move(argument), "count_if()"));
      return null_unless(context, std::move(condition), Expression::constant(Value::boolean(true)));
    }
    case Preparation::kNullIfNan: {
      const Type type = argument.type;
      if (!type.is_real()) break;
      return kernel_call("unless_nan", each_row<unless_nan>, type, list_of(std::move(argument)), span);
    }
    case Preparation::kList: return call_scalar(context, "array", list_of(std::move(argument)), span);
    case Preparation::kListUnlessNull: {
      TRY_ASSIGN(Expression present, make_null_test(context, argument, true, span));
      TRY_ASSIGN(Expression list, call_scalar(context, "array", list_of(std::move(argument)), span));
      return null_unless(context, std::move(present), std::move(list));
    }
  }
  return argument;
}

// The type of a state names those of the arguments, so none may be left open.
Status prepare_arguments(BindContext& context, const AggregateName& name, std::span<Expression> arguments) {
  if (name.merges) return {};
  if ((name.base == "sum" || name.base == "avg") && arguments.size() == 1 &&
      arguments[0].type.id() == TypeId::kBoolean)
    arguments[0] = cast_to(std::move(arguments[0]), TypeId::kInt32);
  for (Expression& argument : arguments.first(name.gives_state ? arguments.size() : 0)) {
    const Type type = argument.type.id() == TypeId::kNull ? TypeId::kFloat64 : value_type(argument.type);
    TRY_ASSIGN(argument, convert(context, std::move(argument), type));
  }
  if (arguments.size() != 1) return {};
  TRY_ASSIGN(arguments[0], prepared_argument(context, preparation_of(name.base), std::move(arguments[0])));
  return {};
}

// Takes the conditions of -If off the arguments, and adds that of FILTER.
Result<std::optional<Expression>> bind_filter(const ExpressionBinder& binder, const ast::CallClauses& clauses,
                                              size_t conditions, StatefulExpression& call) {
  if (call.arguments.size() < conditions)
    return fail(ErrorCode::kInvalid, call.name, "() needs a condition as its last argument").at(call.span);
  std::vector<Expression> terms;
  for (Expression& condition : std::span(call.arguments).last(conditions)) {
    TRY_ASSIGN(terms.emplace_back(),
               condition.type.is_integer()
                   ? convert(binder.context(), std::move(condition), TypeId::kBoolean, CastContext::kExplicit)
                   : as_condition(binder.context(), std::move(condition),
                                  concat("the last argument of ", call.name, "()")));
  }
  call.arguments.resize(call.arguments.size() - conditions);
  if (clauses.filter) {
    TRY_ASSIGN(terms.emplace_back(), binder.bind_condition(*clauses.filter));
  }
  if (terms.size() < 2) return terms.empty() ? std::nullopt : std::optional(std::move(terms[0]));
  return make_logical(binder.context(), Kind::kAnd, std::move(terms), call.span);
}

Result<std::vector<Expression>> bind_parameters(const ExpressionBinder& binder,
                                                const ast::CallClauses& clauses, StatefulExpression& call) {
  TRY_ASSIGN(std::vector<Expression> parameters, binder.bind_all(clauses.parameters));
  for (Expression& parameter : parameters) {
    TRY_ASSIGN(const Value value,
               constant_value(binder.context(), parameter, concat("a parameter of ", call.name, "()")));
    if (value.is_null())
      return fail(ErrorCode::kInvalid, "a parameter of ", call.name, "() cannot be NULL").at(parameter.span);
    call.clauses += concat(" parameter ", setting_literal(value));
    parameter = Expression::constant(value, parameter.span);
  }
  return parameters;
}

// Makes the rows that fail the filter NULL in the input that the aggregate skips rows by. Other inputs are
// not computed for them either, as that might fail.
Status apply_filter(BindContext& context, const Expression& condition, StatefulExpression& call) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    Expression& input = call.inputs[i];
    const bool harmless = input.arguments.empty() || is_volatile(condition);
    if (i != call.function.filtered_input && harmless) continue;
    TRY_ASSIGN(input, null_unless(context, condition, std::move(input)));
  }
  return {};
}

// Adds the keys of the call's own ORDER BY to its arguments, and notes their directions.
Status bind_order(const ExpressionBinder& binder, const ast::CallClauses& clauses, StatefulExpression& call) {
  const size_t count = call.arguments.size();
  for (const ast::OrderItem& item : clauses.order_by) {
    TRY_ASSIGN(Expression key, binder.bind(item.expression));
    const std::span<const Expression> given = std::span(call.arguments).first(count);
    if (clauses.distinct && std::ranges::find(given, key) == given.end()) {
      return fail(ErrorCode::kInvalid, "with DISTINCT, an aggregate can only ORDER BY its arguments")
          .at(item.span);
    }
    call.arguments.push_back(std::move(key));
    call.clauses += concat(item.descending ? " desc " : " asc ", static_cast<int>(item.nulls));
  }
  return {};
}

// What chooses a function, beside its name and its arguments.
struct CallSetting {
  const ast::CallClauses& clauses;
  std::vector<Argument> parameters;
  bool filtered;
  const Window* window;
};

Result<StatefulFunction> choose_function(const StatefulExpression& call, const CallSetting& setting,
                                         bool streams) {
  const auto& [clauses, parameters, filtered, window] = setting;
  const std::vector<Argument> described = describe_arguments(call.arguments);
  const size_t count = described.size() - clauses.order_by.size();
  std::vector<OrderArgument> order;
  order.reserve(clauses.order_by.size());
  for (const ast::OrderItem& item : clauses.order_by)
    order.push_back({described[count + order.size()], direction_of(item)});
  const StatefulCall request{.name = call.name,
                             .arguments = std::span(described).first(count),
                             .ignore_nulls = call.ignore_nulls,
                             .moving_frame = window != nullptr && !(streams && window->frame.is_running()),
                             .in_nanoseconds = window != nullptr && !window->order.empty() &&
                                               TimeScale(window->order[0].expression.type).is_nanos(),
                             .distinct = clauses.distinct,
                             .from_last = clauses.from_last,
                             .within_group = clauses.within_group,
                             .order = order,
                             .parameters = parameters,
                             .filtered = filtered};
  return located(window != nullptr ? bind_window_function(request) : bind_aggregate(request), call.span);
}

Status choose_functions(StatefulExpression& call, const CallSetting& setting) {
  const Window* window = setting.window;
  TRY_ASSIGN(call.function, choose_function(call, setting, window != nullptr && window->streams));
  if (window == nullptr || window->streams || !window->frame.is_running()) return {};
  TRY_ASSIGN(StatefulFunction growing, choose_function(call, setting, true));
  call.growing = std::make_shared<const StatefulFunction>(std::move(growing));
  return {};
}

Status bind_inputs(BindContext& context, const std::optional<Expression>& time, StatefulExpression& call) {
  for (size_t i = 0; i < call.function.inputs.size(); ++i) {
    const size_t source = call.function.inputs[i];
    if (source < call.arguments.size()) {
      TRY_ASSIGN(call.inputs.emplace_back(), convert(context, call.arguments[source],
                                                     call.function.parameters[i], CastContext::kExplicit));
    } else {
      const bool timed = source == StatefulFunction::kTimeInput && time;
      call.inputs.push_back(timed ? *time : Expression::constant(Value::integer(0)));
    }
  }
  return {};
}

// `window` is null for a plain aggregate. `time` is the designated timestamp of its rows.
Result<StatefulExpression> bind_call(const ExpressionBinder& binder, const ast::Expr& call,
                                     const Window* window, const std::optional<Expression>& time = {},
                                     BoundArgument known = {}) {
  BindContext& context = binder.context();
  const ast::CallClauses none;
  const ast::CallClauses& clauses = call.call() != nullptr ? *call.call() : none;
  StatefulExpression bound{
      .name = call.text, .ignore_nulls = clauses.nulls == ast::NullTreatment::kIgnore, .span = call.span};
  bound.clauses = concat(clauses.distinct ? "distinct" : "", clauses.from_last ? " from last" : "");
  const AggregateName name = split_aggregate_name(call.text).value_or(AggregateName());
  TRY_ASSIGN(bound.arguments, bind_arguments(binder, call, name.base == "count", known));
  TRY_ASSIGN(const std::vector<Expression> parameters, bind_parameters(binder, clauses, bound));
  TRY_ASSIGN(const std::optional<Expression> filter, bind_filter(binder, clauses, name.conditions(), bound));
  const size_t count = bound.arguments.size();
  TRY(bind_order(binder, clauses, bound));
  TRY(prepare_arguments(context, name, std::span(bound.arguments).first(count)));
  TRY(choose_functions(bound, {clauses, describe_arguments(parameters), filter.has_value(), window}));
  const auto is_order_key = [&](size_t source) { return source >= count && source < bound.arguments.size(); };
  if (!clauses.order_by.empty() && std::ranges::none_of(bound.function.inputs, is_order_key))
    context.notices.insert(concat("ORDER BY has no effect on ", call.text, "()"));
  bound.distinct = clauses.distinct && !bound.function.handles_distinct;
  if (bound.distinct && (window != nullptr || count == 0))
    return fail(ErrorCode::kUnsupported, "DISTINCT is not supported in this call").at(call.span);
  TRY(bind_inputs(context, time, bound));
  if (clauses.filter && !is_aggregate(call.text))
    return fail(ErrorCode::kInvalid, "FILTER is only for aggregate functions").at(clauses.filter->span);
  if (filter) TRY(apply_filter(context, *filter, bound));
  if (bound.function.needs_arrival)
    bound.inputs.push_back(Expression::of(Kind::kArrival, TypeId::kInt64, {}));
  return bound;
}

template <class T, class Same>
Expression record(Kind kind, const StatefulExpression& call, std::vector<T>& list, const T& item, Same same) {
  Expression node = Expression::of(kind, call.function.result, {}, call.span);
  node.index = static_cast<size_t>(std::ranges::find_if(list, same) - list.begin());
  if (node.index == list.size()) list.push_back(item);
  return node;
}

bool never_gives_null(std::string_view base_name, const Type& result) {
  return base_name.starts_with("count") || base_name.starts_with("uniq") || result.is_list();
}

Expression in_dialect(const ExpressionBinder& binder, const ast::Expr& written,
                      const StatefulExpression& call, Expression result) {
  if (is_ksql(binder.context()) && (call.name == "sum" || call.name == "avg"))
    return or_default(std::move(result));
  const std::optional<AggregateName> name =
      is_clickhouse(binder.context()) ? split_aggregate_name(call.name) : std::nullopt;
  if (!name || name->gives_state ||
      (!never_gives_null(name->base, result.type) && has_nullable_argument(call, binder.scope().nullable)))
    return result;
  return or_result_of_nothing(std::move(result), name->base,
                              written.call() != nullptr ? written.call()->parameters.size() : 0);
}

bool is_json_aggregate(std::string_view name) {
  return name == "json_agg" || name == "jsonb_agg" || name == "json_group_array";
}

[[gnu::noinline]] Result<Expression> bind_json_aggregate(const ExpressionBinder& binder,
                                                         const ast::Expr& call) {
  if (call.arguments.size() != 1)
    return fail(ErrorCode::kInvalid, call.text, "() takes 1 argument, not ", call.arguments.size())
        .at(call.span);
  ast::Expr gathering = call;
  gathering.text = "array_agg";
  TRY_ASSIGN(Expression array, bind_stateful(binder, gathering));
  return call_scalar(binder.context(), "to_json", list_of(std::move(array)), call.span);
}

// It has no function: add_grouping_sets() gives it a value for each set.
Result<Expression> bind_grouping(const ExpressionBinder& outer, const ast::Expr& call) {
  if (call.call() != nullptr || call.arguments.empty() || call.arguments.size() > 31)
    return fail(ErrorCode::kInvalid, "grouping() takes 1 to 31 keys of GROUP BY, and nothing else")
        .at(call.span);
  SelectState& select = *outer.clause().select;
  const ExpressionBinder inner(outer.context(), outer.scope(),
                               {.name = "grouping()", .select = &select, .aliases = AliasUse::kAfterColumns});
  StatefulExpression bound{.name = call.text, .span = call.span};
  bound.function.result = TypeId::kInt32;
  TRY_ASSIGN(bound.arguments, inner.bind_all(call.arguments));
  return record(Kind::kAggregate, bound, select.aggregates, bound,
                [&](const StatefulExpression& other) { return other == bound; });
}

Result<Expression> bind_plain_aggregate(const ExpressionBinder& outer, const ast::Expr& call,
                                        BoundArgument known) {
  if (!summarises_group(call.text)) {
    if (call.call() != nullptr && !call.call()->parameters.empty()) {
      return fail(ErrorCode::kNotFound, "unknown aggregate function ", excerpt(call.text))
          .at(call.span)
          .with_hint(did_you_mean(call.text, window_function_names()));
    }
    return fail(ErrorCode::kInvalid, call.text, "() is not an aggregate function, and has no OVER clause")
        .at(call.span);
  }
  if (!outer.clause().aggregates) {
    return fail(ErrorCode::kInvalid, "aggregate functions are not allowed in ", outer.clause().name)
        .at(call.span);
  }
  if (call.text == kGrouping) return bind_grouping(outer, call);
  const ExpressionBinder inner(outer.context(), outer.scope(), {.name = kInAggregate});
  TRY_ASSIGN(const StatefulExpression bound,
             bind_call(inner, call, nullptr, outer.clause().select->input_time, known));
  return in_dialect(outer, call, bound,
                    record(Kind::kAggregate, bound, outer.clause().select->aggregates, bound,
                           [&](const StatefulExpression& other) { return other == bound; }));
}

// Only framed functions depend on the frame, so the others get the default one, and stream if the order
// allows.
Status fit_window_to_role(Window& window, const StatefulExpression& call, const ast::WindowSpec& spec,
                          bool in_order) {
  const WindowRole role = call.function.role;
  if (role == WindowRole::kDecay && spec.frame) {
    return fail(ErrorCode::kInvalid, "avg() does not support framing; remove ROWS/RANGE clause")
        .at(spec.frame->span);
  }
  if (call.function.needs_time && (window.order.size() != 1 || window.order[0].direction.descending ||
                                   !TimeScale::suits(window.order[0].expression.type))) {
    return fail(ErrorCode::kInvalid,
                "an average that decays with time needs ORDER BY one timestamp, ascending")
        .at(call.span);
  }
  if (role != WindowRole::kFramed) {
    window.frame = {};
    window.streams =
        in_order && (role == WindowRole::kRanking || role == WindowRole::kLag || role == WindowRole::kDecay);
  }
  if (window.anchor && !window.streams) {
    return fail(ErrorCode::kUnsupported, call.name, "() cannot be used over an anchored window")
        .at(call.span);
  }
  return {};
}

Result<Expression> bind_window_call(const ExpressionBinder& outer, const ast::Expr& call) {
  Clause clause = outer.clause();
  if (!clause.windows) {
    return fail(ErrorCode::kInvalid, "window functions are not allowed in ", clause.name).at(call.span);
  }
  clause.name = "a window or the arguments of its function";
  clause.windows = false;
  const ExpressionBinder inner(outer.context(), outer.scope(), clause);
  TRY_ASSIGN(const ast::WindowSpec spec, resolve_window(*call.call()->over, clause.select->named_windows));
  TRY_ASSIGN(Window window, bind_window(inner, spec));
  TRY_ASSIGN(StatefulExpression bound, bind_call(inner, call, &window));
  TRY(fit_window_to_role(window, bound, spec, follows_input_order(window)));
  if (bound.name == "last_value" && !bound.ignore_nulls && window.streams && window.frame.end.is_current() &&
      !window.anchor) {
    bound.inputs[0].untyped = false;
    return std::move(bound.inputs[0]);
  }
  window.calls.push_back(std::move(bound));
  return in_dialect(
      outer, call, window.calls[0],
      record(Kind::kWindow, window.calls[0], clause.select->windows, window,
             [&](const Window& other) { return other.same_rows(window) && other.calls == window.calls; }));
}

}  // namespace

Result<Expression> bind_finalized(const ExpressionBinder& binder, Expression state, Span span) {
  const Type type = state.type;
  const std::vector<bool>& columns = binder.scope().nullable;
  const bool nullable = state.kind == Kind::kAggregate
                            ? has_nullable_argument(binder.clause().select->aggregates[state.index], columns)
                            : is_nullable(state, columns);
  TRY_ASSIGN(Expression result,
             call_scalar(binder.context(), "finalizeaggregation", list_of(std::move(state)), span));
  const auto name = is_clickhouse(binder.context()) && type.is_state()
                        ? split_aggregate_name(type.aggregate())
                        : std::nullopt;
  if (!name || (nullable && !never_gives_null(name->base, result.type))) return result;
  return or_result_of_nothing(std::move(result), name->base, type.settings().size());
}

bool summarises_group(std::string_view function) {
  return is_aggregate(function) || is_json_aggregate(function) || function == kGrouping;
}

Result<std::vector<Expression>> bind_others(const ExpressionBinder& binder, const ast::Expr& call,
                                            BoundArgument known) {
  std::vector<Expression> arguments(call.arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    TRY_ASSIGN(arguments[i], i == known.place ? std::move(*known.value) : binder.bind(call.arguments[i]));
  }
  return arguments;
}

Result<Expression> bind_stateful(const ExpressionBinder& binder, const ast::Expr& call, BoundArgument known) {
  if (is_json_aggregate(call.text)) return bind_json_aggregate(binder, call);
  if (call.call() != nullptr && call.call()->over) return bind_window_call(binder, call);
  return bind_plain_aggregate(binder, call, known);
}

}  // namespace freshet
