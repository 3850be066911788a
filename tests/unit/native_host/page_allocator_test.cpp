#include "page_allocator.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

namespace freshet {
namespace {

constexpr size_t kChunk = PageAllocator::kChunkBytes;
constexpr size_t kSpare = PageAllocator::kSpareChunks * kChunk;

// Allocates and releases at random, with a tag on each page. Returns how many pages lost their tag.
size_t churn(Allocator& allocator, uint32_t seed) {
  struct Block {
    uint32_t* words = nullptr;
    size_t bytes = 0;
    uint32_t tag = 0;
  };
  constexpr size_t kPageWords = PageAllocator::kSmallestBlock / sizeof(uint32_t);
  size_t damaged = 0;
  const auto release = [&](const Block& block) {
    for (size_t i = 0; i < block.bytes / sizeof(uint32_t); i += kPageWords) {
      if (block.words[i] != block.tag) ++damaged;
    }
    if (block.words != nullptr) allocator.release(block.words, block.bytes);
  };
  std::mt19937 random(seed);
  std::vector<Block> blocks(100);
  for (int step = 0; step < 5000; ++step) {
    Block& block = blocks[random() % blocks.size()];
    release(block);
    block.bytes = size_t{1024} << (random() % 12);
    block.words = static_cast<uint32_t*>(allocator.allocate(block.bytes));
    block.tag = static_cast<uint32_t>(random());
    for (size_t i = 0; i < block.bytes / sizeof(uint32_t); i += kPageWords) block.words[i] = block.tag;
  }
  for (const Block& block : blocks) release(block);
  return damaged;
}

TEST_CASE("blocks fill their chunks, and empty chunks go back beyond the spare ones") {
  constexpr size_t kBytes = size_t{64} << 10;
  PageAllocator allocator;
  std::vector<void*> blocks(10 * kChunk / kBytes);
  for (void*& block : blocks) block = allocator.allocate(kBytes);
  CHECK(allocator.mapped_bytes() == 10 * kChunk);
  for (void* block : blocks) allocator.release(block, kBytes);
  CHECK(allocator.mapped_bytes() == kSpare);
}

TEST_CASE("small freed blocks merge into large ones") {
  PageAllocator allocator;
  std::vector<void*> blocks(kChunk / PageAllocator::kSmallestBlock);
  for (void*& block : blocks) block = allocator.allocate(PageAllocator::kSmallestBlock);
  allocator.release(blocks.back(), PageAllocator::kSmallestBlock);
  for (size_t i = 0; i < blocks.size() / 2; ++i) allocator.release(blocks[i], PageAllocator::kSmallestBlock);
  CHECK(allocator.allocate(kChunk / 2) == blocks.front());
  CHECK(allocator.mapped_bytes() == kChunk);
}

TEST_CASE("other sizes take no chunk") {
  PageAllocator allocator;
  for (const size_t bytes : {size_t{1}, size_t{2048}, size_t{5000}, kChunk}) {
    void* block = allocator.allocate(bytes);
    REQUIRE(block != nullptr);
    std::memset(block, 1, bytes);
    CHECK(allocator.mapped_bytes() == 0);
    allocator.release(block, bytes);
  }
}

TEST_CASE("blocks never overlap, whatever threads do") {
  PageAllocator allocator;
  std::array<size_t, 3> damaged{};
  std::vector<std::thread> threads;
  threads.reserve(damaged.size());
  for (uint32_t i = 0; i < damaged.size(); ++i) {
    threads.emplace_back([&, i] { damaged[i] = churn(allocator, i); });
  }
  for (std::thread& thread : threads) thread.join();
  for (const size_t pages : damaged) CHECK(pages == 0);
  CHECK(allocator.mapped_bytes() == kSpare);
}

}  // namespace
}  // namespace freshet
