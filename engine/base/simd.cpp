#include "base/simd.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace freshet {

#ifdef __x86_64__

// The compiler's own test needs a part of its runtime that Rust does not link.
bool has_avx2() {  // NOLINT(misc-use-internal-linkage): only some builds declare it
  constexpr unsigned kSavesVectors = 6;
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d) == 0 || (c & bit_OSXSAVE) == 0) return false;
  __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  return (a & kSavesVectors) == kSavesVectors && __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 &&
         (b & bit_AVX2) != 0;
}

#endif

bool all_within(std::span<const int64_t> values, int64_t least, int64_t most) {
  return vectorised([=] {
    uint64_t outside = 0;
    for (const int64_t value : values)
      outside |= uint64_t{flag(value < least)} | uint64_t{flag(value > most)};
    return outside == 0;
  });
}

}  // namespace freshet
