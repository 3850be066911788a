#include "storage/segment.h"

#include "base/hash.h"

namespace freshet {
namespace {

uint64_t hash_of(std::span<const size_t> columns) {
  return hash_bytes({reinterpret_cast<const char*>(columns.data()), columns.size_bytes()});
}

}  // namespace

Ref<Column> copy_of(const Column& column) {
  auto copy = Ref<Column>::make(column.memory(), column.memory(), column.type());
  return copy && copy->append(column.vector(), column.size()) ? copy : Ref<Column>();
}

Positions Segment::positions() const {
  return {time_column_ ? columns_[*time_column_]->vector().values<int64_t>() : nullptr,
          columns_.back()->vector().values<int64_t>(), rows_};
}

void Segment::view(std::span<const size_t> columns, size_t first, std::vector<Vector>& vectors) const {
  vectors.resize(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) vectors[i] = columns_[columns[i]]->vector().skip(first);
}

Batch Segment::view(size_t first, size_t rows, std::vector<Vector>& vectors) const {
  vectors.resize(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) vectors[i] = columns_[i]->vector().skip(first);
  return {vectors, rows};
}

const KeyFilter* Segment::find_filter(uint64_t columns_hash) const {
  for (const CachedFilter& cached : filters_) {
    if (cached.columns_hash == columns_hash) return &cached.filter;
  }
  return nullptr;
}

bool Segment::has_key_filter(std::span<const size_t> columns) const {
  return find_filter(hash_of(columns)) != nullptr;
}

Result<const KeyFilter*> Segment::key_filter(std::span<const size_t> columns) const {
  if (const KeyFilter* filter = find_filter(hash_of(columns))) return filter;
  std::vector<Vector> keys;
  view(columns, 0, keys);
  TRY_ASSIGN(KeyFilter filter, KeyFilter::build(filters_.memory(), keys, rows_));
  TRY_ALLOC(filters_.push({hash_of(columns), std::move(filter)}));
  return &filters_.back().filter;
}

void Segment::settle() {
  rows_ = columns_.back()->size();
  filters_.clear();
  if (rows_ == 0) return;
  const Positions all = positions();
  first_ = all[0];
  last_ = all[rows_ - 1];
}

bool Segment::append(const Batch& source, size_t first, size_t rows) {
  for (Ref<Column>& column : columns_) {
    if (column.unique()) continue;
    Ref<Column> own = copy_of(*column);
    if (!own) return false;
    column = std::move(own);
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i]->append(first == 0 ? source.columns[i] : source.columns[i].skip(first), rows)) {
      truncate(rows_);
      return false;
    }
  }
  settle();
  return true;
}

void Segment::truncate(size_t rows) {
  for (Ref<Column>& column : columns_) {
    if (column->size() > rows) column->truncate(rows);
  }
  settle();
}

}  // namespace freshet
