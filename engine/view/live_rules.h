// What QuestDB asks of a live view's query. Each message starts as its documentation says.
#pragma once

#include "plan/plan.h"

namespace freshet {

// The rules that need only the text and the catalog. Gives the base table.
Result<std::shared_ptr<Relation>> check_live_syntax(const ast::Query& query, const Catalog& catalog);

// The rules that need types, for the plan as bound and not yet optimised.
Status check_live_plan(Plan& plan, const Relation& base);

}  // namespace freshet
