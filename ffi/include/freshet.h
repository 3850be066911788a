/* Freshet: an embeddable SQL engine whose views stay up to date as rows arrive.
 * SPDX-License-Identifier: Apache-2.0
 *
 * These rules hold for every function.
 *
 * Errors     A function that can fail returns a status. If it takes `error` and that is not NULL, a failure
 *            stores an object there for the caller to free, and success leaves it untouched. A failed call
 *            changes no data. A NULL handle gives FRESHET_MISUSE, or zero where there is no status.
 * Ownership  Inputs are copied or consumed before the call returns. Handles close in any order: each keeps
 *            alive what it needs. Closing NULL does nothing. A closed handle is freed memory.
 * Threads    No handle is bound to a thread. A database may be used by many threads at once. A connection,
 *            with its statements, results and appenders, is for one thread at a time.
 * Callbacks  must not call into any database. If one does, a function with a status gives FRESHET_MISUSE, and
 *            one that appends does nothing. They may interrupt, and they may close any handle: it then closes
 *            once the call that ran the callback has done its work, on that call's thread.
 * Text       is UTF-8. It is passed with a length, or with FRESHET_TERMINATED if it ends in a zero byte.
 *            Names are always terminated.
 * Time       Timestamps are microseconds, and dates are days, since 1970 in UTC.
 * Structs    that start with their size can grow: zero one, then set `size` to its sizeof. The others
 *            never change.
 */
#ifndef FRESHET_H
#define FRESHET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define FRESHET_API __attribute__((visibility("default")))
#else
#define FRESHET_API
#endif

#define FRESHET_TERMINATED ((size_t)-1)

/* "major.minor.patch"; static. */
FRESHET_API const char* freshet_version(void);

/* ---- Errors ---- */

typedef enum freshet_status {
  FRESHET_OK = 0,
  FRESHET_SYNTAX = 1,
  FRESHET_INVALID = 2,   /* well-formed, but meaningless: wrong types, a broken rule */
  FRESHET_NOT_FOUND = 3, /* a table, column, function, zone or file */
  FRESHET_EXISTS = 4,
  FRESHET_DATA = 5, /* a value that does not convert, or a malformed file */
  FRESHET_OVERFLOW = 6,
  FRESHET_CONSTRAINT = 7,
  FRESHET_UNSUPPORTED = 8,
  FRESHET_MEMORY = 9,
  FRESHET_IO = 10,
  FRESHET_INTERRUPTED = 11,
  FRESHET_MISUSE = 12,
  FRESHET_CORRUPT = 13, /* a stored file is damaged */
  FRESHET_BUSY = 14,    /* the database is open elsewhere, or another transaction is in the way */
  FRESHET_DENIED = 15,  /* a permission is lacking, or a password is wrong */
  FRESHET_ROW = 100,    /* not errors: what stepping through a result returns */
  FRESHET_DONE = 101,
  FRESHET_AGAIN = 102 /* only after freshet_result_limit_work() */
} freshet_status;

typedef struct freshet_error freshet_error;

FRESHET_API freshet_status freshet_error_status(const freshet_error* error);
/* The texts live as long as the error. The hint is "" if there is none. */
FRESHET_API const char* freshet_error_message(const freshet_error* error);
FRESHET_API const char* freshet_error_hint(const freshet_error* error);
/* Where the fault is in the SQL text that was passed in. Lines and columns (in characters) count from 1;
 * the offset and length are bytes. All are 0 if the error has no position. */
FRESHET_API size_t freshet_error_line(const freshet_error* error);
FRESHET_API size_t freshet_error_column(const freshet_error* error);
FRESHET_API size_t freshet_error_offset(const freshet_error* error);
FRESHET_API size_t freshet_error_length(const freshet_error* error);
FRESHET_API void freshet_error_free(freshet_error* error);

/* ---- File systems ---- */

/* One directory, kept by the host, that holds a database. Names are plain, with no folders.
 *
 * Every callback is required. Each int result is 0, or a positive value of <errno.h>. Callbacks may be called
 * from several threads at once, also to read or sync a file while it is written elsewhere.
 * The struct is copied; the context must last until the database's last handle closes.
 *
 * A crash must keep everything that was synced. Each write or truncation since its file's last sync may
 * survive, vanish or leave garbage in the bytes that it covered, but in no others. Each creation, rename or
 * removal since the last sync_directory may or may not have happened, and a rename is atomic. */
typedef struct freshet_file_system {
  uint32_t size;
  /* Passed to each callback. */
  void* context;
  /* Takes the directory until unlock, or until the process ends. EBUSY or EAGAIN if it is taken. */
  int (*lock)(void* context);
  void (*unlock)(void* context);
  /* Opens a file to read and write, and stores any value that stands for it. If `replace` is not 0, the file
   * is new and empty, in place of any of that name; otherwise a missing one gives ENOENT. A file may be open
   * more than once, and stays open when it is renamed. */
  int (*open)(void* context, const char* name, int replace, void** file);
  void (*close)(void* context, void* file);
  /* Stores the number of bytes read in `count`: fewer than `length` only where the file ends. */
  int (*read)(void* context, void* file, uint64_t offset, void* buffer, size_t length, size_t* count);
  /* Writes all of the bytes, extending the file if need be. A failure may leave some written. */
  int (*write)(void* context, void* file, uint64_t offset, const void* bytes, size_t length);
  int (*truncate)(void* context, void* file, uint64_t size);
  int (*sync)(void* context, void* file);
  int (*file_size)(void* context, void* file, uint64_t* size);
  /* Replaces any file named `to`. */
  int (*rename)(void* context, const char* from, const char* to);
  /* The file is not open. */
  int (*remove)(void* context, const char* name);
  /* Calls `visit` with `state` for each file, except any that the lock needs. */
  int (*list)(void* context, void (*visit)(void* state, const char* name), void* state);
  int (*sync_directory)(void* context);
} freshet_file_system;

/* ---- Executors ---- */

/* Threads that the host lends. The struct is copied; the context must last until the database's last handle
 * closes. */
typedef struct freshet_executor {
  uint32_t size;
  void* context;
  /* Calls `task` with `state` once for each index below `count`, in any order and on as many threads as it
   * can spare, and returns when all have returned. Several threads may be in it at once, but no task calls
   * it. The database may be locked meanwhile, so it must not wait for a thread that could be waiting for the
   * database: let the calling thread take whatever tasks no other has. A task needs as much stack as a
   * statement does. */
  void (*run)(void* context, size_t count, void (*task)(void* state, size_t index), void* state);
} freshet_executor;

#define FRESHET_MOST_THREADS 256

/* ---- Databases ---- */

typedef struct freshet_db freshet_db;

/* COPY may read and write files. */
#define FRESHET_OPEN_ALLOW_FILES 1U
/* The clock starts at `now`, and moves only by SET clock. */
#define FRESHET_OPEN_MANUAL_CLOCK 2U
/* A thread of the library's own calls freshet_tick(). */
#define FRESHET_OPEN_BACKGROUND_TICK 4U
/* Fail with FRESHET_NOT_FOUND if there is no database, rather than create one. */
#define FRESHET_OPEN_EXISTING 8U

/* When commits are made safe from a power cut. One that is lost is lost whole, with all that follow it. */
#define FRESHET_SYNC_FULL 0U     /* before each returns */
#define FRESHET_SYNC_INTERVAL 1U /* by the first commit or tick after `sync_interval_ms` */
#define FRESHET_SYNC_OFF 2U      /* at checkpoints, and when a live view flushes */
/* Before each returns, but outside the lock, so that concurrent writers share a sync. Readers and subscribers
 * may see a commit just before it is safe. If the sync fails, the call does too, though the commit shows
 * until the database is reopened. Background work is synced as with FRESHET_SYNC_INTERVAL. */
#define FRESHET_SYNC_SHARED 3U

/* Callbacks may be called from any thread that uses the database or is lent to it, until its last handle
 * closes. One that is NULL takes the system's. */
typedef struct freshet_options {
  uint32_t size;
  uint32_t flags;
  /* The database's directory. With neither this nor `file_system`, the database is in memory. */
  const char* path;
  /* The most bytes that data, view state and running queries may take; 0 for no limit. */
  uint64_t memory_limit;
  int64_t now;
  /* Passed to each callback. */
  void* context;
  int64_t (*clock)(void* context);
  /* Both or neither. Blocks are aligned to 8; NULL means that there is no memory. */
  void* (*allocate)(void* context, size_t bytes);
  void (*release)(void* context, void* block, size_t bytes);
  /* The TZif file (RFC 8536) of an IANA zone, whatever the case of its name, or NULL if it is unknown. The
   * bytes are copied at once. */
  const void* (*zone)(void* context, const char* name, size_t* bytes);
  /* If not NULL, it is used instead of `path`. */
  const freshet_file_system* file_system;
  /* One of FRESHET_SYNC_*. */
  uint32_t sync;
  /* 0 for 1000. */
  uint32_t sync_interval_ms;
  /* The size of the log that makes a checkpoint due; 0 for the default. */
  uint64_t checkpoint_bytes;
  /* May be NULL. Called once, after all other callbacks and those of `file_system`, when the last handle has
   * closed. If freshet_open() fails, it is not called, and the context is still the caller's. */
  void (*dispose)(void* context);
  /* How many threads may share a large commit, backfill or scan, counting the one that asks for it; 0 for 1.
   * Results do not depend on it. The library keeps the others in a pool, unless there is an `executor`. */
  uint64_t threads;
  /* May be NULL. Otherwise `threads` must be at least 2. */
  const freshet_executor* executor;
} freshet_options;

/* `options` may be NULL. */
FRESHET_API freshet_status freshet_open(const freshet_options* options, freshet_db** db,
                                        freshet_error** error);
FRESHET_API void freshet_close(freshet_db* db);

/* The bytes now charged to the memory limit. */
FRESHET_API uint64_t freshet_memory_used(const freshet_db* db);

#define FRESHET_NEVER INT64_MAX

/* Does due background work, stopping after about `budget_rows` rows of it (0 for no bound). `next_due`,
 * which may be NULL, gets the time at which there is more: not after now if some is left, or FRESHET_NEVER.
 */
FRESHET_API freshet_status freshet_tick(freshet_db* db, uint64_t budget_rows, int64_t* next_due,
                                        freshet_error** error);

/* Copies the database, as of one commit, into an empty directory while writes go on. The directory is
 * `file_system`, or if that is NULL, `path`, which is created if it is missing. */
FRESHET_API freshet_status freshet_backup(freshet_db* db, const char* path,
                                          const freshet_file_system* file_system, freshet_error** error);

/* Verifies every stored checksum, and every view against its query. FRESHET_CORRUPT names the first fault. */
FRESHET_API freshet_status freshet_check(freshet_db* db, freshet_error** error);

/* ---- Connections ---- */

typedef struct freshet_connection freshet_connection;

/* It acts for the built-in user "admin", who may do everything. */
FRESHET_API freshet_status freshet_connect(freshet_db* db, freshet_connection** connection,
                                           freshet_error** error);
/* Rolls back any open transaction. */
FRESHET_API void freshet_disconnect(freshet_connection* connection);

/* Whether a BEGIN still awaits its COMMIT or ROLLBACK. Until then, what this header calls a commit is only
 * staged: the connection reads it back, and other writers wait, and then get FRESHET_BUSY. */
FRESHET_API int freshet_in_transaction(const freshet_connection* connection);

/* Whether its transaction has written, and a write of another connection is waiting for that to end. */
FRESHET_API int freshet_holds_up_writers(const freshet_connection* connection);

/* The value of one of PostgreSQL's settings, such as "application_name", or NULL if there is no such setting.
 * A timeout is in milliseconds. The text lives until the next call on the connection. */
FRESHET_API const char* freshet_get_setting(const freshet_connection* connection, const char* name);
/* Sets one, and makes that what RESET returns to. Any other name gives FRESHET_NOT_FOUND. */
FRESHET_API freshet_status freshet_set_default(freshet_connection* connection, const char* name,
                                               const char* value, freshet_error** error);

/* Makes the connection's running statement fail soon with FRESHET_INTERRUPTED; statements that start later
 * are not affected. Unlike the rest, this may be called from any thread and from a signal handler. */
FRESHET_API void freshet_interrupt(freshet_connection* connection);
/* The same, for the statements that start later too, until freshet_clear_interrupt(). A deadline needs this,
 * as it may pass just before its statement starts. */
FRESHET_API void freshet_interrupt_all(freshet_connection* connection);
/* Forgets an interruption of either kind, so that it stops no result that is still open. */
FRESHET_API void freshet_clear_interrupt(freshet_connection* connection);

/* Takes the oldest unread notice, such as "column x was skipped", or returns NULL. The text lives until the
 * next call on the connection. The newest 100 are kept. */
FRESHET_API const char* freshet_next_notice(freshet_connection* connection);

/* Runs each statement of a script and drops any rows. Outside a transaction each commits on its own. The
 * first error or an interruption ends the script, and leaves any transaction open. */
FRESHET_API freshet_status freshet_execute(freshet_connection* connection, const char* sql, size_t length,
                                           freshet_error** error);

/* For programs that read SQL piece by piece: the bytes up to and including the semicolon that ends the first
 * statement, or 0 if there is none yet. Semicolons in quotes and comments end nothing. */
FRESHET_API size_t freshet_statement_length(const char* sql, size_t length);

/* ---- Access control ---- */

/* The host has authenticated it and knows its groups. It has no account in the database. */
#define FRESHET_PRINCIPAL_EXTERNAL 1U

typedef struct freshet_principal {
  uint32_t size;
  uint32_t flags;
  const char* name;
  /* Only for an external one. */
  const char* const* groups;
  size_t group_count;
} freshet_principal;

/* All that is done through the connection needs the principal's permissions, as they are at the time. One
 * that is not external must be an enabled user or service account, or else this gives FRESHET_DENIED. No
 * password is asked for: that is up to the host. */
FRESHET_API freshet_status freshet_connect_as(freshet_db* db, const freshet_principal* principal,
                                              freshet_connection** connection, freshet_error** error);

/* FRESHET_DENIED unless the user or service account is enabled and has this password. It takes some
 * milliseconds by design, whatever the outcome, and holds nobody up meanwhile. */
FRESHET_API freshet_status freshet_authenticate(freshet_db* db, const char* user, const char* password,
                                                size_t length, freshet_error** error);

#define FRESHET_VERIFIER_SIZE 160

/* For a host that speaks SCRAM-SHA-256. Fills `verifier`, of FRESHET_VERIFIER_SIZE bytes, with the terminated
 * text "SCRAM-SHA-256$iterations:salt$stored key:server key", or with "" if the user or service account has
 * no password or is disabled. FRESHET_NOT_FOUND if there is none of that name. */
FRESHET_API freshet_status freshet_password_verifier(freshet_db* db, const char* user, char* verifier);

/* ---- Prepared statements ---- */

typedef struct freshet_statement freshet_statement;
typedef struct freshet_result freshet_result;

/* Parses the first statement; names are looked up when it runs. `consumed` gets the bytes that it took; if
 * that is NULL, a second statement is an error. Text without a statement gives FRESHET_OK and NULL. */
FRESHET_API freshet_status freshet_prepare(freshet_connection* connection, const char* sql, size_t length,
                                           freshet_statement** statement, size_t* consumed,
                                           freshet_error** error);
FRESHET_API void freshet_statement_close(freshet_statement* statement);

/* Parameters are written $1, $2, ... or ?, and count from 1. A value stays until it is replaced. Text takes
 * the type that its place calls for, as a quoted literal does. A wrong index gives FRESHET_MISUSE, and
 * text that is not UTF-8 gives FRESHET_DATA. */
FRESHET_API size_t freshet_parameter_count(const freshet_statement* statement);
FRESHET_API freshet_status freshet_bind_null(freshet_statement* statement, size_t index);
FRESHET_API freshet_status freshet_bind_boolean(freshet_statement* statement, size_t index, int value);
FRESHET_API freshet_status freshet_bind_int64(freshet_statement* statement, size_t index, int64_t value);
FRESHET_API freshet_status freshet_bind_uint64(freshet_statement* statement, size_t index, uint64_t value);
FRESHET_API freshet_status freshet_bind_double(freshet_statement* statement, size_t index, double value);
FRESHET_API freshet_status freshet_bind_text(freshet_statement* statement, size_t index, const char* text,
                                             size_t length);
FRESHET_API freshet_status freshet_bind_blob(freshet_statement* statement, size_t index, const void* bytes,
                                             size_t length);
FRESHET_API freshet_status freshet_bind_date(freshet_statement* statement, size_t index, int32_t days);
FRESHET_API freshet_status freshet_bind_timestamp(freshet_statement* statement, size_t index, int64_t micros);
FRESHET_API freshet_status freshet_bind_timestamp_ns(freshet_statement* statement, size_t index,
                                                     int64_t nanos);
FRESHET_API freshet_status freshet_bind_interval(freshet_statement* statement, size_t index, int32_t months,
                                                 int32_t days, int64_t micros);
/* Why the last bind failed, or "" if it did not. The text lives until the next. */
FRESHET_API const char* freshet_bind_message(const freshet_statement* statement);

/* Gives a parameter a type, written as in SQL, to which each run converts its value, NULL too. With "DECIMAL"
 * a value keeps the digits that it has. With "TEXT" it still takes the type that its place calls for. */
FRESHET_API freshet_status freshet_declare_parameter(freshet_statement* statement, size_t index,
                                                     const char* type, freshet_error** error);

/* What the statement does, in the words of PostgreSQL's command tags: "SELECT", "INSERT", "CREATE TABLE",
 * "ROLLBACK". There are also "SUBSCRIBE", "ROLLBACK TO", "PRODUCE" for INSERT INTO TOPIC or INDEX, and those
 * that a server completes. It lives as long as the statement. */
FRESHET_API const char* freshet_statement_command(const freshet_statement* statement);

/* Looks up the statement's names without running it, and gives two results without rows, for the caller to
 * close. `outputs` has the columns that a run, or each event, would have now. `inputs` has one for each
 * parameter: for text or no value, of the type that its place calls for. For COPY FROM STDIN, it has the
 * columns that are filled. Either may be NULL. */
FRESHET_API freshet_status freshet_describe(freshet_statement* statement, freshet_result** inputs,
                                            freshet_result** outputs, freshet_error** error);

/* A write has committed, and every view shows it, when this returns. A query's rows are computed as they are
 * read, from a snapshot taken now. `result` may be NULL to drop them. */
FRESHET_API freshet_status freshet_run(freshet_statement* statement, freshet_result** result,
                                       freshet_error** error);

/* ---- Statements that a server completes ---- */

/* These are about a client, or about what a server keeps for it, so freshet_run() refuses them.
 *
 *   Command                     Options                        What is left to the engine
 *   COPY FROM STDIN             as written                     to store the rows that it is given
 *   COPY TO STDOUT              as written                     to give rows, perhaps as a subscription
 *   DECLARE CURSOR              name, binary, hold             the same
 *   FETCH, MOVE                 name; count, unless ALL        nothing
 *   CLOSE CURSOR, DEALLOCATE    name, unless ALL               nothing
 *   DISCARD ALL                                                to reset the settings
 *   other DISCARDs, UNLISTEN                                   nothing
 */

/* The name of such a statement's option, in lower case; NULL past the last, counting from 0. `value`, which
 * may be NULL, gets its value. An option with a list comes once for each item. Both live as long as the
 * statement. */
FRESHET_API const char* freshet_statement_option(const freshet_statement* statement, size_t index,
                                                 const char** value);

/* Stores the next row's `count` fields, with a NULL text for a NULL, and returns 1; or returns 0 at the end,
 * or a negative number on failure. The texts must last until the next call. Other writers wait meanwhile. */
typedef int (*freshet_row_reader)(void* context, const char** texts, size_t* lengths, size_t count);

/* As freshet_run(), but it also does the engine's part of such a statement. `read` is for COPY FROM STDIN,
 * which converts the fields as COPY does those of a file, and is otherwise NULL. `result` is required. */
FRESHET_API freshet_status freshet_run_hosted(freshet_statement* statement, freshet_row_reader read,
                                              void* context, freshet_result** result, freshet_error** error);

/* ---- Results ---- */

/* More types will be added; freshet_result_text() reads any of them. */
typedef enum freshet_type {
  FRESHET_TYPE_NULL = 0,
  FRESHET_TYPE_BOOLEAN = 1,
  FRESHET_TYPE_INT8 = 2,
  FRESHET_TYPE_INT16 = 3,
  FRESHET_TYPE_INT32 = 4,
  FRESHET_TYPE_INT64 = 5,
  FRESHET_TYPE_FLOAT = 6,
  FRESHET_TYPE_DOUBLE = 7,
  FRESHET_TYPE_TEXT = 8,
  FRESHET_TYPE_SYMBOL = 9,
  FRESHET_TYPE_DATE = 10,
  FRESHET_TYPE_TIMESTAMP = 11,
  FRESHET_TYPE_INTERVAL = 12,
  FRESHET_TYPE_DECIMAL = 13,
  FRESHET_TYPE_TIMESTAMP_NS = 14,
  FRESHET_TYPE_UUID = 15,
  FRESHET_TYPE_BLOB = 16,
  FRESHET_TYPE_JSON = 17,
  FRESHET_TYPE_LIST = 18,   /* its text is a JSON array */
  FRESHET_TYPE_STRUCT = 19, /* its text is a JSON object */
  FRESHET_TYPE_STATE = 20,  /* of an aggregate, such as stats_agg(); its text is a JSON object */
  FRESHET_TYPE_UINT64 = 21, /* narrower unsigned integers come as the next wider signed one */
  FRESHET_TYPE_DYNAMIC = 22 /* a field of a log event: see freshet_result_value_type(). JSON in Arrow */
} freshet_type;

/* Columns count from 0. A statement that returns no rows has none. A name lives as long as its result. */
FRESHET_API size_t freshet_result_column_count(const freshet_result* result);
FRESHET_API const char* freshet_result_column_name(const freshet_result* result, size_t column);
FRESHET_API freshet_type freshet_result_column_type(const freshet_result* result, size_t column);
/* The type of a LIST's elements, which for a map are STRUCTs; otherwise FRESHET_TYPE_NULL. */
FRESHET_API freshet_type freshet_result_element_type(const freshet_result* result, size_t column);
/* The type as SQL writes it, such as "DECIMAL(9,2)[]". It lives as long as the result. */
FRESHET_API const char* freshet_result_column_type_name(const freshet_result* result, size_t column);
/* The rows that the statement inserted, updated, deleted or copied. */
FRESHET_API uint64_t freshet_result_rows_changed(const freshet_result* result);
/* The commit that the statement made, or that its snapshot shows. */
FRESHET_API uint64_t freshet_result_commit(const freshet_result* result);

/* The rows that the statement has read from tables and views so far, and their size in bytes. */
FRESHET_API uint64_t freshet_result_rows_read(const freshet_result* result);
FRESHET_API uint64_t freshet_result_bytes_read(const freshet_result* result);

/* The name of a view that has answered a part of the query in place of its table; NULL past the last,
 * counting from 0. It lives as long as the result. The query reads `rows_read` rows of the two in place of
 * `rows_covered` of the table. Both may be NULL. */
FRESHET_API const char* freshet_result_accelerated_by(const freshet_result* result, size_t index,
                                                      uint64_t* rows_read, uint64_t* rows_covered);

/* For a host with one thread: a step through the result then gives FRESHET_AGAIN once it has worked through
 * about so many rows and has none to give yet. The next step goes on from there. 0 lifts the limit. */
FRESHET_API void freshet_result_limit_work(freshet_result* result, uint64_t rows);

/* Moves to the next row: FRESHET_ROW, FRESHET_DONE or an error. */
FRESHET_API freshet_status freshet_result_next(freshet_result* result, freshet_error** error);

/* The column's type, except that a DYNAMIC gives what the current row holds: NULL, BOOLEAN, INT64, DOUBLE or
 * TEXT. The functions below read it as that. */
FRESHET_API freshet_type freshet_result_value_type(const freshet_result* result, size_t column);

/* The current row's values. A NULL, a type that the function does not read, or no such value gives zero. */
FRESHET_API int freshet_result_is_null(const freshet_result* result, size_t column);
/* Booleans, integers, dates and timestamps. A TIMESTAMP_NS gives nanoseconds. */
FRESHET_API int64_t freshet_result_int64(const freshet_result* result, size_t column);
/* A UINT64, or another integer that is not negative. freshet_result_int64() reads one that fits too. */
FRESHET_API uint64_t freshet_result_uint64(const freshet_result* result, size_t column);
/* Integers and floating-point numbers, and the nearest to a DECIMAL. */
FRESHET_API double freshet_result_double(const freshet_result* result, size_t column);
FRESHET_API void freshet_result_interval(const freshet_result* result, size_t column, int32_t* months,
                                         int32_t* days, int64_t* micros);
/* The bytes of a BLOB or a UUID, valid until the result moves on or closes. `length` may be NULL. */
FRESHET_API const void* freshet_result_blob(const freshet_result* result, size_t column, size_t* length);
/* Any value, as a cast to TEXT gives it. Terminated, and valid until the result moves on or closes.
 * `length` may be NULL. */
FRESHET_API const char* freshet_result_text(freshet_result* result, size_t column, size_t* length);

FRESHET_API void freshet_result_close(freshet_result* result);

/* ---- Subscriptions ---- */

/* A subscription gives the rows of a table, a view or a query, and then what each commit does to them. It
 * sees only what is committed. It does not belong to the connection that opened it, and is for one thread at
 * a time. */
typedef struct freshet_subscription freshet_subscription;

/* More kinds may be added; those will have no rows, and can be ignored. */
typedef enum freshet_event {
  FRESHET_EVENT_NONE = 0,     /* the result is a statement's */
  FRESHET_EVENT_SNAPSHOT = 1, /* all the rows, in place of any from earlier events */
  FRESHET_EVENT_CHANGE = 2,   /* the rows that a commit retracts, then those that it inserts */
  FRESHET_EVENT_EXPIRY = 3,   /* the rows that a TTL, a retention, TRUNCATE or DROP PARTITION took */
  FRESHET_EVENT_RESET = 4,    /* changes were missed, and the message says why; a snapshot follows */
  FRESHET_EVENT_STATUS = 5, /* the message says why the rows are not up to date, or is "" if they are again */
  FRESHET_EVENT_END =
      6 /* as many rows have come as the LIMIT after EMIT allows; each later poll gives this again */
} freshet_event;

typedef struct freshet_subscribe_options {
  uint32_t size;
  /* There are none yet. */
  uint32_t flags;
  /* If not 0, it takes the place of the statement's FROM COMMIT. */
  uint64_t from_commit;
  /* The most bytes of events that may wait to be polled; past that they give way to a reset. 0 for 16 MiB, or
   * an eighth of the memory limit if that is less. */
  uint64_t queue_bytes;
  /* The bytes of past events that a table or a maintained view is to keep for FROM COMMIT. 0 for 4 MiB, or a
   * 64th of the memory limit if that is less. Among its subscribers, the greatest counts. */
  uint64_t history_bytes;
  /* Passed to `wake`. */
  void* context;
  /* May be NULL. Called when an event or an error has come after a poll that found none, so poll until there
   * is none, at first and after each call. It runs in the thread that commits, and never once the
   * subscription has closed. It must return soon. */
  void (*wake)(void* context);
} freshet_subscribe_options;

/* Whether it is SUBSCRIBE, or has EMIT CHANGES. freshet_run() refuses such a statement. */
FRESHET_API int freshet_is_subscription(const freshet_statement* statement);

/* Subscribes with such a statement, or with any query, and the values that its parameters have now. The
 * statement may then be used again or closed. This uses the statement's connection: it leaves its notices
 * there, and freshet_interrupt() stops it. `options` may be NULL. */
FRESHET_API freshet_status freshet_subscribe(freshet_statement* statement,
                                             const freshet_subscribe_options* options,
                                             freshet_subscription** subscription, freshet_error** error);

/* Takes the next event, waiting up to `timeout_ms` for one, or without end if that is negative. If none
 * comes, `event` gets NULL and the status is FRESHET_OK. A build without threads never waits. To take a new
 * snapshot, it also waits for any statement that is writing.
 *
 * An event is a result that the caller closes. It stays valid through later polls, and may be read on another
 * thread meanwhile. Its columns are `_commit`, then `_weight` (1 for a row that comes and -1 for one that
 * goes), then those subscribed to. freshet_result_commit() gives the commit to resume from once the event has
 * been applied, or 0 if there is none.
 *
 * Any error but FRESHET_INTERRUPTED ends the subscription, and each later poll gives it again. */
FRESHET_API freshet_status freshet_poll(freshet_subscription* subscription, int32_t timeout_ms,
                                        freshet_result** event, freshet_error** error);
FRESHET_API freshet_event freshet_result_event(const freshet_result* result);
/* "" if there is none. It lives as long as the result. */
FRESHET_API const char* freshet_result_message(const freshet_result* result);

/* Makes the poll that is waiting, or else the next one, give FRESHET_INTERRUPTED; no event is lost. Any
 * thread may call this until the subscription closes, but not a signal handler. */
FRESHET_API void freshet_subscription_interrupt(freshet_subscription* subscription);
/* No poll may be under way. It waits for any statement that is writing. */
FRESHET_API void freshet_subscription_close(freshet_subscription* subscription);

/* ---- Appenders ---- */

typedef struct freshet_appender freshet_appender;

/* An appender gathers rows for one table, and commits them when flushed. */
FRESHET_API freshet_status freshet_appender_open(freshet_connection* connection, const char* table,
                                                 freshet_appender** appender, freshet_error** error);
/* Drops any rows that were not flushed. */
FRESHET_API void freshet_appender_close(freshet_appender* appender);

/* The columns that a row needs, as they were when the appender opened. They count from 0. Past the last, the
 * name is NULL; it lives as long as the appender. */
FRESHET_API const char* freshet_appender_column_name(const freshet_appender* appender, size_t column);
FRESHET_API freshet_type freshet_appender_column_type(const freshet_appender* appender, size_t column);

/* Each gives the next column of the current row, converting as INSERT does. freshet_appender_end_row()
 * reports any failure. */
FRESHET_API void freshet_append_null(freshet_appender* appender);
FRESHET_API void freshet_append_default(freshet_appender* appender);
FRESHET_API void freshet_append_boolean(freshet_appender* appender, int value);
FRESHET_API void freshet_append_int64(freshet_appender* appender, int64_t value);
FRESHET_API void freshet_append_uint64(freshet_appender* appender, uint64_t value);
FRESHET_API void freshet_append_double(freshet_appender* appender, double value);
FRESHET_API void freshet_append_text(freshet_appender* appender, const char* text, size_t length);
FRESHET_API void freshet_append_blob(freshet_appender* appender, const void* bytes, size_t length);
FRESHET_API void freshet_append_date(freshet_appender* appender, int32_t days);
FRESHET_API void freshet_append_timestamp(freshet_appender* appender, int64_t micros);
FRESHET_API void freshet_append_timestamp_ns(freshet_appender* appender, int64_t nanos);
FRESHET_API void freshet_append_interval(freshet_appender* appender, int32_t months, int32_t days,
                                         int64_t micros);

/* Ends a row, which must have a value for each column; that of a stream may be followed by its ROWTIME. A bad
 * row is dropped; the rows before it stay. */
FRESHET_API freshet_status freshet_appender_end_row(freshet_appender* appender, freshet_error** error);
/* Commits the ended rows as one statement. If that fails, the appender still has them. */
FRESHET_API freshet_status freshet_appender_flush(freshet_appender* appender, freshet_error** error);
/* Drops the rows that were not flushed, and any that is unfinished. */
FRESHET_API void freshet_appender_discard(freshet_appender* appender);

/* ---- Topics ---- */

/* For a record that is to take the clock's time. */
#define FRESHET_NO_TIMESTAMP INT64_MIN

typedef struct freshet_record {
  /* NULL for no key. */
  const void* key;
  size_t key_length;
  /* NULL for a tombstone. */
  const void* value;
  size_t value_length;
  /* Milliseconds since 1970. */
  int64_t timestamp;
} freshet_record;

/* Adds records to a topic that a stream or a table has named, as one statement. Each source on the topic
 * decodes them; one that it cannot goes to the table freshet_record_errors, with a notice, and is no failure.
 */
FRESHET_API freshet_status freshet_produce(freshet_connection* connection, const char* topic,
                                           const freshet_record* records, size_t count,
                                           freshet_error** error);

/* Gives the records that a topic has now, from an offset on, and at most `limit` unless that is 0. The caller
 * closes the result. Its columns are `offset`, `timestamp` in milliseconds, and the BLOBs `key` and `value`.
 * Offsets count from 0. */
FRESHET_API freshet_status freshet_consume(freshet_connection* connection, const char* topic, uint64_t offset,
                                           uint64_t limit, freshet_result** result, freshet_error** error);

/* ---- Pipelines over the topics of a broker ---- */

/* A topology is a script of definitions, planned to run as one task for each partition of its topics. A task
 * is a database that is given records and gives records. The host moves them, and must store a step's output,
 * the offsets of its input and the task's files together or not at all. WebAssembly lacks these functions. */
typedef struct freshet_topology freshet_topology;
typedef struct freshet_task freshet_task;

#define FRESHET_TOPIC_READ 1U
#define FRESHET_TOPIC_WRITTEN 2U
/* Only the last record of each key counts. */
#define FRESHET_TOPIC_COMPACTED 4U
/* Its name is only a word, of which the host makes one that is this pipeline's alone. */
#define FRESHET_TOPIC_OWN 8U

/* More members may be added at the end. */
typedef struct freshet_topic {
  const char* name;
  uint32_t flags;
  /* What the script asks for; 0 where it says nothing. */
  uint32_t partitions;
  uint32_t replicas;
  int64_t retention_ms;
} freshet_topic;

typedef struct freshet_task_record {
  freshet_record record;
  /* Of an input record, for the error table. */
  int64_t offset;
  /* As freshet_topology_topic() counts them. */
  uint32_t topic;
  /* Of an output record: where Kafka's Java client would put it, or -1 if it has no key. */
  int32_t partition;
} freshet_task_record;

/* FRESHET_UNSUPPORTED gives the reason that a statement cannot be distributed. */
FRESHET_API freshet_status freshet_topology_plan(const char* script, size_t length,
                                                 freshet_topology** topology, freshet_error** error);
FRESHET_API void freshet_topology_close(freshet_topology* topology);
/* NULL past the last, counting from 0. It lives as long as the topology. */
FRESHET_API const freshet_topic* freshet_topology_topic(const freshet_topology* topology, size_t index);
/* Like freshet_next_notice(), for the script and for all of its tasks. */
FRESHET_API const char* freshet_topology_next_notice(freshet_topology* topology);
/* Says how many partitions each topic has, once and before any task opens. There are as many tasks as the
 * most that a topic which is read has, and the pipeline's own topics need just so many. FRESHET_INVALID if
 * the two sides of a join differ. */
FRESHET_API freshet_status freshet_topology_set_partitions(freshet_topology* topology, const uint32_t* counts,
                                                           size_t count, freshet_error** error);
/* Gives another database a read-only table for each table and view of the script, unless it has that already,
 * and takes out what a partition's task has shown there, or any task if `partition` is negative. That task
 * must be closed. The connection is an administrator's, as for freshet_task_show(). */
FRESHET_API freshet_status freshet_topology_withdraw(freshet_topology* topology, int32_t partition,
                                                     freshet_connection* connection, freshet_error** error);

/* Opens a partition's database, and runs the script if that is new. FRESHET_INVALID if it was made by another
 * script, or for other numbers of partitions. A topology and its tasks are for one thread at a time. */
FRESHET_API freshet_status freshet_task_open(freshet_topology* topology, uint32_t partition,
                                             const freshet_options* options, freshet_task** task,
                                             freshet_error** error);
FRESHET_API void freshet_task_close(freshet_task* task);

/* No more input waits for the task. Stream time after a repartition is held back by a task that has no
 * records until it has said this for a few seconds, so step it even then. */
#define FRESHET_STEP_AT_END 1U
/* Takes records of the task's partition of the topics that are read, each topic's in order, and does the work
 * that is due. The files then hold what a next step needs. `output` is valid until that step. After a
 * failure, as when a view has stopped, the task can only be closed, and its files are of no use. */
FRESHET_API freshet_status freshet_task_step(freshet_task* task, uint32_t flags,
                                             const freshet_task_record* input, size_t count,
                                             const freshet_task_record** output, size_t* output_count,
                                             freshet_error** error);

#define FRESHET_SHOW_ROWS 1U
/* Adds the records that the task has skipped since the last call to another database's freshet_record_errors.
 * With FRESHET_SHOW_ROWS, the same commit brings the task's rows up to date in the tables that
 * freshet_topology_withdraw() has made there. A failure leaves the task as it was. */
FRESHET_API freshet_status freshet_task_show(freshet_task* task, uint32_t flags,
                                             freshet_connection* connection, freshet_error** error);

/* ---- Log events ---- */

typedef struct freshet_log_event {
  /* A JSON object, `key=value` pairs or a plain line. Bytes that are not UTF-8 are kept as \xNN. */
  const char* text;
  size_t length;
  /* Terminated. It counts unless the event has a field `source`. May be NULL. */
  const char* source;
  /* In microseconds since 1970. With FRESHET_NO_TIMESTAMP, the event's fields give it, or else the clock. */
  int64_t time;
  /* A JSON object of more fields. May be NULL. */
  const char* fields;
  size_t fields_length;
} freshet_log_event;

/* Adds the events to an index as one commit. The index is made if it is missing, and gets a column for each
 * new field; a transaction can do neither. */
FRESHET_API freshet_status freshet_ingest(freshet_connection* connection, const char* index,
                                          const freshet_log_event* events, size_t count,
                                          freshet_error** error);

/* ---- Bulk input and output: the Arrow C Data Interface ---- */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif /* ARROW_C_DATA_INTERFACE */

/* Flushes the appender, then commits a struct array (a record batch) as one statement. Columns match by name:
 * missing ones take their default, and an unknown one is an error. The caller still owns both arguments. */
FRESHET_API freshet_status freshet_append_arrow(freshet_appender* appender, const struct ArrowSchema* schema,
                                                const struct ArrowArray* array, freshet_error** error);

/* The caller releases what these two give. It stays valid until then, even after the database has closed. */
FRESHET_API freshet_status freshet_result_arrow_schema(const freshet_result* result,
                                                       struct ArrowSchema* schema, freshet_error** error);
/* Moves past the next rows and gives them as a struct array: FRESHET_ROW, FRESHET_DONE or an error. */
FRESHET_API freshet_status freshet_result_next_arrow(freshet_result* result, struct ArrowArray* array,
                                                     freshet_error** error);

/* ---- Importing text ---- */

/* Create the table, with types inferred from the first rows, if it does not exist. */
#define FRESHET_IMPORT_CREATE 1U
/* Skip bad rows and report them in a notice, instead of rejecting everything. */
#define FRESHET_IMPORT_SKIP_ERRORS 2U

typedef struct freshet_import_options {
  uint32_t size;
  uint32_t flags;
  /* The input's name, for messages. May be NULL. */
  const char* name;
  /* "csv", "tsv" or "jsonl". If NULL, the name's extension decides, or else the first line. */
  const char* format;
  void* context;
  /* Fills some of the buffer and returns how much: 0 at the end, or a negative number on failure. */
  ptrdiff_t (*read)(void* context, char* buffer, size_t capacity);
  /* More options, as COPY has them between its parentheses: "DELIMITER ';', DECIMAL ','". May be NULL. */
  const char* options;
} freshet_import_options;

/* Reads rows into a table as COPY does, in one commit. `rows`, which may be NULL, gets their number. */
FRESHET_API freshet_status freshet_import(freshet_connection* connection, const char* table,
                                          const freshet_import_options* options, uint64_t* rows,
                                          freshet_error** error);

#ifdef __cplusplus
}
#endif

#endif /* FRESHET_H */
