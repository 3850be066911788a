// min, max, first_value, last_value and nth_value: the aggregates whose result is one of their rows.
#include <tuple>

#include "column/compare.h"
#include "function/aggregate_kinds.h"
#include "function/aggregate_policy.h"

namespace freshet {
namespace {

// The order of compare(), with its ties broken, so that min and max do not depend on the order of rows.
template <class T>
bool precedes(const T& a, const T& b) {
  return a < b;
}

bool precedes(double a, double b) {
  const int order = compare(a, b);
  return order != 0 ? order < 0 : std::bit_cast<int64_t>(a) < std::bit_cast<int64_t>(b);
}

bool precedes(const Interval& a, const Interval& b) {
  const int order = compare(a, b);
  return order != 0 ? order < 0 : std::tie(a.months, a.days) < std::tie(b.months, b.days);
}

// Whether beats() is right for the value. It is not for a NaN, nor for a zero with a sign to tell apart.
bool has_plain_order(double value) { return std::abs(value) > 0; }
bool has_plain_order(int64_t /*value*/) { return true; }

// A held NaN is the greatest double.
template <Pick::Rule kRule, class T>
bool beats(T value, T held) {
  return kRule == Pick::kLeast ? !(held <= value) : held < value;
}

// Whether the older value cannot be the result as long as the newer one is in the frame.
template <class T>
bool supersedes(Pick::Rule rule, const T& newer, const T& older) {
  if (rule == Pick::kLeast) return !precedes(older, newer);
  if (rule == Pick::kGreatest) return !precedes(newer, older);
  return rule == Pick::kLast;
}

// For frames that only grow: keeps the one value.
template <class T>
struct SinglePick {
  using Input = T;
  using Output = T;
  struct State {
    Cell<T> picked;
    uint64_t rows;  // without the NULLs, if they are skipped
  };
  static constexpr Removal kRemoval = Removal::kNever;
  static constexpr uint64_t kVersion = 1;

  bool add(State& state, Cell<T> cell, Pool& pool) const {
    if (pick.skips_nulls && cell.is_null()) return true;
    if (state.rows++ != pick.offset && !supersedes(pick.rule, cell.value(), state.picked.value()))
      return true;
    if (!keep(cell, pool)) return false;
    discard(state.picked, pool);
    state.picked = cell;
    return true;
  }

  // For min and max of numbers.
  size_t add_leading(const States& states, std::span<const Vector> arguments) const {
    if constexpr (std::is_same_v<T, double> || std::is_same_v<T, int64_t>) {
      if (pick.rule > Pick::kGreatest) return 0;
      pick.rule == Pick::kLeast ? add_numbers<Pick::kLeast>(states, arguments[0])
                                : add_numbers<Pick::kGreatest>(states, arguments[0]);
      return states.rows;
    }
    return 0;
  }

  template <Pick::Rule kRule>
  void add_numbers(const States states, const Vector values) const {
    Cell<T> unused;
    for (size_t row = 0; row < states.rows; ++row) {
      if (values.is_null(row)) continue;
      auto& state = states.at<State>(row);
      const T value = values.values<T>()[row];
      if (!has_plain_order(value)) [[unlikely]] {
        add(state, Cell<T>(value), states.pool);
        continue;
      }
      // In small groups a new extreme is too common to be predicted, so it is taken without a branch.
      const unsigned takes = flag(state.rows++ == 0) | flag(beats<kRule>(value, state.picked.value()));
      *choose_pointer(takes != 0, &state.picked, &unused) = Cell<T>(value);
    }
  }

  bool forget(State& state, Cell<T> cell, Pool& /*pool*/) const {
    if (pick.rule != Pick::kLeast && pick.rule != Pick::kGreatest) return false;
    if (cell.is_null()) return true;
    const int order = compare(cell.value(), state.picked.value());
    if (state.rows <= 1 || (pick.rule == Pick::kLeast ? order <= 0 : order >= 0)) return false;
    --state.rows;
    return true;
  }

  // A later row of the source would be needed, and is gone.
  bool can_merge() const { return pick.offset == 0; }
  bool merge(State& state, const State& other, Pool& pool) const {
    if (other.rows == 0) return true;
    const uint64_t rows = state.rows + other.rows;
    if (!add(state, other.picked, pool)) return false;
    state.rows = rows;
    return true;
  }

  static Outcome finish(const State& state, ResultSlot<T> slot) { return slot.set(state.picked); }
  static void release(State& state, Pool& pool) { discard(state.picked, pool); }

  static void save(const State& state, ByteWriter& writer) {
    writer.varint(state.rows);
    writer.varint(state.picked.is_null() ? 0 : 1);
    if (!state.picked.is_null()) save_value(writer, state.picked.value());
  }

  bool load(State& state, ByteReader& reader, Pool& pool) const {
    state.rows = reader.varint(INT64_MAX);
    if (reader.varint(state.rows == 0 ? 0 : 1) == 0) return true;
    T value{};
    load_value(reader, value);
    reader.require(is_sound(value, type));
    if (!keep(value, pool)) return false;
    state.picked = Cell<T>(value);
    return true;
  }

  Pick pick;
  Type type;
};

// For moving frames: keeps the values that may yet be the result, oldest first. For min and max that is a
// monotonic deque, and for last_value a single value. A NULL is a gap among the positions.
template <class T>
struct MovingPick {
  using Input = T;
  using Output = T;
  struct Candidate {
    T value;
    uint64_t position;
  };
  struct State {
    Ring<Candidate> candidates;
    // The positions of the frame's rows.
    uint64_t begin;
    uint64_t end;
  };
  static constexpr Removal kRemoval = Removal::kOldestRow;
  static constexpr uint64_t kVersion = 1;

  bool add(State& state, Cell<T> cell, Pool& pool) const {
    const uint64_t position = state.end++;
    return cell.is_null() || push(state, {cell.value(), position}, pool);
  }

  static void evict_oldest(State& state, Pool& pool) {
    if (!state.candidates.empty() && state.candidates.front().position == state.begin) {
      discard(state.candidates.front().value, pool);
      state.candidates.pop_front();
    }
    ++state.begin;
  }

  bool merge(State& state, const State& other, Pool& pool) const {
    for (uint32_t i = 0, count = other.candidates.size(); i < count; ++i) {
      const Candidate& candidate = other.candidates[i];
      if (!push(state, {candidate.value, state.end + (candidate.position - other.begin)}, pool)) return false;
    }
    state.end += rows_in(other);
    return true;
  }

  Outcome finish(const State& state, ResultSlot<T> slot) const {
    return slot.set(result(state, pick.offset));
  }

  Outcome finish(std::span<const State> parts, ResultSlot<T> slot) const {
    Cell<T> picked;
    uint64_t offset = pick.offset;
    for (const State& part : parts) {
      if (pick.skips_nulls) {
        const Cell<T> cell = result(part, 0);
        if (!cell.is_null() && (picked.is_null() || supersedes(pick.rule, cell.value(), picked.value())))
          picked = cell;
      } else if (offset < rows_in(part)) {
        picked = result(part, offset);
        if (pick.rule != Pick::kLast) break;
      } else {
        offset -= rows_in(part);
      }
    }
    return slot.set(picked);
  }

  static void release(State& state, Pool& pool) {
    for (uint32_t i = 0; i < state.candidates.size(); ++i) discard(state.candidates[i].value, pool);
    state.candidates.release(pool);
  }

  static void save(const State& state, ByteWriter& writer) {
    writer.varint(rows_in(state));
    writer.varint(state.candidates.size());
    const Ring<Candidate>& candidates = state.candidates;
    save_words(writer, candidates.size(), [&](uint32_t i) { return candidates[i].position - state.begin; });
    if constexpr (kWordsIn<T> == 1) {
      save_words(writer, candidates.size(),
                 [&](uint32_t i) { return std::bit_cast<uint64_t>(candidates[i].value); });
    } else {
      for (uint32_t i = 0; i < candidates.size(); ++i) save_value(writer, candidates[i].value);
    }
  }

  bool load(State& state, ByteReader& reader, Pool& pool) const {
    state.end = reader.varint(INT64_MAX);
    const uint32_t size = load_ring_size(reader, state.end);
    const StoredWords positions(reader, size);
    const StoredWords values(reader, size * kWordsIn<T>);
    uint64_t earliest = 0;
    for (uint32_t i = 0; i < size && reader.ok(); ++i) {
      Candidate candidate{{}, positions[i]};
      if constexpr (kWordsIn<T> == 1) {
        candidate.value = std::bit_cast<T>(values[i]);
      } else {
        load_value(reader, candidate.value);
        reader.require(is_sound(candidate.value, type));
      }
      if (!reader.require(candidate.position >= earliest && candidate.position < state.end)) break;
      if (!push(state, candidate, pool)) return false;
      earliest = candidate.position + 1;
    }
    return true;
  }

  bool accepts(T value) const { return is_sound(value, type); }
  static uint64_t rows_in(const State& state) { return state.end - state.begin; }

  bool push(State& state, Candidate candidate, Pool& pool) const {
    if (!keep(candidate.value, pool)) return false;
    Ring<Candidate>& candidates = state.candidates;
    while (!candidates.empty() && supersedes(pick.rule, candidate.value, candidates.back().value)) {
      discard(candidates.back().value, pool);
      candidates.pop_back();
    }
    if (candidates.push(candidate, pool)) return true;
    discard(candidate.value, pool);
    return false;
  }

  Cell<T> result(const State& state, uint64_t offset) const {
    const Ring<Candidate>& candidates = state.candidates;
    if (candidates.empty()) return {};
    if (pick.skips_nulls) return Cell<T>(candidates.front().value);
    const uint64_t position = pick.rule == Pick::kLast ? state.end - 1 : state.begin + offset;
    // The row is at index `offset` if no NULL comes before it, and otherwise earlier.
    auto high = static_cast<uint32_t>(std::min<uint64_t>(offset, candidates.size() - 1));
    for (uint32_t low = 0; low < high && candidates[high].position > position;) {
      const uint32_t middle = (low + high) / 2;
      if (candidates[middle].position < position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return candidates[high].position == position ? Cell<T>(candidates[high].value) : Cell<T>();
  }

  Pick pick;
  Type type;
};

}  // namespace

AggregatePointer make_pick(Pick pick, const Type& type, bool moving_frame) {
  return visit_value_layout(type, [&]<class T>(T) {
    return moving_frame ? make_aggregate(MovingPick<T>{pick, type}, true)
                        : make_aggregate(SinglePick<T>{pick, type}, false);
  });
}

}  // namespace freshet
