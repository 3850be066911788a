#include "exec/window_repair.h"

#include "storage/key_filter.h"

namespace freshet {

WindowRepair::WindowRepair(Runtime& runtime, WindowProgram& program)
    : program_(program),
      reach_(runtime, program.plan().windows),
      history_(runtime.memory, program),
      indexes_(runtime.memory),
      marked_(runtime.memory),
      slot_of_key_(runtime.memory),
      active_(runtime.memory),
      spares_(runtime.memory),
      walked_(runtime.memory),
      walked_slots_(runtime.memory),
      walked_rows_(runtime.memory, program.shape().types),
      selection_(runtime.memory),
      slots_(runtime.memory),
      prints_(runtime.memory),
      screened_(runtime.memory),
      records_(runtime.memory),
      unwanted_(runtime.memory),
      of_keys_(runtime.memory, program.shape().types),
      passed_(runtime.memory, program.shape().types),
      replayed_(runtime.memory, program.shape().types),
      results_(runtime.memory, program.plan().output_shape().types) {
  find_key_columns();
}

void WindowRepair::find_key_columns() {
  indexes_.forget();
  plain_keys_.clear();
  key_columns_.clear();
  const auto partition = program_.plan().partition();
  for (size_t i = 0; i < partition.size(); ++i) {
    if (!partition[i].is_column()) continue;
    plain_keys_.push_back(i);
    key_columns_.push_back(program_.columns()[partition[i].index]);
  }
}

// Keeps the spans in order. When there is one too many, the two that are closest become one.
void WindowRepair::MarkedKey::add_time(int64_t time) {
  uint32_t at = span_count;
  while (at > 0 && spans[at - 1].first > time) --at;
  if (at > 0 && spans[at - 1].last >= time) return;
  for (uint32_t i = span_count++; i > at; --i) spans[i] = spans[i - 1];
  spans[at] = {time, time};
  if (span_count <= kMaxSpans) return;
  const auto gap_after = [&](size_t i) { return spans[i + 1].first - spans[i].last; };
  size_t closest = 0;
  for (size_t i = 1; i < kMaxSpans; ++i) closest = gap_after(i) < gap_after(closest) ? i : closest;
  spans[closest].last = spans[closest + 1].last;
  for (size_t i = closest + 1; i < kMaxSpans; ++i) spans[i] = spans[i + 1];
  --span_count;
}

bool WindowRepair::mark(uint32_t key, int64_t time) {
  if (!is_marked(key)) {
    MarkedKey marked{.key = key};
    const Batch values = program_.states().keys().keys(key, 1);
    vectors_.clear();
    for (const size_t i : plain_keys_) vectors_.push_back(values.columns[i]);
    fingerprint_keys(vectors_, 1, &marked.print);
    if (!slot_of_key_.resize(program_.states().keys().size(), kNoSlot) || !marked_.push(marked)) return false;
    slot_of_key_[key] = static_cast<uint32_t>(marked_.size() - 1);
  }
  marked_[slot_of_key_[key]].add_time(time);
  return true;
}

Status WindowRepair::run(const RowSet& history, RowSet& output) {
  TRY_ALLOC(spares_.resize(marked_.size() * program_.state_bytes(), 0) && active_.reserve(marked_.size()));
  while (std::ranges::any_of(marked_,
                             [](const MarkedKey& marked) { return marked.current < marked.span_count; })) {
    TRY(is_endless() ? rewind() : find_starts(history));
    TRY(replay(history, &output));
    TRY(finish_replay());
  }
  unmark_all();
  return {};
}

Status WindowRepair::keep_bases(const RowSet& history) {
  TRY_ALLOC(spares_.resize(marked_.size() * program_.state_bytes(), 0) && active_.reserve(marked_.size()) &&
            history_.cover_keys());
  TRY(find_starts(history));
  TRY(replay(history, nullptr));
  for (size_t slot = 0; slot < marked_.size(); ++slot) {
    const MarkedKey& marked = marked_[slot];
    if (marked.last_replayed) TRY(history_.set_base(marked.key, spare(slot), *marked.last_replayed));
    program_.release(spare(slot));
  }
  unmark_all();
  return {};
}

void WindowRepair::unmark_all() {
  for (const MarkedKey& marked : marked_) slot_of_key_[marked.key] = kNoSlot;
  reader_.release();
  for (Chunk* scratch : {&walked_rows_, &of_keys_, &passed_, &replayed_, &results_}) scratch->release();
  walked_.release();
  walked_slots_.release();
  prints_.release();
  marked_.release();
  spares_.release();
  active_.release();
}

Status WindowRepair::rewind() {
  TRY_ALLOC(history_.cover_keys());
  for (size_t slot = 0; slot < marked_.size(); ++slot) {
    MarkedKey& marked = marked_[slot];
    TRY_ASSIGN(marked.last_replayed, history_.rewind(marked.key, marked.spans[0].first, spare(slot)));
    marked.replay_from =
        std::max(program_.first_time(), marked.last_replayed ? marked.last_replayed->time : INT64_MIN);
  }
  return {};
}

// Walks back from each key's next span, and sets where its replay starts.
Status WindowRepair::find_starts(const RowSet& history) {
  active_.clear();
  walked_.clear();
  walked_slots_.clear();
  walked_rows_.clear();
  int64_t first_mark = INT64_MAX;
  for (uint32_t slot = 0; slot < marked_.size(); ++slot) {
    MarkedKey& marked = marked_[slot];
    marked.active = marked.current < marked.span_count;
    if (!marked.active) continue;
    marked.replay_from = marked.spans[marked.current].first;
    marked.scan = {program_.first_time(), marked.replay_from - 1};
    first_mark = std::min(first_mark, marked.replay_from);
    marked.last_replayed.reset();
    marked.walk = {};
    active_.push_reserved(slot);
  }
  const TimeRange range = scan_range();
  const auto segments = history.segments();
  for (size_t i = std::min(history.segments_before(end_of(range.last)) + 1, segments.size()); i-- > 0;) {
    if (active_.empty() || segments[i]->last().time < range.first) break;
    TRY_ASSIGN(const Batch rows, active_rows(history.store(), *segments[i], range));
    if (rows.rows == 0) continue;
    // Nearer to the marks, the replay needs rows that the walk does not.
    if (segments[i]->last().time < first_mark) TRY_ALLOC(note_walked(*segments[i], rows));
    TRY(reach_.look_at(rows));
    const int64_t* times = program_.shape().positions(rows).times;
    for (size_t row = rows.rows; row-- > 0;) {
      MarkedKey& marked = marked_[slots_[row]];
      if (!marked.active || times[row] > marked.scan.last) continue;
      marked.replay_from = times[row];
      marked.active = !reach_.step(marked.walk, row, times[row]);
    }
  }
  for (const uint32_t slot : active_) {
    MarkedKey& marked = marked_[slot];
    if (!marked.active || !history_.has_base(marked.key)) continue;
    TRY_ASSIGN(marked.last_replayed, history_.rewind(marked.key, marked.replay_from, spare(slot)));
  }
  return {};
}

bool WindowRepair::note_walked(const Segment& segment, const Batch& rows) {
  if (walked_rows_.rows() + rows.rows > kMostWalkedRows) return true;
  return walked_.push({&segment, walked_rows_.rows(), rows.rows}) && walked_rows_.append(rows) &&
         walked_slots_.append(slots_);
}

Result<Batch> WindowRepair::rows_to_replay(ColumnStore& store, const Segment& segment, TimeRange range) {
  while (!walked_.empty() && walked_.back().segment->last() < segment.first())
    walked_.truncate(walked_.size() - 1);
  if (walked_.empty() || walked_.back().segment != &segment) return active_rows(store, segment, range);
  const WalkedSegment& walked = walked_.back();
  slots_.clear();
  TRY_ALLOC(slots_.append(Selection(walked_slots_).subspan(walked.first, walked.rows)));
  return walked_rows_.batch(walked.first, walked.rows);
}

Status WindowRepair::replay(const RowSet& history, RowSet* output) {
  active_.clear();
  for (uint32_t slot = 0; slot < marked_.size(); ++slot) {
    MarkedKey& marked = marked_[slot];
    marked.active = marked.current < marked.span_count;
    if (!marked.active) continue;
    marked.scan = {marked.replay_from, program_.last_of(program_.states().record(marked.key)).time};
    if (output == nullptr) marked.scan.last = marked.spans[0].first - 1;
    marked.walk = {};
    active_.push_reserved(slot);
  }
  const TimeRange range = scan_range();
  for (const Ref<Segment>& segment :
       history.segments().subspan(history.segments_before(start_of(range.first)))) {
    if (active_.empty() || segment->first().time > range.last) break;
    TRY_ASSIGN(const Batch rows, rows_to_replay(history.store(), *segment, range));
    for (size_t first = 0; first < rows.rows; first += kReplayRows) {
      TRY(replay_rows(slice(rows, first, std::min(kReplayRows, rows.rows - first), vectors_),
                      slots_.data() + first));
      if (output == nullptr || results_.rows() + kReplayRows <= kBatchRows) continue;
      TRY(output->edit({}, results_.batch()));
      results_.clear();
    }
  }
  if (output != nullptr) TRY(output->edit({}, results_.batch()));
  results_.clear();
  return {};
}

Status WindowRepair::replay_rows(const Batch& rows, const uint32_t* slots) {
  TRY(reach_.look_at(rows));
  const Positions positions = program_.shape().positions(rows);
  const int64_t* times = positions.times;
  selection_.clear();
  records_.clear();
  unwanted_.clear();
  TRY_ALLOC(selection_.reserve(rows.rows) && records_.reserve(rows.rows) && unwanted_.reserve(rows.rows));
  for (uint32_t row = 0; row < rows.rows; ++row) {
    MarkedKey& marked = marked_[slots[row]];
    if (!marked.active || times[row] < marked.scan.first || positions[row] <= marked.last_replayed) continue;
    selection_.push_reserved(row);
    records_.push_reserved(spare(slots[row]));
    marked.last_replayed = positions[row];
    unwanted_.push_reserved(follow(marked, row, times[row]) ? 0 : 1);
  }
  if (selection_.empty()) return {};
  TRY_ASSIGN(const Batch chosen, pick_rows(rows, selection_, replayed_));
  TRY_ASSIGN(const Batch results, program_.advance(chosen, records_.data(), unwanted_.data()));
  counts_.rows_replayed += results.rows;
  if (results.rows != 0) TRY_ALLOC(results_.append(results));
  if (!is_endless()) return {};
  for (const uint32_t row : selection_) history_.count_row(marked_[slots[row]].key);
  for (const uint32_t row : selection_) {
    const MarkedKey& marked = marked_[slots[row]];
    if (history_.is_due(marked.key)) TRY(history_.keep(marked.key, spare(slots[row]), *marked.last_replayed));
  }
  return {};
}

// Passes one of the key's rows. False for a row that only warms the state up.
bool WindowRepair::follow(MarkedKey& marked, size_t row, int64_t time) const {
  if (time < marked.spans[marked.current].first) return false;
  while (marked.current + 1 < marked.span_count && time >= marked.spans[marked.current + 1].first) {
    ++marked.current;
    marked.walk = {};
  }
  if (time > marked.spans[marked.current].last && reach_.step(marked.walk, row, time)) {
    marked.active = false;
    ++marked.current;
  }
  return true;
}

// A key that is still active has run out of rows.
Status WindowRepair::finish_replay() {
  for (size_t slot = 0; slot < marked_.size(); ++slot) {
    MarkedKey& marked = marked_[slot];
    if (marked.active) {
      // The newest rows are the likeliest to change again.
      if (is_endless() && marked.last_replayed)
        TRY(history_.keep(marked.key, spare(slot), *marked.last_replayed));
      std::swap_ranges(spare(slot), spare(slot + 1), program_.states().record(marked.key));
      // Its last row may have gone. Were that one remembered, every earlier row to come would count as late.
      if (marked.last_replayed)
        program_.last_of(program_.states().record(marked.key)) = *marked.last_replayed;
      marked.current = marked.span_count;
    }
    program_.release(spare(slot));
  }
  return {};
}

TimeRange WindowRepair::scan_range() const {
  TimeRange range{INT64_MAX, INT64_MIN};
  for (const uint32_t slot : active_) {
    range = {std::min(range.first, marked_[slot].scan.first), std::max(range.last, marked_[slot].scan.last)};
  }
  return range;
}

// Drops the finished keys that it meets from the active list.
Result<bool> WindowRepair::may_hold_active(ColumnStore& store, const Segment& segment) {
  Ref<Column> filter;
  for (size_t i = active_.size(); i-- > 0;) {
    const MarkedKey& marked = marked_[active_[i]];
    if (!marked.active) {
      active_[i] = active_.back();
      active_.truncate(active_.size() - 1);
      continue;
    }
    if (marked.scan.last < segment.first().time || marked.scan.first > segment.last().time) continue;
    if (key_columns_.empty()) return true;
    if (!filter) {
      TRY_ASSIGN(filter, segment.key_filter(store, key_columns_));
    }
    if (may_hold_key(*filter, marked.print)) return true;
  }
  return false;
}

// The segment's rows within the range that pass the filter and belong to an active key.
Result<Batch> WindowRepair::active_rows(ColumnStore& store, const Segment& segment, TimeRange range) {
  TRY_ASSIGN(const bool worth_reading, may_hold_active(store, segment));
  if (!worth_reading) return Batch{};
  TRY_ASSIGN(const size_t first, reader_.count_before(segment, start_of(range.first)));
  TRY_ASSIGN(const size_t end, reader_.count_before(segment, end_of(range.last)));
  if (first >= end) return Batch{};
  counts_.rows_scanned += end - first;
  TRY_ASSIGN(Batch rows, reader_.read(segment, program_.columns(), first, end - first));
  TRY_ASSIGN(
      rows, find_in_index(store, segment, first, end) ? pick_rows(rows, selection_, of_keys_) : screen(rows));
  if (rows.rows != 0) {
    TRY_ASSIGN(rows, program_.filter(rows));
  }
  return rows.rows == 0 ? rows : keep_active(rows);
}

bool WindowRepair::find_in_index(ColumnStore& store, const Segment& segment, size_t first, size_t end) {
  prints_.clear();
  if (key_columns_.empty() || !prints_.reserve(active_.size())) return false;
  for (const uint32_t slot : active_) {
    if (marked_[slot].active) prints_.push_reserved(marked_[slot].print);
  }
  return indexes_.find(store, segment, key_columns_, prints_, first, end, selection_);
}

// Quickly drops most rows of other keys, if the active ones are few, by the last bits of their prints. It
// reads only the keys that are plain columns, as one that is computed may fail on a row that the filter
// drops.
Result<Batch> WindowRepair::screen(const Batch& rows) {
  constexpr size_t kPrints = 8192;
  if (plain_keys_.empty() || active_.size() > kPrints / 4) return rows;
  std::array<uint8_t, kPrints> is_wanted{};
  for (const uint32_t slot : active_)
    is_wanted[marked_[slot].print % kPrints] |= marked_[slot].active ? 1 : 0;
  vectors_.clear();
  for (const size_t i : plain_keys_) vectors_.push_back(rows.columns[program_.plan().partition()[i].index]);
  TRY_ALLOC(screened_.resize(rows.rows));
  const auto look_up = [&is_wanted, flags = screened_.data(), count = rows.rows](const auto* prints) {
#pragma GCC unroll 8
    for (size_t row = 0; row < count; ++row) flags[row] = is_wanted[prints[row] % kPrints];
  };
  if (is_lone_symbol(vectors_)) {
    look_up(vectors_[0].values<uint32_t>());
  } else {
    TRY_ALLOC(prints_.resize(rows.rows));
    fingerprint_keys(vectors_, rows.rows, prints_.data());
    look_up(prints_.data());
  }
  TRY_ALLOC(select_flagged(screened_, selection_));
  return pick_rows(rows, selection_, of_keys_);
}

Result<Batch> WindowRepair::keep_active(const Batch& rows) {
  TRY_ASSIGN(const Selection keys, program_.states().find(rows));
  selection_.clear();
  slots_.clear();
  TRY_ALLOC(selection_.reserve(rows.rows) && slots_.reserve(rows.rows));
  const std::span<const uint32_t> slot_of_key = slot_of_key_;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    const uint32_t slot = keys[row] < slot_of_key.size() ? slot_of_key[keys[row]] : kNoSlot;
    if (slot == kNoSlot || !marked_[slot].active) continue;
    selection_.push_reserved(row);
    slots_.push_reserved(slot);
  }
  return pick_rows(rows, selection_, passed_);
}

}  // namespace freshet
