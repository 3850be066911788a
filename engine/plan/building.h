// Adding steps to plans, and taking them out.
#pragma once

#include "plan/plan.h"
#include "plan/terms.h"

namespace freshet {

// Whether any node of any expression of the tree passes the test.
bool has_node(Plan& plan, const std::function<bool(const Expression&)>& test);

Expression column_at(const Plan& plan, size_t index);
std::vector<Expression> leading_columns(const Plan& plan, size_t count);

// The step's first input takes its place.
void drop_step(Plan& plan);
// The same for a step that passes its input's fields on, which keep the names that it gave them.
void drop_step_keeping_names(Plan& plan);
// Drops the fields from `width` on.
void keep_leading(Plan& plan, size_t width);
// Where the plan has the value, which it is given as a new last field unless it is a column.
size_t as_column(Plan& plan, Expression value);
// Does nothing if there are no conditions.
void add_filter(Plan& plan, Conditions conditions);
// Keeps the records for which that field is false.
void skip_tombstones(Plan& plan, size_t field);
void add_grouping(Plan& plan, std::vector<Expression> keys, std::vector<StatefulExpression> aggregates = {});
// Adds a field with the result of a window function over all the partition's rows so far.
void add_running_call(Plan& plan, std::string_view name, std::vector<Expression> arguments,
                      std::vector<Expression> partition);
Result<StatefulExpression> aggregate_call(std::string_view name, std::vector<Expression> arguments,
                                          std::span<const SortKey> order = {});

// The conditions are over the left fields and then the right.
Plan make_join(JoinStep::Kind kind, Plan left, Plan right, Conditions conditions = {});
// Equalities between the two sides become keys, and the rest join the residual.
void add_join_conditions(Plan& join, Conditions conditions);
// Whether add_join_conditions() would make a key of it.
bool is_join_key(const Expression& condition, size_t left_width);
// Takes the keys and the residual out, as conditions.
Conditions take_join_conditions(Plan& join);
// The inputs have the same types.
Plan make_union(std::vector<Plan> inputs);

}  // namespace freshet
