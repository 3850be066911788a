/* Importing text through a callback. */
#include "support.h"

/* Gives the text three bytes at a time, and fails at a '!'. */
static ptrdiff_t read_slowly(void* context, char* buffer, size_t capacity) {
  const char** text = context;
  size_t count = 0;
  for (; count < 3 && count < capacity && **text != '\0'; ++count) {
    if (**text == '!') return -1;
    buffer[count] = *(*text)++;
  }
  return (ptrdiff_t)count;
}

static freshet_status import(Fixture* f, freshet_import_options options, const char* text, uint64_t* rows) {
  options.size = sizeof options;
  options.context = &text;
  options.read = read_slowly;
  return freshet_import(f->connection, "t", &options, rows, new_error(f));
}

static void rows_are_counted_and_matched_by_name(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT, s TEXT)");
  uint64_t rows = 0;
  ASSERT_OK(import(f, (freshet_import_options){0}, "s,n\n\"a,\nb\",1\n,2", &rows));
  assert_int_equal(rows, 2);
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "1,a,\nb;2,NULL;");
}

static void a_missing_table_is_created_only_on_request(void** state) {
  Fixture* f = *state;
  const char* text = "{\"n\": 1, \"x\": 1.5, \"d\": \"2026-01-02\"}\n";
  assert_int_equal(import(f, (freshet_import_options){0}, text, NULL), FRESHET_NOT_FOUND);
  ASSERT_OK(import(f, (freshet_import_options){.flags = FRESHET_IMPORT_CREATE}, text, NULL));
  assert_string_equal(rows_for(f, "SELECT n + 1, x * 2, d + 1 FROM t"), "2,3.0,2026-01-03;");
}

static void the_format_beats_the_extension(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  ASSERT_OK(import(f, (freshet_import_options){.name = "a.jsonl", .format = "csv"}, "n\n1\n", NULL));
  assert_int_equal(import(f, (freshet_import_options){.name = "a.jsonl"}, "n\n2\n", NULL), FRESHET_DATA);
  assert_int_equal(import(f, (freshet_import_options){.format = "xml"}, "n\n3\n", NULL), FRESHET_UNSUPPORTED);
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "1;");
}

static void a_bad_row_rejects_everything(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  assert_int_equal(import(f, (freshet_import_options){.name = "in.csv"}, "n\n1\nsix\n", NULL), FRESHET_DATA);
  ASSERT_CONTAINS(freshet_error_message(f->error), "in.csv, line 3, column 'n': cannot convert 'six'");
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "");
}

static void bad_rows_can_be_skipped(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  uint64_t rows = 0;
  ASSERT_OK(
      import(f, (freshet_import_options){.flags = FRESHET_IMPORT_SKIP_ERRORS}, "n\n1\nsix\n3\n", &rows));
  assert_int_equal(rows, 2);
  ASSERT_CONTAINS(freshet_next_notice(f->connection), "six");
}

static void a_failed_read_rejects_everything(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  assert_int_equal(
      import(f, (freshet_import_options){.flags = FRESHET_IMPORT_SKIP_ERRORS}, "n\n1\n2\n3\n!", NULL),
      FRESHET_IO);
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "");
}

static void a_failed_import_creates_no_table(void** state) {
  Fixture* f = *state;
  assert_int_equal(
      import(f, (freshet_import_options){.flags = FRESHET_IMPORT_CREATE}, "a,b\n1,2\n3,4,5,6\n", NULL),
      FRESHET_DATA);
  assert_int_equal(try_execute(f, "SELECT * FROM t"), FRESHET_NOT_FOUND);
}

static void options_need_a_size_and_a_reader(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  ASSERT_MISUSE(freshet_import(f->connection, "t", NULL, NULL, NULL));
  ASSERT_MISUSE(
      freshet_import(f->connection, "t", &(freshet_import_options){.read = read_slowly}, NULL, NULL));
  ASSERT_MISUSE(freshet_import(
      f->connection, "t", &(freshet_import_options){.size = sizeof(freshet_import_options)}, NULL, NULL));
}

static void the_newest_hundred_notices_come_oldest_first(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT)");
  for (int i = 1; i <= 130; ++i) {
    snprintf(f->text, sizeof f->text, "n,extra%d\n1,2\n", i);
    ASSERT_OK(import(f, (freshet_import_options){0}, f->text, NULL));
  }
  for (int i = 31; i <= 130; ++i) {
    snprintf(f->text, sizeof f->text, "extra%d", i);
    ASSERT_CONTAINS(freshet_next_notice(f->connection), f->text);
  }
  assert_null(freshet_next_notice(f->connection));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(rows_are_counted_and_matched_by_name),
      CASE(a_missing_table_is_created_only_on_request),
      CASE(the_format_beats_the_extension),
      CASE(a_bad_row_rejects_everything),
      CASE(bad_rows_can_be_skipped),
      CASE(a_failed_read_rejects_everything),
      CASE(a_failed_import_creates_no_table),
      CASE(options_need_a_size_and_a_reader),
      CASE(the_newest_hundred_notices_come_oldest_first),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
