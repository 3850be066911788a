// Owned columnar data.
#pragma once

#include <vector>

#include "base/arena.h"
#include "base/buffer.h"
#include "column/vector.h"

namespace freshet {

// A growable column on the budget. A call that returns false or null found no memory and added no row.
// Text is copied in, except by extend(), whose caller may point at anything that outlives the column's use.
class Column {
 public:
  Column(Memory& memory, Type type);

  const Type& type() const { return type_; }
  size_t size() const { return size_; }
  Memory& memory() const { return bytes_.memory(); }

  size_t bytes() const { return bytes_.capacity() + nulls_.capacity() + text_.bytes(); }

  size_t text_bytes() const { return text_.bytes(); }

  // Valid until the column changes or moves.
  Vector vector() const { return {&type_, bytes_.data(), has_nulls_ ? nulls_.data() : nullptr}; }

  template <class T>
  T* values() {
    return reinterpret_cast<T*>(bytes_.data());
  }

  [[nodiscard]] bool reserve(size_t rows) { return bytes_.reserve(rows * width_); }

  // Adds rows that are not NULL and returns the first. The caller must give each a value.
  template <class T>
  [[nodiscard]] T* extend(size_t rows) {
    return static_cast<T*>(extend_bytes(rows));
  }

  // A writable NULL flag for each row so far. Valid until rows are added.
  [[nodiscard]] uint8_t* null_flags();

  // Room for text that lasts until the column is cleared.
  [[nodiscard]] char* allocate_text(size_t bytes) { return text_.allocate(bytes); }

  // Makes sure that allocate_text() will find so many bytes.
  [[nodiscard]] bool reserve_text(size_t bytes) {
    const char* room = text_.allocate(bytes);
    if (room != nullptr) text_.undo(room, bytes);
    return room != nullptr;
  }
  // For text that no row points at any more, which only a copy of the column gets rid of.
  void note_dead_text(size_t bytes) { dead_text_ += bytes; }
  bool is_mostly_dead_text() const { return dead_text_ > bytes_.size() && 2 * dead_text_ > bytes(); }

  template <class T>
  [[nodiscard]] bool push(T value) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      if (!keep_text(value)) return false;
    }
    T* slot = extend<T>(1);
    if (slot != nullptr) *slot = value;
    return slot != nullptr;
  }

  [[nodiscard]] bool push_nulls(size_t rows);

  // The source must have this column's layout, and must not be this column.
  [[nodiscard]] bool append(const Vector& source, size_t rows);
  [[nodiscard]] bool append(const Vector& source, Selection rows);
  [[nodiscard]] bool append_repeated(const Vector& source, size_t row, size_t times);

  // Overwrites row targets[i] with the source's row i.
  [[nodiscard]] bool scatter(const Vector& source, Selection targets);

  void truncate(size_t rows);

  // Keeps the memory for the next batch.
  void clear() {
    size_ = 0;
    has_nulls_ = false;
    bytes_.clear();
    text_.clear();
    dead_text_ = 0;
  }

 private:
  void* extend_bytes(size_t rows) {
    if (has_nulls_ && !nulls_.resize(size_ + rows, 0)) return nullptr;
    void* first = bytes_.extend(rows * width_);
    if (first != nullptr) size_ += rows;
    return first;
  }

  bool push_plainly(const Vector& source, size_t row);
  bool append_many(const Vector& source, size_t rows);
  bool keep_text(std::string_view& text);
  bool keep_texts_from(size_t first);
  template <class RowAt>
  bool gather(const Vector& source, size_t rows, RowAt row_at);

  Type type_;
  size_t width_;
  size_t size_ = 0;
  bool has_nulls_ = false;
  Buffer<uint8_t> bytes_;
  Buffer<uint8_t> nulls_;
  Arena text_;
  size_t dead_text_ = 0;
};

// Columns of equal length: an owned batch.
class Chunk {
 public:
  Chunk(Memory& memory, std::span<const Type> types);

  size_t rows() const { return rows_; }
  size_t width() const { return columns_.size(); }
  Column& operator[](size_t column) { return columns_[column]; }
  const Column& operator[](size_t column) const { return columns_[column]; }

  // After adding to the columns one by one.
  void set_rows(size_t rows) { rows_ = rows; }

  // Valid until the chunk changes or this is called again.
  Batch batch() { return batch(0, rows_); }
  Batch batch(size_t first, size_t rows);

  // These take the source's leading columns, and add all the rows or none.
  [[nodiscard]] bool append(const Batch& source) { return append(source, 0, source.rows); }
  [[nodiscard]] bool append(const Batch& source, size_t first, size_t rows);
  [[nodiscard]] bool append(const Batch& source, Selection rows);

  void truncate(size_t rows);
  void clear();
  // Clears, and gives the memory back.
  void release();

 private:
  std::vector<Column> columns_;
  std::vector<Vector> vectors_;
  size_t rows_ = 0;
};

// Fills `selection` with the rows for which `test` holds, without branching on it.
template <class Test>
[[nodiscard]] bool select_where(size_t rows, Buffer<uint32_t>& selection, Test test) {
  if (!selection.resize(rows)) return false;
  uint32_t* chosen = selection.data();
  size_t count = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    chosen[count] = row;
    count += test(row) ? 1 : 0;
  }
  selection.truncate(count);
  return true;
}

// The same for the rows whose flags, which are 0 or 1, are set.
[[nodiscard]] bool select_flagged(std::span<const uint8_t> flags, Buffer<uint32_t>& selection);

// Some neighbouring rows of a batch, viewed through `vectors`.
Batch slice(const Batch& batch, size_t first, size_t rows, std::vector<Vector>& vectors);

}  // namespace freshet
