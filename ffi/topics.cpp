// Producing and consuming raw records.
#include "function/scalar_registry.h"
#include "handles.h"
#include "result_handle.h"
#include "sql/parser.h"

namespace freshet {
namespace {

Status gather_records(std::span<const freshet_record> records, Chunk& batch) {
  batch.clear();
  const auto add = [](Column& column, const void* bytes, size_t length) {
    if (bytes == nullptr) return column.push_nulls(1);
    auto* view = column.extend<std::string_view>(1);
    if (view != nullptr) *view = {static_cast<const char*>(bytes), length};
    return view != nullptr;
  };
  for (const freshet_record& record : records) {
    if (std::max(record.key_length, record.value_length) > kLongestText)
      return fail(ErrorCode::kMisuse, "a key or a value needs its length, which is at most 1 GiB");
    TRY_ALLOC(add(batch[0], record.key, record.key_length) &&
              add(batch[1], record.value, record.value_length) &&
              (record.timestamp == FRESHET_NO_TIMESTAMP ? batch[2].push_nulls(1)
                                                        : batch[2].push(record.timestamp)));
  }
  batch.set_rows(records.size());
  return {};
}

Status produce_records(Session& session, std::string_view topic, std::span<const freshet_record> records) {
  session.start_statement();
  Chunk batch(session.database().memory(), std::array<Type, 3>{TypeId::kBlob, TypeId::kBlob, TypeId::kInt64});
  const auto next = [&]() -> Result<Batch> {
    TRY(check_interrupt(session.interrupt()));
    TRY(gather_records(records.first(std::min(records.size(), kBatchRows)), batch));
    records = records.subspan(batch.rows());
    return batch.batch();
  };
  return session.write(WriteKind::kRows, "producing to", topic, [&] {
    return session.database().topics().produce(session, topic, next).map([](uint64_t) {});
  });
}

Result<std::shared_ptr<Statement>> consuming_statement(std::shared_ptr<Session> session,
                                                       std::string_view topic, uint64_t offset,
                                                       uint64_t limit) {
  constexpr uint64_t kMost = INT64_MAX;
  std::string sql = concat("PRINT ", quote(topic, '\''), " FROM OFFSET ", std::min(offset, kMost));
  if (limit != 0) sql += concat(" LIMIT ", std::min(limit, kMost));
  Result<ParsedStatement> parsed = parse_statement(sql);
  if (!parsed) return std::move(parsed.error());
  std::get<ast::PrintTopic>(parsed->statement->node).as_bytes = true;
  return std::make_shared<Statement>(std::move(session), std::move(sql), std::move(*parsed->statement), 0);
}

}  // namespace
}  // namespace freshet

freshet_status freshet_produce(freshet_connection* connection, const char* topic,
                               const freshet_record* records, size_t count, freshet_error** error) {
  const freshet::AbiCall call;
  if (freshet::is_unusable(connection) || topic == nullptr || (records == nullptr && count != 0))
    return freshet::report_misuse("connection, topic and records", error);
  return freshet::report(freshet::produce_records(*connection->session, topic, {records, count}), error);
}

freshet_status freshet_consume(freshet_connection* connection, const char* topic, uint64_t offset,
                               uint64_t limit, freshet_result** result, freshet_error** error) {
  const freshet::AbiCall call;
  if (result != nullptr) *result = nullptr;
  if (freshet::is_unusable(connection) || topic == nullptr || result == nullptr)
    return freshet::report_misuse("connection, topic and result", error);
  const auto statement = freshet::consuming_statement(connection->session, topic, offset, limit);
  if (!statement) return freshet::report(statement.error(), error);
  auto execution = (*statement)->run();
  if (!execution) return freshet::report(execution.error(), error);
  *result = new freshet_result(*statement, std::move(*execution));
  return FRESHET_OK;
}
