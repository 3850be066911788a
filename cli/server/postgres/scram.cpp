#include "server/postgres/scram.h"

#include <openssl/evp.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>

#include "server/crypto.h"
#include "text.h"

namespace freshet::cli::postgres {
namespace {

constexpr std::string_view kPlainMechanism = "SCRAM-SHA-256";
constexpr std::string_view kBoundMechanism = "SCRAM-SHA-256-PLUS";
constexpr size_t kDigestBytes = 32;

// Empty unless the text is the base64 of a digest.
std::string digest_in(std::string_view text) {
  const std::string bytes = from_base64(text).value_or("");
  return bytes.size() == kDigestBytes ? bytes : "";
}

// "SCRAM-SHA-256$iterations:salt$stored key:server key"
struct Verifier {
  explicit Verifier(std::string_view text) {
    take_until(text, '$');
    iterations = take_until(text, ':');
    salt = take_until(text, '$');
    stored_key = digest_in(take_until(text, ':'));
    server_key = digest_in(text);
  }

  bool is_proved_by(std::string proof, std::string_view transcript) const {
    if (proof.empty() || stored_key.empty()) return false;
    std::ranges::transform(proof, hmac_sha256(stored_key, transcript), proof.begin(), std::bit_xor<>());
    return same_secret(sha256(proof), stored_key);
  }

  std::string iterations;
  std::string salt;  // in base64
  std::string stored_key;
  std::string server_key;
};

// The hash of the server's certificate; empty without TLS, or if its signature names no hash.
std::string end_point_of(const Channel& channel) {
  X509* certificate = channel.is_encrypted() ? SSL_get_certificate(channel.tls()) : nullptr;
  int hash = NID_undef;
  if (certificate == nullptr || X509_get_signature_info(certificate, &hash, nullptr, nullptr, nullptr) != 1)
    return {};
  const EVP_MD* method = hash == NID_md5 || hash == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(hash);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  if (method == nullptr || X509_digest(certificate, method, digest.data(), &length) != 1) return {};
  return {digest.begin(), digest.begin() + length};
}

std::string ask(Client& client, Authentication step, std::string_view data) {
  client.replies().authentication(step, data);
  client.flush();
  Frame answer = client.read_small();
  if (answer.type == 'X') throw ClientGone();
  if (answer.type != 'p') throw SqlError(kProtocolViolation, "expected a SASL response");
  return std::move(answer.body);
}

// What the client must repeat of the header and the channel.
std::string expected_binding(const ScramFirst& first, const std::string& end_point) {
  const bool binds = first.header[0] == 'p';
  if (first.mechanism != (binds ? kBoundMechanism : kPlainMechanism) || (binds && end_point.empty()))
    throw SqlError(kProtocolViolation, "the client chose a SASL mechanism that was not offered");
  if (first.header[0] == 'y' && !end_point.empty())
    throw SqlError(kInvalidAuthorization, "the offer of channel binding did not reach the client");
  return to_base64(std::string(first.header) + (binds ? end_point : ""));
}

}  // namespace

bool prove_password(Client& client, std::string_view verifier) {
  constexpr size_t kNonceBytes = 18;
  const Verifier stored(verifier);
  const std::string end_point = end_point_of(client.channel());
  std::string mechanisms = end_point.empty() ? "" : std::string(kBoundMechanism) + '\0';
  mechanisms.append(kPlainMechanism).append(2, '\0');

  const std::string first_body = ask(client, Authentication::kSasl, mechanisms);
  const ScramFirst first = decode_scram_first(first_body);
  const std::string binding = expected_binding(first, end_point);
  const std::string nonce = std::string(first.nonce) + to_base64(random_bytes(kNonceBytes));
  const std::string challenge = "r=" + nonce + ",s=" + stored.salt + ",i=" + stored.iterations;

  const std::string final_body = ask(client, Authentication::kSaslContinue, challenge);
  const ScramFinal last = decode_scram_final(final_body);
  if (last.nonce != nonce) throw SqlError(kProtocolViolation, "the SCRAM nonce does not match");
  if (last.binding != binding)
    throw SqlError(kInvalidAuthorization, "the SCRAM channel binding does not match");
  const std::string transcript =
      std::string(first.after_header) + "," + challenge + "," + std::string(last.before_proof);
  if (!stored.is_proved_by(digest_in(last.proof), transcript)) return false;
  client.replies().authentication(Authentication::kSaslFinal,
                                  "v=" + to_base64(hmac_sha256(stored.server_key, transcript)));
  return true;
}

std::string mock_verifier(std::string_view user, std::string_view secret) {
  constexpr size_t kSaltBytes = 16;
  const std::string key = to_base64(random_bytes(kDigestBytes));
  return "SCRAM-SHA-256$4096:" + to_base64(hmac_sha256(secret, to_lower(user)).substr(0, kSaltBytes)) + "$" +
         key + ":" + key;
}

}  // namespace freshet::cli::postgres
