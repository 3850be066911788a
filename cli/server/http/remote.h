// What --server gives in place of a database.
#pragma once

#include <memory>

#include "endpoint.h"
#include "options.h"

namespace freshet::cli {

// Opens a session there. Throws Failure.
std::unique_ptr<Endpoint> connect_to_server(const Options& options);

}  // namespace freshet::cli
