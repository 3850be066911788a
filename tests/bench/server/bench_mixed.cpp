// Writers, readers and subscribers at once, as fast as each can go, with every commit synced.
#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "harness.h"
#include "server/remote.h"
#include "system.h"

namespace bench {
namespace {

constexpr size_t kMixedWriters = 24;
constexpr size_t kMixedReaders = 24;
constexpr size_t kMixedSubscribers = 16;
constexpr std::string_view kMixedSchema = R"(
  CREATE TABLE ticks (ts TIMESTAMP, writer INT, n BIGINT) TIMESTAMP(ts) PARTITION BY DAY;
  CREATE MATERIALIZED VIEW totals AS SELECT writer, count(*) AS n FROM ticks GROUP BY writer;)";

using WriterCounts = std::array<std::atomic<int64_t>, kMixedWriters>;

// Each writer commits the numbers 1, 2, 3 and so on. The others check what they see against that.
class MixedLoad {
 public:
  MixedLoad(uint16_t port, WriterCounts& acknowledged) : port_(port), acknowledged_(acknowledged) {
    for (size_t i = 0; i < kMixedSubscribers; ++i) start(&MixedLoad::follow, i);
    for (size_t i = 0; i < kMixedWriters; ++i) start(&MixedLoad::write, i);
    for (size_t i = 0; i < kMixedReaders; ++i) start(&MixedLoad::read, i % kMixedWriters);
  }

  // Sends the signal in the midst of the load, and throws the first error from before it.
  int end_with(ServerProcess& server, int signal) {
    is_ending_ = true;
    const int status = server.end(signal);
    threads_.clear();
    if (!error_.empty()) throw std::runtime_error(error_);
    return status;
  }

  std::atomic<int64_t> writes = 0;
  std::atomic<int64_t> reads = 0;
  std::atomic<int64_t> events = 0;

 private:
  void start(void (MixedLoad::*role)(HttpConnection&, size_t), size_t number) {
    threads_.emplace_back([=, this] {
      try {
        HttpConnection connection(port_);
        (this->*role)(connection, number);
      } catch (const std::exception& error) {
        const std::scoped_lock lock(mutex_);
        if (!is_ending_ && error_.empty()) error_ = error.what();
      }
    });
  }

  // Each goes on until its connection fails.

  [[noreturn]] void write(HttpConnection& connection, size_t writer) {
    for (;; ++writes) {
      connection.post("/api/v1/sql",
                      R"json({"sql":"INSERT INTO ticks VALUES (now(), $1, $2)","params":[)json" +
                          std::to_string(writer) + "," + std::to_string(acknowledged_[writer] + 1) + "]}");
      ++acknowledged_[writer];
    }
  }

  [[noreturn]] void read(HttpConnection& connection, size_t writer) {
    for (;; ++reads) {
      const int64_t least = acknowledged_[writer];
      const std::vector<int64_t> seen =
          connection.sql("SELECT n FROM totals WHERE writer = " + std::to_string(writer));
      if ((seen.empty() ? 0 : seen[0]) < least)
        throw std::runtime_error("a reader missed an acknowledged row");
    }
  }

  [[noreturn]] void follow(HttpConnection& connection, size_t /*number*/) {
    connection.subscribe("totals");
    std::array<int64_t, kMixedWriters> counts{};
    for (bool is_snapshot = true;; is_snapshot = false, ++events) {
      const std::vector<int64_t> added = connection.next_added().value();
      for (size_t i = 0; i < added.size(); i += 2) {
        if (std::exchange(counts.at(added[i]), added[i + 1]) + 1 != added[i + 1] && !is_snapshot)
          throw std::runtime_error("a subscriber missed a commit");
      }
    }
  }

  uint16_t port_;
  WriterCounts& acknowledged_;
  std::atomic<bool> is_ending_ = false;
  std::mutex mutex_;
  std::string error_;
  std::vector<std::jthread> threads_;
};

// A writer's last row may have been committed without its hearing so, and then counts from now on.
void require_no_row_lost(uint16_t port, WriterCounts& acknowledged) {
  HttpConnection connection(port);
  const std::string sql =
      "SELECT count(*), count(DISTINCT n), coalesce(max(n), 0), "
      "(SELECT coalesce(max(n), 0) FROM totals WHERE writer = $1) FROM ticks WHERE writer = $1";
  for (size_t writer = 0; writer < kMixedWriters; ++writer) {
    const std::vector<int64_t> found = connection.sql(
        R"json({"sql": ")json" + sql + R"json(", "params": [)json" + std::to_string(writer) + "]}");
    if (std::ranges::count(found, found[0]) != 4 || found[0] < acknowledged[writer] ||
        found[0] > acknowledged[writer] + 1)
      throw std::runtime_error("writer " + std::to_string(writer) + " has " + std::to_string(found[0]) +
                               " rows, and " + std::to_string(acknowledged[writer]) + " were acknowledged");
    acknowledged[writer] = found[0];
  }
}

}  // namespace

void bench_server_mixed(const Sizes& sizes) {
  constexpr size_t kSamples = 6;
  const std::chrono::milliseconds step(sizes.tiny ? 50 : 10'000);
  const Scratch scratch;
  WriterCounts acknowledged{};
  std::optional<ServerProcess> server;
  const auto start = [&] {
    server.emplace(scratch.path("db"), std::vector<std::string>{"--memory-limit", "64MB"});
  };
  start();
  HttpConnection(server->port()).sql(kMixedSchema);
  for (const int signal : {SIGKILL, SIGTERM}) {
    MixedLoad load(server->port(), acknowledged);
    std::vector<double> megabytes;
    const double seconds = seconds_for([&] {
      while (megabytes.size() < (signal == SIGKILL ? kSamples : 1)) {
        std::this_thread::sleep_for(step);
        megabytes.push_back(server->resident_megabytes());
      }
    });
    if (const int status = load.end_with(*server, signal); signal == SIGTERM && status != 0)
      throw std::runtime_error("the server did not stop well");
    start();
    require_no_row_lost(server->port(), acknowledged);
    std::printf("  %.0f s, then %s: no error, and no acknowledged row lost\n", seconds,
                signal == SIGKILL ? "SIGKILL" : "SIGTERM");
    if (signal != SIGKILL) continue;
    print_figure("Commits a second", static_cast<double>(load.writes) / seconds);
    print_figure("Reads a second", static_cast<double>(load.reads) / seconds);
    print_figure("Events a second", static_cast<double>(load.events) / seconds);
    print_figure("Resident memory after 20 s", megabytes[1], "MB");
    print_target("Its peak / that", std::ranges::max(megabytes) / megabytes[1], under(1.1));
  }
}

}  // namespace bench
