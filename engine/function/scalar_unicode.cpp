#include "function/scalar_unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace freshet {
namespace {

constexpr int32_t kSharpS = 0xDF;

bool is_letter_or_digit(int32_t code_point) {
  const utf8proc_category_t category = utf8proc_category(code_point);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

char ascii_in_case(char c, bool upper) {
  if (upper) return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

// utf8proc gives the sharp s a capital, which Unicode's simple mapping does not.
int32_t in_case(int32_t code_point, bool upper) {
  if (!upper) return utf8proc_tolower(code_point);
  return code_point == kSharpS ? code_point : utf8proc_toupper(code_point);
}

}  // namespace

int64_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !continues_character(byte); });
}

size_t prefix_size(std::string_view text, int64_t count) {
  size_t size = 0;
  for (; count > 0 && size < text.size(); --count) size += character_size(text, size);
  return size;
}

int32_t first_code_point(std::string_view text) {
  int32_t code_point = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  return size > 0 ? code_point : 0;
}

bool append_code_point(std::string& out, int64_t code_point) {
  if (code_point <= 0 || code_point > INT32_MAX ||
      !utf8proc_codepoint_valid(static_cast<int32_t>(code_point)))
    return false;
  std::array<uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<int32_t>(code_point), bytes.data());
  out.append(reinterpret_cast<const char*>(bytes.data()), static_cast<size_t>(size));
  return true;
}

void append_in_case(std::string& out, std::string_view text, LetterCase letter_case) {
  bool upper = letter_case != LetterCase::kLower;
  while (!text.empty()) {
    int32_t code_point = static_cast<uint8_t>(text.front());
    size_t size = 1;
    if (code_point < 0x80) {
      out.push_back(ascii_in_case(text.front(), upper));
    } else {
      code_point = first_code_point(text);
      size = character_size(text, 0);
      if (!append_code_point(out, in_case(code_point, upper))) out.append(text.substr(0, size));
    }
    if (letter_case == LetterCase::kCapitalised) upper = !is_letter_or_digit(code_point);
    text.remove_prefix(size);
  }
}

}  // namespace freshet
