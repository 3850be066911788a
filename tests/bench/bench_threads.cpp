// Two threads beside one: independent views, backfill and a scan.
#include <algorithm>
#include <array>
#include <functional>

#include "freshet_contender.h"
#include "harness.h"
#include "system.h"

namespace bench {
namespace {

struct IndependentView {
  const char* name;
  const char* definition;
};

// Each has a column `x`.
constexpr std::array<IndependentView, 4> kIndependentViews{{
    {"candles",
     "CREATE MATERIALIZED VIEW candles AS SELECT time_bucket('1 hour', timestamp) AS timestamp, symbol, "
     "min(price) AS low, max(price) AS high, sum(amount) AS x FROM trades GROUP BY 1, 2"},
    {"average",
     "CREATE LIVE VIEW average FLUSH EVERY 1s START FROM BEGINNING AS SELECT timestamp, symbol, "
     "avg(price) OVER (PARTITION BY symbol ORDER BY timestamp ROWS 300 PRECEDING) AS x FROM trades"},
    {"turnover",
     "CREATE LIVE VIEW turnover FLUSH EVERY 1s START FROM BEGINNING AS SELECT timestamp, symbol, sum(amount) "
     "OVER (PARTITION BY symbol ORDER BY timestamp RANGE '5' MINUTE PRECEDING) AS x FROM trades"},
    {"notional",
     "CREATE MATERIALIZED VIEW notional AS SELECT symbol, sum(price * amount) AS x FROM trades GROUP BY 1"},
}};

using IndependentViews = std::span<const IndependentView>;

// A database of trades that is lent so many threads. Without a path, it is in memory.
std::unique_ptr<FreshetContender> open_with_threads(uint64_t threads, const std::string& path = {},
                                                    uint32_t flags = 0) {
  const freshet_options options{.size = sizeof options,
                                .flags = flags,
                                .path = path.empty() ? nullptr : path.c_str(),
                                .sync = FRESHET_SYNC_OFF,
                                .threads = threads};
  return std::make_unique<FreshetContender>(std::span<const Workload>(), FreshetContender::Route::kArrow,
                                            &options);
}

void append_batches(FreshetContender& freshet, const Trades& trades, size_t begin, size_t end, size_t batch) {
  for (; begin < end; begin += batch) freshet.append(trades, begin, std::min(begin + batch, end));
}

void create_views(FreshetContender& freshet, IndependentViews views) {
  for (const IndependentView& view : views) freshet.query(view.definition);
}

Figures totals_of(FreshetContender& freshet, IndependentViews views) {
  Figures totals;
  for (const IndependentView& view : views) {
    const Figures one = freshet.query(std::string("SELECT count(*), sum(x) FROM ") + view.name);
    totals.insert(totals.end(), one.begin(), one.end());
  }
  return totals;
}

struct ThreadedRun {
  double seconds;
  Figures results;
};

// One and two threads take turns. Their results must agree to the last bit.
void compare_threads(size_t rows, const Sizes& sizes,
                     const std::function<ThreadedRun(uint64_t threads)>& run) {
  double alone = 0;
  double together = 0;
  for (size_t turn = 0; turn < sizes.runs; ++turn) {
    const ThreadedRun one = run(1);
    const ThreadedRun two = run(2);
    if (one.results.empty() || one.results != two.results)
      throw std::runtime_error("two threads do not give the results of one");
    alone = std::max(alone, static_cast<double>(rows) / one.seconds);
    together = std::max(together, static_cast<double>(rows) / two.seconds);
  }
  print_figure("One thread", alone / 1e6, "M rows/s");
  print_figure("Two threads", together / 1e6, "M rows/s");
  print_figure("Two / one", together / alone);
}

void compare_commits(const Trades& trades, size_t rows, const Sizes& sizes) {
  compare_threads(rows, sizes, [&](uint64_t threads) {
    const auto freshet = open_with_threads(threads);
    create_views(*freshet, kIndependentViews);
    const double seconds = seconds_for([&] { append_batches(*freshet, trades, 0, rows, sizes.batch); });
    return ThreadedRun{seconds, totals_of(*freshet, kIndependentViews)};
  });
}

ThreadedRun backfill(FreshetContender& freshet, IndependentViews views) {
  // Once a host has ticked, views seed in its ticks.
  freshet.tick();
  const double seconds = seconds_for([&] {
    create_views(freshet, views);
    freshet.tick();
  });
  return {seconds, totals_of(freshet, views)};
}

void compare_backfills(const Trades& trades, size_t rows, const Sizes& sizes) {
  compare_threads(rows, sizes, [&](uint64_t threads) {
    const auto freshet = open_with_threads(threads);
    append_batches(*freshet, trades, 0, rows, sizes.batch);
    return backfill(*freshet, kIndependentViews);
  });
}

void compare_cold_backfills(const Trades& trades, size_t rows, const Sizes& sizes) {
  const Scratch scratch;
  const std::string path = scratch.path("db");
  append_batches(*open_with_threads(1, path), trades, 0, rows, sizes.batch);
  compare_threads(rows, sizes, [&](uint64_t threads) {
    const auto freshet = open_with_threads(threads, path, FRESHET_OPEN_EXISTING);
    ThreadedRun run = backfill(*freshet, IndependentViews(kIndependentViews).first(1));
    freshet->query(std::string("DROP MATERIALIZED VIEW ") + kIndependentViews[0].name);
    return run;
  });
}

void compare_scans(const Trades& trades, size_t rows, const Sizes& sizes) {
  const std::array databases{open_with_threads(1), open_with_threads(2)};
  for (const auto& freshet : databases) append_batches(*freshet, trades, 0, rows, sizes.batch);
  compare_threads(rows, sizes, [&](uint64_t threads) {
    Figures results;
    const double seconds = seconds_for([&] {
      results = databases[threads - 1]->query(
          "SELECT count(*), sum(price * amount), max(price) FROM trades WHERE amount > 250 GROUP BY symbol");
    });
    return ThreadedRun{seconds, std::move(results)};
  });
}

}  // namespace

void bench_threads(const Sizes& sizes) {
  const size_t scanned = 10 * sizes.preloaded;
  const size_t followed = 3 * sizes.preloaded;
  const Trades trades = generate_trades(sizes.market, scanned);
  if (start_case("views")) compare_commits(trades, followed, sizes);
  if (start_case("backfill")) compare_backfills(trades, followed, sizes);
  if (start_case("cold")) compare_cold_backfills(trades, scanned, sizes);
  if (start_case("scan")) compare_scans(trades, scanned, sizes);
}

}  // namespace bench
