/* Errors and their positions, scripts, and notices. */
#include "support.h"

static void each_kind_of_fault_has_its_status(void** state) {
  Fixture* f = *state;
  static const struct {
    const char* sql;
    freshet_status status;
  } faults[] = {
      {"SELECT FROM", FRESHET_SYNTAX},
      {"SELECT n FROM t WHERE n", FRESHET_INVALID},
      {"SELECT * FROM nowhere", FRESHET_NOT_FOUND},
      {"CREATE TABLE t (n INT)", FRESHET_EXISTS},
      {"INSERT INTO t VALUES ('x')", FRESHET_DATA},
      {"SELECT 9223372036854775807 + 1", FRESHET_OVERFLOW},
      {"INSERT INTO t VALUES (NULL)", FRESHET_CONSTRAINT},
      {"CREATE TABLE u (n XML)", FRESHET_UNSUPPORTED},
  };
  execute(f, "CREATE TABLE t (n INT NOT NULL)");
  for (size_t i = 0; i < sizeof faults / sizeof faults[0]; ++i) {
    assert_int_equal(try_execute(f, faults[i].sql), faults[i].status);
    assert_int_equal(freshet_error_status(f->error), faults[i].status);
  }
}

static void columns_count_characters_and_offsets_count_bytes(void** state) {
  Fixture* f = *state;
  assert_int_equal(try_execute(f, "SELECT\n'\xc3\xa9\xc3\xa9', nope"), FRESHET_NOT_FOUND);
  assert_int_equal(freshet_error_line(f->error), 2);
  assert_int_equal(freshet_error_column(f->error), 7);
  assert_int_equal(freshet_error_offset(f->error), 15);
  assert_int_equal(freshet_error_length(f->error), 4);
}

static void a_position_counts_from_the_start_of_the_script(void** state) {
  Fixture* f = *state;
  assert_int_equal(try_execute(f, "SELECT 1;\nSELECT 2; SELECT nope"), FRESHET_NOT_FOUND);
  assert_int_equal(freshet_error_line(f->error), 2);
  assert_int_equal(freshet_error_column(f->error), 18);
  assert_int_equal(freshet_error_offset(f->error), 27);
}

static void a_prepared_statement_keeps_its_text_for_positions(void** state) {
  Fixture* f = *state;
  char sql[] = "SELECT 1,\n  nope";
  prepare(f, sql);
  memset(sql, ' ', sizeof sql - 1);
  assert_int_equal(freshet_run(f->statement, NULL, new_error(f)), FRESHET_NOT_FOUND);
  assert_int_equal(freshet_error_line(f->error), 2);
  assert_int_equal(freshet_error_column(f->error), 3);
}

static void an_error_outside_sql_has_no_position_or_hint(void** state) {
  Fixture* f = *state;
  assert_int_equal(freshet_appender_open(f->connection, "nowhere", &f->appender, new_error(f)),
                   FRESHET_NOT_FOUND);
  ASSERT_CONTAINS(freshet_error_message(f->error), "nowhere");
  assert_string_equal(freshet_error_hint(f->error), "");
  assert_int_equal(freshet_error_line(f->error), 0);
  assert_int_equal(freshet_error_column(f->error), 0);
  assert_int_equal(freshet_error_offset(f->error), 0);
  assert_int_equal(freshet_error_length(f->error), 0);
}

static void a_misspelling_gets_a_hint(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  assert_int_equal(try_execute(f, "SELECT * FROM tiks"), FRESHET_NOT_FOUND);
  ASSERT_CONTAINS(freshet_error_hint(f->error), "ticks");
}

static void success_leaves_the_error_untouched(void** state) {
  Fixture* f = *state;
  assert_int_equal(try_execute(f, "SELECT nope"), FRESHET_NOT_FOUND);
  const freshet_error* before = f->error;
  ASSERT_OK(freshet_execute(f->connection, "SELECT 1", FRESHET_TERMINATED, &f->error));
  assert_ptr_equal(f->error, before);
}

static void the_error_is_optional(void** state) {
  Fixture* f = *state;
  assert_int_equal(freshet_execute(f->connection, "SELECT (", FRESHET_TERMINATED, NULL), FRESHET_SYNTAX);
}

static void a_script_commits_up_to_its_first_error(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  assert_int_equal(
      try_execute(f, "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2), ('x'); INSERT INTO t VALUES (3)"),
      FRESHET_DATA);
  assert_int_equal(try_execute(f, "INSERT INTO t VALUES (4); INSERT t; INSERT INTO t VALUES (5)"),
                   FRESHET_SYNTAX);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;4;");
}

static void a_script_may_be_empty(void** state) {
  Fixture* f = *state;
  ASSERT_OK(try_execute(f, ""));
  ASSERT_OK(try_execute(f, " ;; -- nothing\n/* at all */;"));
}

static void text_ends_at_its_length(void** state) {
  Fixture* f = *state;
  const char sql[] = {'S', 'E', 'L', 'E', 'C', 'T', ' ', '1', '('};
  ASSERT_OK(freshet_execute(f->connection, sql, sizeof sql - 1, NULL));
  assert_int_equal(freshet_execute(f->connection, sql, sizeof sql, NULL), FRESHET_SYNTAX);
}

static void sql_must_be_utf8(void** state) {
  Fixture* f = *state;
  assert_int_equal(try_execute(f, "SELECT '\xff'"), FRESHET_SYNTAX);
  ASSERT_CONTAINS(freshet_error_message(f->error), "UTF-8");
}

static void statement_length_finds_the_first_real_semicolon(void** state) {
  (void)state;
  assert_int_equal(freshet_statement_length("SELECT 1; SELECT 2;", FRESHET_TERMINATED), 9);
  assert_int_equal(freshet_statement_length("';' \";\" /*;*/ --;\n; x", FRESHET_TERMINATED), 19);
}

static void statement_length_is_zero_until_the_end_comes(void** state) {
  (void)state;
  assert_int_equal(freshet_statement_length("", FRESHET_TERMINATED), 0);
  assert_int_equal(freshet_statement_length("SELECT 1;", 8), 0);
  assert_int_equal(freshet_statement_length("SELECT 'a;", FRESHET_TERMINATED), 0);
  assert_int_equal(freshet_statement_length("SELECT /* ;", FRESHET_TERMINATED), 0);
}

/* Reading the view freshet_totals` then gives a notice. */
static void break_totals(Fixture* f) {
  create_ticks(f);
  execute(f, "INSERT INTO ticks VALUES (now(), 'a', 9223372036854775807), (now(), 'a', 1)");
  while (freshet_next_notice(f->connection) != NULL) continue;
}

static void a_notice_is_taken_once(void** state) {
  Fixture* f = *state;
  break_totals(f);
  execute(f, "SELECT * FROM totals");
  ASSERT_CONTAINS(freshet_next_notice(f->connection), "totals");
  assert_null(freshet_next_notice(f->connection));
}

static void notices_belong_to_their_connection(void** state) {
  Fixture* f = *state;
  break_totals(f);
  freshet_connection* other = NULL;
  ASSERT_OK(freshet_connect(f->db, &other, NULL));
  ASSERT_OK(freshet_execute(other, "SELECT * FROM totals", FRESHET_TERMINATED, NULL));
  assert_null(freshet_next_notice(f->connection));
  assert_non_null(freshet_next_notice(other));
  freshet_disconnect(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(each_kind_of_fault_has_its_status),
      CASE(columns_count_characters_and_offsets_count_bytes),
      CASE(a_position_counts_from_the_start_of_the_script),
      CASE(a_prepared_statement_keeps_its_text_for_positions),
      CASE(an_error_outside_sql_has_no_position_or_hint),
      CASE(a_misspelling_gets_a_hint),
      CASE(success_leaves_the_error_untouched),
      CASE(the_error_is_optional),
      CASE(a_script_commits_up_to_its_first_error),
      CASE(a_script_may_be_empty),
      CASE(text_ends_at_its_length),
      CASE(sql_must_be_utf8),
      CASE(statement_length_finds_the_first_real_semicolon),
      CASE(statement_length_is_zero_until_the_end_comes),
      CASE(a_notice_is_taken_once),
      CASE(notices_belong_to_their_connection),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
