// TimescaleDB's views of hypertables, continuous aggregates and jobs.
#pragma once

#include "catalog/catalog.h"

namespace freshet {

class Database;

// The extensions that a script may ask for, with the versions whose behaviour is followed.
struct Extension {
  std::string_view name;
  std::string_view version;
};
inline constexpr std::array<Extension, 2> kExtensions{
    {{"timescaledb", "2.24.0"}, {"timescaledb_toolkit", "1.22.0"}}};

// With cagg_watermark().
void add_timescale_catalog(Catalog& catalog, const Database& database);

}  // namespace freshet
