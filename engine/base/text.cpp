#include "base/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace freshet {
namespace {

constexpr size_t kExcerptBytes = 80;
constexpr size_t kLongestSuggestedName = 64;

// Bytes in the first character of `text`, or 0 if it is malformed.
size_t decode(std::string_view text, int32_t& code_point) {
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  return length < 0 ? 0 : static_cast<size_t>(length);
}

// The last word overlaps the one before, as a loop over the odd bytes would be mispredicted.
template <class Word>
uint64_t bits_in_words(std::string_view text) {
  const auto word_at = [&](size_t at) {
    Word word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    return word;
  };
  uint64_t bits = word_at(text.size() - sizeof(Word));
  for (size_t at = 0; at + sizeof(Word) <= text.size(); at += sizeof(Word)) bits |= word_at(at);
  return bits;
}

bool is_ascii(std::string_view text) {
  uint64_t bits = 0;
  if (text.size() >= sizeof(uint64_t)) {
    bits = bits_in_words<uint64_t>(text);
  } else if (text.size() >= sizeof(uint32_t)) {
    bits = bits_in_words<uint32_t>(text);
  } else if (!text.empty()) {
    bits = bits_in_words<uint8_t>(text);
  }
  return (bits & 0x8080808080808080U) == 0;
}

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Insertions, deletions, replacements and swaps of neighbours each count one.
size_t edit_distance(std::string_view a, std::string_view b) {
  const size_t width = b.size() + 1;
  std::vector<size_t> cost((a.size() + 1) * width);
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      const size_t at = (i * width) + j;
      if (i == 0 || j == 0) {
        cost[at] = i + j;
        continue;
      }
      const size_t replaced = cost[at - width - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[at] = std::min({cost[at - width] + 1, cost[at - 1] + 1, replaced});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[at] = std::min(cost[at], cost[at - (2 * width) - 2] + 1);
      }
    }
  }
  return cost.back();
}

}  // namespace

void append_part(std::string& text, std::string_view part) { text.append(part); }
void append_part(std::string& text, const char* part) { text.append(part); }
void append_part(std::string& text, const std::string& part) { text.append(part); }
void append_signed(std::string& text, int64_t part) { text.append(std::to_string(part)); }
void append_unsigned(std::string& text, uint64_t part) { text.append(std::to_string(part)); }

bool is_valid_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  for (int32_t code_point = 0; !text.empty();) {
    const size_t length = decode(text, code_point);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string escape_invalid_utf8(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string escaped;
  for (int32_t code_point = 0; !text.empty();) {
    const size_t length = decode(text, code_point);
    const auto byte = static_cast<uint8_t>(text.front());
    escaped +=
        length != 0 ? concat(text.substr(0, length)) : concat("\\x", kHex[byte >> 4U], kHex[byte & 15U]);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return escaped;
}

std::string fold_name(std::string_view name) {
  std::string folded;
  for (int32_t code_point = 0; !name.empty();) {
    const size_t length = decode(name, code_point);
    if (length <= 1) {
      folded.push_back(ascii_lower(name.front()));
    } else {
      std::array<uint8_t, 4> bytes{};
      const auto written = utf8proc_encode_char(utf8proc_tolower(code_point), bytes.data());
      folded.append(bytes.begin(), bytes.begin() + written);
    }
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return folded;
}

bool same_name(std::string_view a, std::string_view b) {
  if (!is_ascii(a) || !is_ascii(b)) return fold_name(a) == fold_name(b);
  return std::ranges::equal(a, b, {}, ascii_lower, ascii_lower);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string quote(std::string_view text, char mark) {
  std::string quoted(1, mark);
  for (const char c : text) quoted.append(c == mark ? 2 : 1, c);
  quoted.push_back(mark);
  return quoted;
}

std::string excerpt(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string shown = "'";
  for (int32_t code_point = 0; !text.empty() && shown.size() <= kExcerptBytes;) {
    const size_t length = decode(text, code_point);
    if (length == 0 || utf8proc_category(code_point) == UTF8PROC_CATEGORY_CC) {
      const auto byte = static_cast<uint8_t>(text.front());
      shown += concat("\\x", kHex[byte / 16], kHex[byte % 16]);
      text.remove_prefix(1);
    } else {
      shown.append(text.substr(0, length));
      text.remove_prefix(length);
    }
  }
  return shown + (text.empty() ? "'" : "...'");
}

std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates) {
  if (name.size() > kLongestSuggestedName) return {};
  const std::string folded = fold_name(name);
  size_t best_distance = std::min(name.size(), 2 + (name.size() / 5));
  std::string_view best;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > kLongestSuggestedName) continue;
    if (const size_t distance = edit_distance(folded, fold_name(candidate)); distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best.empty() ? std::string() : concat("did you mean '", best, "'?");
}

std::string upper_name(std::string_view name) {
  std::string upper(name);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return upper;
}

}  // namespace freshet
