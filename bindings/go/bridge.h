/* The loops that run on the C side, so that a call from Go does a whole row or batch.
 * None keeps a pointer that it is given, and none calls back into Go. */
#ifndef FRESHET_GO_BRIDGE_H
#define FRESHET_GO_BRIDGE_H

#include <freshet.h>
#include <stdlib.h>

enum {
  BRIDGE_NULL,
  BRIDGE_BOOLEAN,
  BRIDGE_INT64,
  BRIDGE_UINT64,
  BRIDGE_DOUBLE,
  BRIDGE_TIMESTAMP,
  BRIDGE_TIMESTAMP_NS,
  BRIDGE_TEXT,
  BRIDGE_BLOB,
  BRIDGE_INTERVAL,
  BRIDGE_DEFAULT,
  BRIDGE_END_ROW
};

/* A value on its way in. `bits` is the value itself, or where its `length` bytes lie in the heap. */
typedef struct {
  uint32_t kind;
  uint32_t length;
  uint64_t bits;
} bridge_cell;

/* A value on its way out. `bytes` is the result's, and lasts until that moves on. */
typedef struct {
  freshet_type type;
  int32_t months;
  int32_t days;
  int64_t integer;
  double real;
  const void* bytes;
  size_t length;
} bridge_value;

/* The buffers of one Arrow array, which Go has pinned. `offsets` is 0 for values of a fixed width.
 * They are integers as cgo would refuse a pointer to an array in a struct that holds pointers too. */
typedef struct {
  const char* name;
  const char* format;
  uintptr_t validity;
  uintptr_t offsets;
  uintptr_t values;
} bridge_column;

/* Stops at the first failure. */
freshet_status bridge_bind(freshet_statement* statement, const bridge_cell* cells, size_t count,
                           const char* heap);

/* Moves to the next row, and stores its values. */
freshet_status bridge_next(freshet_result* result, bridge_value* values, size_t count, freshet_error** error);

/* Reads past all the rows: FRESHET_DONE or an error. */
freshet_status bridge_drain(freshet_result* result, freshet_error** error);

/* Appends and flushes. `accepted` gets the number of rows before the first bad one. */
freshet_status bridge_append_rows(freshet_appender* appender, const bridge_cell* cells, size_t count,
                                  const char* heap, size_t* accepted, freshet_error** error);

/* FRESHET_MEMORY may come without an error object. */
freshet_status bridge_append_columns(freshet_appender* appender, const bridge_column* columns, size_t count,
                                     int64_t rows, freshet_error** error);

/* Imports `head`, followed by what is left to read from `tail_fd` unless that is negative. */
freshet_status bridge_import(freshet_connection* connection, const char* table,
                             freshet_import_options options, const char* head, size_t head_length,
                             int tail_fd, uint64_t* rows, freshet_error** error);

#endif
