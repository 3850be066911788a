#include "trades.h"

#include <algorithm>
#include <random>

namespace bench {

void Trades::push(int32_t trade_symbol, double trade_price, double trade_amount, int64_t trade_time) {
  symbol.push_back(trade_symbol);
  price.push_back(trade_price);
  amount.push_back(trade_amount);
  time.push_back(trade_time);
}

int32_t Trades::add_symbol() {
  names.push_back("SYM" + std::to_string(names.size()));
  return static_cast<int32_t>(names.size() - 1);
}

Trades generate_trades(const Market& market, size_t rows) {
  constexpr int64_t kStart = 1'767'225'600 * kSecond;  // 2026-01-01
  std::mt19937_64 engine(1);
  const auto below = [&](uint64_t bound) { return static_cast<int64_t>(engine() % bound); };
  Trades trades;
  std::vector<int64_t> cents(market.symbols);
  for (int64_t& price : cents) {
    trades.add_symbol();
    price = 500 + below(50'000);
  }
  for (size_t row = 0; row < rows; ++row) {
    const size_t symbol = (market.in_turn ? row : engine()) % market.symbols;
    cents[symbol] = std::max<int64_t>(1, cents[symbol] + below(7) - 3);
    trades.push(static_cast<int32_t>(symbol), static_cast<double>(cents[symbol]) / 100,
                static_cast<double>(1 + below(500'000)) / 1000,
                kStart + static_cast<int64_t>(row) * market.gap);
  }
  return trades;
}

}  // namespace bench
