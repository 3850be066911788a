// freshet_bench [--tiny] [NAME]: runs each benchmark, or the one named, on each workload.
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
};

constexpr std::array<Benchmark, 4> kBenchmarks{{
    {"batch", "batches, reading the newest result after each", bench_batch},
    {"row", "one row, from append to fresh result", bench_row},
    {"late", "one row that is a minute late", bench_late},
    {"keys", "many keys with four rows each", bench_keys},
}};

// Just large enough for rows to leave every frame.
constexpr Sizes kTiny{.market = {.symbols = 10, .gap = kSecond},
                      .preloaded = 5000,
                      .batch = 200,
                      .runs = 2,
                      .batches_per_run = 3,
                      .single_rows_per_run = 100,
                      .late_rows = 5,
                      .keys = 1000};

int usage() {
  std::fputs("usage: freshet_bench [--tiny] [NAME]\n", stderr);
  for (const Benchmark& benchmark : kBenchmarks)
    std::fprintf(stderr, "  %-6s %s\n", benchmark.name, benchmark.summary);
  return 2;
}

int run(std::span<char*> arguments) {
  const bool tiny = !arguments.empty() && arguments[0] == std::string_view("--tiny");
  if (tiny) arguments = arguments.subspan(1);
  if (arguments.size() > 1) return usage();
  bool found = false;
  for (const Benchmark& benchmark : kBenchmarks) {
    if (!arguments.empty() && arguments[0] != std::string_view(benchmark.name)) continue;
    found = true;
    for (const Workload& workload : workloads()) {
      std::printf("%s, %s: %s\n", benchmark.name, workload.name, benchmark.summary);
      std::fflush(stdout);
      benchmark.run(workload, tiny ? kTiny : Sizes{});
    }
  }
  return found ? 0 : usage();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
