// What an INSERT does with rows whose keys are taken.
#pragma once

#include "db/writing/table_keys.h"
#include "function/evaluator.h"
#include "storage/row_placer.h"

namespace freshet {

struct ConflictRule {
  ast::OnConflict::Action action = ast::OnConflict::Action::kNothing;
  // The table's keys whose conflicts it settles. DO UPDATE has one.
  std::vector<size_t> arbiters;
  // For DO UPDATE, over the stored row, its id and the proposed row: a value for each column, and the WHERE.
  std::vector<Expression> values;
  std::optional<Expression> condition;
};

// It takes a statement's rows in order of arrival, so it does not matter how they are batched.
class ConflictResolver {
 public:
  ConflictResolver(Runtime& runtime, const Relation& table, ConflictRule rule);

  std::span<const size_t> arbiters() const { return rule_.arbiters; }
  // The rows of the statement that starts have ids from this one on.
  void start(int64_t first_id);

  struct Outcome {
    Change change;
    // That were inserted or updated.
    size_t rows = 0;
  };
  // `rows` are in order, and their ids are consecutive in order of arrival. `alone` says that the statement
  // has no others. The change is valid until the next call, and its added rows may be out of order.
  Result<Outcome> resolve(TableKeys& keys, Versions versions, const Batch& rows, bool alone);

 private:
  // A stored row's number among those fetched, or that many more than a proposed row's number.
  using Holder = uint32_t;
  static constexpr Holder kNobody = KeyMatcher::kAbsent;

  Status find_holders(TableKeys& keys, Versions versions);
  Holder* holder_of(TableKeys& keys, size_t arbiter, uint32_t row);
  Status skip_conflicts(TableKeys& keys);
  Status replace_conflicts(TableKeys& keys);
  Status update_conflicts(TableKeys& keys, bool alone);
  Result<Batch> pair_up(Selection stored, Selection proposed);
  Status keep_pairs_to_update(TableKeys& keys, bool alone);
  Status add_updated_rows();
  Error second_time(TableKeys& keys, uint32_t row) const;

  RowShape shape_;
  ConflictRule rule_;
  Evaluator values_;
  std::optional<Evaluator> condition_;
  int64_t first_id_ = 0;
  KeyTable updated_ids_;  // by the statement's earlier batches

  // The batch under way.
  Batch proposed_;
  Batch stored_;
  FetchedRows fetched_;
  Buffer<uint32_t> by_arrival_;
  std::vector<Buffer<Holder>> holders_;  // by arbiter, then by the key's number
  Buffer<uint8_t> gone_;                 // by holder
  Buffer<int64_t> ids_;                  // by holder
  Buffer<uint32_t> kept_;                // proposed rows that are stored
  Buffer<uint32_t> replaced_;            // stored rows that go
  Buffer<uint32_t> partners_;            // the proposed row that updates each of those
  Chunk old_rows_;
  Chunk new_rows_;
  Chunk excluded_;
  std::vector<Vector> pair_vectors_;
};

}  // namespace freshet
