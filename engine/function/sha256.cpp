#include "function/sha256.h"

#include <algorithm>
#include <bit>
#include <string>

namespace freshet {
namespace {

constexpr size_t kShaBlockBytes = 64;

// The fractions of the cube roots of the first primes.
constexpr std::array<uint32_t, 64> kShaRoundConstants{
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

// A digest under way. It takes whole blocks, and then the rest.
class Sha256 {
 public:
  void add_block(std::string_view block) {
    std::array<uint32_t, 64> words{};
    for (size_t i = 0; i < kShaBlockBytes; ++i)
      words[i / 4] = (words[i / 4] << 8U) | static_cast<uint8_t>(block[i]);
    for (size_t i = 16; i < words.size(); ++i) {
      const uint32_t early = words[i - 15];
      const uint32_t late = words[i - 2];
      words[i] = words[i - 16] + (std::rotr(early, 7) ^ std::rotr(early, 18) ^ (early >> 3U)) + words[i - 7] +
                 (std::rotr(late, 17) ^ std::rotr(late, 19) ^ (late >> 10U));
    }
    std::array<uint32_t, 8> now = state_;
    for (size_t i = 0; i < words.size(); ++i) {
      const auto [a, b, c, d, e, f, g, h] = now;
      const uint32_t first = h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) +
                             ((e & f) ^ (~e & g)) + kShaRoundConstants[i] + words[i];
      const uint32_t second =
          (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      now = {first + second, a, b, c, d + first, e, f, g};
    }
    for (size_t i = 0; i < now.size(); ++i) state_[i] += now[i];
    bytes_ += kShaBlockBytes;
  }

  Digest finish(std::string_view rest) const {
    Sha256 ending = *this;
    const uint64_t bits = (bytes_ + rest.size()) * 8;
    for (; rest.size() >= kShaBlockBytes; rest.remove_prefix(kShaBlockBytes)) ending.add_block(rest);
    std::array<char, 2 * kShaBlockBytes> tail{};
    *std::ranges::copy(rest, tail.data()).out = '\x80';
    const size_t size = rest.size() + sizeof(bits) < kShaBlockBytes ? kShaBlockBytes : tail.size();
    for (size_t i = 0; i < sizeof(bits); ++i) tail[size - 1 - i] = static_cast<char>(bits >> (8 * i));
    for (size_t at = 0; at < size; at += kShaBlockBytes) ending.add_block({tail.data() + at, kShaBlockBytes});
    Digest digest{};
    for (size_t i = 0; i < digest.size(); ++i)
      digest[i] = static_cast<char>(ending.state_[i / 4] >> (24 - (i % 4 * 8)));
    return digest;
  }

 private:
  // The fractions of the square roots of the first primes.
  std::array<uint32_t, 8> state_{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
  uint64_t bytes_ = 0;
};

class Hmac {
 public:
  explicit Hmac(std::string_view key) {
    std::string block(key.size() > kShaBlockBytes ? bytes_of(sha256(key)) : key);
    block.resize(kShaBlockBytes);
    for (char& byte : block) byte ^= 0x36;
    inner_.add_block(block);
    for (char& byte : block) byte ^= 0x36 ^ 0x5c;
    outer_.add_block(block);
  }

  Digest of(std::string_view message) const { return outer_.finish(bytes_of(inner_.finish(message))); }

 private:
  Sha256 inner_;
  Sha256 outer_;
};

}  // namespace

Digest sha256(std::string_view bytes) { return Sha256().finish(bytes); }

Digest hmac_sha256(std::string_view key, std::string_view message) { return Hmac(key).of(message); }

Digest pbkdf2_sha256(std::string_view password, std::string_view salt, uint32_t iterations) {
  const Hmac hmac(password);
  Digest round = hmac.of(std::string(salt).append("\0\0\0\1", 4));
  Digest key = round;
  for (uint32_t i = 1; i < iterations; ++i) {
    round = hmac.of(bytes_of(round));
    for (size_t at = 0; at < key.size(); ++at) key[at] = static_cast<char>(key[at] ^ round[at]);
  }
  return key;
}

}  // namespace freshet
