// The cost of durability: batches beside a database in memory, and synced commits beside SQLite.
#include <algorithm>
#include <array>

#include "freshet_contender.h"
#include "harness.h"
#include "sqlite_contender.h"
#include "system.h"

namespace bench {
namespace {

constexpr size_t kMostDurableBytesPerRow = 96;

// Ticks after each commit, as a host with an event loop does, so that background work is timed too.
class TickedFreshet final : public Contender {
 public:
  TickedFreshet(const Workload& workload, const char* path, uint32_t sync)
      : options_{.size = sizeof options_, .path = path, .sync = sync},
        freshet_(workload, FreshetContender::Route::kArrow, &options_) {}

  void append(const Trades& trades, size_t begin, size_t end) override {
    if (end - begin == 1) {
      freshet_.append_rows(trades, begin, end);
    } else {
      freshet_.append(trades, begin, end);
    }
    freshet_.tick();
  }

  const Figures& newest() override { return freshet_.newest(); }

 private:
  freshet_options options_;
  FreshetContender freshet_;
};

// Commits `batch` rows at a time and adds the newest result to `seen` after each. Gives each commit's
// seconds.
std::vector<double> time_commits(Contender& contender, const Trades& trades, size_t begin, size_t end,
                                 size_t batch, Figures& seen) {
  std::vector<double> seconds;
  for (size_t row = begin; row < end; row += batch) {
    seconds.push_back(seconds_for([&] {
      contender.append(trades, row, row + batch);
      for (const double figure : contender.newest()) seen.push_back(figure);
    }));
  }
  return seconds;
}

double rate_of(const Latency& commit, size_t batch) { return 1e6 * static_cast<double>(batch) / commit.mean; }

}  // namespace

// Each run is long and has a new database: the best of many short ones would be one without a checkpoint.
void bench_durable(const Workload& workload, const Sizes& sizes) {
  const Trades trades = generate_trades(sizes.market, sizes.durable_rows);
  Figures expected;
  time_commits(*workload.make_loop(trades), trades, 0, trades.size(), sizes.batch, expected);
  const auto run = [&](const char* name, const char* path) {
    TickedFreshet freshet(workload, path, FRESHET_SYNC_INTERVAL);
    Figures seen;
    warm_free_memory(trades.size() * kMostDurableBytesPerRow);
    const Latency latency(time_commits(freshet, trades, 0, trades.size(), sizes.batch, seen));
    require_same(name, seen, expected);
    return latency;
  };
  std::vector<Latency> in_memory;
  std::vector<Latency> on_disk;
  for (size_t turn = 0; turn < (sizes.runs + 1) / 2; ++turn) {
    in_memory.push_back(run("Freshet in memory", nullptr));
    on_disk.push_back(run("Freshet on disk", Scratch().path("freshet").c_str()));
  }

  const Latency memory = std::ranges::min(in_memory, {}, &Latency::mean);
  const Latency disk = std::ranges::min(on_disk, {}, &Latency::mean);
  print_figure("In memory", rate_of(memory, sizes.batch) / 1e6, "M rows/s");
  print_figure("sync=interval", rate_of(disk, sizes.batch) / 1e6, "M rows/s");
  const double share = memory.mean / disk.mean;
  print_target("sync=interval / in memory", share, at_least(0.5));
}

void bench_synced(const Workload& workload, const Sizes& sizes) {
  struct Entry {
    std::string name;
    std::unique_ptr<Contender> contender;
    size_t batches_per_run;
  };
  const size_t most_rows = sizes.runs * (sizes.batches_per_run * sizes.batch + sizes.synced_rows_per_run);
  const Trades trades = generate_trades(sizes.market, sizes.preloaded + most_rows);
  const Scratch scratch;
  const std::array<Entry, 2> entries{{
      {"Freshet",
       std::make_unique<TickedFreshet>(workload, scratch.path("freshet").c_str(), FRESHET_SYNC_FULL),
       sizes.batches_per_run},
      {"SQLite, WAL", make_sqlite(workload, scratch.path("sqlite").c_str()), sizes.batches_per_run / 50 + 1},
  }};
  for (const Entry& entry : entries) {
    const std::unique_ptr<Contender> loop = workload.make_loop(trades);
    preload(*loop, trades, sizes.preloaded, sizes);
    preload(*entry.contender, trades, sizes.preloaded, sizes);
    size_t next_row = sizes.preloaded;
    const auto measure = [&](size_t commits, size_t batch) {
      const size_t begin = next_row;
      next_row += commits * batch;
      Figures seen;
      Figures expected;
      const Latency latency(time_commits(*entry.contender, trades, begin, next_row, batch, seen));
      time_commits(*loop, trades, begin, next_row, batch, expected);
      require_same(entry.name, seen, expected);
      return latency;
    };
    const Latency batch = measure(sizes.runs * entry.batches_per_run, sizes.batch);
    print_figure(entry.name + ", batches", rate_of(batch, sizes.batch) / 1e6, "M rows/s");
    print_figure(entry.name + ", one row", measure(sizes.runs * sizes.synced_rows_per_run, 1).mean, "µs");
  }
}

}  // namespace bench
