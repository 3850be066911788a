// Rows split into cells of text: what every text format is reduced to before any value is converted.
#pragma once

#include <optional>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/limits.h"
#include "column/vector.h"
#include "format/input_window.h"

namespace freshet {

enum class CellKind : uint8_t {
  kUntyped,       // a CSV field, or a JSON number or boolean
  kString,        // a JSON string
  kNested,        // a JSON array or object
  kStandardised,  // a number or a time, rewritten for a cast
  kNull,
  kOmitted,
};

// What is wrong with a row.
struct Fault {
  uint64_t line;
  std::string column;  // empty if the whole row is at fault
  std::string message;
  std::string hint;
};

Fault encoding_fault(uint64_t line, std::string column, std::string_view value);

// Held column by column. Text points into the input, or into the arena if it had escapes.
class Cells {
 public:
  // Sets the cells of a row in turn.
  struct RowWriter {
    void put(std::string_view text, CellKind kind) {
      texts[at] = text;
      kinds[at] = kind;
      at += stride;
    }

    std::string_view* texts;
    CellKind* kinds;
    size_t at;
    size_t stride;
  };

  explicit Cells(Memory& memory)
      : texts_(memory), kinds_(memory), nulls_(memory), lines_(memory), unescaped_(memory) {}

  // Empties the cells, and makes room for a batch of rows from this many bytes of input.
  [[nodiscard]] bool reset(size_t width, size_t input_bytes);

  size_t rows() const { return lines_.size(); }
  bool full() const { return rows() == capacity_; }
  uint64_t line(size_t row) const { return lines_[row]; }
  const std::string_view* texts(size_t column) const { return &texts_[column * capacity_]; }
  const CellKind* kinds(size_t column) const { return &kinds_[column * capacity_]; }

  // Sets a cell of the row that add_row() will add.
  void set(size_t column, std::string_view text, CellKind kind) {
    const size_t at = (column * capacity_) + rows();
    texts_[at] = text;
    kinds_[at] = kind;
  }
  RowWriter next_row() { return {texts_.data(), kinds_.data(), rows(), capacity_}; }
  // Copies the text into a cell of a row that has been added. False if there is no memory.
  [[nodiscard]] bool replace(size_t column, size_t row, std::string_view text, CellKind kind);
  void add_row(uint64_t line) { lines_.push_reserved(line); }
  [[nodiscard]] char* allocate_text(size_t bytes) { return unescaped_.allocate(bytes); }

  // A column as a TEXT vector. If its values are to become another type they lose surrounding spaces, and
  // are NULL if nothing is left.
  Vector vector(size_t column, bool stays_text);

  // Turns the JSON strings of a column back into JSON. False if there is no memory.
  [[nodiscard]] bool quote_strings(size_t column);

  // Drops all other rows.
  void keep(Selection rows);

 private:
  Type text_type_ = TypeId::kText;
  size_t width_ = 0;
  size_t capacity_ = 0;
  Buffer<std::string_view> texts_;
  Buffer<CellKind> kinds_;
  Buffer<uint8_t> nulls_;
  Buffer<uint64_t> lines_;
  Arena unescaped_;
};

// Takes whole rows from the input until the cells are full. It stops early at a malformed row, which it takes
// too but does not add, so that faults are found in the order of the file.
using SplitResult = Result<std::optional<Fault>>;

}  // namespace freshet
