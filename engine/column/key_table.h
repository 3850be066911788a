// Keys made of column values: their hashes, and dense ids for them.
#pragma once

#include <optional>
#include <vector>

#include "base/hash.h"
#include "column/key_cache.h"

namespace freshet {

inline bool is_lone_symbol(std::span<const Vector> keys) {
  return keys.size() == 1 && keys[0].type->layout() == Layout::kCode;
}

// Gives each row a 64-bit print that is equal for equal keys. For a lone SYMBOL column it is the code.
void fingerprint_keys(std::span<const Vector> keys, size_t rows, uint64_t* prints);

// Numbers distinct keys from 0 in order of appearance. NULL is a key like any other, all NaNs are one key,
// and -0 is 0. With no columns there is one key.
class KeyTable {
 public:
  static constexpr uint32_t kAbsent = HashIndex::kAbsent;

  KeyTable(Memory& memory, std::span<const Type> types);

  size_t size() const { return keys_.rows(); }
  // The keys, by id.
  Vector column(size_t index) const { return keys_[index].vector(); }
  Batch keys(size_t first, size_t count) { return keys_.batch(first, count); }

  // Each row's id, new if need be. Valid until the next call. After a failure only clear() may be called.
  Result<Selection> intern(std::span<const Vector> keys, size_t rows) { return look_up(keys, rows, true); }
  // Each row's id, or kAbsent.
  Result<Selection> find(std::span<const Vector> keys, size_t rows) { return look_up(keys, rows, false); }

  // For so many keys in all. False if there is no memory.
  [[nodiscard]] bool reserve(size_t keys) { return index_.reserve(keys); }
  void clear();

 private:
  Result<Selection> look_up(std::span<const Vector> keys, size_t rows, bool add);
  bool look_up_codes(const Vector& key, size_t rows, bool add);
  bool look_up_words(std::span<const Vector> keys, size_t rows, bool add);
  // These take the batch's rows from `first` on.
  bool look_up_stretch(const Batch& keys, size_t first, size_t most_slots, bool add);
  bool look_up_slots(const Batch& keys, size_t first, bool add);
  // These take a few rows at a time.
  bool look_up_rows(std::span<const Vector> keys, Selection rows, bool add);
  void fill_words(std::span<const Vector> keys, Selection rows, uint64_t* hashes);
  bool look_up_row(std::span<const Vector> keys, size_t row, const uint64_t* words, uint64_t hash, bool add);
  bool same_wide_values(std::span<const Vector> keys, size_t row, uint32_t id, size_t known) const;

  Chunk keys_;
  // A key is a word for each column, then a bit for each NULL. Text and intervals are hashed to a word,
  // so a match on those is confirmed on the values.
  size_t words_per_key_;
  std::vector<size_t> wide_columns_;
  Buffer<uint64_t> words_;
  HashIndex index_;
  Buffer<uint32_t> id_of_code_;
  KeyCache cache_;
  // Buckets of time lie too far apart for the cache, but come in runs. So it holds the keys of one at a time.
  std::optional<size_t> bucket_column_;
  int64_t cached_bucket_ = 0;
  std::vector<Vector> stretch_;

  Buffer<uint64_t> row_words_;
  Buffer<uint32_t> ids_;
  Buffer<uint32_t> new_rows_;
};

}  // namespace freshet
