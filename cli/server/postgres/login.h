// From a client's first byte to its connection.
#pragma once

#include "server/postgres/cancellation.h"
#include "server/postgres/client.h"
#include "server/server.h"

namespace freshet::cli::postgres {

// Settles encryption. Gives nothing for a client that only came to cancel a statement, which has been done.
std::optional<Startup> greet(Server& server, Client& client, Cancellations& cancellations);

// Authenticates the user.
Connection log_in(Server& server, Client& client, const Startup& startup);

}  // namespace freshet::cli::postgres
