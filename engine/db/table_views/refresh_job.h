// The runs of refreshable views.
#pragma once

#include "db/database.h"
#include "view/table_view.h"

namespace freshet {

// The view that such a job is for.
TableView& view_of(const Database& database, const Job& job);

// Makes its next run the first that follows this time.
void schedule_after(Job& job, const RefreshSchedule& schedule, int64_t time);

// Whether a run has been asked for, or its slot has come.
bool is_wanted(const Job& job, int64_t now);

// system.view_refreshes
SystemTable view_refreshes_table(const Database& database);

}  // namespace freshet
