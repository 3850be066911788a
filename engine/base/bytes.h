// Portable bytes: little-endian words, LEB128 varints and counted text.
// Both classes remember a failure, so a run of calls needs one check at its end.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/buffer.h"

namespace freshet {

class ByteWriter {
 public:
  explicit ByteWriter(Buffer<char>& bytes) : bytes_(bytes) {}

  // False once memory has run out; nothing is appended from then on.
  [[nodiscard]] bool ok() const { return ok_; }

  // For the scratch space of what is written, and for saying whether it was found. Returns ok().
  Memory& memory() const { return bytes_.memory(); }
  bool require(bool allocated) { return ok_ = ok_ && allocated; }

  void raw(std::string_view bytes) { ok_ = ok_ && bytes_.append(bytes); }

  // Room for the caller to fill; null after a failure.
  char* extend(size_t count) {
    char* room = ok_ ? bytes_.extend(count) : nullptr;
    if (room == nullptr) ok_ = false;
    return room;
  }

  template <std::unsigned_integral T>
  void fixed(T value) {
    static_assert(std::endian::native == std::endian::little);
    if (char* room = extend(sizeof(T))) std::memcpy(room, &value, sizeof(T));
  }

  void real(double value) { fixed(std::bit_cast<uint64_t>(value)); }

  void varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) fixed(static_cast<uint8_t>(value | 0x80));
    fixed(static_cast<uint8_t>(value));
  }

  // Zigzag, so that small negative numbers are short too.
  void signed_varint(int64_t value) {
    varint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
  }

  void text(std::string_view value) {
    varint(value.size());
    raw(value);
  }

 private:
  Buffer<char>& bytes_;
  bool ok_ = true;
};

// Safe on any bytes. A read that fails, and every read after it, gives zero or nothing.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

  // Fails the reader unless the condition holds. Returns ok().
  bool require(bool condition) {
    if (!condition) {
      ok_ = false;
      rest_ = {};
    }
    return ok_;
  }

  // Points into the input.
  std::string_view raw(uint64_t count) {
    if (!require(count <= rest_.size())) return {};
    const std::string_view bytes = rest_.substr(0, static_cast<size_t>(count));
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  template <std::unsigned_integral T>
  T fixed() {
    const std::string_view bytes = raw(sizeof(T));
    if (bytes.empty()) return 0;
    uint64_t value = 0;
    for (size_t i = 0; i < sizeof(T); ++i) value |= uint64_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
    return static_cast<T>(value);
  }

  double real() { return std::bit_cast<double>(fixed<uint64_t>()); }

  uint64_t varint(uint64_t greatest = UINT64_MAX) {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const uint64_t byte = fixed<uint8_t>();
      if (!require(shift < 63 || byte <= 1)) return 0;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return require(value <= greatest) ? value : 0;
    }
  }

  int64_t signed_varint(int64_t least = INT64_MIN, int64_t greatest = INT64_MAX) {
    const uint64_t zigzag = varint();
    const auto value = static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
    return require(value >= least && value <= greatest) ? value : 0;
  }

  // Points into the input, and need not be UTF-8.
  std::string_view text() { return raw(varint()); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace freshet
