// What HTTP adds to ingestion, and to the way from a commit to its subscriber. Both use sync=interval.
#include <algorithm>
#include <csignal>
#include <future>
#include <thread>

#include "harness.h"
#include "log_feed.h"
#include "server/remote.h"
#include "system.h"

namespace bench {
namespace {

// Finding the lines is a part of the work on both sides.
void ingest_embedded(Database& database, std::string_view body) {
  std::vector<freshet_log_event> events;
  for (size_t end = 0; (end = body.find('\n')) != std::string_view::npos; body.remove_prefix(end + 1))
    events.push_back({&body.front(), end, "http", FRESHET_NO_TIMESTAMP, nullptr, 0});
  call(freshet_ingest, database.connection(), "main", events.data(), events.size());
}

}  // namespace

// Without views, so that the engine's own work hides as little as it can.
void bench_server_ingest(const Sizes& sizes) {
  const Scratch scratch;
  const std::string path = scratch.path("embedded");
  const freshet_options options{.size = sizeof options,
                                .flags = FRESHET_OPEN_BACKGROUND_TICK,
                                .path = path.c_str(),
                                .sync = FRESHET_SYNC_INTERVAL};
  Database database(&options);
  const ServerProcess server(scratch.path("served"), {"--sync", "interval"});
  HttpConnection connection(server.port());
  const size_t total = sizes.runs * sizes.batches_per_run * sizes.batch;
  LogFeed feed(total);
  double embedded = 0;
  double served = 0;
  for (size_t run = 0; run < sizes.runs; ++run) {
    std::vector<std::string> bodies(sizes.batches_per_run);
    for (std::string& body : bodies) {
      for (const freshet_log_event& event : feed.next(sizes.batch))
        body.append(event.text, event.length) += '\n';
    }
    embedded += seconds_for([&] {
      for (const std::string& body : bodies) ingest_embedded(database, body);
    });
    served += seconds_for([&] {
      for (const std::string& body : bodies) connection.post("/api/v1/ingest/raw", body);
    });
  }
  const std::string check = "SELECT count(*), sum(duration::BIGINT)::BIGINT FROM main";
  const std::vector<int64_t> found = connection.sql(check);
  require_same("events over HTTP", Figures(found.begin(), found.end()), database.query(check));
  const double millions = static_cast<double>(total) / 1e6;
  print_figure("The library", millions / embedded, "M events/s");
  print_figure("HTTP, one client", millions / served, "M events/s");
  print_target("Library / HTTP", served / embedded, under(2));
}

// Time counts from when an insert is due, so that one which is held up by another counts too.
void bench_server_latency(const Sizes& sizes) {
  using Clock = std::chrono::steady_clock;
  const int64_t commits = sizes.tiny ? 50 : 20'000;
  const Scratch scratch;
  ServerProcess server(scratch.path("db"), {"--sync", "interval"});
  HttpConnection writer(server.port());
  HttpConnection subscriber(server.port());
  writer.sql(R"(CREATE TABLE ticks (ts TIMESTAMP, sensor INT, n BIGINT) TIMESTAMP(ts) PARTITION BY DAY;
                CREATE MATERIALIZED VIEW newest AS SELECT sensor, max(n) AS n FROM ticks GROUP BY sensor;)");
  subscriber.subscribe("newest");
  subscriber.next_added();
  const Clock::time_point start = Clock::now();
  const auto due = [&](int64_t n) { return start + std::chrono::milliseconds(n); };
  auto delays = std::async(std::launch::async, [&] {
    std::vector<double> seconds;
    for (int64_t n = 1; n <= commits; ++n) {
      if (subscriber.next_added().value().at(1) != n)
        throw std::runtime_error("the subscriber missed a commit");
      seconds.push_back(std::chrono::duration<double>(Clock::now() - due(n)).count());
    }
    return seconds;
  });
  try {
    for (int64_t n = 1; n <= commits; ++n) {
      std::this_thread::sleep_until(due(n));
      writer.sql("INSERT INTO ticks VALUES (now(), " + std::to_string(n % 100) + ", " + std::to_string(n) +
                 ")");
    }
  } catch (const std::exception&) {
    server.end(SIGKILL);  // which ends the subscriber's wait
    throw;
  }
  const Latency latency(delays.get());
  print_figure("Insert to subscriber, p50", latency.p50 / 1e3, "ms");
  print_target("Insert to subscriber, p99", latency.p99 / 1e3, under(5), "ms");
}

}  // namespace bench
