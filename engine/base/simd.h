// Vector instructions from one source. A loop is written once, without branches or else on the vector types
// below, and the compiler turns it into SSE2, NEON or WebAssembly SIMD. On x86-64 it is compiled a second
// time for AVX2, which is chosen at run time. Fused multiply-add stays off, so every version gives the same
// bits.
#pragma once

#include <cstdint>
#include <span>

namespace freshet {

#if defined(__x86_64__) && !defined(__AVX2__) && !defined(__OPTIMIZE_SIZE__)

bool has_avx2();

template <class Loop>
[[gnu::target("avx2,popcnt"), gnu::flatten]] auto run_with_avx2(Loop loop) {
  return loop();
}

// The loop must capture by value, or its stores could change its own bounds for all that the compiler knows.
template <class Loop>
auto vectorised(Loop loop) {
  static const bool is_wide = has_avx2();
  return is_wide ? run_with_avx2(loop) : loop();
}

#else

template <class Loop>
auto vectorised(Loop loop) {
  return loop();
}

#endif

// Operators work on each lane, and a comparison gives lanes of all ones or all zeros. These are for local
// variables only: how a function takes a vector depends on the processor.
using SixteenBytes [[gnu::vector_size(16)]] = uint8_t;
using FourWords [[gnu::vector_size(32)]] = uint64_t;

// The lowest bits of eight bytes, as one byte.
inline uint64_t bits_of_flags(uint64_t flags) {
  return ((flags & 0x0101010101010101U) * 0x0102040810204080U) >> 56;
}

// Both ends are included.
bool all_within(std::span<const int64_t> values, int64_t least, int64_t most);

// Starts to load an address, which may be any. gcc would drop a call that does nothing else.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  __asm__ volatile("");
}

// The same for an address that can be read. WebAssembly has no prefetch, so there it is read, which pays in
// a loop that does little else.
inline void start_loading(const void* address) {
#ifdef __wasm__
  [[maybe_unused]] const char byte = *static_cast<const volatile char*>(address);
#else
  prefetch(address);
#endif
}

// `first ? a : b` without a branch, for choices that a processor cannot predict.
inline uint64_t choose_bits(bool first, uint64_t a, uint64_t b) {
  return b ^ ((a ^ b) & (0 - static_cast<uint64_t>(first)));
}

template <class T>
T* choose_pointer(bool first, T* a, T* b) {
  const uint64_t address = choose_bits(first, reinterpret_cast<uintptr_t>(a), reinterpret_cast<uintptr_t>(b));
  return reinterpret_cast<T*>(static_cast<uintptr_t>(address));  // NOLINT(performance-no-int-to-ptr)
}

// 1 or 0, to join tests with & and | where && and || would branch.
inline unsigned flag(bool holds) { return holds ? 1 : 0; }

}  // namespace freshet
