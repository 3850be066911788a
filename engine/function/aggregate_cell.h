// How functions with state read their arguments, hold them, and write their results.
#pragma once

#include <bit>

#include "base/bytes.h"
#include "base/pool.h"
#include "column/column.h"

namespace freshet {

// What a function may read from a row, besides the type of a layout.
struct NoArgument {};
struct AnyArgument {};  // just whether it, or a second one, is NULL
struct TwoReals {       // NULL if either is
  double x = 0;
  double y = 0;
};

// What a function may give, besides the type of a layout: a value of the result's type, whatever that is.
struct AnyValue {};

// A value or NULL. Text is borrowed until keep() copies it.
template <class T>
class Cell {
 public:
  Cell() = default;
  explicit Cell(T value) : value_(value), present_(true) {}

  bool is_null() const { return !present_; }
  T value() const { return value_; }

 private:
  [[no_unique_address]] T value_{};
  bool present_ = false;
};

// Eight bytes, as frames of doubles are the bulk of most views' state. NULL is one of the NaNs.
template <>
class Cell<double> {
 public:
  static constexpr uint64_t kNullBits = UINT64_MAX;

  Cell() = default;
  constexpr explicit Cell(double value) : code_(std::bit_cast<uint64_t>(value) ^ kNullBits) {
    if (code_ == 0) code_ = 1;  // that very NaN becomes its neighbour
  }

  bool is_null() const { return code_ == 0; }
  double value() const { return std::bit_cast<double>(code_ ^ kNullBits); }

 private:
  // Zero for NULL, as in every cell.
  uint64_t code_ = 0;
};

template <class T>
inline constexpr bool kIsText = std::is_same_v<T, std::string_view>;

// Makes a value independent of its batch. False if there is no memory.
template <class T>
[[nodiscard]] bool keep(T& value, Pool& pool) {
  if constexpr (kIsText<T>) {
    char* copy = nullptr;
    if (!value.empty()) {
      copy = static_cast<char*>(pool.allocate(value.size()));
      if (copy == nullptr) return false;
      std::ranges::copy(value, copy);
    }
    value = {copy, value.size()};
  }
  return true;
}

template <class T>
[[nodiscard]] bool keep(Cell<T>& cell, Pool& pool) {
  if constexpr (kIsText<T>) {
    if (cell.is_null()) return true;
    T value = cell.value();
    if (!keep(value, pool)) return false;
    cell = Cell<T>(value);
  }
  return true;
}

// Frees what keep() took.
template <class T>
void discard(const T& value, Pool& pool) {
  if constexpr (kIsText<T>) pool.release(const_cast<char*>(value.data()), value.size());
}

template <class T>
void discard(const Cell<T>& cell, Pool& pool) {
  discard(cell.value(), pool);
}

// A Ring of kept cells.
template <class Queue, class T>
[[nodiscard]] bool push_kept(Queue& queue, Cell<T> cell, Pool& pool) {
  if (!keep(cell, pool)) return false;
  if (queue.push(cell, pool)) return true;
  discard(cell, pool);
  return false;
}

template <class Queue>
void release_kept(Queue& queue, Pool& pool) {
  for (uint32_t i = 0; i < queue.size(); ++i) discard(queue[i], pool);
  queue.release(pool);
}

template <class T>
class CellReader {
 public:
  explicit CellReader(std::span<const Vector> arguments) : vector_(arguments[0]) {}

  Cell<T> operator[](size_t row) const {
    return vector_.is_null(row) ? Cell<T>() : Cell<T>(vector_.values<T>()[row]);
  }

 private:
  Vector vector_;
};

template <>
class CellReader<NoArgument> {
 public:
  explicit CellReader(std::span<const Vector> /*arguments*/) {}

  Cell<NoArgument> operator[](size_t /*row*/) const { return Cell(NoArgument{}); }
};

template <>
class CellReader<AnyArgument> {
 public:
  explicit CellReader(std::span<const Vector> arguments) : x_(arguments.front()), y_(arguments.back()) {}

  Cell<AnyArgument> operator[](size_t row) const {
    return x_.is_null(row) || y_.is_null(row) ? Cell<AnyArgument>() : Cell(AnyArgument{});
  }

 private:
  Vector x_;
  Vector y_;
};

template <>
class CellReader<TwoReals> {
 public:
  explicit CellReader(std::span<const Vector> arguments) : x_(arguments[0]), y_(arguments[1]) {}

  Cell<TwoReals> operator[](size_t row) const {
    if (x_.is_null(row) || y_.is_null(row)) return {};
    return Cell(TwoReals{x_.values<double>()[row], y_.values<double>()[row]});
  }

 private:
  Vector x_;
  Vector y_;
};

// How one row went. Loops pass this about, and only their end makes a Status.
enum class Outcome : uint8_t { kDone, kNoMemory, kOverflow, kTooLarge, kUnreadable };

// Where one row's result goes.
template <class T>
class ResultSlot {
 public:
  ResultSlot(Column& column, T* values, size_t row) : column_(column), value_(values + row) {}

  // Leaves a value that is safe to read.
  void clear() const { *value_ = T{}; }

  Outcome set(T value) const {
    if constexpr (kIsText<T>) {
      char* copy = column_.allocate_text(value.size());
      if (copy == nullptr) return Outcome::kNoMemory;
      std::ranges::copy(value, copy);
      value = {copy, value.size()};
    }
    *value_ = value;
    return Outcome::kDone;
  }

  Outcome set(Cell<T> cell) const { return cell.is_null() ? set_null() : set(cell.value()); }

  Outcome set_null() const {
    *value_ = T{};
    uint8_t* flags = column_.null_flags();
    if (flags == nullptr) return Outcome::kNoMemory;
    flags[value_ - column_.values<T>()] = 1;
    return Outcome::kDone;
  }

 private:
  Column& column_;
  T* value_;
};

template <>
class ResultSlot<AnyValue> {
 public:
  ResultSlot(Column& column, AnyValue* values, size_t row) : column_(column), values_(values), row_(row) {}

  // T is the type of the column's layout.
  template <class T>
  Outcome set(T value) const {
    return as<T>().set(value);
  }
  Memory& memory() const { return column_.memory(); }
  Outcome set_null() const;
  // Copies a row of a vector of the column's layout.
  Outcome copy(const Vector& source, size_t row) const;
  Outcome repeat_previous() const;
  void clear() const;
  // Makes the result a text of that size, for the caller to write. Null if there is no memory.
  char* allocate_text(size_t size) const;

 private:
  template <class T>
  ResultSlot<T> as() const {
    return {column_, static_cast<T*>(values_), row_};
  }

  Column& column_;
  void* values_;
  size_t row_;
};

// kData, for bytes that are no value of this type of state.
[[gnu::cold]] Error unreadable_state(const Type& type);

// Takes back the column's last `rows` rows, and says why.
[[gnu::cold]] Error abandon_results(Outcome outcome, Column& results, size_t rows);

// Appends a result for each row, or none. `step(row, slot)` fills the slot and returns an Outcome.
template <class T, class Step>
Status append_results(Column& results, size_t rows, Step step) {
  T* values = results.extend<T>(rows);
  TRY_ALLOC(values);
  for (size_t row = 0; row < rows; ++row) {
    const Outcome outcome = step(row, ResultSlot<T>(results, values, row));
    if (outcome != Outcome::kDone) [[unlikely]]
      return abandon_results(outcome, results, rows);
  }
  return {};
}

// A value of any layout but codes. Text that is read points into the reader's input.
void save_value(ByteWriter& writer, uint8_t value);
void save_value(ByteWriter& writer, int64_t value);
void save_value(ByteWriter& writer, double value);
void save_value(ByteWriter& writer, std::string_view value);
void save_value(ByteWriter& writer, const Interval& value);
void load_value(ByteReader& reader, uint8_t& value);
void load_value(ByteReader& reader, int64_t& value);
void load_value(ByteReader& reader, double& value);
void load_value(ByteReader& reader, std::string_view& value);
void load_value(ByteReader& reader, Interval& value);

// Whether loaded bytes are a value of a type with the text layout. Values of other layouts always are.
bool is_sound(std::string_view value, const Type& type);

template <class T>
bool is_sound(const T& /*value*/, const Type& /*type*/) {
  return true;
}

// Like visit_layout(), for a type that is not SYMBOL.
template <class Visitor>
auto visit_value_layout(const Type& type, Visitor visitor) {
  return visit_layout(type.layout(), [&]<class T>(T) {
    return visitor(std::conditional_t<std::is_same_v<T, uint32_t>, std::string_view, T>{});
  });
}

}  // namespace freshet
