#pragma once

#include <array>
#include <bit>
#include <mutex>
#include <string_view>

#include "base/arena.h"
#include "base/hash.h"

namespace freshet {

// The texts of a SYMBOL column. Code 0 stands under every NULL and under nothing else.
// Entries never move, so any thread may call text() with a code from its snapshot while the writer adds more.
class Dictionary {
 public:
  static constexpr uint32_t kNullCode = 0;

  explicit Dictionary(Memory& memory) : memory_(memory), bytes_(memory), index_(memory) {}
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary();

  std::string_view text(uint32_t code) const {
    return code == kNullCode ? std::string_view() : entry(code).text();
  }

  // One more than the greatest code.
  uint32_t size() const { return size_.load(std::memory_order_relaxed); }

  // The text's code, or kNullCode if it has none.
  uint32_t find(std::string_view text) const;

  // The rest is for the writer alone.
  // The text's code, new if need be; kNullCode if there is no memory.
  [[nodiscard]] uint32_t intern(std::string_view text);
  // The same for many texts, of which those with a flag in `nulls`, if that is given, get kNullCode. False if
  // there is no memory.
  [[nodiscard]] bool intern_all(std::span<const std::string_view> texts, const uint8_t* nulls,
                                uint32_t* codes);
  // Forgets the codes from `size` on, which a rejected statement added.
  void truncate(uint32_t size);
  // The size as of the last commit.
  uint32_t committed_size() const { return committed_size_; }
  void commit() { committed_size_ = size(); }

 private:
  // Two words that hold a short text, as most symbols are, or else point to a long one. The last byte is the
  // size of the former, and has its top bit set for the latter.
  struct Entry {
    static constexpr size_t kLongestHeld = 15;
    static constexpr uint64_t kPoints = uint64_t{1} << 63;

    // It borrows a long text.
    static Entry of(std::string_view text);

    bool points() const { return (tail & kPoints) != 0; }
    std::string_view text() const {
      if (!points()) return {reinterpret_cast<const char*>(this), static_cast<size_t>(tail >> 56)};
      return {std::bit_cast<const char*>(static_cast<uintptr_t>(head)), static_cast<size_t>(tail ^ kPoints)};
    }
    uint64_t hash() const;
    bool operator==(const Entry& other) const;

    uint64_t head;
    uint64_t tail;
  };

  // Block b holds the 2^b codes from 2^b on.
  Entry& entry(uint32_t code) const {
    const auto block = static_cast<uint32_t>(std::bit_width(code)) - 1;
    return blocks_[block][code - (uint32_t{1} << block)];
  }

  uint32_t find(const Entry& sought, uint64_t hash) const;
  uint32_t intern(const Entry& sought, uint64_t hash);
  void load_ahead(std::span<const uint64_t> hashes) const;
  uint32_t add(Entry added, uint64_t hash);

  Memory& memory_;
  Arena bytes_;
  // Held to change the index, and to read it from any thread but the writer.
  mutable std::mutex mutex_;
  HashIndex index_;
  std::array<Entry*, 27> blocks_{};
  std::atomic<uint32_t> size_ = 1;
  uint32_t committed_size_ = 1;
};

}  // namespace freshet
