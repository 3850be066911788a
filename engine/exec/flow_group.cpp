// A maintained GROUP BY. It takes all of a round's rows, and then passes on each group that has changed,
// once.
//
// Between stored rows and a table it lets go of the groups of old buckets, and reads a bucket again for a
// late row.
#include "base/simd.h"
#include "column/compare.h"
#include "exec/flow_nodes.h"
#include "exec/group_states.h"
#include "exec/key_search.h"
#include "exec/open_buckets.h"

namespace freshet {
namespace {

std::vector<Type> grouped_types(const GroupStep& step) {
  std::vector<Type> types = types_of(step.keys);
  for (const StatefulExpression& call : step.aggregates) types.push_back(call.function.result);
  return types;
}

class GroupFlow final : public Flow {
 public:
  GroupFlow(FlowContext& context, Flow& input, const GroupStep& step, std::optional<size_t> bucket)
      : Flow(grouped_types(step), 1),
        context_(context),
        input_(input),
        keys_(step.keys),
        bucket_(bucket),
        states_(context.runtime, step, input.can_replay()),
        marks_(memory()),
        changed_(memory()),
        born_(memory()),
        lost_(memory()),
        first_rows_(memory()),
        lost_rows_(memory()),
        chosen_(memory()),
        chosen_keys_(memory()),
        picked_(memory(), input.types()),
        before_(memory(), types()),
        removed_(memory(), types()),
        added_(memory(), types()) {
    if (states_.has_compact_states()) input.report_expiry();
  }

  Status run(const Round& round, const Emit& emit) override {
    // Without keys there is one group, even of no rows.
    if (round.first && keys_.empty()) TRY(intern({{}, 1}));
    if (buckets_ && !std::exchange(has_surveyed_, true)) TRY(buckets_->survey(table()));
    TRY(input_.run(round, [this](const Update& update) { return take(update); }));
    floor_ = floor_key_ ? round.floor : INT64_MIN;
    if (is_opening()) TRY(open_buckets(round));
    if (!lost_.empty()) TRY(compute_lost(round));
    TRY(pass_changed(emit));
    TRY(pass_born(emit));
    return tidy(round);
  }

  void feed_table(const FedTable& table) override {
    gives_old_results_ = table.time >= keys_.size();
    const auto keys = std::span(table.columns).first(keys_.size());
    if (!bucket_ || table.time != bucket_ || keys_[*bucket_].type.id() != TypeId::kTimestamp ||
        !input_.can_replay() || std::ranges::count(keys, std::optional<size_t>()) != 0)
      return;
    std::vector<size_t> columns(keys.size());
    std::ranges::transform(keys, columns.begin(),
                           [](const std::optional<size_t>& column) { return *column; });
    buckets_.emplace(memory(), table.rows, std::move(columns), *bucket_);
    input_.report_expiry();
  }

  void drop_below_floor(size_t field) override {
    if (field < keys_.size()) floor_key_ = field;
  }

  void list_state(std::vector<StatePart>& parts) override { parts.push_back(states_.state_part()); }

 private:
  static constexpr uint8_t kTouched = 1;
  static constexpr uint8_t kLost = 2;
  // Its bucket was closed, so it takes only the rows that no replay will give.
  static constexpr uint8_t kClosed = 4;
  static constexpr uint8_t kChanged = 8;
  // Passing over so many marks is quicker than sorting one key.
  static constexpr size_t kKeysPassedForOne = 16;
  static constexpr size_t kLeastDeadKeys = 512;
  static constexpr size_t kLeastClosedKeys = 8192;

  Memory& memory() const { return context_.runtime.memory; }
  KeyTable& table() { return states_.groups().keys(); }
  int64_t time_of(uint32_t key, size_t column) { return table().column(column).values<int64_t>()[key]; }
  bool is_opening() const { return buckets_ && !buckets_->opening().empty(); }
  bool was_closed(uint32_t key) const { return (marks_[key] & kClosed) != 0; }
  bool is_retained(uint32_t key) { return floor_ == INT64_MIN || time_of(key, *floor_key_) >= floor_; }
  bool is_alive(uint32_t key) { return keys_.empty() || (states_.header(key).rows > 0 && is_retained(key)); }

  // Gives each row's group, and notes the groups that this round had not touched, as they were.
  Result<Selection> intern(const Batch& rows) {
    TRY_ASSIGN(const Selection keys, states_.groups().intern(rows));
    const size_t known = changed_.size();
    const size_t known_born = born_.size();
    TRY_ALLOC(marks_.resize(table().size(), 0));
    uint8_t* marks = marks_.data();
    TRY_ALLOC(select_where(keys.size(), first_rows_, [marks, keys](size_t row) {
      const uint8_t mark = marks[keys[row]];
      marks[keys[row]] = mark | kTouched;
      return mark == 0;
    }));
    for (const uint32_t row : first_rows_) {
      states_.touch(keys[row]);
      TRY_ALLOC((states_.header(keys[row]).id != 0 ? changed_ : born_).push(keys[row]));
    }
    if (buckets_) TRY(mark_closed(Selection(born_).subspan(known_born)));
    if (gives_old_results_ && known < changed_.size())
      TRY(append_rows(Selection(changed_).subspan(known), before_));
    return keys;
  }

  Status mark_closed(Selection keys) {
    const auto* buckets = table().column(*bucket_).values<int64_t>();
    bool closed = false;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (i == 0 || buckets[keys[i]] != buckets[keys[i - 1]]) {
        TRY_ASSIGN(closed, buckets_->is_closed(buckets[keys[i]]));
      }
      if (closed) marks_[keys[i]] |= kClosed;
    }
    return {};
  }

  Status take(const Update& update) {
    if (update.expired) return update.frozen ? Status() : freeze_expired(update.removed);
    if (update.removed.rows != 0) TRY(retract(update.removed));
    Batch rows = update.added;
    if (rows.rows == 0) return {};
    TRY_ASSIGN(Selection keys, intern(rows));
    if (!update.frozen) TRY(leave_out_closed(rows, keys));
    if (rows.rows != 0) TRY(states_.add(rows, keys));
    return update.frozen ? states_.freeze(rows, keys) : Status();
  }

  Status retract(Batch rows) {
    TRY_ASSIGN(Selection keys, intern(rows));
    TRY(leave_out_closed(rows, keys));
    if (rows.rows == 0) return {};
    lost_rows_.clear();
    TRY_ALLOC(lost_rows_.resize(rows.rows, 0));
    TRY(states_.retract(rows, keys, lost_rows_.data()));
    for (size_t row = 0; row < rows.rows; ++row) {
      if (lost_rows_[row] == 0 || (marks_[keys[row]] & kLost) != 0) continue;
      marks_[keys[row]] |= kLost;
      TRY_ALLOC(lost_.push(keys[row]));
    }
    return {};
  }

  Status leave_out_closed(Batch& rows, Selection& keys) {
    if (!is_opening()) return {};
    TRY_ASSIGN(rows, rows_of(rows, [&](uint32_t key) { return !was_closed(key); }));
    keys = chosen_keys_;
    return {};
  }

  // Leaves in `chosen_keys_` the groups of the rows that it gives.
  template <class Wanted>
  Result<Batch> rows_of(const Batch& rows, const Wanted& wanted) {
    TRY_ASSIGN(const Selection keys, states_.groups().find(rows));
    TRY_ALLOC(select_where(rows.rows, chosen_,
                           [&](size_t row) { return keys[row] != KeyTable::kAbsent && wanted(keys[row]); }) &&
              chosen_keys_.resize(chosen_.size()));
    for (size_t i = 0; i < chosen_.size(); ++i) chosen_keys_[i] = keys[chosen_[i]];
    return pick_rows(rows, chosen_, picked_);
  }

  Status freeze_expired(const Batch& rows) {
    if (buckets_) TRY(intern(rows));
    if (is_opening()) {
      TRY_ASSIGN(const Batch missing, rows_of(rows, [&](uint32_t key) { return was_closed(key); }));
      if (missing.rows != 0) TRY(states_.add(missing, chosen_keys_));
    }
    if (!states_.has_compact_states()) return {};
    TRY_ASSIGN(const Batch kept, rows_of(rows, [&](uint32_t key) { return states_.header(key).rows != 0; }));
    return kept.rows == 0 ? Status() : states_.freeze(kept, chosen_keys_);
  }

  // Gives the groups of the buckets that were closed their ids and their stored rows.
  Status open_buckets(const Round& round) {
    Buffer<int64_t> opened(memory());
    TRY_ALLOC(opened.append(buckets_->opening()));
    TRY(buckets_->open([&](const Batch& rows) -> Status {
      TRY_ASSIGN(const Selection keys,
                 states_.groups().intern_values({rows.columns.first(keys_.size()), rows.rows}));
      for (size_t row = 0; row < rows.rows; ++row) {
        states_.header(keys[row]).id = rows.columns.back().values<int64_t>()[row];
        states_.touch(keys[row]);
      }
      return {};
    }));
    TRY_ALLOC(marks_.resize(table().size(), 0) && changed_.reserve(changed_.size() + born_.size()));
    size_t still_new = 0;
    for (const uint32_t key : born_) {
      if (states_.header(key).id != 0) changed_.push_reserved(key);
      if (states_.header(key).id == 0) born_[still_new++] = key;
    }
    born_.truncate(still_new);
    Replay request;
    return read_buckets(round, request, opened, [&](const Batch& rows) -> Status {
      TRY_ASSIGN(const Batch kept, rows_of(rows, [&](uint32_t key) {
                   return std::ranges::binary_search(opened, time_of(key, *bucket_));
                 }));
      return kept.rows == 0 ? Status() : states_.add(kept, chosen_keys_);
    });
  }

  template <class Wanted>
  Status add_again(const Batch& rows, const Wanted& wanted) {
    TRY_ASSIGN(const Batch kept, rows_of(rows, wanted));
    return kept.rows == 0 ? Status() : states_.add_again(kept, chosen_keys_);
  }

  Status compute_lost(const Round& round) {
    const auto* end = std::remove_if(lost_.begin(), lost_.end(), [&](uint32_t key) {
      if (!is_alive(key)) marks_[key] = kTouched;
      return marks_[key] == kTouched;
    });
    lost_.truncate(static_cast<size_t>(end - lost_.begin()));
    if (!lost_.empty()) TRY(read_lost(round));
    lost_.clear();
    return {};
  }

  Status read_lost(const Round& round) {
    const auto is_lost = [&](uint32_t key) { return (marks_[key] & kLost) != 0; };
    KeySearch search(input_, keys_, bucket_);
    Replay request = search.request(table(), lost_);
    TRY(states_.rewind(lost_));
    if (bucket_) {
      Buffer<int64_t> buckets(memory());
      for (const uint32_t key : lost_) TRY_ALLOC(buckets.push(time_of(key, *bucket_)));
      std::ranges::sort(buckets);
      return read_buckets(round, request, buckets,
                          [&](const Batch& rows) { return add_again(rows, is_lost); });
    }
    TRY(input_.replay(round, request,
                      [&](const Update& update) { return add_again(update.added, is_lost); }));
    // Once the table has been read twice over, keeping the values is likely to be cheaper.
    rows_read_again_ += request.rows_read;
    if (rows_read_again_ <= (2 * request.rows_stored) + kBatchRows || states_.has_frozen_states()) return {};
    TRY(states_.keep_values());
    Replay all;
    return input_.replay(round, all, [&](const Update& update) {
      return add_again(update.added, [&](uint32_t key) { return is_alive(key); });
    });
  }

  // Reads from the start of each of the buckets, which are in order, until it meets a later one.
  Status read_buckets(const Round& round, Replay& request, std::span<const int64_t> buckets,
                      const std::function<Status(const Batch&)>& take) {
    Evaluator bucket(context_.runtime, keys_[*bucket_]);
    std::vector<Vector> vectors;
    request.from_scale = TimeScale(keys_[*bucket_].type);
    while (!buckets.empty()) {
      request.from = buckets.front();
      request.enough = false;
      TRY(input_.replay(round, request, [&](const Update& update) -> Status {
        TRY(take(update.added));
        TRY_ASSIGN(const Batch last, bucket.evaluate(slice(update.added, update.added.rows - 1, 1, vectors)));
        const int64_t reached = last.columns[0].values<int64_t>()[0];
        while (!buckets.empty() && buckets.front() < reached) buckets = buckets.subspan(1);
        request.enough = buckets.empty() || buckets.front() > reached;
        return {};
      }));
      if (!request.enough) break;
    }
    return {};
  }

  Status append_rows(Selection keys, Chunk& output) {
    if (keys.empty()) return {};
    TRY(states_.finish(keys, output));
    auto* ids = output[width()].extend<int64_t>(keys.size());
    TRY_ALLOC(ids);
    for (size_t i = 0; i < keys.size(); ++i) ids[i] = states_.header(keys[i]).id;
    output.set_rows(output.rows() + keys.size());
    return {};
  }

  void bury(uint32_t key) {
    states_.reset({&key, 1});
    ++dead_keys_;
  }

  void sort_changed() {
    if (changed_.size() < 2) return;
    const auto [least, greatest] = std::ranges::minmax(changed_);
    if ((greatest - least) / kKeysPassedForOne > changed_.size()) {
      std::ranges::sort(changed_);
      return;
    }
    uint8_t* marks = marks_.data();
    for (const uint32_t key : changed_) marks[key] |= kChanged;
    uint32_t* next = changed_.data();
    for (uint32_t key = least; key <= greatest; ++key) {
      *next = key;
      next += flag((marks[key] & kChanged) != 0);
    }
  }

  Status pass_changed(const Emit& emit) {
    // In the order of their rows, as a rule, which saves the table a sort.
    if (!gives_old_results_) sort_changed();
    for (size_t first = 0; first < changed_.size(); first += kBatchRows) {
      const Selection keys =
          Selection(changed_).subspan(first, std::min(kBatchRows, changed_.size() - first));
      added_.clear();
      TRY(choose(keys, true));
      TRY(append_rows(chosen_keys_, added_));
      TRY_ASSIGN(const Update update, gives_old_results_
                                          ? differences(before_.batch(first, keys.size()), keys)
                                          : overwrites(keys));
      for (const uint32_t key : keys) {
        marks_[key] = 0;
        if (!is_alive(key)) bury(key);
      }
      if (update.removed.rows + update.added.rows != 0) TRY(emit(update));
    }
    changed_.clear();
    before_.rows() > kBatchRows ? before_.release() : before_.clear();
    return {};
  }

  Status choose(Selection keys, bool alive) {
    chosen_keys_.clear();
    TRY_ALLOC(chosen_keys_.reserve(keys.size()));
    for (const uint32_t key : keys) {
      if (is_alive(key) == alive) chosen_keys_.push_reserved(key);
    }
    return {};
  }

  // `added_` has the groups that are alive.
  Result<Update> overwrites(Selection keys) {
    if (added_.rows() == keys.size()) return Update{.added = added_.batch()};
    TRY(choose(keys, false));
    for (const uint32_t key : chosen_keys_) {
      const int64_t id = states_.header(key).id;
      states_.reset({&key, 1});
      states_.header(key).id = id;
    }
    removed_.clear();
    TRY(append_rows(chosen_keys_, removed_));
    return Update{removed_.batch(), added_.batch()};
  }

  // The same, but it gives whole old rows, and leaves out the groups whose results are the same.
  Result<Update> differences(const Batch& before, Selection keys) {
    const Batch after = added_.batch();
    chosen_.clear();
    chosen_keys_.clear();
    for (uint32_t old_row = 0, new_row = 0; old_row < keys.size(); ++old_row) {
      const bool lives = is_alive(keys[old_row]);
      if (!lives || !identical(before, old_row, after, new_row))
        TRY_ALLOC(chosen_.push(old_row) && (!lives || chosen_keys_.push(new_row)));
      new_row += lives ? 1 : 0;
    }
    Update update;
    TRY_ASSIGN(update.removed, pick_rows(before, chosen_, removed_));
    if (!differing_) differing_.emplace(memory(), types());
    TRY_ASSIGN(update.added, pick_rows(after, chosen_keys_, *differing_));
    return update;
  }

  Status pass_born(const Emit& emit) {
    for (size_t first = 0; first < born_.size(); first += kBatchRows) {
      const Selection keys = Selection(born_).subspan(first, std::min(kBatchRows, born_.size() - first));
      TRY(choose(keys, true));
      for (const uint32_t key : chosen_keys_) states_.header(key).id = context_.next_id++;
      for (const uint32_t key : keys) {
        marks_[key] = 0;
        if (states_.header(key).id == 0) bury(key);
      }
      added_.clear();
      TRY(append_rows(chosen_keys_, added_));
      if (added_.rows() != 0) TRY(emit({.added = added_.batch()}));
    }
    born_.size() > kLargestWrite ? born_.release() : born_.clear();
    return {};
  }

  // Forgets the keys without rows, those below the floor and those of idle buckets, once that is worth a pass
  // over them all.
  Status tidy(const Round& round) {
    const bool closes = buckets_ && table().size() >= keys_to_close_at_;
    if (!closes && dead_keys_ <= std::max(table().size() / 2, kLeastDeadKeys) && floor_ <= next_sweep_)
      return {};
    const int64_t first_to_close = closes ? input_.replays_all_from(round) : INT64_MAX;
    const auto is_idle = [&](int64_t bucket) {
      return bucket >= first_to_close && buckets_->is_idle(bucket);
    };
    int64_t newest = floor_;
    chosen_keys_.clear();
    Buffer<uint32_t> forgotten(memory());
    for (uint32_t key = 0; key < table().size(); ++key) {
      const bool stays = (!closes || !is_idle(time_of(key, *bucket_))) && is_alive(key);
      TRY_ALLOC((stays ? chosen_keys_ : forgotten).push(key));
      if (stays && floor_ != INT64_MIN) newest = std::max(newest, time_of(key, *floor_key_));
    }
    if (floor_ != INT64_MIN)
      next_sweep_ =
          floor_ +
          ((std::clamp(TimeScale(keys_[*floor_key_].type).tick_from(round.now), floor_, newest) - floor_) /
           8);
    dead_keys_ = 0;
    keys_to_close_at_ = (2 * chosen_keys_.size()) + kLeastClosedKeys;
    // As many are likely to come again.
    const size_t expected = closes ? std::min(keys_to_close_at_, table().size()) : 0;
    if (!forgotten.empty()) TRY(states_.retain(chosen_keys_, forgotten, expected));
    chosen_keys_.release();
    marks_.truncate(std::min(marks_.size(), table().size()));
    return buckets_ ? buckets_->survey(table()) : Status();
  }

  FlowContext& context_;
  Flow& input_;
  std::vector<Expression> keys_;
  std::optional<size_t> bucket_;
  GroupStates states_;
  bool gives_old_results_ = true;
  std::optional<OpenBuckets> buckets_;
  bool has_surveyed_ = false;
  size_t keys_to_close_at_ = kLeastClosedKeys;
  std::optional<size_t> floor_key_;
  int64_t floor_ = INT64_MIN;
  int64_t next_sweep_ = INT64_MIN;
  // An upper bound, as a dead key may live again.
  size_t dead_keys_ = 0;
  uint64_t rows_read_again_ = 0;

  // Of the round under way: a mark for each key; the touched keys that had a row in the output, and those
  // that had none; and the keys whose compact states are lost.
  Buffer<uint8_t> marks_;
  Buffer<uint32_t> changed_;
  Buffer<uint32_t> born_;
  Buffer<uint32_t> lost_;

  Buffer<uint32_t> first_rows_;
  Buffer<uint8_t> lost_rows_;
  Buffer<uint32_t> chosen_;
  Buffer<uint32_t> chosen_keys_;
  Chunk picked_;
  Chunk before_;  // the rows of `changed_`
  Chunk removed_;
  Chunk added_;
  std::optional<Chunk> differing_;
};

}  // namespace

FlowPtr make_group_flow(FlowContext& context, Flow& input, const GroupStep& step,
                        std::optional<size_t> bucket) {
  return std::make_unique<GroupFlow>(context, input, step, bucket);
}

}  // namespace freshet
