/* Appending rows one value at a time. */
#include "support.h"

#include <strings.h>

static freshet_status append_tick(Fixture* f, int64_t second, const char* sym, int64_t qty) {
  freshet_append_timestamp(f->appender, NEW_YEAR + (second * SECOND));
  freshet_append_text(f->appender, sym, FRESHET_TERMINATED);
  freshet_append_int64(f->appender, qty);
  return freshet_appender_end_row(f->appender, new_error(f));
}

static void open_ticks(Fixture* f) {
  create_ticks(f);
  open_appender(f, "TICKS");
}

static void rows_reach_table_and_view_at_the_flush(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  ASSERT_OK(append_tick(f, 1, "a", 1));
  ASSERT_OK(append_tick(f, 2, "a", 2));
  assert_string_equal(rows_for(f, "SELECT count(*) FROM ticks"), "0;");
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT total FROM totals"), "1;3;");
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT count(*) FROM ticks"), "2;");
}

static void late_rows_repair_the_view(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  ASSERT_OK(append_tick(f, 5, "a", 1));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  ASSERT_OK(append_tick(f, 9, "a", 2));
  ASSERT_OK(append_tick(f, 3, "a", 4));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT total FROM totals"), "4;5;7;");
}

static void a_flush_may_be_large(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  for (int64_t i = 0; i < 30000; ++i) ASSERT_OK(append_tick(f, i, i % 2 ? "a" : "b", 1));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT count(*), sum(total) FROM totals"), "30000,89994;");
}

static void every_type_can_be_appended(void** state) {
  Fixture* f = *state;
  execute(f,
          "CREATE TABLE t (a BOOLEAN, b INT, c DOUBLE, d TEXT, e DATE, f TIMESTAMP, g INTERVAL, h SYMBOL)");
  open_appender(f, "t");
  freshet_append_boolean(f->appender, 256);
  freshet_append_int64(f->appender, -4);
  freshet_append_double(f->appender, 2.5);
  freshet_append_text(f->appender, "abc", 2);
  freshet_append_date(f->appender, NEW_YEAR_DAYS);
  freshet_append_timestamp(f->appender, -1);
  freshet_append_interval(f->appender, 1, 2, 0);
  freshet_append_null(f->appender);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT * FROM t"),
                      "true,-4,2.5,ab,2026-01-01,1969-12-31T23:59:59.999999Z,1 mon 2 days,NULL;");
}

static void values_convert_as_in_insert(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (a DOUBLE, b INT, c TEXT, d TIMESTAMP, e TIMESTAMP, f SYMBOL, g FLOAT)");
  open_appender(f, "t");
  freshet_append_int64(f->appender, 3);
  freshet_append_double(f->appender, 2.75);
  freshet_append_int64(f->appender, 42);
  freshet_append_date(f->appender, 1);
  freshet_append_text(f->appender, "2026-03-04 05:06+01", FRESHET_TERMINATED);
  freshet_append_int64(f->appender, 7);
  freshet_append_double(f->appender, 16777217);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT a, b, c, d, e, f, g = 16777216 FROM t"),
                      "3.0,3,42,1970-01-02T00:00:00.000000Z,2026-03-04T04:06:00.000000Z,7,true;");
}

static void a_default_is_the_columns_or_null(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (a SYMBOL DEFAULT 'none', b INT, c TIMESTAMP DEFAULT now())");
  open_appender(f, "t");
  execute(f, "SET clock = '2026-05-05'");
  for (int i = 0; i < 3; ++i) freshet_append_default(f->appender);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "none,NULL,2026-05-05T00:00:00.000000Z;");
}

static void a_bad_row_is_dropped_alone(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  ASSERT_OK(append_tick(f, 1, "a", 1));
  freshet_append_timestamp(f->appender, NEW_YEAR);
  freshet_append_text(f->appender, "bad", 3);
  freshet_append_text(f->appender, "many", 4);
  assert_int_equal(freshet_appender_end_row(f->appender, new_error(f)), FRESHET_DATA);
  ASSERT_CONTAINS(freshet_error_message(f->error), "many");
  ASSERT_CONTAINS(freshet_error_message(f->error), "qty");
  ASSERT_OK(append_tick(f, 2, "b", 2));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT sym, qty FROM ticks"), "a,1;b,2;");
}

static void a_row_needs_one_value_for_each_column(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  freshet_append_timestamp(f->appender, NEW_YEAR);
  assert_int_not_equal(freshet_appender_end_row(f->appender, NULL), FRESHET_OK);
  freshet_append_timestamp(f->appender, NEW_YEAR);
  for (int i = 0; i < 3; ++i) freshet_append_null(f->appender);
  assert_int_not_equal(freshet_appender_end_row(f->appender, NULL), FRESHET_OK);
  ASSERT_OK(append_tick(f, 2, "b", 2));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT sym, qty FROM ticks"), "b,2;");
}

static void values_must_fit_their_column(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n TINYINT NOT NULL)");
  open_appender(f, "t");
  freshet_append_int64(f->appender, 128);
  assert_int_equal(freshet_appender_end_row(f->appender, NULL), FRESHET_OVERFLOW);
  freshet_append_null(f->appender);
  assert_int_equal(freshet_appender_end_row(f->appender, NULL), FRESHET_CONSTRAINT);
  freshet_append_default(f->appender);
  assert_int_equal(freshet_appender_end_row(f->appender, NULL), FRESHET_CONSTRAINT);
  freshet_append_interval(f->appender, 0, 1, 0);
  assert_int_equal(freshet_appender_end_row(f->appender, NULL), FRESHET_INVALID);
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT count(*) FROM t"), "0;");
}

static void the_designated_timestamp_must_be_a_time(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  for (int i = 0; i < 3; ++i) freshet_append_null(f->appender);
  assert_int_equal(freshet_appender_end_row(f->appender, NULL), FRESHET_CONSTRAINT);
  freshet_append_timestamp(f->appender, INT64_MAX);
  freshet_append_null(f->appender);
  freshet_append_null(f->appender);
  assert_int_not_equal(freshet_appender_end_row(f->appender, NULL), FRESHET_OK);
}

static void text_must_be_utf8(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  assert_int_equal(append_tick(f, 1, "\xff", 1), FRESHET_DATA);
}

static void a_failed_flush_keeps_its_rows(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE ticks (ts TIMESTAMP, sym SYMBOL, qty BIGINT) TIMESTAMP(ts)");
  open_appender(f, "ticks");
  for (int64_t i = 20000; i > 0; --i) ASSERT_OK(append_tick(f, i, "a", i));
  f->refuses_memory = 1;
  assert_int_equal(freshet_appender_flush(f->appender, NULL), FRESHET_MEMORY);
  f->refuses_memory = 0;
  assert_string_equal(rows_for(f, "SELECT count(*) FROM ticks"), "0;");
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT count(*), sum(qty) FROM ticks"), "20000,200010000;");
}

static void closing_drops_unflushed_rows(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  ASSERT_OK(append_tick(f, 1, "a", 1));
  open_appender(f, "ticks");
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT count(*) FROM ticks"), "0;");
}

static void symbols_added_meanwhile_do_not_mix(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  ASSERT_OK(append_tick(f, 1, "mine", 1));
  execute(f, "INSERT INTO ticks VALUES (now(), 'theirs', 2)");
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT sym, total FROM totals"), "theirs,2;mine,1;");
}

static void a_dropped_table_takes_no_rows(void** state) {
  Fixture* f = *state;
  open_ticks(f);
  ASSERT_OK(append_tick(f, 1, "a", 1));
  execute(f, "DROP TABLE ticks; CREATE TABLE ticks (other TEXT)");
  assert_int_equal(freshet_appender_flush(f->appender, new_error(f)), FRESHET_NOT_FOUND);
  ASSERT_CONTAINS(freshet_error_message(f->error), "ticks");
  assert_string_equal(rows_for(f, "SELECT count(*) FROM ticks"), "0;");
}

static void a_live_view_has_no_appender(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  assert_int_equal(freshet_appender_open(f->connection, "totals", &f->appender, new_error(f)),
                   FRESHET_INVALID);
  ASSERT_CONTAINS(freshet_error_message(f->error), "cannot modify live view");
}

static void discarding_drops_ended_and_unfinished_rows(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (a INT, b TEXT)");
  open_appender(f, "t");
  freshet_append_null(f->appender);
  freshet_append_text(f->appender, "ended", FRESHET_TERMINATED);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  freshet_append_text(f->appender, "no number", FRESHET_TERMINATED);
  freshet_appender_discard(f->appender);
  freshet_appender_discard(NULL);
  freshet_append_int64(f->appender, 2);
  freshet_append_text(f->appender, "kept", FRESHET_TERMINATED);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "2,kept;");
}

static void an_appender_names_the_columns_that_a_row_needs(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE STREAM s (k STRING KEY, x BIGINT) WITH (KAFKA_TOPIC = 'in', VALUE_FORMAT = 'JSON')");
  open_appender(f, "s");
  assert_int_equal(strcasecmp(freshet_appender_column_name(f->appender, 1), "x"), 0);
  assert_int_equal(freshet_appender_column_type(f->appender, 1), FRESHET_TYPE_INT64);
  assert_null(freshet_appender_column_name(f->appender, 2));
  assert_int_equal(freshet_appender_column_type(f->appender, 2), FRESHET_TYPE_NULL);
  assert_null(freshet_appender_column_name(NULL, 0));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(rows_reach_table_and_view_at_the_flush),
      CASE(late_rows_repair_the_view),
      CASE(a_flush_may_be_large),
      CASE(every_type_can_be_appended),
      CASE(values_convert_as_in_insert),
      CASE(a_default_is_the_columns_or_null),
      CASE(a_bad_row_is_dropped_alone),
      CASE(a_row_needs_one_value_for_each_column),
      CASE(values_must_fit_their_column),
      CASE(the_designated_timestamp_must_be_a_time),
      CASE(text_must_be_utf8),
      CASE(a_failed_flush_keeps_its_rows),
      CASE(closing_drops_unflushed_rows),
      CASE(symbols_added_meanwhile_do_not_mix),
      CASE(a_dropped_table_takes_no_rows),
      CASE(a_live_view_has_no_appender),
      CASE(discarding_drops_ended_and_unfinished_rows),
      CASE(an_appender_names_the_columns_that_a_row_needs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
