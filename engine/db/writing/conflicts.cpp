#include "db/writing/conflicts.h"

namespace freshet {

ConflictResolver::ConflictResolver(Runtime& runtime, const Relation& table, ConflictRule rule)
    : shape_(table.rows.shape()),
      rule_(std::move(rule)),
      values_(runtime, rule_.values),
      updated_ids_(runtime.memory, std::array{Type(TypeId::kInt64)}),
      fetched_(runtime.memory, shape_),
      by_arrival_(runtime.memory),
      gone_(runtime.memory),
      ids_(runtime.memory),
      kept_(runtime.memory),
      replaced_(runtime.memory),
      partners_(runtime.memory),
      old_rows_(runtime.memory, shape_.types),
      new_rows_(runtime.memory, shape_.types),
      excluded_(runtime.memory, shape_.types) {
  if (rule_.condition) condition_.emplace(runtime, *rule_.condition);
  for (size_t i = 0; i < rule_.arbiters.size(); ++i) holders_.emplace_back(runtime.memory);
}

void ConflictResolver::start(int64_t first_id) {
  first_id_ = first_id;
  if (updated_ids_.size() != 0) updated_ids_ = KeyTable(kept_.memory(), std::array{Type(TypeId::kInt64)});
}

Result<ConflictResolver::Outcome> ConflictResolver::resolve(TableKeys& keys, Versions versions,
                                                            const Batch& rows, bool alone) {
  using Action = ast::OnConflict::Action;
  proposed_ = rows;
  TRY(find_holders(keys, versions));
  kept_.clear();
  replaced_.clear();
  new_rows_.clear();
  TRY_ALLOC(kept_.reserve(rows.rows));
  TRY(rule_.action == Action::kNothing   ? skip_conflicts(keys)
      : rule_.action == Action::kReplace ? replace_conflicts(keys)
                                         : update_conflicts(keys, alone));
  std::ranges::sort(replaced_);
  old_rows_.clear();
  if (!replaced_.empty()) TRY_ALLOC(old_rows_.append(stored_, replaced_));
  return Outcome{{old_rows_.batch(), new_rows_.batch()},
                 rule_.action == Action::kReplace ? rows.rows : new_rows_.rows()};
}

// Fetches the stored rows that may conflict, notes which of them holds each key, and finds the order of
// arrival.
Status ConflictResolver::find_holders(TableKeys& keys, Versions versions) {
  fetched_.forget_wanted();
  for (const size_t key : rule_.arbiters) TRY(keys.matcher(key).take(proposed_, versions, fetched_));
  TRY_ASSIGN(stored_, fetched_.fetch(*versions[0]));
  for (size_t i = 0; i < holders_.size(); ++i) {
    KeyMatcher& matcher = keys.matcher(rule_.arbiters[i]);
    holders_[i].clear();
    TRY_ALLOC(holders_[i].resize(matcher.key_count(), kNobody));
    TRY_ASSIGN(const Selection numbers, matcher.match(stored_, versions));
    for (Holder row = 0; row < numbers.size(); ++row) {
      if (numbers[row] != KeyMatcher::kAbsent) holders_[i][numbers[row]] = row;
    }
  }
  const std::span ids(shape_.positions(proposed_).ids, proposed_.rows);
  const int64_t first = std::ranges::min(ids);
  TRY_ALLOC(by_arrival_.resize(ids.size()));
  for (uint32_t row = 0; row < ids.size(); ++row) by_arrival_[static_cast<size_t>(ids[row] - first)] = row;
  return {};
}

// Null if the row's key can conflict with nothing.
ConflictResolver::Holder* ConflictResolver::holder_of(TableKeys& keys, size_t arbiter, uint32_t row) {
  const uint32_t number = keys.matcher(rule_.arbiters[arbiter]).row_keys()[row];
  return number == KeyMatcher::kAbsent ? nullptr : &holders_[arbiter][number];
}

Status ConflictResolver::skip_conflicts(TableKeys& keys) {
  for (const uint32_t row : by_arrival_) {
    bool conflicts = false;
    for (size_t i = 0; i < holders_.size(); ++i) {
      const Holder* holder = holder_of(keys, i, row);
      conflicts = conflicts || (holder != nullptr && *holder != kNobody);
    }
    if (conflicts) continue;
    kept_.push_reserved(row);
    for (size_t i = 0; i < holders_.size(); ++i) {
      if (Holder* holder = holder_of(keys, i, row)) *holder = static_cast<Holder>(stored_.rows + row);
    }
  }
  TRY_ALLOC(new_rows_.append(proposed_, kept_));
  return {};
}

// A row takes the place of the first that it replaces and that has its timestamp.
Status ConflictResolver::replace_conflicts(TableKeys& keys) {
  const Positions stored = shape_.positions(stored_);
  const Positions proposed = shape_.positions(proposed_);
  gone_.clear();
  ids_.clear();
  TRY_ALLOC(gone_.resize(stored.rows + proposed.rows, 0) && ids_.append({stored.ids, stored.rows}) &&
            ids_.append({proposed.ids, proposed.rows}));
  for (const uint32_t row : by_arrival_) {
    const auto self = static_cast<Holder>(stored.rows + row);
    for (size_t i = 0; i < holders_.size(); ++i) {
      Holder* holder = holder_of(keys, i, row);
      const Holder old = holder == nullptr ? kNobody : std::exchange(*holder, self);
      if (old == kNobody || std::exchange(gone_[old], 1) != 0) continue;
      TRY_ALLOC(old >= stored.rows || replaced_.push(old));
      const int64_t time = (old < stored.rows ? stored[old] : proposed[old - stored.rows]).time;
      if (time == proposed[row].time && ids_[self] == proposed.ids[row]) ids_[self] = ids_[old];
    }
  }
  TRY_ALLOC(select_where(proposed.rows, kept_, [&](size_t row) { return gone_[stored.rows + row] == 0; }) &&
            new_rows_.append(proposed_, kept_));
  for (size_t i = 0; i < kept_.size(); ++i)
    new_rows_[shape_.id_column()].values<int64_t>()[i] = ids_[stored.rows + kept_[i]];
  return {};
}

Status ConflictResolver::update_conflicts(TableKeys& keys, bool alone) {
  partners_.clear();
  const int64_t* stored_ids = shape_.positions(stored_).ids;
  for (const uint32_t row : by_arrival_) {
    Holder* holder = holder_of(keys, 0, row);
    if (holder == nullptr || *holder == kNobody) {
      kept_.push_reserved(row);
      if (holder != nullptr) *holder = static_cast<Holder>(stored_.rows + row);
      continue;
    }
    if (*holder >= stored_.rows || stored_ids[*holder] >= first_id_) return second_time(keys, row);
    TRY_ALLOC(replaced_.push(*holder) && partners_.push(row));
  }
  if (!replaced_.empty()) TRY(keep_pairs_to_update(keys, alone));
  if (!replaced_.empty()) TRY(add_updated_rows());
  if (!kept_.empty()) TRY_ALLOC(new_rows_.append(proposed_, kept_));
  return {};
}

Result<Batch> ConflictResolver::pair_up(Selection stored, Selection proposed) {
  old_rows_.clear();
  excluded_.clear();
  TRY_ALLOC(old_rows_.append(stored_, stored) && excluded_.append(proposed_, proposed));
  pair_vectors_.clear();
  for (Chunk* side : {&old_rows_, &excluded_}) {
    const Batch rows = side->batch();
    pair_vectors_.insert(pair_vectors_.end(), rows.columns.begin(), rows.columns.end());
  }
  return Batch{pair_vectors_, stored.size()};
}

// Applies the WHERE, and fails if a row is met again after it has been updated.
Status ConflictResolver::keep_pairs_to_update(TableKeys& keys, bool alone) {
  std::optional<Selection> chosen;
  if (condition_) {
    TRY_ASSIGN(const Batch pairs, pair_up(replaced_, partners_));
    TRY_ASSIGN(chosen, condition_->select(pairs));
  }
  gone_.clear();
  TRY_ALLOC(gone_.resize(stored_.rows, 0));
  const std::span<const Vector> ids = stored_.columns.last(1);
  if (!alone) {
    TRY_ASSIGN(const Selection earlier, updated_ids_.find(ids, stored_.rows));
    for (size_t row = 0; row < stored_.rows; ++row) gone_[row] = earlier[row] != KeyTable::kAbsent ? 1 : 0;
  }
  size_t count = 0;
  for (size_t pair = 0; pair < replaced_.size(); ++pair) {
    if (gone_[replaced_[pair]] != 0) return second_time(keys, partners_[pair]);
    if (chosen && (count == chosen->size() || (*chosen)[count] != pair)) continue;
    gone_[replaced_[pair]] = 1;
    replaced_[count] = replaced_[pair];
    partners_[count++] = partners_[pair];
  }
  replaced_.truncate(count);
  partners_.truncate(count);
  if (alone || count == 0) return {};
  ids_.clear();
  for (const uint32_t row : replaced_) TRY_ALLOC(ids_.push(ids[0].values<int64_t>()[row]));
  TRY(updated_ids_.intern(std::array{Vector{ids[0].type, ids_.data()}}, count));
  return {};
}

// One whose timestamp changes arrives anew, with the id of the row that was proposed.
Status ConflictResolver::add_updated_rows() {
  TRY_ASSIGN(const Batch pairs, pair_up(replaced_, partners_));
  TRY_ASSIGN(const Batch values, values_.evaluate(pairs));
  for (size_t i = 0; i < values.columns.size(); ++i)
    TRY_ALLOC(new_rows_[i].append(values.columns[i], pairs.rows));
  auto* ids = new_rows_[shape_.id_column()].extend<int64_t>(pairs.rows);
  TRY_ALLOC(ids);
  new_rows_.set_rows(pairs.rows);
  const Positions before = shape_.positions(old_rows_.batch());
  const Positions after = shape_.positions(new_rows_.batch());
  const int64_t* proposed_ids = shape_.positions(proposed_).ids;
  for (size_t row = 0; row < pairs.rows; ++row) {
    const bool stays = before.times == nullptr || before.times[row] == after.times[row];
    ids[row] = stays ? before.ids[row] : proposed_ids[partners_[row]];
  }
  return {};
}

Error ConflictResolver::second_time(TableKeys& keys, uint32_t row) const {
  return fail(ErrorCode::kConstraint, "ON CONFLICT DO UPDATE command cannot affect row a second time: key ",
              keys.describe(rule_.arbiters[0], proposed_, row))
      .with_hint("give each key once, or use INSERT OR REPLACE, with which the last row wins");
}

}  // namespace freshet
