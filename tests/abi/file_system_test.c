/* A file system of the host's, which also shows when each sync mode syncs. */
#include "support.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

enum { kMostFiles = 64 };

typedef struct File {
  char name[64]; /* empty once it is removed or replaced */
  char* bytes;
  size_t size;
} File;

/* In memory, for one writer. A file's slot is never used again. */
typedef struct Disk {
  File files[kMostFiles];
  int file_count;
  int open_count;
  int locked;
  int syncs;
  size_t bytes_read;
  /* What writes and syncs return. */
  int write_error;
  int sync_error;
} Disk;

static File* find(Disk* disk, const char* name) {
  for (int i = 0; i < disk->file_count; ++i) {
    if (strcmp(disk->files[i].name, name) == 0) return &disk->files[i];
  }
  return NULL;
}

static int disk_lock(void* context) {
  Disk* disk = context;
  if (disk->locked) return EBUSY;
  disk->locked = 1;
  return 0;
}

static void disk_unlock(void* context) { ((Disk*)context)->locked = 0; }

static int disk_remove(void* context, const char* name) {
  File* file = find(context, name);
  if (file == NULL) return ENOENT;
  file->name[0] = '\0';
  return 0;
}

static int disk_open(void* context, const char* name, int replace, void** handle) {
  Disk* disk = context;
  if (replace) {
    if (disk->file_count == kMostFiles) return ENOSPC;
    disk_remove(disk, name);
    snprintf(disk->files[disk->file_count++].name, sizeof disk->files->name, "%s", name);
  }
  *handle = find(disk, name);
  if (*handle == NULL) return ENOENT;
  ++disk->open_count;
  return 0;
}

static void disk_close(void* context, void* handle) {
  (void)handle;
  --((Disk*)context)->open_count;
}

static int disk_read(void* context, void* handle, uint64_t offset, void* buffer, size_t length,
                     size_t* count) {
  const File* file = handle;
  const size_t left = offset < file->size ? file->size - (size_t)offset : 0;
  *count = length < left ? length : left;
  ((Disk*)context)->bytes_read += *count;
  if (*count != 0) memcpy(buffer, file->bytes + offset, *count);
  return 0;
}

static int disk_truncate(void* context, void* handle, uint64_t size) {
  (void)context;
  File* file = handle;
  char* bytes = realloc(file->bytes, (size_t)size + 1);
  if (bytes == NULL) return ENOSPC;
  if (size > file->size) memset(bytes + file->size, 0, (size_t)size - file->size);
  file->bytes = bytes;
  file->size = (size_t)size;
  return 0;
}

static int disk_write(void* context, void* handle, uint64_t offset, const void* bytes, size_t length) {
  const File* file = handle;
  int error = ((Disk*)context)->write_error;
  if (error == 0 && offset + length > file->size) error = disk_truncate(context, handle, offset + length);
  if (error == 0 && length != 0) memcpy(file->bytes + offset, bytes, length);
  return error;
}

static int disk_sync_directory(void* context) {
  Disk* disk = context;
  ++disk->syncs;
  return disk->sync_error;
}

/* While a test holds it, no sync ends. */
static pthread_mutex_t sync_gate = PTHREAD_MUTEX_INITIALIZER;

static int disk_sync(void* context, void* handle) {
  (void)handle;
  pthread_mutex_lock(&sync_gate);
  pthread_mutex_unlock(&sync_gate);
  return disk_sync_directory(context);
}

static int disk_file_size(void* context, void* handle, uint64_t* size) {
  (void)context;
  *size = ((const File*)handle)->size;
  return 0;
}

static int disk_rename(void* context, const char* from, const char* to) {
  File* file = find(context, from);
  if (file == NULL) return ENOENT;
  disk_remove(context, to);
  snprintf(file->name, sizeof file->name, "%s", to);
  return 0;
}

static int disk_list(void* context, void (*visit)(void* state, const char* name), void* state) {
  const Disk* disk = context;
  for (int i = 0; i < disk->file_count; ++i) {
    if (disk->files[i].name[0] != '\0') visit(state, disk->files[i].name);
  }
  return 0;
}

/* It outlives each test's database, even if the test fails. */
static Disk the_disk;

static const freshet_file_system kFileSystem = {.size = sizeof kFileSystem,
                                                .context = &the_disk,
                                                .lock = disk_lock,
                                                .unlock = disk_unlock,
                                                .open = disk_open,
                                                .close = disk_close,
                                                .read = disk_read,
                                                .write = disk_write,
                                                .truncate = disk_truncate,
                                                .sync = disk_sync,
                                                .file_size = disk_file_size,
                                                .rename = disk_rename,
                                                .remove = disk_remove,
                                                .list = disk_list,
                                                .sync_directory = disk_sync_directory};

/* Fails unless the database has closed its files and given up the lock. */
static int tear_down_disk(void** state) {
  close_all(*state);
  const int held = the_disk.open_count + the_disk.locked;
  for (int i = 0; i < the_disk.file_count; ++i) free(the_disk.files[i].bytes);
  memset(&the_disk, 0, sizeof the_disk);
  return tear_down(state) + held;
}

#define DISK_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down_disk)

static freshet_options host_options(Fixture* f, uint32_t sync) {
  freshet_options options = usual_options(f);
  options.file_system = &kFileSystem;
  options.sync = sync;
  options.sync_interval_ms = 500;
  return options;
}

/* Opens the disk with a table `t (n)`, and starts to count syncs. */
static void open_host(Fixture* f, uint32_t sync) {
  const freshet_options options = host_options(f, sync);
  reopen(f, &options);
  execute(f, "CREATE TABLE IF NOT EXISTS t (n INT); CHECKPOINT");
  the_disk.syncs = 0;
}

static void the_host_keeps_the_files_and_the_lock(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_FULL);
  create_ticks(f);
  add_ticks(f, 1, 19999);
  const freshet_options options = host_options(f, FRESHET_SYNC_FULL);
  freshet_db* second = NULL;
  assert_int_equal(freshet_open(&options, &second, NULL), FRESHET_BUSY);
  assert_true(the_disk.locked);
  reopen(f, &options);
  add_ticks(f, 20000, 20000);
  assert_string_equal(rows_for(f, "SELECT sum(total) FROM totals"), "599970001;");
  ASSERT_OK(freshet_check(f->db, NULL));
}

static void every_callback_is_required(void** state) {
  Fixture* f = *state;
  close_all(f);
  freshet_file_system partial = kFileSystem;
  partial.rename = NULL;
  freshet_options options = usual_options(f);
  options.file_system = &partial;
  ASSERT_MISUSE(freshet_open(&options, &f->db, NULL));
}

static void a_backup_moves_between_a_directory_and_the_host(void** state) {
  Fixture* f = *state;
  freshet_options options = disk_options(f, "db");
  reopen(f, &options);
  execute(f, "CREATE TABLE t AS SELECT 1 AS n");
  ASSERT_OK(freshet_backup(f->db, NULL, &kFileSystem, NULL));
  open_host(f, FRESHET_SYNC_FULL);
  execute(f, "INSERT INTO t VALUES (2)");
  options = disk_options(f, "copy");
  ASSERT_OK(freshet_backup(f->db, options.path, NULL, NULL));
  reopen(f, &options);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;2;");
}

/* With nothing in memory at first. */
static size_t bytes_read_for(Fixture* f, const char* sql, const char* rows) {
  const freshet_options options = host_options(f, FRESHET_SYNC_FULL);
  reopen(f, &options);
  the_disk.bytes_read = 0;
  assert_string_equal(rows_for(f, sql), rows);
  return the_disk.bytes_read;
}

static void a_scan_reads_only_the_segments_and_columns_that_it_needs(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_FULL);
  /* Twenty segments, in which only x takes much space. */
  execute(f,
          "CREATE TABLE wide AS (SELECT CAST(i AS TIMESTAMP) AS ts, CAST(i AS INT) AS n, i / 2.0 AS half, "
          "sqrt(i * i % 99991 + 0.5) AS x FROM generate_series(1, 163840) AS g(i)) TIMESTAMP(ts)");
  const size_t all = bytes_read_for(f, "SELECT count(x) FROM wide", "163840;");
  assert_true(bytes_read_for(f, "SELECT max(n) FROM wide", "163840;") < all / 10);
  assert_true(bytes_read_for(f, "SELECT count(x) FROM wide WHERE ts < CAST(11 AS TIMESTAMP)", "10;") <
              all / 10);
  assert_true(bytes_read_for(f, "SELECT count(x) FROM wide WHERE n BETWEEN 50001 AND 50010", "10;") <
              all / 10);
  assert_true(bytes_read_for(f, "SELECT count(x) FROM wide WHERE 81915 < half AND x > 0", "10;") < all / 10);
}

static void full_syncs_each_commit_and_no_query(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_FULL);
  execute(f, "INSERT INTO t VALUES (1); SELECT n FROM t; INSERT INTO t VALUES (2)");
  assert_int_equal(the_disk.syncs, 2);
}

static void interval_syncs_at_the_first_tick_or_commit_after_it(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_INTERVAL);
  execute(f, "INSERT INTO t VALUES (1); SET clock = '2026-01-01 00:00:00.499'; INSERT INTO t VALUES (2)");
  int64_t due = 0;
  ASSERT_OK(freshet_tick(f->db, 0, &due, NULL));
  assert_int_equal(due, NEW_YEAR + SECOND / 2);
  assert_int_equal(the_disk.syncs, 0);
  execute(f, "SET clock = '2026-01-01 00:00:00.5'");
  ASSERT_OK(freshet_tick(f->db, 0, &due, NULL));
  assert_int_equal(due, FRESHET_NEVER);
  assert_int_equal(the_disk.syncs, 1);
  execute(f, "INSERT INTO t VALUES (3); SET clock = '2026-01-01 00:00:01'; INSERT INTO t VALUES (4)");
  assert_int_equal(the_disk.syncs, 2);
}

static void off_syncs_at_checkpoints_only(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_OFF);
  execute(f, "INSERT INTO t VALUES (1); SET clock = '2026-01-02'; INSERT INTO t VALUES (2)");
  ASSERT_OK(freshet_tick(f->db, 0, NULL, NULL));
  assert_int_equal(the_disk.syncs, 0);
  execute(f, "CHECKPOINT");
  assert_int_not_equal(the_disk.syncs, 0);
}

static void a_full_disk_refuses_a_commit_until_there_is_room(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_FULL);
  execute(f, "INSERT INTO t VALUES (1)");
  the_disk.write_error = ENOSPC;
  assert_int_equal(try_execute(f, "INSERT INTO t VALUES (2)"), FRESHET_IO);
  assert_int_equal(try_execute(f, "CHECKPOINT"), FRESHET_IO);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;");
  the_disk.write_error = 0;
  execute(f, "INSERT INTO t VALUES (3)");
  open_host(f, FRESHET_SYNC_FULL);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;3;");
}

static void a_failed_sync_stops_writes_until_a_reopen(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_FULL);
  execute(f, "INSERT INTO t VALUES (1)");
  the_disk.sync_error = EIO;
  assert_int_equal(try_execute(f, "INSERT INTO t VALUES (2)"), FRESHET_IO);
  the_disk.sync_error = 0;
  assert_int_equal(try_execute(f, "INSERT INTO t VALUES (3)"), FRESHET_IO);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;");
  open_host(f, FRESHET_SYNC_FULL);
  execute(f, "INSERT INTO t VALUES (4)");
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;4;");
}

/* Gives the connection back if the insert succeeds. */
static void* insert_row(void* connection) {
  return freshet_execute(connection, "INSERT INTO t VALUES (1)", FRESHET_TERMINATED, NULL) == FRESHET_OK
             ? connection
             : NULL;
}

static void writers_who_come_during_a_sync_share_the_next(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_SHARED);
  execute(f, "INSERT INTO t VALUES (1); SELECT n FROM t; DELETE FROM t");
  assert_int_equal(the_disk.syncs, 2);

  pthread_t threads[8];
  pthread_mutex_lock(&sync_gate);
  for (int i = 0; i < 8; ++i) {
    freshet_connection* connection = NULL;
    ASSERT_OK(freshet_connect(f->db, &connection, NULL));
    assert_int_equal(pthread_create(&threads[i], NULL, insert_row, connection), 0);
  }
  while (strcmp(rows_for(f, "SELECT count(*) FROM t"), "8;") != 0) sched_yield();
  pthread_mutex_unlock(&sync_gate);
  for (int i = 0; i < 8; ++i) {
    void* connection = NULL;
    pthread_join(threads[i], &connection);
    assert_non_null(connection);
    freshet_disconnect(connection);
  }
  assert_in_range(the_disk.syncs, 3, 4);
}

static void a_failed_shared_sync_acknowledges_nothing(void** state) {
  Fixture* f = *state;
  open_host(f, FRESHET_SYNC_SHARED);
  execute(f, "INSERT INTO t VALUES (1)");
  the_disk.sync_error = EIO;
  assert_int_equal(try_execute(f, "INSERT INTO t VALUES (2)"), FRESHET_IO);
  the_disk.sync_error = 0;
  assert_int_equal(try_execute(f, "INSERT INTO t VALUES (3)"), FRESHET_IO);
  open_host(f, FRESHET_SYNC_SHARED);
  assert_string_equal(rows_for(f, "SELECT n FROM t"), "1;");
}

/* A client that tries again must not be told that its row is there. */
static void a_write_that_finds_an_unsynced_row_does_not_acknowledge_it(void** state) {
  Fixture* f = *state;
  const char* sql = "INSERT INTO k VALUES (1) ON CONFLICT DO NOTHING";
  open_host(f, FRESHET_SYNC_SHARED);
  execute(f, "CREATE TABLE k (id INT PRIMARY KEY)");
  the_disk.sync_error = EIO;
  assert_int_equal(try_execute(f, sql), FRESHET_IO);
  the_disk.sync_error = 0;
  assert_int_equal(try_execute(f, sql), FRESHET_IO);
  execute(f, "BEGIN");
  execute(f, sql);
  assert_int_equal(try_execute(f, "COMMIT"), FRESHET_IO);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DISK_CASE(the_host_keeps_the_files_and_the_lock),
      DISK_CASE(every_callback_is_required),
      DISK_CASE(a_backup_moves_between_a_directory_and_the_host),
      DISK_CASE(a_scan_reads_only_the_segments_and_columns_that_it_needs),
      DISK_CASE(full_syncs_each_commit_and_no_query),
      DISK_CASE(interval_syncs_at_the_first_tick_or_commit_after_it),
      DISK_CASE(off_syncs_at_checkpoints_only),
      DISK_CASE(a_full_disk_refuses_a_commit_until_there_is_room),
      DISK_CASE(a_failed_sync_stops_writes_until_a_reopen),
      DISK_CASE(writers_who_come_during_a_sync_share_the_next),
      DISK_CASE(a_failed_shared_sync_acknowledges_nothing),
      DISK_CASE(a_write_that_finds_an_unsynced_row_does_not_acknowledge_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
