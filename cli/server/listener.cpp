#include "server/listener.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "display.h"
#include "output.h"

namespace freshet::cli {
namespace {

// Clients past the limit are told so, this many at a time; any more are only disconnected.
constexpr size_t kMostRefusals = 64;
constexpr std::chrono::seconds kTimeToRefuse{2};
constexpr std::chrono::milliseconds kPauseWithoutDescriptors{50};

union Address {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;

  bool is_v6() const { return any.sa_family == AF_INET6; }
  in_port_t& port() { return is_v6() ? v6.sin6_port : v4.sin_port; }
};

Address resolve_one(const std::string& name) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int fault = getaddrinfo(name.c_str(), nullptr, &hints, &found); fault != 0)
    throw Failure("cannot find the address '" + name + "': " + gai_strerror(fault));
  Address address{};
  std::memcpy(&address, found->ai_addr, std::min<size_t>(found->ai_addrlen, sizeof address));
  freeaddrinfo(found);
  return address;
}

// Clients differ in what they take localhost to be.
std::vector<Address> resolve(const std::string& name) {
  if (name == "localhost") return {resolve_one("127.0.0.1"), resolve_one("::1")};
  return {resolve_one(name)};
}

void set_option(const Descriptor& socket, int level, int option, int value = 1) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

// Stores the port that was chosen in the address.
std::optional<Descriptor> listen_on(Address& address) {
  Descriptor socket(::socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  set_option(socket, SOL_SOCKET, SO_REUSEADDR);
  socklen_t size = sizeof address;
  if (bind(socket.get(), &address.any, size) != 0 || listen(socket.get(), SOMAXCONN) != 0 ||
      getsockname(socket.get(), &address.any, &size) != 0)
    return std::nullopt;
  return socket;
}

std::string host_and_port(Address address) {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(&address.any, sizeof address, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  const std::string name = host.data();
  return (address.is_v6() ? "[" + name + "]" : name) + ":" + std::to_string(ntohs(address.port()));
}

// Replies leave at once, and a client whose machine has vanished is noticed within two minutes.
void tune(const Descriptor& socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 6);
}

}  // namespace

bool is_loopback(const std::string& address) {
  return std::ranges::all_of(resolve(address), [](const Address& one) {
    return one.is_v6() ? IN6_IS_ADDR_LOOPBACK(&one.v6.sin6_addr)
                       : ntohl(one.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  });
}

Listener::Listener(Server& server, uint16_t port, Protocol protocol)
    : limits_(server.limits),
      protocol_(std::move(protocol)),
      connected_(server.metrics.series("freshet_connections", "Clients that are connected.",
                                       "protocol=\"" + protocol_.name + "\"")),
      refused_(server.metrics.series("freshet_connections_refused_total", "Clients past the limit.",
                                     "protocol=\"" + protocol_.name + "\"")) {
  in_port_t chosen = htons(port);
  for (Address address : resolve(server.settings.address)) {
    address.port() = chosen;
    std::optional<Descriptor> socket = listen_on(address);
    if (!socket && sockets_.empty()) {
      const bool is_taken = errno == EADDRINUSE;
      Failure failure = system_failure("listen on " + host_and_port(address));
      if (is_taken) failure.status = FRESHET_BUSY;
      throw Failure(failure);
    }
    if (!socket) continue;  // a machine without IPv6
    if (sockets_.empty()) url_ = protocol_.scheme + "://" + host_and_port(address);
    chosen = address.port();
    sockets_.push_back(std::move(*socket));
  }
}

void Listener::start() {
  acceptor_ = std::thread([this] { accept_clients(); });
  write_message("listening on " + url_ + "\n");
}

void Listener::await_drained(Clock::time_point deadline) {
  if (acceptor_.joinable()) acceptor_.join();
  std::unique_lock lock(mutex_);
  client_left_.wait_until(lock, deadline, [this] { return clients_.empty(); });
}

void Listener::stop() {
  drain();
  if (acceptor_.joinable()) acceptor_.join();
  std::unique_lock lock(mutex_);
  for (const Client& client : clients_) shutdown(client.socket.get(), SHUT_RDWR);
  client_left_.wait(lock, [this] { return clients_.empty(); });
  if (last_to_leave_.joinable()) last_to_leave_.join();
}

void Listener::accept_clients() {
  std::vector<pollfd> wanted = {{draining_.descriptor(), POLLIN, 0}};
  for (const Descriptor& socket : sockets_) wanted.push_back({socket.get(), POLLIN, 0});
  while (poll(wanted.data(), wanted.size(), -1) < 0 || wanted[0].revents == 0) {
    for (const pollfd& listening : std::span(wanted).subspan(1)) {
      if (listening.revents == 0) continue;
      Descriptor socket(accept4(listening.fd, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (socket.get() >= 0) {
        admit(std::move(socket));
      } else if (errno == EMFILE || errno == ENFILE) {
        std::this_thread::sleep_for(kPauseWithoutDescriptors);
      }
    }
  }
  sockets_.clear();
}

void Listener::admit(Descriptor socket) {
  tune(socket);
  const std::scoped_lock lock(mutex_);
  const auto served = static_cast<size_t>(connected_.load());
  const bool is_refused = served >= limits_.connections;
  if (is_refused) ++refused_;
  if (is_refused && clients_.size() >= served + kMostRefusals) return;
  const auto client = clients_.insert(clients_.end(), {std::move(socket), is_refused, {}});
  try {
    client->thread = std::thread([this, client] { attend(client); });
    if (!is_refused) ++connected_;
  } catch (const std::system_error& error) {
    clients_.erase(client);
    write_message(std::string("notice: a client was turned away for want of a thread: ") + error.what() +
                  "\n");
  }
}

void Listener::attend(std::list<Client>::iterator client) {
  try {
    Channel channel(client->socket.get(), limits_.stall, draining_);
    if (client->is_refused) channel.set_deadline(Clock::now() + kTimeToRefuse);
    (client->is_refused ? protocol_.refuse : protocol_.serve)(channel);
  } catch (const std::exception& error) {
    write_message("notice: a connection was dropped: " + printable(error.what()) + "\n");
  }
  std::unique_lock lock(mutex_);
  if (!client->is_refused) --connected_;
  std::thread previous = std::exchange(last_to_leave_, std::move(client->thread));
  clients_.erase(client);
  client_left_.notify_all();
  lock.unlock();
  if (previous.joinable()) previous.join();
}

}  // namespace freshet::cli
