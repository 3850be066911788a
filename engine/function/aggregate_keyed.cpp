// Turns the rows of each call into keys.
#include "function/aggregate_keyed.h"

#include <numeric>

#include "function/aggregate_bytes.h"
#include "function/aggregate_wrapper.h"

namespace freshet {
namespace {

class KeyedAggregate final : public AggregateWrapper {
 public:
  KeyedAggregate(KeyShape shape, AggregatePointer of_keys, bool numbers_rows, AggregatePointer of_ranges)
      : AggregateWrapper(std::move(of_keys)),
        shape_(std::move(shape)),
        of_ranges_(std::move(of_ranges)),
        numbers_rows_(numbers_rows) {}

  bool can_retract() const override { return inner().can_retract(); }

  Status add(const States& states, std::span<const Vector> arguments) const override {
    return with_keys(states, arguments, [&](Keys keys) { return inner().add(states, keys); });
  }
  Status retract(const States& states, std::span<const Vector> arguments) const override {
    return with_keys(states, arguments, [&](Keys keys) { return inner().retract(states, keys); });
  }
  Status try_retract(const States& states, std::span<const Vector> arguments, uint8_t* lost) const override {
    return with_keys(states, arguments, [&](Keys keys) { return inner().try_retract(states, keys, lost); });
  }

  Status renumber(char* state, int64_t& next, Pool& pool) const override {
    return inner().renumber(state, next, pool);
  }
  Status finish(const States& states, Column& results) const override {
    return inner().finish(states, results);
  }

  Status over_frames(std::span<const Vector> arguments, const Frames& frames, Pool& pool,
                     Column& results) const override {
    if (of_ranges_ != nullptr && frames.gaps.empty())
      return of_ranges_->over_frames(arguments, frames, pool, results);
    Buffer<int64_t> numbers(pool.memory());
    TRY_ALLOC(numbers.resize(frames.ranges.size()));
    std::iota(numbers.begin(), numbers.end(), 0);
    RowKeys keys(pool.memory());
    TRY_ALLOC(encode_numbered(arguments, numbers, keys));
    return inner().over_frames(std::array{keys.vector()}, frames, pool, results);
  }

  // A window state is the inner one, and then the number of rows so far.
  size_t window_state_bytes() const override { return inner().window_state_bytes() + sizeof(int64_t); }

  Status advance(const WindowRows& rows, Column& results) const override {
    Buffer<int64_t> numbers(rows.states.pool.memory());
    TRY_ALLOC(numbers.resize(rows.states.rows));
    const size_t counter = rows.states.offset + inner().window_state_bytes();
    for (size_t row = 0; row < numbers.size(); ++row)
      numbers[row] = (*reinterpret_cast<int64_t*>(rows.states.records[row] + counter))++;
    RowKeys keys(numbers.memory());
    TRY_ALLOC(encode_numbered(rows.arguments, numbers, keys));
    const std::array vectors{keys.vector()};
    WindowRows keyed = rows;
    keyed.arguments = vectors;
    return inner().advance(keyed, results);
  }

  void release_window_state(char* state, Pool& pool) const override {
    inner().release_window_state(state, pool);
    *reinterpret_cast<int64_t*>(state + inner().window_state_bytes()) = 0;
  }

  void save_window_state(const char* state, ByteWriter& writer) const override {
    inner().save_window_state(state, writer);
    writer.varint(*reinterpret_cast<const uint64_t*>(state + inner().window_state_bytes()));
  }

  bool load_window_state(char* state, ByteReader& reader, Pool& pool) const override {
    if (!inner().load_window_state(state, reader, pool)) return false;
    *reinterpret_cast<uint64_t*>(state + inner().window_state_bytes()) = reader.varint(kMostStoredRows);
    return true;
  }

  bool window_state_fits(const char* state, FrameRows rows) const override {
    return inner().window_state_fits(state, rows);
  }

 private:
  using Keys = std::span<const Vector>;

  template <class Use>
  Status with_keys(const States& states, std::span<const Vector> arguments, Use use) const {
    if (numbers_rows_) return fail(ErrorCode::kMisuse, "this function was bound for a window");
    RowKeys keys(states.pool.memory());
    TRY_ALLOC(shape_.encode(arguments, states.rows, keys));
    return use(std::array{keys.vector()});
  }

  bool encode_numbered(std::span<const Vector> arguments, const Buffer<int64_t>& numbers,
                       RowKeys& keys) const {
    if (!numbers_rows_) return shape_.encode(arguments, numbers.size(), keys);
    std::vector<Vector> inputs(arguments.begin(), arguments.end());
    inputs.push_back({.data = numbers.data()});
    return shape_.encode(inputs, numbers.size(), keys);
  }

  KeyShape shape_;
  AggregatePointer of_ranges_;
  bool numbers_rows_;
};

}  // namespace

AggregatePointer make_keyed(KeyShape shape, AggregatePointer of_keys, bool numbers_rows,
                            AggregatePointer of_ranges) {
  return std::make_shared<const KeyedAggregate>(std::move(shape), std::move(of_keys), numbers_rows,
                                                std::move(of_ranges));
}

}  // namespace freshet
