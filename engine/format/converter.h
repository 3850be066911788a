#pragma once

#include "function/cast.h"

namespace freshet {

// An assignment cast with room for its results.
class Converter {
 public:
  static Result<Converter> bind(Memory& memory, const Type& from, const Type& to);

  // Valid until the next call, and while the source is.
  Result<Vector> convert(const Vector& source, size_t rows);

 private:
  Converter(Kernel kernel, Column result) : kernel_(std::move(kernel)), result_(std::move(result)) {}

  Kernel kernel_;  // empty if the values stay as they are
  Column result_;
};

}  // namespace freshet
