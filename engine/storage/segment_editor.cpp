#include "storage/segment_editor.h"

#include <numeric>

namespace freshet {
namespace {

constexpr Position kAfterAll{INT64_MAX, INT64_MAX};

bool overwrites_only(size_t inserted, size_t removed) { return inserted == 0 && removed == 0; }

// The old row that each new row comes from, and where the stored rows go. Those get any old row for now.
bool trace_rows(Splices splices, size_t old_rows, Buffer<uint32_t>& sources, Buffer<uint32_t>& targets) {
  size_t next = 0;
  const auto keep_until = [&](size_t end) {
    uint32_t* kept = sources.extend(end - next);
    if (kept != nullptr) std::iota(kept, sources.end(), static_cast<uint32_t>(next));
    return kept != nullptr;
  };
  for (const Splice& splice : splices) {
    if (!keep_until(splice.row)) return false;
    next = splice.row + (splice.kind == Splice::Kind::kInsert ? 0 : splice.count);
    for (size_t i = 0; splice.kind != Splice::Kind::kRemove && i < splice.count; ++i) {
      if (!targets.push(static_cast<uint32_t>(sources.size())) || !sources.push(0)) return false;
    }
  }
  return keep_until(old_rows);
}

// Takes each text from where it ends up coming from, so that none is copied only to be overwritten.
bool merge_texts(Column& column, const Vector& old, Selection sources, const Vector& stored,
                 size_t first_stored, Selection targets) {
  size_t row = 0;
  for (size_t i = 0; i < targets.size(); row = targets[i++] + 1) {
    if (!column.append(old, sources.subspan(row, targets[i] - row)) ||
        !column.append(stored.skip(first_stored + i), 1))
      return false;
  }
  return column.append(old, sources.subspan(row));
}

}  // namespace

size_t count_segments_before(std::span<const Ref<Segment>> segments, Position position) {
  if (segments.empty()) return 0;
  // Most edits are near the end.
  if (segments.back()->first() <= position)
    return segments.size() - (segments.back()->last() < position ? 0 : 1);
  const auto found = std::ranges::partition_point(
      segments, [&](const Ref<Segment>& segment) { return segment->last() < position; });
  return static_cast<size_t>(found - segments.begin());
}

SegmentEditor::SegmentEditor(ColumnStore& store, const RowShape& shape, SegmentList& list,
                             const Positions& removed, const Batch& stored)
    : store_(store),
      shape_(shape),
      list_(list),
      removed_(removed),
      stored_(stored),
      stored_positions_(shape.positions(stored)),
      steps_(store.memory()),
      splices_(store.memory()),
      pieces_(store.memory()) {}

SegmentEditor::~SegmentEditor() {
  if (applied_) return;
  for (const Step& step : steps_.items()) release_columns(step);
}

Position SegmentEditor::next_position() const {
  return std::min(next_removed_ < removed_.rows ? removed_[next_removed_] : kAfterAll,
                  next_stored_ < stored_.rows ? stored_positions_[next_stored_] : kAfterAll);
}

Status SegmentEditor::prepare(size_t spare) {
  const std::span<const Ref<Segment>> segments(list_);
  for (size_t index = 0; index < segments.size() && next_position() != kAfterAll; ++index) {
    index += count_segments_before(segments.subspan(index), next_position());
    TRY(prepare_segment(std::min(index, segments.size() - 1)));
  }
  TRY_ALLOC(list_.reserve(list_.size() + pieces_.size() + spare));
  return {};
}

Status SegmentEditor::prepare_segment(size_t index) {
  Step planned{index, 0, 0, true, splices_.size(), 0};
  TRY(plan(planned));
  if (planned.count == 0) return {};
  TRY_ALLOC(steps_.push(planned));
  Step& step = steps_.items().back();
  TRY_ASSIGN(step.in_place, claim_columns(step));
  if (step.in_place) return {};
  release_columns(step);
  store_.spill();
  const size_t first_piece = pieces_.size();
  if (overwrites_only(step.inserted, step.removed)) {
    TRY(replace_values(step));
  } else {
    const bool only_grows = step.removed == 0 && list_[index]->rows() + step.inserted <= kBatchRows;
    TRY(only_grows && std::ranges::count(shape_.types, Layout::kText, &Type::layout) == 0 ? splice_copy(step)
                                                                                          : rebuild(step));
  }
  splices_.truncate(step.first);
  step.first = first_piece;
  step.count = pieces_.size() - first_piece;
  return {};
}

// Takes the edits up to the segment's last row.
Status SegmentEditor::plan(Step& step) {
  const Segment& segment = *list_[step.segment];
  const Position end = step.segment + 1 == list_.size() ? Position{INT64_MAX, INT64_MAX - 1} : segment.last();
  SegmentReader reader;
  TRY_ASSIGN(const Positions old, reader.positions(segment));
  size_t row = 0;
  for (Position position = next_position(); position <= end; position = next_position()) {
    row = old.seek(position, row);
    const bool exists = row < old.rows && old[row] == position;
    Splice splice{Splice::Kind::kRemove, static_cast<uint32_t>(row), 1, static_cast<uint32_t>(next_stored_)};
    if (next_stored_ < stored_.rows && stored_positions_[next_stored_] == position) {
      splice.kind = exists ? Splice::Kind::kOverwrite : Splice::Kind::kInsert;
      const size_t count = row == old.rows
                               ? stored_.rows - next_stored_
                               : std::max<size_t>(old.run_with(row, stored_positions_, next_stored_), 1);
      splice.count = static_cast<uint32_t>(count);
      next_stored_ += count;
      step.inserted += exists ? 0 : count;
      // Removals among these are of rows that are overwritten, or absent.
      const Position last = stored_positions_[next_stored_ - 1];
      next_removed_ = removed_.seek(last, next_removed_);
      if (next_removed_ < removed_.rows && removed_[next_removed_] == last) ++next_removed_;
    } else {
      splice.count = static_cast<uint32_t>(exists ? 1 : 0);
      step.removed += splice.count;
      ++next_removed_;
    }
    row += exists ? splice.count : 0;
    TRY_ALLOC(splice.count == 0 || add_splice(step, splice));
  }
  step.count = splices_.size() - step.first;
  return {};
}

bool SegmentEditor::add_splice(const Step& step, Splice splice) {
  if (splices_.size() > step.first) {
    Splice& last = splices_.items().back();
    if (last.kind == splice.kind &&
        last.row + (last.kind == Splice::Kind::kInsert ? 0 : last.count) == splice.row) {
      last.count += splice.count;
      return true;
    }
  }
  return splices_.push(splice);
}

// Whether the segment can be changed in place. If so, the columns to change are held, and have room.
Result<bool> SegmentEditor::claim_columns(const Step& step) {
  const Ref<Segment>& segment = list_[step.segment];
  const bool rows_stay = overwrites_only(step.inserted, step.removed);
  if (!segment.unique() || (!rows_stay && !keeps_its_size(step))) return false;
  const Splices splices = splices_of(step);
  for (size_t i = 0; i < shape_.types.size(); ++i) {
    if (rows_stay && (i == shape_.time_column || i == shape_.id_column())) continue;
    const Ref<StoredColumn>& column = segment->column(i);
    Column* values = column.unique() ? column->writable() : nullptr;
    if (values != nullptr && !values->is_mostly_dead_text()) {
      column->hold();
      TRY_ALLOC(reserve_splices(*values, source(i), splices));
      continue;
    }
    if (!rows_stay) return false;
    TRY_ASSIGN(const Ref<Column> old, column->pin());
    if (!overwrites_nothing(old->vector(), source(i), splices)) return false;
  }
  return true;
}

// Whether the segment neither overflows nor shrinks so far that its buffers would be mostly empty.
bool SegmentEditor::keeps_its_size(const Step& step) {
  const Segment& segment = *list_[step.segment];
  const size_t rows = segment.rows() + step.inserted - step.removed;
  const Column* ids = segment.columns().back()->writable();
  if (rows == 0 || rows > kBatchRows || ids == nullptr) return false;
  if (step.removed > step.inserted && ids->bytes() > std::max<size_t>(rows, 64) * 4 * sizeof(int64_t))
    return false;
  if (step.inserted == 0) return true;
  size_t text = 0;
  for (const Splice& splice : splices_of(step))
    text += splice.kind == Splice::Kind::kInsert ? text_bytes(stored_, splice.source, splice.count) : 0;
  for (const Ref<StoredColumn>& column : segment.columns()) {
    if (const Column* values = column->writable()) text += values->text_bytes();
  }
  return text < 2 * kSegmentTextBytes;
}

void SegmentEditor::release_columns(const Step& step) {
  for (const Ref<StoredColumn>& column : list_[step.segment]->columns()) column->release();
}

// Copies only the columns in which a value differs.
Status SegmentEditor::replace_values(const Step& step) {
  const Ref<Segment>& segment = list_[step.segment];
  Ref<Segment> edited;
  for (size_t i = 0; i < shape_.id_column(); ++i) {
    if (i == shape_.time_column) continue;
    TRY_ASSIGN(const Ref<Column> old, segment->column(i)->pin());
    if (overwrites_nothing(old->vector(), source(i), splices_of(step))) continue;
    if (!edited) edited = segment->copy();
    Ref<Column> values = copy_of(*old);
    TRY_ALLOC(edited && values && reserve_splices(*values, source(i), splices_of(step)));
    apply_splices(*values, source(i), splices_of(step));
    TRY_ALLOC(edited->set_column(i, store_.keep(std::move(values))));
    edited->column(i)->seal();
  }
  TRY_ALLOC(pieces_.push(edited ? edited : segment));
  return {};
}

// Quicker than a rebuild, as it moves runs of rows.
Status SegmentEditor::splice_copy(const Step& step) {
  Memory& memory = store_.memory();
  SegmentReader reader;
  TRY_ASSIGN(const Batch old, reader.read(*list_[step.segment]));
  std::vector<Ref<Column>> columns;
  for (size_t i = 0; i < shape_.types.size(); ++i) {
    const Ref<Column>& column = columns.emplace_back(Ref<Column>::make(memory, memory, shape_.types[i]));
    TRY_ALLOC(column && column->reserve(old.rows + step.inserted) &&
              column->append(old.columns[i], old.rows) &&
              reserve_splices(*column, source(i), splices_of(step)));
    apply_splices(*column, source(i), splices_of(step));
  }
  TRY_ALLOC(add_piece(std::move(columns)));
  return {};
}

// Splits evenly, so that the next late row finds room.
Status SegmentEditor::rebuild(const Step& step) {
  const Segment& segment = *list_[step.segment];
  if (step.removed == segment.rows() && step.inserted == 0) return {};
  Buffer<uint32_t> sources(store_.memory());
  Buffer<uint32_t> targets(store_.memory());
  TRY_ALLOC(trace_rows(splices_of(step), segment.rows(), sources, targets));
  SegmentReader reader;
  TRY_ASSIGN(const Batch old, reader.read(segment));
  const size_t first_stored = next_stored_ - targets.size();
  const size_t text = text_bytes(old, 0, old.rows) + text_bytes(stored_, first_stored, targets.size());
  size_t pieces =
      std::clamp(text / kSegmentTextBytes, (sources.size() + kBatchRows - 1) / kBatchRows, sources.size());
  for (size_t first = 0, taken = 0; pieces != 0; --pieces) {
    const size_t rows = (sources.size() - first) / pieces;
    size_t end = taken;
    for (; end < targets.size() && targets[end] < first + rows; ++end)
      targets[end] -= static_cast<uint32_t>(first);
    TRY_ALLOC(merge_piece(old, Selection(sources).subspan(first, rows), first_stored + taken,
                          Selection(targets).subspan(taken, end - taken)));
    first += rows;
    taken = end;
  }
  return {};
}

bool SegmentEditor::merge_piece(const Batch& old, Selection sources, size_t first_stored, Selection targets) {
  Memory& memory = store_.memory();
  std::vector<Ref<Column>> columns;
  for (size_t i = 0; i < shape_.types.size(); ++i) {
    const Ref<Column>& column = columns.emplace_back(Ref<Column>::make(memory, memory, shape_.types[i]));
    if (!column) return false;
    const bool merged = shape_.types[i].layout() == Layout::kText
                            ? merge_texts(*column, old.columns[i], sources, source(i), first_stored, targets)
                            : column->append(old.columns[i], sources) &&
                                  (targets.empty() || column->scatter(source(i).skip(first_stored), targets));
    if (!merged) return false;
  }
  return add_piece(std::move(columns));
}

bool SegmentEditor::add_piece(std::vector<Ref<Column>> columns) {
  auto piece = Ref<Segment>::make(store_.memory(), store_.memory(), shape_.time_column);
  const Positions positions{shape_.time_column ? columns[*shape_.time_column]->values<int64_t>() : nullptr,
                            columns.back()->values<int64_t>(), columns.back()->size()};
  for (Ref<Column>& column : columns) {
    if (!piece || !piece->add_column(store_.keep(std::move(column)))) return false;
  }
  piece->set_extent(positions.rows, positions[0], positions[positions.rows - 1]);
  piece->trust_order();
  piece->seal();
  return pieces_.push(std::move(piece));
}

int64_t SegmentEditor::apply() {
  applied_ = true;
  int64_t gained = 0;
  bool list_changes = false;
  for (const Step& step : steps_.items()) {
    gained += static_cast<int64_t>(step.inserted) - static_cast<int64_t>(step.removed);
    if (step.in_place) {
      splice_in_place(step);
    } else if (step.count == 0) {
      list_[step.segment] = {};
    } else {
      list_[step.segment] = std::move(pieces_[step.first]);
    }
    list_changes = list_changes || (!step.in_place && step.count != 1);
  }
  if (list_changes) put_pieces_in();
  return gained;
}

void SegmentEditor::splice_in_place(const Step& step) {
  Segment& segment = *list_[step.segment];
  for (size_t i = 0; i < shape_.types.size(); ++i) {
    if (Column* values = segment.column(i)->held()) apply_splices(*values, source(i), splices_of(step));
  }
  if (!overwrites_only(step.inserted, step.removed)) {
    Column& ids = *segment.columns().back()->held();
    const Positions positions{
        shape_.time_column ? segment.column(*shape_.time_column)->held()->values<int64_t>() : nullptr,
        ids.values<int64_t>(), ids.size()};
    segment.set_extent(positions.rows, positions[0], positions[positions.rows - 1]);
  }
  segment.drop_key_filters();
  release_columns(step);
}

// Adds the pieces after the first of each segment that was split, and closes the gaps of those that went.
void SegmentEditor::put_pieces_in() {
  const auto extra_pieces = [](const Step& step) {
    return step.in_place ? 0 : std::max<size_t>(step.count, 1) - 1;
  };
  const std::span<const Step> steps = steps_.items();
  size_t from = list_.size();
  for (const Step& step : steps) {
    for (size_t i = extra_pieces(step); i != 0; --i) list_.push_reserved({});
  }
  for (size_t i = steps.size(), to = list_.size(); to != from;) {
    const Step& step = steps[--i];
    while (from > step.segment + 1) list_[--to] = std::move(list_[--from]);
    for (size_t piece = extra_pieces(step); piece != 0; --piece)
      list_[--to] = std::move(pieces_[step.first + piece]);
  }
  const auto* end = std::remove(list_.begin() + steps[0].segment, list_.end(), Ref<Segment>());
  list_.truncate(static_cast<size_t>(end - list_.begin()));
}

}  // namespace freshet
