#include "plan/queries/table_functions.h"

#include "column/decimal.h"
#include "function/scalar_kernel.h"
#include "plan/queries/read_access.h"
#include "plan/queries/unnest_binder.h"
#include "plan/terms.h"

namespace freshet {
namespace {

bool needs_rows(const ast::Expr& expr) {
  return expr.kind == ast::ExprKind::kColumn || expr.query() != nullptr ||
         std::ranges::any_of(expr.arguments, needs_rows);
}

Result<Plan> bind_series(BindContext& context, const ast::TableRef& table) {
  TRY_ASSIGN(auto arguments,
             ExpressionBinder(context, Scope{}, {.name = "generate_series()"}).bind_all(table.arguments));
  if (arguments.size() != 2 && arguments.size() != 3) {
    return fail(ErrorCode::kInvalid, "generate_series() takes a start, a stop and perhaps a step")
        .at(table.span);
  }
  const auto is_number = [](const Expression& end) { return end.type.is_numeric(); };
  const bool integers = std::ranges::any_of(arguments, is_number) &&
                        (arguments.size() == 2 || arguments[0].type.id() != TypeId::kTimestamp);
  if (arguments.size() == 2) {
    if (!integers)
      return fail(ErrorCode::kInvalid, "a series of timestamps needs a step, such as INTERVAL '1 hour'")
          .at(table.span);
    arguments.push_back(Expression::constant(Value::integer(1)));
  }
  const Type type = integers ? TypeId::kInt64 : TypeId::kTimestamp;
  for (size_t i = 0; i < arguments.size(); ++i) {
    // A step of timestamps is an interval, or microseconds.
    const bool interval = i == 2 && !integers && !arguments[i].type.is_integer();
    const Type step = interval ? TypeId::kInterval : TypeId::kInt64;
    TRY_ASSIGN(arguments[i], convert(context, std::move(arguments[i]), i == 2 ? step : type));
  }
  const std::string name = table.alias ? table.alias->text : "generate_series";
  return Plan{SeriesStep{std::move(arguments)}, {}, {{name, type}}, {}};
}

Result<Plan> bind_long_sequence(BindContext& context, const ast::TableRef& table) {
  if (table.arguments.size() != 1)
    return fail(ErrorCode::kInvalid, "long_sequence() takes a number of rows").at(table.span);
  TRY_ASSIGN(Expression count, bind_standalone(context, table.arguments[0], "long_sequence()"));
  TRY_ASSIGN(count, convert(context, std::move(count), TypeId::kInt64));
  const Expression one = Expression::constant(Value::integer(1));
  return Plan{SeriesStep{list_of(one, std::move(count), one)}, {}, {{"x", TypeId::kInt64}}, {}};
}

// numbers([first, ]count)
Result<Plan> bind_numbers(BindContext& context, const ast::TableRef& table) {
  TRY_ASSIGN(auto arguments,
             ExpressionBinder(context, Scope{}, {.name = "numbers()"}).bind_all(table.arguments));
  if (arguments.size() == 1) arguments.insert(arguments.begin(), Expression::constant(Value::integer(0)));
  if (arguments.size() != 2)
    return fail(ErrorCode::kInvalid, "numbers() takes a number of rows, perhaps after the first number")
        .at(table.span);
  for (Expression& argument : arguments) {
    TRY_ASSIGN(argument,
               convert(context, std::move(argument), Type::unsigned_integer(64), CastContext::kAssignment));
    TRY_ASSIGN(argument, convert(context, std::move(argument), TypeId::kInt64, CastContext::kAssignment));
  }
  const Expression one = Expression::constant(Value::integer(1));
  TRY_ASSIGN(Expression end, call_scalar(context, "+", arguments, table.span));
  TRY_ASSIGN(end, call_scalar(context, "-", list_of(std::move(end), one), table.span));
  Plan series{
      SeriesStep{list_of(std::move(arguments[0]), std::move(end), one)}, {}, {{"", TypeId::kInt64}}, {}};
  const auto as_unsigned = [](const Call& call) {
    return map_values<int64_t>(call,
                               [](int64_t number) { return hold_uint64(static_cast<uint64_t>(number)); });
  };
  Expression number = kernel_call("unsigned", as_unsigned, Type::unsigned_integer(64), series.columns());
  return Plan::project(std::move(series), list_of(std::move(number)), std::array{std::string("number")});
}

}  // namespace

Result<Plan> bind_table_function(BindContext& context, const ast::TableRef& table,
                                 const Surroundings& around) {
  const std::string& name = table.name.name.text;
  // A series of its own streams, and one for each row is an array.
  if (name == "generate_series" && !table.ordinality && std::ranges::none_of(table.arguments, needs_rows))
    return bind_series(context, table);
  if (gives_rows(name)) {
    Subqueries subqueries(context, around);
    const std::string clause = concat(name, "()");
    return bind_unnest({context, {.subqueries = &subqueries}, {.name = clause}}, table);
  }
  if (table.ordinality)
    return fail(ErrorCode::kUnsupported, name, "() does not take WITH ORDINALITY").at(table.span);
  if (name == "numbers" || name == "numbers_mt") return bind_numbers(context, table);
  if (name == "long_sequence") return bind_long_sequence(context, table);
  if (const auto called = context.called.find(table.span.begin);
      called != context.called.end() && name.ends_with(called->second.name))
    return Plan{SystemStep{called->second.rows, name}, {}, called->second.fields, {}};
  if (const SystemFunction* function = context.catalog.find_system_function(name))
    TRY(located((*function)(context.access), table.span));
  const SystemTable* system = context.catalog.find_system_table(name);
  if (system == nullptr) {
    constexpr auto kNames =
        std::to_array<std::string_view>({"generate_series", "unnest", "json_array_elements", "long_sequence",
                                         "numbers", "live_views", "tables"});
    return fail(ErrorCode::kNotFound, "unknown table function ", excerpt(name))
        .at(table.name.span)
        .with_hint(did_you_mean(name, kNames));
  }
  if (!table.arguments.empty())
    return fail(ErrorCode::kInvalid, name, "() takes no arguments").at(table.span);
  return scan_system_table(context, *system, table.span);
}

}  // namespace freshet
