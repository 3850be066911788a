// Throughput when some rows come late, beside that for the same rows in order.
#include <algorithm>
#include <numeric>

#include "freshet_contender.h"
#include "race.h"

namespace bench {
namespace {

// The order of arrival when one row in twenty is held up, for any time up to ten seconds.
Trades with_delays(const Trades& trades) {
  std::mt19937_64 engine(2);
  std::vector<int64_t> arrival = trades.time;
  for (int64_t& time : arrival) {
    if (engine() % 20 == 0) time += 1 + static_cast<int64_t>(engine() % (10 * kSecond));
  }
  std::vector<size_t> order(trades.size());
  std::iota(order.begin(), order.end(), size_t{0});
  std::ranges::sort(order, {}, [&](size_t row) { return std::pair(arrival[row], row); });
  Trades delayed{.names = trades.names};
  for (const size_t row : order)
    delayed.push(trades.symbol[row], trades.price[row], trades.amount[row], trades.time[row]);
  return delayed;
}

Figures whole_view(const Race::Entrant& entrant, const Workload& workload) {
  return dynamic_cast<FreshetContender&>(*entrant.contender)
      .query(std::string("SELECT ") + workload.figures + " FROM results ORDER BY timestamp" +
             (workload.bucket != 0 ? ", symbol" : ""));
}

}  // namespace

void bench_disorder(const Workload& workload, const Sizes& sizes) {
  Race race(sizes);
  const Trades ordered = generate_trades(sizes.market, race.rows());
  const Trades delayed = with_delays(ordered);
  const auto make = [&] {
    return std::make_unique<FreshetContender>(workload, FreshetContender::Route::kArrow);
  };
  const Race::Entrant* in_order = race.enter("baseline", "In order", ordered, make);
  const Race::Entrant* late = race.enter("freshet", "5% late", delayed, make);
  race.run();
  race.print_rates();
  if (in_order == nullptr || late == nullptr) return;
  require_same("the view of late rows", whole_view(*late, workload), whole_view(*in_order, workload));
  print_target("Late / in order", late->rate / in_order->rate, at_least(0.5));
}

}  // namespace bench
