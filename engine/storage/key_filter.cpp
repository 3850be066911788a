#include "storage/key_filter.h"

#include "column/dictionary.h"
#include "column/key_table.h"

namespace freshet {
namespace {

constexpr size_t kWordBits = 64;
constexpr size_t kBitsPerRow = 16;

uint64_t bit(uint64_t index) { return uint64_t{1} << (index % kWordBits); }

// Four bits of one word, so that a probe touches one cache line.
uint64_t bloom_bits(uint64_t hash) {
  return bit(hash >> 40) | bit(hash >> 46) | bit(hash >> 52) | bit(hash >> 58);
}

}  // namespace

Result<KeyFilter> KeyFilter::build(Memory& memory, std::span<const Vector> keys, size_t rows) {
  KeyFilter filter(memory);
  const size_t bits = std::bit_ceil(std::max(rows * kBitsPerRow, kWordBits));
  filter.exact_ =
      keys.size() == 1 && keys[0].type->id() == TypeId::kSymbol && keys[0].type->dictionary().size() <= bits;
  if (filter.exact_) {
    TRY_ALLOC(filter.words_.resize((keys[0].type->dictionary().size() / kWordBits) + 1, 0));
    uint64_t* words = filter.words_.data();
    for (const uint32_t code : std::span(keys[0].values<uint32_t>(), rows))
      words[code / kWordBits] |= bit(code);
    return filter;
  }
  Buffer<uint64_t> prints(memory);
  TRY_ALLOC(prints.resize(rows) && filter.words_.resize(bits / kWordBits, 0));
  fingerprint_keys(keys, rows, prints.data());
  for (const uint64_t print : prints) {
    const uint64_t hash = hash_word(0, print);
    filter.words_[hash & (filter.words_.size() - 1)] |= bloom_bits(hash);
  }
  return filter;
}

bool KeyFilter::may_hold(uint64_t print) const {
  if (exact_) return print / kWordBits < words_.size() && (words_[print / kWordBits] & bit(print)) != 0;
  const uint64_t hash = hash_word(0, print);
  return (~words_[hash & (words_.size() - 1)] & bloom_bits(hash)) == 0;
}

}  // namespace freshet
