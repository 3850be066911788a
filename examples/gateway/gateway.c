/* gateway [SENSORS [DAYS]]: a simulated sensor gateway that brings its own file system, clock and allocator.
 * Each sensor reports once a minute, and the first one overheats every noon. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "flash.h"

static const char* const kSchema =
    "CREATE TABLE readings (ts TIMESTAMP, sensor INT, celsius DOUBLE) TIMESTAMP(ts) PARTITION BY HOUR TTL 6h;"
    "CREATE LIVE VIEW smooth FLUSH EVERY 10m TTL 6h START FROM BEGINNING AS SELECT ts, sensor,"
    "  avg(celsius) OVER (PARTITION BY sensor ORDER BY ts ROWS 4 PRECEDING) AS celsius FROM readings;"
    "CREATE MATERIALIZED VIEW peaks WITH (retention = '3h') AS"
    "  SELECT time_bucket('15m', ts) AS ts, sensor, max(celsius) AS peak FROM readings GROUP BY 1, 2;"
    "CREATE MATERIALIZED VIEW hourly WITH (retention = '1d') AS"
    "  SELECT time_bucket('1h', ts) AS ts, sensor, avg(celsius) AS mean FROM readings GROUP BY 1, 2;";

enum { kMinutesPerDay = 1440, kReadingBytes = 20 };
static const int64_t kMinute = 60000000;

static int64_t now = INT64_C(1767225600000000);
static size_t held;
static size_t most_held;
static freshet_error* failure;

static int64_t read_clock(void* context) { return *(const int64_t*)context; }

static void* allocate(void* context, size_t bytes) {
  (void)context;
  void* block = malloc(bytes);
  if (block != NULL) held += bytes;
  if (held > most_held) most_held = held;
  return block;
}

static void release(void* context, void* block, size_t bytes) {
  (void)context;
  held -= bytes;
  free(block);
}

static void check(freshet_status status) {
  if (status == FRESHET_OK || status == FRESHET_ROW || status == FRESHET_DONE) return;
  fprintf(stderr, "%s\n", freshet_error_message(failure));
  exit(1);
}

static freshet_statement* prepare(freshet_connection* connection, const char* sql) {
  freshet_statement* statement = NULL;
  check(freshet_prepare(connection, sql, FRESHET_TERMINATED, &statement, NULL, &failure));
  return statement;
}

static int64_t single_value(freshet_connection* connection, const char* sql) {
  freshet_statement* statement = prepare(connection, sql);
  freshet_result* result = NULL;
  check(freshet_run(statement, &result, &failure));
  check(freshet_result_next(result, &failure));
  const int64_t value = freshet_result_int64(result, 0);
  freshet_result_close(result);
  freshet_statement_close(statement);
  return value;
}

static void take_readings(freshet_appender* appender, int sensors, int minute) {
  static uint32_t noise = 1;
  for (int sensor = 0; sensor < sensors; ++sensor) {
    noise = (noise * 1664525) + 1013904223;
    freshet_append_timestamp(appender, now);
    freshet_append_int64(appender, sensor);
    freshet_append_double(appender, sensor == 0 && minute / 5 == 144 ? 95 : (200 + (noise >> 26)) / 10.0);
    check(freshet_appender_end_row(appender, &failure));
  }
  check(freshet_appender_flush(appender, &failure));
}

static int count_alerts(freshet_subscription* subscription) {
  for (int alerts = 0;;) {
    freshet_result* event = NULL;
    check(freshet_poll(subscription, 0, &event, &failure));
    if (event == NULL) return alerts;
    freshet_status status = FRESHET_OK;
    /* The second column is the weight: 1 for a row that comes. */
    while ((status = freshet_result_next(event, &failure)) == FRESHET_ROW)
      alerts += freshet_result_int64(event, 1) > 0;
    check(status);
    freshet_result_close(event);
  }
}

int main(int argc, char** argv) {
  const int sensors = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1000;
  const int days = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 7;
  const freshet_file_system flash = flash_file_system();
  const freshet_options options = {.size = sizeof options,
                                   .memory_limit = 16000000,
                                   .context = &now,
                                   .clock = read_clock,
                                   .allocate = allocate,
                                   .release = release,
                                   .file_system = &flash};
  freshet_db* db = NULL;
  freshet_connection* connection = NULL;
  freshet_appender* appender = NULL;
  freshet_subscription* overheating = NULL;
  check(freshet_open(&options, &db, &failure));
  check(freshet_connect(db, &connection, &failure));
  check(freshet_execute(connection, kSchema, FRESHET_TERMINATED, &failure));
  check(freshet_appender_open(connection, "readings", &appender, &failure));
  freshet_statement* too_hot = prepare(connection, "SELECT ts, sensor FROM smooth WHERE celsius > 90");
  check(freshet_subscribe(too_hot, NULL, &overheating, &failure));
  freshet_statement_close(too_hot);

  for (int day = 1, alerts = 0; day <= days; ++day) {
    uint64_t most_used = 0;
    most_held = held;
    for (int minute = 0; minute < kMinutesPerDay; ++minute, now += kMinute) {
      take_readings(appender, sensors, minute);
      alerts += count_alerts(overheating);
      check(freshet_tick(db, 0, NULL, &failure));
      if (flash_bytes_used() > most_used) most_used = flash_bytes_used();
    }
    printf("day %d: %d alerts, %" PRId64 " hourly rows, at most %.2f MB of memory and %.2f MB of flash\n",
           day, alerts, single_value(connection, "SELECT count(*) FROM hourly"), (double)most_held / 1e6,
           (double)most_used / 1e6);
  }
  if (single_value(connection, "SELECT count(*) FROM freshet_views WHERE status <> 'active'") != 0) {
    fputs("a view has stopped\n", stderr);
    return 1;
  }
  printf("%.2f bytes written for each byte of readings\n",
         (double)flash_bytes_written() / ((double)days * kMinutesPerDay * sensors * kReadingBytes));
  freshet_subscription_close(overheating);
  freshet_appender_close(appender);
  freshet_disconnect(connection);
  freshet_close(db);
  return 0;
}
