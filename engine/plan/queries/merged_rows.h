// How the Summing, Replacing and Aggregating engines make one row of several. Writes and FINAL share it.
#pragma once

#include "plan/plan.h"

namespace freshet {

// A scan of the table's columns and then the row id.
Plan scan_with_ids(std::shared_ptr<Relation> table);

// Gives one row for each of the keys, in the same fields. Those are the table's columns, an id that grows
// with arrival, and perhaps some that are among the keys. A row has the greatest of its ids, or that of the
// row that has won. A merged SYMBOL becomes TEXT unless the rows are `for_storing`.
Result<Plan> merge_rows(const Relation& table, Plan rows, std::vector<Expression> keys, bool for_storing);

// What a row in those fields must satisfy to stay, if the engine drops those whose sums are all zero.
std::optional<Expression> has_nonzero_sum(const Relation& table, std::span<const Field> fields);
// Whether a row stands for a deletion, if the engine has such rows.
std::optional<Expression> marks_deletion(const Relation& table);

// Fails unless SimpleAggregateFunction can have that function for that type.
Status check_simple_aggregate(std::string_view function, const Type& type);

// `FROM table FINAL`, for a table whose engine merges.
Result<Plan> final_rows(const std::shared_ptr<Relation>& table);

}  // namespace freshet
