// Throughput beside the hand-written loop and other databases, with few keys and with many.
#include <algorithm>

#include "freshet_contender.h"
#include "race.h"
#include "sqlite_contender.h"

namespace bench {
namespace {

// Freshet by both routes, and the loop with both sizes of page.
class LoopRace {
 public:
  LoopRace(const Workload& workload, const Sizes& sizes)
      : race(sizes), trades(generate_trades(sizes.market, race.rows())) {
    using Route = FreshetContender::Route;
    arrow = race.enter("freshet", "Freshet, Arrow", trades,
                       [&] { return std::make_unique<FreshetContender>(workload, Route::kArrow); });
    race.enter("appender", "Freshet, row appender", trades,
               [&] { return std::make_unique<FreshetContender>(workload, Route::kAppender); });
    loop_ = race.enter("loop", "Loop", trades, [&] { return workload.make_loop(trades); });
    huge_loop_ = race.enter("loop", "Loop, with huge pages", trades,
                            [&] { return workload.make_loop(trades, Pages::kHuge); });
  }

  void run() {
    race.run();
    race.require_agreement();
    race.print_rates();
  }

  void print_shares(Target target) const {
    if (arrow == nullptr || loop_ == nullptr) return;
    print_figure("Freshet / loop with huge pages", arrow->rate / huge_loop_->rate);
    print_target("Freshet / loop", arrow->rate / loop_->rate, target);
  }

  Race race;
  const Trades trades;
  const Race::Entrant* arrow;

 private:
  const Race::Entrant* loop_;
  const Race::Entrant* huge_loop_;
};

}  // namespace

void bench_batch(const Workload& workload, const Sizes& sizes) {
  LoopRace own(workload, sizes);
  Race::Entrant* sqlite =
      own.race.enter("sqlite", "SQLite, triggers", own.trades, [&] { return make_sqlite(workload); });
  if (sqlite != nullptr) sqlite->batches_per_run = sizes.batches_per_run / 50 + 1;
  own.run();
  own.print_shares(at_least(0.6));
}

void bench_keys_batch(const Workload& workload, const Sizes& sizes) {
  Sizes many = sizes;
  many.market.symbols = sizes.keys;
  // By then 98% of the keys have been seen.
  many.preloaded = 4 * sizes.keys;
  LoopRace own(workload, many);
  own.run();
  own.print_shares(at_least(0.4));
}

}  // namespace bench
