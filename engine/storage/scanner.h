#pragma once

#include "storage/row_set.h"

namespace freshet {

// Timestamps from `first` to `last`, both included.
struct TimeRange {
  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;
};

// Reads some columns of a snapshot in order, or in reverse. It can be opened again and again.
class Scanner {
 public:
  Scanner(Memory& memory, const RowShape& shape, std::vector<size_t> columns, bool reverse);

  void open(RowSet snapshot);
  // Before the first next().
  void narrow(TimeRange range);
  // No rows at the end. Valid until the next call.
  Result<Batch> next();
  // Lets go of the snapshot.
  void close() { snapshot_ = {}; }

 private:
  struct Place {
    size_t segment = 0;
    size_t row = 0;

    auto operator<=>(const Place& other) const = default;
  };

  Place place_of(Position position) const;
  Result<Batch> previous();

  std::vector<size_t> columns_;
  bool reverse_;
  RowSet snapshot_;
  Place begin_;
  Place end_;
  std::vector<Vector> vectors_;
  // Reversed rows are copies, and are often wanted for a small LIMIT, so their batches start small.
  size_t reverse_rows_ = 1;
  Buffer<uint32_t> selection_;
  Chunk reversed_;
};

}  // namespace freshet
