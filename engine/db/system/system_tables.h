#pragma once

#include "catalog/catalog.h"

namespace freshet {

class Database;

// freshet_views, live_views() and tables(). They are read under one of the database's locks.
std::vector<SystemTable> system_tables(const Database& database);

}  // namespace freshet
