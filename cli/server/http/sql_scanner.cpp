#include "server/http/sql_scanner.h"

#include <cctype>

#include "source.h"
#include "text.h"

namespace freshet::cli {
namespace {

bool is_digit_byte(char c) { return c >= '0' && c <= '9'; }

bool is_word_byte(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

// Up to and including the closing mark; npos if there is none.
size_t quoted_length(std::string_view text, size_t opening, bool has_escapes) {
  const char mark = text[opening];
  for (size_t at = opening + 1; at < text.size(); ++at) {
    const bool is_doubled = text[at] == mark && at + 1 < text.size() && text[at + 1] == mark;
    if (is_doubled || (has_escapes && text[at] == '\\')) {
      ++at;
    } else if (text[at] == mark) {
      return at + 1;
    }
  }
  return std::string_view::npos;
}

// Of $tag$...$tag$; 0 if the dollar starts no such string.
size_t dollar_string_length(std::string_view text) {
  const size_t tag = std::ranges::find_if_not(text.substr(1), is_word_byte) - text.begin();
  if (tag == text.size() || text[tag] != '$' || is_digit_byte(text[1])) return 0;
  const size_t closing = text.find(text.substr(0, tag + 1), tag + 1);
  return closing == std::string_view::npos ? closing : closing + tag + 1;
}

size_t number_length(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && (is_word_byte(text[at]) || text[at] == '.' ||
                              ((text[at] == '-' || text[at] == '+') && lower_letter(text[at - 1]) == 'e' &&
                               at + 1 < text.size() && is_digit_byte(text[at + 1]))))
    ++at;
  return at;
}

}  // namespace

bool SqlToken::is(std::string_view word) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && same_ignoring_case(text, word);
}

bool SqlToken::is_one_of(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [this](std::string_view word) { return is(word); });
}

std::string SqlToken::unquoted() const {
  if (kind != Kind::kString && kind != Kind::kQuotedName) return std::string(text);
  std::string value;
  for (size_t at = 1; at + 1 < text.size(); at += text[at] == text[0] ? 2 : 1) value += text[at];
  return value;
}

SqlToken SqlScanner::next() {
  rest_.remove_prefix(blank_length(rest_));
  const SqlToken token = scan();
  rest_.remove_prefix(token.text.size());
  may_be_pipe_ = token.is_one_of({"AS", "EXPLAIN", "ANALYZE", ";"});
  return token;
}

bool SqlScanner::accept(std::string_view word) {
  if (!peek().is(word)) return false;
  next();
  return true;
}

SqlToken SqlScanner::scan() const {
  using enum SqlToken::Kind;
  const auto token = [this](SqlToken::Kind kind, size_t length) {
    return SqlToken{length == std::string_view::npos ? kOpaque : kind, rest_.substr(0, length)};
  };
  if (rest_.empty()) return token(kEnd, 0);
  const char first = rest_[0];
  if (rest_.starts_with("/*") || (first == '|' && may_be_pipe_)) return token(kOpaque, rest_.size());
  if (first == '\'') return token(kString, quoted_length(rest_, 0, has_escapes_));
  if (first == '"' || first == '`') return token(kQuotedName, quoted_length(rest_, 0, false));
  if (rest_.starts_with("E'") || rest_.starts_with("e'"))
    return token(kOpaque, quoted_length(rest_, 1, true));
  if (const size_t length = first == '$' ? dollar_string_length(rest_) : 0) return token(kOpaque, length);
  if (is_digit_byte(first)) return token(kNumber, number_length(rest_));
  if (!is_word_byte(first)) return token(kSymbol, 1);
  return token(kWord, std::ranges::find_if_not(rest_, [](char c) { return is_word_byte(c) || c == '$'; }) -
                          rest_.begin());
}

}  // namespace freshet::cli
