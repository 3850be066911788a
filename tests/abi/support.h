/* The fixture and assertions that the suites share. */
#ifndef FRESHET_TESTS_SUPPORT_H
#define FRESHET_TESTS_SUPPORT_H

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* cmocka needs the headers above. */
#include <cmocka.h>

#include "freshet.h"

/* 2026-01-01T00:00:00Z, where the fixture's clock starts. */
#define NEW_YEAR_DAYS INT32_C(20454)
#define NEW_YEAR INT64_C(1767225600000000)
#define SECOND INT64_C(1000000)

/* An empty database with a manual clock and a counting allocator. Teardown closes each handle that is not
 * NULL, and fails if the database has not then given back all its memory. */
typedef struct Fixture {
  freshet_db* db;
  freshet_connection* connection;
  freshet_statement* statement;
  freshet_result* result;
  freshet_appender* appender;
  freshet_error* error;

  pthread_mutex_t lock; /* guards the next two */
  size_t bytes_held;
  int refuses_memory;

  char folder[256]; /* made by the first scratch_path(), and removed by teardown */
  char path[512];

  int64_t now; /* for a test's own clock */
  char text[4096];
} Fixture;

int set_up(void** state);
int tear_down(void** state);
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* What set_up() opens with. The context is the fixture. */
freshet_options usual_options(Fixture* f);
/* The same, on the directory `name` of the test's own folder. The path lives until the next scratch_path().
 */
freshet_options disk_options(Fixture* f, const char* name);
const char* scratch_path(Fixture* f, const char* name);
void close_all(Fixture* f);
void reopen(Fixture* f, const freshet_options* options);

/* These fail the test on an error. Each replaces the fixture's handle of its kind. */
void execute(Fixture* f, const char* sql);
void prepare(Fixture* f, const char* sql);
void run(Fixture* f);
void query(Fixture* f, const char* sql);
void open_appender(Fixture* f, const char* table);

/* The table `ticks (ts, sym, qty)`, and the live view `totals` of each symbol's last three quantities. */
void create_ticks(Fixture* f);

/* Commits rows `first` to `last` of the symbol 'a': row i has the quantity i, and is i milliseconds into the
 * year. So rows 1 to n give totals that add up to 3n(n - 1) / 2 + 1. */
void add_ticks(Fixture* f, int first, int last);

/* The remaining rows, as in "1,a;2,NULL;". The text lives until the next call. */
const char* rows_of(Fixture* f, freshet_result* result);
/* The same for a query, leaving the fixture's handles alone. */
const char* rows_for(Fixture* f, const char* sql);

/* Where a call is to store its error. Frees the previous one. */
freshet_error** new_error(Fixture* f);
freshet_status try_execute(Fixture* f, const char* sql);

/* Replaces the fixture's connection with that of a user. */
void become(Fixture* f, const char* user);
/* Runs a script on a connection of the admin's own. */
void as_admin(Fixture* f, const char* sql);
/* The message with which the statement is denied, or what happened instead. */
const char* denial_of(Fixture* f, const char* sql);

#define ASSERT_DENIED(f, sql, message) assert_string_equal(denial_of((f), (sql)), (message))
#define ASSERT_OK(call) assert_int_equal((call), FRESHET_OK)
#define ASSERT_MISUSE(call) assert_int_equal((call), FRESHET_MISUSE)
#define ASSERT_ROW(result) assert_int_equal(freshet_result_next((result), NULL), FRESHET_ROW)
#define ASSERT_CONTAINS(text, part) assert_string_equal(part_or_whole((text), (part)), (part))
/* `part` if the text holds it, or else the text, for the failure to show. */
const char* part_or_whole(const char* text, const char* part);

#endif /* FRESHET_TESTS_SUPPORT_H */
