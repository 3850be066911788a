/* NULL handles, and closing in any order. */
#include "support.h"

static void closing_null_does_nothing(void** state) {
  Fixture* f = *state;
  freshet_close(NULL);
  freshet_disconnect(NULL);
  freshet_statement_close(NULL);
  freshet_result_close(NULL);
  freshet_appender_close(NULL);
  freshet_error_free(NULL);
  freshet_interrupt(NULL);
  assert_string_equal(rows_for(f, "SELECT 1"), "1;");
}

static void a_null_database_or_connection_is_misuse(void** state) {
  Fixture* f = *state;
  freshet_connection* connection = NULL;
  ASSERT_MISUSE(freshet_connect(NULL, &connection, new_error(f)));
  assert_int_equal(freshet_error_status(f->error), FRESHET_MISUSE);
  ASSERT_MISUSE(freshet_tick(NULL, 0, NULL, NULL));
  ASSERT_MISUSE(freshet_execute(NULL, "SELECT 1", FRESHET_TERMINATED, NULL));
  ASSERT_MISUSE(freshet_prepare(NULL, "SELECT 1", FRESHET_TERMINATED, &f->statement, NULL, NULL));
  ASSERT_MISUSE(freshet_appender_open(NULL, "t", &f->appender, NULL));
  ASSERT_MISUSE(freshet_import(NULL, "t", NULL, NULL, NULL));
  assert_int_equal(freshet_memory_used(NULL), 0);
  assert_null(freshet_next_notice(NULL));
}

static void a_null_statement_is_misuse(void** state) {
  Fixture* f = *state;
  ASSERT_MISUSE(freshet_run(NULL, &f->result, NULL));
  ASSERT_MISUSE(freshet_bind_null(NULL, 1));
  ASSERT_MISUSE(freshet_bind_boolean(NULL, 1, 1));
  ASSERT_MISUSE(freshet_bind_int64(NULL, 1, 1));
  ASSERT_MISUSE(freshet_bind_double(NULL, 1, 1));
  ASSERT_MISUSE(freshet_bind_text(NULL, 1, "a", 1));
  ASSERT_MISUSE(freshet_bind_date(NULL, 1, 1));
  ASSERT_MISUSE(freshet_bind_timestamp(NULL, 1, 1));
  ASSERT_MISUSE(freshet_bind_interval(NULL, 1, 1, 1, 1));
  assert_int_equal(freshet_parameter_count(NULL), 0);
}

static void a_null_result_gives_misuse_or_zero(void** state) {
  (void)state;
  struct ArrowSchema schema;
  struct ArrowArray array;
  ASSERT_MISUSE(freshet_result_next(NULL, NULL));
  ASSERT_MISUSE(freshet_result_arrow_schema(NULL, &schema, NULL));
  ASSERT_MISUSE(freshet_result_next_arrow(NULL, &array, NULL));
  assert_int_equal(freshet_result_column_count(NULL), 0);
  assert_null(freshet_result_column_name(NULL, 0));
  assert_int_equal(freshet_result_column_type(NULL, 0), 0);
  assert_int_equal(freshet_result_rows_changed(NULL), 0);
  assert_int_equal(freshet_result_commit(NULL), 0);
  assert_int_equal(freshet_result_is_null(NULL, 0), 0);
  assert_int_equal(freshet_result_int64(NULL, 0), 0);
  assert_true(freshet_result_double(NULL, 0) == 0);
  assert_null(freshet_result_text(NULL, 0, NULL));
}

static void a_null_appender_is_misuse(void** state) {
  (void)state;
  freshet_append_null(NULL);
  freshet_append_default(NULL);
  freshet_append_boolean(NULL, 1);
  freshet_append_int64(NULL, 1);
  freshet_append_double(NULL, 1);
  freshet_append_text(NULL, "a", 1);
  freshet_append_date(NULL, 1);
  freshet_append_timestamp(NULL, 1);
  freshet_append_interval(NULL, 1, 1, 1);
  ASSERT_MISUSE(freshet_appender_end_row(NULL, NULL));
  ASSERT_MISUSE(freshet_appender_flush(NULL, NULL));
  ASSERT_MISUSE(freshet_append_arrow(NULL, NULL, NULL, NULL));
}

static void a_null_error_has_no_position(void** state) {
  (void)state;
  assert_int_equal(freshet_error_line(NULL), 0);
  assert_int_equal(freshet_error_column(NULL), 0);
  assert_int_equal(freshet_error_offset(NULL), 0);
  assert_int_equal(freshet_error_length(NULL), 0);
}

static void required_pointers_may_not_be_null(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  open_appender(f, "ticks");
  query(f, "SELECT 1");
  freshet_appender* appender = NULL;
  ASSERT_MISUSE(freshet_open(NULL, NULL, NULL));
  ASSERT_MISUSE(freshet_connect(f->db, NULL, NULL));
  ASSERT_MISUSE(freshet_execute(f->connection, NULL, 5, NULL));
  ASSERT_MISUSE(freshet_prepare(f->connection, "SELECT 1", FRESHET_TERMINATED, NULL, NULL, NULL));
  ASSERT_MISUSE(freshet_appender_open(f->connection, NULL, &appender, NULL));
  ASSERT_MISUSE(freshet_appender_open(f->connection, "ticks", NULL, NULL));
  ASSERT_MISUSE(freshet_append_arrow(f->appender, NULL, NULL, NULL));
  ASSERT_MISUSE(freshet_result_arrow_schema(f->result, NULL, NULL));
  ASSERT_MISUSE(freshet_result_next_arrow(f->result, NULL, NULL));
}

static void an_error_outlives_the_database(void** state) {
  Fixture* f = *state;
  freshet_error* error = NULL;
  assert_int_equal(freshet_execute(f->connection, "SELECT nope", FRESHET_TERMINATED, &error),
                   FRESHET_NOT_FOUND);
  close_all(f);
  ASSERT_CONTAINS(freshet_error_message(error), "nope");
  freshet_error_free(error);
}

static void close_one(Fixture* f, int which) {
  switch (which) {
    case 0:
      freshet_close(f->db);
      f->db = NULL;
      break;
    case 1:
      freshet_disconnect(f->connection);
      f->connection = NULL;
      break;
    case 2:
      freshet_statement_close(f->statement);
      f->statement = NULL;
      break;
    case 3:
      freshet_result_close(f->result);
      f->result = NULL;
      break;
    default: freshet_appender_close(f->appender); f->appender = NULL;
  }
}

static void use_open_handles(Fixture* f) {
  if (f->db != NULL) ASSERT_OK(freshet_tick(f->db, 0, NULL, NULL));
  if (f->connection != NULL) execute(f, "SELECT * FROM ticks");
  if (f->statement != NULL) ASSERT_OK(freshet_run(f->statement, NULL, NULL));
  if (f->result != NULL) {
    ASSERT_ROW(f->result);
    assert_string_equal(freshet_result_text(f->result, 0, NULL), "a");
  }
  if (f->appender != NULL) {
    freshet_append_timestamp(f->appender, NEW_YEAR);
    freshet_append_text(f->appender, "b", 1);
    freshet_append_int64(f->appender, 1);
    ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
    ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  }
}

static void handles_close_in_every_order(void** state) {
  Fixture* f = *state;
  const freshet_options options = usual_options(f);
  for (int order = 0; order < 120; ++order) {
    reopen(f, &options);
    create_ticks(f);
    execute(f, "INSERT INTO ticks SELECT now(), 'a', i FROM generate_series(1, 5) AS g(i)");
    query(f, "SELECT sym FROM totals");
    open_appender(f, "ticks");
    /* The digits of freshet_order` in the factorial base choose among the handles that are left. */
    int open[] = {0, 1, 2, 3, 4};
    int digits = order;
    for (int left = 5; left > 0; --left) {
      close_one(f, open[digits % left]);
      open[digits % left] = open[left - 1];
      digits /= left;
      use_open_handles(f);
    }
    assert_int_equal(f->bytes_held, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(closing_null_does_nothing),         CASE(a_null_database_or_connection_is_misuse),
      CASE(a_null_statement_is_misuse),        CASE(a_null_result_gives_misuse_or_zero),
      CASE(a_null_appender_is_misuse),         CASE(a_null_error_has_no_position),
      CASE(required_pointers_may_not_be_null), CASE(an_error_outlives_the_database),
      CASE(handles_close_in_every_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
