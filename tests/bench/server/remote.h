// `freshet serve` in a process of its own, and an HTTP client that is light enough to share its cores. A
// failure throws.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

// On a free port of 127.0.0.1, with an admin password.
class ServerProcess {
 public:
  ServerProcess(const std::string& directory, const std::vector<std::string>& options);
  ServerProcess(const ServerProcess&) = delete;
  ~ServerProcess();

  uint16_t port() const { return port_; }
  double resident_megabytes() const;
  // Gives the status of wait().
  int end(int signal);

 private:
  pid_t process_ = 0;
  FILE* log_ = nullptr;
  uint16_t port_ = 0;
};

class HttpConnection {
 public:
  explicit HttpConnection(uint16_t port);
  HttpConnection(const HttpConnection&) = delete;
  ~HttpConnection();

  // The body of a reply of 200.
  std::string post(std::string_view target, std::string_view body);
  // The rows of a statement that gives integers, one value after another.
  std::vector<int64_t> sql(std::string_view sql);

  void subscribe(const std::string& name);
  // The values of the next event's added rows, which are integers; nothing at the end.
  std::optional<std::vector<int64_t>> next_added();

 private:
  // Gives the head of the reply.
  std::string send(std::string_view request_line, std::string_view body);
  std::string take_through(std::string_view end);
  std::string take(size_t count);
  void receive();

  int socket_;
  std::string unread_;
  std::string events_;
};

}  // namespace bench
