#include "server/remote.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

// admin:bench
constexpr std::string_view kCommonHeaders = "Host: localhost\r\nAuthorization: Basic YWRtaW46YmVuY2g=\r\n";

std::vector<int64_t> integers_in(std::string_view text) {
  std::vector<int64_t> values;
  for (const char* at = text.begin(); at != text.end();) {
    at = *at >= '0' && *at <= '9' ? std::from_chars(at, text.end(), values.emplace_back()).ptr : at + 1;
  }
  return values;
}

std::string_view text_between(std::string_view text, std::string_view start, std::string_view end) {
  const size_t at = text.find(start);
  if (at == std::string_view::npos) throw std::runtime_error("the server sent " + std::string(text));
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

}  // namespace

ServerProcess::ServerProcess(const std::string& directory, const std::vector<std::string>& options) {
  std::vector<std::string> arguments = {FRESHET_PROGRAM, "serve", "--db",   directory,
                                        "--port",        "0",     "--no-pg"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  std::string password = "FRESHET_ADMIN_PASSWORD=bench";
  std::array<char*, 2> environment{password.data(), nullptr};
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  const int fault =
      posix_spawn(&process_, pointers[0], &actions, nullptr, pointers.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  log_ = fdopen(ends[0], "r");
  std::array<char, 1024> line{};
  while (fault == 0 && std::fgets(line.data(), line.size(), log_) != nullptr) {
    const std::string_view text = line.data();
    if (text.starts_with("listening on")) port_ = static_cast<uint16_t>(integers_in(text).back());
    if (text == "ready\n") return;
  }
  throw std::runtime_error(std::string("the server did not start: ") + line.data());
}

ServerProcess::~ServerProcess() {
  if (process_ != 0) end(SIGKILL);
  std::fclose(log_);
}

double ServerProcess::resident_megabytes() const {
  std::ifstream status("/proc/" + std::to_string(process_) + "/status");
  for (std::string word; status >> word;) {
    if (double kilobytes = 0; word == "VmRSS:" && status >> kilobytes) return kilobytes / 1024;
  }
  throw std::runtime_error("the server has ended");
}

int ServerProcess::end(int signal) {
  int status = 0;
  kill(process_, signal);
  waitpid(std::exchange(process_, 0), &status, 0);
  return status;
}

HttpConnection::HttpConnection(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return;
  close(socket_);
  throw std::runtime_error("cannot connect to the server");
}

HttpConnection::~HttpConnection() { close(socket_); }

std::string HttpConnection::post(std::string_view target, std::string_view body) {
  const std::string head = send("POST " + std::string(target), body);
  std::string reply = take(integers_in(text_between(head, "Content-Length:", "\r")).at(0));
  if (!head.starts_with("HTTP/1.1 200")) throw std::runtime_error("the server refused a request: " + reply);
  return reply;
}

std::vector<int64_t> HttpConnection::sql(std::string_view sql) {
  return integers_in(text_between(post("/api/v1/sql", sql), "\"rows\":", "\""));
}

void HttpConnection::subscribe(const std::string& name) {
  if (!send("GET /api/v1/subscribe?name=" + name, "").starts_with("HTTP/1.1 200"))
    throw std::runtime_error("cannot subscribe to " + name);
}

std::optional<std::vector<int64_t>> HttpConnection::next_added() {
  while (true) {
    if (const size_t end = events_.find("\n\n"); end != std::string::npos) {
      const std::string event = events_.substr(0, end);
      events_.erase(0, end + 2);
      if (!event.starts_with(':')) return integers_in(text_between(event, "\"added\":", "\n"));
      continue;
    }
    const size_t size = std::stoul(take_through("\r\n"), nullptr, 16);
    if (size == 0) return std::nullopt;
    events_.append(take(size + 2), 0, size);
  }
}

std::string HttpConnection::send(std::string_view request_line, std::string_view body) {
  const std::string head = std::string(request_line) + " HTTP/1.1\r\n" + std::string(kCommonHeaders) +
                           "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n";
  std::array<iovec, 2> parts{
      {{const_cast<char*>(head.data()), head.size()}, {const_cast<char*>(body.data()), body.size()}}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  if (std::cmp_not_equal(sendmsg(socket_, &message, MSG_NOSIGNAL), head.size() + body.size()))
    throw std::runtime_error("cannot write to the server");
  return take_through("\r\n\r\n");
}

std::string HttpConnection::take_through(std::string_view end) {
  while (unread_.find(end) == std::string::npos) receive();
  return take(unread_.find(end) + end.size());
}

std::string HttpConnection::take(size_t count) {
  while (unread_.size() < count) receive();
  std::string taken = unread_.substr(0, count);
  unread_.erase(0, count);
  return taken;
}

void HttpConnection::receive() {
  std::array<char, 16384> buffer;
  const ssize_t count = recv(socket_, buffer.data(), buffer.size(), 0);
  if (count <= 0) throw std::runtime_error("the server closed a connection");
  unread_.append(buffer.data(), count);
}

}  // namespace bench
