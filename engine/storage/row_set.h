#pragma once

#include <functional>

#include "storage/segment.h"
#include "storage/time_set.h"

namespace freshet {

using SegmentList = Buffer<Ref<Segment>>;

// One version of a table's rows, sorted by position in segments that do not overlap.
//
// A copy costs two reference counts and is a snapshot: changing either leaves the other as it was, by copying
// just the segments touched. A version that nobody else holds changes in place. Copies may be read and
// dropped on any thread, but a version must not be copied while it is being changed.
class RowSet {
 public:
  RowSet() = default;
  RowSet(ColumnStore& store, RowShape shape);

  ColumnStore& store() const { return *store_; }
  Memory& memory() const { return store_->memory(); }
  const RowShape& shape() const { return *shape_; }
  uint64_t rows() const { return rows_; }
  // The greatest timestamp; the least there is if it has no rows.
  int64_t newest_time() const { return rows_ == 0 ? INT64_MIN : segments_->back()->last().time; }

  std::span<const Ref<Segment>> segments() const {
    return segments_ ? std::span<const Ref<Segment>>(*segments_) : std::span<const Ref<Segment>>();
  }

  // How many segments lie wholly before `position`.
  size_t segments_before(Position position) const;
  // Those that may have rows in the range.
  std::span<const Ref<Segment>> segments_meeting(TimeRange range) const;

  // The least and the greatest timestamp within a range; nothing if it has no row.
  Result<std::optional<TimeRange>> times_within(TimeRange range) const;
  Result<uint64_t> count_within(TimeRange range) const;
  // At least the times of the rows that only one of the two versions has. It reads no rows.
  TimeSet times_changed_since(const RowSet& earlier) const;
  // Whether one is a copy of the other, and neither has been edited since.
  bool is_same_version(const RowSet& other) const { return segments_ == other.segments_; }
  // Adds the whole rows at these positions to `rows`, leaving out those that are absent.
  Status gather(const Positions& positions, Chunk& rows) const;
  // Whether the change only adds rows after the last.
  bool is_extended_by(const Change& change) const {
    return change.removed.rows == 0 && (rows_ == 0 || change.added.rows == 0 ||
                                        segments_->back()->last() < shape_->positions(change.added)[0]);
  }

  // No rows, in the same shape.
  RowSet emptied() const;
  // The rows of the first `count` segments.
  Result<RowSet> prefix(size_t count) const;
  // Without the rows in a range of time. Segments that lie wholly within it are not read.
  Result<RowSet> without(TimeRange range) const;

  // Gives a new column's values for so many rows.
  using Filler = std::function<Result<Vector>(size_t rows)>;
  // The same rows in other columns: column i is column sources[i], or comes from `fill` if that is
  // kNewColumn.
  Result<RowSet> reshaped(RowShape shape, std::span<const size_t> sources, const Filler& fill) const;
  static constexpr size_t kNewColumn = SIZE_MAX;

  // Adds a segment that comes after every row.
  [[nodiscard]] bool add_segment(Ref<Segment> segment);

  // Removes any rows at `removed`, and stores `stored` in place of any rows at their positions. Both are in
  // order, and may view the rows of a segment only through a SegmentReader. It costs in proportion to the
  // segments touched, and changes nothing if it fails.
  Status edit(const Positions& removed, const Batch& stored);
  Status apply(const Change& change) { return edit(shape_->positions(change.removed), change.added); }

  // Rows that have the same positions as those of an original, and in some columns the same values.
  struct Likeness {
    const RowSet& original;
    // For each column, the original's that it repeats, if any.
    std::span<const std::optional<size_t>> columns;
    // Earlier rows may differ.
    int64_t first_time;
  };
  // As edit() with nothing removed. It ends new segments where the original's do, and has those that are
  // complete share the original's columns, in memory and on disk.
  Status store_alike(const Batch& stored, const Likeness& likeness);
  // Does that sharing after other edits, near what was the end when it had so many segments.
  void share_newest(size_t old_segments, const Likeness& likeness);

  // Gives a key filter to the newest full segments from `start_time` on, so that no later search has to make
  // them all.
  Status index_keys(std::span<const size_t> columns, int64_t start_time) const;
  // Writes out the full segments, and drops from memory the unshared columns of those that end before
  // `keep_from`.
  Status flush(int64_t keep_from) const;

  struct Resident {
    uint64_t rows = 0;
    uint64_t bytes = 0;
  };
  // The rows that are wholly in memory, and the bytes there that it shares with nothing else.
  Resident resident() const;

 private:
  // Rows to store, and the set whose segments theirs should end with, if there is one.
  struct Incoming : Batch {
    const RowSet* model;
  };

  Status write(const Positions& removed, const Incoming& stored);
  void share_columns(Segment& segment, const Likeness& likeness) const;
  bool own_list();
  Status fill_segments(const Incoming& rows, size_t first, size_t previous_rows, SegmentList& added);
  void take_segments(SegmentList& added);
  Status append(const Incoming& rows);
  size_t rows_that_fit(size_t held, Position last, const Incoming& incoming, size_t first);
  int64_t end_of_partition(int64_t time);
  Result<size_t> rows_into_tail(const Segment& tail, size_t held, const Incoming& rows, size_t first);
  Ref<Segment> new_segment(size_t capacity) const;
  Status rewrite(const Positions& removed, const Incoming& stored, size_t among);

  ColumnStore* store_ = nullptr;
  std::shared_ptr<const RowShape> shape_;
  Ref<SegmentList> segments_;
  uint64_t rows_ = 0;
  bool has_text_ = false;
  // The last that was asked for.
  Period partition_;
};

}  // namespace freshet
