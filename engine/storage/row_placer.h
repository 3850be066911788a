#pragma once

#include "column/sort.h"
#include "storage/key_matcher.h"

namespace freshet {

// Turns written values into a change: it gives rows their ids, puts them in order, and finds the rows that a
// deduplicated table's upserts replace. A change is valid until the next call, and may view the values.
class RowPlacer {
 public:
  // `dedup_key` is empty, or columns that include the designated timestamp.
  RowPlacer(Memory& memory, RowShape shape, std::vector<size_t> dedup_key);

  std::span<const size_t> dedup_key() const { return matcher_.columns(); }

  // Gives values their ids, and puts them in order.
  Result<Batch> number(const Batch& values, int64_t& next_id);
  // What inserting those does. Of rows with one key, the last gives the values and the first gives the place.
  Result<Change> insert(const RowSet& table, const Batch& rows) {
    return dedup_key().empty() ? Change{{}, rows} : deduplicate(table, rows);
  }

  // `old_rows` are stored rows, and `values` what each becomes. One whose timestamp changes arrives anew.
  Result<Change> update(const Batch& old_rows, const Batch& values, int64_t& next_id);

  // Sorts whole rows by position. They must not be what this last gave.
  Result<Batch> in_order(const Batch& rows);

 private:
  Batch with_ids(const Batch& values);
  Result<Batch> sorted_by(std::span<const SortColumn> order, const Batch& rows);
  Result<Change> deduplicate(const RowSet& table, const Batch& rows);

  RowShape shape_;
  Column ids_;
  std::vector<Vector> vectors_;
  Buffer<uint32_t> selection_;
  Chunk sorted_;

  KeyMatcher matcher_;
  FetchedRows replaced_;
  Chunk winners_;
};

}  // namespace freshet
