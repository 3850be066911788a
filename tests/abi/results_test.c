/* Reading results: types, values, streaming and snapshots. */
#include "support.h"

static void columns_have_names_and_types_without_any_row(void** state) {
  Fixture* f = *state;
  execute(f,
          "CREATE TABLE t (a BOOLEAN, b TINYINT, c SMALLINT, d INT, e BIGINT, f FLOAT, g DOUBLE, h TEXT, i "
          "SYMBOL, "
          "j DATE, k TIMESTAMP, Last INTERVAL)");
  query(f, "SELECT NULL, * FROM t");
  assert_int_equal(freshet_result_column_count(f->result), 13);
  /* The columns are in the order of freshet_type. */
  for (size_t i = 0; i < 13; ++i) assert_int_equal(freshet_result_column_type(f->result, i), i);
  assert_string_equal(freshet_result_column_name(f->result, 12), "Last");
  assert_string_equal(rows_of(f, f->result), "");
}

static void int64_reads_booleans_integers_and_times(void** state) {
  Fixture* f = *state;
  query(f, "SELECT true, -5::TINYINT, DATE '2026-01-01', now(), 1.5, '7'");
  ASSERT_ROW(f->result);
  const int64_t expected[] = {1, -5, NEW_YEAR_DAYS, NEW_YEAR, 0, 0};
  for (size_t i = 0; i < 6; ++i) assert_int_equal(freshet_result_int64(f->result, i), expected[i]);
}

static void double_reads_numbers(void** state) {
  Fixture* f = *state;
  query(f, "SELECT '9223372036854775808'::UInt64");
  ASSERT_ROW(f->result);
  assert_true(freshet_result_double(f->result, 0) == 0x1p63);
  query(f, "SELECT 3, 0.5::FLOAT, 0.1, now(), '7', NULL::DOUBLE");
  ASSERT_ROW(f->result);
  const double expected[] = {3, 0.5, 0.1, 0, 0, 0};
  for (size_t i = 0; i < 6; ++i) assert_true(freshet_result_double(f->result, i) == expected[i]);
}

static void an_interval_has_three_parts(void** state) {
  Fixture* f = *state;
  query(f, "SELECT INTERVAL '1 year 2 days 3 seconds', 5");
  ASSERT_ROW(f->result);
  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;
  freshet_result_interval(f->result, 0, &months, &days, &micros);
  assert_int_equal(months, 12);
  assert_int_equal(days, 2);
  assert_int_equal(micros, 3 * SECOND);
  freshet_result_interval(f->result, 1, &months, &days, &micros);
  assert_true(months == 0 && days == 0 && micros == 0);
}

static void null_differs_from_empty_text(void** state) {
  Fixture* f = *state;
  query(f, "SELECT NULL::TEXT, ''");
  ASSERT_ROW(f->result);
  size_t length = 9;
  assert_true(freshet_result_is_null(f->result, 0));
  assert_null(freshet_result_text(f->result, 0, &length));
  assert_int_equal(length, 0);
  assert_false(freshet_result_is_null(f->result, 1));
  assert_string_equal(freshet_result_text(f->result, 1, NULL), "");
}

static void text_may_hold_a_zero_byte(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT $1");
  ASSERT_OK(freshet_bind_text(f->statement, 1, "a\0b", 3));
  run(f);
  ASSERT_ROW(f->result);
  size_t length = 0;
  assert_memory_equal(freshet_result_text(f->result, 0, &length), "a\0b", 4);
  assert_int_equal(length, 3);
}

static void texts_of_a_row_stay_valid_together(void** state) {
  Fixture* f = *state;
  query(f, "SELECT 12, repeat('x', 5000), 3.5");
  ASSERT_ROW(f->result);
  const char* first = freshet_result_text(f->result, 0, NULL);
  const char* second = freshet_result_text(f->result, 1, NULL);
  assert_string_equal(freshet_result_text(f->result, 2, NULL), "3.5");
  assert_string_equal(freshet_result_text(f->result, 1, NULL), second);
  assert_string_equal(first, "12");
  assert_int_equal(strlen(second), 5000);
}

static void there_is_no_value_before_or_after_the_rows(void** state) {
  Fixture* f = *state;
  query(f, "SELECT 7");
  assert_int_equal(freshet_result_int64(f->result, 0), 0);
  assert_string_equal(rows_of(f, f->result), "7;");
  assert_int_equal(freshet_result_int64(f->result, 0), 0);
  assert_null(freshet_result_text(f->result, 0, NULL));
  assert_int_equal(freshet_result_next(f->result, NULL), FRESHET_DONE);
}

static void a_wrong_column_gives_zero(void** state) {
  Fixture* f = *state;
  query(f, "SELECT 7");
  ASSERT_ROW(f->result);
  assert_null(freshet_result_column_name(f->result, 1));
  assert_int_equal(freshet_result_column_type(f->result, 1), FRESHET_TYPE_NULL);
  assert_int_equal(freshet_result_int64(f->result, SIZE_MAX), 0);
  assert_true(freshet_result_double(f->result, 1) == 0);
  assert_null(freshet_result_text(f->result, 1, NULL));
}

static void a_write_has_a_count_and_no_columns(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  query(f, "INSERT INTO t VALUES (1), (2), (3)");
  assert_int_equal(freshet_result_rows_changed(f->result), 3);
  assert_int_equal(freshet_result_column_count(f->result), 0);
  assert_int_equal(freshet_result_next(f->result, NULL), FRESHET_DONE);
}

static void a_query_shows_the_last_commit(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  query(f, "INSERT INTO t VALUES (1)");
  const uint64_t first = freshet_result_commit(f->result);
  run(f);
  const uint64_t second = freshet_result_commit(f->result);
  assert_true(second > first);
  query(f, "SELECT * FROM t");
  assert_int_equal(freshet_result_commit(f->result), second);
}

static void rows_are_computed_as_they_are_read(void** state) {
  Fixture* f = *state;
  query(f, "SELECT i FROM generate_series(1, 9000000000000000000) AS g(i)");
  for (int64_t i = 1; i <= 20000; ++i) {
    ASSERT_ROW(f->result);
    assert_int_equal(freshet_result_int64(f->result, 0), i);
  }
}

static void an_error_may_come_after_rows(void** state) {
  Fixture* f = *state;
  query(f, "SELECT 9223372036854675807 + i FROM generate_series(1, 200000) AS g(i)");
  ASSERT_ROW(f->result);
  freshet_status status = FRESHET_ROW;
  while (status == FRESHET_ROW) status = freshet_result_next(f->result, new_error(f));
  assert_int_equal(status, FRESHET_OVERFLOW);
  ASSERT_CONTAINS(freshet_error_message(f->error), "overflow");
  assert_int_not_equal(freshet_result_next(f->result, NULL), FRESHET_ROW);
}

static void a_snapshot_is_taken_when_the_query_runs(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f, "INSERT INTO ticks VALUES ('2026-01-02', 'a', 1), ('2026-01-03', 'a', 2)");
  query(f, "SELECT sym, total FROM totals");
  execute(f,
          "INSERT INTO ticks VALUES ('2026-01-04', 'b', 4), ('2026-01-01', 'a', 8); UPDATE ticks SET qty = "
          "qty * 10");
  assert_string_equal(rows_of(f, f->result), "a,1;a,3;");
  run(f);
  assert_string_equal(rows_of(f, f->result), "a,80;a,90;a,110;b,40;");
}

static void a_half_read_snapshot_outlives_its_table(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f, "INSERT INTO ticks SELECT i::TIMESTAMP, 's' || i, i FROM generate_series(1, 30000) AS g(i)");
  query(f, "SELECT sym FROM ticks WHERE qty % 10000 = 0");
  ASSERT_ROW(f->result);
  execute(f, "DELETE FROM ticks WHERE qty > 15000; DROP LIVE VIEW totals; DROP TABLE ticks");
  assert_string_equal(rows_of(f, f->result), "s20000;s30000;");
}

static void limited_work_pauses_and_goes_on(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f, "INSERT INTO ticks SELECT i::TIMESTAMP, 'a', i FROM generate_series(1, 100000) AS g(i)");
  query(f, "SELECT sum(qty) FROM ticks");
  freshet_result_limit_work(f->result, 1000);
  assert_int_equal(freshet_result_next(f->result, NULL), FRESHET_AGAIN);
  execute(f, "DELETE FROM ticks WHERE qty > 99990");
  assert_int_equal(freshet_result_next(f->result, NULL), FRESHET_AGAIN);
  freshet_result_limit_work(f->result, 0);
  assert_string_equal(rows_of(f, f->result), "5000050000;");
}

static void the_smallest_limit_on_work_reaches_nested_inputs(void** state) {
  Fixture* f = *state;
  query(f,
        "WITH n AS (SELECT i FROM generate_series(1, 20000) AS g(i)) SELECT count(*) FROM n JOIN "
        "(SELECT i FROM n WHERE i < 3 UNION ALL SELECT i FROM n WHERE i IN (SELECT i * 2 FROM n)) AS u USING "
        "(i)");
  freshet_result_limit_work(f->result, 1);
  freshet_status status = FRESHET_AGAIN;
  for (int calls = 0; calls < 200 && status == FRESHET_AGAIN; ++calls)
    status = freshet_result_next(f->result, NULL);
  assert_int_equal(status, FRESHET_ROW);
  assert_int_equal(freshet_result_int64(f->result, 0), 10002);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(columns_have_names_and_types_without_any_row),
      CASE(the_smallest_limit_on_work_reaches_nested_inputs),
      CASE(int64_reads_booleans_integers_and_times),
      CASE(double_reads_numbers),
      CASE(an_interval_has_three_parts),
      CASE(null_differs_from_empty_text),
      CASE(text_may_hold_a_zero_byte),
      CASE(texts_of_a_row_stay_valid_together),
      CASE(there_is_no_value_before_or_after_the_rows),
      CASE(a_wrong_column_gives_zero),
      CASE(a_write_has_a_count_and_no_columns),
      CASE(a_query_shows_the_last_commit),
      CASE(rows_are_computed_as_they_are_read),
      CASE(limited_work_pauses_and_goes_on),
      CASE(an_error_may_come_after_rows),
      CASE(a_snapshot_is_taken_when_the_query_runs),
      CASE(a_half_read_snapshot_outlives_its_table),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
