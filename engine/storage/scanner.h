#pragma once

#include "storage/row_set.h"

namespace freshet {

// `column op value`, which rows must satisfy to be of interest.
struct ColumnTest {
  size_t column = 0;
  std::string op;
  Value value;
};

// Reads some columns of a snapshot in order, or in reverse. It can be opened again and again.
class Scanner {
 public:
  // The rows of a segment that one next() gives.
  struct Piece {
    size_t segment;
    size_t first;
    size_t rows;
  };

  Scanner(Memory& memory, const RowShape& shape, std::vector<size_t> columns, bool reverse);

  void open(RowSet snapshot);
  // Both before the first next(). Tests only skip whole segments, so rows that fail them may still come.
  Status narrow(TimeRange range);
  std::vector<ColumnTest>& tests() { return tests_; }
  // No rows at the end. Valid until the next call.
  Result<Batch> next();
  // Lets go of the snapshot.
  void close() {
    reader_.release();
    snapshot_ = {};
  }

  // For others to read in its place, if it goes forwards.

  // What the next calls of next() would read, up to so many. False if there is no memory.
  [[nodiscard]] bool list_ahead(size_t most, Buffer<Piece>& pieces) const;
  // From any thread, while nothing changes the scanner.
  Result<Batch> read(const Piece& piece, SegmentReader& reader) const {
    return reader.read(*snapshot_.segments()[piece.segment], columns_, piece.first, piece.rows);
  }
  // Goes on after it.
  void skip(const Piece& piece) { begin_ = {piece.segment + 1, 0}; }

 private:
  struct Place {
    size_t segment = 0;
    size_t row = 0;

    auto operator<=>(const Place& other) const = default;
  };

  Result<Place> place_of(Position position);
  bool is_ruled_out(size_t segment) const;
  std::optional<Piece> piece_from(Place place) const;
  Result<Batch> previous();

  std::vector<size_t> columns_;
  bool reverse_;
  RowSet snapshot_;
  Place begin_;
  Place end_;
  std::vector<ColumnTest> tests_;
  SegmentReader reader_;
  // Reversed rows are copies, and are often wanted for a small LIMIT, so their batches start small.
  size_t reverse_rows_ = 1;
  Buffer<uint32_t> selection_;
  Chunk reversed_;
};

}  // namespace freshet
