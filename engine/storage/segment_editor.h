#pragma once

#include "base/short_list.h"
#include "storage/row_set.h"
#include "storage/splice.h"

namespace freshet {

// Works removals and stored rows into a list of segments that nobody else holds. It first does all that can
// fail, which changes no row, and then the rest. A segment is changed where it lies if nothing else holds it
// or the columns concerned; otherwise new segments take its place.
class SegmentEditor {
 public:
  // Stored rows that come after every segment go into the last one.
  SegmentEditor(ColumnStore& store, const RowShape& shape, SegmentList& list, const Positions& removed,
                const Batch& stored);
  SegmentEditor(const SegmentEditor&) = delete;
  SegmentEditor& operator=(const SegmentEditor&) = delete;
  ~SegmentEditor();

  // Leaves room in the list for `spare` segments more.
  Status prepare(size_t spare);
  // Gives how many more rows there now are.
  int64_t apply();

 private:
  // What becomes of one segment.
  struct Step {
    size_t segment;
    size_t inserted;
    size_t removed;
    bool in_place;
    // Of `splices_` if it is in place, and else of `pieces_`.
    size_t first;
    size_t count;
  };

  Position next_position() const;
  Status prepare_segment(size_t index);
  Status plan(Step& step);
  bool add_splice(const Step& step, Splice splice);
  Result<bool> claim_columns(const Step& step);
  bool keeps_its_size(const Step& step);
  void release_columns(const Step& step);
  Status replace_values(const Step& step);
  Status splice_copy(const Step& step);
  Status rebuild(const Step& step);
  bool merge_piece(const Batch& old, Selection sources, size_t first_stored, Selection targets);
  bool add_piece(std::vector<Ref<Column>> columns);
  void splice_in_place(const Step& step);
  void put_pieces_in();

  Splices splices_of(const Step& step) { return splices_.items().subspan(step.first, step.count); }
  Vector source(size_t column) const { return stored_.rows == 0 ? Vector{} : stored_.columns[column]; }

  ColumnStore& store_;
  const RowShape& shape_;
  SegmentList& list_;
  Positions removed_;
  Batch stored_;
  Positions stored_positions_;
  size_t next_removed_ = 0;
  size_t next_stored_ = 0;

  ShortList<Step, 4> steps_;
  ShortList<Splice, 16> splices_;
  SegmentList pieces_;
  bool applied_ = false;
};

// How many of the segments lie wholly before `position`.
size_t count_segments_before(std::span<const Ref<Segment>> segments, Position position);

}  // namespace freshet
