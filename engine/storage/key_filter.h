#pragma once

#include <vector>

#include "base/buffer.h"
#include "column/vector.h"

namespace freshet {

// Which keys some rows may hold, so that a search for a rare key skips most segments. It is a bitmap of
// codes for a SYMBOL with few values, and otherwise a Bloom filter that errs about once in 200 times.
class KeyFilter {
 public:
  static Result<KeyFilter> build(Memory& memory, std::span<const Vector> keys, size_t rows);

  // `print` comes from fingerprint_keys().
  bool may_hold(uint64_t print) const;

 private:
  explicit KeyFilter(Memory& memory) : words_(memory) {}

  Buffer<uint64_t> words_;
  bool exact_ = false;
};

}  // namespace freshet
