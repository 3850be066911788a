// The server's side of SCRAM-SHA-256 (RFC 7677), with channel binding (RFC 5929) over TLS.
#pragma once

#include "server/postgres/client.h"

namespace freshet::cli::postgres {

// Whether the client knows the password that `verifier` was made from.
bool prove_password(Client& client, std::string_view verifier);

// A verifier that no password matches, so that the exchange does not tell which users exist. Its salt is
// always the same for a user, and cannot be foreseen without `secret`.
std::string mock_verifier(std::string_view user, std::string_view secret);

}  // namespace freshet::cli::postgres
