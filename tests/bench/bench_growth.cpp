// Each job at a usual size and at ten times that. The work that it needs grows tenfold, or for the last two
// not at all.
#include <algorithm>

#include "database.h"
#include "harness.h"

namespace bench {
namespace {

constexpr const char* kReadings =
    "CREATE TABLE r (ts TIMESTAMP, k BIGINT, n BIGINT) TIMESTAMP(ts) PARTITION BY DAY;";
constexpr const char* kTotals = "CREATE MATERIALIZED VIEW totals AS SELECT k, sum(n) AS n FROM r GROUP BY k;";
constexpr const char* kRunning =
    "CREATE LIVE VIEW running FLUSH EVERY 1s START FROM BEGINNING AS "
    "SELECT ts, sum(n) OVER (PARTITION BY k ORDER BY ts ROWS 9 PRECEDING) AS n FROM r;";
constexpr size_t kCommits = 100;

// Rows `gap` microseconds apart, each with n = 1.
std::string insert_readings(size_t rows, size_t keys, int64_t gap = kSecond) {
  return "INSERT INTO r SELECT CAST(i * " + std::to_string(gap) + " AS TIMESTAMP), i % " +
         std::to_string(keys) + ", 1 FROM generate_series(1, " + std::to_string(rows) + ") AS g(i);";
}

// The items for 0 up to `count`, each with its number in place of every #.
std::string repeated(size_t count, std::string_view item, std::string_view between) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    if (i != 0) text += between;
    for (const char c : item) text += c == '#' ? std::to_string(i) : std::string(1, c);
  }
  return text;
}

void require_number(Database& database, const std::string& query, size_t expected) {
  require_same(query.substr(0, 60), database.query(query), Figures{static_cast<double>(expected)});
}

// Only `script` is timed.
double time_script(const std::string& before, const std::string& script, const std::string& query,
                   size_t expected) {
  Database database;
  database.run_script(kReadings + before);
  const double seconds = seconds_for([&] { database.run_script(script); });
  require_number(database, query, expected);
  return seconds;
}

std::string single_inserts() {
  return repeated(kCommits, "INSERT INTO r VALUES (CAST(# AS TIMESTAMP), 0, 1)", ";");
}

double grow_rows(size_t rows) {
  return time_script(std::string(kTotals) + kRunning, insert_readings(rows, 100), "SELECT sum(n) FROM totals",
                     rows);
}

double grow_keys(size_t keys) {
  return time_script(std::string(kTotals) + kRunning, insert_readings(2 * keys, keys),
                     "SELECT count(*) FROM totals", keys);
}

std::string create_views(size_t views) {
  return repeated(views, "CREATE MATERIALIZED VIEW v# AS SELECT k, sum(n) + # AS n FROM r GROUP BY k;", "");
}

double grow_definitions(size_t views) {
  return time_script("", create_views(views), "SELECT count(*) FROM freshet_views", views);
}

double grow_views(size_t views) {
  return time_script(create_views(views), single_inserts(), "SELECT n FROM v0", kCommits);
}

double grow_subscribers(size_t count) {
  Database database;
  database.run_script(std::string(kReadings) + kTotals);
  const auto statement = database.prepare("SUBSCRIBE TO totals");
  std::vector<Owned<freshet_subscription>> subscriptions;
  size_t events = 0;
  const auto drain = [&] {
    for (const auto& subscription : subscriptions) {
      for (freshet_result* event = nullptr;
           call(freshet_poll, subscription.get(), 0, &event), event != nullptr; ++events)
        freshet_result_close(event);
    }
  };
  const double seconds = seconds_for([&] {
    while (subscriptions.size() < count) {
      freshet_subscription* subscription = nullptr;
      call(freshet_subscribe, statement.get(), nullptr, &subscription);
      subscriptions.emplace_back(subscription, freshet_subscription_close);
    }
    drain();
    database.run_script(single_inserts());
    drain();
    subscriptions.clear();
  });
  require_same("events", Figures{static_cast<double>(events)},
               Figures{static_cast<double>(count * (kCommits + 1))});
  return seconds;
}

double grow_values(size_t rows) {
  return time_script("", "INSERT INTO r VALUES " + repeated(rows, "('2026-01-01', #, 1)", ","),
                     "SELECT count(*) FROM r", rows);
}

double grow_candidates(size_t count) {
  return time_script(insert_readings(2 * count, 2 * count),
                     "DELETE FROM r WHERE k IN (" + repeated(count, "#", ",") + ")", "SELECT count(*) FROM r",
                     count);
}

double grow_lateness(size_t rows) {
  return time_script(kRunning + insert_readings(rows, 100),
                     repeated(5, "INSERT INTO r VALUES (CAST(# AS TIMESTAMP), 0, 1)", ";"),
                     "SELECT count(*) FROM running", rows + 5);
}

double grow_segments(size_t rows) {
  return time_script(
      kTotals + insert_readings(rows, 10),
      repeated(kCommits, "UPDATE r SET n = 2 WHERE ts = CAST(CAST(# + 1 AS BIGINT) * 50000000 AS TIMESTAMP)",
               ";"),
      "SELECT sum(n) FROM totals", rows + kCommits);
}

struct GrowingJob {
  const char* name;
  size_t usual;
  double (*seconds_at)(size_t);
};

constexpr auto kGrowingJobs = std::to_array<GrowingJob>({
    {"rows into two views", 500'000, grow_rows},
    {"keys of two views", 100'000, grow_keys},
    {"views created", 100, grow_definitions},
    {"views, under 100 commits", 100, grow_views},
    {"subscribers, under 100 commits", 100, grow_subscribers},
    {"rows of VALUES", 10'000, grow_values},
    {"candidates of IN, and rows", 10'000, grow_candidates},
    {"rows after 5 late ones", 100'000, grow_lateness},
    {"rows around 100 updates", 1'000'000, grow_segments},
});

}  // namespace

void bench_growth(const Sizes& sizes) {
  for (const GrowingJob& job : kGrowingJobs) {
    const size_t usual = sizes.tiny ? job.usual / 100 : job.usual;
    if (!start_case(count_of(usual) + " " + job.name)) continue;
    const auto best = [&](size_t size) {
      return 1000 * std::min(job.seconds_at(size), job.seconds_at(size));
    };
    const double small = best(usual);
    const double large = best(10 * usual);
    print_figure("At the usual size", small, "ms");
    print_figure("Times as long at tenfold", large / small);
  }
}

}  // namespace bench
