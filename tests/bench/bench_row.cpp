// Latency: commit one row, then read its result with a prepared query.
#include "freshet_contender.h"
#include "harness.h"
#include "sqlite_contender.h"

namespace bench {
namespace {

struct RowEntrant {
  void run(const Trades& trades, size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      const Figures* newest = nullptr;
      seconds.push_back(seconds_for([&] {
        contender->append(trades, row, row + 1);
        newest = &contender->newest();
      }));
      seen.insert(seen.end(), newest->begin(), newest->end());
    }
  }

  std::string name;
  std::unique_ptr<Contender> contender;
  std::vector<double> seconds;
  Figures seen;
};

}  // namespace

void bench_row(const Workload& workload, const Sizes& sizes) {
  const size_t rows = sizes.single_rows_per_run;
  const Trades trades = generate_trades(sizes.market, sizes.preloaded + sizes.runs * rows);
  std::vector<RowEntrant> entrants;
  if (takes_part("freshet"))
    entrants.push_back(
        {"Freshet", std::make_unique<FreshetContender>(workload, FreshetContender::Route::kAppender)});
  if (takes_part("sqlite")) entrants.push_back({"SQLite", make_sqlite(workload)});
  for (RowEntrant& entrant : entrants) preload(*entrant.contender, trades, sizes.preloaded, sizes);
  for (size_t begin = sizes.preloaded; begin < trades.size(); begin += rows) {
    for (RowEntrant& entrant : entrants) entrant.run(trades, begin, begin + rows);
  }

  const Figures expected = expected_figures(workload, trades, sizes.preloaded);
  for (const RowEntrant& entrant : entrants) {
    require_same(entrant.name, entrant.seen, expected);
    const Latency latency(entrant.seconds);
    print_figure(entrant.name + ", mean", latency.mean, "µs");
    print_figure(entrant.name + ", p50", latency.p50, "µs");
    print_figure(entrant.name + ", p99", latency.p99, "µs");
    print_figure(entrant.name + ", p99.9", latency.p999, "µs");
  }
  if (entrants.size() < 2) return;
  const Latency freshet(entrants[0].seconds);
  const Latency sqlite(entrants[1].seconds);
  print_figure("SQLite / Freshet, p50", sqlite.p50 / freshet.p50);
  print_target("SQLite / Freshet, mean", sqlite.mean / freshet.mean, at_least(5));
}

}  // namespace bench
