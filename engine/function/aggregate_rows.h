#pragma once

#include "function/aggregate_keyed.h"
#include "function/aggregate_multiset.h"
#include "function/aggregate_policy.h"

namespace freshet {

// The part that is common to the policies which keep all their rows, as keys.
struct KeptRows {
  using Input = RowKey;
  using Output = AnyValue;
  using State = Multiset;
  static constexpr Removal kRemoval = Removal::kAnyRow;
  static constexpr uint64_t kVersion = 1;

  static bool add(State& state, RowKey key, Pool& pool) { return state.add(key, 1, pool); }
  static bool retract(State& state, RowKey key, Pool& pool) {
    state.remove(key, pool);
    return true;
  }
  static bool merge(State& state, const State& other, Pool& pool) { return state.merge(other, pool); }
  static void release(State& state, Pool& pool) { state.release(pool); }
  static void save(const State& state, ByteWriter& writer) { state.save(writer); }
};

}  // namespace freshet
