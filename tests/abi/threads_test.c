/* Interruption, and many connections at once. Only the main thread asserts, as cmocka requires. */
#include "support.h"

#include <sched.h>
#include <time.h>

#define ENDLESS "generate_series(1, 9000000000000000000) AS g(i)"
/* Each pair, new or late, adds up to zero in the table and in the view. */
#define SMALL_PAIRS                                                           \
  "INSERT INTO ticks VALUES ('2026-01-02', 'a', 1), ('2026-01-02', 'b', -1);" \
  "INSERT INTO ticks VALUES ('2026-01-01', 'a', 7), ('2026-01-01', 'b', -7);" \
  "UPDATE ticks SET qty = -qty WHERE abs(qty) = 7"
#define LARGE_PAIRS                                                                            \
  "INSERT INTO ticks SELECT '2026-01-02'::TIMESTAMP, CASE i % 2 WHEN 0 THEN 'a' ELSE 'b' END," \
  " i / 2 * (1 - i % 2 * 2) FROM generate_series(2, 4001) AS g(i);"                            \
  "INSERT INTO ticks VALUES ('2026-01-01', 'a', 7), ('2026-01-01', 'b', -7)"
/* Any other sum fails to convert. */
#define REQUIRE_BALANCE                                                            \
  "SELECT (CASE WHEN sum(total) <> 0 THEN 'torn' END)::INT, max(sym) FROM totals;" \
  "SELECT (CASE WHEN sum(qty) <> 0 THEN 'torn' END)::INT FROM ticks"

enum { kThreads = 3 };

/* A thread that repeats a script on a connection of its own, up to the first error. */
typedef struct Worker {
  pthread_t thread;
  pthread_mutex_t lock; /* guards `done` */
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

static void read_beside_a_writer(Fixture* f, const char* writes, int write_count, int read_count) {
  Worker writer;
  Worker readers[kThreads];
  start(f, &writer, writes, write_count);
  for (int i = 0; i < kThreads; ++i) start(f, &readers[i], REQUIRE_BALANCE, read_count);
  freshet_status status = finish(&writer);
  for (int i = 0; i < kThreads; ++i) {
    const freshet_status reader = finish(&readers[i]);
    if (status == FRESHET_OK) status = reader;
  }
  ASSERT_OK(status);
  assert_string_equal(rows_for(f, "CHECK VIEW totals"), "totals,true,0;");
}

static void readers_see_only_whole_commits(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  read_beside_a_writer(f, SMALL_PAIRS, 200, 500);
}

/* With the real clock, a ticking thread, and a checkpoint every few commits. */
static freshet_options busy_disk_options(Fixture* f) {
  freshet_options options = disk_options(f, "db");
  options.flags = FRESHET_OPEN_BACKGROUND_TICK;
  options.sync = FRESHET_SYNC_INTERVAL;
  options.sync_interval_ms = 5;
  options.checkpoint_bytes = 256 << 10;
  return options;
}

static void readers_see_only_whole_commits_on_disk_in_little_memory(void** state) {
  Fixture* f = *state;
  freshet_options options = busy_disk_options(f);
  options.memory_limit = 8 << 20;
  reopen(f, &options);
  create_ticks(f);
  /* 400,000 rows of the table and of the view take more than twice the limit. */
  read_beside_a_writer(f, LARGE_PAIRS, 100, 30);
  reopen(f, &options);
  assert_string_equal(rows_for(f, "SELECT count(*), sum(total) FROM totals"), "400200,0;");
}

static void writers_share_syncs_across_checkpoints(void** state) {
  Fixture* f = *state;
  freshet_options options = busy_disk_options(f);
  options.sync = FRESHET_SYNC_SHARED;
  options.checkpoint_bytes = 4 << 10;
  reopen(f, &options);
  create_ticks(f);
  Worker writers[kThreads];
  for (int i = 0; i < kThreads; ++i) start(f, &writers[i], "INSERT INTO ticks VALUES (now(), 'a', 1)", 100);
  int failures = 0;
  for (int i = 0; i < kThreads; ++i) failures += finish(&writers[i]) != FRESHET_OK;
  assert_int_equal(failures, 0);
  reopen(f, &options);
  assert_string_equal(rows_for(f, "SELECT count(*) FROM totals"), "300;");
}

static void a_backup_beside_a_writer_holds_whole_commits(void** state) {
  Fixture* f = *state;
  const freshet_options options = busy_disk_options(f);
  reopen(f, &options);
  create_ticks(f);
  execute(f, LARGE_PAIRS);
  Worker writer;
  start(f, &writer, LARGE_PAIRS, 30);
  static const char* const names[] = {"copy1", "copy2", "copy3", "copy4"};
  enum { kCopies = sizeof names / sizeof *names };
  freshet_status status = FRESHET_OK;
  for (int i = 0; i < kCopies && status == FRESHET_OK; ++i) {
    status = freshet_backup(f->db, scratch_path(f, names[i]), NULL, NULL);
    if (status == FRESHET_OK) status = freshet_check(f->db, NULL);
  }
  ASSERT_OK(finish(&writer));
  ASSERT_OK(status);
  for (int i = 0; i < kCopies; ++i) {
    const freshet_options copy = disk_options(f, names[i]);
    reopen(f, &copy);
    ASSERT_OK(freshet_check(f->db, NULL));
    execute(f, REQUIRE_BALANCE);
    assert_string_equal(rows_for(f, "SELECT count(*) > 0, count(*) % 4002 IN (0, 4000) FROM totals"),
                        "true,true;");
  }
}

static void a_thread_of_the_library_flushes_views(void** state) {
  Fixture* f = *state;
  freshet_options options = disk_options(f, "db");
  options.flags |= FRESHET_OPEN_BACKGROUND_TICK;
  reopen(f, &options);
  create_ticks(f);
  add_ticks(f, 1, 3);
  const char* const lag = "SELECT lag_seqtxn FROM live_views()";
  assert_string_equal(rows_for(f, lag), "1;");
  execute(f, "SET clock = '2026-01-02'");
  /* Only a test that is going to fail waits for the whole minute. */
  const struct timespec pause = {.tv_nsec = 10000000};
  for (int i = 0; i < 6000 && strcmp(rows_for(f, lag), "0;") != 0; ++i) nanosleep(&pause, NULL);
  assert_string_equal(rows_for(f, lag), "0;");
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

/* Money moves between two tables, which a reader's transaction finds in balance whenever it looks. */
static void transactions_take_turns_and_are_seen_whole(void** state) {
  Fixture* f = *state;
  const freshet_options options = busy_disk_options(f);
  reopen(f, &options);
  execute(f,
          "CREATE TABLE a (name SYMBOL PRIMARY KEY, n BIGINT); CREATE TABLE b (id INT PRIMARY KEY, n BIGINT);"
          "INSERT INTO a VALUES ('sum', 0); INSERT INTO b SELECT i, 0 FROM generate_series(1, 500) AS g(i)");
  const char* const transfer =
      "SET busy_timeout = 600000;"
      "BEGIN; INSERT INTO a VALUES ('lost', 1), (random()::TEXT, 1); ROLLBACK;"
      "BEGIN; UPDATE a SET n = n - 1 WHERE name = 'sum'; DELETE FROM b WHERE id = 8; INSERT INTO b VALUES "
      "(8, 0);"
      "INSERT INTO b VALUES (7, 1) ON CONFLICT (id) DO UPDATE SET n = n + excluded.n; COMMIT;"
      "INSERT OR REPLACE INTO b VALUES (9, 0)";
  const char* const audit =
      "BEGIN READ ONLY; SELECT count(*) FROM a;"
      "SELECT (CASE WHEN (SELECT sum(n) FROM a) + (SELECT n FROM b WHERE id = 7) = 0 THEN '0' ELSE 'torn' "
      "END)::INT;"
      "COMMIT; SELECT (CASE WHEN count(*) <> 1 THEN 'torn' END)::INT FROM b WHERE id = 8";
  Worker workers[2 * kThreads];
  for (int i = 0; i < 2 * kThreads; ++i) start(f, &workers[i], i % 2 == 0 ? transfer : audit, 100);
  int failures = 0;
  for (int i = 0; i < 2 * kThreads; ++i) failures += finish(&workers[i]) != FRESHET_OK;
  assert_int_equal(failures, 0);
  reopen(f, &options);
  assert_string_equal(rows_for(f, "SELECT * FROM a"), "sum,-300;");
  assert_string_equal(rows_for(f, "SELECT count(*), sum(n) FROM b"), "500,300;");
}

static void an_interrupt_ends_the_wait_for_a_transaction(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT); BEGIN IMMEDIATE");
  Worker worker;
  start(f, &worker, "SET busy_timeout = 600000; INSERT INTO t VALUES (1)", 1);
  assert_int_equal(interrupt(&worker), FRESHET_INTERRUPTED);
}

/* A thread that adds up the first column of a subscription by weight, until that is `goal`. */
typedef struct Follower {
  pthread_t thread;
  freshet_subscription* subscription;
  int64_t goal;
  int64_t sum;
  int resets;
  freshet_status status;
} Follower;

static void* follow(void* argument) {
  Follower* follower = argument;
  while (follower->sum != follower->goal) {
    freshet_result* event = NULL;
    follower->status = freshet_poll(follower->subscription, -1, &event, NULL);
    if (follower->status != FRESHET_OK) break;
    if (freshet_result_event(event) == FRESHET_EVENT_SNAPSHOT) follower->sum = 0;
    if (freshet_result_event(event) == FRESHET_EVENT_RESET) ++follower->resets;
    while (freshet_result_next(event, NULL) == FRESHET_ROW)
      follower->sum += freshet_result_int64(event, 1) * freshet_result_int64(event, 2);
    freshet_result_close(event);
  }
  freshet_subscription_close(follower->subscription);
  return NULL;
}

static Follower follower_of(Fixture* f, const char* sql, uint64_t queue_bytes, int64_t goal) {
  Follower follower = {.goal = goal};
  const freshet_subscribe_options options = {.size = sizeof options, .queue_bytes = queue_bytes};
  prepare(f, sql);
  ASSERT_OK(freshet_subscribe(f->statement, &options, &follower.subscription, NULL));
  return follower;
}

static void subscribers_follow_a_writer_and_never_hold_it_up(void** state) {
  enum { kRounds = 300, kGoal = 2 * kRounds, kFollowers = 5 };
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT, k SYMBOL); CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS s FROM t");
  Follower slow = follower_of(f, "SUBSCRIBE TO t", 2048, kGoal);
  Worker writer;
  start(f, &writer, "INSERT INTO t SELECT 1, 'k' || count(*)::TEXT FROM t; UPDATE t SET n = 2 WHERE n = 1",
        kRounds);
  Follower followers[kFollowers] = {
      follower_of(f, "SUBSCRIBE TO t", 0, kGoal),
      follower_of(f, "SUBSCRIBE TO t", 1, kGoal),
      follower_of(f, "SUBSCRIBE TO v", 0, kGoal),
      follower_of(f, "SELECT sum(n), k FROM t GROUP BY k EMIT CHANGES", 0, kGoal),
      follower_of(f, "SELECT s + 0 FROM v EMIT CHANGES", 1, kGoal),
  };
  for (int i = 0; i < kFollowers; ++i)
    assert_int_equal(pthread_create(&followers[i].thread, NULL, follow, &followers[i]), 0);
  while (!is_done(&writer)) execute(f, "SELECT * FROM freshet_views; SELECT max(k) FROM t");
  ASSERT_OK(finish(&writer));
  for (int i = 0; i < kFollowers; ++i) {
    pthread_join(followers[i].thread, NULL);
    ASSERT_OK(followers[i].status);
  }
  assert_int_equal(followers[0].resets + followers[2].resets + followers[3].resets, 0);
  follow(&slow);
  ASSERT_OK(slow.status);
  assert_int_equal(slow.resets, 1);
}

static void an_interrupt_or_a_drop_ends_a_waiting_poll(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  Follower interrupted = follower_of(f, "SUBSCRIBE TO t", 0, 1);
  Follower dropped = follower_of(f, "SELECT -n FROM t EMIT CHANGES", 0, 1);
  assert_int_equal(pthread_create(&interrupted.thread, NULL, follow, &interrupted), 0);
  assert_int_equal(pthread_create(&dropped.thread, NULL, follow, &dropped), 0);
  freshet_subscription_interrupt(interrupted.subscription);
  pthread_join(interrupted.thread, NULL);
  assert_int_equal(interrupted.status, FRESHET_INTERRUPTED);
  execute(f, "DROP TABLE t");
  pthread_join(dropped.thread, NULL);
  assert_int_equal(dropped.status, FRESHET_NOT_FOUND);
}

static void a_lasting_interrupt_stops_later_statements_until_it_is_cleared(void** state) {
  Fixture* f = *state;
  freshet_interrupt_all(f->connection);
  for (int i = 0; i < 2; ++i)
    assert_int_equal(try_execute(f, "SELECT max(i) FROM " ENDLESS), FRESHET_INTERRUPTED);
  freshet_clear_interrupt(f->connection);
  assert_string_equal(rows_for(f, "SELECT count(*) FROM generate_series(1, 50000)"), "50000;");
}

static void a_cleared_interrupt_spares_an_open_result(void** state) {
  Fixture* f = *state;
  query(f, "SELECT count(*) FROM generate_series(1, 50000)");
  freshet_interrupt(f->connection);
  freshet_clear_interrupt(f->connection);
  assert_string_equal(rows_of(f, f->result), "50000;");
}

static void an_old_interrupt_spares_a_flush(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT); SET busy_timeout = 1");
  freshet_connection* other = NULL;
  ASSERT_OK(freshet_connect(f->db, &other, NULL));
  ASSERT_OK(freshet_execute(other, "BEGIN IMMEDIATE", FRESHET_TERMINATED, NULL));
  open_appender(f, "t");
  freshet_append_int64(f->appender, 1);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  freshet_interrupt(f->connection);
  assert_int_equal(freshet_appender_flush(f->appender, NULL), FRESHET_BUSY);
  freshet_disconnect(other);
}

static int64_t interrupting_clock(void* context) {
  freshet_interrupt(((Fixture*)context)->connection);
  return NEW_YEAR;
}

static void an_interrupt_ends_a_script_of_short_statements(void** state) {
  Fixture* f = *state;
  const freshet_options options = {.size = sizeof options, .context = f, .clock = interrupting_clock};
  reopen(f, &options);
  assert_int_equal(try_execute(f, "BEGIN; ROLLBACK"), FRESHET_INTERRUPTED);
  assert_true(freshet_in_transaction(f->connection));
}

/* A database that the ticking thread is to close. */
typedef struct Handover {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  freshet_db* db;
  int is_disposed;
} Handover;

static int64_t closing_clock(void* context) {
  Handover* handover = context;
  pthread_mutex_lock(&handover->lock);
  freshet_close(handover->db);
  handover->db = NULL;
  pthread_mutex_unlock(&handover->lock);
  return NEW_YEAR;
}

static void note_disposal(void* context) {
  Handover* handover = context;
  pthread_mutex_lock(&handover->lock);
  handover->is_disposed = 1;
  pthread_cond_signal(&handover->changed);
  pthread_mutex_unlock(&handover->lock);
}

static void the_ticking_thread_may_close_the_last_handle(void** state) {
  Fixture* f = *state;
  static Handover handover = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0};
  const freshet_options options = {.size = sizeof options,
                                   .flags = FRESHET_OPEN_BACKGROUND_TICK,
                                   .path = scratch_path(f, "db"),
                                   .context = &handover,
                                   .clock = closing_clock,
                                   .dispose = note_disposal};
  freshet_db* db = NULL;
  ASSERT_OK(freshet_open(&options, &db, NULL));
  pthread_mutex_lock(&handover.lock);
  handover.db = db;
  while (!handover.is_disposed) pthread_cond_wait(&handover.changed, &handover.lock);
  pthread_mutex_unlock(&handover.lock);
  const freshet_options again = disk_options(f, "db");
  reopen(f, &again);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(another_thread_interrupts_a_query),
      CASE(an_interrupted_write_changes_nothing),
      CASE(an_interrupt_ends_a_result_that_is_being_read),
      CASE(an_interrupt_spares_later_statements),
      CASE(a_running_query_does_not_block_a_writer),
      CASE(readers_see_only_whole_commits),
      CASE(readers_see_only_whole_commits_on_disk_in_little_memory),
      CASE(writers_share_syncs_across_checkpoints),
      CASE(a_backup_beside_a_writer_holds_whole_commits),
      CASE(a_thread_of_the_library_flushes_views),
      CASE(writers_take_turns),
      CASE(transactions_take_turns_and_are_seen_whole),
      CASE(an_interrupt_ends_the_wait_for_a_transaction),
      CASE(subscribers_follow_a_writer_and_never_hold_it_up),
      CASE(an_interrupt_or_a_drop_ends_a_waiting_poll),
      CASE(a_lasting_interrupt_stops_later_statements_until_it_is_cleared),
      CASE(a_cleared_interrupt_spares_an_open_result),
      CASE(an_old_interrupt_spares_a_flush),
      CASE(an_interrupt_ends_a_script_of_short_statements),
      CASE(the_ticking_thread_may_close_the_last_handle),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
