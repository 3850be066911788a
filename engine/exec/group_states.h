#pragma once

#include "exec/flow.h"

namespace freshet {

// The states of a maintained GROUP BY.
//
// An aggregate that cannot retract either keeps its rows' values, or else is compact. A compact state that
// has lost a row which shaped it is computed again, from the rows that are still stored and from a second,
// frozen state that holds those which have expired.
class GroupStates {
 public:
  struct Header {
    int64_t rows;
    // Of its row in the output; 0 if it has none.
    int64_t id;
  };

  GroupStates(Runtime& runtime, const GroupStep& step, bool compact);

  KeyedStates& groups() { return groups_; }
  Header& header(uint32_t key) const { return *reinterpret_cast<Header*>(groups_.record(key)); }
  void touch(uint32_t key) { pages_.touch(key); }
  bool has_compact_states() const { return has_compact_states_; }
  bool has_frozen_states() const { return frozen_keys_ != 0; }

  // `keys` has each row's group.
  Status add(const Batch& rows, Selection keys);
  // Flags the rows whose groups must be computed again.
  Status retract(const Batch& rows, Selection keys, uint8_t* lost);
  // For rows that are in the groups, and that no replay will give.
  Status freeze(const Batch& rows, Selection keys);

  // These two compute compact states again: they go back to the frozen ones, and take the stored rows.
  Status rewind(Selection keys);
  Status add_again(const Batch& rows, Selection keys);
  // Empties the compact states, and from then on keeps values in their place. Every row must be added again.
  Status keep_values();

  // Adds the keys and results of the groups to the leading columns.
  Status finish(Selection keys, Chunk& output);
  // Leaves the groups as if they had never had a row.
  void reset(Selection keys);
  // As KeyedStates::retain(). `forgotten` are the others.
  Status retain(Selection kept, Selection forgotten, size_t expected);

  StatePart state_part();

 private:
  struct Running {
    StatefulExpression bound;
    size_t offset;
    Evaluator inputs;
    const Aggregate* aggregate;
    // Whether it reads the state of an earlier call, which keeps that up.
    bool is_twin;
    Batch arguments;

    bool is_plain() const { return bound.function.aggregate->can_retract(); }
  };

  static size_t bytes_of(const StatefulExpression& call);
  static std::optional<size_t> earlier_twin(const GroupStep& step, size_t call);
  static size_t record_bytes(const GroupStep& step);
  void choose_aggregates(bool compact);
  Status add_to(char* const* records, const Batch& rows, bool plain_too, bool counts_rows);
  Status extend_frozen(size_t keys);
  Status save(uint32_t key, Buffer<char>& bytes);
  Status load(uint32_t key, ByteReader& reader);

  KeyedStates groups_;
  std::vector<Running> calls_;
  bool has_compact_states_ = false;
  // In the same layout, for the first `frozen_keys_` keys.
  Records frozen_;
  size_t frozen_keys_ = 0;
  Buffer<char*> frozen_records_;
  std::vector<Vector> block_;
  StatePages pages_;
};

}  // namespace freshet
