// From a type's name, as it is written, to the type.
#pragma once

#include "plan/expressions/bind_context.h"

namespace freshet {

// Whether ClickHouse lets a column of this type hold NULL.
bool is_nullable(const ast::TypeName& name);

// SYMBOL comes without a dictionary.
Result<Type> bind_type(BindContext& context, const ast::TypeName& name);

}  // namespace freshet
