// Taking bound expressions and plans apart, and putting them together again.
#pragma once

#include "plan/plan.h"

namespace freshet {

using Conditions = std::vector<Expression>;

// The terms of an AND, or else the condition alone. TRUE has none.
Conditions terms_of(Expression condition);
// There must be at least one.
Expression all_of_terms(Conditions terms);

// Removes the conditions that pass the test, and gives them.
Conditions take_if(Conditions& conditions, const std::function<bool(Expression&)>& test);
void add_all(Conditions& conditions, Conditions more);

// Puts `values[i]` in place of each node of the kind whose index is i.
void substitute(Expression& expression, std::span<const Expression> values,
                Expression::Kind kind = Expression::Kind::kColumn);
// Adds `distance` to each column from `first` on.
void shift_columns(Expression& expression, size_t first, ptrdiff_t distance);

// Which of a join's inputs an expression over both reads.
enum class Sides : uint8_t { kNeither, kLeft, kRight, kBoth };
Sides sides_of(const Expression& expression, size_t left_width);

size_t count_nodes(const Expression& expression);
bool has_subquery(const Expression& expression);
// Whether it uses a column of an outer query.
bool has_outer(const Expression& expression);
bool is_volatile(const Expression& expression);
// Whether this node itself reads the clock or chance.
bool varies(const Expression& node);
// Whether the operator is <, <=, > or >=.
bool is_inequality(std::string_view op);
// Whether some row could make it fail. True if in doubt.
bool can_fail(const Expression& expression);
// Whether any node of any expression of the tree passes the test.
bool has_node(Plan& plan, const std::function<bool(const Expression&)>& test);

Expression kernel_call(std::string name, Kernel kernel, Type type, std::vector<Expression> arguments,
                       Span span = {});
// For an operator that takes the arguments as they are.
Expression operator_call(std::string_view name, std::vector<Expression> arguments);
// The cast must exist.
Expression cast_to(Expression expression, const Type& type);
// Of two values of one type.
Expression equality(Expression left, Expression right, bool nulls_match);
Expression is_not_null(Expression operand);

Expression column_at(const Plan& plan, size_t index);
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
