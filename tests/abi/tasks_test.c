/* Topologies and tasks. tests/library/tasks_test.py compares their results with one database's. */
#include "support.h"

#define WORDS                                                                                       \
  "CREATE STREAM words (k VARCHAR KEY, n INT) WITH (KAFKA_TOPIC='in', VALUE_FORMAT='JSON');"        \
  "CREATE TABLE sums WITH (KAFKA_TOPIC='out', PARTITIONS=4, REPLICAS=2) AS SELECT k, SUM(10 / n) s" \
  "  FROM words GROUP BY k HAVING SUM(n) < 9;"

/* The topics of WORDS. */
enum { kOut, kIn, kErrors };

static freshet_topology* plan(const char* script, uint32_t partitions) {
  freshet_topology* topology = NULL;
  const uint32_t counts[] = {4, partitions, partitions};
  ASSERT_OK(freshet_topology_plan(script, FRESHET_TERMINATED, &topology, NULL));
  ASSERT_OK(freshet_topology_set_partitions(topology, counts, 3, NULL));
  return topology;
}

static freshet_task* open_task(freshet_topology* topology, uint32_t partition,
                               const freshet_options* options) {
  freshet_task* task = NULL;
  ASSERT_OK(freshet_task_open(topology, partition, options, &task, NULL));
  return task;
}

/* Gives the one record that comes of it. */
static freshet_task_record step(freshet_task* task, const char* key, const char* value) {
  const freshet_task_record input = {{key, strlen(key), value, strlen(value), 7}, 41, kIn, 0};
  const freshet_task_record* output = NULL;
  size_t count = 0;
  ASSERT_OK(freshet_task_step(task, 0, &input, 1, &output, &count, NULL));
  assert_int_equal(count, 1);
  return *output;
}

static void a_topology_lists_its_topics(void** state) {
  (void)state;
  freshet_topology* topology = plan(WORDS, 2);
  const freshet_topic* out = freshet_topology_topic(topology, kOut);
  assert_string_equal(out->name, "out");
  assert_int_equal(out->flags, FRESHET_TOPIC_WRITTEN | FRESHET_TOPIC_COMPACTED);
  assert_int_equal(out->partitions, 4);
  assert_int_equal(out->replicas, 2);
  assert_int_equal(freshet_topology_topic(topology, kIn)->flags, FRESHET_TOPIC_READ);
  assert_int_equal(freshet_topology_topic(topology, kErrors)->flags,
                   FRESHET_TOPIC_WRITTEN | FRESHET_TOPIC_OWN);
  assert_null(freshet_topology_topic(topology, 3));
  assert_null(freshet_topology_next_notice(topology));
  freshet_topology_close(topology);
}

static void a_refusal_points_into_the_script(void** state) {
  Fixture* f = *state;
  freshet_topology* topology = NULL;
  assert_int_equal(
      freshet_topology_plan(WORDS "\n\nDROP TABLE sums", FRESHET_TERMINATED, &topology, new_error(f)),
      FRESHET_UNSUPPORTED);
  assert_int_equal(freshet_error_line(f->error), 3);
  assert_null(topology);
}

static void a_task_resumes_only_with_its_script_and_partitions(void** state) {
  Fixture* f = *state;
  const freshet_options options = disk_options(f, "task");
  freshet_topology* topology = plan(WORDS, 2);
  freshet_task* task = open_task(topology, 1, &options);
  freshet_topology_close(topology);
  assert_memory_equal(step(task, "a", "{\"n\":5}").record.value, "{\"S\":2}", 7);
  freshet_task_close(task);

  topology = plan("-- The same.\n" WORDS, 2);
  task = open_task(topology, 1, &options);
  assert_memory_equal(step(task, "a", "{\"n\":2}").record.value, "{\"S\":7}", 7);
  assert_null(step(task, "a", "{\"n\":2}").record.value);
  freshet_task_close(task);
  freshet_topology_close(topology);

  const char* const reasons[] = {"another script", "other numbers of partitions"};
  for (uint32_t i = 0; i < 2; ++i) {
    topology = plan(i == 0 ? WORDS "CREATE VIEW more AS SELECT 1" : WORDS, 2 + i);
    assert_int_equal(freshet_task_open(topology, 1, &options, &task, new_error(f)), FRESHET_INVALID);
    ASSERT_CONTAINS(freshet_error_message(f->error), reasons[i]);
    freshet_topology_close(topology);
  }
}

static void rows_and_skipped_records_are_shown_and_withdrawn(void** state) {
  Fixture* f = *state;
  const freshet_options options = disk_options(f, "shown");
  reopen(f, &options);
  freshet_topology* topology = plan(WORDS, 2);
  freshet_task* tasks[] = {open_task(topology, 0, NULL), open_task(topology, 1, NULL)};
  ASSERT_OK(freshet_topology_withdraw(topology, -1, f->connection, NULL));
  step(tasks[0], "a", "{\"n\":5}");
  step(tasks[1], "b", "{\"n\":1}");
  assert_int_equal(step(tasks[1], "b", "{").topic, kErrors);
  ASSERT_CONTAINS(freshet_topology_next_notice(topology), "skips 1 record");
  for (int i = 0; i < 4; ++i)
    ASSERT_OK(freshet_task_show(tasks[i % 2], FRESHET_SHOW_ROWS, f->connection, NULL));
  for (int i = 0; i < 2; ++i) freshet_task_close(tasks[i]);
  reopen(f, &options);
  assert_string_equal(rows_for(f, "SELECT * FROM sums ORDER BY k"), "a,2;b,10;");
  assert_string_equal(rows_for(f, "SELECT source, record_offset FROM freshet_record_errors"), "words,41;");
  assert_int_equal(try_execute(f, "INSERT INTO sums VALUES ('c', 1)"), FRESHET_INVALID);
  ASSERT_OK(freshet_topology_withdraw(topology, 0, f->connection, NULL));
  assert_string_equal(rows_for(f, "SELECT * FROM sums"), "b,10;");

  execute(f, "DROP TABLE sums; CREATE TABLE sums (k TEXT, s INT); INSERT INTO sums VALUES ('mine', 1)");
  assert_int_equal(freshet_topology_withdraw(topology, -1, f->connection, NULL), FRESHET_EXISTS);
  assert_string_equal(rows_for(f, "SELECT * FROM sums"), "mine,1;");
  freshet_topology_close(topology);
}

static void only_an_administrator_is_shown_rows(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE USER ann; GRANT CREATE TABLE TO ann");
  const freshet_principal ann = {sizeof ann, 0, "ann", NULL, 0};
  freshet_connection* connection = NULL;
  ASSERT_OK(freshet_connect_as(f->db, &ann, &connection, NULL));
  freshet_topology* topology = plan(WORDS, 1);
  freshet_task* task = open_task(topology, 0, NULL);
  assert_int_equal(freshet_topology_withdraw(topology, -1, connection, NULL), FRESHET_DENIED);
  assert_int_equal(freshet_task_show(task, FRESHET_SHOW_ROWS, connection, NULL), FRESHET_DENIED);
  freshet_task_close(task);
  freshet_topology_close(topology);
  freshet_disconnect(connection);
}

static void misuse_is_reported(void** state) {
  Fixture* f = *state;
  freshet_topology* topology = plan(WORDS, 2);
  freshet_task* task = NULL;
  const uint32_t counts[] = {4, 2, 2};
  ASSERT_MISUSE(freshet_topology_set_partitions(topology, counts, 3, NULL));
  ASSERT_MISUSE(freshet_task_open(topology, 2, NULL, &task, NULL));
  ASSERT_MISUSE(freshet_task_open(NULL, 0, NULL, &task, NULL));
  task = open_task(topology, 0, NULL);
  const freshet_task_record unread = {{NULL, 0, NULL, 0, 0}, 0, kOut, 0};
  const freshet_task_record* output = NULL;
  size_t count = 0;
  ASSERT_MISUSE(freshet_task_step(task, 0, &unread, 1, &output, &count, NULL));
  ASSERT_MISUSE(freshet_task_step(task, 0, NULL, 1, &output, &count, NULL));
  assert_int_equal(freshet_task_show(task, FRESHET_SHOW_ROWS, f->connection, NULL), FRESHET_NOT_FOUND);
  freshet_task_close(task);
  freshet_topology_close(topology);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(a_topology_lists_its_topics),
      CASE(a_refusal_points_into_the_script),
      CASE(a_task_resumes_only_with_its_script_and_partitions),
      CASE(rows_and_skipped_records_are_shown_and_withdrawn),
      CASE(only_an_administrator_is_shown_rows),
      CASE(misuse_is_reported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
