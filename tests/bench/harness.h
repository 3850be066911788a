// What the benchmarks share. To add one, declare it here and list it in main.cpp.
#pragma once

#include <chrono>
#include <ctime>

#include "report.h"
#include "workload.h"

namespace bench {

struct Sizes {
  Market market{.symbols = 1000, .gap = kSecond / 100};
  size_t preloaded = 1'000'000;
  size_t batch = 10'000;
  // Contenders take turns, this many times each.
  size_t runs = 5;
  size_t batches_per_run = 100;
  size_t single_rows_per_run = 20'000;
  size_t late_rows = 100;
  size_t keys = 1'000'000;
  // Enough for several checkpoints and flushes.
  size_t durable_rows = 20'000'000;
  size_t synced_rows_per_run = 500;
  size_t large_rows = 50'000'000;
  // Whether these are the sizes of --tiny.
  bool tiny = false;
};

// Each prints its figures, and throws if a result is wrong.
void bench_batch(const Workload& workload, const Sizes& sizes);
void bench_row(const Workload& workload, const Sizes& sizes);
void bench_late(const Workload& workload, const Sizes& sizes);
void bench_disorder(const Workload& workload, const Sizes& sizes);
void bench_keys(const Workload& workload, const Sizes& sizes);
void bench_keys_batch(const Workload& workload, const Sizes& sizes);
void bench_views(const Sizes& sizes);
void bench_stall(const Sizes& sizes);
void bench_import(const Sizes& sizes);
void bench_threads(const Sizes& sizes);
void bench_join(const Sizes& sizes);
void bench_growth(const Sizes& sizes);
void bench_continuous(const Sizes& sizes);
void bench_durable(const Workload& workload, const Sizes& sizes);
void bench_synced(const Workload& workload, const Sizes& sizes);
void bench_large(const Workload& workload, const Sizes& sizes);
void bench_disk(const Sizes& sizes);
void bench_query(const Sizes& sizes);
void bench_refresh(const Sizes& sizes);
void bench_streams(const Sizes& sizes);
void bench_records(const Sizes& sizes);
void bench_stream_state(const Sizes& sizes);
void bench_nexmark(const Sizes& sizes);
void bench_logs(const Sizes& sizes);
void bench_server_mixed(const Sizes& sizes);
void bench_server_ingest(const Sizes& sizes);
void bench_server_latency(const Sizes& sizes);

// The part of bench_large() that has a process to itself, which this option starts.
inline constexpr const char* kFillOption = "--fill";
void fill_large(const Workload& workload, const Sizes& sizes, const char* directory);
// As it was started.
inline const char* program_name = nullptr;

// The sides that --only names, or none for all.
inline std::vector<std::string> chosen_sides;
bool takes_part(std::string_view side);

// Of all of the process's threads, with the kernel's work for them.
template <class Work>
double cpu_seconds_for(const Work& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

template <class Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// In microseconds.
struct Latency {
  explicit Latency(std::vector<double> seconds);

  double mean;
  double p50;
  double p99;
  double p999;
  double slowest;
};

// Appends the first `rows` in batches.
void preload(Contender& contender, const Trades& trades, size_t rows, const Sizes& sizes);

// The loop's result for each row from `begin` on, one after another.
Figures expected_figures(const Workload& workload, const Trades& trades, size_t begin);

// Allows for the drift of running sums.
void require_same(const std::string& who, std::span<const double> actual, std::span<const double> expected);

}  // namespace bench
