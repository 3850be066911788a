// The server's side of an HTTP connection.
#pragma once

#include "server/channel.h"
#include "server/http/message.h"
#include "server/settings.h"

namespace freshet::cli {

struct HttpHandler {
  // It does not throw.
  std::function<Reply(Request&)> answer;
  // For a request that is not valid HTTP.
  std::function<Reply(const Refusal&)> refuse;
  // Whether the connection is to stay open, although it has long been idle.
  std::function<bool()> is_needed;
  // Whether the server has all the connections that it may, so that an idle one gives way sooner.
  std::function<bool()> is_crowded;
  // For a client that is only to be turned away: there is one reply, within the channel's deadline.
  bool answers_once = false;
};

// Answers requests until the client leaves or has long been idle, or the server drains.
void respond(Channel& channel, const Limits& limits, const HttpHandler& handler);

}  // namespace freshet::cli
