// Keeping a table's keys unique.
#pragma once

#include <deque>

#include "catalog/access.h"
#include "catalog/relation.h"
#include "storage/key_matcher.h"

namespace freshet {

// The keys of a table, in their order, and then its DEDUP key. The first of the versions that each function
// takes is the one being written.
class TableKeys {
 public:
  // A flag for each key.
  using Choice = std::vector<bool>;

  // The access is that of whoever gets its errors.
  TableKeys(Memory& memory, const Relation& table, const Access& access);

  KeyMatcher& matcher(size_t key) { return matchers_[key]; }
  // Its PRIMARY KEY and UNIQUE constraints.
  Choice declared() const;
  // Those that need checking when these columns are set.
  Choice affected_by(const std::vector<bool>& columns) const;

  // Fails if the change would leave, or has left, an added row with the key of another.
  Status check(Versions versions, const Change& change, const Choice& choice);
  // Tells the indexes of rows that are about to be stored. It comes after their check.
  Status file(const Batch& rows);

  // "(a, b)=(1, x)", or only "(a, b)" for a user who may not read those.
  std::string describe(size_t key, const Batch& rows, size_t row) const;

 private:
  Status check(size_t key, Versions versions, const Change& change);
  Error violation(size_t key, const Batch& rows, size_t row) const;

  const Relation& table_;
  const Access& access_;
  std::deque<KeyMatcher> matchers_;
  FetchedRows fetched_;
  Buffer<uint32_t> holders_;
};

// Builds the index of one of a table's keys, if it has one, for the sake of searches. One that does not fit
// is done without.
void build_index(const UniqueKey& key, Versions versions);

// Drops the table's indexes that are mostly of rows that have gone. `staged` is null, or a transaction's
// rows.
void trim_indexes(const Relation& table, const RowSet* staged = nullptr);
// Drops them all. Each is built again when it is next needed.
void drop_indexes(const Relation& table);

}  // namespace freshet
