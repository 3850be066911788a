#include <doctest/doctest.h>

#include <cstring>
#include <deque>
#include <random>
#include <set>

#include "base/hash.h"
#include "base/ref.h"
#include "base/ring.h"

namespace freshet {
namespace {

TEST_CASE("memory refuses to pass its own limit or its source's") {
  Memory database(default_allocator(), 100);
  Memory view(database, 80);
  void* first = view.allocate(60);
  REQUIRE(first != nullptr);
  CHECK(view.allocate(21) == nullptr);
  void* second = database.allocate(30);
  CHECK(view.allocate(20) == nullptr);
  CHECK(view.used() == 60);
  CHECK(database.used() == 90);
  view.release(first, 60);
  database.release(second, 30);
  CHECK(database.used() == 0);
}

TEST_CASE("a buffer that cannot grow keeps its elements") {
  Memory memory(default_allocator(), 120);
  {
    Buffer<int64_t> buffer(memory);
    for (int64_t i = 0; i < 8; ++i) REQUIRE(buffer.push(i));
    CHECK_FALSE(buffer.push(8));
    CHECK_FALSE(buffer.reserve(SIZE_MAX));
    CHECK(buffer.size() == 8);
    const Buffer<int64_t> moved = std::move(buffer);
    CHECK(moved.back() == 7);
  }
  CHECK(memory.used() == 0);
}

TEST_CASE("an arena's bytes stay put, and clearing keeps one page") {
  Memory memory;
  Arena arena(memory);
  char* first = arena.allocate(8);
  std::memcpy(first, "kept", 5);
  for (int i = 0; i < 1000; ++i) std::memset(arena.allocate(400), 'x', 400);
  CHECK(std::string_view(first) == "kept");
  arena.clear();
  CHECK(memory.used() == 65536);
  CHECK(arena.allocate(SIZE_MAX) == nullptr);
}

TEST_CASE("a pool reuses small blocks and returns large ones") {
  Memory memory;
  {
    Pool pool(memory);
    for (const size_t bytes : {1U, 8U, 128U, 129U, 193U, 8192U}) {
      void* block = pool.allocate(bytes);
      std::memset(block, 1, bytes);
      pool.release(block, bytes);
      CHECK(pool.allocate(bytes) == block);
    }
    const size_t before = memory.used();
    pool.release(pool.allocate(100000), 100000);
    CHECK(memory.used() == before);
    CHECK(pool.allocate(100000) != nullptr);
  }
  CHECK(memory.used() == 0);
}

TEST_CASE("a pool is empty once each block has been released") {
  Memory memory(default_allocator(), 50'000);
  Pool pool(memory);
  for (const size_t bytes : {8U, 20'000U, 8U}) {
    void* first = pool.allocate(bytes);
    void* second = pool.allocate(bytes);
    pool.release(first, bytes);
    CHECK(!pool.is_empty());
    pool.release(second, bytes);
    CHECK(pool.is_empty());
  }
  std::vector<void*> blocks;
  while (void* block = pool.allocate(1000)) blocks.push_back(block);
  for (void* block : blocks) pool.release(block, 1000);
  CHECK(pool.is_empty());
}

TEST_CASE("a ring behaves as a deque") {
  Memory memory;
  Pool pool(memory);
  Ring<int> ring;
  std::deque<int> model;
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    const auto choice = random() % 5;
    if (choice > 1 || model.empty()) {
      REQUIRE(ring.push(i, pool));
      model.push_back(i);
    } else if (choice == 0) {
      ring.pop_front();
      model.pop_front();
    } else {
      ring.pop_back();
      model.pop_back();
    }
  }
  REQUIRE(ring.size() == model.size());
  for (uint32_t i = 0; i < ring.size(); ++i) CHECK(ring[i] == model[i]);
  ring.release(pool);
  CHECK(ring.empty());
}

TEST_CASE("the last reference frees the object") {
  Memory memory;
  auto first = Ref<int>::make(memory, 7);
  CHECK(first.unique());
  Ref<int> second = first;
  CHECK_FALSE(first.unique());
  first = {};
  CHECK(*second == 7);
  second = {};
  CHECK(memory.used() == 0);
  Memory none(default_allocator(), 0);
  CHECK_FALSE(Ref<int>::make(none, 7));
}

TEST_CASE("a hash index finds ids through collisions and erasures") {
  Memory memory;
  HashIndex index(memory);
  std::set<uint32_t> model;
  std::mt19937 random(2);
  for (int i = 0; i < 3000; ++i) {
    const auto id = static_cast<uint32_t>(random() % 200);
    const uint64_t hash = hash_word(0, id % 23);
    const uint32_t found = index.find(hash, [&](uint32_t other) { return other == id; });
    if (model.insert(id).second) {
      REQUIRE(found == HashIndex::kAbsent);
      REQUIRE(index.insert(hash, id));
    } else {
      REQUIRE(found == id);
      index.erase(hash, id);
      model.erase(id);
    }
  }
}

}  // namespace
}  // namespace freshet
