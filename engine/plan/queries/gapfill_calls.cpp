#include "plan/queries/gapfill_calls.h"

#include "function/named_arguments.h"
#include "plan/terms.h"

namespace freshet {
namespace {

// A call's arguments as they are written.
struct GivenArguments {
  std::vector<std::string_view> names;
  std::vector<Expression> values;

  // One for each of the parameters, of which the first `required` must be given.
  Result<std::vector<Expression>> placed(std::string_view function, std::string_view parameters,
                                         size_t required) && {
    const Overload overload{
        function, {}, Slot::kNone, copy_argument, Arity::kZeroByDefault, Volatility::kImmutable, parameters};
    const auto count = static_cast<size_t>(std::ranges::count(parameters, ' ')) + 1;
    if (values.size() < required || values.size() > count)
      return fail(ErrorCode::kInvalid, function, "() takes ", required, " to ", count, " arguments, not ",
                  values.size());
    TRY(check_argument_names(function, std::array{&overload}, names));
    std::vector<size_t> places = *place_arguments(overload, names);
    places.resize(count, kOmittedArgument);
    std::vector<Expression> arguments;
    for (const size_t place : places) {
      if (place == kOmittedArgument && arguments.size() < required)
        return fail(ErrorCode::kInvalid, "this call of ", function, "() leaves out a parameter");
      arguments.push_back(place == kOmittedArgument ? Expression::constant(Value())
                                                    : std::move(values[place]));
    }
    return arguments;
  }
};

// The third argument by position is a zone, unless it can be the start.
Result<bool> has_zone_third(BindContext& context, const GivenArguments& given) {
  if (given.values.size() < 3 || !given.names[2].empty() || given.values[1].type.is_integer()) return false;
  const Expression& third = given.values[2];
  if (given.values.size() > 4 && given.names[4].empty()) return true;
  if (!third.untyped) return third.type.is_text();
  TRY_ASSIGN(const Value text, constant_value(context, third, kGapfill));
  return !cast_value(text, TypeId::kTimestamp);
}

Result<std::vector<Expression>> gapfill_arguments(BindContext& context, GivenArguments given, Span span) {
  TRY_ASSIGN(const bool zone_third, has_zone_third(context, given));
  TRY_ASSIGN(
      std::vector<Expression> arguments,
      std::move(given).placed(
          kGapfill,
          zone_third ? "bucket_width ts timezone start finish" : "bucket_width ts start finish timezone", 2));
  if (!zone_third) std::rotate(arguments.begin() + 2, arguments.begin() + 4, arguments.end());
  static constexpr auto kNames =
      std::to_array<std::string_view>({"bucket_width", "ts", "timezone", "start", "finish"});
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i == 1 || arguments[i].is_uniform()) continue;
    return fail(ErrorCode::kInvalid, kBadGapfillArgument, ": ", kNames[i], " must be a simple expression")
        .at(arguments[i].span)
        .with_hint("it may use parameters and now(), but no column or subquery");
  }
  const size_t count = is_left_out(arguments[2]) && !zone_third ? 2 : 3;
  TRY_ASSIGN(Expression bucket,
             call_scalar(context, "time_bucket",
                         {arguments.begin(), arguments.begin() + static_cast<ptrdiff_t>(count)}, span,
                         std::span(kNames).first(count)));
  if (bucket.is_constant())
    return fail(ErrorCode::kInvalid, kBadGapfillArgument, ": ts cannot be a constant");
  const Type bound_type = bucket.type.is_integer() ? TypeId::kInt64 : bucket.type;
  auto result = list_of(std::move(bucket));
  for (Expression& bound : std::span(arguments).subspan(3)) {
    if (bound.type.id() == TypeId::kNull) bound = Expression::constant(Value());
    if (bound.type.is_numeric() && !bound_type.is_integer())
      return fail(ErrorCode::kInvalid, kBadGapfillArgument, ": start and finish must be times, as ts is")
          .at(bound.span);
    TRY_ASSIGN(result.emplace_back(),
               convert(context, std::move(bound), bound_type, CastContext::kAssignment));
  }
  return result;
}

Result<std::vector<Expression>> locf_arguments(BindContext& context, GivenArguments given, Span span) {
  TRY_ASSIGN(std::vector<Expression> arguments,
             std::move(given).placed(kLocf, "value prev treat_null_as_missing", 1));
  TRY(unify(context, std::span(arguments).first(2), "locf()", span));
  TRY_ASSIGN(const Expression flag, as_condition(context, std::move(arguments[2]), "treat_null_as_missing"));
  TRY_ASSIGN(const Value missing, constant_value(context, flag, "treat_null_as_missing"));
  arguments[2] = Expression::constant(Value::boolean(missing == Value::boolean(true)));
  return arguments;
}

Result<std::vector<Expression>> interpolate_arguments(BindContext& context, GivenArguments given) {
  TRY_ASSIGN(std::vector<Expression> arguments, std::move(given).placed(kInterpolate, "value prev next", 1));
  Expression& value = arguments[0];
  if (value.type.is_decimal() || value.untyped || value.type.id() == TypeId::kNull) {
    TRY_ASSIGN(value, convert(context, std::move(value), TypeId::kFloat64));
  }
  if (!value.type.is_numeric())
    return fail(ErrorCode::kInvalid, "interpolate() takes a number, not ", value.type.name()).at(value.span);
  for (Expression& edge : std::span(arguments).subspan(1)) {
    if (edge.type.id() == TypeId::kNull) edge = Expression::constant(Value());
    if (is_left_out(edge) || (edge.type.id() == TypeId::kStruct && edge.type.fields().size() == 2)) continue;
    return fail(ErrorCode::kInvalid, "interpolate RECORD arguments must have 2 elements")
        .at(edge.span)
        .with_hint("write prev and next as (time, value)");
  }
  return arguments;
}

}  // namespace

Result<Expression> bind_fill_marker(const ExpressionBinder& binder, const ast::Expr& call) {
  if (binder.clause().select == nullptr) return misplaced_fill_marker(call.text, call.span);
  binder.clause().select->has_fill_marker = true;
  GivenArguments given;
  for (const ast::Expr& argument : call.arguments) {
    const bool named = argument.kind == ast::ExprKind::kNamedArgument;
    given.names.push_back(named ? std::string_view(argument.text) : "");
    TRY_ASSIGN(given.values.emplace_back(), binder.bind(named ? argument.arguments[0] : argument));
  }
  BindContext& context = binder.context();
  TRY_ASSIGN(std::vector<Expression> arguments,
             located(call.text == kGapfill ? gapfill_arguments(context, std::move(given), call.span)
                     : call.text == kLocf  ? locf_arguments(context, std::move(given), call.span)
                                           : interpolate_arguments(context, std::move(given)),
                     call.span));
  const Type type = arguments[0].type;
  Kernel refusal = [name = call.text](const Call& /*rows*/) -> Status {
    return misplaced_fill_marker(name, {});
  };
  return kernel_call(call.text, std::move(refusal), type, std::move(arguments), call.span);
}

Error misplaced_fill_marker(std::string_view name, Span span) {
  if (name == kGapfill) {
    return fail(ErrorCode::kInvalid, "no top level time_bucket_gapfill in group by clause")
        .at(span)
        .with_hint("make the call a whole key of GROUP BY, or use time_bucket()");
  }
  return fail(ErrorCode::kInvalid, name,
              "() can only be used on the groups of a query with time_bucket_gapfill()")
      .at(span)
      .with_hint(concat("group by time_bucket_gapfill(), and write it around an aggregate, as in ", name,
                        "(avg(x))"));
}

}  // namespace freshet
