#include "source.h"

#include <algorithm>

#include "display.h"

namespace freshet::cli {
namespace {

// The most characters shown on each side of a fault.
constexpr size_t kContext = 60;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

size_t count_characters(std::string_view text) { return std::ranges::count_if(text, starts_character); }

// The bytes, from `first` on, that make up kContext characters.
template <class Iterator>
size_t context_bytes(const Iterator& first, const Iterator& last) {
  size_t characters = 0;
  return std::find_if(first, last,
                      [&](char byte) { return starts_character(byte) && ++characters > kContext; }) -
         first;
}

// 0 if the comment is not closed. Comments nest.
size_t block_comment_length(std::string_view sql) {
  size_t depth = 0;
  for (size_t at = 0; at < sql.size();) {
    const std::string_view pair = sql.substr(at, 2);
    if (pair == "/*") ++depth;
    if (pair == "*/" && --depth == 0) return at + 2;
    at += pair == "/*" || pair == "*/" ? 2 : 1;
  }
  return 0;
}

std::string shown(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return printable(spaced);
}

// Two lines: the one of `text` that holds `offset`, or a part of it if it is long, and a caret under the
// `length` bytes there. `position` is that of `offset`.
std::string show_source(std::string_view text, size_t offset, size_t length, Position position) {
  std::string_view before = text.substr(0, offset);
  before.remove_prefix(before.rfind('\n') + 1);
  before.remove_prefix(before.size() - context_bytes(before.rbegin(), before.rend()));
  // Counting backwards stops after a character's first byte, and so keeps the rest of that character.
  const bool cut = count_characters(before) + 1 < position.column;
  while (cut && !before.empty() && !starts_character(before.front())) before.remove_prefix(1);

  std::string_view rest = text.substr(offset);
  rest = rest.substr(0, rest.find('\n'));
  if (rest.ends_with('\r')) rest.remove_suffix(1);
  const std::string_view after = rest.substr(0, context_bytes(rest.begin(), rest.end()));

  const std::string number = " " + std::to_string(position.line);
  const std::string lead = (cut ? "..." : "") + shown(before);
  const size_t marked = std::max<size_t>(display_width(shown(after.substr(0, length))), 1);
  return number + " | " + lead + shown(after) + (after.size() < rest.size() ? "...\n" : "\n") +
         std::string(number.size(), ' ') + " | " + std::string(display_width(lead), ' ') + '^' +
         std::string(marked - 1, '~') + '\n';
}

}  // namespace

Position Position::after(std::string_view text) const {
  const size_t last_break = text.rfind('\n');
  if (last_break == std::string_view::npos) return {line, column + count_characters(text)};
  return {line + static_cast<size_t>(std::ranges::count(text, '\n')),
          1 + count_characters(text.substr(last_break + 1))};
}

size_t blank_length(std::string_view sql) {
  size_t at = 0;
  while (true) {
    at = std::min(sql.find_first_not_of(" \t\r\n\f\v", at), sql.size());
    if (sql.substr(at).starts_with("--")) {
      at = sql.find_first_of("\r\n", at);
    } else if (sql.substr(at).starts_with("/*")) {
      const size_t length = block_comment_length(sql.substr(at));
      if (length == 0) return at;
      at += length;
    } else {
      return at;
    }
  }
}

void point_at(Failure& failure, const std::string& name, std::string_view text, size_t offset,
              Position origin) {
  const Position position = origin.after(text.substr(0, offset));
  failure.place = name + ":" + std::to_string(position.line) + ":" + std::to_string(position.column);
  failure.source = show_source(text, offset, failure.length, position);
}

}  // namespace freshet::cli
