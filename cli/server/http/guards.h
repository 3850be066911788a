// Who may send a request at all. Each throws Refusal.
#pragma once

#include "server/http/message.h"
#include "server/server.h"

namespace freshet::cli {

// Throws Failure unless each of --allow-origin is an origin.
void check_allowed_origins(const ServerSettings& settings);

// Refuses what a web page of another origin has sent, in whatever way. Gives the page's origin if it is one
// that --allow-origin names.
std::optional<std::string> check_origin(const Server& server, const Request& request);

// The user that the request's credentials prove.
std::string authenticate(Server& server, const Request& request, bool takes_clickhouse_credentials);

}  // namespace freshet::cli
