#include "server/postgres/scram.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <algorithm>
#include <cctype>

namespace freshet::cli::postgres {
namespace {

constexpr std::string_view kPlainMechanism = "SCRAM-SHA-256";
constexpr std::string_view kBoundMechanism = "SCRAM-SHA-256-PLUS";

const unsigned char* as_input(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* as_output(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(
      static_cast<size_t>(EVP_EncodeBlock(as_output(text), as_input(bytes), static_cast<int>(bytes.size()))));
  return text;
}

// Empty unless the text is the base64 of a digest.
std::string digest_in(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int length = EVP_DecodeBlock(as_output(bytes), as_input(text), static_cast<int>(text.size()));
  // The padding decodes to one more.
  return length == SHA256_DIGEST_LENGTH + 1 ? bytes.substr(0, SHA256_DIGEST_LENGTH) : "";
}

std::string hmac(std::string_view key, std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_input(text), text.size(),
           as_output(digest), nullptr) == nullptr)
    throw SqlError(kIoError, "cannot compute a digest");
  return digest;
}

// "SCRAM-SHA-256$iterations:salt$stored key:server key"
struct Verifier {
  explicit Verifier(std::string_view text) {
    const auto take_until = [&text](char mark) {
      const std::string_view part = text.substr(0, text.find(mark));
      text.remove_prefix(std::min(text.size(), part.size() + 1));
      return std::string(part);
    };
    take_until('$');
    iterations = take_until(':');
    salt = take_until('$');
    stored_key = digest_in(take_until(':'));
    server_key = digest_in(text);
  }

  bool is_proved_by(std::string proof, std::string_view transcript) const {
    if (proof.empty() || stored_key.empty()) return false;
    std::ranges::transform(proof, hmac(stored_key, transcript), proof.begin(), std::bit_xor<>());
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256(as_input(proof), proof.size(), as_output(digest));
    return CRYPTO_memcmp(digest.data(), stored_key.data(), digest.size()) == 0;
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
  std::string digest(EVP_MAX_MD_SIZE, '\0');
  unsigned length = 0;
  if (method == nullptr || X509_digest(certificate, method, as_output(digest), &length) != 1) return {};
  return digest.substr(0, length);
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
                                  "v=" + to_base64(hmac(stored.server_key, transcript)));
  return true;
}

std::string mock_verifier(std::string_view user, std::string_view secret) {
  constexpr size_t kSaltBytes = 16;
  std::string folded(user);
  std::ranges::transform(folded, folded.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::string key = to_base64(random_bytes(SHA256_DIGEST_LENGTH));
  return "SCRAM-SHA-256$4096:" + to_base64(hmac(secret, folded).substr(0, kSaltBytes)) + "$" + key + ":" +
         key;
}

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(as_output(bytes), static_cast<int>(count)) != 1)
    throw SqlError(kIoError, "the system gives no random numbers");
  return bytes;
}

}  // namespace freshet::cli::postgres
