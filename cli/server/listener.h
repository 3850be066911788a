// Accepts the clients of one protocol, and gives each a thread.
#pragma once

#include <functional>
#include <list>

#include "server/server.h"
#include "server/service.h"

namespace freshet::cli {

struct Protocol {
  // For metrics, and the scheme of the address that is printed.
  std::string name;
  std::string scheme;
  // Talks to a client until it leaves, or until Channel::await() says that the server is draining.
  std::function<void(Channel&)> serve;
  // Tells a client that there are too many connections. The channel has a short deadline.
  std::function<void(Channel&)> refuse;
};

class Listener final : public Service {
 public:
  // Binds the port. Throws Failure, with the status FRESHET_BUSY if the port is taken.
  Listener(Server& server, uint16_t port, Protocol protocol);
  ~Listener() override { stop(); }

  void start() override;
  void drain() override { draining_.raise(); }
  void await_drained(Clock::time_point deadline) override;
  void stop() override;

  bool is_full() const { return static_cast<size_t>(connected_.load()) >= limits_.connections; }

 private:
  struct Client {
    Descriptor socket;
    bool is_refused = false;
    std::thread thread;
  };

  void accept_clients();
  void admit(Descriptor socket);
  void attend(std::list<Client>::iterator client);

  const Limits& limits_;
  Protocol protocol_;
  Metric& connected_;
  Metric& refused_;
  std::vector<Descriptor> sockets_;
  std::string url_;
  Signal draining_;
  std::thread acceptor_;
  std::mutex mutex_;
  std::condition_variable client_left_;
  std::list<Client> clients_;
  std::thread last_to_leave_;  // joined by the next
};

// Whether only this machine can reach the address. Throws Failure if it is unknown.
bool is_loopback(const std::string& address);

}  // namespace freshet::cli
