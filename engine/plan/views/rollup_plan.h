// A grouping by time_bucket(), planned so that it can be computed for any stretch of buckets.
#pragma once

#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

struct RollupPlan {
  // The parameters of both plans.
  enum Parameter : uint8_t { kFirstBucket, kLastBucket, kFirstTime, kLastTime, kParameters };

  // Only rows of the hypertable with a changed row's value in this column can be affected by it.
  struct JoinedKey {
    const Relation* table;
    size_t column;
    size_t hypertable_column;
  };

  // The first is the hypertable, which may be a continuous aggregate.
  std::vector<std::shared_ptr<Relation>> sources;
  std::vector<JoinedKey> joined_keys;
  // Stands for RollupState::history, and has no rows itself.
  std::shared_ptr<Relation> history;
  // A history fits only a plan with the same.
  uint64_t signature = 0;

  // The call of time_bucket(), over a time in column 0.
  Expression bucket;
  // Where the query gives it.
  size_t bucket_field = 0;

  // Both start from the history, and give rows in order of the bucket and then of the other keys: the query's
  // rows, and those of a history that has the hypertable's rows too.
  Plan rows;
  Plan states;

  const Value& width() const { return bucket.arguments[0].value; }
  // With a month as 30 days.
  int64_t width_in_ticks() const;
  bool has_zone() const;
  // The plain hypertable at the bottom of a hierarchy.
  const Relation& root() const { return sources[0]->rollup ? sources[0]->rollup->root() : *sources[0]; }
};

// Fails, with TimescaleDB's message, unless a continuous aggregate may have this query. `plan` is not
// optimised yet.
Result<RollupPlan> plan_rollup(BindContext& context, const ast::Query& query, Plan plan, ColumnStore& store);

// With a month as 30 days; it stops at the ends of the integers.
int64_t approximate_micros(const Interval& interval);

}  // namespace freshet
