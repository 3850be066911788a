// Ad hoc queries that filter and group, beside DuckDB on one thread. Both read from memory.
#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <fstream>

#include "freshet_contender.h"
#include "harness.h"
#include "system.h"

namespace bench {
namespace {

struct Query {
  const char* name;
  // Its columns are `n`, `volume` and `price`.
  const char* sql;
};

constexpr std::array<Query, 4> kQueries{{
    {"by symbol",
     "SELECT count(*) n, sum(amount) volume, avg(price) price FROM ticks WHERE price > 150 GROUP BY symbol"},
    {"by symbol and side",
     "SELECT count(*) n, sum(price * amount) volume, max(price) price FROM ticks "
     "WHERE amount >= 100 AND price < 190 GROUP BY symbol, side"},
    {"by minute",
     "SELECT count(*) n, sum(amount) volume, min(price) price FROM ticks WHERE side = 1 "
     "GROUP BY time_bucket(INTERVAL '1 minute', ts)"},
    {"by account",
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

// Writes each query's least time and its figures.
constexpr const char* kTimeDuckDb = R"py(
import sys, time
try:
    import duckdb
except ImportError:
    sys.exit(3)
path, runs, insert, *queries = sys.argv[1:]
db = duckdb.connect(config={"threads": 1})
db.execute("SET enable_progress_bar = false")
db.execute("CREATE TYPE symbol AS ENUM (SELECT 'S' || range FROM range(1000))")
db.execute("CREATE TABLE ticks (ts TIMESTAMP, symbol symbol, side INT, account INT, price DOUBLE, amount DOUBLE)")
db.execute(insert)
with open(path, "w") as out:
    for query in queries:
        seconds = []
        for _ in range(int(runs)):
            start = time.process_time()
            figures = db.execute(query).fetchone()
            seconds.append(time.process_time() - start)
        print(min(seconds), *figures, file=out)
)py";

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
  const Scratch scratch;
  std::vector<std::string> command{
      "python3", "-c", kTimeDuckDb, scratch.path("times"), std::to_string(sizes.runs), insert};
  for (const Query& query : kQueries) command.push_back(totals_of(query));
  const int status = takes_part("duckdb") ? run_program(command).value_or(kNoPackage) : kNoPackage;
  if (status != 0 && status != kNoPackage) throw std::runtime_error("DuckDB did not run the queries");
  if (status == kNoPackage)
    std::puts("  DuckDB: NOT RUN, as it needs a python3 on PATH that has the package duckdb");
  std::ifstream theirs(scratch.path("times"));

  FreshetContender freshet(workloads()[0], FreshetContender::Route::kArrow);
  freshet.query(
      "CREATE TABLE ticks (ts TIMESTAMP, symbol SYMBOL, side INT, account INT, price DOUBLE, amount DOUBLE) "
      "TIMESTAMP(ts)");
  freshet.query(insert);
  for (const Query& query : kQueries) {
    double least = 0;
    Figures figures;
    for (size_t run = 0; run < sizes.runs; ++run) {
      const std::clock_t start = std::clock();
      figures = freshet.query(totals_of(query));
      const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
      least = run == 0 ? seconds : std::min(least, seconds);
    }
    start_case(query.name);
    print_figure("Freshet", least * 1e3, "ms");
    if (status == kNoPackage) continue;
    double duckdb = 0;
    Figures expected(figures.size());
    theirs >> duckdb;
    for (double& figure : expected) theirs >> figure;
    require_same("Freshet", figures, expected);
    print_figure("DuckDB", duckdb * 1e3, "ms");
    print_target("Freshet / DuckDB", least / duckdb, at_most(1));
  }
}

}  // namespace bench
