/* Log events, DYNAMIC values and accelerated results. */
#include "support.h"

static freshet_log_event event(const char* text, int64_t time, const char* fields) {
  return (freshet_log_event){text, strlen(text), "app", time, fields, fields == NULL ? 0 : strlen(fields)};
}

static void each_value_has_its_own_type(void** state) {
  Fixture* f = *state;
  const freshet_log_event events[] = {event("v=9007199254740993", 1, NULL), event("v=0.5", 2, NULL),
                                      event("v=1", 3, "{\"v\":true}"), event("v=\xff", 4, NULL),
                                      event("none", 5, NULL)};
  ASSERT_OK(freshet_ingest(f->connection, "main", events, 5, NULL));
  ASSERT_CONTAINS(freshet_next_notice(f->connection), "not UTF-8");
  query(f, "SELECT v FROM main");
  assert_int_equal(freshet_result_column_type(f->result, 0), FRESHET_TYPE_DYNAMIC);
  ASSERT_ROW(f->result);
  assert_int_equal(freshet_result_value_type(f->result, 0), FRESHET_TYPE_INT64);
  assert_true(freshet_result_int64(f->result, 0) == INT64_C(9007199254740993));
  ASSERT_ROW(f->result);
  assert_int_equal(freshet_result_value_type(f->result, 0), FRESHET_TYPE_DOUBLE);
  assert_true(freshet_result_double(f->result, 0) == 0.5);
  ASSERT_ROW(f->result);
  assert_int_equal(freshet_result_value_type(f->result, 0), FRESHET_TYPE_BOOLEAN);
  ASSERT_ROW(f->result);
  assert_int_equal(freshet_result_value_type(f->result, 0), FRESHET_TYPE_TEXT);
  assert_string_equal(freshet_result_text(f->result, 0, NULL), "\\xff");
  ASSERT_ROW(f->result);
  assert_int_equal(freshet_result_value_type(f->result, 0), FRESHET_TYPE_NULL);

  struct ArrowArray array;
  query(f, "SELECT v FROM main WHERE v = 0.5 OR v = 'true'");
  assert_int_equal(freshet_result_next_arrow(f->result, &array, NULL), FRESHET_ROW);
  assert_memory_equal(array.children[0]->buffers[2], "0.5true", 7);
  array.release(&array);
}

static void a_prepared_query_takes_its_view_afresh_on_each_run(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE MATERIALIZED VIEW v AS | timechart span=1s count");
  const freshet_log_event events[] = {event("a", 0, NULL), event("b", 1, NULL), event("c", SECOND, NULL),
                                      event("d", SECOND + 1, NULL), event("e", SECOND + 2, NULL)};
  ASSERT_OK(freshet_ingest(f->connection, "main", events, 5, NULL));
  prepare(f, "SELECT count(*) FROM main WHERE _time >= $1");
  for (int64_t from = 0; from < 2; ++from) {
    uint64_t read = 0;
    uint64_t covered = 0;
    ASSERT_OK(freshet_bind_timestamp(f->statement, 1, from));
    run(f);
    assert_string_equal(freshet_result_accelerated_by(f->result, 0, &read, &covered), "v");
    assert_null(freshet_result_accelerated_by(f->result, 1, NULL, NULL));
    assert_int_equal(read, 2);
    assert_int_equal(covered, 5 - from);
    assert_string_equal(rows_of(f, f->result), from == 0 ? "5;" : "4;");
  }
  execute(f, "SET rewrite = off");
  run(f);
  assert_null(freshet_result_accelerated_by(f->result, 0, NULL, NULL));
  query(f, "SELECT count(DISTINCT _time) FROM main");
  assert_string_equal(rows_of(f, f->result), "5;");
  assert_int_equal(freshet_result_rows_read(f->result), 5);
  assert_int_equal(freshet_result_bytes_read(f->result), 5 * sizeof(int64_t));
}

static void a_view_answers_while_it_backfills_and_rebuilds(void** state) {
  Fixture* f = *state;
  const char* total = "| from main | stats count";
  execute(f,
          "INSERT INTO INDEX 'main' SELECT 'x', 's', CAST(i * 1000 AS TIMESTAMP) FROM generate_series(1, "
          "300000) AS g(i)");
  ASSERT_OK(freshet_tick(f->db, 0, NULL, NULL));
  execute(f, "CREATE MATERIALIZED VIEW v AS | timechart span=1s count");
  ASSERT_OK(freshet_tick(f->db, 1, NULL, NULL));
  assert_string_equal(
      rows_for(f, "SELECT status, progress > 0 AND progress < 1, rows > 0 FROM freshet_views"),
      "backfilling,true,true;");
  query(f, total);
  assert_string_equal(freshet_result_accelerated_by(f->result, 0, NULL, NULL), "v");
  assert_string_equal(rows_of(f, f->result), "300000;");
  ASSERT_OK(freshet_tick(f->db, 0, NULL, NULL));
  execute(f, "CREATE OR REPLACE MATERIALIZED VIEW v AS | timechart span=1m count");
  assert_string_equal(rows_for(f, "SELECT status, version, rows FROM freshet_views"), "rebuilding,1,301;");
  assert_string_equal(rows_for(f, total), "300000;");
  ASSERT_OK(freshet_tick(f->db, 0, NULL, NULL));
  assert_string_equal(rows_for(f, "SELECT status, version, rows FROM freshet_views"), "active,2,6;");
}

static void a_bad_event_leaves_none_behind(void** state) {
  Fixture* f = *state;
  const freshet_log_event events[] = {event("fine", 1, NULL), event("x", 2, "[1]")};
  assert_int_not_equal(freshet_ingest(f->connection, "main", events, 2, new_error(f)), FRESHET_OK);
  ASSERT_CONTAINS(freshet_error_message(f->error), "must be a JSON object");
  assert_string_equal(rows_for(f, "SELECT count(*) FROM main"), "0;");
  ASSERT_MISUSE(freshet_ingest(f->connection, NULL, events, 1, NULL));
  ASSERT_MISUSE(freshet_ingest(f->connection, "main", NULL, 1, NULL));
}

static void a_time_in_nanoseconds_is_refused(void** state) {
  Fixture* f = *state;
  const freshet_log_event late = event("x", INT64_C(1767225600000000000), NULL);
  assert_int_equal(freshet_ingest(f->connection, "main", &late, 1, &f->error), FRESHET_DATA);
  ASSERT_CONTAINS(freshet_error_message(f->error), "not in the years 1 to 9999");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(each_value_has_its_own_type),
      CASE(a_time_in_nanoseconds_is_refused),
      CASE(a_prepared_query_takes_its_view_afresh_on_each_run),
      CASE(a_view_answers_while_it_backfills_and_rebuilds),
      CASE(a_bad_event_leaves_none_behind),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
