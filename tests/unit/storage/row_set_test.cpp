#include "storage/row_set.h"

#include <doctest/doctest.h>

#include <map>
#include <random>

#include "host/memory_file_system.h"

namespace freshet {
namespace {

// Counts allocations, and can refuse one.
struct RationedAllocator final : Allocator {
  void* allocate(size_t bytes) override {
    return ++count == refused ? nullptr : default_allocator().allocate(bytes);
  }
  void release(void* block, size_t bytes) override { default_allocator().release(block, bytes); }

  uint64_t count = 0;
  uint64_t refused = 0;
};

struct ModelRow {
  std::optional<int64_t> number;
  std::string text;

  bool operator==(const ModelRow& other) const = default;
};
using RowModel = std::map<Position, ModelRow>;

// A set of (timestamp, number, text) rows, with a map that says what it should hold.
struct EditedRows {
  explicit EditedRows(bool has_files, size_t limit = Memory::kUnlimited)
      : files(has_files ? memory_file_system() : nullptr),
        memory(allocator, limit),
        store(memory, files.get()) {}

  Chunk chunk_of(const RowModel& source) {
    Chunk chunk(scratch, rows.shape().types);
    bool ok = true;
    for (const auto& [position, row] : source) {
      ok = ok && chunk[0].push(position.time) &&
           (row.number ? chunk[1].push(*row.number) : chunk[1].push_nulls(1)) &&
           chunk[2].push(std::string_view(row.text)) && chunk[3].push(position.id);
    }
    REQUIRE(ok);
    chunk.set_rows(source.size());
    return chunk;
  }

  bool edit(const RowModel& removed, const RowModel& stored) {
    if (!rows.apply({chunk_of(removed).batch(), chunk_of(stored).batch()})) return false;
    for (const auto& [position, row] : removed) model.erase(position);
    for (const auto& [position, row] : stored) model[position] = row;
    return true;
  }

  void fill(int64_t count) {
    RowModel stored;
    for (int64_t i = 1; i <= count; ++i) stored[{i * 2, i}] = {i, "first"};
    REQUIRE(edit({}, stored));
  }

  static bool holds(const RowSet& version, const RowModel& expected) {
    auto next = expected.begin();
    SegmentReader reader;
    for (const Ref<Segment>& segment : version.segments()) {
      const Batch batch = reader.read(*segment).value();
      const Positions positions = version.shape().positions(batch);
      if (batch.rows > kBatchRows || positions[0] != segment->first() ||
          positions[batch.rows - 1] != segment->last())
        return false;
      for (size_t i = 0; i < batch.rows; ++i, ++next) {
        const Vector& numbers = batch.columns[1];
        if (next == expected.end() || next->first != positions[i] ||
            next->second.text != batch.columns[2].text(i) ||
            next->second.number !=
                (numbers.is_null(i) ? std::nullopt : std::optional(numbers.values<int64_t>()[i])))
          return false;
      }
    }
    return next == expected.end() && version.rows() == expected.size();
  }

  RationedAllocator allocator;
  std::unique_ptr<FileSystem> files;
  Memory scratch;
  Memory memory;
  ColumnStore store;
  RowSet rows{store, RowShape::of({TypeId::kTimestamp, TypeId::kInt64, TypeId::kText}, 0)};
  RowModel model;
};

// Some neighbouring or scattered positions, of which every other one was there at first.
RowModel random_rows(std::mt19937& random, int64_t last_time) {
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % static_cast<uint32_t>(end)); };
  const int64_t count = std::array{0, 1, 1, 3, 40, 40, 700, 9000}[random() % 8];
  const int64_t stride = std::array{1, 2, 2, 997}[random() % (count < 100 ? 4 : 3)];
  int64_t time = below(3) == 0 ? last_time - (count / 2 * stride) : below(last_time);
  RowModel rows;
  for (int64_t i = 0; i < count; ++i, time += stride) {
    rows[{time, (time / 2) + (time % 2 * 1'000'000)}] = {
        below(9) == 0 ? std::nullopt : std::optional(below(3)),
        std::string(static_cast<size_t>(below(3) * 9), 'x')};
  }
  return rows;
}

TEST_CASE("edits match a map, leave snapshots alone, and change nothing when they fail") {
  for (const bool has_files : {false, true}) {
    EditedRows set(has_files, has_files ? 6 << 20 : Memory::kUnlimited);
    set.fill(18'000);
    std::mt19937 random(has_files ? 1 : 2);
    std::optional<std::pair<RowSet, RowModel>> snapshot;
    size_t failures = 0;
    for (int step = 0; step < 240; ++step) {
      CAPTURE(step);
      if (step % 40 == 20) snapshot.emplace(set.rows, set.model);
      const int64_t last_time = std::max<int64_t>(set.rows.newest_time(), 1);
      const RowModel stored = random_rows(random, last_time);
      const RowModel removed = random() % 3 == 0 ? stored : random_rows(random, last_time);
      set.allocator.refused = random() % 2 == 0 ? set.allocator.count + 1 + (random() % 8) : 0;
      failures += set.edit(removed, stored) ? 0 : 1;
      set.allocator.refused = 0;
      if (step % 8 == 7) REQUIRE(EditedRows::holds(set.rows, set.model));
      if (step % 40 != 29) continue;
      REQUIRE(EditedRows::holds(snapshot->first, snapshot->second));
      snapshot.reset();
    }
    CHECK(failures > 10);
  }
}

TEST_CASE("seeking a position agrees with counting, however the ids are spread") {
  const std::array<int64_t, 9> times{1, 1, 1, 1, 2, 2, 3, 3, 3};
  for (const auto& ids : {std::array<int64_t, 9>{1, 2, 3, 4, 5, 6, 7, 8, 9},
                          {1, 2, 3, 30, 31, 32, 33, 34, 39},
                          {5, 6, 20, 35, 1, 38, 2, 3, 36}}) {
    const Positions rows{times.data(), ids.data(), ids.size()};
    for (int64_t i = 0; i < 200; ++i) {
      const Position sought{i / 40, i % 40};
      size_t before = 0;
      while (before < rows.rows && rows[before] < sought) ++before;
      for (size_t from = 0; from <= before; ++from) REQUIRE(rows.seek(sought, from) == before);
    }
  }
}

TEST_CASE("small edits of rows that nothing else holds allocate nothing") {
  EditedRows set(false);
  set.fill(20'000);
  const uint64_t before = set.allocator.count;
  REQUIRE(set.edit({}, {{{200, 100}, {7, "first"}}, {{39'000, 19'500}, {8, "first"}}}));
  REQUIRE(set.edit({{{400, 200}, {}}, {{401, 9}, {}}}, {}));
  REQUIRE(set.edit({}, {{{201, 30'000}, {9, ""}}}));
  REQUIRE(set.edit({}, {{{40'000, 20'000}, {1, "first"}}, {{40'001, 30'001}, {2, ""}}}));
  CHECK(set.allocator.count == before);
  CHECK(EditedRows::holds(set.rows, set.model));
}

TEST_CASE("overwritten text does not pile up") {
  EditedRows set(false);
  set.fill(100);
  for (int i = 0; i < 2000; ++i)
    REQUIRE(set.edit({}, {{{2, 1}, {i, std::string(1000, static_cast<char>('a' + (i % 26)))}}}));
  CHECK(set.memory.used() < 64'000);
  CHECK(EditedRows::holds(set.rows, set.model));
}

TEST_CASE("a column on disk is copied once, and its key filter is dropped") {
  EditedRows set(true);
  set.fill(9000);
  REQUIRE(set.rows.flush(INT64_MAX).has_value());
  REQUIRE(set.edit({}, {{{2, 1}, {5, "first"}}}));
  const Segment& segment = *set.rows.segments()[0];
  const std::array<size_t, 1> key{1};
  REQUIRE(segment.key_filter(set.store, key).has_value());
  const uint64_t before = set.allocator.count;
  REQUIRE(set.edit({}, {{{4, 2}, {6, "first"}}}));
  CHECK(set.allocator.count == before);
  CHECK(!segment.has_key_filter(set.store, key));
  REQUIRE(set.rows.flush(INT64_MAX).has_value());
  CHECK(segment.column(1)->resident_bytes() == 0);
  CHECK(EditedRows::holds(set.rows, set.model));
}

TEST_CASE("rows stored alike share the original's columns, but for its tail and what may differ") {
  EditedRows original(false);
  original.fill(3 * kBatchRows);
  const std::array<std::optional<size_t>, 4> repeated{0, 1, std::nullopt, 3};
  // It starts in the middle of a segment.
  const RowModel later(std::next(original.model.begin(), 5000), original.model.end());
  for (const int64_t first_time : {INT64_MIN, INT64_MAX}) {
    RowSet alike = original.rows.emptied();
    Chunk rows = original.chunk_of(later);
    for (size_t first = 0; first < rows.rows(); first += 3000) {
      const Batch some = rows.batch(first, std::min<size_t>(3000, rows.rows() - first));
      REQUIRE(alike.store_alike(some, {original.rows, repeated, first_time}).has_value());
    }
    CHECK(EditedRows::holds(alike, later));
    REQUIRE(alike.segments().size() == 3);
    for (size_t i = 0; i < 3; ++i) {
      for (size_t column = 0; column < repeated.size(); ++column) {
        CHECK((alike.segments()[i]->column(column) == original.rows.segments()[i]->column(column)) ==
              (i == 1 && column != 2 && first_time == INT64_MIN));
      }
    }
  }
}

}  // namespace
}  // namespace freshet
