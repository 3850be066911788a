// Ingesting log events, and a query with and without its view.
#include <algorithm>

#include "harness.h"
#include "log_feed.h"
#include "system.h"

namespace bench {
namespace {

constexpr const char* kQuery =
    "| search level=error | stats count by source | table count | timerange from=-7d";
constexpr std::array<const char*, 3> kViews{
    R"(CREATE MATERIALIZED VIEW mv_errors_5m WITH (retention = '90d') AS | search level=error
       | stats count, avg(duration) by source, time_bucket(_timestamp, "5m") AS bucket;)",
    R"(CREATE MATERIALIZED VIEW mv_nginx_5m WITH (retention = '90d') AS | search source=nginx
       | stats count, avg(duration), perc95(duration), perc99(duration) by uri, time_bucket(_timestamp, "5m") AS bucket;)",
    R"(CREATE MATERIALIZED VIEW mv_errors_1h WITH (retention = '365d') AS | from mv_errors_5m
       | stats sum(count) AS count by source, time_bucket(bucket, "1h") AS hour;)"};

constexpr size_t kMostBytesPerEvent = 512;

double best_query_seconds(Database& database, const Figures& expected, size_t runs) {
  double best = 1e9;
  for (size_t run = 0; run < runs; ++run) {
    Figures counts;
    best = std::min(best, seconds_for([&] { counts = database.query(kQuery); }));
    require_same("errors by source", counts, expected);
  }
  return best;
}

}  // namespace

void bench_logs(const Sizes& sizes) {
  const freshet_options options{
      .size = sizeof options, .flags = FRESHET_OPEN_MANUAL_CLOCK, .now = kEndMillis * 1000};
  Database database(&options);
  for (const char* view : kViews) database.run_script(view);
  LogFeed feed(sizes.durable_rows);
  double ingesting = 0;
  for (size_t done = 0; done < sizes.durable_rows; done += sizes.batch) {
    const std::vector<freshet_log_event>& events =
        feed.next(std::min(sizes.batch, sizes.durable_rows - done));
    if (done / sizes.batch % sizes.batches_per_run == 0)
      warm_free_memory(sizes.batches_per_run * sizes.batch * kMostBytesPerEvent);
    ingesting += seconds_for(
        [&] { call(freshet_ingest, database.connection(), "main", events.data(), events.size()); });
  }
  const double rate = static_cast<double>(sizes.durable_rows) / ingesting / 1e6;
  print_target("Ingestion", rate, at_least(1), "M events/s");
  const double raw = best_query_seconds(database, feed.errors, sizes.runs);
  database.run_script("SET rewrite = on;");
  const double accelerated = best_query_seconds(database, feed.errors, sizes.runs);
  print_figure("A query over the raw events", raw * 1e3, "ms");
  print_figure("The same through its view", accelerated * 1e3, "ms");
  print_target("Raw / view", raw / accelerated, at_least(400));
}

}  // namespace bench
