// Partitions, peers and frames of rows that are sorted for a window.
#pragma once

#include "plan/window.h"

namespace freshet {

// Where a row's partition and its peers are.
struct Neighbours {
  FrameRange partition;
  FrameRange peers;
  uint32_t group;  // of peers, counted over all partitions
};

// The columns hold the partition's keys, then the order's, already sorted.
[[nodiscard]] bool find_neighbours(std::span<const SortColumn> columns, size_t partition_keys, size_t rows,
                                   Buffer<Neighbours>& neighbours);

// `key` is the last of the sorted columns; only a RANGE with an offset reads it.
[[nodiscard]] bool find_frames(const Window& window, const Vector& key,
                               std::span<const Neighbours> neighbours, Buffer<FrameRange>& frames);

}  // namespace freshet
