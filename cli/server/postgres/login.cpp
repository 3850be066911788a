#include "server/postgres/login.h"

#include "server/postgres/scram.h"

namespace freshet::cli::postgres {

std::optional<Startup> greet(Server& server, Client& client, Cancellations& cancellations) {
  Channel& channel = client.channel();
  std::array<bool, std::variant_size_v<Opening>> was_asked{};
  while (true) {
    Opening opening = decode_opening(client.read_untyped());
    if (auto* startup = std::get_if<Startup>(&opening)) return std::move(*startup);
    if (const auto* key = std::get_if<CancelRequest>(&opening)) {
      cancellations.request(*key);
      return std::nullopt;
    }
    if (std::exchange(was_asked[opening.index()], true) || channel.is_encrypted())
      throw SqlError(kProtocolViolation, "encryption has been settled already");
    const bool encrypts = std::holds_alternative<SslRequest>(opening) && server.tls;
    if (!channel.write(encrypts ? "S" : "N") || (encrypts && !channel.start_tls(*server.tls)))
      throw ClientGone();
  }
}

Connection log_in(Server& server, Client& client, const Startup& startup) {
  if (startup.asks_for_more) client.replies().protocol_version(startup.extensions);
  const Logins& logins = server.logins;
  const bool is_trusted = logins.is_trusted(startup.user);
  if (!is_trusted) {
    if (startup.user.empty()) throw SqlError(kInvalidAuthorization, "the startup packet names no user");
    const std::string mock = mock_verifier(startup.user, logins.verifier(kAdmin).value_or(""));
    const std::string verifier = logins.verifier(startup.user).value_or("");
    if (!prove_password(client, verifier.empty() ? mock : verifier))
      throw SqlError(kInvalidPassword, "password authentication failed for user " + excerpt(startup.user));
  }
  Connection connection = logins.connect(is_trusted ? kAdmin : startup.user);
  client.replies().authentication(Authentication::kOk);
  return connection;
}

}  // namespace freshet::cli::postgres
