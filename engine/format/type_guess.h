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

 private:
  // A set of the kinds of value in type_guess.cpp.
  using Shapes = uint8_t;

  Status count_distinct(const Vector& texts, size_t rows);

  Memory* memory_;
  Shapes shapes_ = 0;
  size_t values_ = 0;
  bool may_be_symbol_ = true;
  HashIndex distinct_;
  uint32_t distinct_count_ = 0;
};

}  // namespace freshet
