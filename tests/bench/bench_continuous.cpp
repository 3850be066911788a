// A continuous aggregate of hourly buckets: what it costs ingestion, a refresh after a late row, and a read.
#include <algorithm>
#include <array>

#include "freshet_contender.h"
#include "harness.h"

namespace bench {
namespace {

constexpr int64_t kHour = 3600 * kSecond;
constexpr int64_t kMonth = int64_t{30} * 24 * kHour;

constexpr const char* kHourly =
    "SELECT time_bucket('1 hour', timestamp) AS hour, symbol, count(*) AS n, avg(price) AS mean, max(price) "
    "AS high "
    "FROM trades GROUP BY hour, symbol";

// One row, so that fetching costs nothing.
std::string totals_over(const std::string& source) {
  return "SELECT count(*), sum(n), max(mean), max(high) FROM " + source;
}

// The rows come at the rate at which the large table's fill a month.
class Hypertable {
 public:
  Hypertable(const Sizes& sizes, size_t rows, bool has_aggregate)
      : stream_({sizes.market.symbols, kMonth / static_cast<int64_t>(sizes.large_rows)}),
        freshet_(kHypertable, FreshetContender::Route::kArrow) {
    while (stream_.rows_given() < rows) append(sizes.batch, sizes.batch);
    if (has_aggregate)
      freshet_.query(std::string("CREATE MATERIALIZED VIEW hourly WITH (timescaledb.continuous) AS ") +
                     kHourly + " WITH NO DATA");
  }

  // Gives the seconds that it took.
  double append(size_t rows, size_t batch) {
    const Trades& trades = stream_.next(rows);
    if (first_time_ == 0) first_time_ = trades.time.front();
    last_time_ = trades.time.back();
    return seconds_for([&] {
      for (size_t row = 0; row < rows; row += batch) freshet_.append(trades, row, row + batch);
    });
  }

  // As a policy with an end_offset of one hour does.
  void refresh() {
    freshet_.query("CALL refresh_continuous_aggregate('hourly', NULL, CAST(" +
                   std::to_string(last_time_ - kHour) + " AS TIMESTAMP))");
  }

  // `share` says where in the refreshed history the row goes.
  double refresh_after_late_row(double share) {
    const auto time = first_time_ + static_cast<int64_t>(
                                        share * static_cast<double>(last_time_ - first_time_ - (2 * kHour)));
    freshet_.query("INSERT INTO trades VALUES ('SYM0', 1, 1, CAST(" + std::to_string(time) +
                   " AS TIMESTAMP))");
    return seconds_for([&] { refresh(); });
  }

  // Gives the least seconds that it took.
  double read(const std::string& source, size_t times, Figures& figures) {
    std::vector<double> seconds(times);
    for (double& taken : seconds) taken = seconds_for([&] { figures = freshet_.query(totals_over(source)); });
    return std::ranges::min(seconds);
  }

  std::string size() const { return count_of(stream_.rows_given()) + " rows"; }

 private:
  TradeStream stream_;
  FreshetContender freshet_;
  int64_t first_time_ = 0;
  int64_t last_time_ = 0;
};

void measure_ingestion(const Sizes& sizes, const std::string& name, size_t rows, size_t batch) {
  Hypertable bare(sizes, sizes.preloaded, false);
  Hypertable aggregated(sizes, sizes.preloaded, true);
  std::array<std::vector<double>, 2> seconds;
  for (size_t run = 0; run < 3 * sizes.runs; ++run) {
    aggregated.refresh();
    seconds[0].push_back(bare.append(rows, batch));
    seconds[1].push_back(aggregated.append(rows, batch));
  }
  const double without = Latency(seconds[0]).p50;
  const double with = Latency(seconds[1]).p50;
  print_figure(name + ", without an aggregate", static_cast<double>(rows) / without, "M rows/s");
  print_target(name + ", time with / without", with / without, under(1.1));
}

}  // namespace

void bench_continuous(const Sizes& sizes) {
  measure_ingestion(sizes, "Batches", sizes.batches_per_run * sizes.batch, sizes.batch);
  measure_ingestion(sizes, "Single rows", sizes.single_rows_per_run, 1);

  Hypertable small(sizes, sizes.preloaded, true);
  Hypertable large(sizes, sizes.large_rows, true);
  small.refresh();
  print_figure("First refresh, " + large.size(), seconds_for([&] { large.refresh(); }), "s");
  std::array<std::vector<double>, 2> seconds;
  for (size_t i = 0; i < sizes.late_rows; ++i) {
    const double share = static_cast<double>(i * 37 % sizes.late_rows) / static_cast<double>(sizes.late_rows);
    seconds[0].push_back(small.refresh_after_late_row(share));
    seconds[1].push_back(large.refresh_after_late_row(share));
  }
  print_figure("Refresh after a late row, " + small.size(), Latency(seconds[0]).p50, "µs");
  print_figure("Refresh after a late row, " + large.size(), Latency(seconds[1]).p50, "µs");
  const double growth = Latency(seconds[1]).p50 / Latency(seconds[0]).p50;
  print_target("That refresh, large / small", growth, at_most(2));

  Figures read;
  Figures expected;
  const double real_time = large.read("hourly", 4 * sizes.runs, read);
  const double raw = large.read(std::string("(") + kHourly + ") AS raw", sizes.runs, expected);
  require_same("the aggregate", read, expected);
  print_figure("A real-time read of the month", real_time * 1e3, "ms");
  print_figure("The same from the raw rows", raw * 1e3, "ms");
  print_target("Raw / real time", raw / real_time, at_least(100));
}

}  // namespace bench
