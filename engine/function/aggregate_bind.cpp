// The names of the functions with state, the checks on their clauses, and the binding of plain aggregates.
#include <algorithm>
#include <array>

#include "function/aggregate_binding.h"
#include "function/aggregate_combinators.h"
#include "function/aggregate_decimal.h"
#include "function/cast.h"
#include "function/state_types.h"

namespace freshet {
namespace {

using Bound = Result<StatefulFunction>;

// An aggregate of the call's leading arguments.
StatefulFunction framed(AggregatePointer aggregate, std::vector<Type> parameters, Type result) {
  StatefulFunction bound;
  for (size_t i = 0; i < parameters.size(); ++i) bound.inputs.push_back(i);
  bound.parameters = std::move(parameters);
  bound.result = std::move(result);
  bound.aggregate = aggregate.get();
  bound.function = std::move(aggregate);
  return bound;
}

Bound bind_count(const StatefulCall& call) {
  if (call.arguments.empty() && call.filtered) {
    StatefulFunction bound = framed(make_value_count(call.moving_frame), {TypeId::kInt64}, TypeId::kInt64);
    bound.inputs = {StatefulFunction::kZeroInput};
    return bound;
  }
  if (call.arguments.empty()) return framed(make_row_count(call.moving_frame), {}, TypeId::kInt64);
  if (call.distinct && call.in_window) return bind_distinct_count(call);
  return framed(make_value_count(call.moving_frame), {call.arguments[0].type}, TypeId::kInt64);
}

Bound bind_pair_count(const StatefulCall& call) {
  TRY_ASSIGN(const Type y, number_type(call, 0));
  TRY_ASSIGN(const Type x, number_type(call, 1));
  return framed(make_value_count(call.moving_frame), {y, x}, TypeId::kInt64);
}

Bound bind_bitwise(const StatefulCall& call, Bitwise operation) {
  const Argument& argument = call.arguments[0];
  if (!is_open(argument) && !argument.type.is_integer() && !argument.type.is_uint64())
    return wrong_type(call, "an integer", argument);
  const Type type = is_open(argument) ? TypeId::kInt64 : argument.type;
  return framed(make_bitwise(operation, type, call.moving_frame), {type}, type);
}

Bound bind_total(const StatefulCall& call, Total total) {
  if (const Type& given = call.arguments[0].type; given.id() == TypeId::kInterval)
    return framed(make_total(total, given, call.moving_frame), {given}, given);
  if (const Type& given = call.arguments[0].type;
      given.is_decimal() && (total == Total::kSum || !given.is_uint64()))
    return framed(make_decimal_total(total, given, call.moving_frame), {given},
                  decimal_total_type(total, given));
  TRY_ASSIGN(const Type type, number_type(call, 0));
  const TypeId result = total == Total::kSum && type.is_integer() ? TypeId::kInt64 : TypeId::kFloat64;
  return framed(make_total(total, type, call.moving_frame), {type}, result);
}

Bound bind_quantifier(const StatefulCall& call, Quantifier quantifier) {
  const Argument& argument = call.arguments[0];
  if (!is_open(argument) && argument.type.id() != TypeId::kBoolean)
    return wrong_type(call, "a BOOLEAN", argument);
  return framed(make_quantifier(quantifier, call.moving_frame), {TypeId::kBoolean}, TypeId::kBoolean);
}

Bound bind_statistic(const StatefulCall& call, Statistic statistic) {
  for (size_t i = 0; i < call.arguments.size(); ++i) TRY(number_type(call, i));
  return framed(make_statistic(statistic, call.moving_frame),
                std::vector<Type>(call.arguments.size(), TypeId::kFloat64), TypeId::kFloat64);
}

StatefulFunction giving_state(const StatefulCall& call, StateKind kind, std::vector<Type> parameters) {
  auto [aggregate, retracting] = make_state_aggregates(kind, parameters[0].is_state(), call.moving_frame);
  StatefulFunction bound = framed(std::move(aggregate), std::move(parameters), state_type(kind));
  if (!call.in_window) bound.retracting = std::move(retracting);
  return bound;
}

Bound bind_state(const StatefulCall& call, StateKind kind) {
  for (size_t i = 0; i < call.arguments.size(); ++i) TRY(number_type(call, i));
  return giving_state(call, call.arguments.size() == 2 ? StateKind::kStats2D : kind,
                      std::vector<Type>(call.arguments.size(), TypeId::kFloat64));
}

Bound bind_rollup(const StatefulCall& call) {
  const Argument& part = call.arguments[0];
  if (!part.type.is_state())
    return wrong_type(call, "a result of stats_agg() or percentile_agg(), or an AggregateFunction", part);
  if (is_aggregate_function(part.type)) return bind_state_rollup(call);
  return giving_state(call, state_kind(part.type), {part.type});
}

Bound bind_pick(const StatefulCall& call, Pick::Rule rule) {
  Pick pick{rule, call.ignore_nulls || rule == Pick::kLeast || rule == Pick::kGreatest};
  if (call.arguments.size() > 1) {
    TRY_ASSIGN(const int64_t position, integer_constant(call, 1, "position", 1));
    pick.offset = static_cast<uint64_t>(position - 1);
    if (call.ignore_nulls || call.from_last) return bind_nth(call, pick.offset);
  }
  const Type type = held_type(call.arguments[0].type);
  StatefulFunction bound = framed(make_pick(pick, type, call.moving_frame), {type}, type);
  const bool extreme = rule == Pick::kLeast || rule == Pick::kGreatest;
  bound.handles_distinct = extreme;
  bound.follows_window_order = !extreme;
  if (extreme && !call.in_window) bound.retracting = make_retracting_extreme(type, rule == Pick::kGreatest);
  return bound;
}

// avg(x), or the moving average avg(x, kind, parameter[, volume]).
Bound bind_average(const StatefulCall& call) {
  if (call.arguments.size() == 1) return bind_total(call, Total::kMean);
  if (call.arguments.size() == 2) return fail(ErrorCode::kInvalid, "avg() takes 1, 3 or 4 arguments, not 2");
  return bind_moving_average(call);
}

enum Usage : uint8_t {
  kAnywhere = 0,
  kWindowOnly = 1,
  kNullOption = 2,
  kWindowWithNullOption = kWindowOnly | kNullOption,
  // The values come from WITHIN GROUP, which counts as an argument.
  kOrderedSet = 4,
  kParametric = 8,
  // Its last argument is a constant, which may be written as a parameter.
  kLastAsParameter = 16,
};

struct Entry {
  std::string_view name;
  uint8_t fewest_arguments;
  uint8_t most_arguments;
  Usage usage;
  Bound (*bind)(const StatefulCall&);
  Preparation preparation = Preparation::kNone;
};

template <auto kBind, auto kVariant>
Bound with(const StatefulCall& call) {
  return kBind(call, kVariant);
}

constexpr Extreme kFirst{};
constexpr Extreme kLast{.greatest = true, .latest = true};
constexpr Extreme kFirstValue{.skips_nulls = true};
constexpr Extreme kLastValue{.greatest = true, .latest = true, .skips_nulls = true};
constexpr Extreme kValueAtGreatest{.greatest = true, .skips_nulls = true};

constexpr uint8_t kMostDistinctArguments = 32;
// Up to how many values a sketch counts exactly.
constexpr uint64_t kFewExact = 512;
constexpr uint64_t kManyExact = 10'000;

template <Summary::Kind kKind>
constexpr Entry by_levels(std::string_view name, Usage usage = kParametric, uint8_t most_arguments = 1) {
  return {name, 1, most_arguments, usage, with<bind_levels, kKind>, Preparation::kNullIfNan};
}

constexpr auto kEntries = std::to_array<Entry>({
    {"count", 0, 1, kAnywhere, bind_count},
    {"sum", 1, 1, kAnywhere, with<bind_total, Total::kSum>},
    {"ksum", 1, 1, kAnywhere, with<bind_total, Total::kSum>},
    {"nsum", 1, 1, kAnywhere, with<bind_total, Total::kSum>},
    {"avg", 1, 4, kAnywhere, bind_average},
    {"mean", 1, 1, kAnywhere, with<bind_total, Total::kMean>},
    {"min", 1, 1, kAnywhere, with<bind_pick, Pick::kLeast>},
    {"max", 1, 1, kAnywhere, with<bind_pick, Pick::kGreatest>},
    {"bool_and", 1, 1, kAnywhere, with<bind_quantifier, Quantifier::kAll>},
    {"every", 1, 1, kAnywhere, with<bind_quantifier, Quantifier::kAll>},
    {"bool_or", 1, 1, kAnywhere, with<bind_quantifier, Quantifier::kAny>},
    {"var_pop", 1, 1, kAnywhere, with<bind_statistic, Statistic::kVariancePop>},
    {"var_samp", 1, 1, kAnywhere, with<bind_statistic, Statistic::kVarianceSamp>},
    {"variance", 1, 1, kAnywhere, with<bind_statistic, Statistic::kVarianceSamp>},
    {"stddev_pop", 1, 1, kAnywhere, with<bind_statistic, Statistic::kDeviationPop>},
    {"stddev_samp", 1, 1, kAnywhere, with<bind_statistic, Statistic::kDeviationSamp>},
    {"stddev", 1, 1, kAnywhere, with<bind_statistic, Statistic::kDeviationSamp>},
    {"covar_pop", 2, 2, kAnywhere, with<bind_statistic, Statistic::kCovariancePop>},
    {"covar_samp", 2, 2, kAnywhere, with<bind_statistic, Statistic::kCovarianceSamp>},
    {"corr", 2, 2, kAnywhere, with<bind_statistic, Statistic::kCorrelation>},
    {"regr_count", 2, 2, kAnywhere, bind_pair_count},
    {"regr_slope", 2, 2, kAnywhere, with<bind_statistic, Statistic::kSlope>},
    {"regr_intercept", 2, 2, kAnywhere, with<bind_statistic, Statistic::kIntercept>},
    {"regr_r2", 2, 2, kAnywhere, with<bind_statistic, Statistic::kDetermination>},
    {"regr_avgx", 2, 2, kAnywhere, with<bind_statistic, Statistic::kMeanOfX>},
    {"regr_avgy", 2, 2, kAnywhere, with<bind_statistic, Statistic::kMeanOfY>},
    {"regr_sxx", 2, 2, kAnywhere, with<bind_statistic, Statistic::kSquaresOfX>},
    {"regr_syy", 2, 2, kAnywhere, with<bind_statistic, Statistic::kSquaresOfY>},
    {"regr_sxy", 2, 2, kAnywhere, with<bind_statistic, Statistic::kProducts>},
    {"count_if", 1, 1, kAnywhere, bind_count, Preparation::kNullIfFalse},
    {"bit_and", 1, 1, kAnywhere, with<bind_bitwise, Bitwise::kAnd>},
    {"bit_or", 1, 1, kAnywhere, with<bind_bitwise, Bitwise::kOr>},
    {"bit_xor", 1, 1, kAnywhere, with<bind_bitwise, Bitwise::kXor>},
    {"first", 1, 2, kNullOption, with<bind_extreme, kFirst>},
    {"last", 1, 2, kNullOption, with<bind_extreme, kLast>},
    {"first_not_null", 1, 2, kAnywhere, with<bind_extreme, kFirstValue>},
    {"last_not_null", 1, 2, kAnywhere, with<bind_extreme, kLastValue>},
    {"any_value", 1, 1, kAnywhere, with<bind_extreme, kFirstValue>},
    {"arg_min", 2, 2, kAnywhere, with<bind_extreme, kFirstValue>},
    {"argmin", 2, 2, kAnywhere, with<bind_extreme, kFirstValue>},
    {"min_by", 2, 2, kAnywhere, with<bind_extreme, kFirstValue>},
    {"arg_max", 2, 2, kAnywhere, with<bind_extreme, kValueAtGreatest>},
    {"argmax", 2, 2, kAnywhere, with<bind_extreme, kValueAtGreatest>},
    {"max_by", 2, 2, kAnywhere, with<bind_extreme, kValueAtGreatest>},
    {"median", 1, 1, kAnywhere, with<bind_quantile, Summary::kContinuous>},
    {"quantile_cont", 2, 2, kLastAsParameter, with<bind_quantile, Summary::kContinuous>},
    {"quantile_disc", 2, 2, kLastAsParameter, with<bind_quantile, Summary::kDiscrete>},
    {"percentile_cont", 2, 2, kOrderedSet, with<bind_quantile, Summary::kContinuous>},
    {"percentile_disc", 2, 2, kOrderedSet, with<bind_quantile, Summary::kDiscrete>},
    {"approx_quantile", 2, 2, kLastAsParameter, with<bind_quantile, Summary::kApproximate>},
    {"approx_percentile", 2, 2, kLastAsParameter, with<bind_quantile, Summary::kApproximate>},
    {"approx_count_distinct", 1, 1, kAnywhere, with<bind_distinct_sketch, kFewExact>},
    {"stats_agg", 1, 2, kAnywhere, with<bind_state, StateKind::kStats1D>},
    {"percentile_agg", 1, 1, kAnywhere, with<bind_state, StateKind::kSketch>},
    {"rollup", 1, 1, kAnywhere, bind_rollup},
    {"rolling", 1, 1, kAnywhere, bind_rollup},
    {"mode", 1, 1, kOrderedSet, bind_mode},
    {"array_agg", 1, 1, kAnywhere, with<bind_array_agg, false>, Preparation::kList},
    {"list", 1, 1, kAnywhere, with<bind_array_agg, false>, Preparation::kList},
    {"string_agg", 1, 2, kLastAsParameter, bind_string_agg},
    // ClickHouse
    {"sumkahan", 1, 1, kAnywhere, with<bind_total, Total::kSum>},
    {"varpop", 1, 1, kAnywhere, with<bind_statistic, Statistic::kVariancePop>},
    {"varsamp", 1, 1, kAnywhere, with<bind_statistic, Statistic::kVarianceSamp>},
    {"stddevpop", 1, 1, kAnywhere, with<bind_statistic, Statistic::kDeviationPop>},
    {"stddevsamp", 1, 1, kAnywhere, with<bind_statistic, Statistic::kDeviationSamp>},
    {"covarpop", 2, 2, kAnywhere, with<bind_statistic, Statistic::kCovariancePop>},
    {"covarsamp", 2, 2, kAnywhere, with<bind_statistic, Statistic::kCovarianceSamp>},
    {"groupbitand", 1, 1, kAnywhere, with<bind_bitwise, Bitwise::kAnd>},
    {"groupbitor", 1, 1, kAnywhere, with<bind_bitwise, Bitwise::kOr>},
    {"groupbitxor", 1, 1, kAnywhere, with<bind_bitwise, Bitwise::kXor>},
    {"any", 1, 1, kAnywhere, with<bind_extreme, kFirstValue>},
    {"anylast", 1, 1, kAnywhere, with<bind_extreme, kLastValue>},
    {"uniqexact", 1, kMostDistinctArguments, kAnywhere, bind_distinct_count},
    {"uniq", 1, kMostDistinctArguments, kAnywhere, with<bind_distinct_sketch, kFewExact>},
    {"uniqcombined", 1, kMostDistinctArguments, kAnywhere, with<bind_distinct_sketch, kFewExact>},
    {"uniqcombined64", 1, kMostDistinctArguments, kAnywhere, with<bind_distinct_sketch, kFewExact>},
    {"uniqhll12", 1, kMostDistinctArguments, kAnywhere, with<bind_distinct_sketch, kFewExact>},
    // With two arguments it is quantile_disc.
    by_levels<Summary::kContinuous>("quantile", kParametric, 2),
    by_levels<Summary::kContinuous>("quantiles"),
    by_levels<Summary::kContinuous>("quantileexactinclusive"),
    by_levels<Summary::kContinuous>("quantilesexactinclusive"),
    by_levels<Summary::kFloor>("quantileexact"),
    by_levels<Summary::kFloor>("quantilesexact"),
    by_levels<Summary::kFloor>("medianexact", kAnywhere),
    by_levels<Summary::kApproximate>("quantiletdigest"),
    by_levels<Summary::kApproximate>("quantilestdigest"),
    by_levels<Summary::kApproximate>("mediantdigest", kAnywhere),
    by_levels<Summary::kApproximate>("quantiletiming"),
    by_levels<Summary::kApproximate>("quantilestiming"),
    by_levels<Summary::kApproximate>("mediantiming", kAnywhere),
    {"grouparray", 1, 1, kParametric, with<bind_array_agg, false>, Preparation::kListUnlessNull},
    {"groupuniqarray", 1, 1, kParametric, with<bind_array_agg, true>, Preparation::kListUnlessNull},
    {"topk", 1, 1, kParametric, bind_top},
    {"collect_list", 1, 1, kAnywhere, with<bind_array_agg, false>, Preparation::kList},
    {"collect_set", 1, 1, kAnywhere, bind_collect_set, Preparation::kList},
    {"count_distinct", 1, 1, kAnywhere, with<bind_distinct_sketch, kFewExact>},
    {"earliest_values", 1, 1, kParametric, with<bind_leading, Leading::kEarliest>, Preparation::kList},
    {"latest_values", 1, 1, kParametric, with<bind_leading, Leading::kLatest>, Preparation::kList},
    {"greatest_values", 1, 1, kParametric, with<bind_leading, Leading::kGreatest>,
     Preparation::kListUnlessNull},
    {"greatest_distinct_values", 1, 1, kParametric, with<bind_leading, Leading::kGreatestDistinct>,
     Preparation::kListUnlessNull},
    // LynxDB
    {"dc", 1, 1, kAnywhere, with<bind_distinct_sketch, kManyExact>},
    // Windows
    {"first_value", 1, 1, kWindowWithNullOption, with<bind_pick, Pick::kFromFirst>},
    {"last_value", 1, 1, kWindowWithNullOption, with<bind_pick, Pick::kLast>},
    {"nth_value", 2, 2, kWindowWithNullOption, with<bind_pick, Pick::kFromFirst>},
    {"lag", 1, 3, kWindowWithNullOption, with<bind_lag, WindowRole::kLag>},
    {"lead", 1, 3, kWindowWithNullOption, with<bind_lag, WindowRole::kLead>},
    {"row_number", 0, 0, kWindowOnly, with<bind_ranking, Ranking::kRowNumber>},
    {"rank", 0, 0, kWindowOnly, with<bind_ranking, Ranking::kRank>},
    {"dense_rank", 0, 0, kWindowOnly, with<bind_ranking, Ranking::kDenseRank>},
    {"percent_rank", 0, 0, kWindowOnly, with<bind_distribution, WindowRole::kPercentRank>},
    {"cume_dist", 0, 0, kWindowOnly, with<bind_distribution, WindowRole::kCumeDist>},
    {"ntile", 1, 1, kWindowOnly, with<bind_distribution, WindowRole::kNtile>},
});

const Entry* find_entry(std::string_view name) {
  for (const Entry& entry : kEntries) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

Error wrong_count(const Entry& entry, size_t count) {
  std::string range = concat(entry.fewest_arguments);
  if (entry.most_arguments != entry.fewest_arguments) range += concat(" to ", entry.most_arguments);
  return fail(ErrorCode::kInvalid, entry.name, "() takes ", range, range == "1" ? " argument" : " arguments",
              ", not ", count);
}

Status check_clauses(const Entry& entry, const StatefulCall& call) {
  if (call.ignore_nulls && (entry.usage & kNullOption) == 0) {
    return fail(ErrorCode::kInvalid, call.name, "() does not take IGNORE NULLS")
        .with_hint("only first, last, first_value, last_value, nth_value, lag and lead do");
  }
  if (call.from_last && call.name != "nth_value")
    return fail(ErrorCode::kInvalid, "only nth_value() takes FROM LAST");
  if (!call.order.empty() && (entry.usage & kWindowOnly) != 0)
    return fail(ErrorCode::kInvalid, call.name, "() takes its order from its window, not from its call");
  const bool ordered_set = (entry.usage & kOrderedSet) != 0;
  if (call.within_group && !ordered_set) {
    return fail(ErrorCode::kInvalid, call.name, "() does not take WITHIN GROUP")
        .with_hint("only percentile_cont, percentile_disc and mode do");
  }
  const size_t count = call.arguments.size();
  const bool well_formed = call.within_group ? call.order.size() == 1 && count + 1 == entry.most_arguments
                                             : call.name == "mode" && count == 1;
  if (ordered_set && !well_formed) {
    return fail(ErrorCode::kInvalid, call.name, "() is written ", call.name,
                call.name == "mode" ? "()" : "(fraction)", " WITHIN GROUP (ORDER BY value)");
  }
  if (!ordered_set && (count < entry.fewest_arguments || count > entry.most_arguments))
    return wrong_count(entry, count);
  return {};
}

Bound bind_with_last_argument(const StatefulCall& call) {
  std::vector<Argument> arguments(call.arguments.begin(), call.arguments.end());
  arguments.insert(arguments.end(), call.parameters.begin(), call.parameters.end());
  StatefulCall plain = call;
  plain.arguments = arguments;
  plain.parameters = {};
  TRY_ASSIGN(StatefulFunction bound, bind_base(plain));
  for (size_t& source : bound.inputs) {
    if (source < call.arguments.size() || source >= StatefulFunction::kTimeInput) continue;
    if (source < arguments.size())
      return fail(ErrorCode::kInvalid, call.name, "() takes its values as an argument, not as a parameter");
    source -= call.parameters.size();
  }
  return bound;
}

}  // namespace

Result<StatefulFunction> bind_base(const StatefulCall& call) {
  const Entry* entry = find_entry(call.name);
  if (entry == nullptr) {
    return fail(ErrorCode::kNotFound, "unknown aggregate or window function ", excerpt(call.name))
        .with_hint(did_you_mean(call.name, window_function_names()));
  }
  if (!call.parameters.empty() && (entry->usage & kParametric) == 0) {
    if ((entry->usage & kLastAsParameter) != 0) return bind_with_last_argument(call);
    return fail(ErrorCode::kInvalid, call.name, "() takes no parameters");
  }
  TRY(check_clauses(*entry, call));
  return entry->bind(call);
}

bool is_base_aggregate(std::string_view name) {
  const Entry* entry = find_entry(name);
  return entry != nullptr && (entry->usage & kWindowOnly) == 0;
}

bool keep_same_states(std::string_view a, std::string_view b) {
  return find_entry(a)->bind == find_entry(b)->bind;
}

Preparation preparation_of(std::string_view base_name) {
  const Entry* entry = find_entry(base_name);
  return entry != nullptr ? entry->preparation : Preparation::kNone;
}

Error wrong_type(const StatefulCall& call, std::string_view wanted, const Argument& argument) {
  return fail(ErrorCode::kInvalid, call.name, "() takes ", wanted, ", not ", argument.type.name());
}

Result<Type> number_type(const StatefulCall& call, size_t index) {
  const Argument& argument = call.arguments[index];
  if (is_open(argument) || argument.type.is_decimal() || argument.type.is_dynamic())
    return Type(TypeId::kFloat64);
  if (!argument.type.is_numeric()) return wrong_type(call, "a number", argument);
  return argument.type;
}

Type held_type(const Type& type) {
  return type.is_text() || type.id() == TypeId::kNull ? Type(TypeId::kText) : type;
}

Result<int64_t> integer_constant(const StatefulCall& call, size_t index, std::string_view what,
                                 int64_t least) {
  const Argument& argument = call.arguments[index];
  if (!is_constant(argument) || !(argument.untyped || argument.type.is_integer())) {
    return fail(ErrorCode::kInvalid, "the ", what, " of ", call.name, "() must be a constant integer");
  }
  TRY_ASSIGN(const Value value, cast_value(*argument.constant, TypeId::kInt64));
  if (value.as_integer() < least) {
    return fail(ErrorCode::kInvalid, "the ", what, " of ", call.name, "() must be at least ", least, ", not ",
                value.as_integer());
  }
  return value.as_integer();
}

Result<StatefulFunction> bind_window_function(const StatefulCall& call) {
  StatefulCall over = call;
  over.in_window = true;
  return bind_combined(over);
}

Result<StatefulFunction> bind_aggregate(const StatefulCall& call) {
  TRY_ASSIGN(StatefulFunction bound, bind_combined(call));
  if (is_aggregate(call.name) && bound.role == WindowRole::kFramed) return bound;
  return fail(ErrorCode::kInvalid, call.name, "()", is_aggregate(call.name) ? " with these arguments" : "",
              " is a window function, and needs an OVER clause");
}

bool is_aggregate(std::string_view name) { return split_aggregate_name(name).has_value(); }

std::vector<std::string_view> window_function_names() {
  std::vector<std::string_view> names(kEntries.size());
  std::ranges::transform(kEntries, names.begin(), &Entry::name);
  return names;
}

}  // namespace freshet
