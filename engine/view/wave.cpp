#include "view/wave.h"

namespace freshet {

const Wave::Entry* Wave::find(const Relation& relation) const {
  for (const Entry& entry : entries().first(std::min(entries_.size(), kUnindexedEntries))) {
    if (entry.relation == &relation) return &entry;
  }
  const auto found = places_.find(&relation);
  return found == places_.end() ? nullptr : &entries_[found->second];
}

void Wave::add(Entry entry) {
  if (entries_.size() >= kUnindexedEntries) places_.emplace(entry.relation, entries_.size());
  entries_.push_back(std::move(entry));
}

void Wave::clear() {
  // This takes time by the size that the index once had.
  if (!places_.empty()) places_.clear();
  entries_.clear();
  in_place = false;
}

}  // namespace freshet
