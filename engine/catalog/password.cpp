#include "catalog/password.h"

#include <utf8proc.h>

#include <charconv>
#include <optional>
#include <vector>

#include "function/base64.h"
#include "function/sha256.h"

namespace freshet {
namespace {

constexpr std::string_view kScramPrefix = "SCRAM-SHA-256$";
constexpr uint32_t kUsualIterations = 4096;
// Whoever sets a verifier must not make each login take the server minutes.
constexpr uint32_t kMostIterations = 1'000'000;
constexpr size_t kSaltBytes = 16;
constexpr size_t kMostPasswordBytes = 1024;

struct Salting {
  std::string salt;
  uint32_t iterations = kUsualIterations;
};

// Clients of SCRAM normalise a password (RFC 4013), so however its accents are typed, it is the same one.
std::string normalised(std::string_view password) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(password.data()), std::ssize(password), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                                  UTF8PROC_COMPAT));  // NOLINT(*EnumCastOutOfRange)
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, &std::free);
  return size < 0 ? std::string(password)
                  : std::string(reinterpret_cast<const char*>(mapped), static_cast<size_t>(size));
}

std::string verifier_of(std::string_view password, const Salting& salting) {
  const Digest salted = pbkdf2_sha256(normalised(password), salting.salt, salting.iterations);
  std::string text = concat(kScramPrefix, salting.iterations, ':');
  append_base64(text, salting.salt);
  append_base64(text += '$', bytes_of(sha256(bytes_of(hmac_sha256(bytes_of(salted), "Client Key")))));
  append_base64(text += ':', bytes_of(hmac_sha256(bytes_of(salted), "Server Key")));
  return text;
}

// Takes base64 up to the separator. Empty unless it is just as append_base64() would write it.
std::string take_bytes(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  std::string bytes(part.size(), '\0');
  bytes.resize(decode_base64(part, bytes.data()).value_or(0));
  std::string again;
  append_base64(again, bytes);
  return again == part ? bytes : std::string();
}

std::optional<Salting> salting_of(std::string_view verifier) {
  if (!verifier.starts_with(kScramPrefix) || verifier.size() > kMostVerifierBytes) return std::nullopt;
  verifier.remove_prefix(kScramPrefix.size());
  Salting salting{.iterations = 0};
  std::from_chars(verifier.data(), verifier.data() + verifier.size(), salting.iterations);
  const std::string count = concat(salting.iterations, ':');
  if (salting.iterations == 0 || salting.iterations > kMostIterations || !verifier.starts_with(count) ||
      !verifier.ends_with('='))
    return std::nullopt;
  verifier.remove_prefix(count.size());
  salting.salt = take_bytes(verifier, '$');
  const bool has_keys = take_bytes(verifier, ':').size() == sizeof(Digest) &&
                        take_bytes(verifier, ':').size() == sizeof(Digest);
  return has_keys && verifier.empty() && !salting.salt.empty() ? std::optional(salting) : std::nullopt;
}

}  // namespace

bool is_verifier(std::string_view text) { return salting_of(text).has_value(); }

Result<std::string> make_verifier(std::string_view password, std::string_view unique) {
  if (is_verifier(password)) return std::string(password);
  if (password.starts_with(kScramPrefix))
    return fail(ErrorCode::kData, "the SCRAM-SHA-256 verifier is malformed");
  if (password.empty() || password.size() > kMostPasswordBytes ||
      password.find('\0') != std::string_view::npos)
    return fail(ErrorCode::kInvalid, "a password has from 1 to ", kMostPasswordBytes,
                " bytes, none of them zero")
        .with_hint("WITH NO PASSWORD removes one");
  return verifier_of(password, {std::string(bytes_of(sha256(unique)).substr(0, kSaltBytes))});
}

bool is_password_of(std::string_view verifier, std::string_view password) {
  // HMAC pads its key with zeros, so a password would match with any of those after it.
  if (password.size() > kMostPasswordBytes || password.ends_with('\0')) return false;
  // Comparing digests tells nothing of where the texts differ.
  return sha256(verifier_of(password, salting_of(verifier).value_or(Salting()))) == sha256(verifier);
}

}  // namespace freshet
