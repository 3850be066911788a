#include "column/column.h"

#include <array>
#include <cstring>

#include "base/simd.h"
#include "column/dictionary.h"

namespace freshet {
namespace {

bool any_set(const uint8_t* flags, size_t count) {
  return flags != nullptr && count != 0 && std::memchr(flags, 1, count) != nullptr;
}

// For each byte, the places of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<uint8_t, 8>, 256> places{};
  for (unsigned byte = 0; byte < places.size(); ++byte) {
    for (uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      if (((byte >> bit) & 1) != 0) places[byte][count++] = bit;
    }
  }
  return places;
}();

// Writes eight rows, of which the first are those of the eight from `first` on that have a flag. Counts
// those.
size_t select_eight(uint64_t flags, uint32_t first, uint32_t* chosen) {
  const auto byte = static_cast<uint8_t>(bits_of_flags(flags));
  const std::array<uint8_t, 8> places = kSetBits[byte];
  for (size_t i = 0; i < places.size(); ++i) chosen[i] = first + places[i];
  return static_cast<size_t>(std::popcount(byte));
}

}  // namespace

std::string_view Vector::text(size_t row) const {
  if (type->id() == TypeId::kSymbol) return type->dictionary().text(values<uint32_t>()[row]);
  return values<std::string_view>()[row];
}

Column::Column(Memory& memory, Type type)
    : type_(std::move(type)),
      width_(width_of(type_.layout())),
      bytes_(memory),
      nulls_(memory),
      text_(memory) {}

uint8_t* Column::null_flags() {
  if (!has_nulls_) {
    nulls_.clear();
    if (!nulls_.resize(size_, 0)) return nullptr;
    has_nulls_ = true;
  }
  return nulls_.data();
}

bool Column::push_nulls(size_t rows) {
  if (null_flags() == nullptr) return false;
  void* first = extend_bytes(rows);
  if (first == nullptr) return false;
  std::memset(first, 0, rows * width_);
  std::memset(nulls_.data() + size_ - rows, 1, rows);
  return true;
}

// The way of a one-row commit. False if it is not so simple.
[[gnu::always_inline]] inline bool Column::push_plainly(const Vector& source, size_t row) {
  if (source.nulls != nullptr || has_nulls_ || bytes_.capacity() - bytes_.size() < width_) return false;
  if (type_.layout() == Layout::kInteger || type_.layout() == Layout::kReal) {
    std::memcpy(bytes_.end(), source.values<uint64_t>() + row, sizeof(uint64_t));
  } else if (type_.layout() == Layout::kCode) {
    std::memcpy(bytes_.end(), source.values<uint32_t>() + row, sizeof(uint32_t));
  } else {
    return false;
  }
  bytes_.extend_reserved(width_);
  ++size_;
  return true;
}

bool Column::append(const Vector& source, size_t rows) {
  return (rows == 1 && push_plainly(source, 0)) || append_many(source, rows);
}

[[gnu::noinline]] bool Column::append_many(const Vector& source, size_t rows) {
  if (rows == 0) return true;
  const bool adds_nulls = any_set(source.nulls, rows);
  if (adds_nulls && null_flags() == nullptr) return false;
  void* first = extend_bytes(rows);
  if (first == nullptr) return false;
  std::memcpy(first, source.data, rows * width_);
  if (adds_nulls) std::memcpy(nulls_.data() + size_ - rows, source.nulls, rows);
  return type_.layout() != Layout::kText || keep_texts_from(size_ - rows);
}

template <class RowAt>
[[gnu::noinline]] bool Column::gather(const Vector& source, size_t rows, RowAt row_at) {
  if (source.nulls != nullptr && null_flags() == nullptr) return false;
  void* first = extend_bytes(rows);
  if (first == nullptr) return false;
  visit_layout(type_.layout(), [&]<class T>(T) {
    const T* from = source.values<T>();
    T* to = static_cast<T*>(first);
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; ++i) to[i] = from[row_at(i)];
  });
  if (const uint8_t* from = source.nulls) {
    uint8_t* to = nulls_.data() + size_ - rows;
    for (size_t i = 0; i < rows; ++i) to[i] = from[row_at(i)];
  }
  return type_.layout() != Layout::kText || keep_texts_from(size_ - rows);
}

bool Column::append(const Vector& source, Selection rows) {
  return (rows.size() == 1 && push_plainly(source, rows[0])) ||
         gather(source, rows.size(), [rows](size_t i) { return rows[i]; });
}

bool Column::append_repeated(const Vector& source, size_t row, size_t times) {
  if (type_.layout() != Layout::kText || source.is_null(row))
    return gather(source, times, [row](size_t) { return row; });
  std::string_view text = source.values<std::string_view>()[row];
  auto* copies = keep_text(text) ? extend<std::string_view>(times) : nullptr;
  if (copies != nullptr) std::fill_n(copies, times, text);
  return copies != nullptr;
}

bool Column::scatter(const Vector& source, Selection targets) {
  if (source.nulls != nullptr && null_flags() == nullptr) return false;
  return visit_layout(type_.layout(), [&]<class T>(T) {
    for (size_t i = 0; i < targets.size(); ++i) {
      T value = source.values<T>()[i];
      if constexpr (std::is_same_v<T, std::string_view>) {
        if (!keep_text(value)) return false;
      }
      values<T>()[targets[i]] = value;
      if (has_nulls_) nulls_[targets[i]] = source.is_null(i) ? 1 : 0;
    }
    return true;
  });
}

void Column::truncate(size_t rows) {
  size_ = rows;
  bytes_.truncate(rows * width_);
  if (has_nulls_) nulls_.truncate(rows);
}

bool Column::keep_text(std::string_view& text) {
  char* copy = text_.allocate(text.size());
  if (copy == nullptr) return false;
  std::ranges::copy(text, copy);
  text = {copy, text.size()};
  return true;
}

// Texts that lie end to end, as another column's do, are copied together.
bool Column::keep_texts_from(size_t first) {
  constexpr size_t kMostRunBytes = 1024;
  auto* texts = values<std::string_view>();
  for (size_t row = first, end = first; row < size_;) {
    const char* start = texts[row].data();
    size_t bytes = texts[end++].size();
    while (end < size_ && texts[end].data() == start + bytes && bytes + texts[end].size() <= kMostRunBytes)
      bytes += texts[end++].size();
    std::string_view run(start, bytes);
    if (!keep_text(run)) {
      truncate(first);
      return false;
    }
    for (const char* copy = run.data(); row < end; copy += texts[row++].size())
      texts[row] = {copy, texts[row].size()};
  }
  return true;
}

bool select_flagged(std::span<const uint8_t> flags, Buffer<uint32_t>& selection) {
  constexpr size_t kBlockRows = 32;
  if (!selection.resize(flags.size())) return false;
  selection.truncate(vectorised([flags, chosen = selection.data()] {
    size_t count = 0;
    uint32_t row = 0;
    for (; row + kBlockRows <= flags.size(); row += kBlockRows) {
      std::array<uint64_t, kBlockRows / 8> words{};
      std::memcpy(words.data(), &flags[row], kBlockRows);
      // Under a narrow filter, most blocks have no flag.
      if ((words[0] | words[1] | words[2] | words[3]) == 0) continue;
      for (uint32_t i = 0; i < words.size(); ++i)
        count += select_eight(words[i], row + (8 * i), chosen + count);
    }
    for (; row < flags.size(); ++row) {
      chosen[count] = row;
      count += flag(flags[row] != 0);
    }
    return count;
  }));
  return true;
}

Batch slice(const Batch& batch, size_t first, size_t rows, std::vector<Vector>& vectors) {
  if (first == 0) return {batch.columns, rows};
  vectors.clear();
  for (const Vector& vector : batch.columns) vectors.push_back(vector.skip(first));
  return {vectors, rows};
}

Chunk::Chunk(Memory& memory, std::span<const Type> types) : vectors_(types.size()) {
  columns_.reserve(types.size());
  for (const Type& type : types) columns_.emplace_back(memory, type);
}

Batch Chunk::batch(size_t first, size_t rows) {
  std::ranges::transform(columns_, vectors_.begin(), &Column::vector);
  for (size_t i = 0; first != 0 && i < vectors_.size(); ++i) vectors_[i] = vectors_[i].skip(first);
  return {vectors_, rows};
}

bool Chunk::append(const Batch& source, size_t first, size_t rows) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].append(first == 0 ? source.columns[i] : source.columns[i].skip(first), rows)) {
      truncate(rows_);
      return false;
    }
  }
  rows_ += rows;
  return true;
}

bool Chunk::append(const Batch& source, Selection rows) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].append(source.columns[i], rows)) {
      truncate(rows_);
      return false;
    }
  }
  rows_ += rows.size();
  return true;
}

void Chunk::truncate(size_t rows) {
  for (Column& column : columns_) column.truncate(rows);
  rows_ = rows;
}

void Chunk::release() {
  for (Column& column : columns_) column = Column(column.memory(), column.type());
  rows_ = 0;
}

void Chunk::clear() {
  for (Column& column : columns_) column.clear();
  rows_ = 0;
}

}  // namespace freshet
