// Merges the rows that are written to a Summing, Replacing or Aggregating table with those that it has.
#pragma once

#include "exec/operator.h"
#include "storage/key_matcher.h"

namespace freshet {

// Its work follows the rows that it is given: stored ones are found through the engine's index.
class RowMerger {
 public:
  static Result<std::unique_ptr<RowMerger>> make(Runtime& runtime, const Relation& table);
  // `merging` is a merge_rows() by a last field that numbers the keys.
  RowMerger(Runtime& runtime, const Relation& table, const Plan& merging);

  // What inserting these whole rows does to the first version. Stored rows before `first_live` have expired,
  // and take no part. The change is valid until the next call, and its added rows may be out of order.
  Result<Change> merge(Versions versions, const Batch& rows, int64_t first_live);
  // Leaves out the rows that the engine drops. Valid until the next call.
  Result<Batch> without_zero_rows(const Batch& rows);
  // As KeyMatcher::file().
  Status file(const Batch& rows) { return matcher_.file(rows); }

 private:
  Status find_stored(Versions versions, const Batch& rows, int64_t first_live);
  Status push(const Batch& rows, Selection keys);
  Status run_merging(const Batch& rows);
  Status place(const Batch& merged);

  RowShape shape_;
  // Otherwise a row's id has to say when it last changed, for FINAL.
  bool keeps_places_;
  KeyMatcher matcher_;
  // The steps of the merging, from its input on.
  std::vector<OperatorPtr> steps_;
  std::optional<Evaluator> stays_;

  // The batch under way.
  FetchedRows fetched_;
  Chunk stored_;                  // the rows that have one of its keys
  Buffer<uint32_t> stored_keys_;  // their keys' numbers
  Buffer<uint32_t> holders_;      // by key, one of those rows
  Buffer<uint8_t> unchanged_;     // by row of those
  Buffer<uint32_t> chosen_;
  Column numbers_;
  std::vector<Vector> vectors_;
  Chunk removed_;
  Chunk added_;
  Chunk nonzero_;
};

}  // namespace freshet
