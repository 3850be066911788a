// Answers a query's groupings from the views that have most of the work done. What a view lacks, or has only
// in part, is taken from the table, so the answer is the same.
#pragma once

#include "plan/expressions/typing.h"
#include "plan/views/summary.h"
#include "storage/time_set.h"

namespace freshet {

// A view as it is now.
struct ViewCoverage {
  std::shared_ptr<Relation> output;
  std::shared_ptr<const ViewSummary> summary;
  // The table's times at which the view's groups may not be those of the table's rows.
  TimeSet doubtful;
  // Why the times are doubtful.
  std::string_view reason;
  // Then it is of use only where the table has rows.
  bool is_behind = false;
};

struct Acceleration {
  std::shared_ptr<Relation> view;
  // Of the view and of the table together, in place of so many of the table.
  uint64_t rows_read = 0;
  uint64_t rows_covered = 0;
};

struct AccelerationReport {
  std::vector<Acceleration> used;
  // A sentence for each view of a grouped table that was not used.
  std::set<std::string> misses;
};

// Gives the summaries of a table.
using SummaryFinder = std::function<std::vector<ViewCoverage>(const Relation&)>;

// The plan is not optimised yet, and its snapshots must be taken before the next commit.
Result<AccelerationReport> accelerate(BindContext& context, Plan& plan, const SummaryFinder& find);

}  // namespace freshet
