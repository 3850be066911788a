#pragma once

#include "storage/segment.h"

namespace freshet {

// Where the rows of each key lie, in the newest segments that more than one commit has searched. While rows
// keep coming late, every repair looks for a few keys in much the same segments.
//
// A segment is known by its ends and its size, so forget() must be called whenever a row is removed or
// changed. It is only a cache: for want of memory it does without.
class SegmentIndexes {
 public:
  explicit SegmentIndexes(Memory& memory) : indexes_(memory) {}

  // Gives, in order, rows of the segment from `first` up to `end`, counted from `first`. Among them are all
  // whose keys in these columns have one of the prints. False if the caller must look at every row.
  bool find(ColumnStore& store, const Segment& segment, std::span<const size_t> key_columns,
            std::span<const uint64_t> prints, size_t first, size_t end, Buffer<uint32_t>& rows);

  void forget() { indexes_.release(); }
  // Once a commit. It forgets all when many have passed without a search.
  void age() {
    if (++commit_ - last_search_ == kMostIdleCommits) forget();
  }

 private:
  static constexpr uint64_t kMostIdleCommits = 256;

  struct Index {
    Position first;
    Position last;
    size_t rows;
    uint64_t first_search;
    // Where each bucket of prints ends among the row numbers, and then those. Empty at first.
    Buffer<uint16_t> entries;
  };

  Index* index_of(const Segment& segment, size_t most_indexes);

  // In order.
  Buffer<Index> indexes_;
  uint64_t commit_ = 0;
  uint64_t last_search_ = 0;
};

}  // namespace freshet
