#pragma once

#include "base/ref.h"
#include "column/column.h"
#include "storage/key_filter.h"
#include "storage/position.h"

namespace freshet {

// Up to kBatchRows rows that are neighbours in a table's order. Versions of a table share segments, and
// versions of a segment share columns; whatever is shared never changes.
class Segment {
 public:
  Segment(Memory& memory, std::optional<size_t> time_column)
      : time_column_(time_column), columns_(memory), filters_(memory) {}

  size_t rows() const { return rows_; }
  Position first() const { return first_; }
  Position last() const { return last_; }
  Positions positions() const;
  const Ref<Column>& column(size_t index) const { return columns_[index]; }

  // Views the given columns from row `first` on.
  void view(std::span<const size_t> columns, size_t first, std::vector<Vector>& vectors) const;
  // Views every column.
  Batch view(size_t first, size_t rows, std::vector<Vector>& vectors) const;

  // The filter of the keys in these columns, made on first use. For the writer alone.
  Result<const KeyFilter*> key_filter(std::span<const size_t> columns) const;
  bool has_key_filter(std::span<const size_t> columns) const;

  // The rest is for a segment that is not shared.

  // Building: add each column, then settle().
  [[nodiscard]] bool add_column(Ref<Column> column) { return column && columns_.push(std::move(column)); }
  void settle();

  // Adds rows that come after last(). All or nothing.
  [[nodiscard]] bool append(const Batch& source, size_t first, size_t rows);
  void truncate(size_t rows);

 private:
  struct CachedFilter {
    uint64_t columns_hash;
    KeyFilter filter;
  };

  const KeyFilter* find_filter(uint64_t columns_hash) const;

  std::optional<size_t> time_column_;
  size_t rows_ = 0;
  Position first_;
  Position last_;
  Buffer<Ref<Column>> columns_;
  mutable Buffer<CachedFilter> filters_;
};

// A column of its own with the same rows; null if there is no memory.
Ref<Column> copy_of(const Column& column);

}  // namespace freshet
