// A number such as 1.5 is a DOUBLE, but becomes a DECIMAL from the digits that were written.
#pragma once

#include "plan/expressions/typing.h"

namespace freshet {

// Whether this is the literal of an array or a struct with a number that a DOUBLE may not hold. It must not
// be folded, or the digits would be lost.
bool holds_long_number(const Expression& expression);

// Whether the expression has written digits that a conversion to `to` should use, and that conversion.
bool is_written_for(const Expression& expression, const Type& to);
Result<Expression> convert_written(BindContext& context, Expression expression, const Type& to);

// The digits of a sum, difference or product of written numbers that is a DOUBLE; otherwise nothing.
std::string exact_result(BindContext& context, std::string_view name, std::span<const Expression> arguments);

// Makes text parameters constants if there is a DECIMAL among the expressions, since their digits decide
// their type.
Status read_parameters_beside_decimals(BindContext& context, std::span<Expression> expressions);

// The type of a cast to a DECIMAL without a precision, if one holds every value of the operand.
std::optional<Type> unstated_decimal_type(const ast::TypeName& name, const Expression& operand);

}  // namespace freshet
