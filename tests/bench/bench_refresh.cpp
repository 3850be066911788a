// A refreshable view of each tenant's days, beside ClickHouse on one thread, and under a memory limit.
#include <algorithm>

#include "database.h"
#include "harness.h"
#include "peer.h"
#include "system.h"

namespace bench {
namespace {

constexpr uint64_t kRefreshMemoryLimit = uint64_t{128} << 20;

// 200 tenants and a year. Both systems compute the same values.
std::vector<std::string> tenant_setup(size_t events) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): the statements are longer than a line.
  return {
      "CREATE TABLE tenants (tenant_id UInt32, name String, plan LowCardinality(String)) ENGINE = MergeTree "
      "ORDER BY tenant_id",
      "INSERT INTO tenants SELECT number, concat('tenant ', toString(number)), "
      "['free', 'starter', 'growth', 'enterprise'][number % 4 + 1] FROM numbers(200)",
      "CREATE TABLE events (event_id UInt64, tenant_id UInt32, user_id UInt32, latency_ms UInt32, "
      "occurred_at DateTime('UTC')) "
      "ENGINE = MergeTree PARTITION BY toYYYYMM(occurred_at) ORDER BY (tenant_id, occurred_at, event_id)",
      "INSERT INTO events SELECT number, cityHash64(number, 1) % 200, cityHash64(number, 2) % 5000, "
      "cityHash64(number, 3) % 2000, "
      "toDateTime(1761955200 + intDiv(number * 31536000, " +
          std::to_string(events) + ")) FROM numbers(" + std::to_string(events) + ")",
      "OPTIMIZE TABLE events FINAL",
      "CREATE TABLE daily (day Date, tenant_id UInt32, name String, plan LowCardinality(String), events "
      "UInt64, "
      "users UInt64, p95 UInt32) ENGINE = MergeTree ORDER BY (tenant_id, day)",
      "CREATE MATERIALIZED VIEW fill REFRESH EVERY 1 YEAR TO daily EMPTY AS SELECT toDate(e.occurred_at) AS "
      "day, "
      "e.tenant_id AS tenant_id, t.name AS name, t.plan AS plan, count() AS events, uniqExact(e.user_id) AS "
      "users, "
      "toUInt32(quantileExact(0.95)(e.latency_ms)) AS p95 FROM events AS e INNER JOIN tenants AS t "
      "ON t.tenant_id = e.tenant_id GROUP BY day, e.tenant_id, t.name, t.plan SETTINGS max_threads = 1"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
}

constexpr const char* kDailyTotals =
    "SELECT toFloat64(count()), toFloat64(sum(events)), toFloat64(sum(users)), toFloat64(sum(p95)) FROM "
    "daily";

void compare_refreshes(size_t events, size_t runs, uint64_t memory_limit) {
  if (!start_case(count_of(events) + " events")) return;
  std::vector<std::string> job{"repeated", std::to_string(runs), "",
                               "SYSTEM REFRESH VIEW fill; SYSTEM WAIT VIEW fill", kDailyTotals};
  for (const std::string& statement : tenant_setup(events)) job.push_back(statement);
  const std::optional<Figures> theirs = run_peer("clickhouse", job);
  const Scratch scratch;
  const std::string path = scratch.path("db");
  const freshet_options options{.size = sizeof options, .path = path.c_str(), .memory_limit = memory_limit};
  Database freshet(&options);
  for (const std::string& statement : tenant_setup(events)) freshet.query(statement);
  double least = 0;
  for (size_t run = 0; run < runs; ++run) {
    // Unlike SYSTEM REFRESH, this is never skipped.
    const double seconds = seconds_for([&] {
      freshet.query("ALTER VIEW fill REBUILD");
      freshet.query("SYSTEM WAIT VIEW fill");
    });
    least = run == 0 ? seconds : std::min(least, seconds);
  }
  const Figures totals = freshet.query(kDailyTotals);
  require_same("Freshet", {&totals[1], 1}, std::array{static_cast<double>(events)});
  print_figure("Freshet", least * 1e3, "ms");
  if (!theirs) return;
  require_same("Freshet", totals, std::span(*theirs).subspan(1));
  print_figure("ClickHouse", theirs->front() * 1e3, "ms");
  if (memory_limit == 0) print_target("Freshet's time / ClickHouse's", least / theirs->front(), at_most(1.5));
}

}  // namespace

void bench_refresh(const Sizes& sizes) {
  compare_refreshes(sizes.preloaded, sizes.runs, 0);
  compare_refreshes(20 * sizes.preloaded, 1, kRefreshMemoryLimit);
}

}  // namespace bench
