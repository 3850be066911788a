#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace freshet {

uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

[[gnu::noinline]] bool HashIndex::grow(size_t count) {
  Buffer<Slot> other(slots_.memory());
  if (!other.resize(std::bit_ceil(std::max<size_t>(16, slots_for(count))), Slot{})) return false;
  std::swap(slots_, other);
  for (const Slot slot : other) {
    if (slot.id != kAbsent) place(slot);
  }
  return true;
}

bool HashIndex::insert(uint64_t hash, uint32_t id) {
  if (!reserve(count_ + 1)) return false;
  place({static_cast<uint32_t>(hash), id});
  ++count_;
  return true;
}

void HashIndex::erase(uint64_t hash, uint32_t id) {
  const size_t mask = slots_.size() - 1;
  size_t at = static_cast<uint32_t>(hash) & mask;
  while (slots_[at].id != id) at = (at + 1) & mask;
  slots_[at] = {};
  --count_;
  // The rest of the cluster may have probed past the new gap.
  for (at = (at + 1) & mask; slots_[at].id != kAbsent; at = (at + 1) & mask) {
    place(std::exchange(slots_[at], Slot{}));
  }
}

void HashIndex::clear() {
  slots_.clear();
  count_ = 0;
}

void HashIndex::place(Slot slot) {
  const size_t mask = slots_.size() - 1;
  size_t at = slot.tag & mask;
  while (slots_[at].id != kAbsent) at = (at + 1) & mask;
  slots_[at] = slot;
}

}  // namespace freshet
