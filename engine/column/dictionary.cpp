#include "column/dictionary.h"

#include <cstring>

#include "base/simd.h"

namespace freshet {
namespace {

constexpr size_t kInternedTogether = 64;
// A larger dictionary outgrows the processor's nearer caches.
constexpr size_t kMostCachedEntries = 16384;

template <class Word>
uint64_t word_in(std::string_view text, size_t at) {
  static_assert(std::endian::native == std::endian::little);
  Word word = 0;
  std::memcpy(&word, text.data() + at, sizeof word);
  return word;
}

}  // namespace

// It loads words from both ends, which overlap, so that it reads nothing beyond the text and needs no loop.
inline Dictionary::Entry Dictionary::Entry::of(std::string_view text) {
  const size_t size = text.size();
  if (size > kLongestHeld) return {std::bit_cast<uintptr_t>(text.data()), kPoints | size};
  Entry held{0, uint64_t{size} << 56};
  if (size >= 8) {
    held.head = word_in<uint64_t>(text, 0);
    held.tail |= (word_in<uint64_t>(text, size - 8) >> 8) >> (8 * (kLongestHeld - size));
  } else if (size >= 4) {
    held.head = word_in<uint32_t>(text, 0) | (word_in<uint32_t>(text, size - 4) << (8 * (size - 4)));
  } else if (size != 0) {
    for (const size_t at : {size_t{0}, size / 2, size - 1})
      held.head |= word_in<uint8_t>(text, at) << (8 * at);
  }
  return held;
}

inline uint64_t Dictionary::Entry::hash() const {
  return points() ? hash_bytes(text()) : hash_word(hash_word(0, head), tail);
}

inline bool Dictionary::Entry::operator==(const Entry& other) const {
  return tail == other.tail && (points() ? text() == other.text() : head == other.head);
}

Dictionary::~Dictionary() {
  for (size_t block = 0; block < blocks_.size(); ++block)
    memory_.release(blocks_[block], sizeof(Entry) << block);
}

inline uint32_t Dictionary::find(const Entry& sought, uint64_t hash) const {
  const uint32_t code = index_.find(hash, [&](uint32_t candidate) { return entry(candidate) == sought; });
  return code != HashIndex::kAbsent ? code : kNullCode;
}

uint32_t Dictionary::find(std::string_view text) const {
  const Entry sought = Entry::of(text);
  const std::scoped_lock lock(mutex_);
  return find(sought, sought.hash());
}

inline uint32_t Dictionary::intern(const Entry& sought, uint64_t hash) {
  const uint32_t code = find(sought, hash);
  return code != kNullCode ? code : add(sought, hash);
}

uint32_t Dictionary::intern(std::string_view text) {
  const Entry sought = Entry::of(text);
  return intern(sought, sought.hash());
}

bool Dictionary::intern_all(std::span<const std::string_view> texts, const uint8_t* nulls, uint32_t* codes) {
  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): written first
  std::array<Entry, kInternedTogether> sought;
  std::array<uint64_t, kInternedTogether> hashes;
  // NOLINTEND(cppcoreguidelines-pro-type-member-init)
  for (size_t first = 0; first < texts.size(); first += hashes.size()) {
    const size_t count = std::min(hashes.size(), texts.size() - first);
    for (size_t i = 0; i < count; ++i) {
      sought[i] = Entry::of(texts[first + i]);
      hashes[i] = sought[i].hash();
    }
    if (size() > kMostCachedEntries) load_ahead(std::span(hashes).first(count));
    for (size_t i = 0; i < count; ++i) {
      const bool is_null = nulls != nullptr && nulls[first + i] != 0;
      codes[first + i] = is_null ? kNullCode : intern(sought[i], hashes[i]);
      if (codes[first + i] == kNullCode && !is_null) return false;
    }
  }
  return true;
}

// A search reads a slot, an entry and any long text, each of which the one before names. Taking one step for
// all the searches at a time lets their cache misses overlap.
void Dictionary::load_ahead(std::span<const uint64_t> hashes) const {
  std::array<const Entry*, kInternedTogether> entries{};
  size_t found = 0;
  for (const uint64_t hash : hashes) index_.prefetch(hash);
  for (const uint64_t hash : hashes) {
    const uint32_t code = index_.find(hash, [](uint32_t) { return true; });
    if (code != HashIndex::kAbsent) prefetch(entries[found++] = &entry(code));
  }
  for (size_t i = 0; i < found; ++i) prefetch(entries[i]->text().data());
}

[[gnu::noinline]] uint32_t Dictionary::add(Entry added, uint64_t hash) {
  const auto block = static_cast<size_t>(std::bit_width(size())) - 1;
  if (block == blocks_.size()) return kNullCode;
  if (blocks_[block] == nullptr) {
    blocks_[block] = static_cast<Entry*>(memory_.allocate(sizeof(Entry) << block));
    if (blocks_[block] == nullptr) return kNullCode;
  }
  if (added.points()) {
    char* copy = bytes_.allocate(added.text().size());
    if (copy == nullptr) return kNullCode;
    std::ranges::copy(added.text(), copy);
    added.head = std::bit_cast<uintptr_t>(copy);
  }
  const std::scoped_lock lock(mutex_);
  if (!index_.insert(hash, size_)) return kNullCode;
  entry(size_) = added;
  return size_++;
}

void Dictionary::truncate(uint32_t size) {
  const std::scoped_lock lock(mutex_);
  while (size_ > size) {
    const Entry& last = entry(--size_);
    index_.erase(last.hash(), size_);
    if (last.points()) bytes_.undo(last.text().data(), last.text().size());
  }
}

}  // namespace freshet
