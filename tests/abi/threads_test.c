/* Interruption, and many connections at once. Only the main thread asserts, as cmocka requires. */
#include "support.h"

#include <sched.h>

#define ENDLESS "generate_series(1, 9000000000000000000) AS g(i)"
enum { kThreads = 3 };

/* A thread that repeats a script on a connection of its own, up to the first error. */
typedef struct Worker {
  pthread_t thread;
  pthread_mutex_t lock; /* guards freshet_done` */
  int done;
  freshet_connection* connection;
  const char* sql;
  int repeats;
  freshet_status status;
} Worker;

static void* work(void* argument) {
  Worker* worker = argument;
  for (int i = 0; i < worker->repeats && worker->status == FRESHET_OK; ++i) {
    worker->status = freshet_execute(worker->connection, worker->sql, FRESHET_TERMINATED, NULL);
  }
  pthread_mutex_lock(&worker->lock);
  worker->done = 1;
  pthread_mutex_unlock(&worker->lock);
  return NULL;
}

static void start(Fixture* f, Worker* worker, const char* sql, int repeats) {
  *worker = (Worker){.sql = sql, .repeats = repeats};
  pthread_mutex_init(&worker->lock, NULL);
  ASSERT_OK(freshet_connect(f->db, &worker->connection, NULL));
  assert_int_equal(pthread_create(&worker->thread, NULL, work, worker), 0);
}

static int is_done(Worker* worker) {
  pthread_mutex_lock(&worker->lock);
  const int done = worker->done;
  pthread_mutex_unlock(&worker->lock);
  return done;
}

static freshet_status finish(Worker* worker) {
  pthread_join(worker->thread, NULL);
  pthread_mutex_destroy(&worker->lock);
  freshet_disconnect(worker->connection);
  return worker->status;
}

/* An interrupt before the statement starts has no effect, so this keeps trying. */
static freshet_status interrupt(Worker* worker) {
  while (!is_done(worker)) {
    freshet_interrupt(worker->connection);
    sched_yield();
  }
  return finish(worker);
}

static void another_thread_interrupts_a_query(void** state) {
  Fixture* f = *state;
  Worker worker;
  start(f, &worker, "SELECT max(i) FROM " ENDLESS, 1);
  assert_int_equal(interrupt(&worker), FRESHET_INTERRUPTED);
}

static void an_interrupted_write_changes_nothing(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  Worker worker;
  start(f, &worker, "INSERT INTO ticks SELECT now(), 'a', i FROM " ENDLESS " WHERE i < 10", 1);
  assert_int_equal(interrupt(&worker), FRESHET_INTERRUPTED);
  execute(f, "INSERT INTO ticks VALUES (now(), 'a', 5)");
  assert_string_equal(rows_for(f, "SELECT total FROM totals"), "5;");
}

static void an_interrupt_ends_a_result_that_is_being_read(void** state) {
  Fixture* f = *state;
  query(f, "SELECT i FROM " ENDLESS);
  ASSERT_ROW(f->result);
  freshet_interrupt(f->connection);
  freshet_status status = FRESHET_ROW;
  for (int i = 0; i < 1000000 && status == FRESHET_ROW; ++i) status = freshet_result_next(f->result, NULL);
  assert_int_equal(status, FRESHET_INTERRUPTED);
}

static void an_interrupt_spares_later_statements(void** state) {
  Fixture* f = *state;
  freshet_interrupt(f->connection);
  assert_string_equal(rows_for(f, "SELECT count(*) FROM generate_series(1, 50000)"), "50000;");
}

static void a_running_query_does_not_block_a_writer(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  Worker reader;
  start(f, &reader, "SELECT max(i) FROM " ENDLESS, 1);
  for (int i = 0; i < 200; ++i) execute(f, "INSERT INTO ticks VALUES (now(), 'a', 1)");
  assert_int_equal(interrupt(&reader), FRESHET_INTERRUPTED);
  assert_string_equal(rows_for(f, "SELECT count(*) FROM totals"), "200;");
}

static void readers_see_only_whole_commits(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  Worker writer;
  Worker readers[kThreads];
  /* Each pair, new or late, adds up to zero in the table and in the view. */
  start(f, &writer,
        "INSERT INTO ticks VALUES ('2026-01-02', 'a', 1), ('2026-01-02', 'b', -1);"
        "INSERT INTO ticks VALUES ('2026-01-01', 'a', 7), ('2026-01-01', 'b', -7);"
        "UPDATE ticks SET qty = -qty WHERE abs(qty) = 7",
        200);
  for (int i = 0; i < kThreads; ++i) {
    /* Any other sum fails to convert. */
    start(f, &readers[i],
          "SELECT (CASE WHEN sum(total) <> 0 THEN 'torn' END)::INT, max(sym) FROM totals;"
          "SELECT (CASE WHEN sum(qty) <> 0 THEN 'torn' END)::INT FROM ticks",
          500);
  }
  int failures = finish(&writer) != FRESHET_OK;
  for (int i = 0; i < kThreads; ++i) failures += finish(&readers[i]) != FRESHET_OK;
  assert_int_equal(failures, 0);
  assert_string_equal(rows_for(f, "CHECK VIEW totals"), "totals,true,0;");
}

static void writers_take_turns(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (0)");
  Worker writers[kThreads];
  for (int i = 0; i < kThreads; ++i) start(f, &writers[i], "UPDATE t SET n = n + 1", 300);
  int failures = 0;
  for (int i = 0; i < kThreads; ++i) failures += finish(&writers[i]) != FRESHET_OK;
  assert_int_equal(failures, 0);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "900;");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(another_thread_interrupts_a_query),
      CASE(an_interrupted_write_changes_nothing),
      CASE(an_interrupt_ends_a_result_that_is_being_read),
      CASE(an_interrupt_spares_later_statements),
      CASE(a_running_query_does_not_block_a_writer),
      CASE(readers_see_only_whole_commits),
      CASE(writers_take_turns),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
