// What the parts of one logged-in connection share.
#pragma once

#include "server/postgres/cancellation.h"
#include "server/postgres/portals.h"
#include "server/postgres/transaction_block.h"
#include "server/server.h"

namespace freshet::cli::postgres {

struct Context {
  Context(Server& shared, Client& caller, Connection opened, const Startup& startup,
          Cancellations& cancellations)
      : server(shared),
        client(caller),
        replies(caller.replies()),
        connection(std::move(opened)),
        cancellation(cancellations, connection.get()),
        settings(connection.get(), startup, cancellation.key().process, replies),
        block(connection.get(), caller.channel(), settings, shared.limits.idle_writer),
        portals(shared.limits.request_bytes) {}

  // The longest that a transaction, a cursor or a COPY waits for the next message.
  std::chrono::milliseconds idle_limit() const {
    return std::min(server.limits.idle_transaction,
                    settings.idle_timeout().value_or(server.limits.idle_transaction));
  }

  Server& server;
  Client& client;
  Replies& replies;
  Connection connection;
  Cancellation cancellation;
  SessionSettings settings;
  TransactionBlock block;
  Portals portals;
};

inline FatalError shutting_down() {
  return {kAdminShutdown, "terminating connection: the server is shutting down"};
}

inline SqlError cancelled() { return {kQueryCanceled, "canceling statement due to user request"}; }

}  // namespace freshet::cli::postgres
