// Throughput: append a batch, then read the newest result.
#include <algorithm>
#include <array>
#include <cstdio>

#include "freshet_contender.h"
#include "harness.h"
#include "sqlite_contender.h"

namespace bench {
namespace {

struct Entrant {
  // Each run goes on from the last, so it has to write to fresh memory.
  void run(const Trades& trades, size_t batch) {
    const double seconds = seconds_for([&] {
      for (size_t i = 0; i < batches_per_run; ++i, next_row += batch) {
        contender->append(trades, next_row, next_row + batch);
        for (const double figure : contender->newest()) seen.push_back(figure);
      }
    });
    best_rate = std::max(best_rate, static_cast<double>(batches_per_run * batch) / seconds);
  }

  const char* name;
  std::unique_ptr<Contender> contender;
  size_t batches_per_run;
  size_t next_row = 0;
  double best_rate = 0;
  Figures seen;
};

}  // namespace

void bench_batch(const Workload& workload, const Sizes& sizes) {
  using Route = FreshetContender::Route;
  const size_t batches = sizes.batches_per_run;
  const Trades trades = generate_trades(sizes.market, sizes.preloaded + sizes.runs * batches * sizes.batch);
  std::array<Entrant, 4> entrants{{
      {"Freshet, Arrow", std::make_unique<FreshetContender>(workload, Route::kArrow), batches},
      {"Freshet, row appender", std::make_unique<FreshetContender>(workload, Route::kAppender), batches},
      {"hand-written loop", workload.make_loop(trades), batches},
      {"SQLite, triggers", make_sqlite(workload), batches / 50 + 1},
  }};
  for (Entrant& entrant : entrants) {
    preload(*entrant.contender, trades, sizes.preloaded, sizes);
    entrant.next_row = sizes.preloaded;
  }
  for (size_t run = 0; run < sizes.runs; ++run) {
    for (Entrant& entrant : entrants) entrant.run(trades, sizes.batch);
  }

  const auto& [arrow, appender, loop, sqlite] = entrants;
  for (const Entrant& entrant : entrants) {
    require_same(entrant.name, entrant.seen, std::span(loop.seen).first(entrant.seen.size()));
    std::printf("  %-34s %9.2f M rows/s\n", entrant.name, entrant.best_rate / 1e6);
  }
  std::printf("  %-34s %9.2f\n", "Arrow / SQLite", arrow.best_rate / sqlite.best_rate);
  const double share = arrow.best_rate / loop.best_rate;
  print_target("Arrow / loop", share, "at least 1/3", share >= 1.0 / 3);
}

}  // namespace bench
