// A view keeps its query's text, and binds that again with nobody's permissions. So a change of what it reads
// could make a name in it stand for a column that its maker could not read.
#pragma once

#include "db/execution.h"

namespace freshet {

// Fails if a change from `old` to `changed`, which `trial` holds, would make a view read a further column
// that the user may not, or would leave a plain view's names open for later relations to take. `sources` has
// the old column that each new one is, and is empty if the user has defined them all. Under the writing lock.
Status authorize_rebinding(Execution& run, const Catalog& trial, const Relation& old, const Relation& changed,
                           std::span<const size_t> sources = {});

}  // namespace freshet
