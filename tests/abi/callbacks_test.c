/* A callback that calls back in is refused, and harms nothing. What it closes is closed afterwards. */
#include "support.h"

static freshet_subscription* subscription;
static int is_armed;
static int calls;
static int refusals;

static void call_back_in(Fixture* f) {
  if (!is_armed) return;
  freshet_result* event = NULL;
  const freshet_status statuses[] = {
      freshet_execute(f->connection, "DROP TABLE t", FRESHET_TERMINATED, new_error(f)),
      freshet_tick(f->db, 0, NULL, NULL),
      freshet_appender_flush(f->appender, NULL),
      freshet_poll(subscription, -1, &event, NULL),
  };
  for (size_t i = 0; i < sizeof statuses / sizeof *statuses; ++i) {
    ++calls;
    refusals += statuses[i] == FRESHET_MISUSE;
  }
  freshet_append_int64(f->appender, 9);
}

static void wake(void* context) { call_back_in(context); }

static int64_t read_clock(void* context) {
  call_back_in(context);
  return NEW_YEAR;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the ABI gives the signature. */
static ptrdiff_t read_nothing(void* context, char* buffer, size_t capacity) {
  (void)buffer, (void)capacity;
  call_back_in(context);
  return -1;
}

static void arm(Fixture* f, void (*on_event)(void*)) {
  execute(f, "CREATE TABLE t (x INT)");
  open_appender(f, "t");
  prepare(f, "SUBSCRIBE TO t");
  const freshet_subscribe_options options = {.size = sizeof options, .context = f, .wake = on_event};
  ASSERT_OK(freshet_subscribe(f->statement, &options, &subscription, NULL));
  for (int is_drained = 0; !is_drained;) {
    freshet_result* event = NULL;
    ASSERT_OK(freshet_poll(subscription, 0, &event, NULL));
    is_drained = event == NULL;
    freshet_result_close(event);
  }
  calls = refusals = 0;
  is_armed = 1;
}

static void expect_refusals(Fixture* f, const char* rows) {
  is_armed = 0;
  assert_true(calls > 0);
  assert_int_equal(refusals, calls);
  ASSERT_CONTAINS(freshet_error_message(f->error), "a callback must not call into Freshet");
  freshet_append_int64(f->appender, 2);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT x FROM t"), rows);
  freshet_subscription_close(subscription);
}

static void from_a_wake_up(void** state) {
  Fixture* f = *state;
  arm(f, wake);
  ASSERT_OK(freshet_execute(f->connection, "INSERT INTO t VALUES (1)", FRESHET_TERMINATED, NULL));
  expect_refusals(f, "1;2;");
}

static void from_the_clock(void** state) {
  Fixture* f = *state;
  const freshet_options options = {.size = sizeof options, .context = f, .clock = read_clock};
  reopen(f, &options);
  arm(f, NULL);
  ASSERT_OK(freshet_execute(f->connection, "INSERT INTO t SELECT year(now())", FRESHET_TERMINATED, NULL));
  expect_refusals(f, "2026;2;");
}

static void from_the_reader_of_an_import(void** state) {
  Fixture* f = *state;
  arm(f, NULL);
  const freshet_import_options options = {.size = sizeof options, .context = f, .read = read_nothing};
  assert_int_equal(freshet_import(f->connection, "t", &options, NULL, NULL), FRESHET_IO);
  expect_refusals(f, "2;");
}

static void close_everything(void* context) {
  Fixture* f = context;
  ++calls;
  freshet_subscription_close(subscription);
  freshet_appender_close(f->appender);
  freshet_statement_close(f->statement);
  freshet_disconnect(f->connection);
  freshet_close(f->db);
  f->appender = NULL;
  f->statement = NULL;
  f->connection = NULL;
  f->db = NULL;
}

static void what_a_callback_closes_lasts_until_the_call_ends(void** state) {
  Fixture* f = *state;
  const freshet_options options = disk_options(f, "db");
  reopen(f, &options);
  arm(f, close_everything);
  const char* script = "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); BEGIN; INSERT INTO t VALUES (3)";
  ASSERT_OK(freshet_execute(f->connection, script, FRESHET_TERMINATED, NULL));
  assert_int_equal(calls, 1);
  assert_int_equal(f->bytes_held, 0);
  reopen(f, &options);
  assert_string_equal(rows_for(f, "SELECT x FROM t"), "1;2;");
}

static void count_call(void* context) {
  (void)context;
  ++calls;
}

static void the_last_handle_disposes_of_the_context(void** state) {
  Fixture* f = *state;
  freshet_options options = disk_options(f, "db");
  options.dispose = count_call;
  calls = 0;
  reopen(f, &options);
  query(f, "SELECT 1");

  freshet_db* second = NULL;
  assert_int_equal(freshet_open(&options, &second, NULL), FRESHET_BUSY);
  freshet_result* last = f->result;
  f->result = NULL;
  close_all(f);
  assert_int_equal(calls, 0);
  freshet_result_close(last);
  assert_int_equal(calls, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(from_a_wake_up),
      CASE(from_the_clock),
      CASE(from_the_reader_of_an_import),
      CASE(what_a_callback_closes_lasts_until_the_call_ends),
      CASE(the_last_handle_disposes_of_the_context),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
