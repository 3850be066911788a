#include "server/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "failure.h"

namespace freshet::cli {
namespace {

const unsigned char* as_input(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* as_output(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

}  // namespace

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(as_input(bytes), bytes.size(), as_output(digest));
  return digest;
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_input(bytes), bytes.size(),
           as_output(digest), nullptr) == nullptr)
    throw Failure(FRESHET_IO, "cannot compute a digest");
  return digest;
}

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(as_output(bytes), static_cast<int>(count)) != 1)
    throw Failure(FRESHET_IO, "the system gives no random numbers");
  return bytes;
}

std::string random_id() {
  std::string id = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const std::string bytes = random_bytes(id.size());
  for (size_t i = 0; i < id.size(); ++i) {
    if (id[i] == 'x') id[i] = "0123456789abcdef"[static_cast<unsigned char>(bytes[i]) % 16];
  }
  return id;
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(as_input(a), as_input(b), a.size()) == 0;
}

std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(
      static_cast<size_t>(EVP_EncodeBlock(as_output(text), as_input(bytes), static_cast<int>(bytes.size()))));
  return text;
}

// OpenSSL decodes the padding to zeros.
std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int count = EVP_DecodeBlock(as_output(bytes), as_input(text), static_cast<int>(text.size()));
  const size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  if (count < 0 || padding > 2) return std::nullopt;
  bytes.resize(static_cast<size_t>(count) - padding);
  return bytes;
}

}  // namespace freshet::cli
