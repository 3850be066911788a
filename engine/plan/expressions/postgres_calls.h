// The functions with which PostgreSQL's clients ask about the server and its catalog.
#pragma once

#include "plan/expressions/macros.h"

namespace freshet {

std::vector<Macro> postgres_macros(std::string_view name);

// Whether it is a function that looks its argument up in a table of pg_catalog, as that is when it is bound.
bool is_catalog_lookup(std::string_view name);
Result<Expression> bind_catalog_lookup(BindContext& context, std::string_view name,
                                       std::vector<Expression> arguments, Span span);

// No type here is both a name and a number, so a cast to regclass or the like turns either into the other.
// Gives the macro for such a cast, or for a cast of its number to text; otherwise nothing.
std::string_view oid_conversion(const ast::Expr& cast, const Expression& operand);

}  // namespace freshet
