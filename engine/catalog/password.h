// Passwords are kept as the salted verifiers of SCRAM-SHA-256 (RFC 7677), written as PostgreSQL does:
// "SCRAM-SHA-256$iterations:salt$stored key:server key", with the last three in base64.
#pragma once

#include "base/result.h"

namespace freshet {

inline constexpr size_t kMostVerifierBytes = 159;

// A text that is a verifier already is kept. `unique` gives the salt, and must differ for each call.
Result<std::string> make_verifier(std::string_view password, std::string_view unique);
bool is_verifier(std::string_view text);
// It takes as long when the verifier is empty, and is then false.
bool is_password_of(std::string_view verifier, std::string_view password);

}  // namespace freshet
