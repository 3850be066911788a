#pragma once

#include <vector>

#include "column/column.h"

namespace freshet {

// Remembers the ids of keys in an array, in place of hashing, while each column of the keys is of integers
// or codes that lie close together.
class KeyCache {
 public:
  static constexpr uint32_t kUnknown = UINT32_MAX;

  explicit KeyCache(Memory& memory) : ids_(memory) {}

  // Gives each row's slot. False if the keys do not suit, or would need more than `most_slots`.
  bool place(std::span<const Vector> keys, size_t rows, size_t most_slots, uint32_t* slots);
  // By slot.
  uint32_t* ids() { return ids_.data(); }

  void clear();

 private:
  // The 2^bits values from `least` on.
  struct Range {
    int64_t least;
    int bits;
  };

  bool place_in_ranges(std::span<const Vector> keys, size_t rows, uint32_t* slots) const;
  bool widen(std::span<const Vector> keys, size_t rows, size_t most_slots);

  // Each column's extremes so far, and the ranges that `ids_` is laid out for.
  std::vector<std::pair<int64_t, int64_t>> extremes_;
  std::vector<Range> ranges_;
  // How many slots the extremes need.
  uint64_t slots_needed_ = 0;
  Buffer<uint32_t> ids_;
};

}  // namespace freshet
