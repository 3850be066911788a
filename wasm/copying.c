/* When it is linked for size, the C library copies, fills and compares a byte at a time. With bulk memory,
 * each builtin here is one instruction, but V8 makes a call of that, so the shortest runs do without. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library has its own. */
void* memmove(void* to, const void* from, size_t length) {
  char* target = to;
  const char* source = from;
  uint64_t first = 0;
  uint64_t last = 0;
  if (length > 16) return __builtin_memmove(to, from, length);
  if (length >= 8) {
    __builtin_memcpy(&first, source, 8);
    __builtin_memcpy(&last, source + length - 8, 8);
    __builtin_memcpy(target, &first, 8);
    __builtin_memcpy(target + length - 8, &last, 8);
    return to;
  }
  for (size_t i = 0; i < length; ++i) first |= (uint64_t)(uint8_t)source[i] << (8 * i);
  for (size_t i = 0; i < length; ++i) target[i] = (char)(first >> (8 * i));
  return to;
}

void* memcpy(void* to, const void* from, size_t length) __attribute__((alias("memmove")));

void* memset(void* to, int byte, size_t length) { return __builtin_memset(to, byte, length); }

int memcmp(const void* left, const void* right, size_t length) {
  const uint8_t* a = left;
  const uint8_t* b = right;
  size_t same = 0;
  for (uint64_t x = 0, y = 0; same + sizeof x <= length; same += sizeof x) {
    __builtin_memcpy(&x, a + same, sizeof x);
    __builtin_memcpy(&y, b + same, sizeof y);
    if (x != y) break;
  }
  while (same < length && a[same] == b[same]) ++same;
  return same == length ? 0 : a[same] - b[same];
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
