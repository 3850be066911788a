// Runs the benchmarks that the command line chooses.
#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <fstream>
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
    {"keys.batch", "batches with a million keys", bench_keys_batch, nullptr, true},
    {"row", "one row, from append to fresh result", bench_row, nullptr, true},
    {"late.batch", "batches with 5% of rows up to 10 s late, beside none", bench_disorder, nullptr, true},
    {"views", "ten views on one table, beside one", nullptr, bench_views},
    {"stall", "the slowest commit during a checkpoint, a backfill or a refresh", nullptr, bench_stall},
    {"import", "a CSV file, beside DuckDB", nullptr, bench_import},
    {"query", "ad hoc queries that filter and group, beside DuckDB", nullptr, bench_query},
    {"threads", "independent views, backfill and a scan, on two threads and on one", nullptr, bench_threads},
    {"late.row", "one row that is a minute late", bench_late},
    {"keys.memory", "the state of many keys with four rows each", bench_keys},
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

constexpr const char* kUsage = R"(usage: freshet_bench [OPTION...] [NAME [CASE]]
Runs every benchmark, or those named NAME or NAME.*. CASE is a heading of its output, such as the workload vwap.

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

// Says whether it gave a figure.
bool run(const Benchmark& benchmark, const Choice& choice) {
  std::printf("%s: %s\n", benchmark.name, benchmark.summary);
  std::fflush(stdout);
  if (benchmark.run_once != nullptr) {
    benchmark.run_once(choice.sizes);
  } else {
    for (const Workload& workload : workloads()) {
      if ((workload.bucket == 0 || benchmark.takes_buckets) && start_case(workload.name))
        benchmark.run(workload, choice.sizes);
    }
  }
  const std::string figures = take_figures();
  if (figures.empty()) return false;
  const std::string path = choice.record_folder + "/" + benchmark.name + ".tsv";
  if (!choice.record_folder.empty() && !(std::ofstream(path) << figures << std::flush))
    throw std::runtime_error("cannot write " + path);
  return true;
}

int run(std::span<char*> arguments) {
  Choice choice;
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
      fill_large(workload_named(arguments[i + 1]), choice.sizes, arguments[i + 2]);
      return 0;
    } else if (choice.name.empty()) {
      choice.name = argument;
    } else if (left == 0) {
      choose_case(argument);
    } else {
      return usage();
    }
  }
  bool has_figures = false;
  for (const Benchmark& benchmark : kBenchmarks) {
    if (choice.name.empty() || is_named(benchmark.name, choice.name)) has_figures |= run(benchmark, choice);
  }
  return has_figures ? 0 : usage();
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
