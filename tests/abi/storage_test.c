/* Databases in a directory: opening, checking, copying, seeding, disk space and the memory limit. */
#include "support.h"

#include <dirent.h>
#include <sys/stat.h>

#define TOTALS "SELECT count(*), sum(total) FROM totals"
#define STATUS "SELECT view_status FROM live_views()"

static void open_on_disk(Fixture* f, const char* name) {
  const freshet_options options = disk_options(f, name);
  reopen(f, &options);
}

typedef struct Usage {
  int64_t bytes;
  int64_t largest_bytes;
  char largest[256];
} Usage;

static const char* file_path(Fixture* f, const char* file) {
  char name[260];
  snprintf(name, sizeof name, "db/%s", file);
  return scratch_path(f, name);
}

/* Of the directory "db". */
static Usage disk_usage(Fixture* f) {
  Usage usage = {0};
  DIR* directory = opendir(scratch_path(f, "db"));
  assert_non_null(directory);
  for (const struct dirent* entry = readdir(directory); entry != NULL; entry = readdir(directory)) {
    struct stat status;
    assert_int_equal(stat(file_path(f, entry->d_name), &status), 0);
    if (!S_ISREG(status.st_mode)) continue;
    usage.bytes += status.st_size;
    if (status.st_size <= usage.largest_bytes) continue;
    usage.largest_bytes = status.st_size;
    snprintf(usage.largest, sizeof usage.largest, "%s", entry->d_name);
  }
  closedir(directory);
  return usage;
}

/* 100,000 rows over ten days, which no encoding can make small. */
static void create_noise(Fixture* f) {
  execute(f,
          "CREATE TABLE noise (ts TIMESTAMP, x DOUBLE) TIMESTAMP(ts) PARTITION BY DAY;"
          "INSERT INTO noise SELECT TIMESTAMP '2026-01-01' + i * INTERVAL '8640 milliseconds', "
          "sqrt(i * i % 99991 + 0.5) "
          "FROM generate_series(0, 99999) AS g(i); CHECKPOINT");
}

static void the_lock_lasts_until_the_last_handle_closes(void** state) {
  Fixture* f = *state;
  const freshet_options options = disk_options(f, "db");
  reopen(f, &options);
  freshet_db* second = NULL;
  assert_int_equal(freshet_open(&options, &second, new_error(f)), FRESHET_BUSY);
  ASSERT_CONTAINS(freshet_error_message(f->error), options.path);
  freshet_close(f->db);
  f->db = NULL;
  assert_int_equal(freshet_open(&options, &second, NULL), FRESHET_BUSY);
  assert_null(second);
  execute(f, "CREATE TABLE t AS SELECT 7 AS n");
  reopen(f, &options);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "7;");
}

static void opening_an_existing_database_creates_none(void** state) {
  Fixture* f = *state;
  close_all(f);
  freshet_options options = disk_options(f, "db");
  options.flags |= FRESHET_OPEN_EXISTING;
  assert_int_equal(freshet_open(&options, &f->db, NULL), FRESHET_NOT_FOUND);
  assert_int_equal(mkdir(options.path, 0700), 0);
  assert_int_equal(freshet_open(&options, &f->db, NULL), FRESHET_NOT_FOUND);
  open_on_disk(f, "db");
  reopen(f, &options);
}

static void an_unknown_sync_mode_is_misuse(void** state) {
  Fixture* f = *state;
  close_all(f);
  freshet_options options = disk_options(f, "db");
  options.sync = FRESHET_SYNC_SHARED + 1;
  ASSERT_MISUSE(freshet_open(&options, &f->db, NULL));
}

static void commit_numbers_go_on_after_a_reopen(void** state) {
  Fixture* f = *state;
  open_on_disk(f, "db");
  query(f, "CREATE TABLE t AS SELECT 1 AS n");
  const uint64_t before = freshet_result_commit(f->result);
  open_on_disk(f, "db");
  query(f, "INSERT INTO t VALUES (2)");
  assert_true(freshet_result_commit(f->result) > before);
}

static void check_reads_the_files_even_if_their_rows_are_in_memory(void** state) {
  Fixture* f = *state;
  open_on_disk(f, "db");
  create_noise(f);
  ASSERT_OK(freshet_check(f->db, NULL));
  const Usage usage = disk_usage(f);
  FILE* file = fopen(file_path(f, usage.largest), "r+b");
  assert_non_null(file);
  assert_int_equal(fseek(file, (long)usage.largest_bytes / 2, SEEK_SET), 0);
  assert_true(fputs("damage", file) >= 0);
  assert_int_equal(fclose(file), 0);
  assert_int_equal(freshet_check(f->db, new_error(f)), FRESHET_CORRUPT);
  ASSERT_CONTAINS(freshet_error_message(f->error), usage.largest);
}

static void a_paused_view_is_no_fault(void** state) {
  Fixture* f = *state;
  open_on_disk(f, "db");
  create_ticks(f);
  execute(f, "ALTER VIEW totals PAUSE");
  add_ticks(f, 1, 3);
  ASSERT_OK(freshet_check(f->db, NULL));
  ASSERT_MISUSE(freshet_check(NULL, NULL));
}

static void a_backup_has_the_commits_before_it(void** state) {
  Fixture* f = *state;
  open_on_disk(f, "db");
  create_ticks(f);
  add_ticks(f, 1, 19999);
  execute(f, "CHECKPOINT");
  add_ticks(f, 20000, 20000);
  ASSERT_OK(freshet_backup(f->db, scratch_path(f, "copy"), NULL, NULL));
  add_ticks(f, 20001, 20001);
  assert_int_equal(freshet_backup(f->db, scratch_path(f, "copy"), NULL, NULL), FRESHET_EXISTS);
  ASSERT_MISUSE(freshet_backup(f->db, NULL, NULL, NULL));
  open_on_disk(f, "copy");
  assert_string_equal(rows_for(f, TOTALS), "20000,599970001;");
}

static void a_view_over_a_large_table_seeds_in_slices_and_resumes(void** state) {
  Fixture* f = *state;
  open_on_disk(f, "db");
  create_ticks(f);
  execute(f, "DROP LIVE VIEW totals");
  add_ticks(f, 1, 399999);
  execute(f,
          "CREATE LIVE VIEW totals FLUSH EVERY 1s START FROM BEGINNING AS SELECT ts, sym, "
          "sum(qty) OVER (PARTITION BY sym ORDER BY ts ROWS 2 PRECEDING) AS total FROM ticks");
  assert_string_equal(rows_for(f, STATUS), "seeding;");
  int64_t due = FRESHET_NEVER;
  ASSERT_OK(freshet_tick(f->db, 20000, &due, NULL));
  assert_true(due <= NEW_YEAR);
  /* Writes go on meanwhile, behind the seed and ahead of it. */
  execute(f, "UPDATE ticks SET qty = 1005 WHERE qty = 5");
  add_ticks(f, 400000, 400000);
  open_on_disk(f, "db");
  assert_string_equal(rows_for(f, STATUS), "seeding;");
  /* A seed that started again at each reopen would never end. */
  for (int i = 0; i < 40 && strcmp(rows_for(f, STATUS), "seeding;") == 0; ++i) {
    ASSERT_OK(freshet_tick(f->db, 20000, NULL, NULL));
    open_on_disk(f, "db");
  }
  assert_string_equal(rows_for(f, STATUS), "active;");
  assert_string_equal(rows_for(f, TOTALS), "400000,239999403001;");
}

static void disk_space_comes_back(void** state) {
  Fixture* f = *state;
  static const char* const removals[] = {
      "DROP TABLE noise",
      "TRUNCATE TABLE noise",
      "ALTER TABLE noise DROP PARTITION WHERE ts < '2026-01-10'",
      "SET clock = '2026-02-01'; ALTER TABLE noise SET TTL 1d",
      "DELETE FROM noise",
  };
  open_on_disk(f, "db");
  for (size_t i = 0; i < sizeof removals / sizeof *removals; ++i) {
    create_noise(f);
    const int64_t full = disk_usage(f).bytes;
    assert_true(full > 400000);
    execute(f, removals[i]);
    ASSERT_OK(freshet_tick(f->db, 0, NULL, NULL));
    execute(f, "CHECKPOINT");
    const int64_t left = disk_usage(f).bytes;
    if (left > full / 2)
      fail_msg("%s leaves %lld of %lld bytes", removals[i], (long long)left, (long long)full);
    execute(f, "DROP TABLE IF EXISTS noise");
  }
}

static void columns_that_views_pass_on_are_stored_and_counted_once(void** state) {
  Fixture* f = *state;
  open_on_disk(f, "db");
  create_noise(f);
  const int64_t alone = disk_usage(f).bytes;
  execute(f,
          "CREATE LIVE VIEW a FLUSH EVERY 1s START FROM BEGINNING AS "
          "SELECT ts, x, count(*) OVER (PARTITION BY x > 9 ORDER BY ts ROWS 1 PRECEDING) AS n FROM noise;"
          "CREATE LIVE VIEW b FLUSH EVERY 1s START FROM BEGINNING AS "
          "SELECT ts, x, count(*) OVER (PARTITION BY x > 9 ORDER BY ts ROWS 2 PRECEDING) AS n FROM noise; "
          "CHECKPOINT");
  assert_true(disk_usage(f).bytes < alone * 3 / 2);

  open_on_disk(f, "db");
  execute(f, "CREATE TABLE junk AS SELECT random() AS x FROM generate_series(1, 250000); CHECKPOINT");
  assert_true(disk_usage(f).bytes > alone * 3);
  execute(f, "DROP TABLE junk; CHECKPOINT");
  assert_true(disk_usage(f).bytes < alone * 3 / 2);
}

static void an_open_result_keeps_the_files_of_a_dropped_table(void** state) {
  Fixture* f = *state;
  open_on_disk(f, "db");
  create_noise(f);
  open_on_disk(f, "db");
  query(f, "SELECT count(x) FROM noise");
  execute(f, "DROP TABLE noise; CHECKPOINT");
  assert_string_equal(rows_of(f, f->result), "100000;");
  query(f, "CHECKPOINT");
  assert_true(disk_usage(f).bytes < 100000);
}

static void only_work_that_cannot_fit_fails(void** state) {
  Fixture* f = *state;
  freshet_options options = disk_options(f, "db");
  options.sync = FRESHET_SYNC_OFF;
  options.memory_limit = 8 << 20;
  reopen(f, &options);
  create_ticks(f);
  for (int row = 0; row < 1000000; row += 10000) {
    add_ticks(f, row + 1, row + 10000);
    assert_true(freshet_memory_used(f->db) <= options.memory_limit);
  }
  assert_int_equal(try_execute(f, "SELECT count(DISTINCT qty) FROM ticks"), FRESHET_MEMORY);
  ASSERT_CONTAINS(freshet_error_message(f->error), "query");
  assert_string_equal(rows_for(f, TOTALS), "1000000,1499998500001;");

  /* A key for each row. */
  const freshet_status created =
      try_execute(f,
                  "CREATE LIVE VIEW greedy FLUSH EVERY 1s START FROM BEGINNING AS SELECT ts, "
                  "sum(qty) OVER (PARTITION BY qty ORDER BY ts ROWS 2 PRECEDING) AS total FROM ticks");
  ASSERT_OK(created);
  ASSERT_OK(freshet_tick(f->db, 0, NULL, NULL));
  ASSERT_CONTAINS(rows_for(f, "SELECT error FROM freshet_views WHERE name = 'greedy'"), "memory");
  add_ticks(f, 1000001, 1000001);
  reopen(f, &options);
  assert_string_equal(rows_for(f, TOTALS), "1000001,1500001500001;");
}

static void open_with_limit(Fixture* f, uint64_t megabytes) {
  freshet_options options = disk_options(f, "db");
  options.sync = FRESHET_SYNC_OFF;
  options.memory_limit = megabytes << 20;
  reopen(f, &options);
}

static void many_small_tables_fit_a_limit(void** state) {
  Fixture* f = *state;
  open_with_limit(f, 8);
  char sql[200];
  for (int table = 0; table < 60; ++table) {
    snprintf(sql, sizeof sql, "CREATE TABLE t%d (a BIGINT, b BIGINT, c BIGINT)", table);
    execute(f, sql);
  }
  for (int i = 0; i < 4 * 60; ++i) {
    snprintf(sql, sizeof sql, "INSERT INTO t%d SELECT i, i, i FROM generate_series(1, 2000) AS g(i)", i % 60);
    execute(f, sql);
  }
  assert_string_equal(rows_for(f, "SELECT count(*), sum(c) FROM t7"), "8000,8004000;");
}

static void long_texts_fit_a_limit(void** state) {
  Fixture* f = *state;
  open_with_limit(f, 16);
  execute(f, "CREATE TABLE logs (ts TIMESTAMP, message TEXT) TIMESTAMP(ts)");
  char sql[200];
  /* The second half of the batches is late. */
  for (int i = 0; i < 100; ++i) {
    snprintf(sql, sizeof sql,
             "INSERT INTO logs SELECT CAST(%d AS TIMESTAMP), repeat('x', 4000) FROM generate_series(1, 100)",
             i % 50);
    execute(f, sql);
  }
  assert_string_equal(rows_for(f, "SELECT sum(length(message)) FROM logs"), "40000000;");
}

/* Ten keys, each with 50,000 rows in its frame. */
static void create_large_state(Fixture* f) {
  execute(
      f,
      "SET clock = '2026-02-01'; CREATE TABLE t (ts TIMESTAMP, k INT, x DOUBLE) TIMESTAMP(ts) PARTITION BY "
      "HOUR;"
      "CREATE LIVE VIEW daily FLUSH EVERY 1s START FROM BEGINNING AS "
      "SELECT ts, sum(x) OVER (PARTITION BY k ORDER BY ts RANGE '24' HOUR PRECEDING) AS total FROM t;"
      "INSERT INTO t SELECT CAST(i * 10000 AS TIMESTAMP), i % 10, 1 FROM generate_series(1, 500000) AS g(i)");
}

static void large_window_state_is_saved_within_a_limit(void** state) {
  Fixture* f = *state;
  open_with_limit(f, 32);
  create_large_state(f);
  execute(f, "CHECKPOINT");
  open_with_limit(f, 32);
  execute(f, "INSERT INTO t VALUES ('1970-01-01 05:00:00', 3, 1)");
  assert_string_equal(rows_for(f, "SELECT max(total) FROM daily"), "50001.0;");
}

static void state_that_cannot_be_rebuilt_is_not_given_up_to_a_small_limit(void** state) {
  Fixture* f = *state;
  open_with_limit(f, 64);
  create_large_state(f);
  execute(f, "TRUNCATE TABLE t");
  close_all(f);
  freshet_options options = disk_options(f, "db");
  options.memory_limit = 8 << 20;
  assert_int_equal(freshet_open(&options, &f->db, new_error(f)), FRESHET_MEMORY);
  ASSERT_CONTAINS(freshet_error_message(f->error), "view 'daily'");
  open_with_limit(f, 64);
  execute(f, "INSERT INTO t VALUES ('1970-01-01 05:00:00', 3, 1)");
  assert_string_equal(rows_for(f, "SELECT max(total) FROM daily"), "50001.0;");
}

static void an_opening_goes_on_with_the_last_data_file(void** state) {
  Fixture* f = *state;
  open_on_disk(f, "db");
  create_noise(f);
  open_on_disk(f, "db");
  execute(f, "CREATE TABLE more AS SELECT * FROM noise");
  const Usage usage = disk_usage(f);
  assert_true(usage.bytes - usage.largest_bytes < 20000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(the_lock_lasts_until_the_last_handle_closes),
      CASE(opening_an_existing_database_creates_none),
      CASE(an_unknown_sync_mode_is_misuse),
      CASE(commit_numbers_go_on_after_a_reopen),
      CASE(check_reads_the_files_even_if_their_rows_are_in_memory),
      CASE(a_paused_view_is_no_fault),
      CASE(a_backup_has_the_commits_before_it),
      CASE(a_view_over_a_large_table_seeds_in_slices_and_resumes),
      CASE(disk_space_comes_back),
      CASE(columns_that_views_pass_on_are_stored_and_counted_once),
      CASE(an_open_result_keeps_the_files_of_a_dropped_table),
      CASE(only_work_that_cannot_fit_fails),
      CASE(many_small_tables_fit_a_limit),
      CASE(long_texts_fit_a_limit),
      CASE(large_window_state_is_saved_within_a_limit),
      CASE(state_that_cannot_be_rebuilt_is_not_given_up_to_a_small_limit),
      CASE(an_opening_goes_on_with_the_last_data_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
