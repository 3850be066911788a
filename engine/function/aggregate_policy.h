// Turns a policy, which handles one row and one state, into an Aggregate. A policy has:
//
//   Input, Output      what it reads from a row (see aggregate_cell.h), and its result's layout
//   State              empty when all zero
//   kRemoval, kVersion how rows leave, and the version of what save() writes
//   bool add(State&, Input, Pool&)
//   bool merge(State&, const State&, Pool&)
//   Outcome finish(const State&, ResultSlot<Output>)
//   void save(const State&, ByteWriter&)
//   bool load(State&, ByteReader&, Pool&)     damage fails the reader
//   void release(State&, Pool&)               only if a state can hold storage
//   bool can_merge()                          only if it may be false
//   bool accepts(Input)                       only if not every stored input is safe to add
//   bool renumber(State&, int64_t&, Pool&)    only if a state can hold arrivals
//   bool forget(State&, Cell<Input>, Pool&)
//                      optional: takes back a row, or gives false if it shaped the state
//   size_t add_leading(const States&, std::span<const Vector>)
//                      optional: takes as many of the first rows as it can take more quickly, and counts them
//   std::optional<size_t> slide(const WindowRows&, size_t row, Output*)
//                      optional: as slide_sums()
//
// and what its Removal asks for. False means no memory, after which the state must still be safe to release.
#pragma once

#include "function/aggregate.h"
#include "function/aggregate_bytes.h"
#include "function/frame_queue.h"

namespace freshet {

enum class Removal : uint8_t {
  // Any row can leave, through `bool retract(State&, Input, Pool&)`. The policy never sees a NULL.
  kAnyRow,
  // The oldest row can leave, through `void evict_oldest(State&, Pool&)`. add() takes a Cell<Input>, and
  // `finish(parts, slot)` gives the result for the rows of several states, oldest first. `rows_in(state)`
  // counts them.
  kOldestRow,
  // No row leaves, so the frame cannot move. add() takes a Cell<Input>.
  kNever,
};

template <class Policy>
class PolicyAggregate final : public Aggregate {
  using Input = typename Policy::Input;
  using Output = typename Policy::Output;
  using State = typename Policy::State;
  static constexpr bool kRetracts = Policy::kRemoval == Removal::kAnyRow;
  static constexpr bool kMoves = Policy::kRemoval != Removal::kNever;
  static constexpr bool kQueues = kMoves && !std::is_same_v<Input, NoArgument>;

  using Queue = FrameQueue<Input>;
  using QueuedState = FramedState<State, Input>;
  static_assert(std::is_trivially_copyable_v<QueuedState> && sizeof(State) % 8 == 0);

 public:
  PolicyAggregate(Policy policy, bool moving_frame)
      : policy_(std::move(policy)), queued_(kQueues && moving_frame) {}

  size_t state_bytes() const override { return sizeof(State); }
  size_t window_state_bytes() const override { return queued_ ? sizeof(QueuedState) : sizeof(State); }
  bool can_retract() const override { return kRetracts; }

  Status add(const States& states, std::span<const Vector> arguments) const override {
    size_t row = 0;
    if constexpr (requires { &Policy::add_leading; }) row = policy_.add_leading(states, arguments);
    const CellReader<Input> cells(arguments);
    const States batch = states;
    // A copy, if that is cheap, which stores to states cannot alias.
    std::conditional_t<std::is_trivially_copyable_v<Policy>, const Policy, const Policy&> policy = policy_;
    for (; row < batch.rows; ++row) TRY_ALLOC(enter(policy, batch.at<State>(row), cells[row], batch.pool));
    return {};
  }

  Status retract(const States& states, std::span<const Vector> arguments) const override {
    if constexpr (kRetracts) {
      const CellReader<Input> cells(arguments);
      for (size_t row = 0; row < states.rows; ++row) {
        TRY_ALLOC(leave(states.at<State>(row), cells[row], states.pool));
      }
      return {};
    } else {
      return fail(ErrorCode::kUnsupported, "this aggregate cannot take back a row");
    }
  }

  Status try_retract(const States& states, std::span<const Vector> arguments, uint8_t* lost) const override {
    if constexpr (!kRetracts && requires { &Policy::forget; }) {
      const CellReader<Input> cells(arguments);
      for (size_t row = 0; row < states.rows; ++row) {
        if (!policy_.forget(states.at<State>(row), cells[row], states.pool)) lost[row] = 1;
      }
      return {};
    } else {
      return Aggregate::try_retract(states, arguments, lost);
    }
  }

  Status merge(const States& targets, const States& sources) const override {
    if constexpr (requires { policy_.can_merge(); }) {
      if (!policy_.can_merge())
        return fail(ErrorCode::kUnsupported, "this function's states cannot be merged");
    }
    for (size_t row = 0; row < targets.rows; ++row) {
      TRY_ALLOC(policy_.merge(targets.at<State>(row), sources.at<State>(row), targets.pool));
    }
    return {};
  }

  Status renumber(char* state, int64_t& next, Pool& pool) const override {
    if constexpr (requires { &Policy::renumber; })
      TRY_ALLOC(policy_.renumber(*reinterpret_cast<State*>(state), next, pool));
    return {};
  }

  Status finish(const States& states, Column& results) const override {
    return append_results<Output>(results, states.rows, [&](size_t row, ResultSlot<Output> slot) {
      return policy_.finish(states.at<State>(row), slot);
    });
  }

  void release(const States& states) const override {
    for (size_t row = 0; row < states.rows; ++row) clear(states.at<State>(row), states.pool);
  }

  Status serialize(const char* state, Buffer<char>& bytes) const override {
    const size_t before = bytes.size();
    ByteWriter writer(bytes);
    save_state(state, writer);
    if (writer.ok()) return {};
    bytes.truncate(before);
    return out_of_memory();
  }

  Status deserialize(std::string_view& bytes, char* state, Pool& pool) const override {
    ByteReader reader(bytes);
    if (load_state(state, reader, pool) && reader.ok()) {
      bytes = reader.rest();
      return {};
    }
    clear(*reinterpret_cast<State*>(state), pool);
    if (reader.ok()) return out_of_memory();
    return fail(ErrorCode::kData, "an aggregate's stored state is damaged, or of a later version");
  }

  Status advance(const WindowRows& rows, Column& results) const override {
    if constexpr (kMoves) {
      if (rows.moves != nullptr) return advance_rows<true>(rows, results);
    }
    return advance_rows<false>(rows, results);
  }

  [[gnu::noinline]] void release_window_state(char* state, Pool& pool) const override {
    clear(*reinterpret_cast<State*>(state), pool);
    if constexpr (kQueues) {
      if (!queued_) return;
      Queue& queue = reinterpret_cast<QueuedState*>(state)->queue;
      release_kept(queue, pool);
      queue.entered = 0;
    }
  }

  void save_window_state(const char* state, ByteWriter& writer) const override {
    save_state(state, writer);
    if constexpr (kQueues) {
      if (!queued_) return;
      const Queue& queue = reinterpret_cast<const QueuedState*>(state)->queue;
      save_cells(writer, queue);
      if constexpr (kRetracts) writer.varint(queue.entered);
    }
  }

  bool load_window_state(char* state, ByteReader& reader, Pool& pool) const override {
    if (!load_state(state, reader, pool)) return false;
    if constexpr (kQueues) {
      if (!queued_) return true;
      Queue& queue = reinterpret_cast<QueuedState*>(state)->queue;
      if (!load_cells(reader, queue, pool)) return false;
      if constexpr (requires { &Policy::accepts; }) {
        for (uint32_t i = 0; i < queue.size(); ++i)
          reader.require(queue[i].is_null() || policy_.accepts(queue[i].value()));
      }
      if constexpr (kRetracts) queue.entered = load_ring_size(reader, queue.size());
    }
    return true;
  }

  bool window_state_fits(const char* state, FrameRows rows) const override {
    if constexpr (kQueues) {
      if (!queued_) return true;
      const auto& [held, queue] = *reinterpret_cast<const QueuedState*>(state);
      if (queue.size() - queue.entered != rows.waiting) return false;
      if constexpr (kRetracts) {
        return queue.entered == rows.entered;
      } else {
        return policy_.rows_in(held) == rows.entered;
      }
    } else {
      return true;
    }
  }

  Status over_frames(std::span<const Vector> arguments, const Frames& frames, Pool& pool,
                     Column& results) const override {
    if constexpr (kMoves) {
      const CellReader<Input> cells(arguments);
      // One state holds all the parts, if any row can leave it.
      std::array<State, kRetracts ? 1 : kParts> states{};
      std::array<FrameRange, kParts> held{};
      const size_t parts = frames.gaps.empty() ? 1 : kParts;
      Status status =
          append_results<Output>(results, frames.ranges.size(), [&](size_t row, ResultSlot<Output> slot) {
            const std::array<FrameRange, kParts> wanted = parts_of(frames, row);
            if constexpr (std::is_same_v<Output, AnyValue>) {
              if (row != 0 && wanted == parts_of(frames, row - 1)) return slot.repeat_previous();
            }
            for (size_t i = 0; i < parts; ++i) {
              if (!slide(states[kRetracts ? 0 : i], held[i], wanted[i], cells, pool))
                return Outcome::kNoMemory;
            }
            if constexpr (kRetracts) {
              return policy_.finish(states[0], slot);
            } else {
              return policy_.finish(std::span<const State>(states).first(parts), slot);
            }
          });
      for (State& state : states) clear(state, pool);
      return status;
    } else {
      return fail(ErrorCode::kMisuse, "this function was not bound for a moving frame");
    }
  }

 private:
  // A frame with a gap has three parts: the rows before the gap, its own row, and the rows after the gap.
  static constexpr size_t kParts = 3;

  static std::array<FrameRange, kParts> parts_of(const Frames& frames, size_t row) {
    const FrameRange frame = frames.ranges[row];
    if (frames.gaps.empty()) return {frame};
    const FrameRange gap = frames.gaps[row];
    const auto own = static_cast<uint32_t>(row);
    const bool has_own = frames.keeps_own_row && own >= frame.begin && own < frame.end;
    return {{{frame.begin, std::min(frame.end, gap.begin)},
             {own, has_own ? own + 1 : own},
             {std::max(frame.begin, gap.end), frame.end}}};
  }

  void save_state(const char* state, ByteWriter& writer) const {
    writer.varint(Policy::kVersion);
    policy_.save(*reinterpret_cast<const State*>(state), writer);
  }

  bool load_state(void* state, ByteReader& reader, Pool& pool) const {
    if (!reader.require(reader.varint() == Policy::kVersion)) return true;
    return policy_.load(*static_cast<State*>(state), reader, pool);
  }

  static bool enter(const Policy& policy, State& state, Cell<Input> cell, Pool& pool) {
    if constexpr (kRetracts) {
      return cell.is_null() || policy.add(state, cell.value(), pool);
    } else {
      return policy.add(state, cell, pool);
    }
  }
  bool enter(State& state, Cell<Input> cell, Pool& pool) const { return enter(policy_, state, cell, pool); }

  // The cell is the oldest row's, unless the policy retracts.
  bool leave(State& state, Cell<Input> cell, Pool& pool) const {
    if constexpr (kRetracts) {
      return cell.is_null() || policy_.retract(state, cell.value(), pool);
    } else {
      policy_.evict_oldest(state, pool);
      return true;
    }
  }

  void clear(State& state, Pool& pool) const {
    if constexpr (requires { policy_.release(state, pool); }) policy_.release(state, pool);
    state = State{};
  }

  template <bool kMoving>
  [[gnu::flatten]] Status advance_rows(const WindowRows& window, Column& results) const {
    // Copies, which stores to states cannot alias.
    const WindowRows rows = window;
    const CellReader<Input> cells(rows.arguments);
    const size_t count = rows.states.rows;
    Pool& pool = rows.states.pool;
    auto* values = results.extend<Output>(count);
    TRY_ALLOC(values);
    for (size_t row = 0; row < count; ++row) {
      if constexpr (kMoving && requires { &Policy::slide; }) {
        const std::optional<size_t> next = policy_.slide(window, row, values);
        if (!next) return abandon_results(Outcome::kNoMemory, results, count);
        row = *next;
        if (row == count) break;
      }
      char* record = rows.states.records[row] + rows.states.offset;
      if (rows.resets != nullptr && rows.resets[row] != 0) [[unlikely]]
        release_window_state(record, pool);
      State& state = *reinterpret_cast<State*>(record);
      bool done = false;
      if constexpr (!kMoving) {
        done = enter(state, cells[row], pool);
      } else if constexpr (kQueues) {
        load_ahead(rows.states, row);
        done = move_frame(*reinterpret_cast<QueuedState*>(record), cells[row], rows.moves[row], pool);
      } else {
        done = move_frame(state, cells[row], rows.moves[row], pool);
      }
      const ResultSlot<Output> slot(results, values, row);
      const Outcome outcome = done ? policy_.finish(state, slot) : Outcome::kNoMemory;
      if (outcome != Outcome::kDone) [[unlikely]] {
        const bool matters =
            outcome == Outcome::kNoMemory || rows.unwanted == nullptr || rows.unwanted[row] == 0;
        if (matters) return abandon_results(outcome, results, count);
        slot.clear();
      }
    }
    return {};
  }

  // The frames of many keys outgrow the cache. Asks for a later row's state, and a nearer row's queue.
  [[gnu::always_inline]] static void load_ahead(const States& states, size_t row) {
    constexpr size_t kRowsAhead = 16;
    if (row + (2 * kRowsAhead) >= states.rows) return;
    prefetch(&states.at<QueuedState>(row + (2 * kRowsAhead)).queue);
    const QueuedState& window = states.at<QueuedState>(row + kRowsAhead);
    prefetch(&window);
    if constexpr (kRetracts) window.queue.prefetch();
  }

  // For rows without arguments, which are all alike.
  bool move_frame(State& state, Cell<Input> cell, FrameMove move, Pool& pool) const {
    bool done = true;
    for (; done && move.entering != 0; --move.entering) done = enter(state, cell, pool);
    for (; done && move.leaving != 0; --move.leaving) done = leave(state, cell, pool);
    return done;
  }

  bool move_frame(QueuedState& window, Cell<Input> cell, FrameMove move, Pool& pool) const
    requires kRetracts
  {
    Queue& queue = window.queue;
    if (!push_kept(queue, cell, pool)) return false;
    for (; move.entering != 0; --move.entering) {
      if (!enter(window.state, queue[queue.entered++], pool)) return false;
    }
    for (; move.leaving != 0; --move.leaving) {
      if (!leave(window.state, queue.front(), pool)) return false;
      discard(queue.front(), pool);
      queue.pop_front();
      --queue.entered;
    }
    return true;
  }

  bool move_frame(QueuedState& window, Cell<Input> cell, FrameMove move, Pool& pool) const
    requires(!kRetracts)
  {
    Queue& queue = window.queue;
    for (; move.entering != 0 && !queue.empty(); --move.entering) {
      if (!enter(window.state, queue.front(), pool)) return false;
      discard(queue.front(), pool);
      queue.pop_front();
    }
    if (!(move.entering != 0 ? enter(window.state, cell, pool) : push_kept(queue, cell, pool))) return false;
    for (; move.leaving != 0; --move.leaving) policy_.evict_oldest(window.state, pool);
    return true;
  }

  // Moves the rows that the state holds to `wanted`.
  bool slide(State& state, FrameRange& held, FrameRange wanted, const CellReader<Input>& cells,
             Pool& pool) const {
    wanted.end = std::max(wanted.begin, wanted.end);
    const bool anew = wanted.begin < held.begin || wanted.end < held.end || wanted.begin >= held.end;
    for (; held.begin < (anew ? held.end : wanted.begin); ++held.begin) {
      if (!leave(state, cells[held.begin], pool)) return false;
    }
    if (anew) held = {wanted.begin, wanted.begin};
    for (; held.end < wanted.end; ++held.end) {
      if (!enter(state, cells[held.end], pool)) return false;
    }
    return true;
  }

  [[no_unique_address]] Policy policy_;
  bool queued_;
};

template <class Policy>
std::shared_ptr<const Aggregate> make_aggregate(Policy policy, bool moving_frame) {
  return std::make_shared<const PolicyAggregate<Policy>>(std::move(policy), moving_frame);
}

}  // namespace freshet
