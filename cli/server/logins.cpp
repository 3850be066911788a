#include "server/logins.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <strings.h>

#include <array>

#include "failure.h"

namespace freshet::cli {
namespace {

constexpr size_t kMostProofs = 4096;

std::string proof_of(const std::string& verifier, std::string_view password) {
  const std::string input = verifier + '\0' + std::string(password);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(input.data()), input.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

}  // namespace

bool Logins::is_open() const { return is_on_loopback_ && verifier(kAdmin).value_or("").empty(); }

bool Logins::is_trusted(const std::string& user) const {
  return is_open() && (user.empty() || strcasecmp(user.c_str(), kAdmin) == 0 || !verifier(user));
}

std::optional<std::string> Logins::verifier(const std::string& user) const {
  std::array<char, FRESHET_VERIFIER_SIZE> text{};
  if (user.find('\0') != std::string::npos ||
      freshet_password_verifier(db_, user.c_str(), text.data()) != FRESHET_OK)
    return std::nullopt;
  return text.data();
}

std::string Logins::authenticate(const std::string& user, std::string_view password) {
  if (is_trusted(user)) return kAdmin;
  if (user.empty() || user.find('\0') != std::string::npos) {
    Failure failure("the server needs a user's name and password");
    failure.status = FRESHET_DENIED;
    throw Failure(failure);
  }
  const std::string proof = proof_of(verifier(user).value_or(""), password);
  {
    const std::scoped_lock lock(mutex_);
    const auto known = proofs_.find(user);
    if (known != proofs_.end() && CRYPTO_memcmp(known->second.data(), proof.data(), proof.size()) == 0)
      return user;
  }
  call(freshet_authenticate, db_, user.c_str(), password.data(), password.size());
  const std::scoped_lock lock(mutex_);
  if (proofs_.size() >= kMostProofs) proofs_.clear();
  proofs_[user] = proof;
  return user;
}

Connection Logins::connect(const std::string& user) const {
  freshet_principal principal{};
  principal.size = sizeof principal;
  principal.name = user.c_str();
  freshet_connection* connection = nullptr;
  call(freshet_connect_as, db_, &principal, &connection);
  return Connection(connection);
}

}  // namespace freshet::cli
