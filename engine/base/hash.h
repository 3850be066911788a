// Hashing, and the one hash table.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "base/simd.h"

namespace freshet {

uint64_t hash_bytes(std::string_view bytes);

// Folds one more word into a hash.
inline uint64_t hash_word(uint64_t hash, uint64_t word) {
  uint64_t mixed = (hash ^ word) * 0x9e3779b97f4a7c15U;
  mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93U;
  return mixed ^ (mixed >> 32);
}

// Finds dense ids by hash. The keys stay with the caller, who says whether an id's key is the one sought.
class HashIndex {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  explicit HashIndex(Memory& memory) : slots_(memory) {}

  template <class Matches>
  uint32_t find(uint64_t hash, const Matches& matches) const {
    if (slots_.empty()) return kAbsent;
    const auto tag = static_cast<uint32_t>(hash);
    const size_t mask = slots_.size() - 1;
    for (size_t at = tag & mask;; at = (at + 1) & mask) {
      const Slot slot = slots_[at];
      if (slot.id == kAbsent || (slot.tag == tag && matches(slot.id))) return slot.id;
    }
  }

  // Starts to load what a search for this hash will read.
  void prefetch(uint64_t hash) const {
    if (!slots_.empty()) start_loading(&slots_[static_cast<uint32_t>(hash) & (slots_.size() - 1)]);
  }

  // Makes room for so many keys in all. False if there is no memory.
  [[nodiscard]] bool reserve(size_t count) { return slots_for(count) <= slots_.size() || grow(count); }
  // The key must not be present. False if there is no memory.
  [[nodiscard]] bool insert(uint64_t hash, uint32_t id);
  // The id must be present under this hash.
  void erase(uint64_t hash, uint32_t id);
  void clear();

 private:
  struct Slot {
    uint32_t tag = 0;
    uint32_t id = kAbsent;
  };

  // Small tables are kept sparser: a probe that hits at once is predicted, and their size is no concern.
  static size_t slots_for(size_t count) { return std::max(std::min<size_t>(4 * count, 16384), 2 * count); }
  bool grow(size_t count);
  void place(Slot slot);

  Buffer<Slot> slots_;
  size_t count_ = 0;
};

}  // namespace freshet
