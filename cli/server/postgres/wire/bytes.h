// The protocol's integers, which are big-endian, and its strings.
#pragma once

#include <concepts>
#include <cstdint>

#include "server/postgres/wire/error.h"

namespace freshet::cli::postgres {

// Takes parts off the front of some bytes. Each throws a SqlError if they are not there.
class ByteReader {
 public:
  // `what` names the whole, for that error.
  ByteReader(std::string_view bytes, std::string_view sqlstate, std::string_view what)
      : rest_(bytes), sqlstate_(sqlstate), what_(what) {}

  size_t left() const { return rest_.size(); }

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) refuse("it ends too soon");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <std::integral T>
  T integer() {
    uint64_t value = 0;
    for (const char byte : bytes(sizeof(T))) value = value << 8U | static_cast<uint8_t>(byte);
    return static_cast<T>(value);
  }

  // Up to a zero byte.
  std::string_view string() {
    const std::string_view text = bytes(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }

  // After its length, which is -1 for a NULL.
  std::optional<std::string_view> value() {
    const auto length = integer<int32_t>();
    if (length < -1) refuse("a length is negative");
    return length == -1 ? std::nullopt : std::optional(bytes(static_cast<size_t>(length)));
  }

  void expect_end() const {
    if (!rest_.empty()) refuse("it goes on past its end");
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw SqlError(sqlstate_, "invalid " + std::string(what_) + ": " + std::string(reason));
  }

 private:
  std::string_view rest_;
  std::string_view sqlstate_;
  std::string_view what_;
};

template <std::integral T>
void store_integer(char* place, T value) {
  auto bits = static_cast<uint64_t>(value);  // NOLINT(bugprone-signed-char-misuse)
  for (size_t i = sizeof(T); i-- > 0; bits >>= 8U) place[i] = static_cast<char>(bits & 0xffU);
}

template <std::integral T>
void append_integer(std::string& out, std::integral auto value) {
  out.resize(out.size() + sizeof(T));
  store_integer(&out[out.size() - sizeof(T)], static_cast<T>(value));
}

// Appends what `write` does, after its length.
void append_counted(std::string& out, const std::invocable auto& write) {
  const size_t start = out.size() + sizeof(int32_t);
  out.resize(start);
  write();
  store_integer(&out[start - sizeof(int32_t)], static_cast<int32_t>(out.size() - start));
}

}  // namespace freshet::cli::postgres
