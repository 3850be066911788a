#pragma once

#include "workload.h"

namespace bench {

// SQLite in memory, with prepared statements and the workload's triggers. A failed call throws.
std::unique_ptr<Contender> make_sqlite(const Workload& workload);

}  // namespace bench
