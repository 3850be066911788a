// Runs the benchmarks that the command line chooses.
#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <sstream>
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
    {"late.batch", "batches with 5% of rows up to 10 s late, beside none", bench_disorder, nullptr, true},
    {"late.row", "one row that is a minute late", bench_late},
    {"keys.batch", "batches with a million keys", bench_keys_batch, nullptr, true},
    {"keys.memory", "the state of many keys with four rows each", bench_keys},
    {"views", "ten views on one table, beside one", nullptr, bench_views},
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

constexpr auto kSides = std::to_array<std::string_view>(
    {"freshet", "appender", "baseline", "loop", "sqlite", "duckdb", "clickhouse"});

constexpr const char* kUsage = R"(usage: freshet_bench [OPTION...] [NAME [WORKLOAD]]
Runs every benchmark, or those named NAME or NAME.*, on each workload or on one: average, vwap or ohlcv.

  --tiny           with sizes that only serve to check the results
  --only SIDE,...  leave out the other sides of a comparison, as for a profile. They are freshet, appender (Freshet
                   by rows), baseline (Freshet's easier case), loop, sqlite, duckdb and clickhouse
  --record FOLDER  write each benchmark's figures to FOLDER/NAME.tsv too

)";

struct Choice {
  Sizes sizes;
  std::string record_folder;
  // Empty for all.
  std::string_view name;
  std::string_view workload;
};

int usage() {
  std::fputs(kUsage, stderr);
  for (const Benchmark& benchmark : kBenchmarks)
    std::fprintf(stderr, "  %-16s %s\n", benchmark.name, benchmark.summary);
  return 2;
}

bool is_named(std::string_view benchmark, std::string_view name) {
  return benchmark == name || benchmark.substr(0, benchmark.find('.')) == name;
}

bool choose_sides(const std::string& list) {
  std::istringstream sides(list);
  for (std::string side; std::getline(sides, side, ',');) {
    if (std::ranges::find(kSides, side) == kSides.end()) return false;
    chosen_sides.push_back(side);
  }
  return !chosen_sides.empty();
}

bool is_chosen(const Benchmark& benchmark, const Workload& workload, const Choice& choice) {
  return benchmark.run != nullptr && (workload.bucket == 0 || benchmark.takes_buckets) &&
         (choice.workload.empty() || choice.workload == workload.name);
}

bool is_chosen(const Benchmark& benchmark, const Choice& choice) {
  if (!choice.name.empty() && !is_named(benchmark.name, choice.name)) return false;
  return choice.workload.empty() || std::ranges::any_of(workloads(), [&](const Workload& workload) {
           return is_chosen(benchmark, workload, choice);
         });
}

void run(const Benchmark& benchmark, const Choice& choice) {
  std::printf("%s: %s\n", benchmark.name, benchmark.summary);
  std::fflush(stdout);
  if (!choice.record_folder.empty()) record_figures_in(choice.record_folder + "/" + benchmark.name + ".tsv");
  if (benchmark.run_once != nullptr) benchmark.run_once(choice.sizes);
  for (const Workload& workload : workloads()) {
    if (!is_chosen(benchmark, workload, choice)) continue;
    start_case(workload.name);
    benchmark.run(workload, choice.sizes);
  }
}

int run(std::span<char*> arguments) {
  Choice choice;
  const char* fill_directory = nullptr;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    const size_t left = arguments.size() - i - 1;
    if (argument == "--tiny") {
      choice.sizes = kTiny;
    } else if (argument == "--only" && left >= 1) {
      if (!choose_sides(arguments[++i])) return usage();
    } else if (argument == "--record" && left >= 1) {
      choice.record_folder = arguments[++i];
    } else if (argument == kFillOption && left == 2) {
      choice.workload = arguments[++i];
      fill_directory = arguments[++i];
    } else if (choice.workload.empty()) {
      (choice.name.empty() ? choice.name : choice.workload) = argument;
    } else {
      return usage();
    }
  }
  if (fill_directory != nullptr) {
    const auto workload = std::ranges::find(workloads(), choice.workload, &Workload::name);
    if (workload == workloads().end()) return usage();
    fill_large(*workload, choice.sizes, fill_directory);
    return 0;
  }
  bool found = false;
  for (const Benchmark& benchmark : kBenchmarks) {
    if (!is_chosen(benchmark, choice)) continue;
    found = true;
    run(benchmark, choice);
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
