// The two ways to run a worker. Both throw Failure.
#pragma once

#include <memory>

#include "options.h"
#include "server/service.h"

namespace freshet::cli {

struct Server;

// Until SIGTERM or SIGINT.
void run_kafka(const Options& options);
// For `serve`. If the worker fails, it shuts the server down, and stop() throws why.
std::unique_ptr<Service> make_pipeline_service(Server& server, const Options& options);

}  // namespace freshet::cli
