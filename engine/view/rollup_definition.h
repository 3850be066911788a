// A continuous aggregate's statement, checked and planned.
#pragma once

#include "view/view_definition.h"

namespace freshet {

// The query, and its bucket as a last column if it only groups by that.
ast::QueryPtr with_bucket_column(const ast::QueryPtr& query);
// Nothing unless the statement makes a continuous aggregate.
Result<std::optional<ContinuousClauses>> continuous_clauses(const ast::CreateView& statement);
// Gives the view its sources and its plans. The output has its fields.
Status plan_continuous(BindContext& context, ViewDefinition& view, Plan plan, ColumnStore& store);
Result<Hypertable> rollup_hypertable(BindContext& context, const RollupPlan& plan,
                                     std::span<const ast::Option> options);

}  // namespace freshet
