#include "trades.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <stdexcept>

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

TradeStream::TradeStream(const Market& market) : market_(market), cents_(market.symbols) {
  for (int64_t& price : cents_) {
    trades_.add_symbol();
    price = 500 + below(50'000);
  }
}

const Trades& TradeStream::next(size_t rows) {
  constexpr int64_t kStart = 1'767'225'600 * kSecond;  // 2026-01-01
  trades_.symbol.clear();
  trades_.price.clear();
  trades_.amount.clear();
  trades_.time.clear();
  for (; trades_.size() < rows; ++rows_given_) {
    const size_t symbol = (market_.in_turn ? rows_given_ : engine_()) % market_.symbols;
    cents_[symbol] = std::max<int64_t>(1, cents_[symbol] + below(7) - 3);
    trades_.push(static_cast<int32_t>(symbol), static_cast<double>(cents_[symbol]) / 100,
                 static_cast<double>(1 + below(500'000)) / 1000,
                 kStart + static_cast<int64_t>(rows_given_) * market_.gap);
  }
  return trades_;
}

Trades generate_trades(const Market& market, size_t rows) { return TradeStream(market).next(rows); }

void write_csv(const std::string& path, const Trades& trades, size_t rows) {
  std::ofstream file(path);
  file << "symbol,price,amount,timestamp\n";
  std::array<char, 32> second{};
  std::array<char, 128> line{};
  for (size_t row = 0; row < rows; ++row) {
    if (const std::time_t time = trades.time[row] / kSecond;
        row == 0 || time != trades.time[row - 1] / kSecond) {
      std::tm parts{};
      std::strftime(second.data(), second.size(), "%F %T", gmtime_r(&time, &parts));
    }
    file.write(line.data(), std::snprintf(line.data(), line.size(), "%s,%.2f,%.3f,%s.%06d\n",
                                          trades.names[static_cast<size_t>(trades.symbol[row])].c_str(),
                                          trades.price[row], trades.amount[row], second.data(),
                                          static_cast<int>(trades.time[row] % kSecond)));
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace bench
