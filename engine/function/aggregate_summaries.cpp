// The aggregates that keep all their rows: quantiles, mode, string_agg, and any pick that must retract.
#include "column/nested.h"
#include "function/aggregate_rows.h"
#include "function/scalar_registry.h"
#include "time/arithmetic.h"

namespace freshet {
namespace {

Result<Interval> interval_between_ranks(const Interval& low, const Interval& high, double share) {
  TRY_ASSIGN(const Interval negated, negate_interval(low));
  TRY_ASSIGN(const Interval distance, add_intervals(high, negated));
  TRY_ASSIGN(const Interval step, multiply_interval(distance, share));
  return add_intervals(low, step);
}

// Exact at both ends, and never outside them, though a double cannot hold every timestamp.
int64_t time_between_ranks(int64_t low, int64_t high, double share) {
  const uint64_t distance =
      static_cast<uint64_t>(std::max(low, high)) - static_cast<uint64_t>(std::min(low, high));
  const uint64_t step =
      std::min(distance, static_cast<uint64_t>(std::round(static_cast<double>(distance) * share)));
  return static_cast<int64_t>(static_cast<uint64_t>(low) + (low < high ? step : 0 - step));
}

// Fills the slot with a list, each of whose elements comes from `element(index, slot)`.
template <class Element>
Outcome write_list(const Type& type, size_t count, ResultSlot<AnyValue> slot, Element element) {
  Column elements(slot.memory(), type);
  Buffer<char> list(slot.memory());
  auto* values = elements.extend<AnyValue>(1);
  if (values == nullptr) return Outcome::kNoMemory;
  for (size_t i = 0; i < count; ++i) {
    if (const Outcome outcome = element(i, {elements, values, 0}); outcome != Outcome::kDone) return outcome;
    if (!append_member(list, elements.vector(), 0)) return Outcome::kNoMemory;
  }
  return slot.set(std::string_view(list.data(), list.size()));
}

struct OrderedRows : KeptRows {
  bool renumber(State& state, int64_t& next, Pool& pool) const {
    State old = std::exchange(state, {});
    Buffer<char> bytes(pool.memory());
    const bool done = old.for_each([&](RowKey key, uint64_t rows) {
      bytes.clear();
      if (!bytes.append(key)) return false;
      shape.set_arrival(bytes, next++);
      return state.add({bytes.data(), bytes.size()}, rows, pool);
    });
    old.release(pool);
    return done;
  }

  bool accepts(std::string_view key) const { return shape.is_valid(key); }
  bool load(State& state, ByteReader& reader, Pool& pool) const {
    if (!state.load(reader, pool)) return false;
    reader.require(state.for_each([&](std::string_view key, uint64_t /*rows*/) { return accepts(key); }));
    return true;
  }

  [[gnu::noinline]] Outcome finish(const State& state, ResultSlot<Output> slot) const {
    if (summary.kind == Summary::kDistinctCount) return slot.set(static_cast<int64_t>(state.distinct()));
    if (state.rows() <= summary.offset) return slot.set_null();
    switch (summary.kind) {
      case Summary::kDiscrete:
      case Summary::kContinuous:
      case Summary::kApproximate:
      case Summary::kFloor:
        return write_quantiles(
            summary, shape.fields()[summary.field].type, slot,
            [&](double fraction, ResultSlot<Output> one) { return quantile(state, fraction, one); });
      case Summary::kTop: return top(state, slot);
      case Summary::kMode: return shape.read(state.most_common(), summary.field).write_to(slot);
      case Summary::kJoined: return join(state, slot);
      default: return value_at(state, summary.offset).write_to(slot);
    }
  }

  FieldBytes value_at(const State& state, uint64_t rank) const {
    return shape.read(state.at(rank), summary.field);
  }

  Outcome top(const State& state, ResultSlot<Output> slot) const {
    struct Counted {
      RowKey key;
      uint64_t rows;
    };
    Buffer<Counted> values(slot.memory());
    if (!state.for_each([&](RowKey key, uint64_t rows) { return values.push({key, rows}); }))
      return Outcome::kNoMemory;
    const auto count = static_cast<size_t>(std::min<uint64_t>(summary.limit, values.size()));
    std::partial_sort(values.begin(), values.begin() + count, values.end(),
                      [](const Counted& a, const Counted& b) {
                        return a.rows != b.rows ? a.rows > b.rows : a.key < b.key;
                      });
    return write_list(shape.fields()[summary.field].type, count, slot, [&](size_t i, ResultSlot<Output> one) {
      return shape.read(values[i].key, summary.field).write_to(one);
    });
  }

  Outcome quantile(const State& state, double fraction, ResultSlot<Output> slot) const {
    if (summary.kind == Summary::kFloor)
      return value_at(state, floor_rank(state.rows(), fraction)).write_to(slot);
    if (summary.kind == Summary::kDiscrete) {
      const auto rows = static_cast<uint64_t>(std::ceil(fraction * static_cast<double>(state.rows())));
      return value_at(state, std::clamp<uint64_t>(rows, 1, state.rows()) - 1).write_to(slot);
    }
    const RanksAround ranks(state.rows(), fraction);
    const FieldBytes low = value_at(state, ranks.low);
    const FieldBytes high = value_at(state, ranks.high);
    if (summary.kind == Summary::kApproximate && state.rows() > kMostExactValues)
      return slot.set(ranks.between(sketch_bucket(low.real()), sketch_bucket(high.real())));
    switch (shape.fields()[summary.field].type.layout()) {
      case Layout::kReal: return slot.set(ranks.between(low.real(), high.real()));
      case Layout::kInteger: return slot.set(time_between_ranks(low.integer(), high.integer(), ranks.share));
      default: break;
    }
    const Result<Interval> interval = interval_between_ranks(low.interval(), high.interval(), ranks.share);
    return interval ? slot.set(*interval) : Outcome::kTooLarge;
  }

  size_t separator_size(std::string_view key) const {
    return summary.separator ? summary.separator->size() : shape.read(key, summary.field + 1).text_size();
  }

  char* copy_separator(std::string_view key, char* out) const {
    if (summary.separator) return std::ranges::copy(*summary.separator, out).out;
    return shape.read(key, summary.field + 1).copy_text(out);
  }

  // As Multiset::for_each(), over the rows that are joined.
  template <class Visit>
  void for_each_piece(const State& state, Visit visit) const {
    uint64_t left = summary.limit;
    state.for_each([&](std::string_view key, uint64_t rows) {
      rows = std::min(summary.distinct ? 1 : rows, left);
      left -= rows;
      return visit(key, rows) && left != 0;
    });
  }

  Outcome join(const State& state, ResultSlot<Output> slot) const {
    const auto piece_size = [&](std::string_view key) {
      return separator_size(key) + shape.read(key, summary.field).text_size();
    };
    uint64_t size = 0;
    for_each_piece(state, [&](std::string_view key, uint64_t rows) {
      size += piece_size(key) * std::min(rows, kLongestText + 1);
      return size <= kLongestText;
    });
    if (size > kLongestText) return Outcome::kTooLarge;
    char* out = slot.allocate_text(static_cast<size_t>(size) - separator_size(state.at(0)));
    if (out == nullptr) return Outcome::kNoMemory;
    bool first = true;
    for_each_piece(state, [&](std::string_view key, uint64_t rows) {
      if (piece_size(key) == 0) rows = 1;
      for (; rows > 0; --rows) {
        if (!std::exchange(first, false)) out = copy_separator(key, out);
        out = shape.read(key, summary.field).copy_text(out);
      }
      return true;
    });
    return Outcome::kDone;
  }

  KeyShape shape;
  Summary summary;
};

// Its states may lack rows that can never be shown, so no row can leave.
template <class Policy>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it must stay an aggregate
struct PartialRows : OrderedRows {
  static constexpr Removal kRemoval = Removal::kNever;

  bool add(State& state, Cell<RowKey> cell, Pool& pool) const {
    return cell.value().empty() || static_cast<const Policy*>(this)->offer(state, cell.value(), pool);
  }
  bool merge(State& state, const State& other, Pool& pool) const {
    return other.for_each([&](RowKey key, uint64_t rows) {
      while (rows > 0 && add(state, Cell(key), pool)) --rows;
      return rows == 0;
    });
  }

  // The key is the state's own.
  static bool drop(State& state, RowKey key, Pool& pool) {
    Buffer<char> copy(pool.memory());
    if (!copy.append(key)) return false;
    state.remove({copy.data(), copy.size()}, pool);
    return true;
  }
};

struct LeadingRows : PartialRows<LeadingRows> {
  bool offer(State& state, RowKey key, Pool& pool) const {
    const uint64_t rank = state.rank_of(key);
    if (rank >= summary.limit || (summary.distinct && rank < state.rows() && state.at(rank) == key))
      return true;
    return state.add(key, 1, pool) &&
           (state.rows() <= summary.limit || drop(state, state.at(summary.limit), pool));
  }
};

struct FirstRows : PartialRows<FirstRows> {
  static RowKey value_of(RowKey key) { return key.substr(0, key.size() - sizeof(int64_t)); }

  static bool offer(State& state, RowKey key, Pool& pool) {
    const uint64_t rank = state.rank_of(key);
    if (rank != 0 && value_of(state.at(rank - 1)) == value_of(key)) return true;
    if (rank < state.rows() && value_of(state.at(rank)) == value_of(key) &&
        !drop(state, state.at(rank), pool))
      return false;
    return state.add(key, 1, pool);
  }

  Outcome finish(const State& state, ResultSlot<Output> slot) const {
    if (state.rows() == 0) return slot.set_null();
    Buffer<RowKey> keys(slot.memory());
    if (!state.for_each([&](RowKey key, uint64_t /*rows*/) { return keys.push(key); }))
      return Outcome::kNoMemory;
    std::ranges::sort(keys, {}, [](RowKey key) { return key.substr(value_of(key).size()); });
    size_t size = 0;
    for (const RowKey key : keys) size += shape.read(key, 0).text_size();
    if (size > kLongestText) return Outcome::kTooLarge;
    char* out = slot.allocate_text(size);
    if (out == nullptr) return Outcome::kNoMemory;
    for (const RowKey key : keys) out = shape.read(key, 0).copy_text(out);
    return Outcome::kDone;
  }
};

}  // namespace

Outcome write_quantiles(const Summary& summary, const Type& type, ResultSlot<AnyValue> slot,
                        const std::function<Outcome(double, ResultSlot<AnyValue>)>& quantile) {
  if (!summary.fractions) return quantile(summary.fraction, slot);
  return write_list(type, summary.fractions->size(), slot, [&](size_t i, ResultSlot<AnyValue> one) {
    return quantile((*summary.fractions)[i], one);
  });
}

RanksAround::RanksAround(uint64_t rows, double fraction) {
  const double place = fraction * static_cast<double>(rows - 1);
  share = place - std::floor(place);
  low = std::min(static_cast<uint64_t>(place), rows - 1);
  high = std::min(low + (share == 0 ? 0 : 1), rows - 1);
}

double RanksAround::between(double low_value, double high_value) const {
  if (share == 0 || low_value == high_value) return low_value;
  const double distance = high_value - low_value;
  if (std::isfinite(distance)) return low_value + (distance * share);
  return (low_value * (1 - share)) + (high_value * share);
}

AggregatePointer make_leading_summary(KeyShape shape, Summary summary) {
  return make_aggregate(LeadingRows{{{{}, std::move(shape), std::move(summary)}}}, false);
}

AggregatePointer make_first_sightings(KeyShape shape) {
  return make_aggregate(FirstRows{{{{}, std::move(shape), {}}}}, false);
}

AggregatePointer make_summary(KeyShape shape, Summary summary, bool moving_frame) {
  return make_aggregate(OrderedRows{{}, std::move(shape), std::move(summary)}, moving_frame);
}

}  // namespace freshet
