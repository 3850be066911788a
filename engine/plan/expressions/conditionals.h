// The forms that choose among their arguments, or use one of them more than once.
// Arguments are as ast::ExprKind lists them.
#pragma once

#include "plan/expressions/typing.h"

namespace freshet {

Result<Expression> make_logical(BindContext& context, Expression::Kind kind, std::vector<Expression> terms,
                                Span span);
Result<Expression> make_null_test(BindContext& context, Expression operand, bool negated, Span span);
Result<Expression> make_distinct_test(BindContext& context, std::vector<Expression> arguments, bool negated,
                                      Span span);
Result<Expression> make_coalesce(BindContext& context, std::vector<Expression> arguments, Span span);
Result<Expression> make_case(BindContext& context, std::vector<Expression> arguments, Span span);
Result<Expression> make_simple_case(BindContext& context, std::vector<Expression> arguments, Span span);
Result<Expression> make_in_list(BindContext& context, std::vector<Expression> arguments, Span span);
Result<Expression> make_in_period(BindContext& context, std::vector<Expression> arguments, Span span);
Result<Expression> make_between(BindContext& context, std::vector<Expression> arguments, Span span);

}  // namespace freshet
