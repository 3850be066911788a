// Persistent queries over a stream of clicks: 1,000 keys, and 1,000 rows to a second of stream time.
#include <algorithm>
#include <functional>

#include "database.h"
#include "harness.h"

namespace bench {
namespace {

constexpr int64_t kWindowMillis = 60'000;
constexpr int64_t kHopMillis = 10'000;
constexpr int64_t kGapMillis = 5000;

struct Clicks {
  Clicks(size_t key_count, size_t rows) : keys(key_count) {
    std::mt19937_64 engine(1);
    for (size_t row = 0; row < rows; ++row) {
      key.push_back(static_cast<int64_t>(engine() % keys));
      amount.push_back(static_cast<int64_t>(engine() % 100));
      time.push_back(kWindowMillis + static_cast<int64_t>(row * 1000 / keys));
    }
  }

  void append(freshet_appender* appender, size_t begin, size_t end) const {
    ArrowField k("k", "l", end - begin, &key[begin]);
    ArrowField v("v", "l", end - begin, &amount[begin]);
    ArrowField t("t", "l", end - begin, &time[begin]);
    append_fields(appender, std::array{&k, &v, &t});
  }

  size_t keys;
  std::vector<int64_t> key;
  std::vector<int64_t> amount;
  std::vector<int64_t> time;
};

// Hand-written C++ that knows the keys to be dense, and also stores its input.
class Loop {
 public:
  explicit Loop(const Clicks& clicks) : clicks_(clicks) {
    for (std::vector<int64_t>& column : stored_) column.reserve(clicks.key.size());
  }
  virtual ~Loop() = default;

  void append(size_t begin, size_t end) {
    stored_[0].insert(stored_[0].end(), clicks_.key.data() + begin, clicks_.key.data() + end);
    stored_[1].insert(stored_[1].end(), clicks_.amount.data() + begin, clicks_.amount.data() + end);
    stored_[2].insert(stored_[2].end(), clicks_.time.data() + begin, clicks_.time.data() + end);
    take(clicks_, begin, end);
  }
  // As kChecksum has them.
  Figures checksum() const {
    Figures sums(3);
    for (const Result& result : results_) {
      if (result.n == 0) continue;
      sums[0] += 1;
      sums[1] += static_cast<double>(result.n * (result.key + 1));
      sums[2] += static_cast<double>(result.n * (result.at % 1009));
    }
    return sums;
  }

 protected:
  struct Result {
    int64_t key = 0;
    int64_t at = 0;
    int64_t n = 0;
  };

  virtual void take(const Clicks& clicks, size_t begin, size_t end) = 0;
  std::vector<Result>& results() { return results_; }

 private:
  const Clicks& clicks_;
  std::array<std::vector<int64_t>, 3> stored_;
  std::vector<Result> results_;
};

constexpr const char* kChecksum = "SELECT count(*), sum(n * (k + 1)), sum(n * (at % 1009)) FROM results";

template <int64_t kAdvance>
class CountLoop final : public Loop {
  using Loop::Loop;

  void take(const Clicks& clicks, size_t begin, size_t end) override {
    results().resize(static_cast<size_t>((clicks.time[end - 1] / kAdvance) + 1) * clicks.keys);
    for (size_t row = begin; row < end; ++row) {
      for (int64_t back = 0; back < kWindowMillis / kAdvance; ++back) {
        const int64_t window = (clicks.time[row] / kAdvance) - back;
        Result& result =
            results()[(static_cast<size_t>(window) * clicks.keys) + static_cast<size_t>(clicks.key[row])];
        result = {clicks.key[row], window * kAdvance, result.n + 1};
      }
    }
  }
};

class SessionLoop final : public Loop {
  using Loop::Loop;

  void take(const Clicks& clicks, size_t begin, size_t end) override {
    open_.resize(clicks.keys);
    for (size_t row = begin; row < end; ++row) {
      auto& [last, place] = open_[static_cast<size_t>(clicks.key[row])];
      if (clicks.time[row] - last > kGapMillis) {
        place = results().size();
        results().push_back({clicks.key[row], clicks.time[row], 0});
      }
      last = clicks.time[row];
      ++results()[place].n;
    }
  }

  // For each key, the time of its last row and the place of its session.
  std::vector<std::pair<int64_t, size_t>> open_;
};

class JoinLoop final : public Loop {
  using Loop::Loop;

  void take(const Clicks& clicks, size_t begin, size_t end) override {
    while (levels_.size() < clicks.keys) levels_.push_back((std::ssize(levels_) % 7) + 1);
    results().reserve(clicks.key.size());
    for (size_t row = begin; row < end; ++row)
      results().push_back({clicks.key[row], clicks.time[row], levels_[static_cast<size_t>(clicks.key[row])]});
  }

  std::vector<int64_t> levels_;
};

template <class Kind>
std::unique_ptr<Loop> make(const Clicks& clicks) {
  return std::make_unique<Kind>(clicks);
}

struct Case {
  const char* name;
  const char* sql;
  std::unique_ptr<Loop> (*make_loop)(const Clicks& clicks);
  // It meets its target with this many million rows a second, or with a fortieth as much of the loop's rate.
  double millions;
};

constexpr auto kCases = std::to_array<Case>({
    {"tumbling",
     "CREATE TABLE results AS SELECT k, WINDOWSTART AS at, COUNT(*) AS n FROM clicks "
     "WINDOW TUMBLING (SIZE 1 MINUTE, GRACE PERIOD 1 MINUTE) GROUP BY k",
     make<CountLoop<kWindowMillis>>, 10},
    {"hopping",
     "CREATE TABLE results AS SELECT k, WINDOWSTART AS at, COUNT(*) AS n FROM clicks "
     "WINDOW HOPPING (SIZE 1 MINUTE, ADVANCE BY 10 SECONDS, GRACE PERIOD 1 MINUTE) GROUP BY k",
     make<CountLoop<kHopMillis>>, 10},
    {"session",
     "CREATE TABLE results AS SELECT k, WINDOWSTART AS at, COUNT(*) AS n FROM clicks "
     "WINDOW SESSION (5 SECONDS, GRACE PERIOD 1 MINUTE) GROUP BY k",
     make<SessionLoop>, 5},
    {"stream-table join",
     "CREATE STREAM results AS SELECT k, t AS at, level AS n FROM clicks JOIN users ON k = id",
     make<JoinLoop>, 5},
});

void declare(Database& database, size_t keys, const std::string& query) {
  database.run_script(
      "CREATE STREAM clicks (k BIGINT KEY, v BIGINT, t BIGINT) "
      "WITH (KAFKA_TOPIC = 'clicks', VALUE_FORMAT = 'JSON', TIMESTAMP = 't');"
      "CREATE TABLE users (id BIGINT PRIMARY KEY, level BIGINT) WITH (KAFKA_TOPIC = 'users', VALUE_FORMAT = "
      "'JSON');"
      "INSERT INTO users (ROWTIME, id, level) SELECT 0, i, i % 7 + 1 FROM generate_series(0, " +
      std::to_string(keys - 1) + ") AS g(i);" + query);
}

// In millions of rows a second: the best of the runs, in which the contenders take turns.
std::vector<double> best_rates(const Sizes& sizes, size_t batches,
                               const std::vector<std::function<void(size_t, size_t)>>& contenders) {
  std::vector<double> rates(contenders.size());
  const size_t rows = batches * sizes.batch;
  for (size_t run = 0; run < sizes.runs; ++run) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      const double seconds = seconds_for([&] {
        for (size_t row = run * rows; row < (run + 1) * rows; row += sizes.batch)
          contenders[i](row, row + sizes.batch);
      });
      rates[i] = std::max(rates[i], static_cast<double>(rows) / seconds / 1e6);
    }
  }
  return rates;
}

}  // namespace

void bench_streams(const Sizes& sizes) {
  const Clicks clicks(sizes.market.symbols, sizes.runs * sizes.batches_per_run * sizes.batch);
  for (const Case& test : kCases) {
    if (!start_case(test.name)) continue;
    Database database;
    declare(database, clicks.keys, test.sql);
    const Owned<freshet_appender> appender = database.appender("clicks");
    const std::unique_ptr<Loop> loop = test.make_loop(clicks);
    const std::vector<double> rates =
        best_rates(sizes, sizes.batches_per_run,
                   {[&](size_t begin, size_t end) { clicks.append(appender.get(), begin, end); },
                    [&](size_t begin, size_t end) { loop->append(begin, end); }});
    require_same(test.name, database.query(kChecksum), loop->checksum());
    const double share = rates[0] / rates[1];
    print_figure("Freshet", rates[0], "M rows/s");
    print_figure("Freshet / loop", share);
    // Either will do: so many million rows a second, or a 40th of the loop's rate for each of them.
    print_target("Share of the nearer goal", std::max(rates[0], 40 * share) / test.millions, at_least(1));
  }
}

void bench_records(const Sizes& sizes) {
  const size_t batches = (sizes.batches_per_run / 4) + 1;
  const Clicks clicks(sizes.market.symbols, sizes.runs * batches * sizes.batch);
  std::vector<std::string> values;
  std::vector<freshet_record> records;
  values.reserve(clicks.key.size());
  records.reserve(clicks.key.size());
  for (size_t row = 0; row < clicks.key.size(); ++row) {
    values.push_back(R"({"k":)" + std::to_string(clicks.key[row]) + R"(,"page":"/items/)" +
                     std::to_string(row % 5000) + R"(","v":)" + std::to_string(clicks.amount[row]) +
                     R"(,"referrer":"search","t":)" + std::to_string(clicks.time[row]) + "}");
  }
  for (const std::string& value : values) records.push_back({nullptr, 0, value.data(), value.size(), 0});
  Database database;
  database.run_script(std::string("CREATE STREAM clicks (k BIGINT, page STRING, v BIGINT, t BIGINT) "
                                  "WITH (KAFKA_TOPIC = 'clicks', VALUE_FORMAT = 'JSON', TIMESTAMP = 't');") +
                      kCases[0].sql);
  const auto produce = [&](size_t begin, size_t end) {
    call(freshet_produce, database.connection(), "clicks", &records[begin], end - begin);
  };
  const double rate = best_rates(sizes, batches, {produce})[0];
  const std::unique_ptr<Loop> loop = kCases[0].make_loop(clicks);
  loop->append(0, records.size());
  require_same("JSON records", database.query(kChecksum), loop->checksum());
  print_target("JSON records, decoded and counted", rate, at_least(1), "M records/s");
}

void bench_stream_state(const Sizes& sizes) {
  const size_t rows = sizes.batches_per_run * sizes.batch / 2;
  const Clicks clicks(sizes.market.symbols, 10 * rows);
  constexpr Case kWithin{"stream-stream join",
                         "CREATE STREAM rare AS SELECT k, v FROM clicks WHERE v = 0;"
                         "CREATE STREAM results AS SELECT c.k, r.v FROM clicks c LEFT JOIN rare r "
                         "WITHIN 10 SECONDS GRACE PERIOD 10 SECONDS ON c.k = r.k",
                         nullptr, 0};
  for (const Case& test : {kCases[0], kCases[1], kCases[2], kCases[3], kWithin}) {
    if (!start_case(test.name)) continue;
    Database database;
    declare(database, clicks.keys, test.sql);
    const Owned<freshet_appender> appender = database.appender("clicks");
    std::vector<double> bytes;
    for (size_t row = 0; row < clicks.key.size(); row += rows / 50) {
      clicks.append(appender.get(), row, row + (rows / 50));
      if ((row + (rows / 50)) % rows == 0)
        bytes.push_back(database.query("SELECT state_bytes FROM freshet_views WHERE name = 'results'").at(0));
    }
    const double growth = bytes.back() / bytes.front();
    print_figure("State", bytes.front() / 1000, "kB");
    print_target("Growth after ten times the input", growth, under(1.2));
  }
}

}  // namespace bench
