// PostgreSQL's wire protocol, version 3.0.
#pragma once

#include "server/server.h"
#include "server/service.h"

namespace freshet::cli::postgres {

// Null if it is not wanted, or if no port was named and the usual one is taken.
std::unique_ptr<Service> make_service(Server& server);

}  // namespace freshet::cli::postgres
