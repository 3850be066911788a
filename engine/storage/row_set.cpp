#include "storage/row_set.h"

#include "storage/segment_editor.h"

namespace freshet {

size_t RowSet::segments_before(Position position) const {
  const auto all = segments();
  const auto found = std::ranges::partition_point(
      all, [&](const Ref<Segment>& segment) { return segment->last() < position; });
  return static_cast<size_t>(found - all.begin());
}

uint64_t RowSet::bytes() const {
  uint64_t total = 0;
  for (const Ref<Segment>& segment : segments()) {
    for (size_t i = 0; i < shape_->types.size(); ++i) total += segment->column(i)->bytes();
  }
  return total;
}

RowSet RowSet::emptied() const {
  RowSet empty;
  empty.memory_ = memory_;
  empty.shape_ = shape_;
  return empty;
}

Status RowSet::edit(const Positions& removed, const Batch& stored) {
  if (removed.rows == 0 && stored.rows == 0) return {};
  TRY_ALLOC(own_list());
  if (removed.rows != 0 || (rows_ != 0 && shape_->positions(stored)[0] <= segments_->back()->last())) {
    return rewrite(removed, stored);
  }
  TRY_ALLOC(append(*segments_, stored, 0));
  rows_ += stored.rows;
  return {};
}

Status RowSet::index_keys(std::span<const size_t> columns) const {
  const auto all = segments();
  for (size_t end = all.size(); end > 1 && !all[end - 2]->has_key_filter(columns); --end) {
    TRY(all[end - 2]->key_filter(columns));
  }
  return {};
}

bool RowSet::own_list() {
  if (segments_ && segments_.unique()) return true;
  auto list = Ref<SegmentList>::make(*memory_, *memory_);
  if (!list || !list->append(segments())) return false;
  segments_ = std::move(list);
  return true;
}

Ref<Segment> RowSet::new_segment(size_t capacity) const {
  auto segment = Ref<Segment>::make(*memory_, *memory_, shape_->time_column);
  if (!segment) return {};
  for (const Type& type : shape_->types) {
    auto column = Ref<Column>::make(*memory_, *memory_, type);
    if (!column || !column->reserve(capacity) || !segment->add_column(std::move(column))) return {};
  }
  return segment;
}

// Adds the rows from `first` on, which come after all in the list. All or nothing.
bool RowSet::append(SegmentList& list, const Batch& rows, size_t first) const {
  const size_t old_segments = list.size();
  const size_t old_tail_rows = list.empty() ? kBatchRows : list.back()->rows();
  if (const size_t count = std::min(kBatchRows - old_tail_rows, rows.rows - first); count != 0) {
    if (!list.back().unique()) {
      auto tail = Ref<Segment>::make(*memory_, *memory_, shape_->time_column);
      for (size_t i = 0; i < shape_->types.size(); ++i) {
        if (!tail || !tail->add_column(list.back()->column(i))) return false;
      }
      tail->settle();
      list.back() = std::move(tail);
    }
    if (!list.back()->append(rows, first, count)) return false;
    first += count;
  }
  while (first < rows.rows) {
    const size_t count = std::min(kBatchRows, rows.rows - first);
    // A table that filled one segment will fill the next, but most tables never fill the first.
    Ref<Segment> segment = new_segment(rows_ < kBatchRows ? count : kBatchRows);
    if (!segment || !segment->append(rows, first, count) || !list.push(std::move(segment))) {
      list.truncate(old_segments);
      if (old_tail_rows < kBatchRows) list.back()->truncate(old_tail_rows);
      return false;
    }
    first += count;
  }
  return true;
}

// Builds the list anew from the first segment touched, then swaps that part in.
Status RowSet::rewrite(const Positions& removed, const Batch& stored) {
  SegmentEditor editor(*memory_, *shape_, removed, stored);
  SegmentList& list = *segments_;
  const size_t untouched = segments_before(editor.next_position());
  SegmentList rest(*memory_);
  uint64_t rows = rows_;
  for (size_t i = untouched; i < list.size(); ++i) {
    rows -= list[i]->rows();
    TRY_ALLOC(editor.edit(list[i], rest));
  }
  TRY_ALLOC(append(rest, stored, editor.rows_stored()));
  TRY_ALLOC(list.reserve(untouched + rest.size()));
  list.truncate(untouched);
  for (Ref<Segment>& segment : rest) {
    rows += segment->rows();
    list.push_reserved(std::move(segment));
  }
  rows_ = rows;
  return {};
}

}  // namespace freshet
