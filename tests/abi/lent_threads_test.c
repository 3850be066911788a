/* Lent threads: a script gives the same with them as without, and only large work is handed out. */
#include "support.h"

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { kLentThreads = 4, kMostSteps = 64 };

/* ---- Executors ---- */

typedef void (*Task)(void* state, size_t index);

typedef struct Lender {
  Fixture* fixture;
  freshet_executor executor;
  void (*run)(size_t count, Task task, void* state);
  /* If set, they come before and after each job. */
  void (*before)(struct Lender* lender);
  void (*after)(struct Lender* lender);
  size_t tasks;
} Lender;

static void run_in_reverse(size_t count, Task task, void* state) {
  while (count > 0) task(state, --count);
}

typedef struct Share {
  pthread_t thread;
  size_t first;
  size_t count;
  Task task;
  void* state;
} Share;

static void* run_share(void* argument) {
  const Share* share = argument;
  for (size_t i = share->first; i < share->count; i += kLentThreads) share->task(share->state, i);
  return NULL;
}

/* Nothing orders these threads, so ThreadSanitizer sees a race even between tasks that did not overlap. */
static void run_on_new_threads(size_t count, Task task, void* state) {
  Share shares[kLentThreads];
  for (size_t i = 0; i < kLentThreads; ++i) {
    shares[i] = (Share){.first = i, .count = count, .task = task, .state = state};
    assert_int_equal(pthread_create(&shares[i].thread, NULL, run_share, &shares[i]), 0);
  }
  for (size_t i = 0; i < kLentThreads; ++i) pthread_join(shares[i].thread, NULL);
}

static void lend(void* context, size_t count, Task task, void* state) {
  Lender* lender = context;
  lender->tasks += count;
  if (lender->before != NULL) lender->before(lender);
  lender->run(count, task, state);
  if (lender->after != NULL) lender->after(lender);
}

static freshet_options with_lender(freshet_options options, Lender* lender) {
  lender->executor = (freshet_executor){.size = sizeof lender->executor, .context = lender, .run = lend};
  options.threads = kLentThreads;
  options.executor = &lender->executor;
  return options;
}

/* ---- Scripts ---- */

/* Whether a step must hand tasks out. */
typedef enum Sharing { kEither, kShared, kAlone } Sharing;

typedef struct Step {
  Sharing sharing;
  freshet_status status;
  /* One statement, or one of the commands below. */
  const char* sql;
} Step;

static const char kReopen[] = "(reopen)";
/* Until nothing is due. */
static const char kTick[] = "(tick)";

typedef struct Script {
  const Step* steps;
  size_t count;
  uint64_t memory_limit;
  /* If set, each run is on a copy of this directory. */
  const char* directory;
} Script;

static uint64_t mix(uint64_t digest, const char* text) {
  for (; *text != '\0'; ++text) digest = (digest ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
  return (digest << 1U) | (digest >> 63U);
}

/* The digest covers the rows in their order, how many were read, and any error. */
static freshet_status run_statement(Fixture* f, const char* sql, uint64_t* digest) {
  prepare(f, sql);
  freshet_result* result = NULL;
  freshet_status status = freshet_run(f->statement, &result, new_error(f));
  while (status == FRESHET_OK || status == FRESHET_ROW) {
    status = freshet_result_next(result, new_error(f));
    for (size_t i = 0; status == FRESHET_ROW && i < freshet_result_column_count(result); ++i)
      *digest =
          mix(*digest, freshet_result_is_null(result, i) ? "NULL" : freshet_result_text(result, i, NULL));
  }
  *digest += freshet_result_rows_read(result);
  freshet_result_close(result);
  if (status == FRESHET_DONE) return FRESHET_OK;
  *digest = mix(*digest, freshet_error_message(f->error));
  return status;
}

static freshet_status tick_until_idle(Fixture* f) {
  for (int64_t due = NEW_YEAR; due <= NEW_YEAR;) {
    const freshet_status status = freshet_tick(f->db, 70000, &due, new_error(f));
    if (status != FRESHET_OK) return status;
  }
  return FRESHET_OK;
}

static void copy_directory(Fixture* f, const char* from, const char* to) {
  char command[1024];
  snprintf(command, sizeof command, "cd '%s' && rm -rf %s && cp -R %s %s", f->folder, to, from, to);
  assert_int_equal(system(command), 0);
}

/* The fixture's allocator is left out, as its lock would order the threads. */
static freshet_options options_for(Fixture* f, const Script* script) {
  freshet_options options = {.size = sizeof options,
                             .flags = FRESHET_OPEN_MANUAL_CLOCK,
                             .memory_limit = script->memory_limit,
                             .now = NEW_YEAR,
                             .sync = FRESHET_SYNC_OFF};
  if (script->directory != NULL) {
    copy_directory(f, script->directory, "copy");
    options.path = scratch_path(f, "copy");
  }
  return options;
}

/* Without a lender it fills in the digests, and with one it checks them. */
static void play(Fixture* f, const Script* script, Lender* lender, uint64_t* digests) {
  close_all(f);
  const freshet_options plain = options_for(f, script);
  const freshet_options options = lender != NULL ? with_lender(plain, lender) : plain;
  for (size_t i = 0; i < script->count; ++i) {
    const Step* step = &script->steps[i];
    uint64_t digest = 1;
    if (lender != NULL) lender->tasks = 0;
    if (i == 0 || step->sql == kReopen) reopen(f, &options);
    freshet_status status = step->sql == kTick ? tick_until_idle(f) : FRESHET_OK;
    if (step->sql != kTick && step->sql != kReopen) status = run_statement(f, step->sql, &digest);
    if (status != step->status)
      fail_msg("status %d for %s: %s", (int)status, step->sql, freshet_error_message(f->error));
    if (lender == NULL) {
      digests[i] = digest;
    } else if (digest != digests[i]) {
      fail_msg("another result for %s", step->sql);
    } else if (step->sharing != kEither && (lender->tasks != 0) != (step->sharing == kShared)) {
      fail_msg("%zu tasks for step %zu: %s", lender->tasks, i, step->sql);
    }
  }
}

/* Leaves the last database open, so its lender must last. */
static void compare(Fixture* f, const Script* script) {
  assert_true(script->count <= kMostSteps);
  uint64_t digests[kMostSteps];
  play(f, script, NULL, digests);
  static Lender lender;
  lender = (Lender){.run = run_in_reverse};
  play(f, script, &lender, digests);
  lender = (Lender){.run = run_on_new_threads};
  play(f, script, &lender, digests);
}

static void store(Fixture* f, const char* directory, const char* sql) {
  const freshet_options options = disk_options(f, directory);
  reopen(f, &options);
  execute(f, sql);
  close_all(f);
}

/* ---- Queries ---- */

/* Many rows share a time. Keys appear all the way through, and a sum of `x` depends on its order unless it is
 * exact. */
#define READINGS \
  "CREATE TABLE t (ts TIMESTAMP, sym SYMBOL, i BIGINT, x DOUBLE) TIMESTAMP(ts) PARTITION BY DAY"
#define ADD_READINGS(first, last)                                                                           \
  "INSERT INTO t SELECT CAST(1767225600000000 + i / 40000 * 1000000 AS TIMESTAMP), i * 7 % (3 + i / 9000)," \
  " i, CASE WHEN i % 11 > 0 THEN (i % 1009 - 500) * power(1e7, i % 5 - 2) END"                              \
  " FROM generate_series(" #first ", " #last ") AS g(i)"
#define ALL_READINGS READINGS ";" ADD_READINGS(1, 100000)
#define SOME " FROM t WHERE i % 31 = 0 "

static const Step kQueries[] = {
    {kShared, 0, "SELECT sym, count(*), sum(x), min(i), last(i) FROM t GROUP BY sym"},
    {kShared, 0, "SELECT i % 3001, sym, avg(x), first(x), max(x)" SOME "GROUP BY 1, 2"},
    {kShared, 0, "SELECT stddev(x), corr(x, i), bit_xor(i), bool_and(x < 0), sum(i::DECIMAL(30, 2))" SOME},
    {kShared, 0, "SELECT arg_min(i, sym), arg_max(i, ts), any_value(x), string_agg(sym), max(i::TEXT)" SOME},
    {kShared, 0, "SELECT median(x), mode(sym), quantileExact(0.9)(i), uniqExact(x), topK(3)(sym)" SOME},
    {kShared, 0, "SELECT approx_quantile(x, 0.3), uniq(i), percentile_agg(i), stats_agg(x)" SOME},
    {kShared, 0, "SELECT sumState(x), uniqState(i), groupArray(5)(i) FILTER (WHERE i > 70000)" SOME},
    {kShared, 0, "SELECT DISTINCT CASE WHEN i < 50000 THEN -0.0::DOUBLE ELSE 0.0::DOUBLE END" SOME},
    {kShared, 0, "SELECT count(*), max(x) FROM t WHERE i % 2 = 2"},
    {kShared, 0, "SELECT min(i), max(i) FROM t WHERE ts < '2026-01-01T00:00:02' AND i % 31 = 0"},
    /* The lanes only filter for these. */
    {kShared, 0, "SELECT i, x * 2, sym || '!', now()" SOME},
    {kShared, 0, "SELECT sym, count(DISTINCT x)" SOME "GROUP BY sym"},
    {kShared, 0, "SELECT floor(random() * 4), sum(i)" SOME "GROUP BY 1"},
    {kShared, 0, "SELECT i, row_number() OVER (PARTITION BY sym ORDER BY x)" SOME "ORDER BY sym LIMIT 999"},
    {kShared, 0, "SELECT i FROM t WHERE i % 40000 = 0 LIMIT 1"},
    {kShared, 0,
     "SELECT i, n FROM (SELECT *" SOME ") JOIN (SELECT sym, max(i) AS n" SOME "GROUP BY 1) USING (sym)"},
    {kShared, 0, "CREATE TABLE u AS SELECT sym, i" SOME},
    {kShared, 0, "INSERT INTO u SELECT 100000 - i, i" SOME},
    {kAlone, 0, "SELECT * FROM u"},
    /* The first bad row decides, after the same good ones, unless the query never reaches it. */
    {kShared, FRESHET_DATA, "SELECT max(CASE WHEN i > 60000 THEN 'x' || i END::INT)" SOME},
    {kShared, FRESHET_DATA, "SELECT i, CASE WHEN i > 60000 THEN 'x' || i END::INT" SOME},
    {kShared, 0, "SELECT i, CASE WHEN i > 60000 THEN 'x' || i END::INT" SOME "LIMIT 1000"},
    {kShared, FRESHET_OVERFLOW, "SELECT sum(i * 90000000000000)" SOME},
    {kAlone, 0, "SELECT i" SOME "LIMIT 5"},
    {kAlone, 0, "SELECT sum(x) FROM t WHERE ts = '2026-01-01T00:00:02'"},
    {kAlone, 0, "SELECT i FROM t ORDER BY ts DESC LIMIT 3"},
    {kAlone, 0, "EXPLAIN ANALYZE SELECT count(*)" SOME},
};

static void queries_give_the_same_rows_in_the_same_order(void** state) {
  Fixture* f = *state;
  store(f, "readings", ALL_READINGS);
  compare(f, &(Script){kQueries, COUNT_OF(kQueries), .directory = "readings"});
  assert_string_equal(rows_for(f, "SELECT count(*), sum(i), first(i), last(i) FROM t"),
                      "100000,5000050000,1,100000;");
}

/* Its groups spill, and so come in order of their keys. */
#define SPILLING "SELECT -i, count(*)" SOME "GROUP BY 1, repeat('x', 2000) || i LIMIT 2"

static const Step kLimitedSteps[] = {
    {kShared, 0, "SELECT sym, sum(x)" SOME "GROUP BY sym"},
    {kShared, 0, SPILLING},
    {kAlone, 0, "SELECT i" SOME},
    {kAlone, 0, "CREATE TABLE u (i BIGINT)"},
    {kAlone, 0,
     "CREATE MATERIALIZED VIEW wide AS SELECT repeat('x', 4000) || i AS k, count(*) FROM u GROUP BY 1"},
    {kAlone, 0, "CREATE MATERIALIZED VIEW total AS SELECT sum(i) FROM u"},
    {kAlone, 0, "INSERT INTO u SELECT i FROM generate_series(1, 5000) AS g(i)"},
    {kAlone, 0, "SELECT name, status, error FROM freshet_views"},
};

static void the_memory_limit_has_the_same_effects(void** state) {
  Fixture* f = *state;
  store(f, "readings", ALL_READINGS);
  compare(f, &(Script){kLimitedSteps, COUNT_OF(kLimitedSteps), 24 << 20, "readings"});
  assert_string_equal(rows_for(f, "SELECT name, status FROM freshet_views ORDER BY 1"),
                      "total,active;wide,error;");
  assert_string_equal(rows_for(f, SPILLING), "-99975,1;-99944,1;");
}

#define NUMBERS "CREATE TABLE t AS SELECT i FROM generate_series(1, 70000) AS g(i)"

static void interrupt(Lender* lender) { freshet_interrupt(lender->fixture->connection); }
static void refuse_memory(Lender* lender) { lender->fixture->refuses_memory = 1; }
static void give_memory(Lender* lender) { lender->fixture->refuses_memory = 0; }

static void open_numbers(Fixture* f, Lender* lender) {
  const freshet_options options = with_lender(usual_options(f), lender);
  reopen(f, &options);
  execute(f, NUMBERS);
}

static void an_interrupt_stops_the_lanes(void** state) {
  Fixture* f = *state;
  Lender lender = {f, .run = run_on_new_threads, .before = interrupt};
  open_numbers(f, &lender);
  assert_int_equal(try_execute(f, "SELECT sum(i) FROM t"), FRESHET_INTERRUPTED);
  assert_int_equal(try_execute(f, "SELECT i FROM t WHERE i % 2 = 2"), FRESHET_INTERRUPTED);
  lender.before = NULL;
  assert_string_equal(rows_for(f, "SELECT sum(i) FROM t"), "2450035000;");
}

static void a_query_survives_lanes_that_get_no_memory(void** state) {
  Fixture* f = *state;
  Lender lender = {f, .run = run_on_new_threads, .before = refuse_memory, .after = give_memory};
  open_numbers(f, &lender);
  assert_string_equal(rows_for(f, "SELECT sum(i) FROM t"), "2450035000;");
  assert_int_equal(lender.tasks, 2);
  assert_string_equal(rows_for(f, "SELECT i FROM t WHERE i % 30000 = 0"), "30000;60000;");
  assert_true(lender.tasks > 2);
}

static void a_prepared_query_runs_again_and_gives_way(void** state) {
  Fixture* f = *state;
  Lender lender = {f, .run = run_on_new_threads};
  open_numbers(f, &lender);
  prepare(f, "SELECT count(*) FROM t WHERE i % $1 = 0");
  for (int step = 1; step <= 2; ++step) {
    ASSERT_OK(freshet_bind_int64(f->statement, 1, step));
    run(f);
    assert_string_equal(rows_of(f, f->result), step == 1 ? "70000;" : "35000;");
    assert_int_equal(lender.tasks, 2 * step);
  }
  run(f);
  freshet_result_limit_work(f->result, 1);
  int pauses = 0;
  while (freshet_result_next(f->result, NULL) == FRESHET_AGAIN) ++pauses;
  assert_true(pauses >= 70000 / 8192);
  assert_string_equal(freshet_result_text(f->result, 0, NULL), "35000");
}

/* ---- Views ---- */

#define VIEW "CREATE MATERIALIZED VIEW "
#define LIVE_VIEW(name) "CREATE LIVE VIEW " name " FLUSH EVERY 1s START FROM BEGINNING AS SELECT ts, sym, "

static const Step kWaves[] = {
    {kEither, 0, READINGS},
    {kEither, 0, VIEW "sums AS SELECT sym, sum(x) AS x, max(i) AS i FROM t GROUP BY sym"},
    {kEither, 0,
     LIVE_VIEW("moving") "i, avg(x) OVER (PARTITION BY sym ORDER BY ts ROWS 3 PRECEDING) AS x FROM t"},
    {kEither, 0,
     LIVE_VIEW("lagged") "lag(i) OVER (PARTITION BY sym ORDER BY ts ROWS 1 PRECEDING) AS i FROM t"},
    {kEither, 0, VIEW "failing AS SELECT max(CASE WHEN i > 8100 THEN 'x' || i END::INT) FROM t"},
    {kEither, 0, VIEW "best AS SELECT i, x FROM t ORDER BY x DESC LIMIT 5"},
    {kEither, 0, VIEW "paused AS SELECT count(*) FROM t"},
    {kEither, 0, "ALTER VIEW paused PAUSE"},
    {kEither, 0, VIEW "joined AS SELECT m.i, s.x FROM moving m JOIN sums s USING (sym) WHERE m.i % 97 = 0"},
    {kEither, 0, VIEW "kept AS SELECT i, sym FROM lagged WHERE i % 13 = 0"},
    {kAlone, 0, ADD_READINGS(1, 1)},
    {kAlone, 0, ADD_READINGS(2, 500)},
    {kShared, 0, ADD_READINGS(501, 8000)},
    {kAlone, 0, "BEGIN"},
    {kAlone, 0, ADD_READINGS(8001, 8001)},
    {kAlone, 0, "COMMIT"},
    {kShared, 0, ADD_READINGS(40000, 49000)},
    /* Late, so that both windows repair themselves, with the same filters of keys. */
    {kShared, 0, ADD_READINGS(8002, 12500)},
    {kShared, 0, "DELETE FROM t WHERE i % 4 = 0"},
    {kEither, 0, "ALTER VIEW paused RESUME"},
    {kAlone, 0, "SELECT * FROM sums"},
    {kAlone, 0, "SELECT * FROM moving"},
    {kAlone, 0, "SELECT * FROM best"},
    {kAlone, 0, "SELECT * FROM failing"},
    {kAlone, 0, "SELECT * FROM paused"},
    {kAlone, 0, "SELECT * FROM joined"},
    {kAlone, 0, "SELECT * FROM kept"},
    {kAlone, 0, "SELECT name, status, version, lag_commits, error FROM freshet_views"},
};

static void views_follow_large_commits_together(void** state) {
  Fixture* f = *state;
  compare(f, &(Script){kWaves, COUNT_OF(kWaves)});
  assert_string_equal(rows_for(f, "SELECT name FROM freshet_views WHERE status <> 'active'"), "failing;");
  assert_string_equal(rows_for(f, "SELECT * FROM paused"), "16125;");
  assert_string_equal(rows_for(f, "CHECK VIEW joined"), "joined,true,0;");
}

static const Step kOtherKinds[] = {
    {kEither, 0, "CREATE STREAM s (k INT KEY, v INT) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON')"},
    {kEither, 0,
     "CREATE TABLE counts AS SELECT k, COUNT(*) AS n FROM s WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY k"},
    {kEither, 0, "CREATE STREAM large AS SELECT k, v FROM s WHERE v > 4500"},
    {kEither, 0, "BEGIN"},
    {kEither, 0, "INSERT INTO s (k, v) SELECT i % 7, i FROM generate_series(1, 5000) AS g(i)"},
    {kShared, 0, "COMMIT"},
    {kAlone, 0, "SELECT * FROM counts"},
    {kAlone, 0, "SELECT * FROM large"},
    /* A continuous aggregate joins no team, but its refresh is a query. */
    {kEither, 0, "CREATE TABLE h (ts TIMESTAMP NOT NULL, i BIGINT)"},
    {kEither, 0, "SELECT create_hypertable('h', 'ts')"},
    {kEither, 0, VIEW "total AS SELECT count(*) FROM h"},
    {kEither, 0,
     VIEW
     "seconds WITH (timescaledb.continuous) AS SELECT time_bucket('1 second', ts), sum(i) FROM h GROUP BY 1"},
    {kAlone, 0, "INSERT INTO h SELECT CAST(i * 100 AS TIMESTAMP), i FROM generate_series(1, 70000) AS g(i)"},
    {kShared, 0, "CALL refresh_continuous_aggregate('seconds', NULL, NULL)"},
    {kAlone, 0, "SELECT * FROM seconds"},
};

static void persistent_queries_and_continuous_aggregates_use_them_too(void** state) {
  Fixture* f = *state;
  compare(f, &(Script){kOtherKinds, COUNT_OF(kOtherKinds)});
  assert_string_equal(rows_for(f, "SELECT sum(n) FROM counts"), "5000;");
}

static const Step kRebuilding[] = {
    {kEither, 0, "CREATE TABLE t AS SELECT i FROM generate_series(1, 5000) AS g(i)"},
    {kAlone, 0, VIEW "base AS SELECT i FROM t"},
    {kAlone, 0, VIEW "sums AS SELECT i % 7 AS k, sum(i) AS n FROM base GROUP BY 1"},
    {kAlone, 0, VIEW "small AS SELECT max(i::SMALLINT) FROM base"},
    {kAlone, 0, VIEW "most AS SELECT max(n) FROM sums"},
    {kShared, 0, "CREATE OR REPLACE MATERIALIZED VIEW base AS SELECT i * 2 AS i FROM t"},
    {kShared, FRESHET_OVERFLOW, "CREATE OR REPLACE MATERIALIZED VIEW base AS SELECT i * 9 AS i FROM t"},
    {kAlone, 0, "SELECT * FROM sums"},
    {kAlone, 0, "SELECT * FROM most"},
};

static void dependents_are_rebuilt_together(void** state) {
  Fixture* f = *state;
  compare(f, &(Script){kRebuilding, COUNT_OF(kRebuilding)});
  assert_string_equal(rows_for(f, "SELECT * FROM small"), "10000;");
}

#define SPARSE " FROM t WHERE i % 1000 = 0"

static const Step kSeeding[] = {
    /* Alone, with its table read ahead from disk. */
    {kAlone, 0, VIEW "one AS SELECT i" SPARSE},
    {kShared, 0, kTick},
    /* The table is in memory by now. */
    {kAlone, 0, VIEW "two AS SELECT i % 7 AS k, sum(i) AS n" SPARSE " GROUP BY 1"},
    {kAlone, 0, VIEW "failing AS SELECT (i / 5)::SMALLINT AS n" SPARSE},
    {kShared, 0, kTick},
    /* The view that follows both must get the rows of one and then those of the other. */
    {kAlone, 0, VIEW "a AS SELECT i" SPARSE},
    {kAlone, 0, VIEW "b AS SELECT -i AS i" SPARSE},
    {kAlone, 0, VIEW "joint AS SELECT i FROM a UNION ALL SELECT i FROM b"},
    {kAlone, 0, kTick},
    {kAlone, 0, kReopen},
    {kAlone, 0, "SELECT * FROM one"},
    {kAlone, 0, "SELECT * FROM two"},
    {kAlone, 0, "SELECT * FROM joint"},
    {kAlone, 0, "SELECT name, status, error FROM freshet_views"},
};

static void views_seed_together_and_cold_rows_are_read_ahead(void** state) {
  Fixture* f = *state;
  store(f, "numbers", "CREATE TABLE t AS SELECT i FROM generate_series(1, 270000) AS g(i)");
  compare(f, &(Script){kSeeding, COUNT_OF(kSeeding), .directory = "numbers"});
  assert_string_equal(rows_for(f, "SELECT sum(n) FROM two"), "36585000;");
  /* A view that fails while it seeds keeps its slices so far, however long those were: 200, 400 and so on. */
  assert_string_equal(
      rows_for(f, "SELECT max(n) / count(*), sum(n) / count(*) / (count(*) + 1) FROM failing"), "200,100;");
  assert_string_equal(rows_for(f, "SELECT name FROM freshet_views WHERE status <> 'active'"), "failing;");
  const Step limited[] = {kSeeding[0], kSeeding[1], {kAlone, 0, "SELECT * FROM one"}};
  compare(f, &(Script){limited, COUNT_OF(limited), 16 << 20, "numbers"});
}

static void crash(Lender* lender) { copy_directory(lender->fixture, "db", "crashed"); }

/* The crash comes when a commit is stored, in the log or else in a checkpoint, and no view has had it. */
static void views_recover_together(void** state) {
  Fixture* f = *state;
  Lender lender = {f, .run = run_in_reverse, .before = crash};
  const Step steps[] = {{kShared, 0, kReopen}, {kAlone, 0, "SELECT * FROM sums"}};
  store(f, "empty",
        "CREATE TABLE t (i BIGINT);" VIEW "sums AS SELECT i % 7, sum(i) FROM t GROUP BY 1;" VIEW
        "total AS SELECT sum(i) FROM t");
  for (int in_checkpoint = 0; in_checkpoint < 2; ++in_checkpoint) {
    close_all(f);
    copy_directory(f, "empty", "db");
    freshet_options options = with_lender(disk_options(f, "db"), &lender);
    options.checkpoint_bytes = in_checkpoint ? 1000 : 0;
    reopen(f, &options);
    execute(f, "INSERT INTO t SELECT i FROM generate_series(1, 5000) AS g(i)");
    compare(f, &(Script){steps, COUNT_OF(steps), .directory = "crashed"});
    assert_string_equal(rows_for(f, "SELECT * FROM total"), "12502500;");
  }
}

/* They give 90 MB, which is more than may wait for the end of their work. */
static void views_that_work_together_write_their_rows_out(void** state) {
  Fixture* f = *state;
  Lender lender = {f, .run = run_on_new_threads};
  const freshet_options options = with_lender(disk_options(f, "db"), &lender);
  reopen(f, &options);
  execute(f, "CREATE TABLE t (i BIGINT);" VIEW "a AS SELECT i, repeat('a', 5000) AS text FROM t;" VIEW
             "b AS SELECT i, repeat('b', 5000) AS text FROM t;"
             "INSERT INTO t SELECT i FROM generate_series(1, 9000) AS g(i)");
  assert_int_equal(lender.tasks, 2);
  assert_string_equal(rows_for(f, "SELECT sum(i), sum(octet_length(text)) FROM a"), "40504500,45000000;");
  assert_string_equal(rows_for(f, "SELECT sum(i), sum(octet_length(text)) FROM b"), "40504500,45000000;");
}

/* ---- The library's pool, and the ABI ---- */

typedef struct Reader {
  pthread_t thread;
  freshet_connection* connection;
  freshet_status status;
} Reader;

/* Any other sum fails to convert. */
static void* read_sums(void* argument) {
  Reader* reader = argument;
  for (int i = 0; i < 4 && reader->status == FRESHET_OK; ++i) {
    reader->status = freshet_execute(reader->connection,
                                     "SELECT (CASE WHEN sum(i) <> 2450035000 THEN 'wrong' END)::INT FROM t",
                                     FRESHET_TERMINATED, NULL);
  }
  return NULL;
}

static void readers_and_a_writer_share_the_pool(void** state) {
  Fixture* f = *state;
  const freshet_options options = {.size = sizeof options, .threads = kLentThreads};
  reopen(f, &options);
  execute(f, NUMBERS ";" VIEW "rows AS SELECT count(*) FROM t;" VIEW
                     "least AS SELECT min(i) FROM t;"
                     "SET rewrite = off");
  Reader readers[2] = {{0}};
  for (size_t i = 0; i < COUNT_OF(readers); ++i) {
    ASSERT_OK(freshet_connect(f->db, &readers[i].connection, NULL));
    assert_int_equal(pthread_create(&readers[i].thread, NULL, read_sums, &readers[i]), 0);
  }
  for (int i = 0; i < 4; ++i) execute(f, "INSERT INTO t SELECT i FROM generate_series(-2500, 2500) AS g(i)");
  for (size_t i = 0; i < COUNT_OF(readers); ++i) {
    pthread_join(readers[i].thread, NULL);
    freshet_disconnect(readers[i].connection);
    ASSERT_OK(readers[i].status);
  }
  assert_string_equal(rows_for(f, "SELECT * FROM rows, least"), "90004,-2500;");
}

typedef struct Closer {
  pthread_t main_thread;
  pthread_mutex_t lock;
  freshet_db* other;
  int disposed_on_main_thread;
} Closer;

static void* allocate_and_close(void* context, size_t bytes) {
  Closer* closer = context;
  if (!pthread_equal(pthread_self(), closer->main_thread)) {
    pthread_mutex_lock(&closer->lock);
    freshet_close(closer->other);
    closer->other = NULL;
    pthread_mutex_unlock(&closer->lock);
  }
  return malloc(bytes);
}

static void release_block(void* context, void* block, size_t bytes) {
  (void)context;
  (void)bytes;
  free(block);
}

static void note_disposal(void* context) {
  Closer* closer = context;
  closer->disposed_on_main_thread = pthread_equal(pthread_self(), closer->main_thread);
}

static void a_callback_on_a_lent_thread_may_close_a_handle(void** state) {
  Fixture* f = *state;
  Closer closer = {.main_thread = pthread_self(), .lock = PTHREAD_MUTEX_INITIALIZER};
  const freshet_options other = {.size = sizeof other, .context = &closer, .dispose = note_disposal};
  ASSERT_OK(freshet_open(&other, &closer.other, NULL));
  Lender lender = {f, .run = run_on_new_threads};
  const freshet_options plain = {
      .size = sizeof plain, .context = &closer, .allocate = allocate_and_close, .release = release_block};
  const freshet_options options = with_lender(plain, &lender);
  reopen(f, &options);
  execute(f, NUMBERS "; SELECT sum(i) FROM t");
  assert_true(closer.disposed_on_main_thread);
  close_all(f);
}

static void wrong_options_are_refused(void** state) {
  Fixture* f = *state;
  freshet_db* db = NULL;
  freshet_executor executor = {.size = sizeof executor};
  freshet_options options = {.size = sizeof options, .threads = FRESHET_MOST_THREADS + 1};
  ASSERT_MISUSE(freshet_open(&options, &db, new_error(f)));
  ASSERT_CONTAINS(freshet_error_message(f->error), "at most 256 threads");
  options = (freshet_options){.size = sizeof options, .threads = 2, .executor = &executor};
  ASSERT_MISUSE(freshet_open(&options, &db, new_error(f)));
  ASSERT_CONTAINS(freshet_error_message(f->error), "needs its callback");
  executor.run = lend;
  options.threads = 1;
  ASSERT_MISUSE(freshet_open(&options, &db, new_error(f)));
  ASSERT_CONTAINS(freshet_error_message(f->error), "at least 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(queries_give_the_same_rows_in_the_same_order),
      CASE(the_memory_limit_has_the_same_effects),
      CASE(an_interrupt_stops_the_lanes),
      CASE(a_query_survives_lanes_that_get_no_memory),
      CASE(a_prepared_query_runs_again_and_gives_way),
      CASE(views_follow_large_commits_together),
      CASE(persistent_queries_and_continuous_aggregates_use_them_too),
      CASE(dependents_are_rebuilt_together),
      CASE(views_seed_together_and_cold_rows_are_read_ahead),
      CASE(views_recover_together),
      CASE(views_that_work_together_write_their_rows_out),
      CASE(readers_and_a_writer_share_the_pool),
      CASE(a_callback_on_a_lent_thread_may_close_a_handle),
      CASE(wrong_options_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
