// Memory: the window state of many keys with a few rows each.
#include "freshet_contender.h"
#include "harness.h"

namespace bench {

void bench_keys(const Workload& workload, const Sizes& sizes) {
  constexpr size_t kRowsPerKey = 4;
  // The rows are so close in time that none leaves its frame.
  const Trades trades =
      generate_trades({.symbols = sizes.keys, .gap = 100, .in_turn = true}, kRowsPerKey * sizes.keys);
  FreshetContender freshet(workload, FreshetContender::Route::kAppender);
  preload(freshet, trades, trades.size(), sizes);
  const double bytes = freshet.query("SELECT state_bytes FROM freshet_views WHERE name = 'results'").at(0) /
                       static_cast<double>(sizes.keys);
  require_same("Freshet",
               freshet.query(std::string("SELECT ") + workload.figures + " FROM results ORDER BY timestamp"),
               expected_figures(workload, trades, 0));
  print_target("State for each key", bytes, under(300), "bytes");
}

}  // namespace bench
