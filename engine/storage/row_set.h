#pragma once

#include "storage/segment.h"

namespace freshet {

using SegmentList = Buffer<Ref<Segment>>;

// One version of a table's rows, sorted by position in segments that do not overlap.
//
// A copy costs two reference counts and is a snapshot: changing either leaves the other as it was, by copying
// just the segments touched. A version that nobody else holds appends in place. Copies may be read and
// dropped on any thread, but a version must not be copied while it is being changed.
class RowSet {
 public:
  RowSet() = default;
  RowSet(Memory& memory, RowShape shape)
      : memory_(&memory), shape_(std::make_shared<const RowShape>(std::move(shape))) {}

  Memory& memory() const { return *memory_; }
  const RowShape& shape() const { return *shape_; }
  uint64_t rows() const { return rows_; }
  // The memory that its columns take.
  uint64_t bytes() const;

  std::span<const Ref<Segment>> segments() const {
    return segments_ ? std::span<const Ref<Segment>>(*segments_) : std::span<const Ref<Segment>>();
  }

  // How many segments lie wholly before `position`.
  size_t segments_before(Position position) const;

  // No rows, in the same shape.
  RowSet emptied() const;

  // Removes the rows at `removed`, and stores `stored` in place of any rows at their positions. Both are in
  // order. It costs in proportion to the segments touched, and changes nothing if it fails.
  Status edit(const Positions& removed, const Batch& stored);
  Status apply(const Change& change) { return edit(shape_->positions(change.removed), change.added); }

  // Makes sure that the newest full segments have a key filter, so that no later search has to make them all.
  Status index_keys(std::span<const size_t> columns) const;

 private:
  bool own_list();
  bool append(SegmentList& list, const Batch& rows, size_t first) const;
  Ref<Segment> new_segment(size_t capacity) const;
  Status rewrite(const Positions& removed, const Batch& stored);

  Memory* memory_ = nullptr;
  std::shared_ptr<const RowShape> shape_;
  Ref<SegmentList> segments_;
  uint64_t rows_ = 0;
};

}  // namespace freshet
