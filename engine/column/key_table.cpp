#include "column/key_table.h"

#include <numeric>

#include "base/simd.h"
#include "column/compare.h"

namespace freshet {
namespace {

constexpr size_t kWordBits = 64;
// Smaller batches would not repay the cache, which may have so many slots for each key.
constexpr size_t kLeastCachedRows = 256;
constexpr size_t kCacheSlotsPerKey = 8;
constexpr size_t kHashedTogether = 64;

template <std::integral T>
uint64_t word_of(T value) {
  return static_cast<uint64_t>(value);
}

uint64_t word_of(double value) {
  constexpr uint64_t kNan = 0x7ff8000000000000;
  return std::isnan(value) ? kNan : std::bit_cast<uint64_t>(value + 0.0);  // -0 + 0 is 0
}

uint64_t word_of(std::string_view value) { return hash_bytes(value); }

uint64_t word_of(const Interval& value) {
  const IntervalLength length = length_of(value);
  return hash_word(hash_word(0, word_of(length.days)), word_of(length.micros));
}

// Folds each word into its hash.
void fold_words(const uint64_t* words, size_t count, uint64_t* hashes) {
  vectorised([=] {
    for (size_t i = 0; i < count; ++i) hashes[i] = hash_word(hashes[i], words[i]);
  });
}

// Where the values from `first` on stop being the same. It looks at few, so others may lie between them.
size_t end_of_run(std::span<const int64_t> values, size_t first) {
  size_t last = first;
  for (const size_t step : {64, 1}) {
    while (last + step < values.size() && values[last + step] == values[first]) last += step;
  }
  return last + 1;
}

}  // namespace

void fingerprint_keys(std::span<const Vector> keys, size_t rows, uint64_t* prints) {
  if (is_lone_symbol(keys)) {
    std::copy_n(keys[0].values<uint32_t>(), rows, prints);
    return;
  }
  std::fill_n(prints, rows, 0);
  std::array<uint64_t, kHashedTogether>
      words;  // NOLINT(cppcoreguidelines-pro-type-member-init): written first
  for (const Vector& key : keys) {
    for (size_t first = 0; first < rows; first += words.size()) {
      const size_t count = std::min(words.size(), rows - first);
      visit_layout(key.type->layout(), [&]<class T>(T) {
        for (size_t i = 0; i < count; ++i)
          words[i] = key.is_null(first + i) ? 0 : word_of(key.values<T>()[first + i]);
      });
      fold_words(words.data(), count, prints + first);
    }
  }
}

KeyTable::KeyTable(Memory& memory, std::span<const Type> types)
    : keys_(memory, types),
      words_per_key_(types.size() + (types.size() / kWordBits) + 1),
      words_(memory),
      index_(memory),
      id_of_code_(memory),
      cache_(memory),
      row_words_(memory),
      ids_(memory),
      new_rows_(memory) {
  for (size_t i = 0; i < types.size(); ++i) {
    if (width_of(types[i].layout()) > sizeof(uint64_t) || types[i].layout() == Layout::kText) {
      wide_columns_.push_back(i);
    }
    if (types[i].id() == TypeId::kTimestamp || types[i].id() == TypeId::kTimestampNs) bucket_column_ = i;
  }
}

void KeyTable::clear() {
  keys_.clear();
  words_.clear();
  index_.clear();
  id_of_code_.clear();
  cache_.clear();
}

Result<Selection> KeyTable::look_up(std::span<const Vector> keys, size_t rows, bool add) {
  new_rows_.clear();
  TRY_ALLOC(size() + rows < kAbsent - 1 && ids_.resize(rows));
  if (keys.empty()) {
    if (add && rows != 0) keys_.set_rows(1);
    std::ranges::fill(ids_, size() == 0 ? kAbsent : 0);
  } else {
    TRY_ALLOC(is_lone_symbol(keys) ? look_up_codes(keys[0], rows, add) : look_up_words(keys, rows, add));
  }
  if (!new_rows_.empty()) TRY_ALLOC(keys_.append({keys, rows}, new_rows_));
  return Selection(ids_);
}

bool KeyTable::look_up_codes(const Vector& key, size_t rows, bool add) {
  const auto* codes = key.values<uint32_t>();
  uint32_t* ids = ids_.data();
  const std::span<const uint32_t> known = id_of_code_;
  unsigned lacks_any = 0;
  for (size_t row = 0; row < rows; ++row) {
    ids[row] = codes[row] < known.size() ? known[codes[row]] : kAbsent;
    lacks_any |= flag(ids[row] == kAbsent);
  }
  for (size_t row = 0; add && lacks_any != 0 && row < rows; ++row) {
    if (ids[row] != kAbsent) continue;
    const uint32_t code = codes[row];
    if (code >= id_of_code_.size() && !id_of_code_.resize(size_t{code} + 1, kAbsent)) return false;
    if (id_of_code_[code] == kAbsent) {
      id_of_code_[code] = static_cast<uint32_t>(size() + new_rows_.size());
      if (!new_rows_.push(static_cast<uint32_t>(row))) return false;
    }
    ids[row] = id_of_code_[code];
  }
  return true;
}

// Leaves the rows' words one after another, and gives their hashes.
void KeyTable::fill_words(std::span<const Vector> keys, Selection rows, uint64_t* hashes) {
  const size_t width = words_per_key_;
  uint64_t* words = row_words_.data();
  std::fill_n(words, rows.size() * width, 0);
  std::fill_n(hashes, rows.size(), 0);
  std::array<uint64_t, kHashedTogether>
      column;  // NOLINT(cppcoreguidelines-pro-type-member-init): written first
  for (size_t i = 0; i < keys.size(); ++i) {
    const Vector key = keys[i];
    visit_layout(key.type->layout(), [&]<class T>(T) {
      for (size_t at = 0; at < rows.size(); ++at) {
        const bool is_null = key.is_null(rows[at]);
        if (is_null) words[(at * width) + keys.size() + (i / kWordBits)] |= uint64_t{1} << (i % kWordBits);
        words[(at * width) + i] = column[at] = is_null ? 0 : word_of(key.values<T>()[rows[at]]);
      }
    });
    fold_words(column.data(), rows.size(), hashes);
  }
}

// A large index misses the processor's caches, so the slots of all the rows are fetched first.
bool KeyTable::look_up_rows(std::span<const Vector> keys, Selection rows, bool add) {
  std::array<uint64_t, kHashedTogether>
      hashes;  // NOLINT(cppcoreguidelines-pro-type-member-init): written first
  fill_words(keys, rows, hashes.data());
  for (size_t i = 0; i < rows.size(); ++i) index_.prefetch(hashes[i]);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!look_up_row(keys, rows[i], &row_words_[i * words_per_key_], hashes[i], add)) return false;
  }
  return true;
}

[[gnu::always_inline]] inline bool KeyTable::look_up_row(std::span<const Vector> keys, size_t row,
                                                         const uint64_t* words, uint64_t hash, bool add) {
  const size_t width = words_per_key_;
  const size_t known = size();

  uint32_t id = index_.find(hash, [&](uint32_t candidate) {
    const uint64_t* stored = &words_[candidate * width];
    uint64_t difference = 0;
    for (size_t i = 0; i < width; ++i) difference |= stored[i] ^ words[i];
    return difference == 0 && (wide_columns_.empty() || same_wide_values(keys, row, candidate, known));
  });
  if (id == kAbsent && add) {
    id = static_cast<uint32_t>(known + new_rows_.size());
    if (!words_.append({words, width}) || !new_rows_.push(static_cast<uint32_t>(row))) return false;
    if (!index_.insert(hash, id)) return false;
  }
  ids_[row] = id;
  return true;
}

bool KeyTable::look_up_words(std::span<const Vector> keys, size_t rows, bool add) {
  if (!row_words_.resize(std::min(rows, kHashedTogether) * words_per_key_)) return false;
  if (!bucket_column_ || rows < kLeastCachedRows)
    return look_up_stretch({keys, rows}, 0, rows < kLeastCachedRows ? 0 : kCacheSlotsPerKey * (size() + rows),
                           add);
  const std::span buckets(keys[*bucket_column_].values<int64_t>(), rows);
  for (size_t first = 0, end = 0; first < rows; first = end) {
    end = end_of_run(buckets, first);
    const bool is_run = end - first >= kLeastCachedRows;
    if (!is_run) end = std::min(rows, first + kLeastCachedRows);
    if (is_run && std::exchange(cached_bucket_, buckets[first]) != buckets[first]) cache_.clear();
    if (!look_up_stretch({keys, end}, first, is_run ? kCacheSlotsPerKey * (end - first) : 0, add))
      return false;
  }
  return true;
}

bool KeyTable::look_up_stretch(const Batch& keys, size_t first, size_t most_slots, bool add) {
  const size_t rows = keys.rows - first;
  if (most_slots != 0 &&
      cache_.place(slice(keys, first, rows, stretch_).columns, rows, most_slots, &ids_[first]))
    return look_up_slots(keys, first, add);
  std::array<uint32_t, kHashedTogether>
      some;  // NOLINT(cppcoreguidelines-pro-type-member-init): written first
  for (; first < keys.rows; first += some.size()) {
    const std::span next = std::span(some).first(std::min(some.size(), keys.rows - first));
    std::iota(next.begin(), next.end(), static_cast<uint32_t>(first));
    if (!look_up_rows(keys.columns, next, add)) return false;
  }
  return true;
}

// `ids_` holds the rows' slots in the cache.
bool KeyTable::look_up_slots(const Batch& keys, size_t first, bool add) {
  constexpr uint32_t kPending = KeyCache::kUnknown - 1;
  uint32_t* ids = ids_.data();
  uint32_t* cached = cache_.ids();
  const size_t end = keys.rows;
  for (size_t row = first; row < end;) {
    for (; row < end && cached[ids[row]] != KeyCache::kUnknown; ++row) ids[row] = cached[ids[row]];
    // New keys come too often to be predicted, so the first rows of some are picked without a branch.
    std::array<uint32_t, kHashedTogether>
        rows;  // NOLINT(cppcoreguidelines-pro-type-member-init): written first
    std::array<uint32_t, kHashedTogether> slots;  // NOLINT(cppcoreguidelines-pro-type-member-init): likewise
    size_t count = 0;
    size_t next = row;
    for (const size_t stop = std::min(end, row + kLeastCachedRows); next < stop && count < rows.size();
         ++next) {
      const uint32_t id = cached[ids[next]];
      cached[ids[next]] = std::min(id, kPending);
      rows[count] = static_cast<uint32_t>(next);
      count += flag(id == KeyCache::kUnknown);
    }
    for (size_t i = 0; i < count; ++i) slots[i] = ids[rows[i]];
    if (!look_up_rows(keys.columns, Selection(rows).first(count), add)) return false;
    for (size_t i = 0; i < count; ++i) cached[slots[i]] = std::exchange(ids[rows[i]], slots[i]);
    for (; row < next; ++row) ids[row] = cached[ids[row]];
  }
  return true;
}

// Keys from `known` on first appeared in this batch, and are not stored yet.
bool KeyTable::same_wide_values(std::span<const Vector> keys, size_t row, uint32_t id, size_t known) const {
  return std::ranges::all_of(wide_columns_, [&](size_t i) {
    return id < known ? compare(keys[i], row, keys_[i].vector(), id) == 0
                      : compare(keys[i], row, keys[i], new_rows_[id - known]) == 0;
  });
}

}  // namespace freshet
