#include "server/server.h"

#include "server/listener.h"

namespace freshet::cli {

Server::Server(freshet_db* database, const ServerSettings& chosen)
    : db(database),
      settings(chosen),
      limits(chosen.limits),
      logins(database, is_loopback(chosen.address)),
      watchdog(chosen.limits.statement, metrics) {
  if (!settings.tls_certificate.empty()) tls.emplace(settings.tls_certificate, settings.tls_key);
}

}  // namespace freshet::cli
