// The function objects that binding chooses from. No type here is SYMBOL.
#pragma once

#include "function/aggregate.h"

namespace freshet {

using AggregatePointer = std::shared_ptr<const Aggregate>;
using WindowFunctionPointer = std::shared_ptr<const WindowFunction>;

AggregatePointer make_row_count(bool moving_frame);
AggregatePointer make_value_count(bool moving_frame);

enum class Total : uint8_t { kSum, kMean };
AggregatePointer make_total(Total total, const Type& number, bool moving_frame);

enum class Quantifier : uint8_t { kAll, kAny };
AggregatePointer make_quantifier(Quantifier quantifier, bool moving_frame);

enum class Bitwise : uint8_t { kAnd, kOr, kXor };
AggregatePointer make_bitwise(Bitwise operation, const Type& type, bool moving_frame);

enum class Statistic : uint8_t {
  kVariancePop,
  kVarianceSamp,
  kDeviationPop,
  kDeviationSamp,
  // These take two arguments.
  kCovariancePop,
  kCovarianceSamp,
  kCorrelation,
  // Of the least-squares line through (second argument, first argument).
  kSlope,
  kIntercept,
  kDetermination,
  kMeanOfX,
  kMeanOfY,
  kSquaresOfX,
  kSquaresOfY,
  kProducts,
};
AggregatePointer make_statistic(Statistic statistic, bool moving_frame);

// Which row's value is the result.
struct Pick {
  enum Rule : uint8_t { kLeast, kGreatest, kFromFirst, kLast };

  Rule rule;
  // Always so for kLeast and kGreatest.
  bool skips_nulls;
  // For kFromFirst, the rows to pass over; 0 if NULLs are skipped.
  uint64_t offset = 0;
};
AggregatePointer make_pick(Pick pick, const Type& type, bool moving_frame);

enum class Ranking : uint8_t { kRowNumber, kRank, kDenseRank };
WindowFunctionPointer make_ranking(Ranking ranking);

// The default, if there is one, is the second argument.
WindowFunctionPointer make_lag(const Type& type, uint64_t distance, bool skips_nulls);

// An exponential moving average. The volume, if there is one, is the second argument.
struct Decay {
  bool by_time = false;
  double alpha = 0;          // a new row's weight, unless by time
  double time_constant = 0;  // in the unit of the window's order
};
WindowFunctionPointer make_decay(Decay decay);

}  // namespace freshet
