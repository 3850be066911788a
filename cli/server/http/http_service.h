// The REST API, ClickHouse's interface and ksqlDB's, which share a port.
#pragma once

#include <memory>

#include "server/server.h"
#include "server/service.h"

namespace freshet::cli {

// Throws Failure.
std::unique_ptr<Service> make_http_service(Server& server);

}  // namespace freshet::cli
