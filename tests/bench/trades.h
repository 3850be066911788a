// The input, which is generated before anything is timed.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace bench {

constexpr int64_t kSecond = 1'000'000;

struct Trades {
  size_t size() const { return time.size(); }
  void push(int32_t trade_symbol, double trade_price, double trade_amount, int64_t trade_time);
  // Gives the new symbol's code.
  int32_t add_symbol();

  // Indexed by `symbol`.
  std::vector<std::string> names;
  std::vector<int32_t> symbol;
  std::vector<double> price;
  std::vector<double> amount;
  std::vector<int64_t> time;
};

struct Market {
  size_t symbols;
  // The microseconds between rows.
  int64_t gap;
  // Symbols take turns instead of being chosen at random.
  bool in_turn = false;
};

// Each symbol's price is a random walk in cents. Amounts have three decimals.
class TradeStream {
 public:
  explicit TradeStream(const Market& market);

  // The next rows, in place of the last.
  const Trades& next(size_t rows);
  size_t rows_given() const { return rows_given_; }

 private:
  int64_t below(uint64_t bound) { return static_cast<int64_t>(engine_() % bound); }

  Market market_;
  std::mt19937_64 engine_{1};
  std::vector<int64_t> cents_;
  size_t rows_given_ = 0;
  Trades trades_;
};

// The start of the stream.
Trades generate_trades(const Market& market, size_t rows);

// The first `rows`, under a header, with times such as 2026-01-01 00:00:00.010000.
void write_csv(const std::string& path, const Trades& trades, size_t rows);

}  // namespace bench
