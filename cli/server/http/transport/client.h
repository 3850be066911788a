// The client's side of an HTTP connection.
#pragma once

#include <atomic>
#include <memory>

#include "server/http/message.h"

namespace httplib {
class Client;
}

namespace freshet::cli {

class HttpClient {
 public:
  struct Settings {
    // A scheme, a host and perhaps a port.
    std::string origin;
    std::string user;
    std::string password;
    // The certificate to trust, if not the system's.
    std::string authority_file;
  };

  explicit HttpClient(const Settings& settings);
  ~HttpClient();

  // Gives the status and the body. If there is a `receive`, it gets the body of a success instead, as that
  // comes. Throws Failure if there is no whole reply.
  Reply send(const std::string& method, const std::string& target, std::string_view body,
             const Sink& receive = {});

  // Tells the server that nothing more will be sent, which makes it stop the request in hand, and say how
  // that ended. For a signal handler.
  void hang_up() noexcept;
  // During the last request, which has then closed its connection.
  bool has_hung_up() const { return has_hung_up_; }

 private:
  std::string origin_;
  std::unique_ptr<httplib::Client> client_;
  std::atomic<int> socket_ = -1;
  std::atomic<bool> is_waiting_ = false;
  std::atomic<bool> has_hung_up_ = false;
};

}  // namespace freshet::cli
