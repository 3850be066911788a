#include "plan/expressions/nullability.h"

#include <limits>

#include "function/cast.h"
#include "plan/expressions/typing.h"
#include "plan/terms.h"

namespace freshet {
namespace {

using Flags = std::vector<bool>;

bool makes_null(const Expression& call) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"nullif", "try_cast", "tonullable", "[]", "->", "->>", "#>", "#>>", "array_position", "regexp_extract",
       "regexp_substr", "struct_extract"});
  if (call.name != "/" && call.name != "%" && call.name != "div")
    return std::ranges::count(kNames, call.name) != 0;
  const Expression& divisor = call.arguments[1];
  return !divisor.is_constant() || divisor.value == default_value_of(divisor.type);
}

Flags flags_of(std::span<const Expression> expressions, const Flags& columns) {
  Flags flags;
  for (const Expression& expression : expressions) flags.push_back(is_nullable(expression, columns));
  return flags;
}

Flags of_scan(const ScanStep& scan) {
  Flags flags;
  const std::vector<ColumnRules>& rules = scan.relation->rules;
  for (const size_t column : scan.columns) flags.push_back(column >= rules.size() || !rules[column].not_null);
  return flags;
}

Flags of_values(const ValuesStep& values, size_t width) {
  Flags flags(width);
  for (size_t i = 0; i < values.cells.size(); ++i)
    flags[i % width] = flags[i % width] || values.cells[i].is_null();
  return flags;
}

Flags of_groups(const GroupStep& group, const Flags& input) {
  Flags flags = flags_of(group.keys, input);
  for (const StatefulExpression& call : group.aggregates)
    flags.push_back(!call.function.result.is_state() || has_nullable_argument(call, input));
  return flags;
}

Flags of_join(const Plan& plan, Flags left) {
  const JoinStep::Kind kind = plan.as<JoinStep>()->kind;
  if (kind == JoinStep::Kind::kFull) return {};
  if (kind == JoinStep::Kind::kInner)
    std::ranges::copy(nullable_fields(plan.inputs[1]), std::back_inserter(left));
  return left;
}

// Those that it leaves out are nullable.
Flags leading_flags(const Plan& plan) {
  if (const auto* scan = plan.as<ScanStep>()) return of_scan(*scan);
  if (const auto* values = plan.as<ValuesStep>()) return of_values(*values, plan.fields.size());
  if (plan.as<SeriesStep>() != nullptr) return {false};
  if (plan.inputs.empty() || plan.as<FillStep>() != nullptr) return {};
  Flags flags = nullable_fields(plan.inputs[0]);
  if (const auto* projection = plan.as<ProjectStep>()) return flags_of(projection->expressions, flags);
  if (const auto* group = plan.as<GroupStep>()) return of_groups(*group, flags);
  if (plan.as<JoinStep>() != nullptr) return of_join(plan, std::move(flags));
  for (const Plan& other : std::span(plan.inputs).subspan(1)) {
    const Flags more = nullable_fields(other);
    for (size_t i = 0; i < flags.size(); ++i) flags[i] = flags[i] || more[i];
  }
  return flags;
}

Expression or_else(Expression value, const Value& otherwise) {
  const Type type = value_type(value.type);
  const Span span = value.span;
  return Expression::of(Expression::Kind::kCoalesce, type,
                        list_of(cast_to(std::move(value), type), Expression::constant(otherwise)), span);
}

}  // namespace

std::vector<bool> nullable_fields(const Plan& plan) {
  Flags flags = leading_flags(plan);
  flags.resize(plan.fields.size(), true);
  return flags;
}

bool is_nullable(const Expression& expression, const Flags& columns) {
  using enum Expression::Kind;
  const auto nullable = [&](const Expression& part) { return is_nullable(part, columns); };
  const std::vector<Expression>& parts = expression.arguments;
  switch (expression.kind) {
    case kColumn: return expression.index >= columns.size() || columns[expression.index];
    case kConstant: return expression.value.is_null();
    case kIsNull:
    case kOperand:
    case kParameter: return false;
    case kCoalesce: return std::ranges::all_of(parts, nullable);
    case kCase:
      for (size_t i = 1; i < parts.size(); i += 2) {
        if (nullable(parts[i])) return true;
      }
      return nullable(parts.back());
    case kCall:
      if (expression.name == "assumenotnull" || expression.name == "array") return false;
      return makes_null(expression) || std::ranges::any_of(parts, nullable);
    case kAnd:
    case kOr:
    case kWith: return std::ranges::any_of(parts, nullable);
    default: return true;
  }
}

Expression or_default(Expression value) {
  const Value otherwise = default_value_of(value.type);
  return otherwise.is_null() ? value : or_else(std::move(value), otherwise);
}

bool has_nullable_argument(const StatefulExpression& call, const Flags& columns) {
  return std::ranges::any_of(call.arguments,
                             [&](const Expression& argument) { return is_nullable(argument, columns); });
}

Expression or_result_of_nothing(Expression value, std::string_view base_name, size_t parameters) {
  if (value.type.is_list() && base_name.starts_with("quantiles")) {
    const std::string_view each =
        value.type.element().is_real() && base_name != "quantilesexact" ? "\"NaN\"" : "0";
    std::string list;
    for (size_t i = 0; i < parameters; ++i) list += concat(i == 0 ? "" : ",", each);
    const Value otherwise =
        cast_value(Value::text(concat('[', list, ']')), value.type).value_or(default_value_of(value.type));
    return or_else(std::move(value), otherwise);
  }
  constexpr auto kDividing = std::to_array<std::string_view>(
      {"avg", "mean", "var", "stddev", "covar", "corr", "quantile", "median"});
  const bool divides =
      std::ranges::any_of(kDividing, [&](std::string_view start) { return base_name.starts_with(start); });
  if (!divides || !value.type.is_real()) return or_default(std::move(value));
  const Value nan = Value::real(std::numeric_limits<double>::quiet_NaN(), value.type.id());
  return or_else(std::move(value), nan);
}

}  // namespace freshet
