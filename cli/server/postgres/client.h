// A channel that carries PostgreSQL's messages.
#pragma once

#include <deque>

#include "server/channel.h"
#include "server/postgres/wire/replies.h"
#include "server/settings.h"

namespace freshet::cli::postgres {

// It has closed its socket or has stalled, so there is nobody to tell.
struct ClientGone : std::exception {};

// A message that has not been decoded.
struct Frame {
  char type = 0;
  std::string body;
};

// Whatever reads or writes may throw ClientGone, and whatever reads a FatalError.
class Client {
 public:
  Client(Channel& channel, const Limits& limits) : channel_(channel), limits_(limits) {}

  Channel& channel() const { return channel_; }
  Replies& replies() { return replies_; }

  void flush();
  // So rows go out as they are made, and only these few are held.
  void flush_if_full() {
    if (replies_.bytes().size() >= std::min<uint64_t>(kFullBytes, limits_.buffer_bytes)) flush();
  }

  // These two are for the login.
  std::string read_untyped() { return read_body(kMostLoginBytes); }
  Frame read_small() { return read_frame(kMostLoginBytes); }

  // As Channel::await().
  Channel::Wait await(std::chrono::milliseconds timeout, const Signal* wake = nullptr);
  Frame read();
  // The next message if it has begun to arrive, or null. It is still to be read.
  const Frame* peek();
  // Sets one more message aside. That is how a client's leaving is noticed behind messages that must wait.
  void read_ahead();

 private:
  static constexpr size_t kFullBytes = size_t{64} << 10;

  Frame read_frame(size_t most);
  std::string read_body(size_t most);

  Channel& channel_;
  const Limits& limits_;
  Replies replies_;
  std::deque<Frame> ahead_;
};

}  // namespace freshet::cli::postgres
