// Log events as the rows of an index.
#pragma once

#include "base/hash.h"
#include "format/event_splitter.h"

namespace freshet {

struct LogEvent {
  std::string_view text;
  // For an event whose fields name none.
  std::optional<std::string_view> source;
  // It stands in place of any that its fields give.
  std::optional<int64_t> time;
  // A JSON object of more fields, or nothing.
  std::string_view fields;
};

// What was odd about the events, none of which is lost.
struct EventOddities {
  uint64_t not_utf8 = 0;
  uint64_t broken_json = 0;
  uint64_t json_array = 0;
  uint64_t unreadable_time = 0;
};

class EventBatch {
 public:
  // Says whether a field that is not among the columns may become the next.
  using Admission = std::function<bool(std::span<const Field> columns, std::string_view field)>;

  // The columns are the time, the text, the source as TEXT, the map of the fields that have no column, and
  // then those that have.
  EventBatch(Memory& memory, std::vector<Field> columns, Admission admits, int64_t now);

  // Its text must last as long as the batch.
  Status add(const LogEvent& event);

  size_t rows() const { return rows_; }
  // With those that the events have added.
  const std::vector<Field>& fields() const { return fields_; }
  const EventOddities& oddities() const { return oddities_; }
  // Valid until the next event.
  Result<Batch> batch();

 private:
  // What a name stands for.
  struct Role {
    std::string_view name;
    size_t column;
    // Among the names that can give the time; the least wins.
    size_t time_rank;
  };
  // Of the event that is being added.
  struct Heading {
    std::optional<std::string_view> source;
    std::optional<int64_t> time;
    size_t time_rank;
    bool has_unreadable_time = false;
  };

  Result<Role> role_of(std::string_view name, size_t place);
  Status add_fields(std::string_view text, Heading& heading);
  Status set_field(size_t column, const EventField& field);
  Status add_overflow();

  Memory& memory_;
  std::vector<Field> fields_;
  Admission admits_;
  int64_t now_;
  std::vector<Column> columns_;
  std::vector<Vector> vectors_;
  size_t rows_ = 0;
  EventSplitter splitter_;
  EventOddities oddities_;

  Buffer<Role> roles_;
  HashIndex role_index_;
  Arena names_;
  // The role of each field of the last event, which the next mostly repeats.
  std::vector<uint32_t> last_roles_;
  Chunk overflow_;
  Buffer<char> map_bytes_;
};

}  // namespace freshet
