#include "view/stored_stream.h"

#include "sql/parser.h"
#include "storage/manifest_rows.h"
#include "view/stream_definition.h"

namespace freshet {
namespace {

stored::PartFormat stored_format(const PartFormat& part) {
  return {static_cast<uint8_t>(part.format), part.wraps, static_cast<uint8_t>(part.delimiter)};
}
PartFormat loaded_format(const stored::PartFormat& part) {
  return {static_cast<RecordFormat>(part.format()), part.wraps(), static_cast<char>(part.delimiter())};
}

StreamInfo loaded_info(const stored::Stream& stored) {
  return {static_cast<StreamInfo::Role>(stored.role()),
          stored.topic()->str(),
          loaded_format(*stored.key_format()),
          loaded_format(*stored.value_format()),
          {stored.key()->begin(), stored.key()->end()},
          stored.visible(),
          static_cast<ast::StreamWindow::Kind>(stored.window()),
          stored.read_only(),
          stored.time_column()->str(),
          stored.time_format()->str(),
          stored.retention(),
          stored.idle_timeout(),
          stored.max_ahead(),
          stored.query_id()->str(),
          stored.subject()->str(),
          stored.started(),
          stored.sql()->str()};
}

}  // namespace

flatbuffers::Offset<stored::Stream> save_stream(flatbuffers::FlatBufferBuilder& builder,
                                                const Relation& relation) {
  if (!relation.stream) return 0;
  const StreamInfo& info = *relation.stream;
  const std::array texts{builder.CreateString(info.topic),       builder.CreateString(info.time_column),
                         builder.CreateString(info.time_format), builder.CreateString(info.query_id),
                         builder.CreateString(info.subject),     builder.CreateString(info.sql)};
  const auto key = builder.CreateVector(std::vector<uint32_t>(info.key.begin(), info.key.end()));
  const std::array formats{stored_format(info.key_format), stored_format(info.value_format)};
  return stored::CreateStream(builder, static_cast<uint8_t>(info.role), texts[0], formats.data(), &formats[1],
                              key, static_cast<uint32_t>(info.visible), static_cast<uint8_t>(info.window),
                              info.read_only, texts[1], texts[2], info.retention, info.idle_timeout,
                              info.max_ahead, texts[3], texts[4], info.started, texts[5]);
}

Status load_stream(const stored::Stream& stored, Relation& relation) {
  StreamInfo info = loaded_info(stored);
  const size_t columns = relation.fields.size();
  std::vector<Field> tail;
  add_record_tail(tail);
  const bool has_tail =
      !info.has_records() ||
      (columns >= kRecordTail && std::ranges::equal(std::span(relation.fields).last(kRecordTail), tail));
  const auto is_length = [](int64_t millis) { return millis >= 0 && millis <= ast::kLongestMillis; };
  if (!has_tail || info.role > StreamInfo::Role::kErrors || info.visible > columns ||
      std::ranges::any_of(info.key, [&](size_t column) { return column >= columns; }) ||
      std::max(info.key_format.format, info.value_format.format) > RecordFormat::kDelimited ||
      !std::ranges::all_of(std::array{info.retention, info.idle_timeout, info.max_ahead}, is_length))
    return inconsistent_manifest("a stream is impossible");
  relation.stream = std::make_shared<const StreamInfo>(std::move(info));
  return {};
}

Result<ViewDefinition> load_stream_view(const stored::Relation& stored) {
  const StreamInfo info = loaded_info(*stored.stream());
  const Result<ParsedStatement> parsed = parse_statement(info.sql);
  const auto* statement =
      parsed && parsed->statement ? std::get_if<ast::CreateStream>(&parsed->statement->node) : nullptr;
  if (statement == nullptr || (!info.query_id.empty() && !statement->query))
    return inconsistent_manifest("a stream has no definition");
  ViewDefinition view = unplanned_stream_view(stored.name()->str(), info, statement->query, info.sql);
  view.inserted_columns = statement->inserted_columns;
  return view;
}

}  // namespace freshet
