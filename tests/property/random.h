#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <span>
#include <vector>

namespace property {

// Avoids the standard distributions, which differ between libraries. For a seed to mean the same under every
// compiler, never draw twice where the order of evaluation is unspecified.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  // For a fuzzer: each of the next draws is moved by one of these bytes, which must outlive them. Zeros leave
  // the seed's scenario as it is, so changing a byte changes one choice.
  static void steer(std::span<const uint8_t> bytes) { steering() = bytes; }

  size_t below(size_t bound) { return static_cast<size_t>(draw() % bound); }
  // Both ends are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(draw() % (static_cast<uint64_t>(high - low) + 1));
  }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static std::span<const uint8_t>& steering() {
    static std::span<const uint8_t> bytes;
    return bytes;
  }

  uint64_t draw() {
    if (steering().empty()) return engine_();
    const uint8_t shift = steering().front();
    steering() = steering().subspan(1);
    return engine_() + shift;
  }

  std::mt19937_64 engine_;
};

}  // namespace property
