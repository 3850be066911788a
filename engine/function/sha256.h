// SHA-256 (FIPS 180-4), and what RFC 2104 and RFC 8018 build on it. The core links no cryptographic library.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace freshet {

using Digest = std::array<char, 32>;

inline std::string_view bytes_of(const Digest& digest) { return {digest.data(), digest.size()}; }

Digest sha256(std::string_view bytes);
Digest hmac_sha256(std::string_view key, std::string_view message);
// The first block of PBKDF2's output.
Digest pbkdf2_sha256(std::string_view password, std::string_view salt, uint32_t iterations);

}  // namespace freshet
