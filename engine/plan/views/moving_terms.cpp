#include "plan/views/moving_terms.h"

#include "plan/terms.h"
#include "time/calendar.h"

namespace freshet {
namespace {

using Kind = Expression::Kind;

// Each has its negation beside it, and the comparison with its sides swapped two places away.
constexpr auto kOrderings = std::to_array<std::string_view>({"<", ">=", ">", "<="});

size_t ordering_of(const Expression& term) {
  return static_cast<size_t>(std::ranges::find(kOrderings, term.name) - kOrderings.begin());
}

// Takes NOT inwards as far as the comparisons with the clock.
Expression negation_of(Expression term) {
  if (term.name == "not") return std::move(term.arguments[0]);
  if (const size_t op = ordering_of(term); op < kOrderings.size() && term.reads_clock())
    return operator_call(kOrderings[op ^ 1U], std::move(term.arguments));
  if (term.kind != Kind::kAnd && term.kind != Kind::kOr)
    return operator_call("not", list_of(std::move(term)));
  term.kind = term.kind == Kind::kAnd ? Kind::kOr : Kind::kAnd;
  for (Expression& argument : term.arguments) argument = negation_of(std::move(argument));
  return term;
}

// `now() - ts < interval` becomes `ts > now() - interval`, and likewise with the sides in any order.
Expression without_difference(Expression term) {
  size_t op = ordering_of(term);
  if (op == kOrderings.size()) return term;
  const size_t side = term.arguments[0].is_constant() ? 1 : 0;
  const Expression& difference = term.arguments[side];
  const Expression& length = term.arguments[1 - side];
  const auto is_timestamp = [](const Expression& time) { return time.type.id() == TypeId::kTimestamp; };
  if (difference.name != "-" || !std::ranges::all_of(difference.arguments, is_timestamp) ||
      !length.is_constant() || length.value.is_null())
    return term;
  // Intervals compare with 30 days to a month.
  Interval interval = length.value.as_interval();
  const int64_t days = (int64_t{interval.months} * 30) + interval.days;
  if (!std::in_range<int32_t>(days)) return term;
  interval = {.days = static_cast<int32_t>(days), .micros = interval.micros};
  const size_t clock = difference.arguments[0].reads_clock() ? 0 : 1;
  if (side == clock) op ^= 2U;
  Expression bound =
      operator_call(clock == 0 ? "-" : "+",
                    list_of(difference.arguments[clock], Expression::constant(Value::interval(interval))));
  return operator_call(kOrderings[op], list_of(difference.arguments[1 - clock], std::move(bound)));
}

// `exempt OR term`: an exempt row gets a time that the bound never reaches.
void add_exempting(Conditions& terms, const Expression& exempt, const MovingTerm& term) {
  const Type& type = term.value.type;
  for (const TimeBound& bound : term.bounds) {
    int64_t never = bound.upper ? kMinTimestamp : kMaxTimestamp;
    if (type.id() == TypeId::kDate) never = floor_div(never, kMicrosPerDay);
    Expression time = Expression::of(
        Kind::kCase, type,
        list_of(exempt, Expression::constant(Value::integer(never, type.id())), term.value), term.value.span);
    const std::string op = concat(bound.upper ? "<" : ">", bound.inclusive ? "=" : "");
    terms.push_back(operator_call(op, list_of(std::move(time), bound.value)));
  }
}

Conditions restated(Expression term);

// An OR, of which one branch may read the clock.
Conditions restated_choice(Expression choice) {
  Expression exempt = choice;
  Conditions moving = take_if(exempt.arguments, &Expression::reads_clock);
  if (moving.size() != 1) return list_of(std::move(choice));
  if (exempt.arguments.size() == 1) exempt = Expression(std::move(exempt.arguments[0]));
  Conditions terms;
  for (Expression& term : restated(std::move(moving[0]))) {
    if (const std::optional<MovingTerm> moves = as_moving_term(term)) {
      add_exempting(terms, exempt, *moves);
    } else {
      terms.push_back(
          Expression::of(Kind::kOr, TypeId::kBoolean, list_of(exempt, std::move(term)), choice.span));
    }
  }
  return terms;
}

void put_operand(Expression& body, const Expression& operand) {
  if (body.kind == Kind::kOperand) {
    body = operand;
    return;
  }
  for (Expression& argument :
       std::span(body.arguments).first(body.kind == Kind::kWith ? 1 : body.arguments.size()))
    put_operand(argument, operand);
}

// The comparisons of a BETWEEN, each with its own copy of the time.
void unshare_time(Expression& term) {
  if (term.kind != Kind::kWith || term.arguments[1].kind != Kind::kAnd ||
      term.arguments[0].type.layout() == Layout::kByte)
    return;
  put_operand(term.arguments[1], term.arguments[0]);
  term = Expression(std::move(term.arguments[1]));
}

Conditions restated(Expression term) {
  if (!term.reads_clock()) return list_of(std::move(term));
  if (term.name == "not") term = negation_of(std::move(term.arguments[0]));
  unshare_time(term);
  if (term.kind == Kind::kOr) return restated_choice(std::move(term));
  if (term.kind != Kind::kAnd) return list_of(without_difference(std::move(term)));
  Conditions terms;
  for (Expression& argument : term.arguments) add_all(terms, restated(std::move(argument)));
  return terms;
}

}  // namespace

std::optional<MovingTerm> as_moving_term(const Expression& condition) {
  const std::string& op = condition.name;
  if (op != "=" && !is_inequality(op)) return std::nullopt;
  const bool bound_first = condition.arguments[0].reads_clock();
  const Expression& value = condition.arguments[bound_first ? 1 : 0];
  const Expression& bound = condition.arguments[bound_first ? 0 : 1];
  const bool is_time = value.type.id() == TypeId::kTimestamp || value.type.id() == TypeId::kDate;
  if (!is_time || bound.type != value.type || !bound.reads_clock() || !bound.is_uniform() ||
      value.reads_clock())
    return std::nullopt;
  MovingTerm term{value, {}};
  for (const bool upper : {false, true}) {
    if (op == "=" || upper == ((op[0] == '<') != bound_first))
      term.bounds.push_back({bound, upper, op.back() == '='});
  }
  return term;
}

void restate_moving_terms(Plan& plan) {
  for (Plan& input : plan.inputs) restate_moving_terms(input);
  if (auto* filter = plan.as<FilterStep>()) {
    filter->condition = all_of_terms(restated(std::move(filter->condition)));
  } else if (auto* join = plan.as<JoinStep>(); join != nullptr && join->residual) {
    join->residual = all_of_terms(restated(std::move(*join->residual)));
  }
}

}  // namespace freshet
