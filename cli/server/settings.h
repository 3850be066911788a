// What `freshet serve` is told on its command line.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace freshet::cli {

inline constexpr uint16_t kDefaultHttpPort = 3100;
inline constexpr uint16_t kDefaultPostgresPort = 5432;

struct Limits {
  // An HTTP body once it is decompressed, a PostgreSQL message, or a row of a COPY.
  uint64_t request_bytes = uint64_t{64} << 20;
  // The data of a COPY FROM STDIN, which waits in a temporary file.
  uint64_t copy_bytes = uint64_t{1} << 30;
  // The rows held back for one reply, and the events that may wait for one subscriber.
  uint64_t buffer_bytes = uint64_t{16} << 20;
  // For each protocol.
  size_t connections = 256;
  // From the start of a statement until its last row has been sent.
  std::chrono::milliseconds statement = std::chrono::seconds(60);
  // Between the statements of a transaction, which may pin a snapshot.
  std::chrono::milliseconds idle_transaction = std::chrono::minutes(10);
  // How long a transaction that has written may wait for its client, in all, while other writers wait for it.
  // It is less than they wait by default.
  std::chrono::milliseconds idle_writer = std::chrono::seconds(3);
  // How long a client may send or take nothing in the middle of a request or a reply.
  std::chrono::milliseconds stall = std::chrono::seconds(30);
  // How long running requests get to finish after SIGTERM.
  std::chrono::milliseconds drain = std::chrono::seconds(10);
};

struct ServerSettings {
  std::string address = "localhost";
  // A port of 0 lets the system choose.
  uint16_t http_port = kDefaultHttpPort;
  // If none is named, the default is used unless it is taken.
  std::optional<uint16_t> postgres_port;
  bool without_postgres = false;
  // PEM files; both or neither.
  std::string tls_certificate;
  std::string tls_key;
  std::string admin_password_file;
  // The origins whose web pages may use the server, and further names that it answers to.
  std::vector<std::string> allowed_origins;
  std::vector<std::string> allowed_hosts;
  Limits limits;
};

}  // namespace freshet::cli
