#pragma once

#include <atomic>

#include "storage/column_store.h"
#include "storage/position.h"

namespace freshet {

// Up to kBatchRows rows that are neighbours in a table's order. Versions of a table share segments, and
// versions of a segment share columns; whatever is shared never changes.
class Segment {
 public:
  struct KeyFilter {
    uint64_t columns_hash;
    Ref<StoredColumn> words;
  };

  Segment(Memory& memory, std::optional<size_t> time_column)
      : time_column_(time_column), columns_(memory), filters_(memory) {}

  size_t rows() const { return rows_; }
  Position first() const { return first_; }
  Position last() const { return last_; }
  std::optional<size_t> time_column() const { return time_column_; }
  std::span<const Ref<StoredColumn>> columns() const { return columns_; }
  const Ref<StoredColumn>& column(size_t index) const { return columns_[index]; }

  Result<size_t> text_bytes(const RowShape& shape) const;
  // Adds some of its rows to a chunk of its shape. After a failure the chunk must be cleared.
  Status copy_rows(Selection rows, Chunk& chunk) const;
  // Fails unless its rows' positions rise from first() to last(), as searches and edits take for granted.
  Status check(const Positions& positions) const;

  // For the writer alone.

  // The filter of the keys in these columns, made on first use.
  Result<Ref<Column>> key_filter(ColumnStore& store, std::span<const size_t> columns) const;
  bool has_key_filter(ColumnStore& store, std::span<const size_t> columns) const {
    const auto lock = store.lock_key_filters();
    return find_filter(columns) != nullptr;
  }
  std::span<const KeyFilter> key_filters() const { return filters_; }
  // As StoredColumn::seal().
  void seal() const;
  // Another segment with the same columns; null if there is no memory.
  Ref<Segment> copy() const;

  // For a segment that is not shared. A null column stands for a failed allocation, and gives false.

  [[nodiscard]] bool add_column(Ref<StoredColumn> column) {
    return column && columns_.push(std::move(column));
  }
  [[nodiscard]] bool set_column(size_t index, Ref<StoredColumn> column);
  [[nodiscard]] bool add_key_filter(KeyFilter filter) {
    return filter.words && filters_.push(std::move(filter));
  }
  void set_extent(size_t rows, Position first, Position last);
  // For one whose rows an edit has given, which are in order, so that check() need not look. Debug builds do.
  void trust_order() {
#ifdef NDEBUG
    checked_.store(true, std::memory_order_relaxed);
#endif
  }
  void drop_key_filters() { filters_.clear(); }

  // Adds rows that come after last(). All or nothing.
  Status append(ColumnStore& store, const Batch& source, const Positions& positions, size_t first,
                size_t rows);

 private:
  Status own_column(ColumnStore& store, size_t index);
  const KeyFilter* find_filter(std::span<const size_t> columns) const;

  std::optional<size_t> time_column_;
  size_t rows_ = 0;
  Position first_;
  Position last_;
  Buffer<Ref<StoredColumn>> columns_;
  mutable Buffer<KeyFilter> filters_;
  mutable std::atomic<bool> checked_ = false;
};

// Views segments' rows, and keeps what it last gave in memory: positions until the next call for positions,
// and a batch until the next read.
class SegmentReader {
 public:
  Result<Batch> read(const Segment& segment, std::span<const size_t> columns, size_t first, size_t rows);
  // Every column, from row `first` on.
  Result<Batch> read(const Segment& segment, size_t first = 0);
  Result<Positions> positions(const Segment& segment);
  // As Positions::count_before(), but it reads nothing for a position outside the segment.
  Result<size_t> count_before(const Segment& segment, Position position);
  void release();

 private:
  Status add(StoredColumn& column, size_t first);

  std::vector<Ref<Column>> pins_;
  std::vector<Vector> vectors_;
  Ref<Column> times_;
  Ref<Column> ids_;
};

// About the most text that a segment of more than one row holds.
inline constexpr size_t kSegmentTextBytes = size_t{1} << 20;
size_t text_bytes(const Batch& rows, size_t first, size_t count);

// A column of its own with the same rows; null if there is no memory.
Ref<Column> copy_of(const Column& column);

}  // namespace freshet
