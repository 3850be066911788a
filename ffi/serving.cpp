// What a server needs beyond running statements: descriptions, settings, and the statements that it
// completes.
#include "result_handle.h"

namespace freshet {
namespace {

RowFeed feed_from(freshet_row_reader read, void* context) {
  return [read, context, texts = std::vector<const char*>(),
          lengths = std::vector<size_t>()](std::span<std::string_view> fields) mutable -> Result<bool> {
    texts.resize(fields.size());
    lengths.resize(fields.size());
    const int outcome = call_host(read, context, texts.data(), lengths.data(), fields.size());
    if (outcome < 0) return fail(ErrorCode::kIo, "cannot read the rows");
    for (size_t i = 0; i < fields.size() && outcome != 0; ++i) fields[i] = text_of(texts[i], lengths[i]);
    return outcome != 0;
  };
}

}  // namespace
}  // namespace freshet

using freshet::is_unusable;
using freshet::report;
using freshet::report_misuse;
using freshet::SessionParameters;

int freshet_holds_up_writers(const freshet_connection* connection) {
  const freshet::Transaction* transaction =
      connection == nullptr ? nullptr : connection->session->transaction();
  return transaction != nullptr && transaction->is_writer() &&
                 connection->session->database().writer_seat().is_awaited()
             ? 1
             : 0;
}

const char* freshet_get_setting(const freshet_connection* connection, const char* name) {
  if (connection == nullptr || name == nullptr || !SessionParameters::exists(name)) return nullptr;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is terminated.
  return connection->session->parameters().get(name).data();
}

freshet_status freshet_set_default(freshet_connection* connection, const char* name, const char* value,
                                   freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(connection) || name == nullptr || value == nullptr)
    return report_misuse("connection, name and value", error);
  if (!SessionParameters::exists(name))
    return report(fail(freshet::ErrorCode::kNotFound, "unknown setting ", freshet::excerpt(name)), error, {});
  if (!freshet::is_valid_utf8(value))
    return report(fail(freshet::ErrorCode::kData, freshet::excerpt(value), " is not valid UTF-8"), error, {});
  return report(connection->session->set_parameter(name, value, SessionParameters::Level::kDefault), error);
}

freshet_status freshet_declare_parameter(freshet_statement* statement, size_t index, const char* type,
                                         freshet_error** error) {
  const freshet::AbiCall call;
  if (is_unusable(statement) || type == nullptr) return report_misuse("statement and type", error);
  if (index == 0 || index > statement->statement->parameter_count())
    return report(fail(freshet::ErrorCode::kMisuse, "there is no parameter $", index), error, {});
  return report(statement->statement->declare(index - 1, type), error);
}

const char* freshet_statement_command(const freshet_statement* statement) {
  return statement == nullptr ? nullptr : statement->statement->command().c_str();
}

const char* freshet_statement_option(const freshet_statement* statement, size_t index, const char** value) {
  if (statement == nullptr) return nullptr;
  const auto& hosting = statement->statement->tree().hosting;
  if (!hosting || index >= hosting->options.size()) return nullptr;
  if (value != nullptr) *value = hosting->options[index].second.c_str();
  return hosting->options[index].first.c_str();
}

freshet_status freshet_describe(freshet_statement* statement, freshet_result** inputs,
                                freshet_result** outputs, freshet_error** error) {
  const freshet::AbiCall call;
  if (inputs != nullptr) *inputs = nullptr;
  if (outputs != nullptr) *outputs = nullptr;
  if (is_unusable(statement)) return report_misuse("statement", error);
  auto description = statement->statement->describe();
  if (!description) return report(description.error(), error, statement->statement->text());
  if (inputs != nullptr) *inputs = new freshet_result(statement->statement, std::move(description->inputs));
  if (outputs != nullptr)
    *outputs = new freshet_result(statement->statement, std::move(description->outputs));
  return FRESHET_OK;
}

freshet_status freshet_run_hosted(freshet_statement* statement, freshet_row_reader read, void* context,
                                  freshet_result** result, freshet_error** error) {
  const freshet::AbiCall call;
  if (result != nullptr) *result = nullptr;
  if (is_unusable(statement) || result == nullptr) return report_misuse("statement and result", error);
  const freshet::RowFeed feed = read != nullptr ? freshet::feed_from(read, context) : nullptr;
  auto execution = statement->statement->run_hosted(feed ? &feed : nullptr);
  if (!execution) return report(execution.error(), error, statement->statement->text());
  *result = new freshet_result(statement->statement, std::move(*execution));
  return FRESHET_OK;
}
