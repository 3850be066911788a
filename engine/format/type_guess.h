#pragma once

#include "base/hash.h"
#include "format/cells.h"

namespace freshet {

// Chooses a type for a column of text. It chooses another than text only if every value converts and loses
// nothing that a person wrote on purpose, such as a leading zero.
class TypeGuess {
 public:
  explicit TypeGuess(Memory& memory) : memory_(&memory), distinct_(memory) {}

  Status observe(Cells& cells, size_t column);

  bool saw_values() const { return values_ != 0; }
  TypeId type() const;

  // If the column is text although most of it looks like another type, a value that is to blame, as in
  // "'n/a' on line 3". Else empty.
  std::string misfit() const;

 private:
  // A set of the kinds of value in type_guess.cpp.
  using Shapes = uint8_t;

  Status try_converting(const Cells& cells, const Vector& texts, TypeId type);
  void note_misfit(std::string_view text, uint64_t line);
  Status count_distinct(const Vector& texts, size_t rows);

  Memory* memory_;
  Shapes shapes_ = 0;
  size_t values_ = 0;
  size_t plain_texts_ = 0;
  std::string misfit_;
  bool may_be_symbol_ = true;
  HashIndex distinct_;
  uint32_t distinct_count_ = 0;
};

}  // namespace freshet
