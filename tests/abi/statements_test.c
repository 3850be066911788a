/* Prepared statements and their parameters. */
#include "support.h"

static void consumed_walks_through_a_script(void** state) {
  Fixture* f = *state;
  const char* sql = "SELECT 1; SELECT 2";
  size_t consumed = 0;
  ASSERT_OK(freshet_prepare(f->connection, sql, FRESHET_TERMINATED, &f->statement, &consumed, NULL));
  run(f);
  assert_string_equal(rows_of(f, f->result), "1;");
  query(f, sql + consumed);
  assert_string_equal(rows_of(f, f->result), "2;");
}

static void a_second_statement_needs_consumed(void** state) {
  Fixture* f = *state;
  assert_int_not_equal(freshet_prepare(f->connection, "SELECT 1; SELECT 2", FRESHET_TERMINATED, &f->statement,
                                       NULL, new_error(f)),
                       FRESHET_OK);
  assert_null(f->statement);
  prepare(f, "SELECT 1; -- only a comment follows");
  assert_non_null(f->statement);
}

static void text_without_a_statement_gives_null(void** state) {
  Fixture* f = *state;
  prepare(f, " -- nothing");
  assert_null(f->statement);
}

static void parameters_are_counted(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT '$1 ?'");
  assert_int_equal(freshet_parameter_count(f->statement), 0);
  prepare(f, "SELECT ?, ?");
  assert_int_equal(freshet_parameter_count(f->statement), 2);
  prepare(f, "SELECT $3, $1, $1");
  assert_int_equal(freshet_parameter_count(f->statement), 3);
}

static void every_type_can_be_bound(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT ?, ?, ?, ?, ?, ?, ?, ?");
  ASSERT_OK(freshet_bind_null(f->statement, 1));
  ASSERT_OK(freshet_bind_boolean(f->statement, 2, 256));
  ASSERT_OK(freshet_bind_int64(f->statement, 3, INT64_MIN));
  ASSERT_OK(freshet_bind_double(f->statement, 4, 0.25));
  ASSERT_OK(freshet_bind_text(f->statement, 5, "it's more", 4));
  ASSERT_OK(freshet_bind_date(f->statement, 6, -1));
  ASSERT_OK(freshet_bind_timestamp(f->statement, 7, NEW_YEAR + 1));
  ASSERT_OK(freshet_bind_interval(f->statement, 8, 14, 3, 4 * SECOND));
  run(f);
  assert_string_equal(rows_of(f, f->result),
                      "NULL,true,-9223372036854775808,0.25,it's,1969-12-31,2026-01-01T00:00:00.000001Z,1 "
                      "year 2 mons 3 days 00:00:04;");
}

static void a_value_stays_until_it_is_replaced(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT $1 - $2");
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 10));
  ASSERT_OK(freshet_bind_int64(f->statement, 2, 3));
  run(f);
  assert_string_equal(rows_of(f, f->result), "7;");
  ASSERT_OK(freshet_bind_int64(f->statement, 2, 4));
  run(f);
  assert_string_equal(rows_of(f, f->result), "6;");
}

static void a_parameter_may_change_its_type(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT $1 + $1");
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 2));
  run(f);
  assert_int_equal(freshet_result_column_type(f->result, 0), FRESHET_TYPE_INT64);
  assert_string_equal(rows_of(f, f->result), "4;");
  ASSERT_OK(freshet_bind_double(f->statement, 1, 0.25));
  run(f);
  assert_int_equal(freshet_result_column_type(f->result, 0), FRESHET_TYPE_DOUBLE);
  assert_string_equal(rows_of(f, f->result), "0.5;");
  ASSERT_OK(freshet_bind_boolean(f->statement, 1, 1));
  assert_int_equal(freshet_run(f->statement, NULL, NULL), FRESHET_INVALID);
  ASSERT_OK(freshet_bind_interval(f->statement, 1, 0, 2, 0));
  run(f);
  assert_string_equal(rows_of(f, f->result), "4 days;");
}

static void bound_text_is_copied(void** state) {
  Fixture* f = *state;
  char text[] = "longer than any short string buffer";
  prepare(f, "SELECT $1");
  ASSERT_OK(freshet_bind_text(f->statement, 1, text, FRESHET_TERMINATED));
  text[0] = 'X';
  run(f);
  assert_string_equal(rows_of(f, f->result), "longer than any short string buffer;");
}

static void bound_text_takes_the_type_of_its_place(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f,
          "INSERT INTO ticks VALUES ('2026-01-01', 'a', 1), ('2026-01-02', 'a', 2), ('2026-01-03', 'b', 3)");
  prepare(f, "SELECT qty FROM ticks WHERE ts >= $1 AND sym = $2");
  ASSERT_OK(freshet_bind_text(f->statement, 1, "2026-01-02", FRESHET_TERMINATED));
  ASSERT_OK(freshet_bind_text(f->statement, 2, "a", FRESHET_TERMINATED));
  run(f);
  assert_string_equal(rows_of(f, f->result), "2;");
  ASSERT_OK(freshet_bind_text(f->statement, 1, "2026-01-01", FRESHET_TERMINATED));
  run(f);
  assert_string_equal(rows_of(f, f->result), "1;2;");
  ASSERT_OK(freshet_bind_text(f->statement, 2, "b", FRESHET_TERMINATED));
  run(f);
  assert_string_equal(rows_of(f, f->result), "3;");
  ASSERT_OK(freshet_bind_text(f->statement, 1, "soon", FRESHET_TERMINATED));
  assert_int_equal(freshet_run(f->statement, NULL, new_error(f)), FRESHET_DATA);
  ASSERT_CONTAINS(freshet_error_message(f->error), "soon");
}

static void parameters_that_shape_the_plan_are_read_at_each_run(void** state) {
  Fixture* f = *state;
  prepare(
      f, "SELECT lag(i, $1) OVER (ORDER BY i ROWS 5 PRECEDING) FROM generate_series(1, $2) AS g(i) LIMIT $3");
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 1));
  ASSERT_OK(freshet_bind_int64(f->statement, 2, 2));
  ASSERT_OK(freshet_bind_int64(f->statement, 3, 3));
  run(f);
  assert_string_equal(rows_of(f, f->result), "NULL;1;");
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 2));
  ASSERT_OK(freshet_bind_int64(f->statement, 2, 9));
  ASSERT_OK(freshet_bind_int64(f->statement, 3, 4));
  run(f);
  assert_string_equal(rows_of(f, f->result), "NULL;NULL;1;2;");
}

static void gaps_are_filled_between_the_parameters_of_each_run(void** state) {
  Fixture* f = *state;
  prepare(f,
          "SELECT time_bucket_gapfill($1, t, finish => $3), locf(max(t), $4) FROM (VALUES (5)) v (t) "
          "WHERE t >= $2 GROUP BY 1 ORDER BY 1");
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 2));
  ASSERT_OK(freshet_bind_text(f->statement, 2, "3", 1));
  ASSERT_OK(freshet_bind_int64(f->statement, 3, 7));
  ASSERT_OK(freshet_bind_int64(f->statement, 4, -1));
  run(f);
  assert_string_equal(rows_of(f, f->result), "2,-1;4,5;6,5;");
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 3));
  ASSERT_OK(freshet_bind_text(f->statement, 2, "6", 1));
  ASSERT_OK(freshet_bind_int64(f->statement, 3, 10));
  run(f);
  assert_string_equal(rows_of(f, f->result), "6,-1;9,-1;");
}

static void a_wrong_index_is_misuse(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT $1");
  ASSERT_MISUSE(freshet_bind_null(f->statement, 0));
  ASSERT_MISUSE(freshet_bind_int64(f->statement, 2, 1));
  ASSERT_MISUSE(freshet_bind_text(f->statement, SIZE_MAX, "a", 1));
}

static void bad_text_leaves_the_old_value(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT $1");
  ASSERT_OK(freshet_bind_text(f->statement, 1, "old", 3));
  assert_int_equal(freshet_bind_text(f->statement, 1, "\xc3", 1), FRESHET_DATA);
  run(f);
  assert_string_equal(rows_of(f, f->result), "old;");
}

static void an_unbound_parameter_is_an_error(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT $1");
  assert_int_not_equal(freshet_run(f->statement, NULL, new_error(f)), FRESHET_OK);
  ASSERT_CONTAINS(freshet_error_message(f->error), "$1");
}

static void an_insert_runs_again_after_a_failure(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  prepare(f, "INSERT INTO ticks VALUES (now(), 'a', $1)");
  ASSERT_OK(freshet_bind_text(f->statement, 1, "1", 1));
  run(f);
  ASSERT_OK(freshet_bind_text(f->statement, 1, "x", 1));
  assert_int_equal(freshet_run(f->statement, NULL, NULL), FRESHET_DATA);
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 2));
  ASSERT_OK(freshet_run(f->statement, NULL, NULL));
  assert_string_equal(rows_for(f, "SELECT total FROM totals"), "1;3;");
}

static void running_again_leaves_an_open_result_alone(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT i + $1 FROM generate_series(1, 20000) AS g(i) WHERE i % 5000 = 0");
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 1));
  freshet_result* earlier = NULL;
  ASSERT_OK(freshet_run(f->statement, &earlier, NULL));
  ASSERT_ROW(earlier);
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 2));
  run(f);
  assert_string_equal(rows_of(f, f->result), "5002;10002;15002;20002;");
  assert_string_equal(rows_of(f, earlier), "10001;15001;20001;");
  freshet_result_close(earlier);
}

static void a_half_read_run_leaves_no_state_behind(void** state) {
  Fixture* f = *state;
  query(f,
        "SELECT i % 2, sum(sum(i)) OVER (ORDER BY i % 2) FROM generate_series(1, 4) AS g(i) GROUP BY 1 ORDER "
        "BY 1");
  ASSERT_ROW(f->result);
  run(f);
  assert_string_equal(rows_of(f, f->result), "0,6;1,10;");
}

static void a_query_follows_drop_and_create(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT * FROM t");
  assert_int_equal(freshet_run(f->statement, NULL, NULL), FRESHET_NOT_FOUND);
  execute(f, "CREATE TABLE t AS SELECT 1 AS n");
  run(f);
  assert_string_equal(rows_of(f, f->result), "1;");
  execute(f, "DROP TABLE t");
  assert_int_equal(freshet_run(f->statement, NULL, NULL), FRESHET_NOT_FOUND);
  execute(f, "CREATE TABLE t AS SELECT 'a' AS s, 2.5 AS x");
  run(f);
  assert_string_equal(rows_of(f, f->result), "a,2.5;");
}

static void an_insert_follows_drop_and_create(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  query(f, "INSERT INTO t (n) VALUES (1)");
  execute(f, "DROP TABLE t; CREATE TABLE t (s TEXT DEFAULT 'new', n DOUBLE)");
  run(f);
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "new,1.0;");
}

static void a_failed_bind_says_why(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT $1");
  ASSERT_MISUSE(freshet_bind_null(f->statement, 2));
  ASSERT_CONTAINS(freshet_bind_message(f->statement), "parameter $2: the statement has 1");
  assert_int_equal(freshet_bind_text(f->statement, 1, "\xc3", 1), FRESHET_DATA);
  ASSERT_CONTAINS(freshet_bind_message(f->statement), "is not valid UTF-8");
  assert_int_equal(freshet_bind_timestamp(f->statement, 1, INT64_MAX), FRESHET_DATA);
  ASSERT_CONTAINS(freshet_bind_message(f->statement), "out of range");
  ASSERT_OK(freshet_bind_null(f->statement, 1));
  assert_string_equal(freshet_bind_message(f->statement), "");
  assert_string_equal(freshet_bind_message(NULL), "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(consumed_walks_through_a_script),
      CASE(a_second_statement_needs_consumed),
      CASE(text_without_a_statement_gives_null),
      CASE(parameters_are_counted),
      CASE(every_type_can_be_bound),
      CASE(a_value_stays_until_it_is_replaced),
      CASE(a_parameter_may_change_its_type),
      CASE(bound_text_is_copied),
      CASE(bound_text_takes_the_type_of_its_place),
      CASE(parameters_that_shape_the_plan_are_read_at_each_run),
      CASE(gaps_are_filled_between_the_parameters_of_each_run),
      CASE(a_wrong_index_is_misuse),
      CASE(bad_text_leaves_the_old_value),
      CASE(an_unbound_parameter_is_an_error),
      CASE(an_insert_runs_again_after_a_failure),
      CASE(running_again_leaves_an_open_result_alone),
      CASE(a_half_read_run_leaves_no_state_behind),
      CASE(a_query_follows_drop_and_create),
      CASE(an_insert_follows_drop_and_create),
      CASE(a_failed_bind_says_why),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
