// ClickHouse has a type's default where SQL has NULL, unless a value is Nullable.
#pragma once

#include "plan/plan.h"

namespace freshet {

// A flag for each field: whether ClickHouse would call it Nullable, or it can be NULL here. For a state, that
// goes for its result.
std::vector<bool> nullable_fields(const Plan& plan);
// `columns` are the flags of the input's fields.
bool is_nullable(const Expression& expression, const std::vector<bool>& columns);
bool has_nullable_argument(const StatefulExpression& call, const std::vector<bool>& columns);

// The value, with its type's default in place of NULL.
Expression or_default(Expression value);
// The same for an aggregate of no rows: where it would have to divide by their number, that is NaN.
Expression or_result_of_nothing(Expression value, std::string_view base_name, size_t parameters);

}  // namespace freshet
