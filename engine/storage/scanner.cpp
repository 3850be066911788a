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

Status Scanner::narrow(TimeRange range) {
  if (range.first != INT64_MIN) {
    TRY_ASSIGN(begin_, place_of(start_of(range.first)));
  }
  if (range.last != INT64_MAX) {
    TRY_ASSIGN(end_, place_of(end_of(range.last)));
  }
  return {};
}

Result<Scanner::Place> Scanner::place_of(Position position) {
  const size_t index = snapshot_.segments_before(position);
  if (index == snapshot_.segments().size()) return Place{index, 0};
  TRY_ASSIGN(const size_t row, reader_.count_before(*snapshot_.segments()[index], position));
  return Place{index, row};
}

bool Scanner::is_ruled_out(size_t segment) const {
  return std::ranges::any_of(tests_, [&](const ColumnTest& test) {
    return !snapshot_.segments()[segment]->column(test.column)->may_match(test.op, test.value);
  });
}

std::optional<Scanner::Piece> Scanner::piece_from(Place place) const {
  while (place < end_ && is_ruled_out(place.segment)) place = {place.segment + 1, 0};
  if (place >= end_) return std::nullopt;
  const size_t end = place.segment == end_.segment ? end_.row : snapshot_.segments()[place.segment]->rows();
  return Piece{place.segment, place.row, end - place.row};
}

Result<Batch> Scanner::next() {
  if (reverse_) return previous();
  const std::optional<Piece> piece = piece_from(begin_);
  if (!piece) {
    begin_ = end_;
    return Batch{};
  }
  skip(*piece);
  return read(*piece, reader_);
}

bool Scanner::list_ahead(size_t most, Buffer<Piece>& pieces) const {
  pieces.clear();
  for (Place place = begin_; pieces.size() < most; place = {pieces.back().segment + 1, 0}) {
    const std::optional<Piece> piece = piece_from(place);
    if (!piece) break;
    if (!pieces.push(*piece)) return false;
  }
  return true;
}

Result<Batch> Scanner::previous() {
  while (begin_ < end_ && end_.row == 0) {
    --end_.segment;
    if (!is_ruled_out(end_.segment)) end_.row = snapshot_.segments()[end_.segment]->rows();
  }
  if (begin_ >= end_) return Batch{};
  const size_t rows = std::min(reverse_rows_, end_.row - (begin_.segment == end_.segment ? begin_.row : 0));
  reverse_rows_ = std::min(reverse_rows_ * 16, kBatchRows);
  end_.row -= rows;
  TRY_ASSIGN(const Batch forward,
             reader_.read(*snapshot_.segments()[end_.segment], columns_, end_.row, rows));
  if (rows == 1) return forward;
  reversed_.clear();
  TRY_ALLOC(sort_rows({}, rows, true, selection_) && reversed_.append(forward, selection_));
  return reversed_.batch();
}

}  // namespace freshet
