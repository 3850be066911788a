#include "storage/segment.h"

#include "base/hash.h"
#include "base/simd.h"
#include "storage/key_filter.h"

namespace freshet {
namespace {

uint64_t hash_of(std::span<const size_t> columns) {
  uint64_t hash = 0;
  for (const size_t column : columns) hash = hash_word(hash, column + 1);
  return hash;
}

bool rises(const Positions& positions) {
  const int64_t* ids = positions.ids;
  const int64_t* times = positions.times != nullptr ? positions.times : ids;
  return vectorised([=, rows = positions.rows] {
    uint64_t falls = 0;
    for (size_t row = 1; row < rows; ++row)
      falls |= flag(times[row] < times[row - 1]) |
               (flag(times[row] == times[row - 1]) & flag(ids[row] <= ids[row - 1]));
    return falls == 0;
  });
}

}  // namespace

size_t text_bytes(const Batch& rows, size_t first, size_t count) {
  size_t bytes = 0;
  for (const Vector& column : rows.columns) {
    if (column.type->layout() != Layout::kText) continue;
    for (const std::string_view text : std::span(column.values<std::string_view>() + first, count))
      bytes += text.size();
  }
  return bytes;
}

Ref<Column> copy_of(const Column& column) {
  auto copy = Ref<Column>::make(column.memory(), column.memory(), column.type());
  return copy && copy->append(column.vector(), column.size()) ? copy : Ref<Column>();
}

const Segment::KeyFilter* Segment::find_filter(std::span<const size_t> columns) const {
  const auto* found = std::ranges::find(filters_, hash_of(columns), &KeyFilter::columns_hash);
  return found == filters_.end() ? nullptr : found;
}

Result<Ref<Column>> Segment::key_filter(ColumnStore& store, std::span<const size_t> columns) const {
  const auto lock = store.lock_key_filters();
  if (const KeyFilter* filter = find_filter(columns)) return filter->words->pin();
  SegmentReader reader;
  TRY_ASSIGN(const Batch keys, reader.read(*this, columns, 0, rows_));
  Ref<Column> words = build_key_filter(store.memory(), keys);
  Ref<StoredColumn> stored = store.keep(words);
  TRY_ALLOC(stored && filters_.push({hash_of(columns), stored}));
  stored->seal();
  return words;
}

void Segment::seal() const {
  for (const Ref<StoredColumn>& column : columns_) column->seal();
}

Ref<Segment> Segment::copy() const {
  auto other = Ref<Segment>::make(columns_.memory(), columns_.memory(), time_column_);
  if (!other || !other->columns_.append(columns_)) return {};
  other->set_extent(rows_, first_, last_);
  other->checked_ = checked_.load();
  return other;
}

Result<size_t> Segment::text_bytes(const RowShape& shape) const {
  size_t bytes = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (shape.types[i].layout() != Layout::kText) continue;
    TRY_ASSIGN(const Ref<Column> values, columns_[i]->pin());
    bytes += values->text_bytes();
  }
  return bytes;
}

Status Segment::copy_rows(Selection rows, Chunk& chunk) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    TRY_ASSIGN(const Ref<Column> values, columns_[i]->pin());
    TRY_ALLOC(chunk[i].append(values->vector(), rows));
  }
  chunk.set_rows(chunk.rows() + rows.size());
  return {};
}

Status Segment::check(const Positions& positions) const {
  if (checked_.load(std::memory_order_relaxed)) return {};
  if (positions[0] != first_ || positions[rows_ - 1] != last_ || !rises(positions))
    return fail(ErrorCode::kCorrupt, "the database is damaged: a segment's rows are out of order");
  checked_.store(true, std::memory_order_relaxed);
  return {};
}

bool Segment::set_column(size_t index, Ref<StoredColumn> column) {
  if (!column) return false;
  columns_[index] = std::move(column);
  return true;
}

void Segment::set_extent(size_t rows, Position first, Position last) {
  rows_ = rows;
  first_ = first;
  last_ = last;
}

Status Segment::append(ColumnStore& store, const Batch& source, const Positions& positions, size_t first,
                       size_t rows) {
  const std::span<const Ref<StoredColumn>> columns = columns_;
  for (const Ref<StoredColumn>& column : columns) {
    if (!column.unique() || column->writable() == nullptr) [[unlikely]]
      TRY(own_column(store, static_cast<size_t>(&column - columns.data())));
  }
  const Vector* values = source.columns.data();
  for (const Ref<StoredColumn>& column : columns) {
    const Vector& added = *values++;
    if (first == 0 ? column->known_writable().append(added, rows)
                   : column->known_writable().append(added.skip(first), rows))
      continue;
    for (const Ref<StoredColumn>& other : columns) other->known_writable().truncate(rows_);
    return out_of_memory();
  }
  if (rows_ == 0) trust_order();
  set_extent(rows_ + rows, rows_ == 0 ? positions[first] : first_, positions[first + rows - 1]);
  filters_.clear();
  for (size_t i = 0; store.files() != nullptr && i < columns.size(); ++i) columns[i]->note_growth();
  return {};
}

[[gnu::noinline]] Status Segment::own_column(ColumnStore& store, size_t index) {
  TRY_ASSIGN(const Ref<Column> values, columns_[index]->pin());
  TRY_ALLOC(set_column(index, store.keep(copy_of(*values))));
  return {};
}

Status SegmentReader::add(StoredColumn& column, size_t first) {
  TRY_ASSIGN(pins_.emplace_back(), column.pin());
  vectors_.push_back(pins_.back()->vector().skip(first));
  return {};
}

Result<Batch> SegmentReader::read(const Segment& segment, std::span<const size_t> columns, size_t first,
                                  size_t rows) {
  pins_.clear();
  vectors_.clear();
  for (const size_t column : columns) TRY(add(*segment.column(column), first));
  return Batch{vectors_, rows};
}

Result<Batch> SegmentReader::read(const Segment& segment, size_t first) {
  pins_.clear();
  vectors_.clear();
  for (const Ref<StoredColumn>& column : segment.columns()) TRY(add(*column, first));
  const int64_t* times = segment.time_column() ? pins_[*segment.time_column()]->values<int64_t>() : nullptr;
  TRY(segment.check({times, pins_.back()->values<int64_t>(), segment.rows()}));
  return Batch{vectors_, segment.rows() - first};
}

Result<Positions> SegmentReader::positions(const Segment& segment) {
  TRY_ASSIGN(ids_, segment.columns().back()->pin());
  Positions all{nullptr, ids_->values<int64_t>(), segment.rows()};
  if (segment.time_column()) {
    TRY_ASSIGN(times_, segment.column(*segment.time_column())->pin());
    all.times = times_->values<int64_t>();
  }
  TRY(segment.check(all));
  return all;
}

Result<size_t> SegmentReader::count_before(const Segment& segment, Position position) {
  if (position <= segment.first()) return 0;
  if (position > segment.last()) return segment.rows();
  TRY_ASSIGN(const Positions all, positions(segment));
  return all.count_before(position);
}

void SegmentReader::release() {
  pins_.clear();
  times_ = {};
  ids_ = {};
}

}  // namespace freshet
