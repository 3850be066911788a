// What the parts of binding share: aggregate_bind.cpp has the table of names, aggregate_bind_keyed.cpp the
// aggregates that order their rows, aggregate_bind_window.cpp the functions without a frame, and
// aggregate_combinators.cpp the suffixes of names.
#pragma once

#include "function/aggregate_keyed.h"

namespace freshet {

// These three know only names without suffixes.
Result<StatefulFunction> bind_base(const StatefulCall& call);
bool is_base_aggregate(std::string_view name);
// Whether two aggregates make the same of the same rows, up to the last step.
bool keep_same_states(std::string_view a, std::string_view b);

// Any name, in a window if the call says so.
Result<StatefulFunction> bind_combined(const StatefulCall& call);
// rollup() of an AggregateFunction.
Result<StatefulFunction> bind_state_rollup(const StatefulCall& call);

Error wrong_type(const StatefulCall& call, std::string_view wanted, const Argument& argument);

// Other than NULL.
inline bool is_constant(const Argument& argument) {
  return argument.constant != nullptr && !argument.constant->is_null();
}

// The type in which an argument is taken as a number.
Result<Type> number_type(const StatefulCall& call, size_t index);

// The type in which a state holds a value that it gives back.
Type held_type(const Type& type);

Result<int64_t> integer_constant(const StatefulCall& call, size_t index, std::string_view what,
                                 int64_t least);

// first, last and their relatives.
struct Extreme {
  bool greatest = false;
  bool latest = false;  // of the rows that tie
  bool skips_nulls = false;
};

Result<StatefulFunction> bind_extreme(const StatefulCall& call, Extreme extreme);
// nth_value with IGNORE NULLS or FROM LAST.
Result<StatefulFunction> bind_nth(const StatefulCall& call, uint64_t offset);
Result<StatefulFunction> bind_quantile(const StatefulCall& call, Summary::Kind kind);
// A quantile whose levels are parameters.
Result<StatefulFunction> bind_levels(const StatefulCall& call, Summary::Kind kind);
Result<StatefulFunction> bind_top(const StatefulCall& call);
Result<StatefulFunction> bind_mode(const StatefulCall& call);
Result<StatefulFunction> bind_string_agg(const StatefulCall& call);
// An array of the values that come first in such an order, and of at most as many as its parameter says.
enum class Leading : uint8_t { kEarliest, kLatest, kGreatest, kGreatestDistinct };
Result<StatefulFunction> bind_leading(const StatefulCall& call, Leading order);
Result<StatefulFunction> bind_collect_set(const StatefulCall& call);
// Its argument is a list of the one value, so that it joins lists as string_agg joins texts.
Result<StatefulFunction> bind_array_agg(const StatefulCall& call, bool always_distinct);
Result<StatefulFunction> bind_distinct_count(const StatefulCall& call);
Result<StatefulFunction> bind_distinct_sketch(const StatefulCall& call, uint64_t most_exact);

Result<StatefulFunction> bind_ranking(const StatefulCall& call, Ranking ranking);
// percent_rank, cume_dist and ntile.
Result<StatefulFunction> bind_distribution(const StatefulCall& call, WindowRole role);
Result<StatefulFunction> bind_lag(const StatefulCall& call, WindowRole role);
// avg(x, kind, parameter[, volume]).
Result<StatefulFunction> bind_moving_average(const StatefulCall& call);

// A min or max that retracts.
AggregatePointer make_retracting_extreme(const Type& type, bool greatest);

}  // namespace freshet
