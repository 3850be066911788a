/* The ABI as programs know it. This file compiles only while freshet.h agrees, so lines are added here and
 * never changed. */
#include "freshet.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members. */
#define VALUE(name, value) _Static_assert((name) == (value), #name)
#define FUNCTION(result, name, parameters) \
  _Static_assert(_Generic(&name, result(*) parameters: 1, default: 0), #name)
/* `struct known_X` is a copy of `struct X`, which lets the compiler work out each platform's layout. */
#define MEMBER(type, name)                                                                      \
  _Static_assert(offsetof(struct type, name) == offsetof(struct known_##type, name) &&          \
                     __builtin_types_compatible_p(__typeof__(((struct type*)0)->name),          \
                                                  __typeof__(((struct known_##type*)0)->name)), \
                 #type "." #name)
#define FIXED(type) VALUE(sizeof(struct type), sizeof(struct known_##type))
/* NOLINTEND(bugprone-macro-parentheses) */

VALUE(FRESHET_OK, 0);
VALUE(FRESHET_SYNTAX, 1);
VALUE(FRESHET_INVALID, 2);
VALUE(FRESHET_NOT_FOUND, 3);
VALUE(FRESHET_EXISTS, 4);
VALUE(FRESHET_DATA, 5);
VALUE(FRESHET_OVERFLOW, 6);
VALUE(FRESHET_CONSTRAINT, 7);
VALUE(FRESHET_UNSUPPORTED, 8);
VALUE(FRESHET_MEMORY, 9);
VALUE(FRESHET_IO, 10);
VALUE(FRESHET_INTERRUPTED, 11);
VALUE(FRESHET_MISUSE, 12);
VALUE(FRESHET_CORRUPT, 13);
VALUE(FRESHET_BUSY, 14);
VALUE(FRESHET_DENIED, 15);
VALUE(FRESHET_ROW, 100);
VALUE(FRESHET_DONE, 101);
VALUE(FRESHET_AGAIN, 102);
VALUE(FRESHET_TYPE_NULL, 0);
VALUE(FRESHET_TYPE_BOOLEAN, 1);
VALUE(FRESHET_TYPE_INT8, 2);
VALUE(FRESHET_TYPE_INT16, 3);
VALUE(FRESHET_TYPE_INT32, 4);
VALUE(FRESHET_TYPE_INT64, 5);
VALUE(FRESHET_TYPE_FLOAT, 6);
VALUE(FRESHET_TYPE_DOUBLE, 7);
VALUE(FRESHET_TYPE_TEXT, 8);
VALUE(FRESHET_TYPE_SYMBOL, 9);
VALUE(FRESHET_TYPE_DATE, 10);
VALUE(FRESHET_TYPE_TIMESTAMP, 11);
VALUE(FRESHET_TYPE_INTERVAL, 12);
VALUE(FRESHET_TYPE_DECIMAL, 13);
VALUE(FRESHET_TYPE_TIMESTAMP_NS, 14);
VALUE(FRESHET_TYPE_UUID, 15);
VALUE(FRESHET_TYPE_BLOB, 16);
VALUE(FRESHET_TYPE_JSON, 17);
VALUE(FRESHET_TYPE_LIST, 18);
VALUE(FRESHET_TYPE_STRUCT, 19);
VALUE(FRESHET_TYPE_STATE, 20);
VALUE(FRESHET_TYPE_UINT64, 21);
VALUE(FRESHET_TYPE_DYNAMIC, 22);
VALUE(FRESHET_EVENT_NONE, 0);
VALUE(FRESHET_EVENT_SNAPSHOT, 1);
VALUE(FRESHET_EVENT_CHANGE, 2);
VALUE(FRESHET_EVENT_EXPIRY, 3);
VALUE(FRESHET_EVENT_RESET, 4);
VALUE(FRESHET_EVENT_STATUS, 5);
VALUE(FRESHET_EVENT_END, 6);
VALUE(FRESHET_OPEN_ALLOW_FILES, 1U);
VALUE(FRESHET_OPEN_MANUAL_CLOCK, 2U);
VALUE(FRESHET_OPEN_BACKGROUND_TICK, 4U);
VALUE(FRESHET_OPEN_EXISTING, 8U);
VALUE(FRESHET_SYNC_FULL, 0U);
VALUE(FRESHET_SYNC_INTERVAL, 1U);
VALUE(FRESHET_SYNC_OFF, 2U);
VALUE(FRESHET_SYNC_SHARED, 3U);
VALUE(FRESHET_PRINCIPAL_EXTERNAL, 1U);
VALUE(FRESHET_VERIFIER_SIZE, 160);
VALUE(FRESHET_NEVER, INT64_MAX);
VALUE(FRESHET_NO_TIMESTAMP, INT64_MIN);
VALUE(FRESHET_IMPORT_CREATE, 1U);
VALUE(FRESHET_IMPORT_SKIP_ERRORS, 2U);
VALUE(FRESHET_TERMINATED, SIZE_MAX);

struct known_freshet_file_system {
  uint32_t size;
  void* context;
  int (*lock)(void* context);
  void (*unlock)(void* context);
  int (*open)(void* context, const char* name, int replace, void** file);
  void (*close)(void* context, void* file);
  int (*read)(void* context, void* file, uint64_t offset, void* buffer, size_t length, size_t* count);
  int (*write)(void* context, void* file, uint64_t offset, const void* bytes, size_t length);
  int (*truncate)(void* context, void* file, uint64_t size);
  int (*sync)(void* context, void* file);
  int (*file_size)(void* context, void* file, uint64_t* size);
  int (*rename)(void* context, const char* from, const char* to);
  int (*remove)(void* context, const char* name);
  int (*list)(void* context, void (*visit)(void* state, const char* name), void* state);
  int (*sync_directory)(void* context);
};
MEMBER(freshet_file_system, size);
MEMBER(freshet_file_system, context);
MEMBER(freshet_file_system, lock);
MEMBER(freshet_file_system, unlock);
MEMBER(freshet_file_system, open);
MEMBER(freshet_file_system, close);
MEMBER(freshet_file_system, read);
MEMBER(freshet_file_system, write);
MEMBER(freshet_file_system, truncate);
MEMBER(freshet_file_system, sync);
MEMBER(freshet_file_system, file_size);
MEMBER(freshet_file_system, rename);
MEMBER(freshet_file_system, remove);
MEMBER(freshet_file_system, list);
MEMBER(freshet_file_system, sync_directory);

struct known_freshet_executor {
  uint32_t size;
  void* context;
  void (*run)(void* context, size_t count, void (*task)(void* state, size_t index), void* state);
};
MEMBER(freshet_executor, size);
MEMBER(freshet_executor, context);
MEMBER(freshet_executor, run);
VALUE(FRESHET_MOST_THREADS, 256);

struct known_freshet_options {
  uint32_t size;
  uint32_t flags;
  const char* path;
  uint64_t memory_limit;
  int64_t now;
  void* context;
  int64_t (*clock)(void* context);
  void* (*allocate)(void* context, size_t bytes);
  void (*release)(void* context, void* block, size_t bytes);
  const void* (*zone)(void* context, const char* name, size_t* bytes);
  const freshet_file_system* file_system;
  uint32_t sync;
  uint32_t sync_interval_ms;
  uint64_t checkpoint_bytes;
  void (*dispose)(void* context);
  uint64_t threads;
  const freshet_executor* executor;
};
MEMBER(freshet_options, size);
MEMBER(freshet_options, flags);
MEMBER(freshet_options, path);
MEMBER(freshet_options, memory_limit);
MEMBER(freshet_options, now);
MEMBER(freshet_options, context);
MEMBER(freshet_options, clock);
MEMBER(freshet_options, allocate);
MEMBER(freshet_options, release);
MEMBER(freshet_options, zone);
MEMBER(freshet_options, file_system);
MEMBER(freshet_options, sync);
MEMBER(freshet_options, sync_interval_ms);
MEMBER(freshet_options, checkpoint_bytes);
MEMBER(freshet_options, dispose);
MEMBER(freshet_options, threads);
MEMBER(freshet_options, executor);

struct known_freshet_principal {
  uint32_t size;
  uint32_t flags;
  const char* name;
  const char* const* groups;
  size_t group_count;
};
MEMBER(freshet_principal, size);
MEMBER(freshet_principal, flags);
MEMBER(freshet_principal, name);
MEMBER(freshet_principal, groups);
MEMBER(freshet_principal, group_count);

struct known_freshet_subscribe_options {
  uint32_t size;
  uint32_t flags;
  uint64_t from_commit;
  uint64_t queue_bytes;
  uint64_t history_bytes;
  void* context;
  void (*wake)(void* context);
};
MEMBER(freshet_subscribe_options, size);
MEMBER(freshet_subscribe_options, flags);
MEMBER(freshet_subscribe_options, from_commit);
MEMBER(freshet_subscribe_options, queue_bytes);
MEMBER(freshet_subscribe_options, history_bytes);
MEMBER(freshet_subscribe_options, context);
MEMBER(freshet_subscribe_options, wake);

struct known_freshet_record {
  const void* key;
  size_t key_length;
  const void* value;
  size_t value_length;
  int64_t timestamp;
};
MEMBER(freshet_record, key);
MEMBER(freshet_record, key_length);
MEMBER(freshet_record, value);
MEMBER(freshet_record, value_length);
MEMBER(freshet_record, timestamp);
FIXED(freshet_record);

struct known_freshet_topic {
  const char* name;
  uint32_t flags;
  uint32_t partitions;
  uint32_t replicas;
  int64_t retention_ms;
};
MEMBER(freshet_topic, name);
MEMBER(freshet_topic, flags);
MEMBER(freshet_topic, partitions);
MEMBER(freshet_topic, replicas);
MEMBER(freshet_topic, retention_ms);
VALUE(FRESHET_TOPIC_READ, 1);
VALUE(FRESHET_TOPIC_WRITTEN, 2);
VALUE(FRESHET_TOPIC_COMPACTED, 4);
VALUE(FRESHET_TOPIC_OWN, 8);

struct known_freshet_task_record {
  freshet_record record;
  int64_t offset;
  uint32_t topic;
  int32_t partition;
};
MEMBER(freshet_task_record, record);
MEMBER(freshet_task_record, offset);
MEMBER(freshet_task_record, topic);
MEMBER(freshet_task_record, partition);
FIXED(freshet_task_record);
VALUE(FRESHET_STEP_AT_END, 1);
VALUE(FRESHET_SHOW_ROWS, 1);

struct known_freshet_log_event {
  const char* text;
  size_t length;
  const char* source;
  int64_t time;
  const char* fields;
  size_t fields_length;
};
MEMBER(freshet_log_event, text);
MEMBER(freshet_log_event, length);
MEMBER(freshet_log_event, source);
MEMBER(freshet_log_event, time);
MEMBER(freshet_log_event, fields);
MEMBER(freshet_log_event, fields_length);
FIXED(freshet_log_event);

struct known_freshet_import_options {
  uint32_t size;
  uint32_t flags;
  const char* name;
  const char* format;
  void* context;
  ptrdiff_t (*read)(void* context, char* buffer, size_t capacity);
  const char* options;
};
MEMBER(freshet_import_options, options);
MEMBER(freshet_import_options, size);
MEMBER(freshet_import_options, flags);
MEMBER(freshet_import_options, name);
MEMBER(freshet_import_options, format);
MEMBER(freshet_import_options, context);
MEMBER(freshet_import_options, read);

FUNCTION(const char*, freshet_version, (void));
FUNCTION(freshet_status, freshet_error_status, (const freshet_error*));
FUNCTION(const char*, freshet_error_message, (const freshet_error*));
FUNCTION(const char*, freshet_error_hint, (const freshet_error*));
FUNCTION(size_t, freshet_error_line, (const freshet_error*));
FUNCTION(size_t, freshet_error_column, (const freshet_error*));
FUNCTION(size_t, freshet_error_offset, (const freshet_error*));
FUNCTION(size_t, freshet_error_length, (const freshet_error*));
FUNCTION(void, freshet_error_free, (freshet_error*));
FUNCTION(freshet_status, freshet_open, (const freshet_options*, freshet_db**, freshet_error**));
FUNCTION(void, freshet_close, (freshet_db*));
FUNCTION(uint64_t, freshet_memory_used, (const freshet_db*));
FUNCTION(freshet_status, freshet_tick, (freshet_db*, uint64_t, int64_t*, freshet_error**));
FUNCTION(freshet_status, freshet_backup,
         (freshet_db*, const char*, const freshet_file_system*, freshet_error**));
FUNCTION(freshet_status, freshet_check, (freshet_db*, freshet_error**));
FUNCTION(freshet_status, freshet_connect, (freshet_db*, freshet_connection**, freshet_error**));
FUNCTION(freshet_status, freshet_connect_as,
         (freshet_db*, const freshet_principal*, freshet_connection**, freshet_error**));
FUNCTION(freshet_status, freshet_authenticate,
         (freshet_db*, const char*, const char*, size_t, freshet_error**));
FUNCTION(freshet_status, freshet_password_verifier, (freshet_db*, const char*, char*));
FUNCTION(void, freshet_disconnect, (freshet_connection*));
FUNCTION(int, freshet_in_transaction, (const freshet_connection*));
FUNCTION(void, freshet_interrupt, (freshet_connection*));
FUNCTION(void, freshet_interrupt_all, (freshet_connection*));
FUNCTION(void, freshet_clear_interrupt, (freshet_connection*));
FUNCTION(const char*, freshet_next_notice, (freshet_connection*));
FUNCTION(freshet_status, freshet_execute, (freshet_connection*, const char*, size_t, freshet_error**));
FUNCTION(size_t, freshet_statement_length, (const char*, size_t));
FUNCTION(freshet_status, freshet_prepare,
         (freshet_connection*, const char*, size_t, freshet_statement**, size_t*, freshet_error**));
FUNCTION(void, freshet_statement_close, (freshet_statement*));
FUNCTION(size_t, freshet_parameter_count, (const freshet_statement*));
FUNCTION(freshet_status, freshet_bind_null, (freshet_statement*, size_t));
FUNCTION(freshet_status, freshet_bind_boolean, (freshet_statement*, size_t, int));
FUNCTION(freshet_status, freshet_bind_int64, (freshet_statement*, size_t, int64_t));
FUNCTION(freshet_status, freshet_bind_uint64, (freshet_statement*, size_t, uint64_t));
FUNCTION(freshet_status, freshet_bind_double, (freshet_statement*, size_t, double));
FUNCTION(freshet_status, freshet_bind_text, (freshet_statement*, size_t, const char*, size_t));
FUNCTION(freshet_status, freshet_bind_blob, (freshet_statement*, size_t, const void*, size_t));
FUNCTION(freshet_status, freshet_bind_date, (freshet_statement*, size_t, int32_t));
FUNCTION(freshet_status, freshet_bind_timestamp, (freshet_statement*, size_t, int64_t));
FUNCTION(freshet_status, freshet_bind_timestamp_ns, (freshet_statement*, size_t, int64_t));
FUNCTION(freshet_status, freshet_bind_interval, (freshet_statement*, size_t, int32_t, int32_t, int64_t));
FUNCTION(const char*, freshet_bind_message, (const freshet_statement*));
FUNCTION(freshet_status, freshet_run, (freshet_statement*, freshet_result**, freshet_error**));
FUNCTION(size_t, freshet_result_column_count, (const freshet_result*));
FUNCTION(const char*, freshet_result_column_name, (const freshet_result*, size_t));
FUNCTION(freshet_type, freshet_result_column_type, (const freshet_result*, size_t));
FUNCTION(const char*, freshet_result_column_type_name, (const freshet_result*, size_t));
FUNCTION(uint64_t, freshet_result_rows_changed, (const freshet_result*));
FUNCTION(uint64_t, freshet_result_commit, (const freshet_result*));
FUNCTION(uint64_t, freshet_result_rows_read, (const freshet_result*));
FUNCTION(uint64_t, freshet_result_bytes_read, (const freshet_result*));
FUNCTION(const char*, freshet_result_accelerated_by, (const freshet_result*, size_t, uint64_t*, uint64_t*));
FUNCTION(void, freshet_result_limit_work, (freshet_result*, uint64_t));
FUNCTION(freshet_status, freshet_result_next, (freshet_result*, freshet_error**));
FUNCTION(freshet_type, freshet_result_value_type, (const freshet_result*, size_t));
FUNCTION(int, freshet_result_is_null, (const freshet_result*, size_t));
FUNCTION(int64_t, freshet_result_int64, (const freshet_result*, size_t));
FUNCTION(uint64_t, freshet_result_uint64, (const freshet_result*, size_t));
FUNCTION(double, freshet_result_double, (const freshet_result*, size_t));
FUNCTION(void, freshet_result_interval, (const freshet_result*, size_t, int32_t*, int32_t*, int64_t*));
FUNCTION(const void*, freshet_result_blob, (const freshet_result*, size_t, size_t*));
FUNCTION(const char*, freshet_result_text, (freshet_result*, size_t, size_t*));
FUNCTION(void, freshet_result_close, (freshet_result*));
FUNCTION(int, freshet_is_subscription, (const freshet_statement*));
FUNCTION(freshet_status, freshet_subscribe,
         (freshet_statement*, const freshet_subscribe_options*, freshet_subscription**, freshet_error**));
FUNCTION(freshet_status, freshet_poll, (freshet_subscription*, int32_t, freshet_result**, freshet_error**));
FUNCTION(freshet_event, freshet_result_event, (const freshet_result*));
FUNCTION(const char*, freshet_result_message, (const freshet_result*));
FUNCTION(void, freshet_subscription_interrupt, (freshet_subscription*));
FUNCTION(void, freshet_subscription_close, (freshet_subscription*));
FUNCTION(freshet_status, freshet_appender_open,
         (freshet_connection*, const char*, freshet_appender**, freshet_error**));
FUNCTION(void, freshet_appender_close, (freshet_appender*));
FUNCTION(const char*, freshet_appender_column_name, (const freshet_appender*, size_t));
FUNCTION(freshet_type, freshet_appender_column_type, (const freshet_appender*, size_t));
FUNCTION(void, freshet_append_null, (freshet_appender*));
FUNCTION(void, freshet_append_default, (freshet_appender*));
FUNCTION(void, freshet_append_boolean, (freshet_appender*, int));
FUNCTION(void, freshet_append_int64, (freshet_appender*, int64_t));
FUNCTION(void, freshet_append_uint64, (freshet_appender*, uint64_t));
FUNCTION(void, freshet_append_double, (freshet_appender*, double));
FUNCTION(void, freshet_append_text, (freshet_appender*, const char*, size_t));
FUNCTION(void, freshet_append_blob, (freshet_appender*, const void*, size_t));
FUNCTION(void, freshet_append_date, (freshet_appender*, int32_t));
FUNCTION(void, freshet_append_timestamp, (freshet_appender*, int64_t));
FUNCTION(void, freshet_append_timestamp_ns, (freshet_appender*, int64_t));
FUNCTION(void, freshet_append_interval, (freshet_appender*, int32_t, int32_t, int64_t));
FUNCTION(freshet_status, freshet_appender_end_row, (freshet_appender*, freshet_error**));
FUNCTION(freshet_status, freshet_appender_flush, (freshet_appender*, freshet_error**));
FUNCTION(void, freshet_appender_discard, (freshet_appender*));
FUNCTION(freshet_status, freshet_produce,
         (freshet_connection*, const char*, const freshet_record*, size_t, freshet_error**));
FUNCTION(freshet_status, freshet_consume,
         (freshet_connection*, const char*, uint64_t, uint64_t, freshet_result**, freshet_error**));
FUNCTION(freshet_status, freshet_topology_plan, (const char*, size_t, freshet_topology**, freshet_error**));
FUNCTION(void, freshet_topology_close, (freshet_topology*));
FUNCTION(const freshet_topic*, freshet_topology_topic, (const freshet_topology*, size_t));
FUNCTION(const char*, freshet_topology_next_notice, (freshet_topology*));
FUNCTION(freshet_status, freshet_topology_set_partitions,
         (freshet_topology*, const uint32_t*, size_t, freshet_error**));
FUNCTION(freshet_status, freshet_topology_withdraw,
         (freshet_topology*, int32_t, freshet_connection*, freshet_error**));
FUNCTION(freshet_status, freshet_task_open,
         (freshet_topology*, uint32_t, const freshet_options*, freshet_task**, freshet_error**));
FUNCTION(void, freshet_task_close, (freshet_task*));
FUNCTION(freshet_status, freshet_task_step,
         (freshet_task*, uint32_t, const freshet_task_record*, size_t, const freshet_task_record**, size_t*,
          freshet_error**));
FUNCTION(freshet_status, freshet_task_show, (freshet_task*, uint32_t, freshet_connection*, freshet_error**));
FUNCTION(freshet_status, freshet_ingest,
         (freshet_connection*, const char*, const freshet_log_event*, size_t, freshet_error**));
FUNCTION(freshet_status, freshet_append_arrow,
         (freshet_appender*, const struct ArrowSchema*, const struct ArrowArray*, freshet_error**));
FUNCTION(freshet_status, freshet_result_arrow_schema,
         (const freshet_result*, struct ArrowSchema*, freshet_error**));
FUNCTION(freshet_status, freshet_result_next_arrow, (freshet_result*, struct ArrowArray*, freshet_error**));
FUNCTION(freshet_status, freshet_import,
         (freshet_connection*, const char*, const freshet_import_options*, uint64_t*, freshet_error**));
FUNCTION(int, freshet_holds_up_writers, (const freshet_connection*));
FUNCTION(const char*, freshet_get_setting, (const freshet_connection*, const char*));
FUNCTION(freshet_status, freshet_set_default,
         (freshet_connection*, const char*, const char*, freshet_error**));
FUNCTION(freshet_status, freshet_declare_parameter,
         (freshet_statement*, size_t, const char*, freshet_error**));
FUNCTION(const char*, freshet_statement_command, (const freshet_statement*));
FUNCTION(const char*, freshet_statement_option, (const freshet_statement*, size_t, const char**));
FUNCTION(freshet_status, freshet_describe,
         (freshet_statement*, freshet_result**, freshet_result**, freshet_error**));
FUNCTION(freshet_status, freshet_run_hosted,
         (freshet_statement*, int (*)(void*, const char**, size_t*, size_t), void*, freshet_result**,
          freshet_error**));
FUNCTION(freshet_type, freshet_result_element_type, (const freshet_result*, size_t));
