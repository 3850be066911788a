/* Record batches in and out. */
#include "support.h"

static void mark_schema_released(struct ArrowSchema* schema) { schema->release = NULL; }
static void mark_array_released(struct ArrowArray* array) { array->release = NULL; }

/* One column freshet_n` of type int32, holding 10, NULL, 30. */
typedef struct Batch {
  struct ArrowSchema schema, field, *fields[1];
  struct ArrowArray array, column, *columns[1];
  const void *no_buffers[1], *buffers[2];
} Batch;

static void make_batch(Batch* b) {
  static const uint8_t valid[] = {5};
  static const int32_t values[] = {10, 0, 30};
  *b = (Batch){
      .schema = {.format = "+s",
                 .name = "",
                 .n_children = 1,
                 .children = b->fields,
                 .release = mark_schema_released},
      .field = {.format = "i", .name = "n", .flags = ARROW_FLAG_NULLABLE, .release = mark_schema_released},
      .fields = {&b->field},
      .array = {.length = 3,
                .n_buffers = 1,
                .n_children = 1,
                .buffers = b->no_buffers,
                .children = b->columns,
                .release = mark_array_released},
      .column = {.length = 3,
                 .null_count = 1,
                 .n_buffers = 2,
                 .buffers = b->buffers,
                 .release = mark_array_released},
      .columns = {&b->column},
      .buffers = {valid, values},
  };
}

static freshet_status append_to(Fixture* f, const char* create, const Batch* batch) {
  execute(f, create);
  open_appender(f, "t");
  return freshet_append_arrow(f->appender, &batch->schema, &batch->array, new_error(f));
}

static void a_batch_commits_by_name_with_defaults(void** state) {
  Fixture* f = *state;
  Batch batch;
  make_batch(&batch);
  ASSERT_OK(append_to(f, "CREATE TABLE t (s TEXT DEFAULT 'd', N DOUBLE)", &batch));
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "d,10.0;d,NULL;d,30.0;");
  assert_true(batch.schema.release != NULL && batch.array.release != NULL);
}

static void an_offset_skips_rows(void** state) {
  Fixture* f = *state;
  Batch batch;
  make_batch(&batch);
  batch.array.offset = 1;
  batch.array.length = 2;
  ASSERT_OK(append_to(f, "CREATE TABLE t (n INT)", &batch));
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "NULL;30;");
}

static void pending_rows_go_first(void** state) {
  Fixture* f = *state;
  Batch batch;
  make_batch(&batch);
  execute(f, "CREATE TABLE t (n INT)");
  open_appender(f, "t");
  freshet_append_int64(f->appender, 1);
  ASSERT_OK(freshet_appender_end_row(f->appender, NULL));
  ASSERT_OK(freshet_append_arrow(f->appender, &batch.schema, &batch.array, NULL));
  assert_string_equal(rows_for(f, "SELECT * FROM t"), "1;10;NULL;30;");
}

static void an_unknown_column_is_an_error(void** state) {
  Fixture* f = *state;
  Batch batch;
  make_batch(&batch);
  assert_int_equal(append_to(f, "CREATE TABLE t (m INT)", &batch), FRESHET_NOT_FOUND);
  ASSERT_CONTAINS(freshet_error_message(f->error), "'n'");
}

static void a_bad_value_rejects_the_batch(void** state) {
  Fixture* f = *state;
  Batch batch;
  make_batch(&batch);
  assert_int_equal(append_to(f, "CREATE TABLE t (n INT NOT NULL)", &batch), FRESHET_CONSTRAINT);
  ASSERT_OK(freshet_appender_flush(f->appender, NULL));
  assert_string_equal(rows_for(f, "SELECT count(*) FROM t"), "0;");
}

static void a_released_schema_is_refused(void** state) {
  Fixture* f = *state;
  Batch batch;
  make_batch(&batch);
  batch.schema.release = NULL;
  assert_int_not_equal(append_to(f, "CREATE TABLE t (n INT)", &batch), FRESHET_OK);
  ASSERT_CONTAINS(freshet_error_message(f->error), "released");
}

static void output_outlives_the_database(void** state) {
  Fixture* f = *state;
  struct ArrowSchema schema;
  struct ArrowArray array;
  query(f, "SELECT nullif(i, 2) AS n, repeat('x', i) AS s FROM generate_series(1, 3) AS g(i)");
  ASSERT_OK(freshet_result_arrow_schema(f->result, &schema, NULL));
  assert_int_equal(freshet_result_next_arrow(f->result, &array, NULL), FRESHET_ROW);
  close_all(f);
  assert_string_equal(schema.format, "+s");
  assert_int_equal(schema.n_children, 2);
  assert_string_equal(schema.children[0]->name, "n");
  assert_string_equal(schema.children[0]->format, "l");
  assert_string_equal(schema.children[1]->format, "u");
  assert_int_equal(array.length, 3);
  assert_int_equal(*(const uint8_t*)array.children[0]->buffers[0] & 7, 5);
  assert_int_equal(((const int64_t*)array.children[0]->buffers[1])[2], 3);
  const int32_t offsets[] = {0, 1, 3, 6};
  assert_memory_equal(array.children[1]->buffers[1], offsets, sizeof offsets);
  assert_memory_equal(array.children[1]->buffers[2], "xxxxxx", 6);
  array.release(&array);
  schema.release(&schema);
  assert_true(array.release == NULL && schema.release == NULL);
}

static void batches_carry_on_after_single_rows(void** state) {
  Fixture* f = *state;
  query(f, "SELECT i FROM generate_series(1, 20000) AS g(i)");
  ASSERT_ROW(f->result);
  int64_t expected = 2;
  struct ArrowArray array;
  while (freshet_result_next_arrow(f->result, &array, NULL) == FRESHET_ROW) {
    const int64_t* values = array.children[0]->buffers[1];
    for (int64_t i = 0; i < array.length; ++i)
      assert_int_equal(values[array.children[0]->offset + i], expected++);
    array.release(&array);
  }
  assert_int_equal(expected, 20001);
}

static void an_empty_result_has_no_batch(void** state) {
  Fixture* f = *state;
  struct ArrowArray array;
  query(f, "SELECT 1 WHERE false");
  assert_int_equal(freshet_result_next_arrow(f->result, &array, NULL), FRESHET_DONE);
}

static void every_type_makes_the_round_trip(void** state) {
  Fixture* f = *state;
  execute(f,
          "CREATE TABLE t (a BOOLEAN, b TINYINT, c SMALLINT, d INT, e BIGINT, f FLOAT, g DOUBLE, h TEXT, i "
          "SYMBOL, "
          "j DATE, k TIMESTAMP, l INTERVAL);"
          "INSERT INTO t VALUES (true, -1, -2, -3, -4, 0.5, 0.1, 'h', 'i', '1969-01-01', now(), '1 month');"
          "INSERT INTO t (a) VALUES (NULL)");
  struct ArrowSchema schema;
  struct ArrowArray array;
  query(f, "SELECT * FROM t");
  ASSERT_OK(freshet_result_arrow_schema(f->result, &schema, NULL));
  assert_int_equal(freshet_result_next_arrow(f->result, &array, NULL), FRESHET_ROW);
  execute(f, "DELETE FROM t");
  open_appender(f, "t");
  ASSERT_OK(freshet_append_arrow(f->appender, &schema, &array, NULL));
  array.release(&array);
  schema.release(&schema);
  assert_string_equal(rows_for(f, "SELECT * FROM t"),
                      "true,-1,-2,-3,-4,0.5,0.1,h,i,1969-01-01,2026-01-01T00:00:00.000000Z,1 mon;"
                      "NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL;");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(a_batch_commits_by_name_with_defaults),
      CASE(an_offset_skips_rows),
      CASE(pending_rows_go_first),
      CASE(an_unknown_column_is_an_error),
      CASE(a_bad_value_rejects_the_batch),
      CASE(a_released_schema_is_refused),
      CASE(output_outlives_the_database),
      CASE(batches_carry_on_after_single_rows),
      CASE(an_empty_result_has_no_batch),
      CASE(every_type_makes_the_round_trip),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
