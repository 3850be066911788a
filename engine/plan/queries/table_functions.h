#pragma once

#include "plan/queries/subqueries.h"

namespace freshet {

// The plan of a call in FROM.
Result<Plan> bind_table_function(BindContext& context, const ast::TableRef& table,
                                 const Surroundings& around);

}  // namespace freshet
