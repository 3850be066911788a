// The runs of refreshable views.
#pragma once

#include "db/database.h"
#include "view/table_view.h"

namespace freshet {

// Null unless the job is a refreshable view's.
const RefreshSchedule* schedule_of(const Database& database, const Job& job);

bool waits_for_dependencies(const Database& database, const Job& job);

// system.view_refreshes
SystemTable view_refreshes_table(const Database& database);

}  // namespace freshet
