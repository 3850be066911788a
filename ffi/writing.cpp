// Appending rows, and importing text.
#include "db/writing/appender.h"
#include "db/writing/copy.h"
#include "handles.h"
#include "time/calendar.h"

namespace freshet {
namespace {

// The handle is the appender itself.
Appender* inner(freshet_appender* handle) { return reinterpret_cast<Appender*>(handle); }

const Field* appended_field(const freshet_appender* handle, size_t column) {
  return handle == nullptr ? nullptr : reinterpret_cast<const Appender*>(handle)->column(column);
}

class CallbackInput final : public InputStream {
 public:
  explicit CallbackInput(const freshet_import_options& options) : options_(options) {}

  Result<size_t> read(std::span<char> buffer) override {
    const ptrdiff_t count = call_host(options_.read, options_.context, buffer.data(), buffer.size());
    if (count >= 0 && std::cmp_less_equal(count, buffer.size())) return static_cast<size_t>(count);
    return fail(ErrorCode::kIo, "cannot read ",
                options_.name == nullptr ? "the input" : excerpt(options_.name));
  }

 private:
  const freshet_import_options& options_;
};

Result<uint64_t> import_rows(Session& session, const char* table, const freshet_import_options* given) {
  TRY_ASSIGN(const freshet_import_options options, read_sized(given));
  if (options.read == nullptr) return fail(ErrorCode::kMisuse, "read must not be NULL");
  if ((options.flags & ~(FRESHET_IMPORT_CREATE | FRESHET_IMPORT_SKIP_ERRORS)) != 0) {
    return fail(ErrorCode::kUnsupported, "the options have a flag that this version lacks");
  }
  ReadOptions reading;
  reading.name = text_of(options.name, FRESHET_TERMINATED);
  reading.skip_errors = (options.flags & FRESHET_IMPORT_SKIP_ERRORS) != 0;
  if (options.format != nullptr) {
    TRY_ASSIGN(reading.format, format_named(options.format));
  }
  if (options.options != nullptr && !trim(options.options).empty())
    TRY(set_read_options(reading, options.options));
  CallbackInput input(options);
  return import_text(session, table, input, std::move(reading), (options.flags & FRESHET_IMPORT_CREATE) != 0);
}

template <class T>
void append(freshet_appender* handle, TypeId type, T value) {
  if (!is_unusable(handle)) inner(handle)->append(type, value);
}

void reject(freshet_appender* handle, Error error) {
  if (!is_unusable(handle)) inner(handle)->reject(std::move(error));
}

}  // namespace
}  // namespace freshet

using freshet::append;
using freshet::ErrorCode;
using freshet::fail;
using freshet::inner;
using freshet::is_unusable;
using freshet::reject;
using freshet::report;
using freshet::report_misuse;
using freshet::TypeId;

freshet_status freshet_appender_open(freshet_connection* connection, const char* table,
                                     freshet_appender** appender, freshet_error** error) {
  const freshet::AbiCall call;
  if (appender != nullptr) *appender = nullptr;
  if (is_unusable(connection) || table == nullptr || appender == nullptr)
    return report_misuse("connection, table and appender", error);
  auto opened = freshet::Appender::open(connection->session, table);
  if (!opened) return report(opened.error(), error);
  *appender = reinterpret_cast<freshet_appender*>(opened->release());
  return FRESHET_OK;
}

void freshet_appender_close(freshet_appender* appender) { freshet::close_handle(inner(appender)); }

const char* freshet_appender_column_name(const freshet_appender* appender, size_t column) {
  const freshet::Field* field = freshet::appended_field(appender, column);
  return field == nullptr ? nullptr : field->name.c_str();
}

freshet_type freshet_appender_column_type(const freshet_appender* appender, size_t column) {
  const freshet::Field* field = freshet::appended_field(appender, column);
  return field == nullptr ? FRESHET_TYPE_NULL : freshet::type_in_abi(field->type);
}

void freshet_append_null(freshet_appender* appender) {
  if (!is_unusable(appender)) inner(appender)->append_null();
}

void freshet_append_default(freshet_appender* appender) {
  if (!is_unusable(appender)) inner(appender)->append_default();
}

void freshet_append_boolean(freshet_appender* appender, int value) {
  append(appender, TypeId::kBoolean, static_cast<uint8_t>(value != 0));
}
void freshet_append_int64(freshet_appender* appender, int64_t value) {
  append(appender, TypeId::kInt64, value);
}
void freshet_append_uint64(freshet_appender* appender, uint64_t value) {
  if (!is_unusable(appender)) inner(appender)->append_uint64(value);
}
void freshet_append_double(freshet_appender* appender, double value) {
  append(appender, TypeId::kFloat64, value);
}

void freshet_append_text(freshet_appender* appender, const char* text, size_t length) {
  const std::string_view value = freshet::text_of(text, length);
  if (text == nullptr && length != 0) {
    reject(appender, fail(ErrorCode::kMisuse, "text must not be NULL"));
  } else if (!freshet::is_valid_utf8(value)) {
    reject(appender, fail(ErrorCode::kData, freshet::excerpt(value), " is not valid UTF-8"));
  } else {
    append(appender, TypeId::kText, value);
  }
}

void freshet_append_blob(freshet_appender* appender, const void* bytes, size_t length) {
  if ((bytes == nullptr && length != 0) || length == FRESHET_TERMINATED) {
    reject(appender, fail(ErrorCode::kMisuse, "a blob needs its bytes and their length"));
  } else {
    append(appender, TypeId::kBlob, freshet::text_of(static_cast<const char*>(bytes), length));
  }
}

void freshet_append_date(freshet_appender* appender, int32_t days) {
  if (freshet::is_valid_date(days)) {
    append(appender, TypeId::kDate, int64_t{days});
  } else {
    reject(appender, freshet::date_out_of_range());
  }
}

void freshet_append_timestamp(freshet_appender* appender, int64_t micros) {
  if (freshet::is_valid_timestamp(micros)) {
    append(appender, TypeId::kTimestamp, micros);
  } else {
    reject(appender, freshet::timestamp_out_of_range());
  }
}

void freshet_append_timestamp_ns(freshet_appender* appender, int64_t nanos) {
  append(appender, TypeId::kTimestampNs, nanos);
}

void freshet_append_interval(freshet_appender* appender, int32_t months, int32_t days, int64_t micros) {
  append(appender, TypeId::kInterval, freshet::Interval{months, days, micros});
}

freshet_status freshet_appender_end_row(freshet_appender* appender, freshet_error** error) {
  const freshet::AbiCall call;
  return is_unusable(appender) ? report_misuse("appender", error) : report(inner(appender)->end_row(), error);
}

freshet_status freshet_appender_flush(freshet_appender* appender, freshet_error** error) {
  const freshet::AbiCall call;
  return is_unusable(appender) ? report_misuse("appender", error) : report(inner(appender)->flush(), error);
}

void freshet_appender_discard(freshet_appender* appender) {
  const freshet::AbiCall call;
  if (!is_unusable(appender)) inner(appender)->discard();
}

freshet_status freshet_append_arrow(freshet_appender* appender, const ArrowSchema* schema,
                                    const ArrowArray* array, freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(appender) || schema == nullptr || array == nullptr)
    return report_misuse("appender, schema and array", error);
  return report(inner(appender)->append_arrow(*schema, *array), error);
}

freshet_status freshet_import(freshet_connection* connection, const char* table,
                              const freshet_import_options* options, uint64_t* rows, freshet_error** error) {
  const freshet::AbiCall call;
  if (rows != nullptr) *rows = 0;
  if (is_unusable(connection) || table == nullptr || options == nullptr)
    return report_misuse("connection, table and options", error);
  const auto imported = freshet::import_rows(*connection->session, table, options);
  if (!imported) return report(imported.error(), error);
  if (rows != nullptr) *rows = *imported;
  return FRESHET_OK;
}
