#include "exec/window_stream.h"

#include "base/simd.h"
#include "exec/keyed_states.h"
#include "exec/operator.h"

namespace freshet {
namespace {

bool is_range(const Frame& frame) { return frame.mode == ast::Frame::Mode::kRange && !frame.is_running(); }

size_t own_state_bytes(const Window& window) {
  if (window.anchor) return sizeof(AnchorState);
  if (window.frame.is_running()) return 0;
  return is_range(window.frame) ? (sizeof(RangeState) + 7) / 8 * 8 : sizeof(RowsState);
}

void move_rows_frames(const Frame& frame, const States states, FrameMove* moves) {
  const auto [nearest, farthest] = RowsReach(frame);
  for (size_t row = 0; row < states.rows; ++row) {
    const int64_t earlier = states.at<RowsState>(row)++;
    moves[row] = {earlier >= nearest ? 1U : 0U, earlier > farthest ? 1U : 0U};
  }
}

// Wraps round, as a loaded time may be anything.
int64_t time_since(int64_t then, int64_t now) {
  return static_cast<int64_t>(static_cast<uint64_t>(now) - static_cast<uint64_t>(then));
}

// How many of the first `entered` times are more than `farthest` before now. It is usually a few, which it
// counts without a branch. The ring has storage, so any of its first places can be read.
uint32_t count_leaving(const Ring<int64_t>& times, uint32_t entered, int64_t now, int64_t farthest) {
  constexpr uint32_t kUsualMost = 3;
  uint32_t leaving = 0;
  unsigned all_leave = 1;
  for (uint32_t i = 0; i < kUsualMost; ++i) {
    all_leave &= flag(time_since(times[i], now) > farthest);
    leaving += all_leave;
  }
  leaving = std::min(leaving, entered);
  while (all_leave != 0 && leaving < entered && time_since(times[leaving], now) > farthest) ++leaving;
  return leaving;
}

// The frame of a row whose order is NULL ends with its peers.
bool move_range_frames(const Frame& frame, const States states, const Vector order, FrameMove* moves) {
  const auto* times = order.values<int64_t>();
  const int64_t nearest = -frame.end.offset;
  const int64_t farthest = frame.start.unbounded ? INT64_MAX : -frame.start.offset;
  for (size_t row = 0; row < states.rows; ++row) {
    if (constexpr size_t kAhead = 16; row + (2 * kAhead) < states.rows) {
      prefetch(&states.at<RangeState>(row + (2 * kAhead)));
      states.at<RangeState>(row + kAhead).times.prefetch();
    }
    auto& state = states.at<RangeState>(row);
    const int64_t now = times[row];
    if (!state.times.push(now, states.pool)) return false;
    uint32_t entered = state.times.size();
    if (nearest != 0 && !order.is_null(row)) {
      entered = state.entered;
      while (entered < state.times.size() && time_since(state.times[entered], now) >= nearest) ++entered;
    }
    const uint32_t leaving = count_leaving(state.times, entered, now, farthest);
    const uint32_t entering = entered - std::exchange(state.entered, entered - leaving);
    state.times.pop_front(leaving);
    moves[row] = {entering, leaving};
  }
  return true;
}

// A key's first row may count as a reset or not: its state is empty either way.
void find_resets(const Vector& anchors, const States& states, uint8_t* resets) {
  for (size_t row = 0; row < states.rows; ++row) {
    const AnchorState now =
        anchors.is_null(row) ? AnchorState{0, 1} : AnchorState{anchors.values<int64_t>()[row], 0};
    const AnchorState before = std::exchange(states.at<AnchorState>(row), now);
    resets[row] = before.value != now.value || before.is_null != now.is_null ? 1 : 0;
  }
}

class StreamingWindows final : public Operator {
 public:
  StreamingWindows(Runtime& runtime, const WindowStep& step)
      : runtime_(runtime), partition_(step.windows[0].partition), stream_(runtime, step.windows) {}

  Result<Batch> push(const Batch& input) override {
    if (!states_) states_.emplace(runtime_, partition_, stream_.state_bytes());
    TRY_ASSIGN(const Selection ids, states_->intern(input));
    TRY_ASSIGN(char** records, states_->records(ids));
    output_.assign(input.columns.begin(), input.columns.end());
    TRY(stream_.advance(input, records, states_->pool(), nullptr, output_));
    return Batch{output_, input.rows};
  }

  void close() override { states_.reset(); }

 private:
  Runtime& runtime_;
  std::vector<Expression> partition_;
  WindowStream stream_;
  std::optional<KeyedStates> states_;
  std::vector<Vector> output_;
};

}  // namespace

WindowStream::WindowStream(Runtime& runtime, std::span<const Window> windows)
    : moves_(runtime.memory), resets_(runtime.memory), zeros_(runtime.memory) {
  windows_.reserve(windows.size());
  for (const Window& window : windows) {
    RunningWindow& running = windows_.emplace_back(RunningWindow{window.frame, {}, state_bytes_, {}, {}});
    state_bytes_ += own_state_bytes(window);
    if (window.by_time) running.time_column = window.order[0].expression.index;
    if (window.anchor) running.anchor.emplace(runtime, *window.anchor);
    for (const StatefulExpression& call : window.calls) {
      running.calls.push_back({call.function.function, state_bytes_, call.span,
                               Evaluator(runtime, call.inputs),
                               Column(runtime.memory, call.function.result)});
      state_bytes_ += call.function.function->window_state_bytes();
    }
  }
}

Status WindowStream::advance(const Batch& input, char* const* records, Pool& pool, const uint8_t* unwanted,
                             std::vector<Vector>& results) {
  for (RunningWindow& window : windows_) {
    WindowRows rows{.states = {records, window.offset, input.rows, pool}, .unwanted = unwanted};
    TRY(prepare(window, input, rows));
    for (RunningCall& call : window.calls) {
      TRY_ASSIGN(const Batch arguments, call.inputs.evaluate(input));
      rows.states.offset = call.offset;
      rows.arguments = arguments.columns;
      call.results.clear();
      TRY(located(call.function->advance(rows, call.results), call.span));
      results.push_back(call.results.vector());
    }
  }
  return {};
}

// Works out what all of the window's functions share: the order, the resets and the frame's moves.
Status WindowStream::prepare(RunningWindow& window, const Batch& input, WindowRows& rows) {
  if (window.time_column) {
    rows.order = input.columns[*window.time_column].values<int64_t>();
  } else {
    TRY_ALLOC(zeros_.resize(input.rows, 0));
    rows.order = zeros_.data();
  }
  if (window.anchor) {
    TRY_ASSIGN(const Batch anchors, window.anchor->evaluate(input));
    TRY_ALLOC(resets_.resize(input.rows));
    find_resets(anchors.columns[0], rows.states, resets_.data());
    rows.resets = resets_.data();
  } else if (!window.frame.is_running()) {
    TRY_ALLOC(moves_.resize(input.rows));
    if (is_range(window.frame)) {
      TRY_ALLOC(
          move_range_frames(window.frame, rows.states, input.columns[*window.time_column], moves_.data()));
    } else {
      move_rows_frames(window.frame, rows.states, moves_.data());
    }
    rows.moves = moves_.data();
  }
  return {};
}

void WindowStream::release(char* record, Pool& pool) const {
  for (const RunningWindow& window : windows_) {
    if (is_range(window.frame)) reinterpret_cast<RangeState*>(record + window.offset)->times.release(pool);
    for (const RunningCall& call : window.calls)
      call.function->release_window_state(record + call.offset, pool);
  }
  std::memset(record, 0, state_bytes_);
}

void WindowStream::save(const char* record, ByteWriter& writer) const {
  for (const RunningWindow& window : windows_) {
    save_own_state(window.kind(), record + window.offset, writer);
    for (const RunningCall& call : window.calls)
      call.function->save_window_state(record + call.offset, writer);
  }
}

bool WindowStream::load(char* record, ByteReader& reader, Pool& pool) const {
  const bool had_memory = std::ranges::all_of(windows_, [&](const RunningWindow& window) {
    if (!load_own_state(window.kind(), record + window.offset, reader, pool)) return false;
    const FrameRows rows = frame_rows(window.kind(), window.frame, record + window.offset);
    for (const RunningCall& call : window.calls) {
      if (!call.function->load_window_state(record + call.offset, reader, pool)) return false;
      reader.require(call.function->window_state_fits(record + call.offset, rows));
    }
    return true;
  });
  if (!had_memory || !reader.ok()) release(record, pool);
  return had_memory;
}

OperatorPtr make_streaming_windows(Runtime& runtime, const Plan& plan) {
  return std::make_unique<StreamingWindows>(runtime, *plan.as<WindowStep>());
}

}  // namespace freshet
