#include "storage/segment_editor.h"

#include <numeric>

#include "column/compare.h"

namespace freshet {

SegmentEditor::SegmentEditor(Memory& memory, const RowShape& shape, const Positions& removed,
                             const Batch& stored)
    : memory_(memory),
      shape_(shape),
      removed_(removed),
      stored_(stored),
      stored_positions_(shape.positions(stored)),
      sources_(memory),
      targets_(memory) {}

Position SegmentEditor::next_position() const {
  const Position none = end_of(INT64_MAX);
  return std::min(next_removed_ < removed_.rows ? removed_[next_removed_] : none,
                  next_stored_ < stored_.rows ? stored_positions_[next_stored_] : none);
}

bool SegmentEditor::edit(const Ref<Segment>& segment, SegmentList& output) {
  if (next_position() > segment->last()) return output.push(segment);
  const size_t first_stored = next_stored_;
  if (!plan(*segment)) return false;
  const Batch stored = slice(stored_, first_stored, targets_.size(), vectors_);
  return rows_stay_ ? replace_values(segment, stored, output) : rebuild(*segment, stored, output);
}

bool SegmentEditor::plan(const Segment& segment) {
  const Positions old = segment.positions();
  sources_.clear();
  targets_.clear();
  rows_stay_ = true;
  size_t next_old = 0;
  const auto keep_until = [&](size_t end) {
    uint32_t* kept = sources_.extend(end - next_old);
    if (kept != nullptr) std::iota(kept, sources_.end(), static_cast<uint32_t>(next_old));
    next_old = end;
    return kept != nullptr;
  };
  for (Position position = next_position(); position <= segment.last(); position = next_position()) {
    if (old[next_old] < position && !keep_until(old.count_before(position))) return false;
    const bool exists = old[next_old] == position;
    const bool stores = next_stored_ < stored_.rows && stored_positions_[next_stored_] == position;
    if (next_removed_ < removed_.rows && removed_[next_removed_] == position) ++next_removed_;
    if (stores) {
      ++next_stored_;
      // The old row is only a placeholder, which the stored row overwrites.
      if (!targets_.push(static_cast<uint32_t>(sources_.size())) ||
          !sources_.push(static_cast<uint32_t>(next_old))) {
        return false;
      }
    }
    if (exists) ++next_old;
    if (exists != stores) rows_stay_ = false;
  }
  return keep_until(old.rows);
}

// Copies only the columns in which a value differs.
bool SegmentEditor::replace_values(const Ref<Segment>& segment, const Batch& stored,
                                   SegmentList& output) const {
  auto edited = Ref<Segment>::make(memory_, memory_, shape_.time_column);
  if (!edited) return false;
  bool changed = false;
  for (size_t i = 0; i < shape_.types.size(); ++i) {
    Ref<Column> column = segment->column(i);
    size_t same = 0;
    while (same < stored.rows && identical(column->vector(), targets_[same], stored.columns[i], same)) ++same;
    if (same < stored.rows) {
      changed = true;
      column = copy_of(*column);
      if (!column || !column->scatter(stored.columns[i], targets_)) return false;
    }
    if (!edited->add_column(std::move(column))) return false;
  }
  edited->settle();
  return output.push(changed ? edited : segment);
}

// Splits evenly, so that the next late row finds room.
bool SegmentEditor::rebuild(const Segment& segment, const Batch& stored, SegmentList& output) {
  size_t pieces = (sources_.size() + kBatchRows - 1) / kBatchRows;
  for (size_t first = 0, first_stored = 0; pieces != 0; --pieces) {
    const size_t rows = (sources_.size() - first) / pieces;
    size_t end_stored = first_stored;
    for (; end_stored < stored.rows && targets_[end_stored] < first + rows; ++end_stored) {
      targets_[end_stored] -= static_cast<uint32_t>(first);
    }
    const Selection targets = Selection(targets_).subspan(first_stored, end_stored - first_stored);
    auto piece = Ref<Segment>::make(memory_, memory_, shape_.time_column);
    for (size_t i = 0; i < shape_.types.size(); ++i) {
      auto column = Ref<Column>::make(memory_, memory_, shape_.types[i]);
      if (!piece || !column ||
          !column->append(segment.column(i)->vector(), Selection(sources_).subspan(first, rows))) {
        return false;
      }
      if (!targets.empty() && !column->scatter(stored.columns[i].skip(first_stored), targets)) return false;
      if (!piece->add_column(std::move(column))) return false;
    }
    piece->settle();
    if (!output.push(std::move(piece))) return false;
    first += rows;
    first_stored = end_stored;
  }
  return true;
}

}  // namespace freshet
