#include "base/pool.h"

#include <bit>
#include <new>

#include "base/simd.h"

namespace freshet {
namespace {

constexpr size_t kLargestSmallBlock = 8192;

struct SizeClass {
  size_t index;
  size_t bytes;
};

SizeClass size_class(size_t bytes) {
  if (bytes <= 128) {
    const size_t index = bytes == 0 ? 0 : (bytes - 1) / 8;
    return {index, (index + 1) * 8};
  }
  const size_t power = std::bit_ceil(bytes);
  const size_t index = 16 + (2 * static_cast<size_t>(std::countr_zero(power) - 8));
  const size_t between = power / 4 * 3;
  return bytes <= between ? SizeClass{index, between} : SizeClass{index + 1, power};
}

}  // namespace

void* Pool::allocate(size_t bytes) {
  if (bytes > kLargestSmallBlock) return allocate_large(bytes);
  const SizeClass size = size_class(bytes);
  FreeBlock*& first = free_[size.index];
  void* block = first;
  if (first != nullptr) {
    first = first->next;
    prefetch(first);
  } else {
    block = arena_.allocate(size.bytes);
  }
  small_blocks_ += flag(block != nullptr);
  return block;
}

void Pool::release(void* block, size_t bytes) {
  if (block == nullptr) return;
  if (bytes > kLargestSmallBlock) {
    release_large(static_cast<LargeBlock*>(block) - 1);
    return;
  }
  FreeBlock*& first = free_[size_class(bytes).index];
  first = new (block) FreeBlock{first};
  --small_blocks_;
}

void Pool::clear() {
  while (large_ != nullptr) release_large(large_);
  free_ = {};
  small_blocks_ = 0;
  arena_.clear();
}

void* Pool::allocate_large(size_t bytes) {
  if (bytes > Memory::kUnlimited / 2) return nullptr;
  void* storage = memory_.allocate(sizeof(LargeBlock) + bytes);
  if (storage == nullptr) return nullptr;
  auto* block = new (storage) LargeBlock{nullptr, large_, sizeof(LargeBlock) + bytes};
  if (large_ != nullptr) large_->previous = block;
  large_ = block;
  return block + 1;
}

void Pool::release_large(LargeBlock* block) {
  if (block == large_) {
    large_ = block->next;
  } else {
    block->previous->next = block->next;
  }
  if (block->next != nullptr) block->next->previous = block->previous;
  memory_.release(block, block->bytes);
}

}  // namespace freshet
