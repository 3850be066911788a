// The connection's settings, as far as the server acts on them or reports them.
#pragma once

#include "server/postgres/client.h"

namespace freshet::cli::postgres {

class SessionSettings {
 public:
  // Applies those that the client starts with.
  SessionSettings(freshet_connection* connection, const Startup& startup, int32_t process, Replies& replies);

  // After a statement that may have changed some: tells the client which.
  void refresh();
  // Passes the connection's notices on, unless the client wants none.
  void send_notices();
  void notify(std::string_view notice);

  std::optional<std::chrono::milliseconds> statement_timeout() const { return statement_timeout_; }
  std::optional<std::chrono::milliseconds> idle_timeout() const { return idle_timeout_; }

 private:
  void apply(const std::string& name, const std::string& value);

  freshet_connection* connection_;
  Replies& replies_;
  std::vector<std::optional<std::string>> reported_;
  std::optional<std::chrono::milliseconds> statement_timeout_;
  std::optional<std::chrono::milliseconds> idle_timeout_;
  bool wants_notices_ = true;
};

}  // namespace freshet::cli::postgres
