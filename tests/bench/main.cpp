// freshet_bench [--tiny] [NAME]: runs each benchmark, or those named NAME or NAME.*, on each workload.
#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <string_view>

#include "harness.h"

namespace bench {
namespace {

struct Benchmark {
  const char* name;
  const char* summary;
  void (*run)(const Workload&, const Sizes&);
  // In place of `run`, if it has no use for a workload.
  void (*run_once)(const Sizes&) = nullptr;
  // Whether it is for workloads with buckets too.
  bool takes_buckets = false;
};

constexpr auto kBenchmarks = std::to_array<Benchmark>({
    {"batch", "batches, reading the newest result after each", bench_batch, nullptr, true},
    {"row", "one row, from append to fresh result", bench_row, nullptr, true},
    {"late", "one row that is a minute late", bench_late},
    {"keys", "many keys with four rows each", bench_keys},
    {"join", "one row of either side of a join on a unique key", nullptr, bench_join},
    {"growth", "jobs at ten times their usual size", nullptr, bench_growth},
    {"continuous", "a continuous aggregate: ingestion, refreshes and reads", nullptr, bench_continuous},
    {"refresh", "a refreshable view, beside ClickHouse", nullptr, bench_refresh},
    {"streams.batch", "windows and a join of persistent queries", nullptr, bench_streams},
    {"streams.json", "JSON records, decoded and counted", nullptr, bench_records},
    {"streams.state", "state after ten times the input", nullptr, bench_stream_state},
    {"nexmark", "the Nexmark auction queries", nullptr, bench_nexmark},
    {"logs", "log events: ingestion, and a query with and without its view", nullptr, bench_logs},
#ifdef FRESHET_PROGRAM
    {"server.mixed", "64 writers, readers and subscribers, then SIGKILL", nullptr, bench_server_mixed},
    {"server.ingest", "JSON lines over HTTP, beside the library", nullptr, bench_server_ingest},
    {"server.latency", "from insert to subscriber, at 1,000 commits/s", nullptr, bench_server_latency},
#endif
    {"storage.interval", "batches with sync=interval, beside memory", bench_durable},
    {"storage.full", "batches and single rows with sync=full", bench_synced},
    {"storage.large", "far more rows than memory, then reopening", bench_large},
    {"storage.disk", "bytes on disk for the file that FRESHET_BENCH_CSV names", nullptr, bench_disk},
    {"query", "ad hoc queries that filter and group, beside DuckDB", nullptr, bench_query},
});

// Just large enough for rows to leave every frame.
constexpr Sizes kTiny{.market = {.symbols = 10, .gap = kSecond},
                      .preloaded = 5000,
                      .batch = 200,
                      .runs = 2,
                      .batches_per_run = 3,
                      .single_rows_per_run = 100,
                      .late_rows = 5,
                      .keys = 1000,
                      .durable_rows = 6000,
                      .synced_rows_per_run = 5,
                      .large_rows = 20'000,
                      .tiny = true};

int usage() {
  std::fputs("usage: freshet_bench [--tiny] [NAME]\n", stderr);
  for (const Benchmark& benchmark : kBenchmarks)
    std::fprintf(stderr, "  %-16s %s\n", benchmark.name, benchmark.summary);
  return 2;
}

bool is_named(std::string_view benchmark, std::string_view name) {
  return benchmark == name || benchmark.substr(0, benchmark.find('.')) == name;
}

int run(std::span<char*> arguments) {
  const bool tiny = !arguments.empty() && arguments[0] == std::string_view("--tiny");
  if (tiny) arguments = arguments.subspan(1);
  const Sizes sizes = tiny ? kTiny : Sizes{};
  if (arguments.size() == 3 && arguments[0] == std::string_view(kFillOption)) {
    const auto workload = std::ranges::find(workloads(), std::string_view(arguments[1]), &Workload::name);
    if (workload == workloads().end()) return usage();
    fill_large(*workload, sizes, arguments[2]);
    return 0;
  }
  if (arguments.size() > 1) return usage();
  bool found = false;
  for (const Benchmark& benchmark : kBenchmarks) {
    if (!arguments.empty() && !is_named(benchmark.name, arguments[0])) continue;
    found = true;
    if (benchmark.run_once != nullptr) {
      std::printf("%s: %s\n", benchmark.name, benchmark.summary);
      benchmark.run_once(sizes);
      continue;
    }
    for (const Workload& workload : workloads()) {
      if (workload.bucket != 0 && !benchmark.takes_buckets) continue;
      std::printf("%s, %s: %s\n", benchmark.name, workload.name, benchmark.summary);
      std::fflush(stdout);
      benchmark.run(workload, sizes);
    }
  }
  return found ? 0 : usage();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::program_name = argv[0];
  try {
    return bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
