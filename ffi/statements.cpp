// Preparing, binding and running statements.
#include "column/decimal.h"
#include "result_handle.h"
#include "sql/parser.h"
#include "time/calendar.h"

namespace freshet {
namespace {

struct Prepared {
  std::shared_ptr<Statement> statement;  // null if the text has none
  size_t consumed;
};

Result<Prepared> prepare(const freshet_connection& connection, std::string_view sql) {
  TRY_ASSIGN(ParsedStatement parsed, parse_statement(sql));
  if (!parsed.statement) return Prepared{nullptr, parsed.consumed};
  return Prepared{std::make_shared<Statement>(connection.session, std::string(sql.substr(0, parsed.consumed)),
                                              std::move(*parsed.statement), parsed.parameter_count),
                  parsed.consumed};
}

Status run_to_end(Statement& statement) {
  TRY_ASSIGN(auto execution, statement.run());
  for (Batch batch{{}, 1}; batch.rows != 0;) {
    TRY_ASSIGN(batch, located(execution->next(), statement.span()));
  }
  statement.recycle(std::move(execution));
  return {};
}

// Without a statement, or from a callback, there is nowhere to leave the reason.
freshet_status refuse_value(freshet_statement* handle, size_t index, freshet_status status,
                            std::string_view reason) {
  if (is_unusable(handle)) return FRESHET_MISUSE;
  handle->bind_message = concat("parameter $", index, ": ", reason);
  return status;
}

freshet_status bind_value(freshet_statement* handle, size_t index, const Value& value) {
  if (is_unusable(handle)) return FRESHET_MISUSE;
  if (const size_t count = handle->statement->parameter_count(); index == 0 || index > count)
    return refuse_value(handle, index, FRESHET_MISUSE,
                        concat("the statement has ", count, ", which count from 1"));
  handle->bind_message.clear();
  handle->statement->bind(index - 1, value);
  return FRESHET_OK;
}

}  // namespace
}  // namespace freshet

using freshet::bind_value;
using freshet::is_unusable;
using freshet::refuse_value;
using freshet::report;
using freshet::report_misuse;
using freshet::TypeId;
using freshet::Value;

freshet_status freshet_execute(freshet_connection* connection, const char* sql, size_t length,
                               freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(connection) || sql == nullptr) return report_misuse("connection and sql", error);
  const std::string_view script = freshet::text_of(sql, length);
  for (size_t offset = 0; offset < script.size();) {
    const auto prepared = freshet::prepare(*connection, script.substr(offset));
    if (!prepared) return report(prepared.error(), error, script, offset);
    if (!prepared->statement) break;
    // The start of this statement would forget an interruption that the one before did not notice.
    if (const auto status = freshet::check_interrupt(connection->session->interrupt());
        !status && offset != 0)
      return report(status, error);
    if (const auto status = freshet::run_to_end(*prepared->statement); !status)
      return report(status.error(), error, script, offset);
    offset += prepared->consumed;
  }
  return FRESHET_OK;
}

size_t freshet_statement_length(const char* sql, size_t length) {
  return freshet::statement_length(freshet::text_of(sql, length));
}

freshet_status freshet_prepare(freshet_connection* connection, const char* sql, size_t length,
                               freshet_statement** statement, size_t* consumed, freshet_error** error) {
  if (statement != nullptr) *statement = nullptr;
  if (is_unusable(connection) || sql == nullptr || statement == nullptr)
    return report_misuse("connection, sql and statement", error);
  const std::string_view text = freshet::text_of(sql, length);
  auto prepared = freshet::prepare(*connection, text);
  if (!prepared) return report(prepared.error(), error, text);
  if (consumed != nullptr) {
    *consumed = prepared->consumed;
  } else if (const auto second = freshet::parse_statement(text.substr(prepared->consumed));
             !second || second->statement) {
    const freshet::Span span = second ? second->statement->span : second.error().span();
    return report(freshet::Error(freshet::ErrorCode::kSyntax, "expected only one statement", span), error,
                  text, prepared->consumed);
  }
  if (prepared->statement) *statement = new freshet_statement{std::move(prepared->statement), {}};
  return FRESHET_OK;
}

void freshet_statement_close(freshet_statement* statement) { freshet::close_handle(statement); }

size_t freshet_parameter_count(const freshet_statement* statement) {
  return statement == nullptr ? 0 : statement->statement->parameter_count();
}

freshet_status freshet_bind_null(freshet_statement* statement, size_t index) {
  return bind_value(statement, index, Value());
}

freshet_status freshet_bind_boolean(freshet_statement* statement, size_t index, int value) {
  return bind_value(statement, index, Value::boolean(value != 0));
}

freshet_status freshet_bind_int64(freshet_statement* statement, size_t index, int64_t value) {
  return bind_value(statement, index, Value::integer(value));
}

freshet_status freshet_bind_uint64(freshet_statement* statement, size_t index, uint64_t value) {
  return bind_value(statement, index,
                    Value::integer(freshet::hold_uint64(value), freshet::Type::unsigned_integer(64)));
}

freshet_status freshet_bind_double(freshet_statement* statement, size_t index, double value) {
  return bind_value(statement, index, Value::real(value));
}

freshet_status freshet_bind_text(freshet_statement* statement, size_t index, const char* text,
                                 size_t length) {
  if (text == nullptr && length != 0)
    return refuse_value(statement, index, FRESHET_MISUSE, "text must not be NULL");
  const std::string_view value = freshet::text_of(text, length);
  if (!freshet::is_valid_utf8(value))
    return refuse_value(statement, index, FRESHET_DATA, freshet::excerpt(value) + " is not valid UTF-8");
  return bind_value(statement, index, Value::text(value));
}

freshet_status freshet_bind_blob(freshet_statement* statement, size_t index, const void* bytes,
                                 size_t length) {
  if ((bytes == nullptr && length != 0) || length == FRESHET_TERMINATED)
    return refuse_value(statement, index, FRESHET_MISUSE, "a blob needs its bytes and their length");
  return bind_value(statement, index,
                    Value::text(freshet::text_of(static_cast<const char*>(bytes), length), TypeId::kBlob));
}

freshet_status freshet_bind_date(freshet_statement* statement, size_t index, int32_t days) {
  if (!freshet::is_valid_date(days))
    return refuse_value(statement, index, FRESHET_DATA, freshet::date_out_of_range().message());
  return bind_value(statement, index, Value::integer(days, TypeId::kDate));
}

freshet_status freshet_bind_timestamp(freshet_statement* statement, size_t index, int64_t micros) {
  if (!freshet::is_valid_timestamp(micros))
    return refuse_value(statement, index, FRESHET_DATA, freshet::timestamp_out_of_range().message());
  return bind_value(statement, index, Value::integer(micros, TypeId::kTimestamp));
}

freshet_status freshet_bind_timestamp_ns(freshet_statement* statement, size_t index, int64_t nanos) {
  return bind_value(statement, index, Value::integer(nanos, TypeId::kTimestampNs));
}

freshet_status freshet_bind_interval(freshet_statement* statement, size_t index, int32_t months, int32_t days,
                                     int64_t micros) {
  return bind_value(statement, index, Value::interval({months, days, micros}));
}

const char* freshet_bind_message(const freshet_statement* statement) {
  if (freshet::HostCall::is_running()) return freshet::kCalledBack;
  return statement == nullptr ? "" : statement->bind_message.c_str();
}

freshet_status freshet_run(freshet_statement* statement, freshet_result** result, freshet_error** error) {
  const freshet::AbiCall call;
  if (result != nullptr) *result = nullptr;
  if (is_unusable(statement)) return report_misuse("statement", error);
  freshet::Statement& inner = *statement->statement;
  if (result == nullptr) {
    const auto status = freshet::run_to_end(inner);
    return status ? FRESHET_OK : report(status.error(), error, inner.text());
  }
  auto execution = inner.run();
  if (!execution) return report(execution.error(), error, inner.text());
  *result = new freshet_result(statement->statement, std::move(*execution));
  return FRESHET_OK;
}
