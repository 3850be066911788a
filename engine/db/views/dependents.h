// Which views read what.
#pragma once

#include "db/database.h"

namespace freshet {

// The views of any kind that read the relation, directly or not. Each maintained one comes after those that
// it reads.
std::vector<std::shared_ptr<Relation>> dependents_of(Database& database, const Relation& relation);

// Binds a plain view's query, to see whether it still can be, and what it names.
Status bind_plain_view(BindContext& context, const Relation& view);

}  // namespace freshet
