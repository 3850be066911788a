#include "exec/window_state.h"

#include "function/aggregate_bytes.h"

namespace freshet {

WindowStateKind window_state_kind(const Frame& frame, bool anchored) {
  if (anchored) return WindowStateKind::kAnchor;
  if (frame.is_running()) return WindowStateKind::kNone;
  return frame.mode == ast::Frame::Mode::kRange ? WindowStateKind::kRange : WindowStateKind::kRows;
}

void save_own_state(WindowStateKind kind, const char* state, ByteWriter& writer) {
  if (kind == WindowStateKind::kRows) {
    writer.varint(static_cast<uint64_t>(*reinterpret_cast<const RowsState*>(state)));
  } else if (kind == WindowStateKind::kRange) {
    const auto& range = *reinterpret_cast<const RangeState*>(state);
    writer.varint(range.times.size());
    writer.varint(range.entered);
    save_ring_words(writer, range.times, [](int64_t time) { return static_cast<uint64_t>(time); });
  } else if (kind == WindowStateKind::kAnchor) {
    const auto& anchor = *reinterpret_cast<const AnchorState*>(state);
    writer.signed_varint(anchor.value);
    writer.varint(static_cast<uint64_t>(anchor.is_null));
  }
}

bool load_own_state(WindowStateKind kind, char* state, ByteReader& reader, Pool& pool) {
  if (kind == WindowStateKind::kRows) {
    *reinterpret_cast<RowsState*>(state) = static_cast<RowsState>(reader.varint(kMostStoredRows));
  } else if (kind == WindowStateKind::kRange) {
    auto& range = *reinterpret_cast<RangeState*>(state);
    const uint32_t size = load_ring_size(reader);
    const uint32_t entered = load_ring_size(reader, size);
    const StoredWords times(reader, size);
    if (!reader.ok()) return true;
    for (uint32_t i = 0; i < size; ++i) {
      if (!range.times.push(static_cast<int64_t>(times[i]), pool)) return false;
    }
    range.entered = entered;
  } else if (kind == WindowStateKind::kAnchor) {
    auto& anchor = *reinterpret_cast<AnchorState*>(state);
    anchor.value = reader.signed_varint();
    anchor.is_null = static_cast<int64_t>(reader.varint(1));
  }
  return true;
}

FrameRows frame_rows(WindowStateKind kind, const Frame& frame, const char* state) {
  if (kind == WindowStateKind::kRange) {
    const auto& range = *reinterpret_cast<const RangeState*>(state);
    return {range.entered, range.times.size() - range.entered};
  }
  if (kind != WindowStateKind::kRows) return {};
  const RowsReach reach(frame);
  const RowsState rows = *reinterpret_cast<const RowsState*>(state);
  const int64_t waiting = std::min(rows, reach.nearest);
  const int64_t held = rows > reach.farthest ? reach.farthest + 1 : rows;
  return {static_cast<uint64_t>(held - waiting), static_cast<uint64_t>(waiting)};
}

}  // namespace freshet
