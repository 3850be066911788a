// Reading a statement's rows.
#include "format/arrow_writer.h"
#include "function/cast_decimal.h"
#include "function/dynamic.h"
#include "result_handle.h"

namespace {

using freshet::is_unusable;
using freshet::Layout;
using freshet::report;
using freshet::report_misuse;
using freshet::type_in_abi;
using freshet::TypeId;
using freshet::Vector;

static_assert(static_cast<int>(TypeId::kState) == FRESHET_TYPE_STATE &&
              static_cast<int>(TypeId::kInterval) == FRESHET_TYPE_INTERVAL &&
              static_cast<int>(TypeId::kSymbol) == FRESHET_TYPE_SYMBOL);

const freshet::Field* field_of(const freshet_result* result, size_t column) {
  return result != nullptr && column < result->execution->fields.size() ? &result->execution->fields[column]
                                                                        : nullptr;
}

// The column of the current row; null if there is no such value, or it is NULL.
const Vector* vector_of(const freshet_result* result, size_t column) {
  if (field_of(result, column) == nullptr || !result->on_row) return nullptr;
  const Vector& vector = result->batch.columns[column];
  return vector.is_null(result->unread - 1) ? nullptr : &vector;
}

std::optional<freshet::Dynamic> dynamic_of(const freshet_result* result, size_t column) {
  const Vector* vector = vector_of(result, column);
  if (vector == nullptr || !vector->type->is_dynamic()) return std::nullopt;
  return freshet::Dynamic(vector->text(result->unread - 1));
}

template <class T>
const T* value_of(const freshet_result* result, size_t column, Layout layout) {
  const Vector* vector = vector_of(result, column);
  return vector != nullptr && vector->type->layout() == layout && !vector->type->is_decimal()
             ? &vector->values<T>()[result->unread - 1]
             : nullptr;
}

}  // namespace

freshet_status freshet_result::fill(freshet_error** error) {
  on_row = false;
  for (std::string& text : texts) text.clear();
  if (unread == batch.rows && !failure) {
    execution->runtime.meter.batches_left = slice_batches;
    execution->runtime.meter.paused = false;
    auto next = located(changes ? changes->next() : execution->next(), statement->span());
    if (!next) failure = std::move(next.error());
    batch = next.value_or(freshet::Batch{});
    unread = 0;
    if (!failure && batch.rows == 0 && slice_batches != 0 && execution->pipeline->is_paused())
      return FRESHET_AGAIN;
    // A result that has been read to its end pins nothing.
    if (batch.rows == 0 && execution->pipeline) execution->pipeline->close();
  }
  if (failure) return report(*failure, error, statement->text());
  return batch.rows == 0 ? FRESHET_DONE : FRESHET_ROW;
}

size_t freshet_result_column_count(const freshet_result* result) {
  return result == nullptr ? 0 : result->execution->fields.size();
}

const char* freshet_result_column_name(const freshet_result* result, size_t column) {
  const freshet::Field* field = field_of(result, column);
  return field == nullptr ? nullptr : field->name.c_str();
}

freshet_type freshet_result_column_type(const freshet_result* result, size_t column) {
  const freshet::Field* field = field_of(result, column);
  return field == nullptr ? FRESHET_TYPE_NULL : type_in_abi(field->type);
}

freshet_type freshet_result_element_type(const freshet_result* result, size_t column) {
  const freshet::Field* field = field_of(result, column);
  return field == nullptr || !field->type.is_list() ? FRESHET_TYPE_NULL : type_in_abi(field->type.element());
}

freshet_type freshet_result_value_type(const freshet_result* result, size_t column) {
  const freshet_type type = freshet_result_column_type(result, column);
  if (type != FRESHET_TYPE_DYNAMIC) return type;
  const std::optional<freshet::Dynamic> value = dynamic_of(result, column);
  if (!value) return FRESHET_TYPE_NULL;
  if (value->is_text()) return FRESHET_TYPE_TEXT;
  if (value->truth()) return FRESHET_TYPE_BOOLEAN;
  return value->integer() ? FRESHET_TYPE_INT64 : FRESHET_TYPE_DOUBLE;
}

const char* freshet_result_column_type_name(const freshet_result* result, size_t column) {
  const freshet::Field* field = field_of(result, column);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): each name is a literal or a whole string.
  return field == nullptr ? nullptr : field->type.name().data();
}

uint64_t freshet_result_rows_changed(const freshet_result* result) {
  return result == nullptr ? 0 : result->execution->rows_changed;
}
uint64_t freshet_result_commit(const freshet_result* result) {
  return result == nullptr ? 0 : result->execution->commit;
}

uint64_t freshet_result_rows_read(const freshet_result* result) {
  return result == nullptr ? 0 : result->execution->runtime.meter.read_rows;
}
uint64_t freshet_result_bytes_read(const freshet_result* result) {
  return result == nullptr ? 0 : result->execution->runtime.meter.read_bytes;
}

const char* freshet_result_accelerated_by(const freshet_result* result, size_t index, uint64_t* rows_read,
                                          uint64_t* rows_covered) {
  if (result == nullptr || index >= result->execution->acceleration.used.size()) return nullptr;
  const freshet::Acceleration& used = result->execution->acceleration.used[index];
  if (rows_read != nullptr) *rows_read = used.rows_read;
  if (rows_covered != nullptr) *rows_covered = used.rows_covered;
  return used.view->name.c_str();
}

void freshet_result_limit_work(freshet_result* result, uint64_t rows) {
  if (result == nullptr || result->changes || !result->execution->pipeline || result->execution->returned)
    return;
  result->slice_batches = rows == 0 ? 0 : (rows / freshet::kBatchRows) + 1;
  result->execution->pipeline->allow_pauses(rows != 0);
}

freshet_status freshet_result_next(freshet_result* result, freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(result)) return report_misuse("result", error);
  const freshet_status status = result->fill(error);
  result->on_row = status == FRESHET_ROW;
  if (result->on_row) ++result->unread;
  return status;
}

int freshet_result_is_null(const freshet_result* result, size_t column) {
  return field_of(result, column) != nullptr && result->on_row && vector_of(result, column) == nullptr ? 1
                                                                                                       : 0;
}

uint64_t freshet_result_uint64(const freshet_result* result, size_t column) {
  const Vector* vector = vector_of(result, column);
  if (vector == nullptr || !(vector->type->is_uint64() || vector->type->is_integer())) return 0;
  const int64_t held = vector->values<int64_t>()[result->unread - 1];
  return vector->type->is_uint64() ? freshet::uint64_in(held)
                                   : static_cast<uint64_t>(std::max<int64_t>(held, 0));
}

int64_t freshet_result_int64(const freshet_result* result, size_t column) {
  if (const auto value = dynamic_of(result, column))
    return value->integer().value_or(value->truth() == true ? 1 : 0);
  if (const Vector* vector = vector_of(result, column); vector != nullptr && vector->type->is_uint64()) {
    const uint64_t value = freshet_result_uint64(result, column);
    return value <= INT64_MAX ? static_cast<int64_t>(value) : 0;
  }
  if (const auto* integer = value_of<int64_t>(result, column, Layout::kInteger)) return *integer;
  const auto* boolean = value_of<uint8_t>(result, column, Layout::kByte);
  return boolean == nullptr ? 0 : *boolean;
}

double freshet_result_double(const freshet_result* result, size_t column) {
  if (const auto* real = value_of<double>(result, column, Layout::kReal)) return *real;
  if (const auto value = dynamic_of(result, column)) return value->number().value_or(0);
  if (const Vector* vector = vector_of(result, column); vector != nullptr && vector->type->is_decimal())
    return freshet::decimal_to_double(decimal_at(*vector, result->unread - 1), vector->type->scale());
  const freshet::Field* field = field_of(result, column);
  if (field != nullptr && field->type.is_uint64())
    return static_cast<double>(freshet_result_uint64(result, column));
  return field != nullptr && field->type.is_integer()
             ? static_cast<double>(freshet_result_int64(result, column))
             : 0;
}

void freshet_result_interval(const freshet_result* result, size_t column, int32_t* months, int32_t* days,
                             int64_t* micros) {
  const auto* found = value_of<freshet::Interval>(result, column, Layout::kInterval);
  const freshet::Interval interval = found == nullptr ? freshet::Interval{} : *found;
  if (months != nullptr) *months = interval.months;
  if (days != nullptr) *days = interval.days;
  if (micros != nullptr) *micros = interval.micros;
}

const void* freshet_result_blob(const freshet_result* result, size_t column, size_t* length) {
  if (length != nullptr) *length = 0;
  const Vector* vector = vector_of(result, column);
  if (vector == nullptr || (vector->type->id() != TypeId::kBlob && vector->type->id() != TypeId::kUuid))
    return nullptr;
  const std::string_view bytes = vector->text(result->unread - 1);
  if (length != nullptr) *length = bytes.size();
  return bytes.empty() ? "" : &bytes.front();
}

const char* freshet_result_text(freshet_result* result, size_t column, size_t* length) {
  if (length != nullptr) *length = 0;
  const Vector* vector = vector_of(result, column);
  if (vector == nullptr) return nullptr;
  result->texts.resize(result->batch.columns.size());
  std::string& text = result->texts[column];
  if (text.empty()) freshet::append_text(text, *vector, result->unread - 1);
  if (length != nullptr) *length = text.size();
  return text.c_str();
}

freshet_status freshet_result_arrow_schema(const freshet_result* result, ArrowSchema* schema,
                                           freshet_error** error) {
  if (is_unusable(result) || schema == nullptr) return report_misuse("result and schema", error);
  return report(freshet::export_arrow_schema(result->execution->fields, *schema), error);
}

freshet_status freshet_result_next_arrow(freshet_result* result, ArrowArray* array, freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(result) || array == nullptr) return report_misuse("result and array", error);
  *array = {};
  if (const freshet_status status = result->fill(error); status != FRESHET_ROW) return status;
  std::vector<Vector> vectors;
  const freshet::Batch rest =
      slice(result->batch, result->unread, result->batch.rows - result->unread, vectors);
  if (const auto status = freshet::export_arrow_array(rest, *array); !status) return report(status, error);
  result->unread = result->batch.rows;
  return FRESHET_ROW;
}

void freshet_result_close(freshet_result* result) { freshet::close_handle(result); }
