// Far more rows than fit in memory: the resident size while they are written, and the time to open them
// again. The system's cache of the files is warm throughout.
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>

#include "freshet_contender.h"
#include "harness.h"
#include "system.h"

namespace bench {
namespace {

constexpr uint64_t kLargeMemoryLimit = uint64_t{64} << 20;

double megabytes(uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

FreshetContender open_limited(const Workload& workload, const std::string& path, uint32_t flags,
                              uint32_t sync) {
  const freshet_options options{.size = sizeof options,
                                .flags = flags,
                                .path = path.c_str(),
                                .memory_limit = kLargeMemoryLimit,
                                .sync = sync};
  return {workload, FreshetContender::Route::kArrow, &options};
}

// Gives the seconds that it took, without those for making the rows.
double fill(const Workload& workload, const Sizes& sizes, const std::string& path, size_t rows) {
  FreshetContender freshet = open_limited(workload, path, 0, FRESHET_SYNC_INTERVAL);
  double seconds = 0;
  for (TradeStream stream(sizes.market); stream.rows_given() < rows;) {
    const Trades& trades = stream.next(sizes.batch);
    seconds += seconds_for([&] {
      freshet.append(trades, 0, trades.size());
      freshet.tick();
    });
  }
  return seconds;
}

// A closed database that holds the start of the stream.
class Reopener {
 public:
  Reopener(const Workload& workload, const Sizes& sizes, std::string path, size_t rows)
      : workload_(workload), sizes_(sizes), path_(std::move(path)), stream_(sizes.market) {
    // No frame reaches back beyond the last `preloaded` rows.
    while (stream_.rows_given() < rows - sizes.preloaded) stream_.next(sizes.batch);
    const Trades& trades = stream_.next(sizes.preloaded);
    loop_ = workload.make_loop(trades);
    loop_->append(trades, 0, trades.size());
  }

  // The milliseconds to open it, read the newest result, and commit one more row, which needs the view's
  // state.
  double reopen() {
    const Figures stored = loop_->newest();
    const Trades& trades = next(1);
    std::optional<FreshetContender> freshet;
    Figures found;
    const double seconds = seconds_for([&] {
      freshet.emplace(open_limited(workload_, path_, FRESHET_OPEN_EXISTING, FRESHET_SYNC_INTERVAL));
      found = freshet->newest();
      freshet->append(trades, 0, 1);
    });
    require_same("the reopened view", found, stored);
    require_same("the next row", freshet->newest(), loop_->newest());
    for (const std::string name : {"trades", "results"}) {
      require_same("the count of " + name, freshet->query("SELECT count(*) FROM " + name),
                   Figures{static_cast<double>(stream_.rows_given())});
    }
    return 1e3 * seconds;
  }

  // Kills a process that has committed so many rows. It never ticks, so they stay in the log.
  void crash_after(size_t rows) {
    const Trades& trades = next(rows);
    run_until_crash([&] {
      FreshetContender freshet = open_limited(workload_, path_, FRESHET_OPEN_EXISTING, FRESHET_SYNC_FULL);
      preload(freshet, trades, rows, sizes_);
      crash();
    });
  }

 private:
  const Trades& next(size_t rows) {
    const Trades& trades = stream_.next(rows);
    loop_->append(trades, 0, rows);
    return trades;
  }

  const Workload& workload_;
  const Sizes& sizes_;
  std::string path_;
  TradeStream stream_;
  std::unique_ptr<Contender> loop_;
};

}  // namespace

void fill_large(const Workload& workload, const Sizes& sizes, const char* directory) {
  const double seconds = fill(workload, sizes, directory, sizes.large_rows);
  std::ofstream(std::string(directory) + ".figures") << seconds << ' ' << peak_resident_bytes().value_or(0);
}

void bench_large(const Workload& workload, const Sizes& sizes) {
  const Scratch scratch;
  std::vector<std::string> command{program_name, kFillOption, workload.name, scratch.path("large")};
  if (sizes.tiny) command.insert(command.begin() + 1, "--tiny");
  if (run_program(command) != 0) throw std::runtime_error("the large database was not filled");
  double seconds = 0;
  uint64_t peak = 0;
  if (!(std::ifstream(scratch.path("large.figures")) >> seconds >> peak))
    throw std::runtime_error("the filling gave no figures");
  const auto filled = static_cast<double>(sizes.large_rows);
  print_figure("Filling", filled / seconds / 1e6, "M rows/s");
  print_figure("On disk for each row, table and view",
               static_cast<double>(bytes_in(scratch.path("large"))) / filled, "bytes");
  if (peak != 0) {
    print_target("Peak resident memory", megabytes(peak), under(100), "MB");
  } else {
    std::puts("  peak resident memory: NOT RUN, as this system does not report it");
  }
  fill(workload, sizes, scratch.path("small"), sizes.preloaded);
  Reopener large(workload, sizes, scratch.path("large"), sizes.large_rows);
  Reopener small(workload, sizes, scratch.path("small"), sizes.preloaded);

  const std::string few = count_of(sizes.preloaded) + " rows";
  const std::string many = count_of(sizes.large_rows) + " rows";
  double slowest_small = 0;
  double slowest_large = 0;
  for (size_t run = 0; run < sizes.runs; ++run) {
    slowest_small = std::max(slowest_small, small.reopen());
    slowest_large = std::max(slowest_large, large.reopen());
  }
  print_figure("Reopening " + few + " after a clean close", slowest_small, "ms");
  print_target("Reopening " + many + " after a clean close", slowest_large, under(100), "ms");
  for (const size_t batches : std::array<size_t, 4>{0, 1, 10, 100}) {
    const size_t rows = batches * sizes.batch;
    const std::string crash = " after a crash, with " + count_of(rows) + " in the log";
    small.crash_after(rows);
    large.crash_after(rows);
    print_figure(("Reopening " + few).append(crash), small.reopen(), "ms");
    print_figure(("Reopening " + many).append(crash), large.reopen(), "ms");
  }
}

}  // namespace bench
