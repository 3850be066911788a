#include "base/memory.h"

#include <cstdlib>

namespace freshet {
namespace {

class MallocAllocator final : public Allocator {
 public:
  void* allocate(size_t bytes) override { return std::malloc(bytes); }
  void release(void* block, size_t /*bytes*/) override { std::free(block); }
};

}  // namespace

Allocator& default_allocator() {
  static MallocAllocator allocator;
  return allocator;
}

void* Memory::allocate(size_t bytes) {
  if (bytes > limit_) return nullptr;
  const size_t before = used_.fetch_add(bytes, std::memory_order_relaxed);
  void* block = before <= limit_ - bytes ? source_.allocate(bytes) : nullptr;
  if (block == nullptr) used_.fetch_sub(bytes, std::memory_order_relaxed);
  return block;
}

void Memory::release(void* block, size_t bytes) {
  if (block == nullptr) return;
  source_.release(block, bytes);
  used_.fetch_sub(bytes, std::memory_order_relaxed);
}

}  // namespace freshet
