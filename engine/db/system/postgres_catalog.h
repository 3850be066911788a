// pg_catalog: as much of PostgreSQL 14's as its drivers and psql read. Each user sees only what they may.
#pragma once

#include "catalog/catalog.h"

namespace freshet {

class Database;

void add_postgres_catalog(Catalog& catalog, const Database& database);

}  // namespace freshet
