#include "storage/row_set.h"

#include <tuple>

#include "storage/segment_editor.h"

namespace freshet {
namespace {

// A partition's end does not end a segment with fewer rows, so that sparse data makes no tiny segments.
constexpr size_t kLeastPartitionRows = 1024;

// How many of some rows have no more text than `room`.
size_t rows_within(size_t room, const Batch& rows, size_t first, size_t count) {
  if (text_bytes(rows, first, count) <= room) return count;
  size_t fitting = 0;
  for (size_t bytes = text_bytes(rows, first, 1); bytes <= room;
       bytes += text_bytes(rows, first + fitting, 1))
    ++fitting;
  return fitting;
}

// False also if they cannot be read.
bool have_same_positions(const Segment& one, const Segment& other) {
  if (one.first() != other.first() || one.last() != other.last() || one.rows() != other.rows()) return false;
  std::array<SegmentReader, 2> readers;
  const Result<Positions> a = readers[0].positions(one);
  const Result<Positions> b = readers[1].positions(other);
  return a && b && std::equal(a->ids, a->ids + a->rows, b->ids) &&
         (a->times == nullptr || std::equal(a->times, a->times + a->rows, b->times));
}

}  // namespace

RowSet::RowSet(ColumnStore& store, RowShape shape)
    : store_(&store),
      shape_(std::make_shared<const RowShape>(std::move(shape))),
      has_text_(std::ranges::count(shape_->types, Layout::kText, &Type::layout) != 0) {}

size_t RowSet::segments_before(Position position) const {
  return count_segments_before(segments(), position);
}

std::span<const Ref<Segment>> RowSet::segments_meeting(TimeRange range) const {
  const auto later = segments().subspan(segments_before(start_of(range.first)));
  return {later.begin(), std::ranges::upper_bound(later, range.last, {}, [](const Ref<Segment>& segment) {
            return segment->first().time;
          })};
}

Result<uint64_t> RowSet::count_within(TimeRange range) const {
  uint64_t rows = 0;
  SegmentReader reader;
  for (const Ref<Segment>& segment : segments_meeting(range)) {
    TRY_ASSIGN(const size_t end, reader.count_before(*segment, end_of(range.last)));
    TRY_ASSIGN(const size_t first, reader.count_before(*segment, start_of(range.first)));
    rows += end - first;
  }
  return rows;
}

TimeSet RowSet::times_changed_since(const RowSet& earlier) const {
  TimeSet changed;
  for (const auto& [one, other] : {std::pair(this, &earlier), std::pair(&earlier, this)}) {
    for (const Ref<Segment>& segment : one->segments()) {
      const size_t place = other->segments_before(segment->first());
      if (place == other->segments().size() || &*other->segments()[place] != &*segment)
        changed.add({segment->first().time, segment->last().time});
    }
  }
  return changed;
}

Result<std::optional<TimeRange>> RowSet::times_within(TimeRange range) const {
  const auto all = segments();
  const size_t first = segments_before(start_of(range.first));
  if (first == all.size()) return std::nullopt;
  SegmentReader reader;
  TimeRange found{all[first]->first().time, 0};
  if (found.first < range.first) {
    TRY_ASSIGN(const Positions rows, reader.positions(*all[first]));
    found.first = rows[rows.count_before(start_of(range.first))].time;
  }
  if (found.first > range.last) return std::nullopt;
  const size_t last = segments_before(end_of(range.last));
  if (last == all.size() || all[last]->first().time > range.last) {
    found.last = all[last - 1]->last().time;
  } else {
    TRY_ASSIGN(const Positions rows, reader.positions(*all[last]));
    found.last = rows[rows.count_before(end_of(range.last)) - 1].time;
  }
  return found;
}

Status RowSet::gather(const Positions& positions, Chunk& rows) const {
  const auto all = segments();
  ShortList<uint32_t, 16> found(memory());
  SegmentReader reader;
  for (size_t next = 0, index = 0; next < positions.rows; ++index) {
    index += count_segments_before(all.subspan(index), positions[next]);
    if (index == all.size()) break;
    TRY_ASSIGN(const Positions held, reader.positions(*all[index]));
    found.truncate(0);
    for (size_t row = 0; next < positions.rows && positions[next] <= all[index]->last(); ++next) {
      row = held.seek(positions[next], row);
      TRY_ALLOC(held[row] != positions[next] || found.push(static_cast<uint32_t>(row)));
    }
    if (found.size() != 0) TRY(all[index]->copy_rows(found.items(), rows));
  }
  return {};
}

RowSet RowSet::emptied() const {
  RowSet empty;
  empty.store_ = store_;
  empty.shape_ = shape_;
  empty.has_text_ = has_text_;
  return empty;
}

bool RowSet::add_segment(Ref<Segment> segment) {
  if (!segment || !own_list() || !segments_->push(std::move(segment))) return false;
  rows_ += segments_->back()->rows();
  return true;
}

Result<RowSet> RowSet::prefix(size_t count) const {
  RowSet part = emptied();
  for (const Ref<Segment>& segment : segments().first(count)) TRY_ALLOC(part.add_segment(segment));
  return part;
}

Result<RowSet> RowSet::without(TimeRange range) const {
  RowSet rest = emptied();
  for (const Ref<Segment>& segment : segments()) {
    const int64_t first_time = segment->first().time;
    const int64_t last_time = segment->last().time;
    if (first_time >= range.first && last_time <= range.last) continue;
    TRY_ALLOC(rest.add_segment(segment));
    if (last_time < range.first || first_time > range.last) continue;
    SegmentReader reader;
    TRY_ASSIGN(const Positions all, reader.positions(*segment));
    const size_t first = all.count_before(start_of(range.first));
    TRY(rest.edit({all.times + first, all.ids + first, all.count_before(end_of(range.last)) - first}, {}));
  }
  return rest;
}

Result<RowSet> RowSet::reshaped(RowShape shape, std::span<const size_t> sources, const Filler& fill) const {
  RowSet result(*store_, std::move(shape));
  for (const Ref<Segment>& old : segments()) {
    auto segment = Ref<Segment>::make(memory(), memory(), result.shape().time_column);
    TRY_ALLOC(segment);
    for (size_t i = 0; i < sources.size(); ++i) {
      if (sources[i] != kNewColumn) {
        TRY_ALLOC(segment->add_column(old->column(sources[i])));
        continue;
      }
      TRY_ASSIGN(const Vector filling, fill(old->rows()));
      auto values = Ref<Column>::make(memory(), memory(), result.shape().types[i]);
      TRY_ALLOC(values && values->append(filling, old->rows()) &&
                segment->add_column(store_->keep(std::move(values))));
      segment->column(i)->seal();
    }
    segment->set_extent(old->rows(), old->first(), old->last());
    TRY_ALLOC(result.add_segment(std::move(segment)));
    store_->spill();
  }
  return result;
}

Status RowSet::edit(const Positions& removed, const Batch& stored) {
  return write(removed, {stored, nullptr});
}

Status RowSet::store_alike(const Batch& stored, const Likeness& likeness) {
  if (stored.rows == 0) return {};
  const size_t old_segments = segments().size();
  TRY(write({}, {stored, &likeness.original}));
  share_newest(old_segments, likeness);
  return {};
}

// Only at the end, so that it costs no more than the edit. The old tail, and the one before, may be complete
// now.
void RowSet::share_newest(size_t old_segments, const Likeness& likeness) {
  if (!segments_ || !segments_.unique()) return;
  for (size_t i = old_segments - std::min<size_t>(old_segments, 2); i + 1 < segments_->size(); ++i) {
    if (const Ref<Segment>& segment = (*segments_)[i]; segment.unique()) share_columns(*segment, likeness);
  }
}

void RowSet::share_columns(Segment& segment, const Likeness& likeness) const {
  const std::span<const Ref<Segment>> originals = likeness.original.segments();
  const size_t place = originals.size() >= 2 && originals[originals.size() - 2]->first() == segment.first()
                           ? originals.size() - 2
                           : likeness.original.segments_before(segment.first());
  // The original's tail is still to grow.
  if (place + 1 >= originals.size() || segment.first().time < likeness.first_time) return;
  const Segment& original = *originals[place];
  // Rows between the same ends may differ: some may be still to follow, or have expired from the original.
  if (segment.columns().back() == original.columns().back() || !have_same_positions(segment, original))
    return;
  for (size_t i = 0; i < shape_->types.size(); ++i) {
    const std::optional<size_t> source = likeness.columns[i];
    if (source && shape_->types[i] == likeness.original.shape().types[*source])
      std::ignore = segment.set_column(i, original.column(*source));
  }
}

Status RowSet::write(const Positions& removed, const Incoming& stored) {
  if (removed.rows == 0 && stored.rows == 0) return {};
  store_->spill();
  TRY_ALLOC(own_list());
  if (rows_ == 0) return append(stored);
  const Position last = segments_->back()->last();
  const size_t among = shape_->positions(stored).seek({last.time, last.id + 1}, 0);
  return removed.rows == 0 && among == 0 ? append(stored) : rewrite(removed, stored, among);
}

Status RowSet::index_keys(std::span<const size_t> columns, int64_t start_time) const {
  const auto all = segments();
  for (size_t end = all.size(); end > 1 && !all[end - 2]->has_key_filter(*store_, columns); --end) {
    if (all[end - 2]->last().time < start_time) break;
    TRY(all[end - 2]->key_filter(*store_, columns));
    store_->spill();
  }
  return {};
}

Status RowSet::flush(int64_t keep_from) const {
  const auto all = segments();
  for (size_t i = 0; i + 1 < all.size(); ++i) {
    for (const Ref<StoredColumn>& column : all[i]->columns()) {
      if (!column->block().file) TRY(column->persist());
      if (all[i]->last().time < keep_from && column.unique()) column->evict();
    }
  }
  return {};
}

RowSet::Resident RowSet::resident() const {
  Resident total;
  for (const Ref<Segment>& segment : segments()) {
    bool is_whole = true;
    for (const Ref<StoredColumn>& column : segment->columns()) {
      const size_t bytes = column->resident_bytes();
      is_whole = is_whole && bytes != 0;
      total.bytes += column.unique() ? bytes : 0;
    }
    total.rows += is_whole ? segment->rows() : 0;
  }
  return total;
}

bool RowSet::own_list() {
  if (segments_ && segments_.unique()) return true;
  auto list = Ref<SegmentList>::make(memory(), memory());
  if (!list || !list->append(segments())) return false;
  segments_ = std::move(list);
  return true;
}

Ref<Segment> RowSet::new_segment(size_t capacity) const {
  auto segment = Ref<Segment>::make(memory(), memory(), shape_->time_column);
  if (!segment) return {};
  for (const Type& type : shape_->types) {
    auto column = Ref<Column>::make(memory(), memory(), type);
    if (!column || !column->reserve(capacity) || !segment->add_column(store_->keep(std::move(column))))
      return {};
  }
  return segment;
}

// How many of the rows from `first` on go into a segment that holds `held` rows, up to `last`.
size_t RowSet::rows_that_fit(size_t held, Position last, const Incoming& incoming, size_t first) {
  const Positions rows = shape_->positions(incoming);
  const size_t room = std::min(kBatchRows - std::min(held, kBatchRows), rows.rows - first);
  if (incoming.model != nullptr) {
    const size_t place = incoming.model->segments_before(held != 0 ? last : rows[first]);
    if (place + 1 < incoming.model->segments().size())
      return std::min(room, rows.seek(incoming.model->segments()[place + 1]->first(), first) - first);
  }
  const size_t regardless = kLeastPartitionRows - std::min(held, kLeastPartitionRows);
  if (!shape_->partitions || room <= regardless) return room;
  const int64_t end = end_of_partition(regardless == 0 ? last.time : rows.times[first + regardless - 1]);
  if (rows.times[first + room - 1] < end) return room;
  return rows.count_before(start_of(end)) - first;
}

int64_t RowSet::end_of_partition(int64_t time) {
  if (!partition_.contains(time)) partition_ = shape_->partition_at(shape_->scale().micros_at(time));
  return partition_.end;
}

// The tail will have `held` rows before them.
Result<size_t> RowSet::rows_into_tail(const Segment& tail, size_t held, const Incoming& rows, size_t first) {
  // Reading it back for each few rows would write it again and again.
  if (store_->files() != nullptr && tail.rows() >= kLeastPartitionRows &&
      std::ranges::any_of(tail.columns(), [](const auto& column) { return column->was_pushed_out(); }))
    return 0;
  const size_t count = rows_that_fit(held, tail.last(), rows, first);
  if (count == 0 || !has_text_) return count;
  TRY_ASSIGN(const size_t text, tail.text_bytes(*shape_));
  return rows_within(kSegmentTextBytes - std::min(text, kSegmentTextBytes), rows, first, count);
}

// Makes segments of the rows from `first` on. The one before them has `previous_rows`.
Status RowSet::fill_segments(const Incoming& rows, size_t first, size_t previous_rows, SegmentList& added) {
  const Positions positions = shape_->positions(rows);
  for (size_t next = first; next < rows.rows;) {
    const size_t count =
        std::max<size_t>(rows_within(kSegmentTextBytes, rows, next, rows_that_fit(0, {}, rows, next)), 1);
    // Fed in large batches, a segment will soon be as large as the one before it.
    Ref<Segment> segment = new_segment(std::max(count, std::min(previous_rows, 16 * rows.rows)));
    TRY_ALLOC(segment);
    TRY(segment->append(*store_, rows, positions, next, count));
    next += count;
    if (next < rows.rows) segment->seal();
    TRY_ALLOC(added.push(std::move(segment)));
    store_->spill();
  }
  return {};
}

// The list has room for them.
void RowSet::take_segments(SegmentList& added) {
  if (!segments_->empty() && !added.empty()) segments_->back()->seal();
  for (Ref<Segment>& segment : added) segments_->push_reserved(std::move(segment));
}

// The rows come after all that there are.
Status RowSet::append(const Incoming& rows) {
  if (rows.rows == 0) return {};
  SegmentList& list = *segments_;
  TRY_ASSIGN(const size_t into_tail,
             list.empty() ? 0 : rows_into_tail(*list.back(), list.back()->rows(), rows, 0));
  if (into_tail == rows.rows && list.back().unique()) {
    TRY(list.back()->append(*store_, rows, shape_->positions(rows), 0, into_tail));
    rows_ += rows.rows;
    return {};
  }
  SegmentList added(memory());
  if (into_tail < rows.rows)
    TRY(fill_segments(rows, into_tail, list.empty() ? 0 : list.back()->rows() + into_tail, added));
  TRY_ALLOC(list.reserve(list.size() + added.size()));
  if (into_tail != 0) {
    if (!list.back().unique()) {
      Ref<Segment> own = list.back()->copy();
      TRY_ALLOC(own);
      list.back() = std::move(own);
    }
    TRY(list.back()->append(*store_, rows, shape_->positions(rows), 0, into_tail));
  }
  take_segments(added);
  rows_ += rows.rows;
  return {};
}

// The first `among` of the stored rows do not come after all that there are.
Status RowSet::rewrite(const Positions& removed, const Incoming& stored, size_t among) {
  SegmentList added(memory());
  size_t edited = among;
  if (among < stored.rows) {
    const Segment& tail = *segments_->back();
    // Leaves room for rows that look late. Were the tail to overflow, it would become two half-empty
    // segments.
    const auto late = static_cast<size_t>(std::ranges::count_if(
        std::span(shape_->positions(stored).ids, among), [&](int64_t id) { return id > tail.last().id; }));
    TRY_ASSIGN(const size_t into_tail,
               rows_into_tail(tail, tail.rows() + std::min(late, tail.rows()), stored, among));
    edited += into_tail;
    TRY(fill_segments(stored, edited, tail.rows() + into_tail, added));
  }
  SegmentEditor editor(*store_, *shape_, *segments_, removed, {stored.columns, edited});
  TRY(editor.prepare(added.size()));
  rows_ += static_cast<uint64_t>(editor.apply()) + (stored.rows - edited);
  take_segments(added);
  return {};
}

}  // namespace freshet
