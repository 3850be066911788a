// bit_and, bit_or and bit_xor.
#include "column/decimal.h"
#include "function/aggregate_kinds.h"
#include "function/aggregate_policy.h"

namespace freshet {
namespace {

// Counts the rows that have each bit, so that rows can leave. The 64 counters lie across a few words: word i
// holds the bit that is worth 2^i in each.
struct BitCounts {
  using Input = int64_t;
  using Output = int64_t;
  struct State {
    Ring<uint64_t> planes;
    uint64_t rows;
  };
  static constexpr Removal kRemoval = Removal::kAnyRow;
  static constexpr uint64_t kVersion = 1;
  static constexpr uint32_t kMostPlanes = 64;

  bool add(State& state, Input value, Pool& pool) const {
    ++state.rows;
    return carry(state, 0, static_cast<uint64_t>(value) ^ held_flip, pool);
  }

  bool retract(State& state, Input value, Pool& pool) const {
    if (state.rows <= 1) {
      release(state, pool);
      state.rows = 0;
      return true;
    }
    --state.rows;
    auto borrow = static_cast<uint64_t>(value) ^ held_flip;
    for (uint32_t i = 0; borrow != 0 && i < state.planes.size(); ++i) borrow &= state.planes[i] ^= borrow;
    return true;
  }

  static bool merge(State& state, const State& other, Pool& pool) {
    state.rows += other.rows;
    for (uint32_t i = 0; i < other.planes.size(); ++i) {
      if (!carry(state, i, other.planes[i], pool)) return false;
    }
    return true;
  }

  Outcome finish(const State& state, ResultSlot<Output> slot) const {
    if (state.rows == 0) return slot.set_null();
    const auto plane = [&](uint32_t i) { return i < state.planes.size() ? state.planes[i] : 0; };
    uint64_t in_any = 0;
    uint64_t in_all = UINT64_MAX;
    for (uint32_t i = 0; i < kMostPlanes && (state.rows >> i) != 0; ++i) {
      in_any |= plane(i);
      in_all &= ((state.rows >> i) & 1) != 0 ? plane(i) : ~plane(i);
    }
    if (operation == Bitwise::kXor) return slot.set(static_cast<int64_t>(plane(0) ^ held_flip));
    return slot.set(static_cast<int64_t>((operation == Bitwise::kAnd ? in_all : in_any) ^ held_flip));
  }

  static void release(State& state, Pool& pool) { state.planes.release(pool); }

  static void save(const State& state, ByteWriter& writer) {
    writer.varint(state.rows);
    uint32_t planes = state.planes.size();
    while (planes != 0 && state.planes[planes - 1] == 0) --planes;
    writer.varint(planes);
    save_words(writer, planes, [&](uint32_t i) { return state.planes[i]; });
  }

  static bool load(State& state, ByteReader& reader, Pool& pool) {
    state.rows = reader.varint(kMostStoredRows);
    const uint32_t size = load_ring_size(reader, kMostPlanes);
    const StoredWords words(reader, size);
    for (uint32_t i = 0; i < size && reader.ok(); ++i) {
      if (!state.planes.push(words[i], pool)) return false;
    }
    return true;
  }

  // Adds 2^plane to the counters of the given bits.
  static bool carry(State& state, uint32_t plane, uint64_t bits, Pool& pool) {
    for (; bits != 0 && plane < kMostPlanes; ++plane) {
      while (state.planes.size() <= plane) {
        if (!state.planes.push(0, pool)) return false;
      }
      bits &= ~(state.planes[plane] ^= bits);
    }
    return true;
  }

  Bitwise operation;
  // The bits in which a vector holds a value otherwise than it is.
  uint64_t held_flip;
};

}  // namespace

AggregatePointer make_bitwise(Bitwise operation, const Type& type, bool moving_frame) {
  const auto held_flip = static_cast<uint64_t>(type.is_uint64() ? hold_uint64(0) : 0);
  return make_aggregate(BitCounts{operation, held_flip}, moving_frame);
}

}  // namespace freshet
