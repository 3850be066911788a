#pragma once

#include <array>
#include <cstddef>

#include "base/arena.h"

namespace freshet {

// The home of per-key state: small blocks from arena pages, with a free list for each size.
// Destroying or clearing the pool frees every block, so states need no destructors. Not thread-safe.
class Pool {
 public:
  explicit Pool(Memory& memory) : memory_(memory), arena_(memory) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { clear(); }

  Memory& memory() const { return memory_; }

  // Whether every block has been released.
  bool is_empty() const { return small_blocks_ == 0 && large_ == nullptr; }

  // Aligned to 8; null if there is no memory.
  [[nodiscard]] void* allocate(size_t bytes);
  // `bytes` is what was asked for. Ignores a null block.
  void release(void* block, size_t bytes);
  void clear();

 private:
  struct FreeBlock {
    FreeBlock* next;
  };
  struct alignas(8) LargeBlock {
    LargeBlock* previous;
    LargeBlock* next;
    size_t bytes;
  };
  // Multiples of 8 up to 128, then two sizes per doubling up to 8 KiB.
  static constexpr size_t kSizeClasses = 16 + 12;

  void* allocate_large(size_t bytes);
  void release_large(LargeBlock* block);

  Memory& memory_;
  Arena arena_;
  std::array<FreeBlock*, kSizeClasses> free_{};
  size_t small_blocks_ = 0;
  LargeBlock* large_ = nullptr;
};

}  // namespace freshet
