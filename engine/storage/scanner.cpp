#include "storage/scanner.h"

#include "column/sort.h"

namespace freshet {

Scanner::Scanner(Memory& memory, const RowShape& shape, std::vector<size_t> columns, bool reverse)
    : columns_(std::move(columns)),
      reverse_(reverse),
      selection_(memory),
      reversed_(memory, shape.types_at(columns_)) {}

void Scanner::open(RowSet snapshot) {
  snapshot_ = std::move(snapshot);
  begin_ = {};
  end_ = {snapshot_.segments().size(), 0};
  reverse_rows_ = 1;
}

void Scanner::narrow(TimeRange range) {
  if (range.first != INT64_MIN) begin_ = place_of(start_of(range.first));
  if (range.last != INT64_MAX) end_ = place_of(end_of(range.last));
}

Scanner::Place Scanner::place_of(Position position) const {
  const size_t segment = snapshot_.segments_before(position);
  if (segment == snapshot_.segments().size()) return {segment, 0};
  return {segment, snapshot_.segments()[segment]->positions().count_before(position)};
}

Result<Batch> Scanner::next() {
  if (begin_ >= end_) return Batch{};
  if (reverse_) return previous();
  const Segment& segment = *snapshot_.segments()[begin_.segment];
  const size_t rows = (begin_.segment == end_.segment ? end_.row : segment.rows()) - begin_.row;
  segment.view(columns_, begin_.row, vectors_);
  begin_ = {begin_.segment + 1, 0};
  return Batch{vectors_, rows};
}

Result<Batch> Scanner::previous() {
  if (end_.row == 0) end_ = {end_.segment - 1, snapshot_.segments()[end_.segment - 1]->rows()};
  const size_t rows = std::min(reverse_rows_, end_.row - (begin_.segment == end_.segment ? begin_.row : 0));
  reverse_rows_ = std::min(reverse_rows_ * 16, kBatchRows);
  end_.row -= rows;
  snapshot_.segments()[end_.segment]->view(columns_, end_.row, vectors_);
  if (rows == 1) return Batch{vectors_, rows};
  reversed_.clear();
  TRY_ALLOC(sort_rows({}, rows, true, selection_) && reversed_.append({vectors_, rows}, selection_));
  return reversed_.batch();
}

}  // namespace freshet
