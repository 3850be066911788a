/* What a server uses: descriptions, declared parameters, settings, and the statements that it completes. */
#include "support.h"

/* "name TYPE,name TYPE," of a result's columns. It closes the result. */
static const char* columns_of(Fixture* f, freshet_result* result) {
  size_t length = 0;
  f->text[0] = '\0';
  for (size_t i = 0; i < freshet_result_column_count(result); ++i) {
    length +=
        (size_t)snprintf(f->text + length, sizeof f->text - length, "%s %s,",
                         freshet_result_column_name(result, i), freshet_result_column_type_name(result, i));
  }
  freshet_result_close(result);
  return f->text;
}

static void assert_described(Fixture* f, const char* sql, const char* inputs, const char* outputs) {
  freshet_result* taken = NULL;
  freshet_result* given = NULL;
  prepare(f, sql);
  ASSERT_OK(freshet_describe(f->statement, &taken, &given, NULL));
  assert_int_equal(freshet_result_next(given, NULL), FRESHET_DONE);
  assert_string_equal(columns_of(f, taken), inputs);
  assert_string_equal(columns_of(f, given), outputs);
}

static void describing_infers_parameters_and_runs_nothing(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (ts TIMESTAMP, id INT PRIMARY KEY, price DECIMAL(6,2))");
  assert_described(f, "SELECT id, $3 AS x FROM t WHERE ts > $1 AND price = $2 LIMIT $4",
                   "$1 TIMESTAMP,$2 DECIMAL(6,2),$3 TEXT,$4 BIGINT,", "id INT,x TEXT,");
  assert_described(f, "INSERT INTO t (id) VALUES ($1) ON CONFLICT (id) DO UPDATE SET ts = $2 RETURNING price",
                   "$1 INT,$2 TIMESTAMP,", "price DECIMAL(6,2),");
  assert_described(f, "DELETE FROM t WHERE id = ANY($1)", "$1 INT[],", "");
  assert_described(f, "SUBSCRIBE TO (SELECT id FROM t)", "", "_commit BIGINT,_weight TINYINT,id INT,");
  assert_described(f, "SELECT add_retention_policy($1, $2::INTERVAL) AS job", "$1 TEXT,$2 INTERVAL,",
                   "job INT,");
  assert_described(f, "COPY t (price, id) FROM STDIN", "price DECIMAL(6,2),id INT,", "");
  assert_described(f, "SHOW TABLES", "", "table_name TEXT,");
  assert_described(f, "DROP TABLE t", "", "");
  assert_string_equal(rows_for(f, "SELECT count(*) FROM t"), "0;");
  prepare(f, "SELECT missing FROM t");
  assert_int_equal(freshet_describe(f->statement, NULL, NULL, new_error(f)), FRESHET_NOT_FOUND);
  assert_int_equal(freshet_error_column(f->error), 8);
}

static void a_declared_parameter_converts_its_values(void** state) {
  Fixture* f = *state;
  prepare(f, "SELECT $1 AS a, $2 AS b, $3 AS c");
  ASSERT_OK(freshet_declare_parameter(f->statement, 1, "SMALLINT", NULL));
  ASSERT_OK(freshet_declare_parameter(f->statement, 2, "DECIMAL", NULL));
  ASSERT_OK(freshet_declare_parameter(f->statement, 3, "UUID[]", NULL));
  ASSERT_MISUSE(freshet_declare_parameter(f->statement, 4, "INT", NULL));
  assert_int_equal(freshet_declare_parameter(f->statement, 1, "NONSENSE", NULL), FRESHET_NOT_FOUND);
  ASSERT_OK(freshet_bind_text(f->statement, 1, "40000", FRESHET_TERMINATED));
  ASSERT_OK(freshet_bind_text(f->statement, 2, "12.50", FRESHET_TERMINATED));
  ASSERT_OK(freshet_bind_null(f->statement, 3));
  assert_int_equal(freshet_run(f->statement, NULL, new_error(f)), FRESHET_OVERFLOW);
  ASSERT_CONTAINS(freshet_error_message(f->error), "parameter $1");
  ASSERT_OK(freshet_bind_int64(f->statement, 1, 4));
  run(f);
  assert_int_equal(freshet_result_column_type(f->result, 0), FRESHET_TYPE_INT16);
  assert_int_equal(freshet_result_element_type(f->result, 2), FRESHET_TYPE_UUID);
  assert_int_equal(freshet_result_element_type(f->result, 1), FRESHET_TYPE_NULL);
  assert_string_equal(rows_of(f, f->result), "4,12.50,NULL;");
}

static void commands_and_options_are_named(void** state) {
  Fixture* f = *state;
  static const char* const commands[][2] = {
      {"values (1)", "SELECT"},
      {"WITH a AS (SELECT 1) DELETE FROM t", "DELETE"},
      {"/* x */ create or replace materialized view v as select 1", "CREATE MATERIALIZED VIEW"},
      {"end", "COMMIT"},
      {"rollback to s", "ROLLBACK TO"},
      {"truncate t", "TRUNCATE TABLE"},
      {"copy t from 'stdin'", "COPY"},
      {"copy t to stdout csv force quote a, b", "COPY TO STDOUT"},
  };
  for (size_t i = 0; i < sizeof commands / sizeof commands[0]; ++i) {
    prepare(f, commands[i][0]);
    assert_string_equal(freshet_statement_command(f->statement), commands[i][1]);
  }
  const char* value = NULL;
  assert_string_equal(freshet_statement_option(f->statement, 0, &value), "format");
  assert_string_equal(value, "csv");
  assert_string_equal(freshet_statement_option(f->statement, 2, &value), "force_quote");
  assert_string_equal(value, "b");
  assert_null(freshet_statement_option(f->statement, 3, NULL));
}

/* The context points into a list of fields, which "end" or "fail" ends. */
static int read_listed(void* context, const char** texts, size_t* lengths, size_t count) {
  const char* const** next = context;
  if (**next != NULL && strcmp(**next, "end") == 0) return 0;
  if (**next != NULL && strcmp(**next, "fail") == 0) return -1;
  for (size_t i = 0; i < count; ++i, ++*next) {
    texts[i] = **next;
    lengths[i] = texts[i] == NULL ? 0 : strlen(texts[i]);
  }
  return 1;
}

static freshet_status copy_in(Fixture* f, const char* const* fields) {
  freshet_result_close(f->result);
  return freshet_run_hosted(f->statement, read_listed, (void*)&fields, &f->result, new_error(f));
}

static void copy_from_the_host_is_all_or_nothing(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (id INT, n INT DEFAULT 7, note TEXT)");
  prepare(f, "COPY t (note, id) FROM STDIN");
  assert_int_equal(freshet_run(f->statement, NULL, NULL), FRESHET_UNSUPPORTED);
  ASSERT_MISUSE(freshet_run_hosted(f->statement, NULL, NULL, &f->result, NULL));
  assert_int_equal(copy_in(f, (const char*[]){"a", "1", "b", "two", "end"}), FRESHET_DATA);
  ASSERT_CONTAINS(freshet_error_message(f->error), "row 2, column 'id'");
  assert_int_equal(copy_in(f, (const char*[]){"\xff", "1", "end"}), FRESHET_DATA);
  assert_int_equal(copy_in(f, (const char*[]){"a", "1", "fail"}), FRESHET_IO);
  ASSERT_OK(copy_in(f, (const char*[]){"", "1", NULL, "2", "end"}));
  assert_int_equal(freshet_result_rows_changed(f->result), 2);
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "1,7,;2,7,NULL;");
}

static void a_default_outlasts_reset_and_read_committed_sees_new_commits(void** state) {
  Fixture* f = *state;
  freshet_connection* other = NULL;
  ASSERT_OK(freshet_connect(f->db, &other, NULL));
  ASSERT_OK(freshet_set_default(f->connection, "default_transaction_isolation", "READ COMMITTED", NULL));
  assert_int_equal(freshet_set_default(f->connection, "nothing", "1", NULL), FRESHET_NOT_FOUND);
  assert_null(freshet_get_setting(f->connection, "nothing"));
  execute(f, "SET statement_timeout = '2s'");
  assert_string_equal(freshet_get_setting(f->connection, "statement_timeout"), "2000");
  execute(f, "RESET ALL; CREATE TABLE t (n INT); BEGIN; SELECT * FROM t");
  ASSERT_OK(freshet_execute(other, "INSERT INTO t VALUES (1)", FRESHET_TERMINATED, NULL));
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;");
  execute(f, "INSERT INTO t VALUES (2)");
  assert_false(freshet_holds_up_writers(f->connection));
  execute(f, "COMMIT");
  freshet_disconnect(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(describing_infers_parameters_and_runs_nothing),
      CASE(a_declared_parameter_converts_its_values),
      CASE(commands_and_options_are_named),
      CASE(copy_from_the_host_is_all_or_nothing),
      CASE(a_default_outlasts_reset_and_read_committed_sees_new_commits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
