// Ad hoc queries that filter and group, beside DuckDB on one thread. Both read from memory.
#include <algorithm>
#include <array>

#include "database.h"
#include "harness.h"
#include "peer.h"

namespace bench {
namespace {

struct Query {
  const char* name;
  // Its columns are `n`, `volume` and `price`.
  const char* sql;
};

constexpr std::array<Query, 4> kQueries{{
    {"symbol",
     "SELECT count(*) n, sum(amount) volume, avg(price) price FROM ticks WHERE price > 150 GROUP BY symbol"},
    {"symbol and side",
     "SELECT count(*) n, sum(price * amount) volume, max(price) price FROM ticks "
     "WHERE amount >= 100 AND price < 190 GROUP BY symbol, side"},
    {"minute",
     "SELECT count(*) n, sum(amount) volume, min(price) price FROM ticks WHERE side = 1 "
     "GROUP BY time_bucket(INTERVAL '1 minute', ts)"},
    {"account",
     "SELECT count(*) n, sum(amount) volume, avg(price) price FROM ticks WHERE amount < 250 GROUP BY "
     "account"},
}};

// 1,000 symbols, 2 sides and 100,000 accounts, from `i`. Both systems compute the same values.
constexpr const char* kTickValues =
    "TIMESTAMP '2026-01-01' + i * INTERVAL '10 milliseconds', 'S' || (h % 1000), h % 7 % 2, h % 100003 % "
    "100000, "
    "100 + CAST(h % 10007 AS DOUBLE) / 100, CAST(h % 999983 AS DOUBLE) / 1000";
constexpr const char* kScrambled =
    "SELECT i, (i * i % 2147483647 * 48271 + i) % 2147483647 AS h FROM generate_series(1, ";

constexpr const char* kDuckDbTicks =
    "CREATE TYPE symbol AS ENUM (SELECT 'S' || range FROM range(1000));"
    "CREATE TABLE ticks (ts TIMESTAMP, symbol symbol, side INT, account INT, price DOUBLE, amount DOUBLE);";

// One row, so that fetching costs nothing.
std::string totals_of(const Query& query) {
  return std::string(
             "SELECT CAST(count(*) AS DOUBLE), CAST(sum(n) AS DOUBLE), sum(volume), sum(price) FROM (") +
         query.sql + ") AS g";
}

}  // namespace

void bench_query(const Sizes& sizes) {
  const size_t rows = 10 * sizes.preloaded;
  const std::string insert = std::string("INSERT INTO ticks SELECT ") + kTickValues + " FROM (" + kScrambled +
                             std::to_string(rows) + ") AS s(i)) AS scrambled";
  std::vector<std::string> job{"queries", std::to_string(sizes.runs), kDuckDbTicks + insert};
  for (const Query& query : kQueries) job.push_back(totals_of(query));
  const std::optional<Figures> duckdb = run_peer("duckdb", job);

  Database freshet;
  freshet.query(
      "CREATE TABLE ticks (ts TIMESTAMP, symbol SYMBOL, side INT, account INT, price DOUBLE, amount DOUBLE) "
      "TIMESTAMP(ts)");
  freshet.query(insert);
  for (size_t i = 0; i < kQueries.size(); ++i) {
    if (!start_case(kQueries[i].name)) continue;
    Figures totals;
    std::vector<double> seconds(sizes.runs);
    for (double& taken : seconds)
      taken = cpu_seconds_for([&] { totals = freshet.query(totals_of(kQueries[i])); });
    const double least = std::ranges::min(seconds);
    print_figure("Freshet", least * 1e3, "ms");
    if (!duckdb) continue;
    const auto theirs = std::span(*duckdb).subspan(i * (1 + totals.size()), 1 + totals.size());
    require_same("Freshet", totals, theirs.subspan(1));
    print_figure("DuckDB", theirs[0] * 1e3, "ms");
    print_target("Freshet's time / DuckDB's", least / theirs[0], at_most(1));
  }
}

}  // namespace bench
