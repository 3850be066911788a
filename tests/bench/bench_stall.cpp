// The slowest commit of a steady writer, while other threads do long work on the same database.
#include <array>
#include <future>
#include <thread>

#include "freshet_contender.h"
#include "harness.h"
#include "unsynced_directory.h"

namespace bench {
namespace {

constexpr auto kCommitInterval = std::chrono::milliseconds(2);
constexpr int64_t kStallHour = 3600 * kSecond;

// A database on disk with a background thread, its stored trades, and a writer of more.
class BusyDatabase {
 public:
  BusyDatabase(const Workload& workload, const Sizes& sizes)
      : rows_per_commit_(sizes.batch / 10),
        options_{.size = sizeof options_,
                 .flags = FRESHET_OPEN_BACKGROUND_TICK,
                 .file_system = directory_.file_system(),
                 .sync = FRESHET_SYNC_INTERVAL,
                 .checkpoint_bytes = sizes.tiny ? 20'000U : 0U},
        stream_(sizes.market),
        writer_(workload, FreshetContender::Route::kArrow, &options_),
        other_(writer_.database().connect()) {
    while (stream_.rows_given() < 5 * sizes.preloaded) commit(sizes.batch);
    other_.query("CHECKPOINT");
  }

  // Runs the job on another thread, and commits at a steady pace until it has ended.
  void write_during(const std::function<void(Database&)>& job) {
    const auto start = std::chrono::steady_clock::now();
    std::future<void> running = std::async(std::launch::async, job, std::ref(other_));
    for (auto due = start;;) {
      commits_.push_back(commit(rows_per_commit_));
      // It makes no haste after a stall.
      due = std::max(due + kCommitInterval, std::chrono::steady_clock::now());
      if (running.wait_until(due) == std::future_status::ready) break;
    }
    running.get();
    job_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  // Waits for so many more, on any thread.
  void await_checkpoints(size_t count) const {
    const size_t goal = directory_.checkpoints() + count;
    await([&] { return directory_.checkpoints() >= goal; });
  }

  static void await(const std::function<bool()>& is_done) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (!is_done()) {
      if (std::chrono::steady_clock::now() > deadline)
        throw std::runtime_error("the background work did not end");
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  // A condition for the whole hours that are stored now.
  std::string stored_hours() const {
    return " WHERE timestamp < CAST(" + std::to_string(newest_time_ / kStallHour * kStallHour) +
           " AS TIMESTAMP)";
  }

  // Requires that no row is lost, and that the two queries agree.
  void check(const std::string& of_view, const std::string& of_table) {
    require_same("the table", other_.query("SELECT count(*) FROM trades"),
                 std::array{static_cast<double>(stream_.rows_given())});
    require_same("the view", other_.query(of_view), other_.query(of_table));
  }

  void print() const {
    const Latency latency(commits_);
    print_figure("Time taken", job_seconds_, "s");
    print_figure("Commit, p50", latency.p50 / 1e3, "ms");
    print_figure("Commit, p99", latency.p99 / 1e3, "ms");
    print_target("Slowest commit", latency.slowest / 1e3, under(10), "ms");
  }

  Database& other() { return other_; }

 private:
  double commit(size_t rows) {
    const Trades& trades = stream_.next(rows);
    newest_time_ = trades.time.back();
    return seconds_for([&] { writer_.append(trades, 0, rows); });
  }

  size_t rows_per_commit_;
  UnsyncedDirectory directory_;
  freshet_options options_;
  TradeStream stream_;
  FreshetContender writer_;
  Database other_;
  int64_t newest_time_ = 0;
  std::vector<double> commits_;
  double job_seconds_ = 0;
};

constexpr const char* kTradedVolume = "SELECT sum(amount) FROM trades";
constexpr const char* kViewedVolume = "SELECT sum(volume) FROM results";
constexpr const char* kHourlyVolume =
    "SELECT time_bucket('1 hour', timestamp) AS timestamp, symbol, sum(amount) AS volume, avg(price) AS mean "
    "FROM trades GROUP BY 1, 2";

void check_live_view(BusyDatabase& database) {
  database.check("SELECT count(*), sum(price) FROM results", "SELECT count(*), sum(price) FROM trades");
}

// What the machine itself does to a commit. The log stays too short for a checkpoint.
void stall_by_nothing(const Sizes& sizes) {
  BusyDatabase database(workload_named("ohlcv"), sizes);
  database.write_during(
      [&](Database&) { std::this_thread::sleep_for(kCommitInterval * 5 * sizes.batches_per_run); });
  database.check(kViewedVolume, kTradedVolume);
  database.print();
}

void stall_by_checkpoint(const Sizes& sizes) {
  BusyDatabase database(workload_named("ohlcv"), sizes);
  database.write_during([&](Database& other) {
    for (int i = 0; i < 3; ++i) {
      std::this_thread::sleep_for(kCommitInterval * 5 * sizes.batches_per_run);
      other.query("CHECKPOINT");
    }
  });
  database.check(kViewedVolume, kTradedVolume);
  database.print();
}

void stall_by_full_log(const Sizes& sizes) {
  BusyDatabase database(workload_named("ohlcv"), sizes);
  database.write_during([&](Database&) { database.await_checkpoints(2); });
  database.check(kViewedVolume, kTradedVolume);
  database.print();
}

void stall_by_flush(const Sizes& sizes) {
  BusyDatabase database(workload_named("vwap"), sizes);
  database.write_during([&](Database&) { database.await_checkpoints(3); });
  check_live_view(database);
  database.print();
}

void stall_by_backfill(const Sizes& sizes) {
  BusyDatabase database(kHypertable, sizes);
  database.write_during([](Database& other) {
    other.query(workload_named("vwap").freshet_sql);
    BusyDatabase::await([&] {
      return other.query("SELECT count(*) FROM freshet_views WHERE status = 'seeding'").at(0) == 0;
    });
  });
  check_live_view(database);
  database.print();
}

void stall_by_refresh(const Sizes& sizes, const std::string& definition, const char* refresh) {
  BusyDatabase database(kHypertable, sizes);
  database.other().query(definition);
  const std::string hours = database.stored_hours();
  database.write_during(
      [&](Database& other) { call(freshet_execute, other.connection(), refresh, FRESHET_TERMINATED); });
  database.check(kViewedVolume + hours, kTradedVolume + hours);
  database.print();
}

}  // namespace

void bench_stall(const Sizes& sizes) {
  if (start_case("idle")) stall_by_nothing(sizes);
  if (start_case("checkpoint")) stall_by_checkpoint(sizes);
  if (start_case("full log")) stall_by_full_log(sizes);
  if (start_case("flush")) stall_by_flush(sizes);
  if (start_case("backfill")) stall_by_backfill(sizes);
  if (start_case("refreshable")) {
    stall_by_refresh(
        sizes, std::string("CREATE MATERIALIZED VIEW results REFRESH EVERY 1 YEAR EMPTY AS ") + kHourlyVolume,
        "SYSTEM REFRESH VIEW results; SYSTEM WAIT VIEW results");
  }
  if (start_case("continuous")) {
    stall_by_refresh(sizes,
                     std::string("CREATE MATERIALIZED VIEW results WITH (timescaledb.continuous, "
                                 "timescaledb.materialized_only) AS ") +
                         kHourlyVolume + " WITH NO DATA",
                     "CALL refresh_continuous_aggregate('results', NULL, NULL)");
  }
}

}  // namespace bench
