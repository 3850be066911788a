// Ingesting log events.
#include "db/writing/ingestion.h"
#include "function/scalar_registry.h"
#include "handles.h"

namespace freshet {
namespace {

Status ingest(Session& session, std::string_view index, std::span<const freshet_log_event> given) {
  const Environment environment = session.start_statement();
  Buffer<LogEvent> events(session.database().memory());
  TRY_ALLOC(events.reserve(given.size()));
  for (const freshet_log_event& event : given) {
    if (std::max(event.length, event.fields_length) > kLongestText ||
        (event.text == nullptr && event.length != 0))
      return fail(ErrorCode::kMisuse, "an event needs its text and its length, which is at most 1 GiB");
    if (event.time != FRESHET_NO_TIMESTAMP && !is_valid_timestamp(event.time))
      return fail(ErrorCode::kData, "an event's time of ", event.time, " is not in the years 1 to 9999")
          .with_hint("it counts microseconds since 1970");
    events.push_reserved(
        {{event.text, event.length},
         event.source != nullptr ? std::optional<std::string_view>(event.source) : std::nullopt,
         event.time != FRESHET_NO_TIMESTAMP ? std::optional(event.time) : std::nullopt,
         {event.fields, event.fields != nullptr ? event.fields_length : 0}});
  }
  return session.write(WriteKind::kRows, "ingesting into", index,
                       [&] { return ingest_events(session, environment, index, events); });
}

}  // namespace
}  // namespace freshet

freshet_status freshet_ingest(freshet_connection* connection, const char* index,
                              const freshet_log_event* events, size_t count, freshet_error** error) {
  const freshet::AbiCall call;
  if (freshet::is_unusable(connection) || index == nullptr || (events == nullptr && count != 0))
    return freshet::report_misuse("connection, index and events", error);
  return freshet::report(freshet::ingest(*connection->session, index, {events, count}), error);
}
