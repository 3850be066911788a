// The commands ingest, query and mv. Each throws Failure.
#pragma once

#include "endpoint.h"
#include "options.h"

namespace freshet::cli {

void run_ingest(const Endpoint& endpoint, const LogOptions& options);
void run_query(const Endpoint& endpoint, const LogOptions& options);
void run_view_command(const Endpoint& endpoint, const LogOptions& options);

}  // namespace freshet::cli
