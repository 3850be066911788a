// first, last, arg_min and arg_max while no row leaves: each keeps the one row that sorts first.
#include "function/aggregate_keyed.h"
#include "function/aggregate_policy.h"

namespace freshet {

// A row of (value, ordering, arrival) as its vectors hold it, each a 64-bit integer or real.
struct WordRow {  // NOLINT(misc-use-internal-linkage): a template of the header is specialised for it
  uint64_t value = 0;
  uint64_t ordering = 0;
  uint64_t arrival = 0;
  bool value_is_null = false;
};

template <>
class CellReader<WordRow> {
 public:
  explicit CellReader(std::span<const Vector> arguments)
      : value_(arguments[0]), ordering_(arguments[1]), arrival_(arguments[2]) {}

  Cell<WordRow> operator[](size_t row) const {
    if (ordering_.is_null(row)) return {};
    return Cell(WordRow{word_at(value_, row), word_at(ordering_, row),
                        arrival_.is_null(row) ? uint64_t{INT64_MAX} : word_at(arrival_, row),
                        value_.is_null(row)});
  }

 private:
  static uint64_t word_at(const Vector& vector, size_t row) {
    uint64_t word = 0;
    std::memcpy(&word, vector.values<char>() + (row * sizeof(word)), sizeof(word));
    return word;
  }

  Vector value_;
  Vector ordering_;
  Vector arrival_;
};

namespace {

struct LeastKey {
  using Input = RowKey;
  using Output = AnyValue;
  struct alignas(8) State {
    RowKey key;  // empty if there is none
  };
  static constexpr Removal kRemoval = Removal::kNever;
  static constexpr uint64_t kVersion = 1;

  static bool add(State& state, Cell<RowKey> cell, Pool& pool) {
    RowKey key = cell.value();
    if (key.empty() || (!state.key.empty() && state.key <= key)) return true;
    if (!keep(key, pool)) return false;
    discard(std::exchange(state.key, key), pool);
    return true;
  }
  static bool forget(const State& state, Cell<RowKey> cell, Pool& /*pool*/) {
    return cell.is_null() || state.key < cell.value();
  }
  static bool merge(State& state, const State& other, Pool& pool) {
    return add(state, Cell(other.key), pool);
  }
  bool renumber(State& state, int64_t& next, Pool& /*pool*/) const {
    if (!state.key.empty())
      shape.set_arrival({const_cast<char*>(state.key.data()), state.key.size()}, next++);
    return true;
  }

  Outcome finish(const State& state, ResultSlot<Output> slot) const {
    if (state.key.empty()) return slot.set_null();
    return shape.read(state.key, shape.fields().size() - 1).write_to(slot);
  }

  static void release(State& state, Pool& pool) { discard(state.key, pool); }
  static void save(const State& state, ByteWriter& writer) { writer.text(state.key); }
  bool load(State& state, ByteReader& reader, Pool& pool) const {
    const RowKey key = reader.text();
    return !reader.require(key.empty() || shape.is_valid(key)) || add(state, Cell(key), pool);
  }

  KeyShape shape;
};

struct LeastWord {
  using Input = WordRow;
  using Output = AnyValue;
  enum Content : uint8_t { kNoRow, kValue, kNullValue };
  struct State {
    // These two are in the order of the key, and the value is as its vector holds it.
    uint64_t ordering;
    uint64_t arrival;
    uint64_t value;
    Content content;
  };
  static constexpr Removal kRemoval = Removal::kNever;
  static constexpr uint64_t kVersion = 1;

  bool add(State& state, Cell<WordRow> cell, Pool& pool) const {
    return !counts(cell) || merge(state, state_of(cell.value()), pool);
  }
  // For rows without NULLs, in the order of an integer or a time.
  size_t add_leading(const States& states, std::span<const Vector> arguments) const {
    if (real_ordering || std::ranges::any_of(arguments, &Vector::nulls)) return 0;
    const States batch = states;
    const char* values = arguments[0].values<char>();
    const auto* orderings = arguments[1].values<uint64_t>();
    const auto* arrivals = arguments[2].values<uint64_t>();
    const uint64_t ordering_mask = ordering_flip ^ kWordSign;
    const uint64_t arrival_mask = arrival_flip ^ kWordSign;
    State unused{};
    for (size_t row = 0; row < batch.rows; ++row) {
      auto& state = batch.at<State>(row);
      const uint64_t ordering = orderings[row] ^ ordering_mask;
      const uint64_t arrival = arrivals[row] ^ arrival_mask;
      uint64_t value = 0;
      std::memcpy(&value, values + (row * sizeof(value)), sizeof(value));
      // In small groups a first row is too common to be predicted, so it is taken without a branch.
      unsigned takes = flag(state.content == kNoRow) | flag(ordering < state.ordering);
      if (ordering == state.ordering) [[unlikely]]
        takes |= flag(precedes({ordering, arrival, value, kValue}, state));
      *choose_pointer(takes != 0, &state, &unused) = {ordering, arrival, value, kValue};
    }
    return batch.rows;
  }
  bool forget(const State& state, Cell<WordRow> cell, Pool& /*pool*/) const {
    return !counts(cell) || precedes(state, state_of(cell.value()));
  }
  bool merge(State& state, const State& other, Pool& /*pool*/) const {
    if (other.content != kNoRow && (state.content == kNoRow || precedes(other, state))) state = other;
    return true;
  }
  bool renumber(State& state, int64_t& next, Pool& /*pool*/) const {
    if (state.content != kNoRow) state.arrival = ordered_word(next++) ^ arrival_flip;
    return true;
  }

  Outcome finish(const State& state, ResultSlot<Output> slot) const {
    if (state.content != kValue) return slot.set_null();
    return real_value ? slot.set(std::bit_cast<double>(state.value))
                      : slot.set(static_cast<int64_t>(state.value));
  }

  static void save(const State& state, ByteWriter& writer) {
    writer.varint(state.content);
    for (const uint64_t word : {state.ordering, state.arrival, state.value}) writer.fixed(word);
  }
  static bool load(State& state, ByteReader& reader, Pool& /*pool*/) {
    state.content = static_cast<Content>(reader.varint(kNullValue));
    for (uint64_t* word : {&state.ordering, &state.arrival, &state.value}) *word = reader.fixed<uint64_t>();
    return true;
  }

  bool counts(Cell<WordRow> cell) const {
    return !cell.is_null() && !(skips_nulls && cell.value().value_is_null);
  }

  State state_of(WordRow row) const {
    const uint64_t ordering =
        real_ordering ? ordered_word(std::bit_cast<double>(row.ordering) + 0.0) : row.ordering ^ kWordSign;
    return {ordering ^ ordering_flip, row.arrival ^ kWordSign ^ arrival_flip,
            row.value_is_null ? 0 : row.value, row.value_is_null ? kNullValue : kValue};
  }

  bool precedes(const State& a, const State& b) const {
    if (a.ordering != b.ordering) [[likely]]
      return a.ordering < b.ordering;
    if (a.arrival != b.arrival) return a.arrival < b.arrival;
    if (a.content != b.content) return a.content < b.content;
    if (!real_value) return static_cast<int64_t>(a.value) < static_cast<int64_t>(b.value);
    return ordered_word(std::bit_cast<double>(a.value)) < ordered_word(std::bit_cast<double>(b.value));
  }

  uint64_t ordering_flip;
  uint64_t arrival_flip;
  bool real_ordering;
  bool real_value;
  bool skips_nulls;
};

}  // namespace

AggregatePointer make_least_key(KeyShape shape) { return make_aggregate(LeastKey{std::move(shape)}, false); }

bool fits_in_words(const KeyShape& shape) {
  const auto is_word = [](const KeyField& field) {
    return field.type.is_real() || field.type.layout() == Layout::kInteger;
  };
  return shape.fields().size() == 3 && shape.fields()[0].required &&
         std::ranges::all_of(shape.fields(), is_word);
}

AggregatePointer make_least_word(const KeyShape& shape) {
  const auto flip = [](const KeyField& field) { return field.direction.descending ? UINT64_MAX : 0; };
  const std::span<const KeyField> fields = shape.fields();
  return make_aggregate(LeastWord{flip(fields[0]), flip(fields[1]), fields[0].type.is_real(),
                                  fields[2].type.is_real(), fields[2].required},
                        false);
}

}  // namespace freshet
