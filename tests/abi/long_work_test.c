/* Work that goes on over many steps or commits, while the rows that it has read change. */
#include "support.h"

#include <sys/stat.h>

static void tick(Fixture* f, uint64_t rows) { ASSERT_OK(freshet_tick(f->db, rows, NULL, NULL)); }

#define HOURLY "SELECT n, total, opening, closing, kinds FROM hourly"

/* Rows 1 to 250,000 are in one bucket, whose refresh has taken two steps. */
static void start_refresh(Fixture* f) {
  create_ticks(f);
  execute(f, "DROP LIVE VIEW totals");
  add_ticks(f, 1, 250000);
  execute(f,
          "SELECT create_hypertable('ticks', 'ts', migrate_data => true);"
          "CREATE TABLE weights (sym TEXT PRIMARY KEY, weight BIGINT); INSERT INTO weights VALUES ('a', 1);"
          "CREATE MATERIALIZED VIEW hourly WITH (timescaledb.continuous, timescaledb.materialized_only) AS "
          "SELECT time_bucket('1 hour', ts) AS hour, count(*) AS n, sum(qty * weight) AS total, "
          "first(qty, ts) AS opening, last(qty, ts) AS closing, count(DISTINCT qty % 7) AS kinds "
          "FROM ticks JOIN weights USING (sym) GROUP BY 1 WITH NO DATA;"
          "SELECT add_continuous_aggregate_policy('hourly', NULL, NULL, INTERVAL '1 day')");
  tick(f, 1);
  tick(f, 1);
  assert_string_equal(rows_for(f, HOURLY), "");
}

static void a_large_bucket_takes_the_rows_that_come_during_its_refresh(void** state) {
  Fixture* f = *state;
  const freshet_options options = disk_options(f, "db");
  reopen(f, &options);
  start_refresh(f);
  add_ticks(f, 250001, 260000);
  tick(f, 0);
  assert_string_equal(rows_for(f, HOURLY), "260000,33800130000,1,260000,7;");
}

static void a_refresh_sees_changes_to_rows_that_it_has_read(void** state) {
  static const char* const changes[][2] = {
      {"UPDATE ticks SET qty = 1001 WHERE qty = 1", "250000,31250126000,1001,250000,7;"},
      {"DELETE FROM ticks WHERE qty = 70000", "249999,31250055000,1,250000,7;"},
      {"INSERT INTO ticks VALUES ('2026-01-01', 'a', 9)", "250001,31250125009,9,250000,7;"},
      {"UPDATE weights SET weight = 2", "250000,62500250000,1,250000,7;"},
      {"ALTER TABLE ticks ADD COLUMN note TEXT", "250000,31250125000,1,250000,7;"},
      {"TRUNCATE ticks", "250000,31250125000,1,250000,7;"},
  };
  Fixture* f = *state;
  for (size_t i = 0; i < sizeof changes / sizeof changes[0]; ++i) {
    const freshet_options options = usual_options(f);
    reopen(f, &options);
    start_refresh(f);
    execute(f, changes[i][0]);
    tick(f, 0);
    assert_string_equal(rows_for(f, HOURLY), changes[i][1]);
  }
}

static void a_large_bucket_that_has_partly_expired_gains_groups(void** state) {
  Fixture* f = *state;
  execute(f,
          "CREATE TABLE t (ts TIMESTAMP, k BIGINT);"
          "SELECT create_hypertable('t', 'ts', chunk_time_interval => INTERVAL '1 day');"
          "CREATE MATERIALIZED VIEW monthly WITH (timescaledb.continuous, timescaledb.materialized_only) AS "
          "SELECT time_bucket('1 month', ts) AS month, k, count(*) AS n FROM t GROUP BY 1, 2 WITH NO DATA;"
          "INSERT INTO t VALUES ('2025-12-01', 0), ('2026-01-01', 0);"
          "INSERT INTO t SELECT TIMESTAMP '2026-01-03' + i * INTERVAL '1 second', i % 2 "
          "FROM generate_series(1, 400000) AS g(i);"
          "SELECT drop_chunks('t', older_than => TIMESTAMP '2026-01-02');"
          "CALL refresh_continuous_aggregate('monthly', NULL, NULL)");
  assert_string_equal(rows_for(f, "SELECT k, n FROM monthly ORDER BY month, k"), "0,1;0,200001;1,200000;");
}

/* -1 if there is none. */
static int64_t first_log_bytes(Fixture* f) {
  struct stat status;
  return stat(scratch_path(f, "db/log-000001"), &status) == 0 ? status.st_size : -1;
}

/* Commits rows that no encoding can make small. */
static void add_noise(Fixture* f) {
  execute(f, "INSERT INTO noise SELECT random(), random() FROM generate_series(1, 10000)");
}

static void open_with_log_of(Fixture* f, uint64_t bytes) {
  freshet_options options = disk_options(f, "db");
  options.sync = FRESHET_SYNC_OFF;
  options.checkpoint_bytes = bytes;
  reopen(f, &options);
}

static void a_long_log_goes_by_degrees_after_its_checkpoint(void** state) {
  Fixture* f = *state;
  struct stat status;
  open_with_log_of(f, 40000000);
  execute(f, "CREATE TABLE noise (x DOUBLE, y DOUBLE)");
  while (stat(scratch_path(f, "db/log-000002"), &status) != 0) add_noise(f);
  const int64_t whole = first_log_bytes(f);
  assert_true(whole >= 40000000);
  add_noise(f);
  assert_in_range(first_log_bytes(f), 1, whole - 1);
  tick(f, 0);
  assert_int_equal(first_log_bytes(f), -1);
}

static void the_statement_leaves_no_old_log(void** state) {
  Fixture* f = *state;
  open_with_log_of(f, 0);
  execute(f, "CREATE TABLE noise (x DOUBLE, y DOUBLE)");
  while (first_log_bytes(f) < 10000000) add_noise(f);
  execute(f, "CHECKPOINT");
  assert_int_equal(first_log_bytes(f), -1);
}

/* Each frame reaches over several segments, which repair after repair searches for one key. */
static void repairs_find_rows_that_have_changed_their_key(void** state) {
  Fixture* f = *state;
  execute(f,
          "CREATE TABLE t (ts TIMESTAMP, sym SYMBOL, site INT, n BIGINT) TIMESTAMP(ts) PARTITION BY DAY;"
          "INSERT INTO t SELECT CAST(1000 * i AS TIMESTAMP), 's' || i % 50, i % 70, i "
          "FROM generate_series(1, 30000) AS g(i);"
          "CREATE LIVE VIEW by_sym FLUSH EVERY 1s START FROM BEGINNING AS SELECT ts, sym, "
          "sum(n) OVER (PARTITION BY sym ORDER BY ts ROWS 500 PRECEDING) AS total FROM t;"
          "CREATE LIVE VIEW by_site FLUSH EVERY 1s START FROM BEGINNING AS SELECT ts, site, "
          "sum(n) OVER (PARTITION BY site ORDER BY ts ROWS 400 PRECEDING) AS total FROM t");
  static const char* const changes[] = {
      "UPDATE t SET sym = 's1', site = 1 WHERE n = 10002",
      "DELETE FROM t WHERE n = 20001; INSERT INTO t VALUES (CAST(17000500 AS TIMESTAMP), 's1', 1, 5)",
      "INSERT INTO t VALUES (CAST(9000500 AS TIMESTAMP), 's1', 1, 7)",
  };
  for (size_t i = 0; i < sizeof changes / sizeof changes[0]; ++i) {
    execute(f, changes[i]);
    for (int late = 0; late < 3; ++late) {
      execute(f, "INSERT INTO t VALUES (CAST(29000500 AS TIMESTAMP), 's1', 1, 3)");
      assert_string_equal(rows_for(f, "CHECK VIEW by_sym"), "by_sym,true,0;");
      assert_string_equal(rows_for(f, "CHECK VIEW by_site"), "by_site,true,0;");
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(a_large_bucket_takes_the_rows_that_come_during_its_refresh),
      CASE(a_refresh_sees_changes_to_rows_that_it_has_read),
      CASE(a_large_bucket_that_has_partly_expired_gains_groups),
      CASE(a_long_log_goes_by_degrees_after_its_checkpoint),
      CASE(the_statement_leaves_no_old_log),
      CASE(repairs_find_rows_that_have_changed_their_key),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
