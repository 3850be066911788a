#pragma once

#include "catalog/catalog.h"

namespace freshet {

// The standard's description of a catalog, with the columns and values of PostgreSQL's that have a meaning
// here.
std::vector<SystemTable> information_schema(const Catalog& catalog);

}  // namespace freshet
