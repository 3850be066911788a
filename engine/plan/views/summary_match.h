// Whether a view's groups can make a query's, and how.
#pragma once

#include "function/evaluator.h"
#include "plan/views/summary.h"
#include "storage/time_set.h"

namespace freshet {

struct SummaryMatch {
  // One of the query's aggregates.
  struct Part {
    PartMerging merging;
    size_t column;  // of the view
  };

  // Over the view's columns.
  Conditions filter;
  std::vector<Expression> keys;
  std::vector<Part> parts;
  // The times that the query asks for, and those of them that the view's own filter lets in.
  TimeRange asked;
  TimeRange let_in;
};

// If they cannot, the error's message says why, in words that follow "View v is not used: ".
Result<SummaryMatch> match_summary(Runtime& runtime, const Grouping& query, const ViewSummary& view);

}  // namespace freshet
