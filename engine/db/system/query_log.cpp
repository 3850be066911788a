#include "db/system/query_log.h"

#include "db/system/described.h"

namespace freshet {
namespace {

constexpr size_t kMostLoggedTextBytes = 2048;

std::string_view leading_text(std::string_view text) {
  size_t end = std::min(text.size(), kMostLoggedTextBytes);
  while (end != 0 && end < text.size() && (static_cast<uint8_t>(text[end]) & 0xc0) == 0x80) --end;
  return text.substr(0, end);
}

}  // namespace

QueryLog::Subject::Subject(std::string_view sql, std::string_view its_kind, const Principal& by)
    : text(leading_text(sql)), kind(its_kind), user(by.name), is_external(by.is_external) {}

void QueryLog::add(Entry entry, const Error* failure) {
  if (failure != nullptr) {
    entry.error_code = static_cast<int>(failure->code());
    entry.error = leading_text(failure->message());
  }
  const std::scoped_lock guard(mutex_);
  entry.number = ++added_;
  (ring_.size() < kMostEntries ? ring_.emplace_back() : ring_[(added_ - 1) % kMostEntries]) =
      std::move(entry);
}

std::vector<std::optional<QueryLog::Entry>> QueryLog::entries() const {
  const std::scoped_lock guard(mutex_);
  std::vector<std::optional<Entry>> oldest_first;
  for (uint64_t i = added_ - ring_.size(); i < added_; ++i)
    oldest_first.emplace_back(ring_[i % kMostEntries]);
  return oldest_first;
}

SystemTable QueryLog::table() const {
  using enum TypeId;
  const auto counter = [](const char* name, uint64_t Entry::* member) {
    return Described<Entry>{name, kInt64, [member](const Entry& entry) {
                              return Value::integer(static_cast<int64_t>(entry.*member));
                            }};
  };
  const auto instant = [](const char* name, int64_t Entry::* member, int64_t unit) {
    return Described<Entry>{name, kTimestamp, [=](const Entry& entry) {
                              return time_or_null(floor_div(entry.*member, unit) * unit);
                            }};
  };
  SystemTable log = describe<Entry>(
      "system.query_log",
      {{"type", kText,
        [](const Entry& entry) {
          return Value::text(entry.error_code == 0 ? "QueryFinish" : "ExceptionWhileProcessing");
        }},
       {"event_date", kDate,
        [](const Entry& entry) { return Value::integer(floor_div(entry.end, kMicrosPerDay), kDate); }},
       instant("event_time", &Entry::end, kMicrosPerSecond),
       instant("event_time_microseconds", &Entry::end, 1),
       instant("query_start_time", &Entry::start, kMicrosPerSecond),
       instant("query_start_time_microseconds", &Entry::start, 1),
       {"query_duration_ms", kInt64,
        [](const Entry& entry) {
          return Value::integer(std::max<int64_t>(entry.end - entry.start, 0) / kMicrosPerMilli);
        }},
       counter("read_rows", &Entry::read_rows),
       counter("read_bytes", &Entry::read_bytes),
       counter("written_rows", &Entry::written_rows),
       counter("result_rows", &Entry::result_rows),
       counter("memory_usage", &Entry::peak_memory),
       {"query", kText, [](const Entry& entry) { return Value::text(entry.subject->text); }},
       {"query_kind", kText, [](const Entry& entry) { return Value::text(entry.subject->kind); }},
       {"query_id", kText, [](const Entry& entry) { return Value::text(concat(entry.number)); }},
       {"exception_code", kInt32,
        [](const Entry& entry) { return Value::integer(entry.error_code, kInt32); }},
       {"exception", kText, [](const Entry& entry) { return Value::text(entry.error); }},
       {"user", kText, [](const Entry& entry) { return Value::text(entry.subject->user); }},
       {"is_external", kBoolean,
        [](const Entry& entry) { return Value::boolean(entry.subject->is_external); }}},
      [this] { return entries(); });
  log.shows = [](const Access& access, std::span<const Value> row) {
    const Principal& reader = access.principal();
    return access.is_valid() && row[row.size() - 2].as_text() == reader.name &&
           row.back().as_boolean() == reader.is_external;
  };
  return log;
}

}  // namespace freshet
