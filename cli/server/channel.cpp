#include "server/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace freshet::cli {
namespace {

constexpr std::chrono::seconds kLinger{1};

int clamp_to_int(auto number) { return static_cast<int>(std::min<decltype(number)>(number, INT_MAX)); }

}  // namespace

Channel::Channel(int socket, std::chrono::milliseconds stall, const Signal& draining)
    : socket_(socket), stall_(stall), draining_(draining) {}

Channel::~Channel() {
  if (tls_ != nullptr) SSL_shutdown(tls_);
  SSL_free(std::exchange(tls_, nullptr));
  shutdown(socket_, SHUT_WR);
  deadline_ = Clock::now() + kLinger;
  unread_ = {};
  while (Clock::now() < *deadline_ && await(kLinger) == Wait::kInput && receive(buffer_) != 0) {
  }
}

bool Channel::start_tls(const TlsContext& context) {
  if (!unread_.empty() || tls_ != nullptr) return false;
  tls_ = SSL_new(context.get());
  if (tls_ == nullptr || SSL_set_fd(tls_, socket_) != 1) return false;
  while (true) {
    const int outcome = SSL_accept(tls_);
    if (outcome == 1) return true;
    if (!can_retry(outcome, POLLIN)) return false;
  }
}

std::optional<char> Channel::peek() {
  char byte = 0;
  while (true) {
    const ssize_t count = recv(socket_, &byte, 1, MSG_PEEK);
    if (count == 1) return byte;
    if (!can_retry(count, POLLIN)) return std::nullopt;
  }
}

Channel::Wait Channel::await(std::chrono::milliseconds timeout, const Signal* wake) {
  const bool has_input = !unread_.empty() || (tls_ != nullptr && SSL_pending(tls_) > 0);
  std::array<pollfd, 3> wanted{{{draining_.descriptor(), POLLIN, 0},
                                {socket_, POLLIN, 0},
                                {wake != nullptr ? wake->descriptor() : -1, POLLIN, 0}}};
  poll_for(wanted, has_input ? std::chrono::milliseconds(0) : timeout);
  if (wanted[0].revents != 0) return Wait::kDraining;
  if (has_input || wanted[1].revents != 0) return Wait::kInput;
  return wanted[2].revents != 0 ? Wait::kWoken : Wait::kTimeout;
}

size_t Channel::read(std::span<char> into) {
  if (unread_.empty()) {
    if (into.size() >= buffer_.size()) return receive(into);
    unread_ = {buffer_.data(), receive(buffer_)};
  }
  const size_t count = unread_.copy(into.data(), into.size());
  unread_.remove_prefix(count);
  return count;
}

bool Channel::read_all(std::span<char> into) {
  while (!into.empty()) {
    const size_t count = read(into);
    if (count == 0) return false;
    into = into.subspan(count);
  }
  return true;
}

bool Channel::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ptrdiff_t count = tls_ != nullptr ? SSL_write(tls_, bytes.data(), clamp_to_int(bytes.size()))
                                            : send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(count);
    } else if (!can_retry(count, POLLOUT)) {
      return false;
    }
  }
  return true;
}

size_t Channel::receive(std::span<char> into) {
  while (true) {
    const ptrdiff_t count = tls_ != nullptr ? SSL_read(tls_, into.data(), clamp_to_int(into.size()))
                                            : recv(socket_, into.data(), into.size(), 0);
    if (count > 0) return count;
    if (!can_retry(count, POLLIN)) return 0;
  }
}

bool Channel::can_retry(ptrdiff_t outcome, int16_t event) {
  if (tls_ == nullptr) return outcome < 0 && (errno == EINTR || (errno == EAGAIN && wait_until_ready(event)));
  const int need = SSL_get_error(tls_, static_cast<int>(outcome));
  ERR_clear_error();
  if (need == SSL_ERROR_WANT_READ) return wait_until_ready(POLLIN);
  return need == SSL_ERROR_WANT_WRITE && wait_until_ready(POLLOUT);
}

bool Channel::wait_until_ready(int16_t event) {
  std::chrono::milliseconds patience = stall_;
  if (deadline_)
    patience = std::min(patience, std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now()));
  pollfd wanted = {socket_, event, 0};
  has_timed_out_ = patience.count() <= 0 || !poll_for({&wanted, 1}, patience);
  return !has_timed_out_;
}

bool Channel::poll_for(std::span<pollfd> wanted, std::chrono::milliseconds timeout) const {
  constexpr std::chrono::milliseconds kSlice{100};
  while (true) {
    const bool is_sliced = waiting_hook_ && (timeout.count() < 0 || timeout > kSlice);
    const Clock::time_point start = Clock::now();
    const int ready =
        poll(wanted.data(), wanted.size(), clamp_to_int((is_sliced ? kSlice : timeout).count()));
    if (ready < 0 && errno == EINTR) continue;
    if (waiting_hook_) waiting_hook_(Clock::now() - start);
    if (ready != 0 || !is_sliced) return ready != 0;
    if (timeout.count() > 0) timeout -= kSlice;
  }
}

}  // namespace freshet::cli
