// Building well-typed expressions from ones that are already bound.
#pragma once

#include "function/cast.h"
#include "plan/expressions/bind_context.h"

namespace freshet {

// What expressions see in place of a stored type: TEXT for a SYMBOL.
Type value_type(const Type& type);

std::vector<Argument> describe_arguments(std::span<const Expression> expressions);

// Each of these gives a constant if its arguments are constants.

Result<Expression> convert(BindContext& context, Expression expression, const Type& to,
                           CastContext how = CastContext::kImplicit);
// Gives NULL where an explicit cast would fail.
Result<Expression> try_convert(BindContext& context, Expression expression, const Type& to);
// `names` is as for bind_scalar().
Result<Expression> call_scalar(BindContext& context, std::string_view name, std::vector<Expression> arguments,
                               Span span, std::span<const std::string_view> names = {});
Result<Expression> struct_field(BindContext& context, Expression value, std::string_view name, Span span);
Expression folded(BindContext& context, Expression expression);

// `place` names the clause for the error.
Result<Expression> as_condition(BindContext& context, Expression expression, std::string_view place);

// Converts all to their common type, and returns it.
Result<Type> unify(BindContext& context, std::span<Expression> expressions, std::string_view place,
                   Span span);

// The value of an expression that must be known before the statement runs.
Result<Value> constant_value(BindContext& context, const Expression& expression, std::string_view place);

}  // namespace freshet
