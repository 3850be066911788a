/* What each way of reading and writing needs. The user is always ann. */
#include "support.h"

#define COUNT(items) (sizeof(items) / sizeof *(items))
#define LACKS(what) "Access denied for ann [" what "]"

static void start(Fixture* f, const char* more) {
  execute(f,
          "CREATE TABLE pay (ts TIMESTAMP, name TEXT, team TEXT, salary INT) TIMESTAMP(ts) PARTITION BY DAY;"
          "INSERT INTO pay VALUES ('2026-01-01', 'ann', 'a', 10), ('2026-01-02', 'bob', 'b', 20); CREATE "
          "USER ann");
  execute(f, more);
  become(f, "ann");
}

static void no_clause_reads_a_column_that_is_not_granted(void** state) {
  Fixture* f = *state;
  start(f,
        "GRANT SELECT ON pay(name, team), mine TO ann; GRANT INSERT, UPDATE, DELETE ON ALL TABLES TO ann;"
        "GRANT CREATE TABLE, CREATE VIEW, CREATE MATERIALIZED VIEW TO ann; CREATE TABLE mine (salary INT)");
  const char* const attempts[] = {
      "SELECT * FROM pay",
      "SELECT name FROM pay WHERE salary > 1",
      "SELECT name FROM pay ORDER BY salary",
      "SELECT count(*) FROM pay GROUP BY salary",
      "SELECT team FROM pay GROUP BY team HAVING max(salary) > 1",
      "SELECT rank() OVER (ORDER BY salary) FROM pay",
      "SELECT name FROM pay NATURAL JOIN mine",
      "SELECT 1 FROM mine JOIN pay USING (salary)",
      "SELECT (SELECT max(salary) FROM pay)",
      "SELECT name FROM pay p WHERE EXISTS (SELECT 1 FROM mine m WHERE m.salary = p.salary)",
      "SELECT x FROM pay, LATERAL (SELECT salary AS x) s",
      "SELECT d FROM pay AS p(a, b, c, d)",
      "WITH c AS (SELECT * FROM pay) SELECT salary FROM c",
      "SELECT 1 UNION SELECT salary FROM pay",
      "SELECT count(*) FROM (SELECT DISTINCT * FROM pay)",
      "SELECT to_json(pay) FROM pay",
      "SELECT name FROM pay LATEST ON ts PARTITION BY salary",
      "SELECT DISTINCT ON (salary) name FROM pay",
      "SELECT unnest([salary]) FROM pay",
      "SELECT * FROM unnest((SELECT array_agg(salary) FROM pay))",
      "VALUES ((SELECT min(salary) FROM pay))",
      "| from pay | stats sum(salary)",
      "EXPLAIN ANALYZE SELECT salary FROM pay",
      "DESCRIBE SELECT salary FROM pay",
      "INSERT INTO mine SELECT salary FROM pay",
      "INSERT INTO mine VALUES ((SELECT min(salary) FROM pay))",
      "UPDATE pay SET name = salary::TEXT",
      "UPDATE pay SET name = 'x' WHERE salary = 10",
      "UPDATE pay SET name = 'x' RETURNING salary",
      "UPDATE mine SET salary = pay.salary FROM pay",
      "DELETE FROM pay WHERE salary = 10",
      "DELETE FROM pay RETURNING *",
      "DELETE FROM mine USING pay WHERE pay.salary = 10",
      "CREATE TABLE c AS SELECT salary FROM pay",
      "CREATE TABLE c AS pay",
      "CREATE VIEW c AS SELECT salary FROM pay",
      "CREATE MATERIALIZED VIEW c AS SELECT sum(salary) FROM pay",
      "CREATE MATERIALIZED VIEW c REFRESH EVERY 1 HOUR APPEND TO mine AS SELECT salary FROM pay",
      "CREATE MATERIALIZED VIEW c TO mine AS SELECT salary FROM pay",
      "CREATE MATERIALIZED VIEW c TO pay AS SELECT 1 AS salary FROM mine",
      "CREATE TABLE c AS SELECT team, sum(salary) AS s FROM pay GROUP BY team EMIT CHANGES",
      "SELECT approximate_row_count(salary::TEXT) FROM pay",
      "SHOW CREATE TABLE pay"};
  for (size_t i = 0; i < COUNT(attempts); ++i) {
    if (strcmp(denial_of(f, attempts[i]), LACKS("SELECT on pay(salary)")) != 0)
      fail_msg("%s: %s", attempts[i], denial_of(f, attempts[i]));
  }
  assert_string_equal(rows_for(f, "SELECT day(ts), name FROM (SELECT * FROM pay) WHERE team = 'b'"),
                      "2,bob;");
  assert_string_equal(rows_for(f, "SELECT count(*) FROM pay"), "2;");
  execute(f,
          "UPDATE mine SET salary = length(name) FROM pay WHERE team = 'a'; UPDATE pay SET salary = 0 WHERE "
          "name = 'bob'");
  as_admin(f, "REVOKE SELECT ON pay FROM ann");
  ASSERT_DENIED(f, "SELECT count(*) FROM pay", LACKS("SELECT on pay"));
  ASSERT_DENIED(f, "SELECT ts FROM pay", LACKS("SELECT on pay(ts)"));
  execute(f, "UPDATE pay SET salary = 1; DELETE FROM pay");
}

static void each_statement_needs_its_own_permission(void** state) {
  Fixture* f = *state;
  start(f,
        "CREATE TABLE k (id INT PRIMARY KEY, n INT); CREATE UNIQUE INDEX by_n ON k (n); CREATE VIEW v AS "
        "SELECT 1 AS one;"
        "CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM k;"
        "CREATE MATERIALIZED VIEW r REFRESH EVERY 1 HOUR ENGINE = Memory AS SELECT 1 AS one;"
        "CREATE TABLE h (ts TIMESTAMPTZ NOT NULL, x INT); SELECT create_hypertable('h', 'ts');"
        "CREATE MATERIALIZED VIEW c WITH (timescaledb.continuous) AS SELECT time_bucket('1h', ts), sum(x) "
        "FROM h GROUP BY 1;"
        "SELECT add_retention_policy('h', INTERVAL '1 year'); GRANT SELECT ON ALL TABLES TO ann");
  /* A statement, the permission, and what that is on. */
  const char* const cases[][3] = {
      {"INSERT INTO k VALUES (1, 1)", "INSERT", "k"},
      {"UPDATE k SET n = 2", "UPDATE", "k"},
      {"EXPLAIN DELETE FROM k", "DELETE", "k"},
      {"DELETE FROM k", "DELETE", "k"},
      {"INSERT INTO r VALUES (2)", "INSERT", "r"},
      {"OPTIMIZE TABLE k", "VACUUM TABLE", "k"},
      {"ALTER TABLE pay ADD COLUMN extra INT", "ADD COLUMN", "pay"},
      {"ALTER TABLE pay RENAME COLUMN extra TO more", "RENAME COLUMN", "pay"},
      {"ALTER TABLE pay DROP COLUMN more", "DROP COLUMN", "pay"},
      {"ALTER TABLE pay DEDUP ENABLE UPSERT KEYS(ts)", "DEDUP ENABLE", "pay"},
      {"ALTER TABLE pay DEDUP DISABLE", "DEDUP DISABLE", "pay"},
      {"ALTER TABLE pay SET TTL 9 DAYS", "SET TABLE PARAM", "pay"},
      {"ALTER TABLE pay DROP PARTITION LIST '2026-01-01'", "DROP PARTITION", "pay"},
      {"TRUNCATE TABLE pay", "TRUNCATE TABLE", "pay"},
      {"ALTER VIEW m PAUSE", "RESUME WAL", "m"},
      {"ALTER VIEW m REBUILD", "REFRESH MATERIALIZED VIEW", "m"},
      {"SYSTEM REFRESH VIEW r", "REFRESH MATERIALIZED VIEW", "r"},
      {"SYSTEM STOP VIEW r", "RESUME WAL", "r"},
      {"ALTER TABLE r MODIFY REFRESH EVERY 2 HOUR", "ALTER VIEW", "r"},
      {"CALL refresh_continuous_aggregate('c', NULL, NULL)", "REFRESH MATERIALIZED VIEW", "c"},
      {"SELECT drop_chunks('h', INTERVAL '1 day')", "DROP PARTITION", "h"},
      {"SELECT delete_job(job_id) FROM timescaledb_information.jobs", "SET TABLE PARAM", "h"},
      {"DROP VIEW v", "DROP VIEW", "v"},
      {"DROP MATERIALIZED VIEW m", "DROP MATERIALIZED VIEW", "m"},
      {"DROP INDEX by_n", "DROP INDEX", "k"},
      {"CREATE UNIQUE INDEX ON k (n)", "ADD INDEX", "k"},
      {"DROP TABLE k", "DROP TABLE", "k"},
      {"RENAME TABLE pay TO wages", "RENAME TABLE", "pay"},
      {"CREATE TABLE t (n INT)", "CREATE TABLE", NULL},
      {"CREATE STREAM s (n INT) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON')", "CREATE TABLE", NULL},
      {"CREATE VIEW w AS SELECT 1 AS one", "CREATE VIEW", NULL},
      {"CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t", "CREATE MATERIALIZED VIEW", NULL},
      {"CHECKPOINT", "SYSTEM ADMIN", NULL},
      {"SYSTEM STOP VIEWS", "SYSTEM ADMIN", NULL},
      {"SET cairo.live.view.enabled = false", "SYSTEM ADMIN", NULL},
      {"SET clock = '2026-01-02'", "SYSTEM ADMIN", NULL}};
  for (size_t i = 0; i < COUNT(cases); ++i) {
    const char* const* one = cases[i];
    char text[128];
    snprintf(text, sizeof text, "Access denied for ann [%s%s%s]", one[1], one[2] ? " on " : "",
             one[2] ? one[2] : "");
    ASSERT_DENIED(f, one[0], text);
    snprintf(text, sizeof text, "GRANT %s%s TO ann", one[1], one[2] ? " ON ALL TABLES" : "");
    as_admin(f, text);
    execute(f, one[0]);
    snprintf(text, sizeof text, "REVOKE %s%s FROM ann", one[1], one[2] ? " ON ALL TABLES" : "");
    as_admin(f, text);
  }
}

static void writes_are_granted_by_column(void** state) {
  Fixture* f = *state;
  start(f,
        "CREATE TABLE k (id INT PRIMARY KEY, n INT, kept INT); GRANT INSERT (id, n), UPDATE (n) ON k TO ann");
  execute(f,
          "INSERT INTO k (id, n) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = excluded.n; UPDATE k SET n "
          "= 5");
  ASSERT_DENIED(f, "INSERT INTO k VALUES (2, 2, 2)", LACKS("INSERT on k(kept)"));
  ASSERT_DENIED(f, "UPDATE k SET kept = 1", LACKS("UPDATE on k(kept)"));
  ASSERT_DENIED(f, "INSERT OR REPLACE INTO k (id) VALUES (1)", LACKS("UPDATE on k(id)"));
  ASSERT_DENIED(f, "INSERT INTO k (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET kept = 1",
                LACKS("UPDATE on k(kept)"));
  ASSERT_DENIED(f, "INSERT INTO k (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET n = k.kept",
                LACKS("SELECT on k(kept)"));
  ASSERT_DENIED(f, "INSERT INTO k (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 1 WHERE k.kept = 1",
                LACKS("SELECT on k(kept)"));
  ASSERT_DENIED(f, "INSERT INTO k (id) VALUES (3) RETURNING id", LACKS("SELECT on k(id)"));
}

static ptrdiff_t read_once(void* context, char* buffer, size_t capacity) {
  const char** text = context;
  const int length = snprintf(buffer, capacity, "%s", *text);
  *text = "";
  return length;
}

static freshet_status import_into(Fixture* f, const char* table) {
  const char* text = "n\n1\n";
  const freshet_import_options options = {.size = sizeof options,
                                          .flags = FRESHET_IMPORT_CREATE,
                                          .format = "csv",
                                          .context = (void*)&text,
                                          .read = read_once};
  return freshet_import(f->connection, table, &options, NULL, NULL);
}

static void bulk_writes_are_checked_too(void** state) {
  Fixture* f = *state;
  start(f, "CREATE TABLE t (n INT); INSERT INTO INDEX 'logs' VALUES ('a line')");
  const freshet_log_event event = {.text = "new=1", .length = 5, .time = FRESHET_NO_TIMESTAMP};
  assert_int_equal(freshet_appender_open(f->connection, "t", &f->appender, NULL), FRESHET_DENIED);
  assert_int_equal(import_into(f, "t"), FRESHET_DENIED);
  assert_int_equal(import_into(f, "fresh"), FRESHET_DENIED);
  assert_int_equal(freshet_ingest(f->connection, "logs", &event, 1, NULL), FRESHET_DENIED);
  assert_int_equal(freshet_ingest(f->connection, "other", &event, 1, NULL), FRESHET_DENIED);
  ASSERT_DENIED(f, "COPY t FROM 'rows.csv'", LACKS("SYSTEM ADMIN"));
  ASSERT_DENIED(f, "COPY (SELECT 1) TO 'rows.csv'", LACKS("SYSTEM ADMIN"));

  as_admin(f, "GRANT INSERT ON t, logs TO ann; GRANT CREATE TABLE TO ann");
  ASSERT_OK(import_into(f, "t"));
  ASSERT_OK(import_into(f, "fresh"));
  ASSERT_OK(freshet_ingest(f->connection, "logs", &event, 1, NULL));
  ASSERT_OK(freshet_ingest(f->connection, "other", &event, 1, NULL));
  assert_string_equal(rows_for(f, "SELECT n, new FROM fresh, other"), "1,1;");
  open_appender(f, "t");
  freshet_append_int64(f->appender, 2);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  query(f, "INSERT INTO t VALUES (3)");
  as_admin(f, "REVOKE INSERT ON t FROM ann");
  assert_int_equal(freshet_appender_flush(f->appender, NULL), FRESHET_DENIED);
  assert_int_equal(freshet_run(f->statement, NULL, NULL), FRESHET_DENIED);
}

static void a_view_shows_what_its_maker_could_read(void** state) {
  Fixture* f = *state;
  start(f,
        "CREATE VIEW own_pay AS SELECT name, salary FROM pay WHERE name = current_user; GRANT SELECT ON "
        "own_pay, pay(name) TO ann;"
        "GRANT CREATE TABLE, CREATE VIEW TO ann");
  assert_string_equal(rows_for(f, "SELECT own_pay.salary FROM own_pay JOIN pay USING (name)"), "10;");
  ASSERT_DENIED(f, "SELECT pay.salary FROM own_pay, pay", LACKS("SELECT on pay(salary)"));
  ASSERT_DENIED(f, "CREATE OR REPLACE VIEW own_pay AS SELECT 1 AS salary", LACKS("ALTER VIEW on own_pay"));
  ASSERT_DENIED(f, "CREATE VIEW spy AS SELECT * FROM tables", LACKS("SELECT on tables"));
  execute(f, "CREATE TABLE future (n INT); CREATE VIEW spy AS SELECT * FROM future");
  assert_int_equal(try_execute(f, "RENAME TABLE future TO past"), FRESHET_INVALID);
  assert_int_equal(try_execute(f, "ALTER TABLE future RENAME COLUMN n TO m"), FRESHET_INVALID);
  as_admin(f, "CREATE VIEW theirs AS SELECT * FROM future");
  ASSERT_DENIED(f, "DROP TABLE future CASCADE", LACKS("DROP VIEW on theirs"));
  ASSERT_DENIED(f, "SELECT * FROM theirs", LACKS("SELECT on theirs"));
}

static void no_change_makes_a_view_read_more(void** state) {
  Fixture* f = *state;
  start(f,
        "GRANT SELECT ON pay(name) TO ann; GRANT RENAME COLUMN ON pay TO ann;"
        "GRANT CREATE TABLE, CREATE VIEW, CREATE MATERIALIZED VIEW, CREATE LIVE VIEW TO ann");
  /* Without its inner column, `salary` would be the outer one. */
  const char* const kinds[] = {"VIEW spy", "MATERIALIZED VIEW spy",
                               "MATERIALIZED VIEW spy REFRESH EVERY 1 HOUR ENGINE = Memory"};
  for (size_t i = 0; i < COUNT(kinds); ++i) {
    char sql[320];
    snprintf(sql, sizeof sql,
             "CREATE TABLE mine (salary INT, n INT); CREATE VIEW shown AS SELECT salary, n FROM mine;"
             "CREATE %s AS SELECT name FROM pay WHERE EXISTS (SELECT 1 FROM shown WHERE n = salary)",
             kinds[i]);
    execute(f, sql);
    ASSERT_DENIED(f, "CREATE OR REPLACE VIEW shown AS SELECT n FROM mine", LACKS("SELECT on pay(salary)"));
    execute(f,
            "CREATE OR REPLACE VIEW shown AS SELECT salary + 1 AS salary, n FROM mine;"
            "ALTER TABLE mine ADD COLUMN more INT; DROP TABLE mine CASCADE");
  }
  execute(f,
          "CREATE TABLE mine (salary INT, n INT); CREATE VIEW spy AS SELECT (SELECT salary FROM mine) AS s "
          "FROM pay;"
          "CREATE TABLE other (name TEXT); CREATE VIEW pairs AS SELECT name FROM pay NATURAL JOIN other");
  ASSERT_DENIED(f, "ALTER TABLE mine RENAME COLUMN salary TO s", LACKS("SELECT on pay(salary)"));
  ASSERT_DENIED(f, "ALTER TABLE other ADD COLUMN team TEXT", LACKS("SELECT on pay(team)"));
  execute(f,
          "DROP VIEW spy, pairs; CREATE LIVE VIEW spy FLUSH EVERY 1s START FROM BEGINNING AS "
          "SELECT ts, name, count(*) OVER (PARTITION BY name ORDER BY ts ROWS 1 PRECEDING) AS c FROM pay;"
          "ALTER TABLE pay RENAME COLUMN name TO old");
  ASSERT_DENIED(f, "ALTER TABLE pay RENAME COLUMN team TO name", LACKS("SELECT on pay(team)"));
  as_admin(f, "CREATE TABLE born (n INT, day TIMESTAMPTZ); GRANT SELECT (n), SET TABLE PARAM ON born TO ann");
  ASSERT_DENIED(f, "SELECT create_hypertable('born', 'day')", LACKS("SELECT on born(day)"));
}

static void a_duplicate_key_shows_only_to_its_readers(void** state) {
  Fixture* f = *state;
  start(f,
        "CREATE TABLE k (a INT, secret INT, UNIQUE (a, secret)); INSERT INTO k VALUES (1, 42), (2, 42);"
        "GRANT SELECT, UPDATE ON k(a) TO ann");
  assert_int_equal(try_execute(f, "UPDATE k SET a = 1"), FRESHET_CONSTRAINT);
  ASSERT_CONTAINS(freshet_error_message(f->error), "key (a, secret) already exists");
  as_admin(f, "GRANT SELECT ON k TO ann");
  assert_int_equal(try_execute(f, "UPDATE k SET a = 1"), FRESHET_CONSTRAINT);
  ASSERT_CONTAINS(freshet_error_message(f->error), "key (a, secret)=(1, 42) already exists");
}

static void a_reader_cannot_keep_writers_out(void** state) {
  Fixture* f = *state;
  start(f, "GRANT SELECT ON ALL TABLES TO ann");
  ASSERT_DENIED(f, "BEGIN IMMEDIATE", LACKS("INSERT, UPDATE or DELETE"));
  assert_false(freshet_in_transaction(f->connection));
  as_admin(f, "GRANT UPDATE ON pay(name) TO ann");
  execute(f, "BEGIN IMMEDIATE; ROLLBACK");
}

static void a_table_does_not_show_the_error_of_its_writer(void** state) {
  Fixture* f = *state;
  start(f,
        "CREATE TABLE t (n INT); CREATE MATERIALIZED VIEW m TO t AS SELECT name::INT AS n FROM pay;"
        "INSERT INTO pay VALUES ('2026-01-03', 'secret', 'c', 30); GRANT SELECT ON t TO ann");
  execute(f, "SELECT * FROM t");
  assert_string_equal(freshet_next_notice(f->connection),
                      "a view that writes to a table of this query is not up to date");
  assert_null(freshet_next_notice(f->connection));
}

static void a_rebuild_does_not_reach_another_table_of_the_name(void** state) {
  Fixture* f = *state;
  start(f, "GRANT CREATE TABLE, CREATE LIVE VIEW TO ann");
  create_ticks(f);
  execute(f, "DROP TABLE ticks");
  as_admin(f, "CREATE TABLE ticks (ts TIMESTAMP, sym SYMBOL, qty BIGINT) TIMESTAMP(ts) PARTITION BY DAY");
  ASSERT_DENIED(f, "ALTER VIEW totals REBUILD", LACKS("SELECT on ticks"));
}

static void only_a_readable_view_answers_for_a_readable_table(void** state) {
  Fixture* f = *state;
  const char* sql = "SELECT team, sum(salary) FROM pay GROUP BY team ORDER BY team";
  start(f,
        "CREATE MATERIALIZED VIEW teams AS SELECT team, sum(salary) AS total FROM pay GROUP BY team; GRANT "
        "SELECT ON teams TO ann");
  ASSERT_DENIED(f, sql, LACKS("SELECT on pay(team)"));
  as_admin(f, "GRANT SELECT ON pay TO ann");
  query(f, sql);
  assert_string_equal(freshet_result_accelerated_by(f->result, 0, NULL, NULL), "teams");
  as_admin(f, "REVOKE SELECT ON teams FROM ann");
  run(f);
  assert_null(freshet_result_accelerated_by(f->result, 0, NULL, NULL));
  assert_string_equal(rows_of(f, f->result), "a,10;b,20;");
}

static void lists_show_only_what_is_granted(void** state) {
  Fixture* f = *state;
  start(f,
        "CREATE TABLE hidden (ts TIMESTAMPTZ NOT NULL, x INT); SELECT create_hypertable('hidden', 'ts');"
        "CREATE MATERIALIZED VIEW c WITH (timescaledb.continuous) AS SELECT time_bucket('1h', ts), sum(x) "
        "FROM hidden GROUP BY 1;"
        "SELECT add_retention_policy('hidden', INTERVAL '1 year'); INSERT INTO hidden VALUES (now(), 1);"
        "CREATE MATERIALIZED VIEW r REFRESH EVERY 1 HOUR ENGINE = Memory AS SELECT 1 AS one;"
        "CREATE STREAM s (n INT) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON'); CREATE STREAM q AS SELECT "
        "* FROM s;"
        "GRANT SELECT ON pay(name) TO ann");
  const char* const lists[] = {"freshet_views",
                               "live_views()",
                               "freshet_streams",
                               "freshet_queries",
                               "freshet_topics",
                               "system.view_refreshes",
                               "information_schema.views",
                               "timescaledb_information.hypertables",
                               "timescaledb_information.chunks",
                               "timescaledb_information.dimensions",
                               "timescaledb_information.jobs",
                               "timescaledb_information.job_stats",
                               "timescaledb_information.job_errors",
                               "timescaledb_information.continuous_aggregates",
                               "_timescaledb_catalog.hypertable",
                               "_timescaledb_catalog.continuous_agg",
                               "_timescaledb_catalog.continuous_aggs_watermark",
                               "system.query_log WHERE user <> 'ann'"};
  for (size_t i = 0; i < COUNT(lists); ++i) {
    char sql[128];
    snprintf(sql, sizeof sql, "SELECT * FROM %s", lists[i]);
    assert_string_equal(rows_for(f, sql), "");
  }
  assert_string_equal(rows_for(f, "SELECT count(*) FROM system.query_log"), "18;");
  assert_string_equal(rows_for(f, "SHOW TABLES"), "pay;");
  assert_string_equal(rows_for(f, "SELECT table_name FROM tables()"), "pay;");
  assert_string_equal(rows_for(f, "SELECT column_name FROM information_schema.columns"), "name;");
  assert_string_equal(rows_for(f, "DESCRIBE pay"), "name,TEXT,true,NULL,false;");
  ASSERT_DENIED(f, "DESCRIBE hidden", LACKS("SELECT on hidden"));
  assert_int_equal(try_execute(f, "SELECT * FROM hiden"), FRESHET_NOT_FOUND);
  assert_string_equal(freshet_error_hint(f->error), "");
  as_admin(f, "GRANT SELECT ON c TO ann");
  assert_string_equal(rows_for(f, "SELECT name FROM freshet_views"), "c;");
}

static void another_users_view_fails_in_silence(void** state) {
  Fixture* f = *state;
  start(f,
        "CREATE TABLE t (text TEXT); CREATE MATERIALIZED VIEW m AS SELECT text::INT FROM t; GRANT INSERT ON "
        "t TO ann");
  execute(f, "INSERT INTO t VALUES ('not a number')");
  assert_null(freshet_next_notice(f->connection));
  become(f, "admin");
  ASSERT_CONTAINS(freshet_next_notice(f->connection), "view 'm'");
}

static void a_topic_needs_all_that_is_on_it(void** state) {
  Fixture* f = *state;
  start(f,
        "CREATE STREAM s (n INT) WITH (KAFKA_TOPIC = 'orders', VALUE_FORMAT = 'JSON'); CREATE STREAM q AS "
        "SELECT * FROM s;"
        "GRANT CREATE TABLE TO ann");
  const char* twin = "CREATE STREAM twin (n INT) WITH (KAFKA_TOPIC = 'orders', VALUE_FORMAT = 'JSON')";
  const freshet_record record = {.value = "{\"n\": 1}", .value_length = 8};
  ASSERT_DENIED(f, "PRINT orders", LACKS("SELECT on s"));
  ASSERT_DENIED(f, twin, LACKS("SELECT on s"));
  ASSERT_DENIED(f, "CREATE STREAM copy AS SELECT * FROM s", LACKS("SELECT on s"));
  ASSERT_DENIED(f, "CREATE TABLE copy AS SELECT n, count(*) FROM s GROUP BY n", LACKS("SELECT on s"));
  ASSERT_DENIED(f, "SELECT value FROM \".topic.orders\"", LACKS("SELECT on .topic.orders(value)"));
  ASSERT_DENIED(f, "TERMINATE ALL", LACKS("ALTER VIEW on q"));
  assert_int_equal(freshet_produce(f->connection, "orders", &record, 1, NULL), FRESHET_DENIED);
  as_admin(f, "GRANT SELECT ON s TO ann");
  ASSERT_DENIED(f, twin, LACKS("INSERT on s"));
  ASSERT_DENIED(f, "INSERT INTO q SELECT * FROM s", LACKS("INSERT on q"));
  as_admin(f, "GRANT INSERT ON s TO ann");
  execute(f, twin);
  ASSERT_OK(freshet_produce(f->connection, "orders", &record, 1, NULL));
  execute(f, "CREATE TABLE counts AS SELECT n, count(*) AS c FROM twin GROUP BY n; PRINT orders");
  assert_string_equal(rows_for(f, "SELECT c FROM counts"), "1;");
  as_admin(f, "GRANT INSERT ON q TO ann; REVOKE CREATE TABLE FROM ann");
  ASSERT_DENIED(f, "INSERT INTO q SELECT * FROM s", LACKS("CREATE TABLE"));
  as_admin(f, "DROP STREAM s, twin CASCADE");
  ASSERT_DENIED(f, "PRINT orders", LACKS("SELECT on topic orders"));
  as_admin(f, "GRANT SELECT ON ALL TABLES TO ann");
  execute(f, "PRINT orders");
}

static void a_subscription_ends_with_its_permission(void** state) {
  Fixture* f = *state;
  start(f, "GRANT SELECT ON pay(name, team) TO ann");
  freshet_subscription* names = NULL;
  prepare(f, "SUBSCRIBE TO pay");
  assert_int_equal(freshet_subscribe(f->statement, NULL, &names, NULL), FRESHET_DENIED);
  prepare(f, "SELECT name FROM pay EMIT CHANGES");
  ASSERT_OK(freshet_subscribe(f->statement, NULL, &names, NULL));
  as_admin(f, "REVOKE SELECT ON pay(team) FROM ann");
  ASSERT_OK(freshet_poll(names, 0, &f->result, NULL));
  assert_int_equal(freshet_result_event(f->result), FRESHET_EVENT_SNAPSHOT);
  freshet_result_close(f->result);
  as_admin(f, "REVOKE SELECT ON pay FROM ann; INSERT INTO pay VALUES ('2026-01-03', 'cy', 'c', 30)");
  assert_int_equal(freshet_poll(names, 0, &f->result, new_error(f)), FRESHET_DENIED);
  assert_string_equal(freshet_error_message(f->error), LACKS("SELECT on pay(name)"));
  freshet_subscription_close(names);
}

static void no_later_change_lets_a_revoked_subscription_catch_up(void** state) {
  Fixture* f = *state;
  start(f, "GRANT CREATE TABLE TO ann");
  const char* const changes[] = {"DROP TABLE t", "RENAME TABLE t TO u", "ALTER TABLE t DROP COLUMN n",
                                 "DROP TABLE t; CREATE TABLE t (n INT, m INT) OWNED BY ann"};
  for (size_t i = 0; i < COUNT(changes); ++i) {
    as_admin(f, "DROP TABLE IF EXISTS t, u; CREATE TABLE t (n INT, m INT); GRANT SELECT ON t TO ann");
    freshet_subscription* rows = NULL;
    prepare(f, "SELECT n FROM t EMIT CHANGES");
    ASSERT_OK(freshet_subscribe(f->statement, NULL, &rows, NULL));
    ASSERT_OK(freshet_poll(rows, 0, &f->result, NULL));
    freshet_result_close(f->result);
    as_admin(f, "REVOKE SELECT ON t FROM ann; INSERT INTO t VALUES (1, 1)");
    as_admin(f, changes[i]);
    assert_int_equal(freshet_poll(rows, 0, &f->result, NULL), FRESHET_NOT_FOUND);
    freshet_subscription_close(rows);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(no_clause_reads_a_column_that_is_not_granted),
      CASE(each_statement_needs_its_own_permission),
      CASE(writes_are_granted_by_column),
      CASE(bulk_writes_are_checked_too),
      CASE(a_view_shows_what_its_maker_could_read),
      CASE(no_change_makes_a_view_read_more),
      CASE(a_duplicate_key_shows_only_to_its_readers),
      CASE(a_reader_cannot_keep_writers_out),
      CASE(a_table_does_not_show_the_error_of_its_writer),
      CASE(a_rebuild_does_not_reach_another_table_of_the_name),
      CASE(only_a_readable_view_answers_for_a_readable_table),
      CASE(lists_show_only_what_is_granted),
      CASE(another_users_view_fails_in_silence),
      CASE(a_topic_needs_all_that_is_on_it),
      CASE(a_subscription_ends_with_its_permission),
      CASE(no_later_change_lets_a_revoked_subscription_catch_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
