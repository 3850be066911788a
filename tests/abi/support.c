#include "support.h"

#include <ftw.h>
#include <stdlib.h>

static void* allocate(void* context, size_t bytes) {
  Fixture* f = context;
  pthread_mutex_lock(&f->lock);
  void* block = f->refuses_memory ? NULL : malloc(bytes);
  if (block != NULL) f->bytes_held += bytes;
  pthread_mutex_unlock(&f->lock);
  return block;
}

static void release(void* context, void* block, size_t bytes) {
  Fixture* f = context;
  pthread_mutex_lock(&f->lock);
  f->bytes_held -= bytes;
  pthread_mutex_unlock(&f->lock);
  free(block);
}

static void require(Fixture* f, freshet_status status) {
  if (status != FRESHET_OK) fail_msg("status %d: %s", (int)status, freshet_error_message(f->error));
}

static int remove_entry(const char* path, const struct stat* status, int kind, struct FTW* place) {
  (void)status;
  (void)kind;
  (void)place;
  return remove(path);
}

int set_up(void** state) {
  Fixture* f = calloc(1, sizeof *f);
  if (f == NULL) return -1;
  *state = f;
  pthread_mutex_init(&f->lock, NULL);
  const freshet_options options = usual_options(f);
  reopen(f, &options);
  return 0;
}

int tear_down(void** state) {
  Fixture* f = *state;
  close_all(f);
  if (f->folder[0] != '\0') nftw(f->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  const size_t leaked = f->bytes_held;
  pthread_mutex_destroy(&f->lock);
  free(f);
  assert_int_equal(leaked, 0);
  return 0;
}

freshet_options usual_options(Fixture* f) {
  const freshet_options options = {.size = sizeof options,
                                   .flags = FRESHET_OPEN_MANUAL_CLOCK,
                                   .now = NEW_YEAR,
                                   .context = f,
                                   .allocate = allocate,
                                   .release = release};
  return options;
}

freshet_options disk_options(Fixture* f, const char* name) {
  freshet_options options = usual_options(f);
  options.path = scratch_path(f, name);
  return options;
}

const char* scratch_path(Fixture* f, const char* name) {
  if (f->folder[0] == '\0') {
    const char* parent = getenv("TMPDIR");
    snprintf(f->folder, sizeof f->folder, "%s/freshet-test-XXXXXX", parent != NULL ? parent : "/tmp");
    assert_non_null(mkdtemp(f->folder));
  }
  snprintf(f->path, sizeof f->path, "%s/%s", f->folder, name);
  return f->path;
}

void close_all(Fixture* f) {
  new_error(f);
  freshet_appender_close(f->appender);
  freshet_result_close(f->result);
  freshet_statement_close(f->statement);
  freshet_disconnect(f->connection);
  freshet_close(f->db);
  f->appender = NULL;
  f->result = NULL;
  f->statement = NULL;
  f->connection = NULL;
  f->db = NULL;
}

void reopen(Fixture* f, const freshet_options* options) {
  close_all(f);
  require(f, freshet_open(options, &f->db, new_error(f)));
  require(f, freshet_connect(f->db, &f->connection, new_error(f)));
}

void execute(Fixture* f, const char* sql) { require(f, try_execute(f, sql)); }

void prepare(Fixture* f, const char* sql) {
  freshet_statement_close(f->statement);
  f->statement = NULL;
  require(f, freshet_prepare(f->connection, sql, FRESHET_TERMINATED, &f->statement, NULL, new_error(f)));
}

void run(Fixture* f) {
  freshet_result_close(f->result);
  f->result = NULL;
  require(f, freshet_run(f->statement, &f->result, new_error(f)));
}

void query(Fixture* f, const char* sql) {
  prepare(f, sql);
  run(f);
}

void open_appender(Fixture* f, const char* table) {
  freshet_appender_close(f->appender);
  f->appender = NULL;
  require(f, freshet_appender_open(f->connection, table, &f->appender, new_error(f)));
}

void create_ticks(Fixture* f) {
  execute(f,
          "CREATE TABLE ticks (ts TIMESTAMP, sym SYMBOL, qty BIGINT) TIMESTAMP(ts) PARTITION BY DAY;"
          "CREATE LIVE VIEW totals FLUSH EVERY 1s START FROM BEGINNING AS SELECT ts, sym, "
          "sum(qty) OVER (PARTITION BY sym ORDER BY ts ROWS 2 PRECEDING) AS total FROM ticks");
}

void add_ticks(Fixture* f, int first, int last) {
  char sql[256];
  snprintf(sql, sizeof sql,
           "INSERT INTO ticks SELECT TIMESTAMP '2026-01-01' + i * INTERVAL '1 millisecond', 'a', i "
           "FROM generate_series(%d, %d) AS g(i)",
           first, last);
  execute(f, sql);
}

const char* rows_of(Fixture* f, freshet_result* result) {
  const size_t columns = freshet_result_column_count(result);
  size_t used = 0;
  f->text[0] = '\0';
  freshet_status status = freshet_result_next(result, new_error(f));
  for (; status == FRESHET_ROW; status = freshet_result_next(result, new_error(f))) {
    for (size_t i = 0; i < columns; ++i) {
      const char* cell = freshet_result_is_null(result, i) ? "NULL" : freshet_result_text(result, i, NULL);
      used +=
          (size_t)snprintf(f->text + used, sizeof f->text - used, "%s%c", cell, i + 1 < columns ? ',' : ';');
      assert_true(used < sizeof f->text);
    }
  }
  if (status != FRESHET_DONE) require(f, status);
  return f->text;
}

const char* rows_for(Fixture* f, const char* sql) {
  freshet_statement* statement = NULL;
  freshet_result* result = NULL;
  require(f, freshet_prepare(f->connection, sql, FRESHET_TERMINATED, &statement, NULL, new_error(f)));
  require(f, freshet_run(statement, &result, new_error(f)));
  rows_of(f, result);
  freshet_result_close(result);
  freshet_statement_close(statement);
  return f->text;
}

freshet_error** new_error(Fixture* f) {
  freshet_error_free(f->error);
  f->error = NULL;
  return &f->error;
}

freshet_status try_execute(Fixture* f, const char* sql) {
  return freshet_execute(f->connection, sql, FRESHET_TERMINATED, new_error(f));
}

void become(Fixture* f, const char* user) {
  const freshet_principal principal = {.size = sizeof principal, .name = user};
  freshet_disconnect(f->connection);
  require(f, freshet_connect_as(f->db, &principal, &f->connection, new_error(f)));
}

void as_admin(Fixture* f, const char* sql) {
  freshet_connection* admin = NULL;
  require(f, freshet_connect(f->db, &admin, new_error(f)));
  const freshet_status status = freshet_execute(admin, sql, FRESHET_TERMINATED, new_error(f));
  freshet_disconnect(admin);
  require(f, status);
}

const char* denial_of(Fixture* f, const char* sql) {
  const freshet_status status = try_execute(f, sql);
  if (status == FRESHET_DENIED) return freshet_error_message(f->error);
  snprintf(f->text, sizeof f->text, "(status %d) %s", (int)status, freshet_error_message(f->error));
  return f->text;
}

const char* part_or_whole(const char* text, const char* part) {
  if (text == NULL) return "(no text)";
  return strstr(text, part) != NULL ? part : text;
}
