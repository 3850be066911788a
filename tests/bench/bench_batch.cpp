// Throughput beside the hand-written loop and other databases, with few keys and with many.
#include <algorithm>

#include "freshet_contender.h"
#include "peer.h"
#include "race.h"
#include "sqlite_contender.h"
#include "system.h"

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

// The other databases are slow enough for short runs to do.
size_t batches_for_peers(const Sizes& sizes) { return sizes.batches_per_run / 50 + 1; }

// Gives the rates of those of DuckDB and ClickHouse that ran.
std::vector<double> delta_rates(const Workload& workload, const Sizes& sizes, const Trades& trades) {
  if (!takes_part("duckdb") && !takes_part("clickhouse")) return {};
  const size_t batches = batches_for_peers(sizes);
  const size_t rows = sizes.preloaded + sizes.runs * batches * sizes.batch;
  const Scratch scratch;
  write_csv(scratch.path("trades.csv"), trades, rows);
  const std::unique_ptr<Contender> loop = workload.make_loop(trades);
  preload(*loop, trades, sizes.preloaded, sizes);
  Figures expected;
  for (size_t row = sizes.preloaded; row < rows; row += sizes.batch) {
    loop->append(trades, row, row + sizes.batch);
    for (const double figure : loop->newest()) expected.push_back(figure);
  }

  std::vector<std::string> job{"batches", workload.name, scratch.path("trades.csv")};
  for (const size_t size : {sizes.batch, sizes.preloaded, sizes.runs, batches})
    job.push_back(std::to_string(size));
  std::vector<double> rates;
  for (const auto& [side, name] :
       {std::pair{"duckdb", "DuckDB, delta SQL"}, {"clickhouse", "ClickHouse, views"}}) {
    const std::optional<Figures> numbers = run_peer(side, job);
    if (!numbers) continue;
    require_same(name, std::span(*numbers).subspan(1), expected);
    rates.push_back(static_cast<double>(batches * sizes.batch) / numbers->front());
    print_figure(name, rates.back() / 1e6, "M rows/s");
  }
  return rates;
}

}  // namespace

void bench_batch(const Workload& workload, const Sizes& sizes) {
  LoopRace own(workload, sizes);
  Race::Entrant* sqlite =
      own.race.enter("sqlite", "SQLite, triggers", own.trades, [&] { return make_sqlite(workload); });
  if (sqlite != nullptr) sqlite->batches_per_run = batches_for_peers(sizes);
  own.run();
  const std::vector<double> rates = delta_rates(workload, sizes, own.trades);
  own.print_shares(at_least(0.6));
  if (own.arrow == nullptr || sqlite == nullptr || rates.size() != 2) return;
  print_target("Freshet / best peer", own.arrow->rate / std::max({sqlite->rate, rates[0], rates[1]}),
               at_least(30));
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
