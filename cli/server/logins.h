// Who may connect, and as whom. The rule is the same on every protocol.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "handles.h"

namespace freshet::cli {

// Any thread may use it. Everything here throws Failure; a refusal has the status FRESHET_DENIED.
class Logins {
 public:
  Logins(freshet_db* db, bool is_on_loopback) : db_(db), is_on_loopback_(is_on_loopback) {}

  // Whether admin has no password and only this machine can connect.
  bool is_open() const;
  // Whether a client that gives this name, which may be empty, is admin without proving anything: the server
  // is open, and the name is admin or is nobody's.
  bool is_trusted(const std::string& user) const;
  // Nothing if there is no such user, and "" if the user has no password.
  std::optional<std::string> verifier(const std::string& user) const;

  // The user that a client with these credentials is.
  std::string authenticate(const std::string& user, std::string_view password);

  // For a user who has been authenticated.
  Connection connect(const std::string& user) const;

 private:
  freshet_db* db_;
  bool is_on_loopback_;
  // Checking a password is slow by design, and HTTP sends one with each request. So each user's last good one
  // is remembered, as a digest salted with the verifier that it matched.
  std::mutex mutex_;
  std::map<std::string, std::string> proofs_;
};

inline constexpr const char* kAdmin = "admin";

}  // namespace freshet::cli
