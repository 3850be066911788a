#pragma once

#include "exec/first_sightings.h"
#include "exec/keyed_states.h"
#include "exec/pipeline.h"

namespace freshet {

// The groups of a query, numbered from 0 in order of appearance. A saved group is a row of its keys and a
// BLOB of its states; docs/file-format.md has the layout.
class GroupTable {
 public:
  // Both must outlive it.
  GroupTable(Runtime& runtime, const GroupStep& step);

  size_t size() { return states_ ? states_->keys().size() : 0; }
  Batch keys() { return states_->keys().keys(0, size()); }

  Status add(const Batch& rows);
  // Their rows count as later than those that the groups have.
  Status add_saved(const Batch& groups);
  // The same for the groups of another table of its step, which has no DISTINCT aggregate. That is then fit
  // only to be cleared, and its runtime must last until this is.
  Status absorb(GroupTable& later, const InterruptFlag& interrupt);
  // Makes sure of the one group that there is without keys.
  Status add_only_group() {
    return states().intern({{}, 1}).map([](Selection) {});
  }

  // Each gives the keys first, and is valid until the next call. No more can be added after save().
  Result<Batch> finish(Selection groups);
  // It stops after about `most_bytes`, but gives at least one.
  Result<Batch> save(Selection groups, size_t most_bytes);

  // Gives its memory back.
  void clear();

 private:
  struct Running {
    const StatefulExpression& bound;
    size_t offset;
    Evaluator inputs;
    Column results;
    std::unique_ptr<FirstSightings> sightings;

    const Aggregate& aggregate() const { return *bound.function.aggregate; }
  };

  KeyedStates& states();
  Status give_keys(Selection groups);
  Status load(uint32_t group, std::string_view bytes, bool is_new);
  Status merge_state(const Running& call, uint32_t group, std::string_view& bytes);
  Status load_arguments(Running& call, uint32_t group, std::string_view& bytes);

  Runtime& runtime_;
  const GroupStep& step_;
  size_t record_bytes_ = 0;
  std::vector<Running> calls_;
  std::unique_ptr<KeyedStates> states_;
  Buffer<uint32_t> ids_;
  Buffer<uint64_t> spare_state_;
  Chunk keys_;
  Column blobs_;
  std::vector<Vector> output_;
};

}  // namespace freshet
