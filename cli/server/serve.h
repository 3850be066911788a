// The command serve.
#pragma once

#include "options.h"

namespace freshet::cli {

// Returns after SIGTERM or SIGINT. Throws Failure.
void run_server(const Options& options);

}  // namespace freshet::cli
