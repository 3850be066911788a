// In ClickHouse, an alias or a value of WITH can be used anywhere in its query.
#pragma once

#include "plan/expressions/expression_binder.h"

namespace freshet {

// What a name that is no column stands for, if anything.
Result<std::optional<Expression>> bind_named_expression(const ExpressionBinder& binder,
                                                        const ast::Expr& name);

}  // namespace freshet
