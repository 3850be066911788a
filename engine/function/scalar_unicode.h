// Characters within UTF-8 text. A character is a code point. Malformed text is never read beyond its end.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

inline bool continues_character(char byte) { return (static_cast<uint8_t>(byte) & 0xC0U) == 0x80U; }

// Bytes in the character that starts at `at`, which is within the text.
inline size_t character_size(std::string_view text, size_t at) {
  size_t end = at + 1;
  while (end < text.size() && continues_character(text[end])) ++end;
  return end - at;
}

int64_t count_characters(std::string_view text);

// Bytes in the first `count` characters, or in all if there are fewer.
size_t prefix_size(std::string_view text, int64_t count);

enum class LetterCase : uint8_t { kLower, kUpper, kCapitalised };

// Maps each character to one character, as PostgreSQL's built-in locale does.
void append_in_case(std::string& out, std::string_view text, LetterCase letter_case);

// Zero for empty or malformed text.
int32_t first_code_point(std::string_view text);

// False unless it is a Unicode scalar value other than zero.
bool append_code_point(std::string& out, int64_t code_point);

}  // namespace freshet
