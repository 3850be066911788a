#include "exec/segment_indexes.h"

#include "base/simd.h"
#include "column/key_table.h"

namespace freshet {
namespace {

constexpr size_t kPrintBuckets = 2048;
// For more keys than this, a look at every row is as quick.
constexpr size_t kMostSoughtKeys = kPrintBuckets / 8;
constexpr size_t kMostIndexes = 64;
// Together they take under a thousandth of a memory limit.
constexpr size_t kLimitBytesPerIndex = size_t{32} << 20;

static_assert(kBatchRows <= UINT16_MAX);

bool sort_by_bucket(const Segment& segment, std::span<const size_t> key_columns, Buffer<uint16_t>& entries) {
  SegmentReader reader;
  const Result<Batch> keys = reader.read(segment, key_columns, 0, segment.rows());
  Buffer<uint64_t> prints(entries.memory());
  if (!keys || !prints.resize(keys->rows) || !entries.resize(kPrintBuckets + keys->rows, 0)) return false;
  fingerprint_keys(keys->columns, keys->rows, prints.data());
  uint16_t* places = entries.data();
  for (const uint64_t print : prints) ++places[print % kPrintBuckets];
  for (size_t bucket = 0, start = 0; bucket < kPrintBuckets; ++bucket)
    start += std::exchange(places[bucket], static_cast<uint16_t>(start));
  uint16_t row = 0;
  for (const uint64_t print : prints) places[kPrintBuckets + places[print % kPrintBuckets]++] = row++;
  return true;
}

}  // namespace

// Null during the first commit that asks.
SegmentIndexes::Index* SegmentIndexes::index_of(const Segment& segment, size_t most_indexes) {
  Index* index = std::ranges::lower_bound(indexes_, segment.first(), {}, &Index::first);
  if (index != indexes_.end() && index->first == segment.first()) {
    if (index->last == segment.last() && index->rows == segment.rows())
      return index->first_search != commit_ ? index : nullptr;
  } else if (indexes_.size() < most_indexes) {
    const ptrdiff_t place = index - indexes_.begin();
    if (!indexes_.push({{}, {}, 0, 0, Buffer<uint16_t>(indexes_.memory())})) return nullptr;
    index = indexes_.begin() + place;
    std::move_backward(index, indexes_.end() - 1, indexes_.end());
  } else if (index != indexes_.begin()) {
    index = std::move(indexes_.begin() + 1, index, indexes_.begin());
  } else {
    return nullptr;
  }
  *index = {segment.first(), segment.last(), segment.rows(), commit_, Buffer<uint16_t>(indexes_.memory())};
  return nullptr;
}

bool SegmentIndexes::find(ColumnStore& store, const Segment& segment, std::span<const size_t> key_columns,
                          std::span<const uint64_t> prints, size_t first, size_t end,
                          Buffer<uint32_t>& rows) {
  constexpr size_t kBits = 64;
  // A short search would not repay the index.
  if (prints.size() > kMostSoughtKeys || end - first < kPrintBuckets || segment.rows() > kBatchRows)
    return false;
  last_search_ = commit_;
  Index* index = index_of(segment, std::min(kMostIndexes, store.memory().limit() / kLimitBytesPerIndex));
  if (index == nullptr || (index->entries.empty() && !sort_by_bucket(segment, key_columns, index->entries)))
    return false;

  const uint16_t* ends = index->entries.data();
  // A bit for each row, and a bit for each word of those that is not empty.
  std::array<uint64_t, kBatchRows / kBits> found{};
  std::array<uint64_t, kBatchRows / kBits / kBits> filled{};
  for (const uint64_t print : prints) prefetch(&ends[kPrintBuckets + ends[print % kPrintBuckets] - 1]);
  for (const uint64_t print : prints) {
    const auto bucket = static_cast<size_t>(print % kPrintBuckets);
    for (size_t i = bucket == 0 ? 0 : ends[bucket - 1]; i < ends[bucket]; ++i) {
      const uint16_t row = ends[kPrintBuckets + i];
      const uint64_t is_within = flag(row >= first) & flag(row < end);
      found[row / kBits] |= is_within << (row % kBits);
      filled[row / kBits / kBits] |= is_within << (row / kBits % kBits);
    }
  }
  rows.clear();
  if (!rows.reserve(end - first)) return false;
  for (size_t part = 0; part < filled.size(); ++part) {
    for (uint64_t words = filled[part]; words != 0;) {
      const size_t word = (part * kBits) + static_cast<size_t>(std::countr_zero(words));
      uint64_t& bits = found[word];
      rows.push_reserved(
          static_cast<uint32_t>((word * kBits) + static_cast<size_t>(std::countr_zero(bits)) - first));
      bits &= bits - 1;
      words &= words - flag(bits == 0);
    }
  }
  return true;
}

}  // namespace freshet
