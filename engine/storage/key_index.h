// Finds the row that has a key.
#pragma once

#include <mutex>

#include "function/evaluator.h"
#include "storage/row_set.h"

namespace freshet {

// The versions of a table that are current or may yet become so.
using Versions = std::span<const RowSet* const>;

// The hashes under which an index files keys. A SYMBOL hashes as its text does.
class KeyPrints {
 public:
  // Of a key that has a NULL, which is not filed.
  static constexpr uint64_t kNone = 0;

  explicit KeyPrints(Memory& memory) : prints_(memory), texts_(memory) {}
  // For keys that are computed from the columns that compute() is given. A NULL is filed as any value is.
  KeyPrints(Runtime& runtime, std::span<const Expression> key) : KeyPrints(runtime.memory) {
    computed_.emplace(runtime, key);
  }

  // Takes the keys from these columns of the rows.
  Status compute(const Batch& rows, std::span<const size_t> columns);
  // Both are valid until the next call, and while the rows are.
  std::span<const uint64_t> prints() const { return prints_; }
  // With TEXT in place of SYMBOL.
  std::span<const Vector> keys() const { return keys_; }

 private:
  Type text_type_ = TypeId::kText;
  Buffer<uint64_t> prints_;
  Buffer<std::string_view> texts_;
  std::vector<Vector> keys_;
  std::optional<Evaluator> computed_;
  std::vector<Vector> inputs_;
};

// A hash table from the print of a key to the positions of the rows that may have it. It holds no keys, so
// whoever finds a position looks at the row. That lets it cover several versions at once, and nothing has to
// be undone when one is given up: entries that no version needs are dropped as they are met.
//
// An entry takes 8 bytes, or 16 with a designated timestamp, and the table is 40% to 80% full.
// Only the writer changes it. Any thread may search it.
class KeyIndex {
 public:
  struct Entry {
    uint64_t print = 0;
    Position position;
  };

  KeyIndex(Memory& memory, bool has_times) : memory_(memory), has_times_(has_times) {}

  bool is_built() const { return built_.load(std::memory_order_acquire); }
  // Adds the entries under these prints to `found`. False if it is not built, or there is no memory.
  [[nodiscard]] bool find(std::span<const uint64_t> prints, Buffer<Entry>& found) const;

  // Does nothing if it is built.
  Status build(Versions versions, std::span<const size_t> columns, KeyPrints& prints);
  // It must be built. Entries that are there already are left alone.
  Status add(std::span<const uint64_t> prints, const Positions& positions);
  void erase(const Entry& entry);
  // Gives its memory back, until it is next built.
  void drop();
  // Does that if it has many more entries than `rows`.
  void drop_if_bloated(uint64_t rows);

 private:
  // A part of the table that grows on its own, so that growing takes little time and memory.
  class Shard {
   public:
    explicit Shard(Memory& memory) : words_(memory) {}

    bool find(uint64_t print, Buffer<Entry>& found) const;
    // Gives how many entries it has gained, or nothing if there is no memory.
    std::optional<size_t> add(const Entry& entry, bool has_times);
    bool erase(const Entry& entry);
    void prefetch(uint64_t print) const;

   private:
    size_t home_of(uint64_t print) const { return static_cast<size_t>((print & UINT32_MAX) * slots_ >> 32); }
    size_t after(size_t slot) const { return slot + 1 == slots_ ? 0 : slot + 1; }
    uint32_t tag_at(size_t slot) const { return words_[slot * stride_]; }
    Position position_at(size_t slot) const;
    size_t slot_for(const Entry& entry) const;
    void put(size_t slot, const Entry& entry);
    bool grow(size_t stride);

    // A slot is the low half of a print, or 0; the low half of the id; the time, if there are times; and the
    // high half of the id, once one has needed it.
    Buffer<uint32_t> words_;
    size_t stride_ = 0;
    size_t slots_ = 0;
    size_t entries_ = 0;
  };

  Shard& shard_of(uint64_t print) { return shards_[static_cast<size_t>(print >> 32)]; }
  const Shard& shard_of(uint64_t print) const { return shards_[static_cast<size_t>(print >> 32)]; }
  Status add_versions(Versions versions, std::span<const size_t> columns, KeyPrints& prints);

  Memory& memory_;
  bool has_times_;
  mutable std::mutex mutex_;
  std::atomic<bool> built_ = false;
  std::vector<Shard> shards_;
  uint64_t entries_ = 0;
};

}  // namespace freshet
