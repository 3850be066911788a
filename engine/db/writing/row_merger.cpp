#include "db/writing/row_merger.h"

#include "exec/row_filter.h"
#include "plan/building.h"
#include "plan/queries/merged_rows.h"

namespace freshet {

Result<std::unique_ptr<RowMerger>> RowMerger::make(Runtime& runtime, const Relation& table) {
  Plan rows{.fields = table.fields};
  rows.fields.resize(table.fields.size() + 2, {"", TypeId::kInt64});
  // Columns of the key cost less as keys of the grouping than as its aggregates.
  std::vector<Expression> keys = list_of(column_at(rows, rows.fields.size() - 1));
  for (const Expression& part : table.engine->merge_key()) {
    if (part.is_column() && table.engine->kind != TableEngine::Kind::kReplacing) keys.push_back(part);
  }
  TRY_ASSIGN(const Plan merging, merge_rows(table, std::move(rows), std::move(keys), true));
  return std::make_unique<RowMerger>(runtime, table, merging);
}

RowMerger::RowMerger(Runtime& runtime, const Relation& table, const Plan& merging)
    : shape_(table.rows.shape()),
      keeps_places_(!table.engine->spans_partitions()),
      matcher_(runtime, shape_, table.engine->merge_key(), *table.engine->index),
      fetched_(runtime.memory, shape_),
      stored_(runtime.memory, shape_.types),
      stored_keys_(runtime.memory),
      holders_(runtime.memory),
      unchanged_(runtime.memory),
      chosen_(runtime.memory),
      numbers_(runtime.memory, TypeId::kInt64),
      removed_(runtime.memory, shape_.types),
      added_(runtime.memory, shape_.types),
      nonzero_(runtime.memory, shape_.types) {
  for (const Plan* step = &merging; !step->inputs.empty(); step = step->inputs.data())
    steps_.insert(steps_.begin(), make_operator(runtime, *step));
  if (const auto condition = has_nonzero_sum(table, table.fields)) stays_.emplace(runtime, *condition);
}

Result<Change> RowMerger::merge(Versions versions, const Batch& rows, int64_t first_live) {
  TRY(find_stored(versions, rows, first_live));
  added_.clear();
  for (const OperatorPtr& step : steps_) step->open();
  Status merged = run_merging(rows);
  for (const OperatorPtr& step : steps_) step->close();
  TRY(std::move(merged));
  removed_.clear();
  TRY_ALLOC(select_where(stored_.rows(), chosen_, [&](size_t row) { return unchanged_[row] == 0; }) &&
            (chosen_.empty() || removed_.append(stored_.batch(), chosen_)));
  TRY_ASSIGN(const Batch added, without_zero_rows(added_.batch()));
  return Change{removed_.batch(), added};
}

Result<Batch> RowMerger::without_zero_rows(const Batch& rows) {
  if (!stays_ || rows.rows == 0) return rows;
  TRY_ASSIGN(const Selection kept, stays_->select(rows));
  return pick_rows(rows, kept, nonzero_);
}

Status RowMerger::find_stored(Versions versions, const Batch& rows, int64_t first_live) {
  fetched_.forget_wanted();
  TRY(matcher_.take(rows, versions, fetched_));
  TRY_ASSIGN(const Batch found, fetched_.fetch(*versions[0]));
  TRY_ASSIGN(const Selection keys, matcher_.match(found, versions));
  const Positions positions = shape_.positions(found);
  TRY_ALLOC(select_where(found.rows, chosen_, [&](size_t row) {
    return keys[row] != KeyMatcher::kAbsent && positions[row].time >= first_live;
  }));
  stored_.clear();
  holders_.clear();
  unchanged_.clear();
  TRY_ALLOC((chosen_.empty() || stored_.append(found, chosen_)) && stored_keys_.resize(chosen_.size()) &&
            holders_.resize(matcher_.key_count(), KeyMatcher::kAbsent) &&
            unchanged_.resize(chosen_.size(), 0));
  for (uint32_t row = 0; row < chosen_.size(); ++row) {
    stored_keys_[row] = keys[chosen_[row]];
    holders_[stored_keys_[row]] = row;
  }
  return {};
}

Status RowMerger::push(const Batch& rows, Selection keys) {
  if (rows.rows == 0) return {};
  numbers_.clear();
  auto* numbers = numbers_.extend<int64_t>(rows.rows);
  TRY_ALLOC(numbers);
  std::ranges::copy(keys, numbers);
  vectors_.assign(rows.columns.begin(), rows.columns.end());
  vectors_.push_back(numbers_.vector());
  TRY(steps_[0]->push({vectors_, rows.rows}));
  return {};
}

// The first step holds all its rows back, and the others none.
Status RowMerger::run_merging(const Batch& rows) {
  TRY(push(stored_.batch(), stored_keys_));
  TRY(push(rows, matcher_.row_keys()));
  while (true) {
    TRY_ASSIGN(Batch merged, steps_[0]->drain());
    if (merged.rows == 0) return {};
    for (const OperatorPtr& step : std::span(steps_).subspan(1)) {
      TRY_ASSIGN(merged, step->push(merged));
    }
    TRY(place(merged));
  }
}

// A stored row that has won stays as it is. Any other takes the place of the stored one, if it has its time.
Status RowMerger::place(const Batch& merged) {
  const auto* keys = merged.columns.back().values<int64_t>();
  const auto holder_of = [&](size_t row) { return holders_[static_cast<size_t>(keys[row])]; };
  const Positions before = shape_.positions(stored_.batch());
  const Positions after = shape_.positions(merged);
  TRY_ALLOC(select_where(merged.rows, chosen_, [&](size_t row) {
    const bool has_won = holder_of(row) != KeyMatcher::kAbsent && before[holder_of(row)] == after[row];
    if (has_won) unchanged_[holder_of(row)] = 1;
    return !has_won;
  }));
  const size_t first = added_.rows();
  TRY_ALLOC(added_.append(merged, chosen_));
  for (size_t i = 0; keeps_places_ && i < chosen_.size(); ++i) {
    const uint32_t holder = holder_of(chosen_[i]);
    if (holder != KeyMatcher::kAbsent && before[holder].time == after[chosen_[i]].time)
      added_[shape_.id_column()].values<int64_t>()[first + i] = before.ids[holder];
  }
  return {};
}

}  // namespace freshet
