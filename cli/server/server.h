// What the server's protocols share.
#pragma once

#include <optional>

#include "server/logins.h"
#include "server/metrics.h"
#include "server/settings.h"
#include "server/tls.h"
#include "server/watchdog.h"

namespace freshet::cli {

// It outlives every service, and any thread may use it.
struct Server {
  // Throws Failure.
  Server(freshet_db* database, const ServerSettings& chosen);

  freshet_db* db;
  const ServerSettings& settings;
  const Limits& limits;
  std::optional<TlsContext> tls;
  Metrics metrics;
  Logins logins;
  Watchdog watchdog;
};

}  // namespace freshet::cli
