#pragma once

#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

// What SAMPLE BY adds to a grouping.
struct Sampling {
  size_t time_column = 0;
  Expression bucket;  // over the input
  // Has no fillers yet.
  FillStep fill;
};

// Also limits the input to FROM and TO, and may give it a new last field.
Result<Sampling> bind_sampling(BindContext& context, const ast::SampleBy& clause, Plan& input);

// Adds the buckets that have no rows. `groups` has the bucket, the other keys and the aggregates. The
// options of FILL go with those of `outputs` that use an aggregate, which are changed to read the result.
Status add_fill(BindContext& context, const ast::SampleBy& clause, FillStep fill, size_t keys, Plan& groups,
                std::span<Expression> outputs);

}  // namespace freshet
