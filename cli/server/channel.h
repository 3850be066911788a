// The connection to one client.
#pragma once

#include <poll.h>

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "server/descriptor.h"
#include "server/tls.h"

namespace freshet::cli {

using Clock = std::chrono::steady_clock;

// Reads are buffered and writes are not. Neither waits longer than `stall` for the client. For one thread.
class Channel {
 public:
  enum class Wait { kInput, kWoken, kDraining, kTimeout };

  // The socket does not block, and stays the caller's.
  Channel(int socket, std::chrono::milliseconds stall, const Signal& draining);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  // Gives the client a moment to finish sending, as closing on unread bytes would destroy the last reply.
  ~Channel();

  int socket() const { return socket_; }
  bool is_encrypted() const { return tls_ != nullptr; }
  // Null unless it is.
  SSL* tls() const { return tls_; }

  // Does the handshake. Fails if plain bytes have been read ahead, which anyone on the path may have put
  // there.
  bool start_tls(const TlsContext& context);
  // The first byte that the client sends, left unread; for telling TLS from plain text.
  std::optional<char> peek();

  // Waits between requests. kInput also stands for the end of the input. A negative timeout is none.
  Wait await(std::chrono::milliseconds timeout, const Signal* wake = nullptr);

  // Some bytes, or 0 if the client has gone or has stalled.
  size_t read(std::span<char> into);
  bool read_all(std::span<char> into);
  bool write(std::string_view bytes);

  // Reads and writes also give up at this time, so that a trickle of bytes cannot keep them going.
  void set_deadline(std::optional<Clock::time_point> deadline) { deadline_ = deadline; }
  bool has_timed_out() const { return has_timed_out_; }
  // From now on every wait is cut into short ones, and `hook`, unless it is empty, is told the length of
  // each.
  void while_waiting(std::function<void(Clock::duration)> hook) { waiting_hook_ = std::move(hook); }

 private:
  size_t receive(std::span<char> into);
  // After a call that gave `outcome` and moved no bytes: waits, and says whether to call again.
  bool can_retry(ptrdiff_t outcome, int16_t event);
  bool wait_until_ready(int16_t event);
  // Whether any became ready. A negative timeout is none.
  bool poll_for(std::span<pollfd> wanted, std::chrono::milliseconds timeout) const;

  int socket_;
  std::chrono::milliseconds stall_;
  const Signal& draining_;
  std::optional<Clock::time_point> deadline_;
  bool has_timed_out_ = false;
  std::function<void(Clock::duration)> waiting_hook_;
  SSL* tls_ = nullptr;
  std::array<char, size_t{16} << 10> buffer_;
  std::string_view unread_;  // in buffer_
};

}  // namespace freshet::cli
