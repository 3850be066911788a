#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/stream_info.h"
#include "catalog/table_engine.h"
#include "column/sort.h"
#include "function/expression.h"
#include "sql/ast.h"
#include "storage/row_set.h"
#include "storage/time_set.h"

namespace freshet {

class KeyIndex;
struct RollupPlan;

// What a table asks of one column's values.
struct ColumnRules {
  bool not_null = false;
  // Of the column's type, except that a SYMBOL's is TEXT.
  std::optional<Expression> default_value;
  std::string default_sql;
  ast::Dialect default_dialect = ast::Dialect::kStandard;

  // The rest is for a table with an engine. There a default that reads other columns is only a fallback.

  // What an inserted NULL becomes. It is over the table's columns, and of the default's type.
  std::optional<Expression> fallback;
  // Whether every row takes the fallback. Then `*` and an INSERT leave the column out.
  bool materialized = false;
  // The function of a SimpleAggregateFunction.
  std::string merged_by;

  bool takes_null() const { return !not_null || fallback; }
  bool reads_columns() const { return fallback && fallback->find(Expression::Kind::kColumn) != nullptr; }
};

// So many units; for ever if the count is 0.
struct TimeToLive {
  int64_t count = 0;
  ast::PartitionUnit unit = ast::PartitionUnit::kHour;
};

// Columns in which no two rows are equal, unless one of them is NULL.
struct UniqueKey {
  std::vector<size_t> columns;
  // Then NULL counts as a value: a table's has none, and a view's groups are told apart by it.
  bool primary = false;
  // A key that includes the designated timestamp needs no index.
  std::string name;
  std::shared_ptr<KeyIndex> index;
};

// A table or a continuous aggregate, as TimescaleDB's functions see it.
struct Hypertable {
  int32_t id = 0;
  // In ticks. A chunk is only a stretch of time, so this can change at no cost.
  int64_t chunk_width = 0;
  // Whether it was asked for.
  bool compression = false;
  // No row that it has had, before those that it has now, was later. The writer's alone.
  int64_t greatest_time = INT64_MIN;
};

// What a continuous aggregate knows beside its rows. Its times are those at which buckets start.
struct RollupState {
  // What refreshes have stored, and where that may be out of date.
  RowSet stored;
  TimeSet invalid;
  // The end of the newest bucket that has been stored.
  std::optional<int64_t> watermark;
  // The keys and the aggregates' states of rows that have expired from its hypertable.
  RowSet history;
  // Its own retention has taken these.
  TimeSet dropped;
  bool materialized_only = false;
  // Set if the relation has rows of its own in place of `stored`, as it does for those who follow it on
  // commit and in a pause. It says where they are out of date.
  std::optional<TimeSet> behind;
  int64_t next_row_id = 1;

  // Whether a read computes the invalid buckets.
  bool is_completed_on_reading() const { return !materialized_only && !behind; }
};

// Something that FROM can name: a table, a plain view, or a maintained view, whose output is a table.
struct Relation {
  std::string name;
  ast::ObjectKind kind = ast::ObjectKind::kTable;
  std::vector<Field> fields;
  std::optional<size_t> time_column;
  ast::PartitionUnit partition_by = ast::PartitionUnit::kNone;
  std::vector<UniqueKey> keys;
  std::optional<Hypertable> hypertable;
  std::shared_ptr<const StreamInfo> stream;

  // Tables only.
  std::vector<ColumnRules> rules;
  bool wal = false;
  std::vector<size_t> dedup_keys;
  TimeToLive ttl;
  std::optional<TableEngine> engine;
  int64_t next_row_id = 1;
  // Whether an open transaction has written to it. Its rows must then stay as they are.
  bool staged = false;

  // Views only.
  ast::QueryPtr query;
  std::string query_sql;
  ast::Dialect dialect = ast::Dialect::kStandard;
  // But for a live view: what its query called each field at first. A `*` may give others by now.
  std::vector<std::string> query_columns;
  // For a materialized view: its ORDER BY.
  std::vector<std::pair<size_t, SortDirection>> order;
  // Whether the row ids are an order of arrival. Those of groups, say, depend on how rows were batched.
  bool has_arrival = true;
  // For a continuous aggregate.
  std::shared_ptr<const RollupPlan> rollup;
  // For a view that writes to a table, and has no rows itself: that table's name.
  std::string target;

  // The rest changes with commits. Readers copy it under the database's publishing lock.
  RowSet rows;
  std::shared_ptr<const RollupState> rollup_state;
  uint64_t commits = 0;  // that changed it
  // Its rows have been the same from this commit on.
  uint64_t unchanged_since = 0;
  // Neither is set while it is being made. One that an ALTER has replaced counts as dropped.
  bool listed = false;
  bool dropped = false;
  // The views and subscriptions that read it. The writer's alone.
  size_t followers = 0;
  // Those of them that are continuous aggregates.
  size_t rollups = 0;
  // Why the rows are not up to date, if they are not; every read passes this on.
  std::string warning;

  // A view's last fields may be hidden: they hold what merging its groups takes.
  std::span<const Field> shown_fields() const;
  // What the columns, the timestamp and the partitions make of its rows.
  RowShape shape() const;
  TimeScale time_scale() const { return time_column ? TimeScale(fields[*time_column].type) : TimeScale(); }
  // The time column, unless it is a date or an integer, or only an engine's way of storing rows.
  std::optional<size_t> timestamp_column() const {
    return time_column && !engine && TimeScale::suits(fields[*time_column].type) ? time_column : std::nullopt;
  }
  std::optional<RowTtl> row_ttl() const {
    if (stream) return stream->ttl(fields.size());
    return engine ? engine->ttl : std::nullopt;
  }
  bool has_row_ttl() const { return row_ttl().has_value(); }
  // The rows before this tick are past such a TTL, and count as gone.
  int64_t first_live(int64_t now) const {
    return has_row_ttl() ? row_ttl()->first_live(time_scale(), now) : INT64_MIN;
  }
  // Whether each inserted row is stored as it is, with a new id.
  bool keeps_inserted_rows() const {
    return dedup_keys.empty() && (!engine || (!engine->merges() && engine->kind != TableEngine::Kind::kNull));
  }
  // For a hypertable, before it loses rows.
  void note_greatest_time() {
    if (hypertable) hypertable->greatest_time = std::max(hypertable->greatest_time, rows.newest_time());
  }
  void forget_uncommitted_symbols() const;
  // Gives a copy of a table indexes of its own, which are built when they are first needed.
  void renew_indexes();

  bool has_role(StreamInfo::Role role) const { return stream && stream->role == role; }
  // Its folded name, and that of any table that goes with it.
  std::set<std::string> own_names() const;
  std::optional<size_t> find_column(std::string_view column) const;
  // The same, with an error that suggests a name.
  Result<size_t> column(const ast::Name& column) const;
  // The columns of a list, in which none may be twice; all of them if it is empty.
  Result<std::vector<size_t>> columns(std::span<const ast::Name> names) const;
  // The same for those that a statement gives values, which MATERIALIZED ones cannot be.
  Result<std::vector<size_t>> written_columns(std::span<const ast::Name> names) const;
};

// How the names of hidden fields start.
inline constexpr std::string_view kHiddenColumnPrefix = ".part";

// The table of a view that has its own is named so, and then as the view.
inline constexpr std::string_view kInnerTablePrefix = ".inner.";
// Whether it only serves another, so that lists leave it out.
inline bool is_inner_table(const Relation& relation) {
  return relation.name.starts_with(kInnerTablePrefix) || (relation.stream && !relation.stream->is_listed());
}

// "table", "live view" and so on.
std::string_view kind_name(ast::ObjectKind kind);
std::string_view partition_name(ast::PartitionUnit unit);
Interval length_of(ast::PartitionUnit unit);

// The error for a name that none of the fields has.
Error unknown_column(std::string_view name, Span span, std::span<const Field> fields);
// Fails if there are too many, or unless each has a name of its own. The error is at the field's span if
// there is one.
Status check_stored_fields(std::span<const Field> fields, Span whole, std::span<const Span> spans = {});

}  // namespace freshet
