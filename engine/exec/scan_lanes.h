// Lent threads that work ahead of a pipeline's scan.
#pragma once

#include "exec/pipeline.h"

namespace freshet {

class GroupTable;
class Scanner;

// What make_scan() and make_group() give.

class ScanOperator : public Operator {
 public:
  // As the next drain() would find it.
  virtual Result<Scanner*> scanner() = 0;
};

class GroupOperator : public Operator {
 public:
  // In place of a push: takes over the groups that another table of its step has made of the next rows.
  virtual Status absorb(GroupTable& later, const InterruptFlag& interrupt) = 0;
};

// A lane has its own copy of the filters and projections that follow the scan. Where a grouping comes next,
// each lane groups a range of segments, and those groups are merged in order. Otherwise each takes one
// segment, and the pipeline gets the very batches that it would have made.
//
// A lane never reports an error. Its work is dropped, and the pipeline meets the error by itself.
class ScanLanes {
 public:
  virtual ~ScanLanes() = default;

  // How many operators after the scan they stand in for.
  virtual size_t steps() const = 0;
  // Comes before each drain() of the scan, and gives in place of that what the last of those operators would;
  // or null. Unless the pipeline can pause, it may also hand all of the scan's rows to the grouping.
  virtual Result<const Batch*> next(bool can_pause) = 0;
  // After the operators.
  virtual void close() = 0;
};

// `operators` are those of the plan's first inputs, from the source up. Null unless that is a scan, threads
// are lent, and they could help.
std::unique_ptr<ScanLanes> make_scan_lanes(Runtime& runtime, const Plan& plan,
                                           std::span<const OperatorPtr> operators,
                                           const InterruptFlag& interrupt);

}  // namespace freshet
