// count, sum, avg, bool_and and bool_or.
#include "base/exact_sum.h"
#include "base/simd.h"
#include "function/aggregate_kinds.h"
#include "function/aggregate_policy.h"
#include "function/sliding_sums.h"
#include "time/arithmetic.h"

namespace freshet {
namespace {

// Counts are unsigned so that no stored state can make them overflow. This conversion is the quick one.
double to_real(uint64_t count) { return static_cast<double>(static_cast<int64_t>(count)); }

template <class Counted>
struct Count {
  using Input = Counted;
  using Output = int64_t;
  using State = uint64_t;
  static constexpr Removal kRemoval = Removal::kAnyRow;
  static constexpr uint64_t kVersion = 1;

  static bool add(State& state, Input /*value*/, Pool& /*pool*/) {
    ++state;
    return true;
  }
  static bool retract(State& state, Input /*value*/, Pool& /*pool*/) {
    --state;
    return true;
  }
  static bool merge(State& state, const State& other, Pool& /*pool*/) {
    state += other;
    return true;
  }
  static Outcome finish(const State& state, ResultSlot<Output> slot) {
    return slot.set(static_cast<int64_t>(state));
  }
  static void save(const State& state, ByteWriter& writer) { writer.varint(state); }
  static bool load(State& state, ByteReader& reader, Pool& /*pool*/) {
    state = reader.varint(INT64_MAX);
    return true;
  }
};

struct RealTotal {
  using Input = double;
  using Output = double;
  using State = CountedSum;
  static constexpr Removal kRemoval = Removal::kAnyRow;
  static constexpr uint64_t kVersion = 1;

  static bool add(State& state, Input value, Pool& pool) {
    ++state.count;
    return state.sum.add(value, pool);
  }
  static size_t add_leading(const States& states, std::span<const Vector> arguments) {
    if (arguments[0].nulls != nullptr) return 0;
    return vectorised([batch = states, values = arguments[0].values<double>()] {
      const auto [records, offset, rows, pool] = batch;
      size_t row = 0;
      for (; row < rows; ++row) {
        auto& state = *reinterpret_cast<State*>(records[row] + offset);
        if (!state.sum.add_quickly(values[row])) break;
        ++state.count;
      }
      return row;
    });
  }
  static bool retract(State& state, Input value, Pool& pool) {
    --state.count;
    return state.sum.subtract(value, pool);
  }
  std::optional<size_t> slide(const WindowRows& rows, size_t row, Output* results) const {
    return slide_sums(rows, row, total != Total::kSum, results);
  }
  static bool merge(State& state, const State& other, Pool& pool) {
    state.count += other.count;
    return state.sum.merge(other.sum, pool);
  }
  Outcome finish(const State& state, ResultSlot<Output> slot) const {
    if (state.count == 0) return slot.set_null();
    return slot.set(total == Total::kSum ? state.sum.value() : state.sum.mean(to_real(state.count)));
  }
  static void release(State& state, Pool& pool) { state.sum.release(pool); }
  static void save(const State& state, ByteWriter& writer) {
    writer.varint(state.count);
    state.sum.save(writer);
  }
  static bool load(State& state, ByteReader& reader, Pool& pool) {
    state.count = reader.varint(INT64_MAX);
    return state.sum.load(reader, pool);
  }

  Total total;
};

template <Total kTotal>
struct IntegerTotal {
  using Input = int64_t;
  using Output = std::conditional_t<kTotal == Total::kSum, int64_t, double>;
  struct State {
    IntegerSum sum;
    uint64_t count;
  };
  static constexpr Removal kRemoval = Removal::kAnyRow;
  static constexpr uint64_t kVersion = 1;

  static bool add(State& state, Input value, Pool& /*pool*/) {
    ++state.count;
    state.sum.add(value);
    return true;
  }
  static bool retract(State& state, Input value, Pool& /*pool*/) {
    --state.count;
    state.sum.subtract(value);
    return true;
  }
  static bool merge(State& state, const State& other, Pool& /*pool*/) {
    state.count += other.count;
    state.sum.merge(other.sum);
    return true;
  }
  static Outcome finish(const State& state, ResultSlot<Output> slot) {
    if (state.count == 0) return slot.set_null();
    if constexpr (kTotal == Total::kSum) {
      const std::optional<int64_t> sum = state.sum.value();
      return sum ? slot.set(*sum) : Outcome::kOverflow;
    } else {
      return slot.set(state.sum.real() / to_real(state.count));
    }
  }
  static void save(const State& state, ByteWriter& writer) {
    writer.varint(state.count);
    state.sum.save(writer);
  }
  static bool load(State& state, ByteReader& reader, Pool& /*pool*/) {
    state.count = reader.varint(INT64_MAX);
    state.sum.load(reader);
    return true;
  }
};

struct IntervalTotal {
  using Input = Interval;
  using Output = Interval;
  struct State {
    std::array<IntegerSum, 3> parts;
    uint64_t count;
  };
  static constexpr Removal kRemoval = Removal::kAnyRow;
  static constexpr uint64_t kVersion = 1;

  static std::array<int64_t, 3> parts_of(Input value) { return {value.months, value.days, value.micros}; }

  static bool add(State& state, Input value, Pool& /*pool*/) {
    ++state.count;
    for (size_t i = 0; i < state.parts.size(); ++i) state.parts[i].add(parts_of(value)[i]);
    return true;
  }
  static bool retract(State& state, Input value, Pool& /*pool*/) {
    --state.count;
    for (size_t i = 0; i < state.parts.size(); ++i) state.parts[i].subtract(parts_of(value)[i]);
    return true;
  }
  static bool merge(State& state, const State& other, Pool& /*pool*/) {
    state.count += other.count;
    for (size_t i = 0; i < state.parts.size(); ++i) state.parts[i].merge(other.parts[i]);
    return true;
  }
  [[gnu::noinline]] Outcome finish(const State& state, ResultSlot<Output> slot) const {
    if (state.count == 0) return slot.set_null();
    const auto& [months, days, micros] = state.parts;
    if (!months.value() || !days.value() || !micros.value()) return Outcome::kTooLarge;
    Result<Interval> result = make_interval(*months.value(), *days.value(), *micros.value());
    if (result && total == Total::kMean) result = divide_interval(*result, to_real(state.count));
    return result ? slot.set(*result) : Outcome::kTooLarge;
  }
  static void save(const State& state, ByteWriter& writer) {
    writer.varint(state.count);
    for (const IntegerSum& part : state.parts) part.save(writer);
  }
  static bool load(State& state, ByteReader& reader, Pool& /*pool*/) {
    state.count = reader.varint(INT64_MAX);
    for (IntegerSum& part : state.parts) part.load(reader);
    return true;
  }

  Total total;
};

struct Quantified {
  using Input = uint8_t;
  using Output = uint8_t;
  struct State {
    uint64_t count;
    uint64_t trues;
  };
  static constexpr Removal kRemoval = Removal::kAnyRow;
  static constexpr uint64_t kVersion = 1;

  static bool add(State& state, Input value, Pool& pool) { return merge(state, {1, value}, pool); }
  static bool retract(State& state, Input value, Pool& /*pool*/) {
    --state.count;
    state.trues -= value;
    return true;
  }
  static bool merge(State& state, const State& other, Pool& /*pool*/) {
    state.count += other.count;
    state.trues += other.trues;
    return true;
  }
  Outcome finish(const State& state, ResultSlot<Output> slot) const {
    if (state.count == 0) return slot.set_null();
    const bool holds = quantifier == Quantifier::kAll ? state.trues == state.count : state.trues != 0;
    return slot.set(static_cast<uint8_t>(holds));
  }
  static void save(const State& state, ByteWriter& writer) {
    writer.varint(state.count);
    writer.varint(state.trues);
  }
  static bool load(State& state, ByteReader& reader, Pool& /*pool*/) {
    state.count = reader.varint(INT64_MAX);
    state.trues = reader.varint(state.count);
    return true;
  }

  Quantifier quantifier;
};

}  // namespace

AggregatePointer make_row_count(bool moving_frame) {
  return make_aggregate(Count<NoArgument>{}, moving_frame);
}

AggregatePointer make_value_count(bool moving_frame) {
  return make_aggregate(Count<AnyArgument>{}, moving_frame);
}

AggregatePointer make_total(Total total, const Type& number, bool moving_frame) {
  if (number.id() == TypeId::kInterval) return make_aggregate(IntervalTotal{total}, moving_frame);
  if (number.is_real()) return make_aggregate(RealTotal{total}, moving_frame);
  if (total == Total::kSum) return make_aggregate(IntegerTotal<Total::kSum>{}, moving_frame);
  return make_aggregate(IntegerTotal<Total::kMean>{}, moving_frame);
}

AggregatePointer make_quantifier(Quantifier quantifier, bool moving_frame) {
  return make_aggregate(Quantified{quantifier}, moving_frame);
}

}  // namespace freshet
