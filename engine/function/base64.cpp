#include "function/base64.h"

#include <cstdint>

namespace freshet {
namespace {

constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

void encode_base64(std::string_view bytes, char* text) {
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i)
      bits |= uint32_t{static_cast<uint8_t>(group[i])} << (16 - (8 * i));
    for (size_t i = 0; i < 4; ++i)
      *text++ = i <= group.size() ? kBase64Digits[(bits >> (18 - (6 * i))) & 63U] : '=';
  }
}

void append_base64(std::string& text, std::string_view bytes) {
  const size_t start = text.size();
  text.resize(start + base64_size(bytes.size()));
  encode_base64(bytes, text.data() + start);
}

std::optional<size_t> decode_base64(std::string_view text, char* bytes) {
  size_t size = 0;
  uint32_t bits = 0;
  uint32_t held = 0;
  for (const char c : text.substr(0, text.find_last_not_of("= \t\r\n") + 1)) {
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n') continue;
    const size_t digit = kBase64Digits.find(c);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = (bits << 6U) | static_cast<uint32_t>(digit);
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes[size++] = static_cast<char>(bits >> held);
  }
  return held == 6 ? std::nullopt : std::optional(size);
}

}  // namespace freshet
