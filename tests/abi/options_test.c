/* Opening a database: options, callbacks, the memory limit and background work. */
#include "support.h"

static int64_t read_clock(void* context) { return ((Fixture*)context)->now; }

/* Knows one zone, which is always 90 minutes ahead of UTC. */
static const void* find_zone(void* context, const char* name, size_t* bytes) {
  /* Version 1, with one type and four bytes of names. */
  static const unsigned char file[54] = {
      'T', 'Z', 'i', 'f', [39] = 1, [43] = 4, [46] = 0x15, 0x18, [50] = 'I', 'S', 'L'};
  (void)context;
  *bytes = strcmp(name, "Test/Cut") == 0 ? 30 : sizeof file;
  return strncmp(name, "Test/", 5) == 0 ? file : NULL;
}

static void version_is_three_numbers(void** state) {
  (void)state;
  const char* version = freshet_version();
  assert_int_equal(strspn(version, "0123456789."), strlen(version));
  size_t dots = 0;
  for (; *version != '\0'; ++version) dots += *version == '.';
  assert_int_equal(dots, 2);
}

static void options_may_be_null(void** state) {
  Fixture* f = *state;
  reopen(f, NULL);
  assert_string_equal(rows_for(f, "SELECT now() > TIMESTAMP '2020-01-01'"), "true;");
}

static void fields_past_a_short_size_are_ignored(void** state) {
  Fixture* f = *state;
  freshet_options options = usual_options(f);
  options.size = offsetof(freshet_options, context);
  reopen(f, &options);
  create_ticks(f);
  execute(f, "INSERT INTO ticks VALUES (now(), 'a', 1)");
  assert_string_equal(rows_for(f, "SELECT ts FROM ticks"), "2026-01-01T00:00:00.000000Z;");
  assert_int_equal(f->bytes_held, 0);
}

static void a_longer_struct_with_zeroes_is_accepted(void** state) {
  Fixture* f = *state;
  struct {
    freshet_options known;
    uint64_t newer[4];
  } options = {.known = usual_options(f)};
  options.known.size = sizeof options;
  reopen(f, &options.known);
  assert_string_equal(rows_for(f, "SELECT now()"), "2026-01-01T00:00:00.000000Z;");
}

static void a_size_of_zero_is_misuse(void** state) {
  Fixture* f = *state;
  close_all(f);
  freshet_options options = usual_options(f);
  options.size = 0;
  ASSERT_MISUSE(freshet_open(&options, &f->db, new_error(f)));
}

static void allocate_needs_release(void** state) {
  Fixture* f = *state;
  close_all(f);
  freshet_options options = usual_options(f);
  options.release = NULL;
  ASSERT_MISUSE(freshet_open(&options, &f->db, new_error(f)));
}

static void a_manual_clock_moves_by_set(void** state) {
  Fixture* f = *state;
  execute(f, "SET clock = '2026-02-03T04:05:06Z'");
  assert_string_equal(rows_for(f, "SELECT now()"), "2026-02-03T04:05:06.000000Z;");
}

static void each_statement_reads_the_clock_callback(void** state) {
  Fixture* f = *state;
  freshet_options options = usual_options(f);
  options.flags = 0;
  options.clock = read_clock;
  reopen(f, &options);
  f->now = NEW_YEAR + 5;
  query(f, "SELECT now()");
  assert_string_equal(rows_of(f, f->result), "2026-01-01T00:00:00.000005Z;");
  f->now += SECOND;
  run(f);
  assert_string_equal(rows_of(f, f->result), "2026-01-01T00:00:01.000005Z;");
}

static void only_a_manual_clock_can_be_set(void** state) {
  Fixture* f = *state;
  reopen(f, NULL);
  assert_int_not_equal(try_execute(f, "SET clock = '2999-01-01'"), FRESHET_OK);
  ASSERT_CONTAINS(freshet_error_message(f->error), "clock");
}

static void data_comes_from_the_allocator_and_is_counted(void** state) {
  Fixture* f = *state;
  const uint64_t empty = freshet_memory_used(f->db);
  execute(f, "CREATE TABLE t AS SELECT i * i AS n FROM generate_series(1, 100000) AS g(i)");
  const uint64_t full = freshet_memory_used(f->db);
  assert_true(full >= empty + 400000);
  assert_true(f->bytes_held >= 400000);
  execute(f, "DROP TABLE t");
  assert_true(freshet_memory_used(f->db) < full / 2);
}

static void a_refused_allocation_changes_nothing(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f, "INSERT INTO ticks VALUES (now(), 'a', 1)");
  f->refuses_memory = 1;
  assert_int_equal(
      try_execute(f, "INSERT INTO ticks SELECT now(), 'a', i FROM generate_series(1, 200000) AS g(i)"),
      FRESHET_MEMORY);
  f->refuses_memory = 0;
  execute(f, "INSERT INTO ticks VALUES (now(), 'a', 2)");
  assert_string_equal(rows_for(f, "SELECT total FROM totals"), "1;3;");
}

static void a_write_past_the_memory_limit_changes_nothing(void** state) {
  Fixture* f = *state;
  freshet_options options = usual_options(f);
  options.memory_limit = 4 << 20;
  reopen(f, &options);
  execute(f, "CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (1)");
  assert_int_equal(try_execute(f, "INSERT INTO t SELECT i * i FROM generate_series(1, 3000000) AS g(i)"),
                   FRESHET_MEMORY);
  assert_true(freshet_memory_used(f->db) <= options.memory_limit);
  execute(f, "INSERT INTO t VALUES (2)");
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;2;");
}

static void the_memory_limit_stops_a_grouping_but_not_a_stream(void** state) {
  Fixture* f = *state;
  freshet_options options = usual_options(f);
  options.memory_limit = 4 << 20;
  reopen(f, &options);
  assert_int_equal(try_execute(f, "SELECT i, count(*) FROM generate_series(1, 3000000) AS g(i) GROUP BY i"),
                   FRESHET_MEMORY);
  assert_string_equal(rows_for(f, "SELECT sum(i) FROM generate_series(1, 3000000) AS g(i)"),
                      "4500001500000;");
}

static void zones_come_from_the_callback_alone(void** state) {
  Fixture* f = *state;
  freshet_options options = usual_options(f);
  options.zone = find_zone;
  reopen(f, &options);
  assert_string_equal(rows_for(f, "SELECT to_timezone(now(), 'Test/Island')"),
                      "2026-01-01T01:30:00.000000Z;");
  assert_int_equal(try_execute(f, "SELECT to_timezone(now(), 'Europe/Paris')"), FRESHET_NOT_FOUND);
}

static void a_truncated_zone_file_is_an_error(void** state) {
  Fixture* f = *state;
  freshet_options options = usual_options(f);
  options.zone = find_zone;
  reopen(f, &options);
  assert_int_equal(try_execute(f, "SELECT to_timezone(now(), 'Test/Cut')"), FRESHET_DATA);
  ASSERT_CONTAINS(freshet_error_message(f->error), "Test/Cut");
}

static void files_are_not_allowed_by_default(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  assert_int_not_equal(try_execute(f, "COPY t TO 'forbidden.csv'"), FRESHET_OK);
  assert_int_equal(remove("forbidden.csv"), -1);
  assert_int_not_equal(try_execute(f, "COPY t FROM 'forbidden.csv'"), FRESHET_OK);
  ASSERT_CONTAINS(freshet_error_message(f->error), "allow");
}

static void files_can_be_allowed(void** state) {
  Fixture* f = *state;
  freshet_options options = usual_options(f);
  options.flags |= FRESHET_OPEN_ALLOW_FILES;
  reopen(f, &options);
  execute(f, "COPY (SELECT 7 AS n) TO 'allowed.csv'; CREATE TABLE t (n INT); COPY t FROM 'allowed.csv'");
  assert_int_equal(remove("allowed.csv"), 0);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "7;");
  assert_int_equal(try_execute(f, "COPY t FROM 'allowed.csv'"), FRESHET_NOT_FOUND);
}

static void an_idle_database_is_never_due(void** state) {
  Fixture* f = *state;
  int64_t due = 0;
  ASSERT_OK(freshet_tick(f->db, 0, &due, NULL));
  assert_int_equal(due, FRESHET_NEVER);
  ASSERT_OK(freshet_tick(f->db, 1, NULL, NULL));
}

static void small_ticks_finish_a_rebuild(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f,
          "INSERT INTO ticks SELECT now(), 'a', 1 FROM generate_series(1, 30000); ALTER VIEW totals REBUILD");
  int64_t due = NEW_YEAR;
  for (int i = 0; i < 1000 && due <= NEW_YEAR; ++i) ASSERT_OK(freshet_tick(f->db, 500, &due, NULL));
  assert_true(due > NEW_YEAR);
  assert_string_equal(rows_for(f, "SELECT count(*), sum(total) FROM totals"), "30000,89997;");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(version_is_three_numbers),
      CASE(options_may_be_null),
      CASE(fields_past_a_short_size_are_ignored),
      CASE(a_longer_struct_with_zeroes_is_accepted),
      CASE(a_size_of_zero_is_misuse),
      CASE(allocate_needs_release),
      CASE(a_manual_clock_moves_by_set),
      CASE(each_statement_reads_the_clock_callback),
      CASE(only_a_manual_clock_can_be_set),
      CASE(data_comes_from_the_allocator_and_is_counted),
      CASE(a_refused_allocation_changes_nothing),
      CASE(a_write_past_the_memory_limit_changes_nothing),
      CASE(the_memory_limit_stops_a_grouping_but_not_a_stream),
      CASE(zones_come_from_the_callback_alone),
      CASE(a_truncated_zone_file_is_an_error),
      CASE(files_are_not_allowed_by_default),
      CASE(files_can_be_allowed),
      CASE(an_idle_database_is_never_due),
      CASE(small_ticks_finish_a_rebuild),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
