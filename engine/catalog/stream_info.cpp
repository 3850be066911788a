#include "catalog/stream_info.h"

namespace freshet {

std::vector<size_t> StreamInfo::value_columns(std::span<const Field> fields) const {
  std::vector<size_t> columns;
  for (size_t i = 0; i < visible; ++i) {
    const bool is_bound = fields[i].name == kWindowStart || fields[i].name == kWindowEnd;
    if (!is_bound && std::ranges::count(key, i) == 0) columns.push_back(i);
  }
  return columns;
}

std::vector<size_t> StreamInfo::whole_key(std::span<const Field> fields) const {
  std::vector<size_t> columns = key;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].name == kWindowStart || fields[i].name == kWindowEnd) columns.push_back(i);
  }
  return columns;
}

std::optional<RowTtl> StreamInfo::ttl(size_t columns) const {
  if (retention == 0 || (role != Role::kStream && role != Role::kInlet && role != Role::kTopic) ||
      !query_id.empty())
    return std::nullopt;
  return RowTtl{columns - 1, {.micros = retention * kMicrosPerMilli}};
}

std::string helper_name(StreamInfo::Role role, std::string_view owner) {
  if (role == StreamInfo::Role::kChanges) return concat(".changes.", owner);
  return concat(role == StreamInfo::Role::kInlet ? ".inlet." : ".records.", owner);
}

std::string_view owner_name(std::string_view name, StreamInfo::Role role) {
  const bool is_helper = role >= StreamInfo::Role::kRecords && role <= StreamInfo::Role::kChanges;
  return is_helper ? name.substr(name.find('.', 1) + 1) : name;
}

bool is_helper_name(std::string_view name) {
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return name == kRecordErrors ||
         std::ranges::any_of(std::array{".changes.", ".inlet.", ".records.", ".topic."}, starts);
}

std::string topic_table_name(std::string_view topic) {
  std::string name = ".topic.";
  for (const char letter : topic)
    name += letter >= 'A' && letter <= 'Z' ? concat('^', letter) : concat(letter);
  return name;
}

Status check_not_reserved(std::string_view column) {
  for (const std::string_view name : {kRowTime, kWindowStart, kWindowEnd, kTombstone, kArrived}) {
    if (same_name(name, column))
      return fail(ErrorCode::kInvalid, "Reserved column name: ", name)
          .with_hint("give the column another name");
  }
  return {};
}

int64_t usual_grace(int64_t millis) {
  return std::max<int64_t>((kMicrosPerDay / kMicrosPerMilli) - millis, 0);
}

void add_record_tail(std::vector<Field>& fields) {
  fields.push_back({std::string(kRowTime), TypeId::kInt64});
  fields.push_back({std::string(kTombstone), TypeId::kBoolean});
  fields.push_back({std::string(kArrived), TypeId::kTimestamp});
}

std::string_view stream_noun(const StreamInfo& info) {
  return info.role == StreamInfo::Role::kStream ? "stream" : "table";
}

}  // namespace freshet
