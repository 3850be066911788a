#include "exec/window_stage.h"

#include <numeric>

namespace freshet {
namespace {

// A time that no row has. It comes first in the stored state of a key that has a base, unless all keys have a
// history.
constexpr int64_t kHasBase = INT64_MIN;

}  // namespace

WindowStage::WindowStage(Runtime& runtime, WindowStagePlan plan, const RowShape& input)
    : program_(runtime, std::move(plan), input),
      repair_(runtime, program_),
      pages_(runtime.memory, 6),
      input_time_column_(*input.time_column),
      on_time_rows_(runtime.memory),
      on_time_(runtime.memory, program_.shape().types) {
  find_repeated_columns();
}

void WindowStage::find_repeated_columns() {
  const WindowStagePlan& plan = program_.plan();
  repeated_.clear();
  for (const Expression& output : plan.outputs) {
    const bool repeats = output.is_column() && output.index < plan.columns.size();
    repeated_.push_back(repeats ? std::optional(plan.columns[output.index]) : std::nullopt);
  }
  repeated_.emplace_back(program_.columns().back());
}

Status WindowStage::store(const Batch& rows, const RowSet& input, RowSet& output) const {
  if (program_.plan().filter) return output.edit({}, rows);
  return output.store_alike(rows, {input, repeated_, program_.first_time()});
}

void WindowStage::move_columns(std::vector<size_t> columns, const RowShape& input) {
  program_.move_columns(std::move(columns), input);
  repair_.find_key_columns();
  find_repeated_columns();
  input_time_column_ = *input.time_column;
}

Result<std::span<const Block>> WindowStage::save(DataFiles& files) {
  KeyedStates& states = program_.states();
  TRY_ALLOC(!repair_.is_endless() || repair_.history().cover_keys());
  return pages_.save(files, states.keys().size(), [&](size_t first, size_t end, Buffer<char>& bytes) {
    return encode_keyed(states, first, end, bytes, [&](uint32_t key) -> Status {
      char* record = states.record(key);
      ByteWriter writer(bytes);
      const bool has_base = !repair_.is_endless() && repair_.history().has_base(key);
      if (has_base) writer.signed_varint(kHasBase);
      writer.signed_varint(program_.last_of(record).time);
      writer.signed_varint(program_.last_of(record).id);
      program_.stream().save(record, writer);
      if (has_base || repair_.is_endless()) repair_.history().save(key, writer);
      TRY_ALLOC(writer.ok());
      return {};
    });
  });
}

Status WindowStage::load(std::span<const Block> pages, const RowSet& input) {
  newest_time_ = input.newest_time();
  KeyedStates& states = program_.states();
  return pages_.load(pages, [&](std::string_view bytes, size_t most) {
    return decode_keyed(states, bytes, most, [&](uint32_t key, ByteReader& reader) -> Status {
      char* record = states.record(key);
      const int64_t first = reader.signed_varint();
      const bool has_history = first == kHasBase || repair_.is_endless();
      program_.last_of(record) = {first == kHasBase ? reader.signed_varint() : first, reader.signed_varint()};
      reader.require(input.shape().scale().is_valid(program_.last_of(record).time));
      WindowHistory& history = repair_.history();
      TRY_ALLOC(program_.stream().load(record, reader, states.pool()) &&
                (!has_history || (history.cover_keys() && history.load(key, reader))));
      return {};
    });
  });
}

Result<Delta> WindowStage::update(const Delta& delta, const RowSet& input, RowSet& output,
                                  const InterruptFlag* interrupt) {
  if (!repair_.key_columns().empty()) TRY(input.index_keys(repair_.key_columns(), program_.first_time()));
  repair_.indexes().age();
  Result<Delta> made = follow(delta, input, output, interrupt);
  newest_time_ = input.newest_time();
  counts_.repair = repair_.take_counts();
  return made;
}

Result<Delta> WindowStage::follow(const Delta& delta, const RowSet& input, RowSet& output,
                                  const InterruptFlag* interrupt) {
  // The usual commit adds a few rows on time, which is one edit and needs no draft.
  change_ = {};
  const bool only_adds = delta.change != nullptr && delta.change->removed.rows == 0;
  if (only_adds) {
    count_left_out(*delta.change);
    TRY_ASSIGN(change_.added, take_added(delta.change->added));
    if (!repair_.is_needed()) {
      TRY(store(change_.added, input, output));
      return Delta{&change_, {}};
    }
  }

  RowSet draft = output;
  TRY(store(change_.added, input, draft));
  for (ChangeFeed feed(delta, input); !only_adds;) {
    if (interrupt != nullptr) TRY(check_interrupt(*interrupt));
    TRY_ASSIGN(const Change* change, feed.next());
    if (change == nullptr) break;
    count_left_out(*change);
    TRY(take_removed(change->removed, draft));
    TRY_ASSIGN(const Batch added, take_added(change->added));
    TRY(store(added, input, draft));
  }
  if (repair_.is_needed()) {
    TRY(repair_.run(input, draft));
    if (!program_.plan().filter)
      draft.share_newest(output.segments().size(), {input, repeated_, program_.first_time()});
  }
  return Delta{nullptr, std::exchange(output, std::move(draft))};
}

Status WindowStage::take_removed(const Batch& stored, RowSet& output) {
  if (stored.rows == 0) return {};
  repair_.indexes().forget();
  TRY_ASSIGN(const Batch rows, program_.admit(stored));
  if (rows.rows == 0) return {};
  const Positions positions = program_.shape().positions(rows);
  TRY_ASSIGN(const Selection keys, program_.states().intern(rows));
  pages_.touch(keys);
  for (size_t row = 0; row < rows.rows; ++row) TRY_ALLOC(repair_.mark(keys[row], positions.times[row]));
  return output.edit(positions, {});
}

void WindowStage::count_left_out(const Change& change) {
  if (!newest_time_ || program_.first_time() == INT64_MIN) return;
  counts_.skipped += std::max(count_frozen(change.removed), count_frozen(change.added));
  for (size_t row = 0; row < change.added.rows; ++row) {
    const int64_t time = change.added.columns[input_time_column_].values<int64_t>()[row];
    if (time >= program_.plan().start_time) break;
    ++(time < *newest_time_ ? counts_.early_and_late : counts_.early_in_order);
  }
}

size_t WindowStage::count_frozen(const Batch& stored) const {
  if (stored.rows == 0) return 0;
  const std::span times(stored.columns[input_time_column_].values<int64_t>(), stored.rows);
  return static_cast<size_t>(std::ranges::lower_bound(times, program_.first_time()) -
                             std::ranges::lower_bound(times, program_.plan().start_time));
}

// Gives the output of the rows that are on time.
Result<Batch> WindowStage::take_added(const Batch& stored) {
  if (stored.rows == 0) return Batch{};

  TRY_ASSIGN(Batch rows, program_.admit(stored));
  if (rows.rows == 0) return Batch{};
  TRY_ASSIGN(const Selection keys, program_.states().intern(rows));
  pages_.touch(keys);
  TRY_ASSIGN(char** records, program_.states().records(keys));
  TRY_ASSIGN(const size_t on_time, set_aside_late(program_.shape().positions(rows), keys, records));
  if (on_time == 0) return Batch{};
  if (on_time < rows.rows) {
    TRY_ASSIGN(rows, pick_rows(rows, on_time_rows_, on_time_));
  }
  TRY_ASSIGN(const Batch results, program_.advance(rows, records));
  if (repair_.is_endless()) TRY(keep_history(keys));
  return results;
}

// A key that awaits repair has not taken all of its rows.
Status WindowStage::keep_history(Selection keys) {
  WindowHistory& history = repair_.history();
  TRY_ALLOC(history.cover_keys());
  for (const uint32_t key : keys) history.count_row(key);
  for (const uint32_t key : keys) {
    if (!history.is_due(key) || repair_.is_marked(key)) continue;
    char* record = program_.states().record(key);
    TRY(history.keep(key, record, program_.last_of(record)));
  }
  return {};
}

// For the keys that may have rows between the old horizon and the new.
Status WindowStage::keep_bases(const RowSet& before, int64_t horizon) {
  if (program_.plan().windows.empty() || horizon <= program_.first_time()) return {};
  KeyedStates& states = program_.states();
  for (uint32_t key = 0; key < states.keys().size(); ++key) {
    if (program_.last_of(states.record(key)).time < program_.first_time()) continue;
    pages_.touch(key);
    TRY_ALLOC(repair_.mark(key, horizon));
  }
  return repair_.keep_bases(before);
}

Status WindowStage::expire(const Delta& delta, const RowSet& input, std::optional<int64_t> horizon) {
  if (!repair_.is_endless() && horizon) TRY(keep_bases(delta.before, *horizon));
  repair_.indexes().forget();
  if (!repair_.is_endless()) return {};
  WindowHistory& history = repair_.history();
  const Position first_left = input.rows() == 0 ? end_of(INT64_MAX) : input.segments().front()->first();
  for (ChangeFeed feed(delta, input);;) {
    TRY_ASSIGN(const Change* change, feed.next());
    const size_t oldest =
        change != nullptr ? input.shape().positions(change->removed).count_before(first_left) : 0;
    if (oldest == 0) return {};
    TRY_ASSIGN(const Batch rows, program_.admit({change->removed.columns, oldest}));
    if (rows.rows == 0) continue;
    TRY_ASSIGN(const Selection keys, program_.states().intern(rows));
    pages_.touch(keys);
    TRY_ALLOC(history.cover_keys());
    TRY(history.pass_expired(rows, keys));
  }
}

// A row is late if its key has had a later one, or awaits repair. Returns how many are on time; if that is
// not all, it lists them and moves their records to the front.
Result<size_t> WindowStage::set_aside_late(const Positions& positions, Selection keys, char** records) {
  // Copies, which stores to states cannot alias.
  const Positions given = positions;
  const size_t offset = program_.state_bytes();
  const auto last_of = [offset](char* record) -> Position& {
    char* const after_state = record + offset;
    return *reinterpret_cast<Position*>(after_state);
  };
  size_t on_time = 0;
  for (const size_t end = repair_.is_needed() ? 0 : keys.size(); on_time < end; ++on_time) {
    Position& last = last_of(records[on_time]);
    const Position position{given.times[on_time], given.ids[on_time]};
    if (position.time <= last.time && position <= last && last.id != 0) [[unlikely]]
      break;
    last = position;
  }
  if (on_time == keys.size()) return on_time;

  TRY_ALLOC(on_time_rows_.resize(keys.size()));
  uint32_t* on_time_rows = on_time_rows_.data();
  std::iota(on_time_rows, on_time_rows + on_time, 0);
  for (auto row = static_cast<uint32_t>(on_time); row < keys.size(); ++row) {
    char* record = records[row];
    Position& last = last_of(record);
    const Position position{given.times[row], given.ids[row]};
    const bool is_last = position.time > last.time || position > last || last.id == 0;
    if (is_last) last = position;
    if (is_last && !repair_.is_marked(keys[row])) [[likely]] {
      records[on_time] = record;
      on_time_rows[on_time++] = row;
      continue;
    }
    counts_.late += is_last ? 0 : 1;
    TRY_ALLOC(repair_.mark(keys[row], position.time));
  }
  on_time_rows_.truncate(on_time);
  return on_time;
}

}  // namespace freshet
