#pragma once

#include "db/session.h"
#include "db/streams/record_stamps.h"
#include "db/table_views/triggers.h"
#include "db/writing/conflicts.h"
#include "db/writing/fallbacks.h"
#include "db/writing/row_merger.h"
#include "format/converter.h"
#include "format/target.h"
#include "storage/sorted_runs.h"

namespace freshet {

// Fails for anything but a table, or a view that writes to one, which stands for that.
Result<std::shared_ptr<Relation>> writable_table(const Catalog& catalog, const ast::QualifiedName& name);

// The same for new rows, which a stream and a topic's table take too. Those may go to a helper.
Result<std::shared_ptr<Relation>> insertable_table(const Catalog& catalog, const ast::QualifiedName& name);

// Makes one statement's writes to a table into one commit, or one step of a transaction, or into nothing. It
// serves statement after statement. Writes that amount to a small batch become one change. Anything more is
// gathered in a private version of the table.
class TableWriter {
 public:
  // The runtime evaluates defaults.
  TableWriter(Session& session, Runtime& runtime, std::shared_ptr<Relation> table);

  Relation& table() const { return *table_; }
  std::vector<TargetColumn> target_columns() const;
  // For a relation of records.
  RecordStamps& stamps() { return *stamps_; }

  // These come before the first statement.

  // The columns that update(), or a DO UPDATE, may change.
  void set_assigned(std::vector<bool> columns) { assigned_ = std::move(columns); }
  void set_conflict_rule(ConflictRule rule) { resolver_.emplace(runtime_, *table_, std::move(rule)); }
  void mute_triggers() { triggers_.mute(); }
  // It is given the whole rows that are inserted, updated or deleted, and may fail the statement.
  void set_observer(std::function<Status(const Batch&)> observer) { observer_ = std::move(observer); }

  // Runs `writes`, which calls one of the functions below, and commits if it succeeds. Gives the number of
  // rows written. The session must be writing.
  template <class Writes>
  Result<uint64_t> transact(const Writes& writes) {
    TRY(begin());
    return finish(writes());
  }

  // Values are in the table's columns and types. `alone` promises that nothing else is written, and that the
  // values stay valid until the commit.
  Status insert(const Batch& given, bool alone = false);
  Status insert(const TargetBatch& values, bool alone = false);
  // `old_rows` are whole stored rows, with their ids, which come in order from call to call.
  Status update(const Batch& old_rows, const Batch& values);
  Status remove(const Batch& old_rows);

  // A column's default, for as many rows, in its value type. The column must have one.
  Result<Vector> default_values(size_t column, size_t rows);

 private:
  struct Default {
    Evaluator values;
    Column filled;
  };

  Status begin();
  void prepare_for_keys();
  Result<uint64_t> finish(Status status);
  Status complete();
  Status complete_rows();

  Result<Vector> with_defaults(size_t column, const TargetBatch& values);

  // An insert has no old rows, and a delete no values.
  Status take(const Batch& old_rows, const Batch& values);
  Status write(const Batch& old_rows, const Batch& values, bool alone);
  Status write_inserted(const Batch& values, bool alone);
  Result<Batch> rows_to_store(const Batch& rows);
  Status write_merged(const Batch& rows, bool alone);
  Status write_placed(const Batch& rows, bool alone);
  Status write_resolved(const Batch& rows, bool alone);
  Status write_updated(const Batch& old_rows, const Batch& values, bool alone);
  Status make(const Change& change, bool alone);
  Status observe(const Batch& rows) const { return observer_ && rows.rows != 0 ? observer_(rows) : Status(); }
  Status check_draft();

  // What the statement started from.
  const RowSet& base() const { return staged_ != nullptr ? staged_->rows : table_->rows; }
  Versions versions();

  Session& session_;
  Runtime& runtime_;
  std::shared_ptr<Relation> table_;
  std::vector<std::optional<Default>> defaults_;
  Fallbacks fallbacks_;
  std::vector<Vector> vectors_;
  std::vector<Vector> stored_vectors_;
  Buffer<uint32_t> omitted_;
  std::vector<bool> assigned_;
  std::optional<ConflictResolver> resolver_;
  std::unique_ptr<RowMerger> merger_;
  std::function<Status(const Batch&)> observer_;

  // These follow the table's DEDUP key, which may change.
  std::optional<RowPlacer> placer_;
  std::optional<TableKeys> keys_;
  TableKeys::Choice insert_checks_;
  TableKeys::Choice update_checks_;
  bool updates_keys_ = false;

  Triggers triggers_;
  std::unique_ptr<RecordStamps> stamps_;

  // The statement under way.
  const StagedTable* staged_ = nullptr;
  SymbolMark symbols_;
  std::array<const RowSet*, 3> versions_{};
  int64_t next_id_ = 0;
  int64_t first_live_ = INT64_MIN;
  uint64_t rows_ = 0;
  // An engine may take rows without changing any.
  bool has_changed_ = false;
  // What it has been given, while that is little.
  Chunk held_old_rows_;
  Chunk held_values_;
  size_t held_text_bytes_ = 0;
  std::optional<Change> change_;
  std::optional<RowSet> draft_;
  // Rows that wait to go into the draft together, and whether it is an update, which moves them.
  SortedRuns scattered_;
  bool updates_ = false;
};

// Fails for a NULL where there may be none, or a time that cannot be stored.
Status check_rules(const Relation& table, const Batch& values);
Error null_violation(const Relation& table, size_t column);

}  // namespace freshet
