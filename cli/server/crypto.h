// What the protocols need of OpenSSL's digests, random numbers and base64.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace freshet::cli {

std::string sha256(std::string_view bytes);
// These three throw Failure, with the status FRESHET_IO.
std::string hmac_sha256(std::string_view key, std::string_view bytes);
std::string random_bytes(size_t count);
// 128 random bits, written as a UUID.
std::string random_id();

// The time that it takes does not tell where they differ.
bool same_secret(std::string_view a, std::string_view b);

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace freshet::cli
