// The loops and triggers take every shortcut that these inputs allow: no NULLs, no late rows, and running
// sums that round.
#include <algorithm>
#include <array>
#include <stdexcept>

#include "system.h"
#include "workload.h"

namespace bench {
namespace {

constexpr int64_t kMinute = 60 * kSecond;

// With more keys than this, their states outgrow the cache, so the loops fetch them some rows ahead.
constexpr size_t kCachedKeys = 10'000;
constexpr size_t kRowsAhead = 16;

template <class... T>
void reserve(size_t rows, Pages pages, std::vector<T>&... columns) {
  (columns.reserve(rows), ...);
  if (pages == Pages::kHuge) (ask_for_huge_pages(columns.data(), rows * sizeof(T)), ...);
}

template <class T>
void store(std::vector<T>& column, const std::vector<T>& input, size_t begin, size_t end) {
  column.insert(column.end(), input.data() + begin, input.data() + end);
}

// The same columns as the table has.
struct StoredTrades {
  StoredTrades(size_t rows, Pages pages) { reserve(rows, pages, symbol, price, amount, time); }

  void append(const Trades& trades, size_t begin, size_t end) {
    store(symbol, trades.symbol, begin, end);
    store(price, trades.price, begin, end);
    store(amount, trades.amount, begin, end);
    store(time, trades.time, begin, end);
  }

  std::vector<int32_t> symbol;
  std::vector<double> price, amount;
  std::vector<int64_t> time;
};

// It grows with use, so that a key with few rows takes little memory.
template <class T>
class Ring {
 public:
  size_t size() const { return end_ - begin_; }
  const T& front() const { return items_[begin_ & (items_.size() - 1)]; }
  void pop() { ++begin_; }

  void prefetch() const {
    if (!items_.empty()) __builtin_prefetch(&items_[end_ & (items_.size() - 1)]);
  }

  void push(const T& item) {
    if (size() == items_.size()) grow();
    items_[end_++ & (items_.size() - 1)] = item;
  }

 private:
  void grow() {
    std::vector<T> larger(std::max<size_t>(4, 2 * items_.size()));
    for (size_t i = begin_; i != end_; ++i) larger[i & (larger.size() - 1)] = items_[i & (items_.size() - 1)];
    items_ = std::move(larger);
  }

  std::vector<T> items_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

struct MovingAverage {
  double add(double price, double /*amount*/, int64_t /*time*/) {
    if (frame.size() == 301) {
      total -= frame.front();
      frame.pop();
    }
    frame.push(price);
    total += price;
    return total / static_cast<double>(frame.size());
  }

  Ring<double> frame;
  double total = 0;
};

struct Vwap {
  struct Trade {
    int64_t time;
    double notional;
    double amount;
  };

  double add(double price, double amount, int64_t time) {
    for (; frame.size() != 0 && frame.front().time < time - 3600 * kSecond; frame.pop()) {
      notional -= frame.front().notional;
      volume -= frame.front().amount;
    }
    // What rounding has left would swamp a small trade.
    if (frame.size() == 0) notional = volume = 0;
    frame.push({time, price * amount, amount});
    notional += price * amount;
    volume += amount;
    return notional / volume;
  }

  Ring<Trade> frame;
  double notional = 0;
  double volume = 0;
};

// Keeps a State for each symbol, and stores the same columns as the table and the view do.
template <class State>
class WindowLoop final : public Contender {
 public:
  WindowLoop(const Trades& trades, Pages pages) : table_(trades.size(), pages) {
    reserve(trades.size(), pages, result_time_, result_symbol_, result_price_, result_);
    reserve(trades.names.size(), pages, states_);
    states_.resize(trades.names.size());
  }

  void append(const Trades& trades, size_t begin, size_t end) override {
    table_.append(trades, begin, end);
    store(result_time_, trades.time, begin, end);
    store(result_symbol_, trades.symbol, begin, end);
    store(result_price_, trades.price, begin, end);
    const auto state = [&](size_t row) -> State& { return states_[static_cast<size_t>(trades.symbol[row])]; };
    const bool looks_ahead = states_.size() > kCachedKeys;
    for (size_t row = begin; row < end; ++row) {
      if (looks_ahead && row + 2 * kRowsAhead < end) {
        __builtin_prefetch(&state(row + 2 * kRowsAhead));
        state(row + kRowsAhead).frame.prefetch();
      }
      result_.push_back(state(row).add(trades.price[row], trades.amount[row], trades.time[row]));
    }
  }

  const Figures& newest() override { return newest_ = {result_.back()}; }

 private:
  StoredTrades table_;
  std::vector<State> states_;
  std::vector<int32_t> result_symbol_;
  std::vector<double> result_price_, result_;
  std::vector<int64_t> result_time_;
  Figures newest_;
};

// Stores the trades, and a candle for each symbol and minute.
class CandleLoop final : public Contender {
 public:
  CandleLoop(const Trades& trades, Pages pages) : table_(trades.size(), pages) {
    reserve(trades.size() + 1, pages, candles_);
    reserve(trades.names.size(), pages, current_);
    current_.resize(trades.names.size());
    candles_.push_back({.minute = -1});
  }

  void append(const Trades& trades, size_t begin, size_t end) override {
    table_.append(trades, begin, end);
    const bool looks_ahead = current_.size() > kCachedKeys;
    for (size_t row = begin; row < end; ++row) {
      if (looks_ahead && row + 2 * kRowsAhead < end) {
        __builtin_prefetch(&current_[static_cast<size_t>(trades.symbol[row + 2 * kRowsAhead])]);
        __builtin_prefetch(&candles_[current_[static_cast<size_t>(trades.symbol[row + kRowsAhead])]]);
      }
      const int64_t minute = trades.time[row] / kMinute * kMinute;
      const double price = trades.price[row];
      size_t& current = current_[static_cast<size_t>(trades.symbol[row])];
      if (candles_[current].minute != minute) {
        current = candles_.size();
        candles_.push_back({minute, trades.symbol[row], price, price, price, price, 0});
      }
      Candle& candle = candles_[current];
      candle.high = std::max(candle.high, price);
      candle.low = std::min(candle.low, price);
      candle.close = price;
      candle.volume += trades.amount[row];
    }
  }

  const Figures& newest() override {
    const Candle& candle = candles_[current_[static_cast<size_t>(table_.symbol.back())]];
    return newest_ = {candle.open, candle.high, candle.low, candle.close, candle.volume};
  }

 private:
  struct Candle {
    int64_t minute;
    int32_t symbol;
    double open, high, low, close, volume;
  };

  StoredTrades table_;
  std::vector<size_t> current_;
  std::vector<Candle> candles_;
  Figures newest_;
};

template <class Loop>
std::unique_ptr<Contender> make(const Trades& trades, Pages pages) {
  return std::make_unique<Loop>(trades, pages);
}

constexpr Workload kMovingAverage{"average", "average",
                                  R"(
CREATE LIVE VIEW results FLUSH EVERY 1s START FROM BEGINNING AS
SELECT timestamp, symbol, price,
  avg(price) OVER (PARTITION BY symbol ORDER BY timestamp ROWS 300 PRECEDING) AS average
FROM trades)",
                                  R"(
CREATE TABLE results (timestamp INTEGER, symbol TEXT, price REAL, average REAL);
CREATE TABLE state (symbol TEXT PRIMARY KEY, ring INTEGER, seen INTEGER, total REAL) WITHOUT ROWID;
CREATE TABLE rings (slot INTEGER PRIMARY KEY, price REAL);
CREATE TRIGGER on_trade AFTER INSERT ON trades BEGIN
  INSERT INTO state VALUES (NEW.symbol, NEW.rowid * 301, 1, NEW.price) ON CONFLICT DO UPDATE SET
    seen = seen + 1,
    total = total + NEW.price - coalesce((SELECT price FROM rings WHERE slot = ring + seen % 301), 0);
  REPLACE INTO rings VALUES ((SELECT ring + (seen - 1) % 301 FROM state WHERE symbol = NEW.symbol), NEW.price);
  INSERT INTO results VALUES (NEW.timestamp, NEW.symbol, NEW.price,
    (SELECT total / min(seen, 301) FROM state WHERE symbol = NEW.symbol));
END)",
                                  make<WindowLoop<MovingAverage>>};

constexpr Workload kVwap{"vwap", "vwap",
                         R"(
CREATE LIVE VIEW results FLUSH EVERY 1s START FROM BEGINNING AS
SELECT timestamp, symbol, price, sum(price * amount) OVER w / sum(amount) OVER w AS vwap
FROM trades
WINDOW w AS (PARTITION BY symbol ORDER BY timestamp RANGE '1' HOUR PRECEDING))",
                         R"(
CREATE TABLE results (timestamp INTEGER, symbol TEXT, price REAL, vwap REAL);
CREATE TABLE state (symbol TEXT PRIMARY KEY, notional REAL, volume REAL) WITHOUT ROWID;
CREATE TABLE frame (timestamp INTEGER, id INTEGER, symbol TEXT, notional REAL, amount REAL,
  PRIMARY KEY (timestamp, id)) WITHOUT ROWID;
CREATE TRIGGER on_expiry AFTER DELETE ON frame BEGIN
  UPDATE state SET notional = notional - OLD.notional, volume = volume - OLD.amount WHERE symbol = OLD.symbol;
END;
CREATE TRIGGER on_trade AFTER INSERT ON trades BEGIN
  DELETE FROM frame WHERE timestamp < NEW.timestamp - 3600000000;
  INSERT INTO frame VALUES (NEW.timestamp, NEW.rowid, NEW.symbol, NEW.price * NEW.amount, NEW.amount);
  INSERT INTO state VALUES (NEW.symbol, NEW.price * NEW.amount, NEW.amount) ON CONFLICT DO UPDATE SET
    notional = notional + excluded.notional, volume = volume + excluded.volume;
  INSERT INTO results VALUES (NEW.timestamp, NEW.symbol, NEW.price,
    (SELECT notional / volume FROM state WHERE symbol = NEW.symbol));
END)",
                         make<WindowLoop<Vwap>>};

constexpr Workload kCandles{"ohlcv", "open, high, low, close, volume",
                            R"(
CREATE MATERIALIZED VIEW results AS
SELECT time_bucket('1 minute', timestamp) AS timestamp, symbol, first(price, timestamp) AS open, max(price) AS high,
  min(price) AS low, last(price, timestamp) AS close, sum(amount) AS volume
FROM trades GROUP BY 1, 2)",
                            R"(
CREATE TABLE results (timestamp INTEGER, symbol TEXT, open REAL, high REAL, low REAL, close REAL, volume REAL,
  PRIMARY KEY (timestamp, symbol)) WITHOUT ROWID;
CREATE TRIGGER on_trade AFTER INSERT ON trades BEGIN
  INSERT INTO results VALUES (NEW.timestamp / 60000000 * 60000000, NEW.symbol, NEW.price, NEW.price, NEW.price,
    NEW.price, NEW.amount)
  ON CONFLICT DO UPDATE SET
    high = max(high, NEW.price), low = min(low, NEW.price), close = NEW.price, volume = volume + NEW.amount;
END)",     make<CandleLoop>,
                            kMinute};

}  // namespace

std::span<const Workload> workloads() {
  static constexpr std::array kAll{kMovingAverage, kVwap, kCandles};
  return kAll;
}

const Workload& workload_named(std::string_view name) {
  const auto found = std::ranges::find(workloads(), name, &Workload::name);
  if (found == workloads().end()) throw std::runtime_error("there is no workload " + std::string(name));
  return *found;
}

}  // namespace bench
