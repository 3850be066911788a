// The calls of ksqlDB that no macro and no aggregate's name can stand for.
#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

bool is_ksql_call(const ast::Expr& expr);
Result<Expression> bind_ksql_call(const ExpressionBinder& binder, const ast::Expr& call);

// The name that ksqlDB refuses over a table, if the aggregate stands for such a one; otherwise empty.
std::string_view stream_only_name(std::string_view aggregate);

// Where a comparison has ROWTIME or a window's bound first, makes milliseconds of the times that follow as
// text.
void read_times_as_millis(const ast::Expr& comparison, std::span<Expression> arguments);

}  // namespace freshet
