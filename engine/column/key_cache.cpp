#include "column/key_cache.h"

#include "base/simd.h"

namespace freshet {
namespace {

// Beyond this, the array would miss the processor's caches as often as a hash table.
constexpr int kMostSlotBits = 22;

// Calls `visit` with the values, if they are integers or codes.
template <class Visit>
bool visit_integers(const Vector& key, const Visit& visit) {
  return visit_layout(key.type->layout(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) visit(key.values<T>());
    return std::is_integral_v<T>;
  });
}

}  // namespace

bool KeyCache::place(std::span<const Vector> keys, size_t rows, size_t most_slots, uint32_t* slots) {
  if (slots_needed_ > std::max<uint64_t>(most_slots, ids_.size())) return false;
  // A NULL symbol has a code of its own.
  const auto hides_null = [rows](const Vector& key) {
    return key.type->layout() != Layout::kCode && has_null(key, rows);
  };
  if (std::ranges::any_of(keys, hides_null)) return false;
  if (!ranges_.empty() && place_in_ranges(keys, rows, slots)) return true;
  return widen(keys, rows, most_slots) && place_in_ranges(keys, rows, slots);
}

void KeyCache::clear() {
  extremes_.clear();
  ranges_.clear();
  slots_needed_ = 0;
  ids_.release();
}

bool KeyCache::place_in_ranges(std::span<const Vector> keys, size_t rows, uint32_t* slots) const {
  std::fill_n(slots, rows, 0);
  uint64_t outside = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto least = static_cast<uint64_t>(ranges_[i].least);
    const int bits = ranges_[i].bits;
    uint64_t offsets = 0;
    visit_integers(keys[i], [&](const auto* values) {
      offsets = vectorised([=] {
        uint64_t all = 0;
        for (size_t row = 0; row < rows; ++row) {
          const uint64_t offset = static_cast<uint64_t>(values[row]) - least;
          all |= offset;
          slots[row] = (slots[row] << bits) | static_cast<uint32_t>(offset);
        }
        return all;
      });
    });
    outside |= offsets >> bits;
  }
  return outside == 0;
}

bool KeyCache::widen(std::span<const Vector> keys, size_t rows, size_t most_slots) {
  extremes_.resize(keys.size(), {INT64_MAX, INT64_MIN});
  ranges_.clear();
  ids_.release();
  std::vector<Range> ranges;
  int bits = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    std::pair<int64_t, int64_t>& seen = extremes_[i];
    const bool suits = visit_integers(keys[i], [&](const auto* values) {
      const auto [least, most] = vectorised([=] {
        auto lowest = values[0];
        auto highest = values[0];
        for (size_t row = 0; row < rows; ++row) {
          lowest = std::min(lowest, values[row]);
          highest = std::max(highest, values[row]);
        }
        return std::pair(lowest, highest);
      });
      seen = {std::min<int64_t>(seen.first, least), std::max<int64_t>(seen.second, most)};
    });
    const auto span = static_cast<uint64_t>(seen.second) - static_cast<uint64_t>(seen.first);
    const int own = suits ? static_cast<int>(std::bit_width(span)) : kMostSlotBits + 1;
    bits += own;
    if (bits > kMostSlotBits) {
      slots_needed_ = UINT64_MAX;
      return false;
    }
    // The spare room is shared between both ends, so that keys which creep either way seldom leave it.
    const uint64_t spare = (uint64_t{1} << own) - 1 - span;
    ranges.push_back({static_cast<int64_t>(static_cast<uint64_t>(seen.first) - (spare / 2)), own});
  }
  slots_needed_ = uint64_t{1} << bits;
  if (slots_needed_ > most_slots || !ids_.resize(size_t{1} << bits, kUnknown)) return false;
  ranges_ = std::move(ranges);
  return true;
}

}  // namespace freshet
