// The paths that only large batches take, beside the standard library's plain way.
#include <doctest/doctest.h>

#include <map>
#include <numeric>
#include <random>

#include "column/dictionary.h"
#include "column/key_table.h"
#include "column/sort.h"

namespace freshet {
namespace {

TEST_CASE("flags select their rows at any length and density") {
  Memory memory;
  Buffer<uint32_t> selection(memory);
  std::mt19937 random(1);
  for (uint32_t rows = 0; rows < 300; ++rows) {
    const uint32_t one_in = 1 + (rows % 7 * rows % 50);
    std::vector<uint8_t> flags;
    std::vector<uint32_t> expected;
    for (uint32_t row = 0; row < rows; ++row) {
      if (flags.emplace_back(random() % one_in == 0 ? 1 : 0) != 0) expected.push_back(row);
    }
    REQUIRE(select_flagged(flags, selection));
    CHECK(std::ranges::equal(selection, expected));
  }
}

TEST_CASE("rows sort alike however many of them are late") {
  Memory memory;
  const Type type = TypeId::kInt64;
  std::mt19937 random(1);
  for (const uint32_t late_percent : {0, 5, 45, 60, 100}) {
    for (const bool descending : {false, true}) {
      std::vector<int64_t> times;
      for (int64_t i = -1000; i < 1000; ++i)
        times.push_back((descending ? -1 : 1) *
                        ((i / 2) - (random() % 100 < late_percent ? int64_t{1} << (random() % 9) : 0)));
      std::vector<uint32_t> expected(times.size());
      std::iota(expected.begin(), expected.end(), 0);
      std::ranges::sort(expected, {},
                        [&](uint32_t row) { return std::pair(descending ? -times[row] : times[row], row); });
      const SortColumn column{{&type, times.data()}, {.descending = descending}};
      Buffer<uint32_t> order(memory);
      REQUIRE(sort_rows({&column, 1}, times.size(), false, order));
      CHECK(std::ranges::equal(order, expected));
    }
  }
}

TEST_CASE("keys with a bucket are numbered by first sight, in runs, among strays and with NULLs") {
  Memory memory;
  const std::array<Type, 2> types{TypeId::kTimestamp, TypeId::kInt64};
  KeyTable table(memory, types);
  std::map<std::pair<int64_t, int64_t>, size_t> seen;
  std::mt19937 random(1);
  for (int64_t batch = 0; batch < 24; ++batch) {
    std::vector<int64_t> buckets;
    std::vector<uint8_t> nulls;
    std::vector<int64_t> keys;
    for (int64_t row = batch * 1500; row < (batch + 1) * 1500; ++row) {
      const int64_t stray = batch % 4 == 1 && random() % 200 == 0 ? 1 : 0;
      buckets.push_back(((row / (batch % 6 == 5 ? 100 : 1100)) - stray) * 60'000'000);
      nulls.push_back(batch % 4 == 3 && random() % 900 == 0 ? 1 : 0);
      keys.push_back(static_cast<int64_t>(random() % (20 + batch)));
    }
    const std::array<Vector, 2> columns{
        {{types.data(), buckets.data(), nulls.data()}, {&types[1], keys.data()}}};
    std::vector<uint32_t> expected;
    for (size_t row = 0; row < keys.size(); ++row) {
      const std::pair key(nulls[row] != 0 ? -1 : buckets[row], keys[row]);
      expected.push_back(static_cast<uint32_t>(seen.try_emplace(key, seen.size()).first->second));
    }
    CHECK(std::ranges::equal(table.intern(columns, keys.size()).value(), expected));
  }
}

TEST_CASE("a large dictionary takes texts together as it does one by one") {
  constexpr uint32_t kTexts = 20'000;
  Memory memory;
  Dictionary dictionary(memory);
  std::vector<std::string> names;
  std::vector<uint8_t> nulls;
  std::vector<uint32_t> expected;
  for (uint32_t row = 0; row < 2 * kTexts; ++row) {
    names.push_back(std::to_string(row % kTexts));
    nulls.push_back(row > kTexts && row % 9 == 0 ? 1 : 0);
    expected.push_back(nulls.back() != 0 ? Dictionary::kNullCode : 1 + (row % kTexts));
  }
  std::vector<uint32_t> codes(names.size());
  REQUIRE(dictionary.intern_all(std::vector<std::string_view>(names.begin(), names.end()), nulls.data(),
                                codes.data()));
  CHECK(codes == expected);
}

}  // namespace
}  // namespace freshet
