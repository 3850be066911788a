#include "server/postgres/service.h"

#include "output.h"
#include "server/listener.h"
#include "server/postgres/conversation.h"
#include "server/postgres/login.h"

namespace freshet::cli::postgres {
namespace {

constexpr std::chrono::seconds kTimeForLastWords{1};

// Whatever `work` throws ends the connection.
void attend_client(Server& server, Channel& channel, const std::function<void(Client&)>& work) {
  Client client(channel, server.limits);
  try {
    work(client);
  } catch (const Failure& failure) {
    client.replies().error(failure, true);
    channel.set_deadline(Clock::now() + kTimeForLastWords);
    channel.write(client.replies().bytes());
  } catch (const ClientGone&) {
    return;
  }
}

void serve_client(Server& server, Client& client, Cancellations& cancellations) {
  client.channel().set_deadline(Clock::now() + server.limits.stall);
  if (client.await(server.limits.stall) != Channel::Wait::kInput) return;
  const std::optional<Startup> startup = greet(server, client, cancellations);
  if (!startup) return;
  Context context(server, client, log_in(server, client, *startup), *startup, cancellations);
  client.channel().set_deadline(std::nullopt);
  converse(context);
}

void refuse_client(Server& server, Client& client, Cancellations& cancellations) {
  if (!greet(server, client, cancellations)) return;
  throw SqlError(kTooManyConnections,
                 "sorry, too many clients already: the limit is " + std::to_string(server.limits.connections),
                 "the server's --max-connections sets it");
}

}  // namespace

std::unique_ptr<Service> make_service(Server& server) {
  if (server.settings.without_postgres) return nullptr;
  const auto cancellations = std::make_shared<Cancellations>();
  const auto handler = [&](auto* work) {
    return [&server, cancellations, work](Channel& channel) {
      attend_client(server, channel, [&](Client& client) { work(server, client, *cancellations); });
    };
  };
  try {
    return std::make_unique<Listener>(
        server, server.settings.postgres_port.value_or(kDefaultPostgresPort),
        Protocol{"postgres", "postgresql", handler(serve_client), handler(refuse_client)});
  } catch (const Failure& failure) {
    if (server.settings.postgres_port || failure.status != FRESHET_BUSY) throw;
    write_message(std::string("notice: PostgreSQL's protocol is off: ") + failure.what() +
                  "; --pg-port chooses another port\n");
    return nullptr;
  }
}

}  // namespace freshet::cli::postgres
