#include "bridge.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  int32_t months;
  int32_t days;
  int64_t micros;
} interval;

static double double_in(bridge_cell cell) {
  double value;
  memcpy(&value, &cell.bits, sizeof value);
  return value;
}

static interval interval_in(bridge_cell cell, const char* heap) {
  interval value;
  memcpy(&value, heap + cell.bits, sizeof value);
  return value;
}

static freshet_status bind_cell(freshet_statement* statement, size_t index, bridge_cell cell,
                                const char* heap) {
  switch (cell.kind) {
    case BRIDGE_NULL: return freshet_bind_null(statement, index);
    case BRIDGE_BOOLEAN: return freshet_bind_boolean(statement, index, cell.bits != 0);
    case BRIDGE_INT64: return freshet_bind_int64(statement, index, (int64_t)cell.bits);
    case BRIDGE_UINT64: return freshet_bind_uint64(statement, index, cell.bits);
    case BRIDGE_DOUBLE: return freshet_bind_double(statement, index, double_in(cell));
    case BRIDGE_TIMESTAMP: return freshet_bind_timestamp(statement, index, (int64_t)cell.bits);
    case BRIDGE_TIMESTAMP_NS: return freshet_bind_timestamp_ns(statement, index, (int64_t)cell.bits);
    case BRIDGE_TEXT: return freshet_bind_text(statement, index, heap + cell.bits, cell.length);
    case BRIDGE_BLOB: return freshet_bind_blob(statement, index, heap + cell.bits, cell.length);
    case BRIDGE_INTERVAL: {
      const interval value = interval_in(cell, heap);
      return freshet_bind_interval(statement, index, value.months, value.days, value.micros);
    }
    default: return FRESHET_MISUSE;
  }
}

freshet_status bridge_bind(freshet_statement* statement, const bridge_cell* cells, size_t count,
                           const char* heap) {
  for (size_t i = 0; i < count; ++i) {
    const freshet_status status = bind_cell(statement, i + 1, cells[i], heap);
    if (status != FRESHET_OK) return status;
  }
  return FRESHET_OK;
}

static void read_value(freshet_result* result, size_t column, bridge_value* value) {
  value->type =
      freshet_result_is_null(result, column) ? FRESHET_TYPE_NULL : freshet_result_value_type(result, column);
  switch (value->type) {
    case FRESHET_TYPE_NULL: break;
    case FRESHET_TYPE_BOOLEAN:
    case FRESHET_TYPE_INT8:
    case FRESHET_TYPE_INT16:
    case FRESHET_TYPE_INT32:
    case FRESHET_TYPE_INT64:
    case FRESHET_TYPE_DATE:
    case FRESHET_TYPE_TIMESTAMP:
    case FRESHET_TYPE_TIMESTAMP_NS: value->integer = freshet_result_int64(result, column); break;
    case FRESHET_TYPE_UINT64: value->integer = (int64_t)freshet_result_uint64(result, column); break;
    case FRESHET_TYPE_FLOAT:
    case FRESHET_TYPE_DOUBLE: value->real = freshet_result_double(result, column); break;
    case FRESHET_TYPE_INTERVAL:
      freshet_result_interval(result, column, &value->months, &value->days, &value->integer);
      break;
    case FRESHET_TYPE_BLOB: value->bytes = freshet_result_blob(result, column, &value->length); break;
    default: value->bytes = freshet_result_text(result, column, &value->length);
  }
}

freshet_status bridge_next(freshet_result* result, bridge_value* values, size_t count,
                           freshet_error** error) {
  const freshet_status status = freshet_result_next(result, error);
  if (status != FRESHET_ROW) return status;
  for (size_t column = 0; column < count; ++column) read_value(result, column, &values[column]);
  return status;
}

freshet_status bridge_drain(freshet_result* result, freshet_error** error) {
  freshet_status status = freshet_result_column_count(result) == 0 ? FRESHET_DONE : FRESHET_ROW;
  while (status == FRESHET_ROW) status = freshet_result_next(result, error);
  return status;
}

freshet_status bridge_append_rows(freshet_appender* appender, const bridge_cell* cells, size_t count,
                                  const char* heap, size_t* accepted, freshet_error** error) {
  *accepted = 0;
  for (size_t i = 0; i < count; ++i) {
    const bridge_cell cell = cells[i];
    switch (cell.kind) {
      case BRIDGE_NULL: freshet_append_null(appender); break;
      case BRIDGE_DEFAULT: freshet_append_default(appender); break;
      case BRIDGE_BOOLEAN: freshet_append_boolean(appender, cell.bits != 0); break;
      case BRIDGE_INT64: freshet_append_int64(appender, (int64_t)cell.bits); break;
      case BRIDGE_UINT64: freshet_append_uint64(appender, cell.bits); break;
      case BRIDGE_DOUBLE: freshet_append_double(appender, double_in(cell)); break;
      case BRIDGE_TIMESTAMP: freshet_append_timestamp(appender, (int64_t)cell.bits); break;
      case BRIDGE_TIMESTAMP_NS: freshet_append_timestamp_ns(appender, (int64_t)cell.bits); break;
      case BRIDGE_TEXT: freshet_append_text(appender, heap + cell.bits, cell.length); break;
      case BRIDGE_BLOB: freshet_append_blob(appender, heap + cell.bits, cell.length); break;
      case BRIDGE_INTERVAL: {
        const interval value = interval_in(cell, heap);
        freshet_append_interval(appender, value.months, value.days, value.micros);
        break;
      }
      case BRIDGE_END_ROW: {
        const freshet_status status = freshet_appender_end_row(appender, error);
        if (status != FRESHET_OK) return status;
        ++*accepted;
      }
    }
  }
  return freshet_appender_flush(appender, error);
}

/* Arrow marks a live structure by its release callback. These own nothing. */
static void release_schema(struct ArrowSchema* schema) { schema->release = NULL; }
static void release_array(struct ArrowArray* array) { array->release = NULL; }

typedef struct {
  struct ArrowSchema schema;
  struct ArrowArray array;
  const void* buffers[3];
} arrow_child;

static void describe_column(const bridge_column* column, int64_t rows, arrow_child* child) {
  int64_t buffers = 0;
  child->buffers[buffers++] = (const void*)column->validity;
  if (column->offsets != 0) child->buffers[buffers++] = (const void*)column->offsets;
  child->buffers[buffers++] = (const void*)column->values;
  child->schema = (struct ArrowSchema){.format = column->format,
                                       .name = column->name,
                                       .flags = ARROW_FLAG_NULLABLE,
                                       .release = release_schema};
  child->array = (struct ArrowArray){.length = rows,
                                     .null_count = column->validity == 0 ? 0 : -1,
                                     .n_buffers = buffers,
                                     .buffers = child->buffers,
                                     .release = release_array};
}

freshet_status bridge_append_columns(freshet_appender* appender, const bridge_column* columns, size_t count,
                                     int64_t rows, freshet_error** error) {
  arrow_child* children = calloc(count, sizeof *children);
  struct ArrowSchema** schemas = calloc(count, sizeof *schemas);
  struct ArrowArray** arrays = calloc(count, sizeof *arrays);
  freshet_status status = FRESHET_MEMORY;
  if (children != NULL && schemas != NULL && arrays != NULL) {
    for (size_t i = 0; i < count; ++i) {
      describe_column(&columns[i], rows, &children[i]);
      schemas[i] = &children[i].schema;
      arrays[i] = &children[i].array;
    }
    const void* no_validity = NULL;
    const struct ArrowSchema schema = {.format = "+s",
                                       .name = "",
                                       .n_children = (int64_t)count,
                                       .children = schemas,
                                       .release = release_schema};
    const struct ArrowArray array = {.length = rows,
                                     .n_buffers = 1,
                                     .n_children = (int64_t)count,
                                     .buffers = &no_validity,
                                     .children = arrays,
                                     .release = release_array};
    status = freshet_append_arrow(appender, &schema, &array, error);
  }
  free(arrays);
  free(schemas);
  free(children);
  return status;
}

typedef struct {
  const char* head;
  size_t head_length;
  int tail_fd;
} spooled_input;

static ptrdiff_t read_spooled(void* context, char* buffer, size_t capacity) {
  spooled_input* input = context;
  if (input->head_length > 0) {
    const size_t count = input->head_length < capacity ? input->head_length : capacity;
    memcpy(buffer, input->head, count);
    input->head += count;
    input->head_length -= count;
    return (ptrdiff_t)count;
  }
  if (input->tail_fd < 0) return 0;
  ssize_t count;
  do {
    count = read(input->tail_fd, buffer, capacity);
  } while (count < 0 && errno == EINTR);
  return count;
}

freshet_status bridge_import(freshet_connection* connection, const char* table,
                             freshet_import_options options, const char* head, size_t head_length,
                             int tail_fd, uint64_t* rows, freshet_error** error) {
  spooled_input input = {head, head_length, tail_fd};
  options.context = &input;
  options.read = read_spooled;
  return freshet_import(connection, table, &options, rows, error);
}
