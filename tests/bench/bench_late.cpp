// Repair: commit one row that is a minute late, in a table and in one ten times as large.
#include <algorithm>
#include <array>

#include "freshet_contender.h"
#include "harness.h"

namespace bench {
namespace {

constexpr int64_t kLateness = 60 * kSecond;
constexpr size_t kRowsOfRareKey = 10;

enum Key : uint8_t { kCommon, kRare };

// Each late row has a key of its own, so that none finds what it needs in a cache.
class LateTable {
 public:
  LateTable(const Workload& workload, const Sizes& sizes, size_t rows)
      : workload_(workload),
        trades_(generate_trades(sizes.market, rows)),
        freshet_(workload, FreshetContender::Route::kArrow),
        stored_(rows) {
    const int64_t late = trades_.time.back() - kLateness + 1;
    for (size_t i = 0; i < sizes.late_rows; ++i) {
      // A rare key's rows are spread over the whole table, and its last one needs repair.
      const int32_t rare = trades_.add_symbol();
      for (size_t part = 1; part <= kRowsOfRareKey; ++part)
        trades_.symbol[rows / kRowsOfRareKey * part - 1 - i] = rare;
      const int64_t time = late + static_cast<int64_t>(2 * i);
      trades_.push(static_cast<int32_t>(i), 123.45, 250, time);
      trades_.push(rare, 123.45, 250, time + 1);
    }
    preload(freshet_, trades_, rows, sizes);
  }

  // Adds a late row of each kind.
  void measure() {
    for (const Key key : {kCommon, kRare}) {
      const size_t row = stored_ + 2 * seconds_[key].size() + key;
      seconds_[key].push_back(seconds_for([&] { freshet_.append_rows(trades_, row, row + 1); }));
    }
  }

  Latency latency(Key key) const { return Latency(seconds_[key]); }
  size_t stored() const { return stored_; }

  // Compares the last minute with what the loop gives for the same rows in order.
  void check() {
    const int64_t late = trades_.time[stored_];
    const auto first =
        std::lower_bound(trades_.time.begin(), trades_.time.begin() + static_cast<ptrdiff_t>(stored_), late) -
        trades_.time.begin();
    const auto put_in_order = [&](auto& column) {
      std::rotate(column.begin() + first, column.begin() + static_cast<ptrdiff_t>(stored_), column.end());
    };
    put_in_order(trades_.symbol);
    put_in_order(trades_.price);
    put_in_order(trades_.amount);
    put_in_order(trades_.time);
    require_same(
        "Freshet",
        freshet_.query(std::string("SELECT ") + workload_.figures + " FROM results WHERE timestamp >= CAST(" +
                       std::to_string(late) + " AS TIMESTAMP) ORDER BY timestamp"),
        expected_figures(workload_, trades_, static_cast<size_t>(first)));
  }

 private:
  const Workload& workload_;
  // The stored rows, then the late ones, which all fall between the same two stored rows.
  Trades trades_;
  FreshetContender freshet_;
  size_t stored_;
  std::array<std::vector<double>, 2> seconds_;
};

}  // namespace

void bench_late(const Workload& workload, const Sizes& sizes) {
  LateTable small(workload, sizes, sizes.preloaded);
  LateTable large(workload, sizes, 10 * sizes.preloaded);
  for (size_t i = 0; i < sizes.late_rows; ++i) {
    small.measure();
    large.measure();
  }
  small.check();
  large.check();
  for (const Key key : {kCommon, kRare}) {
    const std::string name = key == kCommon ? "Common key, " : "Rare key, ";
    for (const LateTable* table : {&small, &large}) {
      print_figure(name + count_of(table->stored()) + " rows", table->latency(key).p50, "µs");
    }
    const double growth = large.latency(key).p50 / small.latency(key).p50;
    print_target(name + "large / small", growth, at_most(2));
  }
}

}  // namespace bench
