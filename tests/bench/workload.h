// What is computed, said three ways. To add a workload, add it to workloads.cpp.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "trades.h"

namespace bench {

// The numbers in a row of results.
using Figures = std::vector<double>;

// Something that stores trades, and keeps a workload's results over them.
class Contender {
 public:
  virtual ~Contender() = default;

  // Commits the rows from `begin` up to `end`. Every call passes the same symbols.
  virtual void append(const Trades& trades, size_t begin, size_t end) = 0;
  // The result that the last row gave.
  virtual const Figures& newest() = 0;
};

// What the loop's columns ask the system for. Freshet's ask for huge pages.
enum class Pages : uint8_t { kUsual, kHuge };

struct Workload {
  const char* name;
  // The columns of the view `results` that hold its figures.
  const char* figures;
  // Each makes `results` from the table `trades`.
  const char* freshet_sql;
  const char* sqlite_sql;
  // Hand-written C++, told in advance how many symbols and rows there will be.
  std::unique_ptr<Contender> (*loop)(const Trades& trades, Pages pages);
  // If not 0, `results` has a row for each symbol and bucket of this width, and not one for each trade.
  int64_t bucket = 0;
  // In place of `results`, where a table has several views.
  const char* view = "results";

  std::unique_ptr<Contender> make_loop(const Trades& trades, Pages pages = Pages::kUsual) const {
    return loop(trades, pages);
  }

  // The query for the last row's result. With buckets, its parameters are the bucket and the symbol.
  std::string newest_sql(const char* arrival) const {
    return std::string("SELECT ") + figures + " FROM " + view + " " +
           (bucket != 0 ? "WHERE timestamp = ? AND symbol = ?"
                        : std::string("ORDER BY ") + arrival + " DESC LIMIT 1");
  }
};

std::span<const Workload> workloads();
// Throws if there is none.
const Workload& workload_named(std::string_view name);

inline constexpr const char* kCreateTrades =
    "CREATE TABLE trades (symbol SYMBOL, price DOUBLE, amount DOUBLE, timestamp TIMESTAMP) "
    "TIMESTAMP(timestamp) PARTITION BY DAY";

// The table without a view, for benchmarks that define their own.
inline constexpr Workload kHypertable{"hypertable", "n", "SELECT create_hypertable('trades', 'timestamp')"};

}  // namespace bench
