#include "plan/expressions/conditionals.h"

#include "column/compare.h"
#include "time/arithmetic.h"
#include "time/parse.h"

namespace freshet {
namespace {

using Kind = Expression::Kind;

// Up to this many candidates, comparing with each beats searching.
constexpr size_t kLongestComparedList = 12;

// An operand that several comparisons use. Copying any but a leaf would make nested uses grow exponentially.
class SharedOperand {
 public:
  explicit SharedOperand(Expression operand) : operand_(std::move(operand)) {}

  Result<Expression> compared(BindContext& context, std::string_view op, Expression other) const {
    const Span span = other.span;
    return call_scalar(context, op, list_of(use(), std::move(other)), span);
  }

  Result<Expression> around(Result<Expression> body) && {
    if (!body || is_leaf()) return body;
    const Type type = body->type;
    const Span span = body->span;
    return Expression::of(Kind::kWith, type, list_of(std::move(operand_), std::move(*body)), span);
  }

 private:
  bool is_leaf() const { return operand_.arguments.empty() && operand_.volatility != Volatility::kVolatile; }
  Expression use() const {
    return is_leaf() ? operand_ : Expression::of(Kind::kOperand, operand_.type, {}, operand_.span);
  }

  Expression operand_;
};

Result<Expression> negated_if(BindContext& context, bool negated, Expression test) {
  if (!negated) return test;
  const Span span = test.span;
  return call_scalar(context, "not", list_of(std::move(test)), span);
}

Result<Expression> make_membership(BindContext& context, std::vector<Expression> arguments, Span span) {
  TRY(unify(context, arguments, "IN", span));
  std::vector<Value> values;
  std::string name = "in";  // the candidates are part of the kernel's identity
  for (size_t i = 1; i < arguments.size(); ++i) {
    TRY_ASSIGN(const Value value, constant_value(context, arguments[i], "IN"));
    std::string text;
    if (!value.is_null()) append_text(text, value.vector(), 0);
    name += concat(' ', value.is_null() ? "NULL" : quote(text, '\''));
    values.push_back(value);
  }
  Expression test = Expression::of(Kind::kCall, TypeId::kBoolean, list_of(std::move(arguments[0])), span);
  test.name = std::move(name);
  test.kernel = membership_kernel(std::move(values));
  return folded(context, std::move(test));
}

Status differ(const Call& call) {
  auto* results = call.result.extend<uint8_t>(call.rows);
  TRY_ALLOC(results);
  for (size_t row = 0; row < call.rows; ++row) {
    results[row] = compare(call.arguments[0], row, call.arguments[1], row) != 0 ? 1 : 0;
  }
  return {};
}

// The start and the end of a time that is written only down to its year, its month and so on.
Result<std::array<int64_t, 2>> period_named(std::string_view text) {
  constexpr std::string_view kEarliest = "0001-01-01T00:00:00.000";
  static constexpr auto kLengths =
      std::to_array<std::pair<size_t, std::string_view>>({{4, "1 year"},
                                                          {7, "1 month"},
                                                          {10, "1 day"},
                                                          {13, "1 hour"},
                                                          {16, "1 minute"},
                                                          {19, "1 second"},
                                                          {23, "1 millisecond"}});
  if (text.ends_with('Z')) text.remove_suffix(1);
  for (const auto& [size, unit] : kLengths) {
    if (size != text.size()) continue;
    const Result<int64_t> start = parse_timestamp(concat(text, kEarliest.substr(size)));
    if (!start) break;
    TRY_ASSIGN(const int64_t end, add_interval(*start, *parse_interval(unit)));
    return std::array{*start, end};
  }
  return fail(ErrorCode::kInvalid, excerpt(text),
              " is not a period such as '2026', '2026-01' or '2026-01-31T09'")
      .with_hint("a list needs parentheses; for any other range of time, use >= and <");
}

}  // namespace

Result<Expression> make_logical(BindContext& context, Kind kind, std::vector<Expression> terms, Span span) {
  std::vector<Expression> flat;
  for (Expression& term : terms) {
    if (term.kind == kind) {
      std::ranges::move(term.arguments, std::back_inserter(flat));
    } else {
      TRY_ASSIGN(flat.emplace_back(),
                 as_condition(context, std::move(term), kind == Kind::kAnd ? "AND" : "OR"));
    }
  }
  if (flat.size() == 1) return std::move(flat[0]);
  return folded(context, Expression::of(kind, TypeId::kBoolean, std::move(flat), span));
}

Result<Expression> make_null_test(BindContext& context, Expression operand, bool negated, Span span) {
  Expression test = Expression::of(Kind::kIsNull, TypeId::kBoolean, list_of(std::move(operand)), span);
  return negated_if(context, negated, folded(context, std::move(test)));
}

Result<Expression> make_distinct_test(BindContext& context, std::vector<Expression> arguments, bool negated,
                                      Span span) {
  TRY(unify(context, arguments, "IS DISTINCT FROM", span));
  Expression test = Expression::of(Kind::kCall, TypeId::kBoolean, std::move(arguments), span);
  test.name = "is distinct from";
  test.kernel = differ;
  return negated_if(context, negated, folded(context, std::move(test)));
}

Result<Expression> make_coalesce(BindContext& context, std::vector<Expression> arguments, Span span) {
  if (arguments.empty()) return fail(ErrorCode::kInvalid, "coalesce() needs an argument").at(span);
  TRY_ASSIGN(const Type type, unify(context, arguments, "coalesce()", span));
  return folded(context, Expression::of(Kind::kCoalesce, type, std::move(arguments), span));
}

Result<Expression> make_case(BindContext& context, std::vector<Expression> arguments, Span span) {
  const auto is_result = [&](size_t i) { return i % 2 == 1 || i + 1 == arguments.size(); };
  std::vector<Expression> results;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (is_result(i)) {
      results.push_back(std::move(arguments[i]));
    } else {
      TRY_ASSIGN(arguments[i], as_condition(context, std::move(arguments[i]), "WHEN"));
    }
  }
  TRY_ASSIGN(const Type type, unify(context, results, "CASE", span));
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (is_result(i)) arguments[i] = std::move(results[i / 2]);
  }
  return folded(context, Expression::of(Kind::kCase, type, std::move(arguments), span));
}

Result<Expression> make_simple_case(BindContext& context, std::vector<Expression> arguments, Span span) {
  SharedOperand operand(std::move(arguments[0]));
  arguments.erase(arguments.begin());
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    TRY_ASSIGN(arguments[i], operand.compared(context, "=", std::move(arguments[i])));
  }
  return std::move(operand).around(make_case(context, std::move(arguments), span));
}

Result<Expression> make_in_list(BindContext& context, std::vector<Expression> arguments, Span span) {
  const auto candidates = std::span(arguments).subspan(1);
  // Widening a FLOAT or a BIGINT to DOUBLE would not compare as `=` does.
  const std::optional<Type> common = common_type(describe_arguments(arguments));
  if (candidates.size() > kLongestComparedList && std::ranges::all_of(candidates, &Expression::is_constant) &&
      common && (!common->is_real() || *common == arguments[0].type)) {
    return make_membership(context, std::move(arguments), span);
  }
  SharedOperand operand(std::move(arguments[0]));
  std::vector<Expression> tests;
  for (Expression& candidate : candidates) {
    TRY_ASSIGN(tests.emplace_back(), operand.compared(context, "=", std::move(candidate)));
  }
  return std::move(operand).around(make_logical(context, Kind::kOr, std::move(tests), span));
}

Result<Expression> make_in_period(BindContext& context, std::vector<Expression> arguments, Span span) {
  if (const Type& type = arguments[0].type; !TimeScale::suits(type) && type.id() != TypeId::kDate) {
    return fail(ErrorCode::kInvalid, "IN 'period' needs a timestamp or a date, not ", type.name())
        .at(span)
        .with_hint("a list needs parentheses");
  }
  TRY_ASSIGN(const auto period, located(period_named(arguments[1].value.as_text()), arguments[1].span));
  SharedOperand operand(std::move(arguments[0]));
  std::vector<Expression> tests;
  for (const int64_t end : period) {
    Expression time = Expression::constant(Value::integer(end, TypeId::kTimestamp), span);
    TRY_ASSIGN(Expression test, operand.compared(context, tests.empty() ? ">=" : "<", std::move(time)));
    tests.push_back(std::move(test));
  }
  return std::move(operand).around(make_logical(context, Kind::kAnd, std::move(tests), span));
}

Result<Expression> make_between(BindContext& context, std::vector<Expression> arguments, Span span) {
  SharedOperand operand(std::move(arguments[0]));
  TRY_ASSIGN(Expression low, operand.compared(context, ">=", std::move(arguments[1])));
  TRY_ASSIGN(Expression high, operand.compared(context, "<=", std::move(arguments[2])));
  return std::move(operand).around(
      make_logical(context, Kind::kAnd, list_of(std::move(low), std::move(high)), span));
}

}  // namespace freshet
