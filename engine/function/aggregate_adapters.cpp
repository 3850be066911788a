#include "function/aggregate_adapters.h"

#include "function/aggregate_rows.h"
#include "function/aggregate_wrapper.h"
#include "function/scalar_registry.h"

namespace freshet {
namespace {

States state_of_row(const States& states, size_t row) {
  return {states.records + row, states.offset, 1, states.pool};
}

std::vector<Vector> rows_from(std::span<const Vector> arguments, size_t first) {
  std::vector<Vector> rest(arguments.size());
  std::ranges::transform(arguments, rest.begin(), [&](const Vector& values) { return values.skip(first); });
  return rest;
}

class StateAdapter final : public AggregateWrapper {
 public:
  StateAdapter(AggregatePointer adapted, StateUse use)
      : AggregateWrapper(std::move(adapted)), use_(std::move(use)) {}

  bool can_retract() const override { return !use_.merged && inner().can_retract(); }

  Status add(const States& states, std::span<const Vector> arguments) const override {
    if (!use_.merged) return inner().add(states, arguments);
    LoneState part(inner(), states.pool);
    int64_t arrival = 0;
    for (size_t row = 0; row < states.rows; ++row) {
      if (arguments[0].is_null(row)) continue;
      TRY(part.load(arguments[0].text(row), *use_.merged));
      if (use_.renumbers) TRY(inner().renumber(part.bytes(), arrival, states.pool));
      TRY(inner().merge(state_of_row(states, row), part.states()));
    }
    return {};
  }

  Status retract(const States& states, std::span<const Vector> arguments) const override {
    if (use_.merged) return fail(ErrorCode::kUnsupported, "this aggregate cannot take back a row");
    return inner().retract(states, arguments);
  }
  Status try_retract(const States& states, std::span<const Vector> arguments, uint8_t* lost) const override {
    return use_.merged ? Aggregate::try_retract(states, arguments, lost)
                       : inner().try_retract(states, arguments, lost);
  }

  Status finish(const States& states, Column& results) const override {
    if (!use_.gives_state) return inner().finish(states, results);
    Buffer<char> bytes(results.memory());
    return append_results<std::string_view>(
        results, states.rows, [&](size_t row, ResultSlot<std::string_view> slot) {
          bytes.clear();
          if (!inner().serialize(states.records[row] + states.offset, bytes)) return Outcome::kNoMemory;
          if (bytes.size() > kLongestText) return Outcome::kTooLarge;
          return slot.set(std::string_view(bytes.data(), bytes.size()));
        });
  }

  const Aggregate* state_keeper() const override { return use_.merged ? this : inner().state_keeper(); }

  // A frame that only grows keeps its state.
  Status over_frames(std::span<const Vector> arguments, const Frames& frames, Pool& pool,
                     Column& results) const override {
    LoneState state(*this, pool);
    Buffer<char*> records(pool.memory());
    Column result(pool.memory(), results.type());
    std::optional<FrameRange> held;
    for (FrameRange frame : frames.ranges) {
      frame.end = std::max(frame.begin, frame.end);
      if (frame != held) {
        const bool grows = held && frame.begin == held->begin && frame.end > held->end;
        if (!grows) TRY(state.reset());
        const uint32_t first = grows ? held->end : frame.begin;
        TRY_ALLOC(records.resize(frame.end - first, state.bytes()));
        TRY(add({records.data(), 0, records.size(), pool}, rows_from(arguments, first)));
        result.clear();
        TRY(finish(state.states(), result));
        held = frame;
      }
      TRY_ALLOC(results.append(result.vector(), 1));
    }
    return {};
  }

  size_t window_state_bytes() const override { return state_bytes(); }

  Status advance(const WindowRows& rows, Column& results) const override {
    for (size_t row = 0; row < rows.states.rows; ++row) {
      const States state = state_of_row(rows.states, row);
      if (rows.resets != nullptr && rows.resets[row] != 0) release(state);
      TRY(add(state, rows_from(rows.arguments, row)));
      if (rows.unwanted != nullptr && rows.unwanted[row] != 0) {
        TRY_ALLOC(results.push_nulls(1));
      } else {
        TRY(finish(state, results));
      }
    }
    return {};
  }

  void release_window_state(char* state, Pool& pool) const override { release({&state, 0, 1, pool}); }

  void save_window_state(const char* state, ByteWriter& writer) const override {
    Buffer<char> bytes(writer.memory());
    if (writer.require(serialize(state, bytes).has_value())) writer.text({bytes.data(), bytes.size()});
  }

  bool load_window_state(char* state, ByteReader& reader, Pool& pool) const override {
    std::string_view bytes = reader.text();
    const Status status = deserialize(bytes, state, pool);
    if (!status && status.error().code() == ErrorCode::kMemory) return false;
    reader.require(status && bytes.empty());
    return true;
  }

 private:
  StateUse use_;
};

struct ReplayedRows : KeptRows {
  bool accepts(RowKey key) const { return shape.is_valid(key); }
  bool load(State& state, ByteReader& reader, Pool& pool) const {
    if (!state.load(reader, pool)) return false;
    reader.require(state.for_each([&](RowKey key, uint64_t /*rows*/) { return accepts(key); }));
    return true;
  }

  [[gnu::noinline]] Outcome finish(const State& state, ResultSlot<Output> slot) const {
    Column value(slot.memory(), result);
    const Status status = replay(state, value);
    if (status) return slot.copy(value.vector(), 0);
    if (status.error().code() == ErrorCode::kMemory) return Outcome::kNoMemory;
    return status.error().code() == ErrorCode::kOverflow ? Outcome::kTooLarge : Outcome::kUnreadable;
  }

  Status replay(const State& state, Column& value) const {
    Pool pool(value.memory());
    LoneState total(*inner, pool);
    TRY(total.reset());
    Buffer<char*> records(value.memory());
    TRY_ALLOC(state.rows() <= INT32_MAX && records.resize(static_cast<size_t>(state.rows()), total.bytes()));
    std::vector<Column> columns;
    columns.reserve(shape.fields().size());
    std::vector<Vector> inputs(shape.fields().size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      TRY_ALLOC(decode(state, i, columns.emplace_back(value.memory(), shape.fields()[i].type)));
      inputs[shape.fields()[i].input] = columns.back().vector();
    }
    TRY(inner->add({records.data(), 0, records.size(), pool}, inputs));
    return inner->finish(total.states(), value);
  }

  bool decode(const State& state, size_t field, Column& column) const {
    auto* values = column.extend<AnyValue>(static_cast<size_t>(state.rows()));
    size_t row = 0;
    if (values == nullptr) return false;
    return state.for_each([&](RowKey key, uint64_t rows) {
      Outcome outcome = shape.read(key, field).write_to({column, values, row++});
      for (; rows > 1 && outcome == Outcome::kDone; --rows)
        outcome = ResultSlot<AnyValue>(column, values, row++).repeat_previous();
      return outcome == Outcome::kDone;
    });
  }

  KeyShape shape;
  AggregatePointer inner;
  Type result;
};

}  // namespace

LoneState::~LoneState() {
  if (bytes_ != nullptr) aggregate_.release(states());
  pool_.release(bytes_, aggregate_.state_bytes());
}

Status LoneState::reset() {
  if (bytes_ != nullptr) {
    aggregate_.release(states());
    return {};
  }
  bytes_ = static_cast<char*>(pool_.allocate(aggregate_.state_bytes()));
  TRY_ALLOC(bytes_);
  std::fill_n(bytes_, aggregate_.state_bytes(), 0);
  return {};
}

Status LoneState::load(std::string_view value, const Type& type) {
  TRY(reset());
  if (value.empty()) return {};
  Status status = aggregate_.deserialize(value, bytes_, pool_);
  if (status ? !value.empty() : status.error().code() == ErrorCode::kData) return unreadable_state(type);
  return status;
}

AggregatePointer make_state_adapter(AggregatePointer inner, StateUse use) {
  return std::make_shared<const StateAdapter>(std::move(inner), std::move(use));
}

AggregatePointer make_replay(KeyShape shape, AggregatePointer inner, Type result, bool moving_frame) {
  return make_aggregate(ReplayedRows{{}, std::move(shape), std::move(inner), std::move(result)},
                        moving_frame);
}

}  // namespace freshet
