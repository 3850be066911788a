// Ten different views of one table, all by symbol, beside each of them alone.
#include <algorithm>
#include <array>
#include <numeric>

#include "freshet_contender.h"
#include "race.h"

namespace bench {
namespace {

struct SharedView {
  const char* name;
  const char* figures;
  // What follows the key in its select list.
  const char* columns;
  // A live view's window has this frame, and a materialized view has buckets of so many minutes.
  const char* frame;
  int64_t minutes = 0;
};

constexpr std::array<SharedView, 10> kSharedViews{{
    {"average", "mean", "avg(price) OVER w AS mean", "ROWS 300 PRECEDING"},
    {"short_average", "mean", "avg(price) OVER w AS mean", "ROWS 20 PRECEDING"},
    {"vwap", "vwap", "sum(price * amount) OVER w / sum(amount) OVER w AS vwap", "RANGE '1' HOUR PRECEDING"},
    {"channel", "high, low", "max(price) OVER w AS high, min(price) OVER w AS low", "ROWS 100 PRECEDING"},
    {"turnover", "volume", "sum(amount) OVER w AS volume", "RANGE '5' MINUTE PRECEDING"},
    {"moves", "step", "price - lag(price) OVER w AS step", "ROWS 1 PRECEDING"},
    {"candles", "open, high, low, close, volume",
     "first(price, timestamp) AS open, max(price) AS high, min(price) AS low, last(price, timestamp) AS "
     "close, "
     "sum(amount) AS volume",
     nullptr, 1},
    {"activity", "n, size", "count(*) AS n, avg(amount) AS size", nullptr, 5},
    {"extremes", "largest, smallest", "max(amount) AS largest, min(amount) AS smallest", nullptr, 15},
    {"hours", "notional", "sum(price * amount) AS notional", nullptr, 60},
}};

std::string definition_of(const SharedView& view) {
  const std::string name = view.name;
  if (view.minutes != 0) {
    return "CREATE MATERIALIZED VIEW " + name + " AS SELECT time_bucket('" + std::to_string(view.minutes) +
           " minutes', timestamp) AS timestamp, symbol, " + view.columns + " FROM trades GROUP BY 1, 2";
  }
  return "CREATE LIVE VIEW " + name + " FLUSH EVERY 1s START FROM BEGINNING AS SELECT timestamp, symbol, " +
         view.columns + " FROM trades WINDOW w AS (PARTITION BY symbol ORDER BY timestamp " + view.frame +
         ")";
}

// What the entrants read, as one with all of their views would.
Figures interleave(std::span<const Race::Entrant* const> entrants, size_t batches) {
  Figures figures;
  for (size_t batch = 0; batch < batches; ++batch) {
    for (const Race::Entrant* entrant : entrants) {
      const size_t width = entrant->seen.size() / batches;
      for (size_t i = 0; i < width; ++i) figures.push_back(entrant->seen[batch * width + i]);
    }
  }
  return figures;
}

}  // namespace

void bench_views(const Sizes& sizes) {
  std::array<std::string, kSharedViews.size()> definitions;
  std::vector<Workload> views;
  for (const SharedView& view : kSharedViews) {
    const std::string& sql = definitions[views.size()] = definition_of(view);
    views.push_back({.figures = view.figures,
                     .freshet_sql = sql.c_str(),
                     .bucket = view.minutes * 60 * kSecond,
                     .view = view.name});
  }
  // Eleven databases are in memory at once.
  Sizes shorter = sizes;
  shorter.batches_per_run = sizes.batches_per_run / 4 + 1;
  Race race(shorter);
  const Trades trades = generate_trades(sizes.market, race.rows());
  const auto enter = [&](std::string_view side, const std::string& name, std::span<const Workload> some) {
    return race.enter(side, name, trades, [&] {
      return std::make_unique<FreshetContender>(some, FreshetContender::Route::kArrow);
    });
  };
  std::vector<const Race::Entrant*> alone;
  alone.reserve(views.size());
  for (const Workload& view : views) alone.push_back(enter("baseline", view.view, {&view, 1}));
  const Race::Entrant* together = enter("freshet", "Ten views", views);
  race.run();

  if (together != nullptr) print_figure("Ten views", 1e9 / together->rate, "ns a row");
  if (alone[0] == nullptr) return;
  std::vector<double> costs(alone.size());
  std::ranges::transform(alone, costs.begin(), [](const Race::Entrant* one) { return 1e9 / one->rate; });
  const double mean = std::accumulate(costs.begin(), costs.end(), 0.0) / static_cast<double>(costs.size());
  print_figure("One view, the cheapest", std::ranges::min(costs), "ns a row");
  print_figure("One view, the dearest", std::ranges::max(costs), "ns a row");
  print_figure("One view, the mean of the ten", mean, "ns a row");
  if (together == nullptr) return;
  require_same("Ten views", together->seen, interleave(alone, shorter.runs * shorter.batches_per_run));
  print_target("Ten / the mean of one", 1e9 / together->rate / mean, at_most(4));
}

}  // namespace bench
