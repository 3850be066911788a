#pragma once

#include <unordered_map>

#include "catalog/relation.h"
#include "storage/change_feed.h"
#include "storage/expired.h"

namespace freshet {

class Rollup;

// What one commit does to tables and views. It grows as each view in turn takes it, and adds its own output.
class Wave {
 public:
  struct Entry {
    Relation* relation;
    // As the commit leaves them.
    const RowSet* rows;
    // If nobody follows the relation, it may say nothing.
    Delta delta;
    // Set if that is an expiry.
    std::optional<Expired> expired;
    // Set if it is a continuous aggregate, of which reads may change while its rows stay the same.
    const Rollup* rollup = nullptr;
  };

  std::span<const Entry> entries() const { return entries_; }
  // Null if the commit leaves the relation as it is.
  const Entry* find(const Relation& relation) const;
  void add(Entry entry);
  void clear();

  // If set, the publishing lock is held, and views change what readers see. If not, they work on private
  // versions, and each delta has the earlier version too.
  bool in_place = false;

 private:
  // So many are searched one by one, which spares the usual commit any allocation.
  static constexpr size_t kUnindexedEntries = 16;

  std::vector<Entry> entries_;
  // Of the entries after those.
  std::unordered_map<const Relation*, size_t> places_;
};

}  // namespace freshet
