#include "column/dictionary.h"

#include "base/simd.h"

namespace freshet {
namespace {

constexpr size_t kInternedTogether = 64;
// A larger dictionary outgrows the processor's nearer caches.
constexpr size_t kMostCachedEntries = 16384;

}  // namespace

Dictionary::~Dictionary() {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    memory_.release(blocks_[block], sizeof(std::string_view) << block);
  }
}

uint32_t Dictionary::find(std::string_view text) const {
  const std::scoped_lock lock(mutex_);
  const uint32_t code =
      index_.find(hash_bytes(text), [&](uint32_t candidate) { return entry(candidate) == text; });
  return code != HashIndex::kAbsent ? code : kNullCode;
}

uint32_t Dictionary::intern(std::string_view text) { return intern(text, hash_bytes(text)); }

uint32_t Dictionary::intern(std::string_view text, uint64_t hash) {
  const uint32_t code = index_.find(hash, [&](uint32_t candidate) { return entry(candidate) == text; });
  return code != HashIndex::kAbsent ? code : add(text, hash);
}

bool Dictionary::intern_all(std::span<const std::string_view> texts, const uint8_t* nulls, uint32_t* codes) {
  std::array<uint64_t, kInternedTogether>
      hashes;  // NOLINT(cppcoreguidelines-pro-type-member-init): written first
  for (size_t first = 0; first < texts.size(); first += hashes.size()) {
    const size_t count = std::min(hashes.size(), texts.size() - first);
    for (size_t i = 0; i < count; ++i) hashes[i] = hash_bytes(texts[first + i]);
    if (size() > kMostCachedEntries) load_ahead(std::span(hashes).first(count));
    for (size_t row = first; row < first + count; ++row) {
      const bool is_null = nulls != nullptr && nulls[row] != 0;
      codes[row] = is_null ? kNullCode : intern(texts[row], hashes[row - first]);
      if (codes[row] == kNullCode && !is_null) return false;
    }
  }
  return true;
}

// A search reads a slot, an entry and its text, each of which the one before names. Taking one step for all
// the searches at a time lets their cache misses overlap.
void Dictionary::load_ahead(std::span<const uint64_t> hashes) const {
  std::array<const std::string_view*, kInternedTogether> entries{};
  size_t found = 0;
  for (const uint64_t hash : hashes) index_.prefetch(hash);
  for (const uint64_t hash : hashes) {
    const uint32_t code = index_.find(hash, [](uint32_t) { return true; });
    if (code != HashIndex::kAbsent) prefetch(entries[found++] = &entry(code));
  }
  for (size_t i = 0; i < found; ++i) prefetch(entries[i]->data());
}

uint32_t Dictionary::add(std::string_view text, uint64_t hash) {
  const auto block = static_cast<size_t>(std::bit_width(size())) - 1;
  if (block == blocks_.size()) return kNullCode;
  if (blocks_[block] == nullptr) {
    blocks_[block] = static_cast<std::string_view*>(memory_.allocate(sizeof(std::string_view) << block));
    if (blocks_[block] == nullptr) return kNullCode;
  }
  char* copy = bytes_.allocate(text.size());
  const std::scoped_lock lock(mutex_);
  if (copy == nullptr || !index_.insert(hash, size_)) return kNullCode;
  std::ranges::copy(text, copy);
  entry(size_) = {copy, text.size()};
  return size_++;
}

void Dictionary::truncate(uint32_t size) {
  const std::scoped_lock lock(mutex_);
  while (size_ > size) {
    --size_;
    const std::string_view text = entry(size_);
    index_.erase(hash_bytes(text), size_);
    bytes_.undo(text.data(), text.size());
  }
}

}  // namespace freshet
