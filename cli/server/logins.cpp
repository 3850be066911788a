#include "server/logins.h"

#include <array>

#include "failure.h"
#include "server/crypto.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr size_t kMostProofs = 4096;

}  // namespace

bool Logins::is_open() const { return is_on_loopback_ && verifier(kAdmin).value_or("").empty(); }

bool Logins::is_trusted(const std::string& user) const {
  return is_open() && (user.empty() || same_ignoring_case(user, kAdmin) || !verifier(user));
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
  if (user.empty() || user.find('\0') != std::string::npos)
    throw Failure(FRESHET_DENIED, "the server needs a user's name and password");
  const std::string proof = sha256(verifier(user).value_or("") + '\0' + std::string(password));
  {
    const std::scoped_lock lock(mutex_);
    const auto known = proofs_.find(user);
    if (known != proofs_.end() && same_secret(known->second, proof)) return user;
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
