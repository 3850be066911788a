// Bound expressions: asking about them, taking them apart and putting them together.
#pragma once

#include <functional>

#include "function/expression.h"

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
// The same, or = or <>.
bool is_comparison(std::string_view op);
// Whether some row could make it fail. True if in doubt.
bool can_fail(const Expression& expression);

Expression kernel_call(std::string name, Kernel kernel, Type type, std::vector<Expression> arguments,
                       Span span = {});
// For an operator that takes the arguments as they are.
Expression operator_call(std::string_view name, std::vector<Expression> arguments);
// The cast must exist.
Expression cast_to(Expression expression, const Type& type);
// Of two values of one type.
Expression equality(Expression left, Expression right, bool nulls_match);
// The comparison whose two arguments the condition says are equal; or null.
const Expression* equated(const Expression& condition);
Expression is_not_null(Expression operand);

}  // namespace freshet
