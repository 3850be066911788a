#include "display.h"

#include <utf8proc.h>

#include <array>
#include <cstdio>

namespace freshet::cli {
namespace {

struct Character {
  int32_t code_point;  // negative for a malformed byte
  std::string_view bytes;
};

Character take_character(std::string_view& text) {
  int32_t code_point = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  const std::string_view bytes = text.substr(0, length > 0 ? length : 1);
  text.remove_prefix(bytes.size());
  return {length > 0 ? code_point : -1, bytes};
}

bool is_harmful(int32_t code_point) {
  const bool control = code_point < ' ' || (code_point >= 0x7f && code_point <= 0x9f);
  const bool separator_or_direction =
      (code_point >= 0x2028 && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
  return control || separator_or_direction;
}

std::string escape(const Character& character) {
  if (character.code_point == '\n') return "\\n";
  if (character.code_point == '\r') return "\\r";
  if (character.code_point == '\t') return "\\t";
  std::array<char, 16> text{};
  if (character.bytes.size() == 1) {
    std::snprintf(text.data(), text.size(), "\\x%02x", static_cast<unsigned char>(character.bytes[0]));
  } else {
    std::snprintf(text.data(), text.size(), "\\u%04x", static_cast<unsigned>(character.code_point));
  }
  return text.data();
}

std::string escape_harmful(std::string_view text, bool keep_lines) {
  std::string shown;
  while (!text.empty()) {
    const Character character = take_character(text);
    if (!is_harmful(character.code_point) || (keep_lines && character.code_point == '\n')) {
      shown += character.bytes;
    } else {
      shown += escape(character);
    }
  }
  return shown;
}

}  // namespace

std::string printable(std::string_view text) { return escape_harmful(text, false); }

std::string printable_lines(std::string_view text) { return escape_harmful(text, true); }

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_character(text).code_point);
  return width;
}

std::string count_of_rows(uint64_t rows) { return std::to_string(rows) + (rows == 1 ? " row" : " rows"); }

std::string speedup(uint64_t rows_read, uint64_t rows_covered) {
  const uint64_t ratio = rows_covered / (rows_read == 0 ? 1 : rows_read);
  return ratio < 2 ? "" : "~" + std::to_string(ratio) + "x";
}

}  // namespace freshet::cli
