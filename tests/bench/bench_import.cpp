// A CSV file into a declared table in memory, beside DuckDB on one thread.
#include <algorithm>

#include "database.h"
#include "harness.h"
#include "peer.h"
#include "system.h"

namespace bench {
namespace {

constexpr const char* kImportedTotals =
    "SELECT CAST(count(*) AS DOUBLE), CAST(count(DISTINCT symbol) AS DOUBLE), sum(price), sum(amount), "
    "CAST(sum(extract(minute FROM timestamp)) AS DOUBLE) FROM trades";

Figures totals_of(const Trades& trades) {
  Figures totals{static_cast<double>(trades.size()), static_cast<double>(trades.names.size()), 0, 0, 0};
  for (size_t row = 0; row < trades.size(); ++row) {
    const int64_t minute = trades.time[row] / (60 * kSecond) % 60;
    totals[2] += trades.price[row];
    totals[3] += trades.amount[row];
    totals[4] += static_cast<double>(minute);
  }
  return totals;
}

double seconds_to_import(const std::string& copy, const Figures& expected) {
  const freshet_options options{.size = sizeof options, .flags = FRESHET_OPEN_ALLOW_FILES};
  Database database(&options);
  database.query(kCreateTrades);
  const double seconds = cpu_seconds_for([&] { database.query(copy + ")"); });
  require_same("Freshet", database.query(kImportedTotals), expected);
  return seconds;
}

}  // namespace

void bench_import(const Sizes& sizes) {
  const size_t runs = (sizes.runs + 1) / 2;
  const Scratch scratch;
  const std::string csv = scratch.path("trades.csv");
  const Trades trades = generate_trades(sizes.market, 10 * sizes.preloaded);
  write_csv(csv, trades, trades.size());
  const Figures expected = totals_of(trades);
  const std::string copy = "COPY trades FROM '" + csv + "' (FORMAT csv, HEADER true";

  std::vector<double> seconds(runs);
  for (double& taken : seconds) taken = seconds_to_import(copy, expected);
  const double least = std::ranges::min(seconds);
  const double megabytes = static_cast<double>(std::filesystem::file_size(csv)) / 1e6;
  print_figure("Freshet", megabytes / least, "MB/s");
  const std::optional<Figures> duckdb = run_peer(
      "duckdb",
      {"repeated", std::to_string(runs),
       "CREATE OR REPLACE TABLE trades (symbol TEXT, price DOUBLE, amount DOUBLE, timestamp TIMESTAMP)",
       copy + ", AUTO_DETECT false)", kImportedTotals});
  if (!duckdb) return;
  require_same("DuckDB", std::span(*duckdb).subspan(1), expected);
  print_figure("DuckDB", megabytes / duckdb->front(), "MB/s");
  print_target("Freshet's time / DuckDB's", least / duckdb->front(), at_most(1));
}

}  // namespace bench
