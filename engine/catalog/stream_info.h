// What makes a relation one of ksqlDB's streams or tables, or a helper of one.
#pragma once

#include "catalog/table_engine.h"
#include "format/record_codec.h"
#include "sql/ast_query.h"

namespace freshet {

// A relation of records only grows. It ends with these three columns, and is stored by the last, so in order
// of arrival. A table ends with just the first.
inline constexpr std::string_view kRowTime = "ROWTIME";
inline constexpr std::string_view kTombstone = ".tombstone";
inline constexpr std::string_view kArrived = ".arrived";
inline constexpr size_t kRecordTail = 3;

inline constexpr std::string_view kWindowStart = "WINDOWSTART";
inline constexpr std::string_view kWindowEnd = "WINDOWEND";
inline constexpr std::string_view kRecordErrors = "freshet_record_errors";

struct StreamInfo {
  // Lists leave out all but the first two.
  enum class Role : uint8_t {
    kStream,       // a declared one, or the result of a query
    kTable,        // likewise; a declared one is a view of its kRecords
    kRecords,      // all that has been written to a declared table
    kInlet,        // what others than its query have written to a stream
    kChanges,      // the records that a query's table gives its topic
    kInsertQuery,  // the result of INSERT INTO ... SELECT, on its way to a stream
    kTopic,        // raw records
    kErrors,       // those that could not be read
  };

  Role role = Role::kStream;
  std::string topic;
  PartFormat key_format;
  PartFormat value_format;
  std::vector<size_t> key;
  // How many leading columns `*` gives.
  size_t visible = 0;
  ast::StreamWindow::Kind window = ast::StreamWindow::Kind::kNone;
  bool read_only = false;
  // The column that gives ROWTIME, and its pattern. Each is empty if there is none.
  std::string time_column;
  std::string time_format;
  // In milliseconds; 0 for none.
  int64_t retention = 0;
  int64_t idle_timeout = 0;
  int64_t max_ahead = 0;
  // Empty unless it is a query's result.
  std::string query_id;
  // The stream that a kInsertQuery writes to, or the table whose kChanges these are.
  std::string subject;
  // A query merges the records that had arrived by then by their times, and later ones as they came.
  int64_t started = 0;
  // The statement that made it.
  std::string sql;

  bool has_records() const { return role != Role::kTable && role < Role::kTopic; }
  bool has_arrivals() const { return has_records() || role == Role::kTopic; }
  bool is_listed() const { return role <= Role::kTable; }
  // The columns of the record's value.
  std::vector<size_t> value_columns(std::span<const Field> fields) const;
  // With its bounds, if it has windows.
  std::vector<size_t> whole_key(std::span<const Field> fields) const;
  std::optional<RowTtl> ttl(size_t columns) const;
};

// The name of a relation's helper of that role.
std::string helper_name(StreamInfo::Role role, std::string_view owner);
// The reverse, for a relation that is or may be a helper.
std::string_view owner_name(std::string_view name, StreamInfo::Role role);
// Whether a folded name is such a one, a topic's or the error table's.
bool is_helper_name(std::string_view name);
// The name of the table of a topic's records. Topics, unlike tables, differ by letter case.
std::string topic_table_name(std::string_view topic);
// Fails for ROWTIME and the like.
Status check_not_reserved(std::string_view column);
// Without GRACE PERIOD, a window or a join of that length takes rows until it is a day old.
int64_t usual_grace(int64_t millis);
void add_record_tail(std::vector<Field>& fields);
// "stream" or "table".
std::string_view stream_noun(const StreamInfo& info);

}  // namespace freshet
