#include "sql/token_stream.h"

#include <algorithm>
#include <charconv>

#include "base/limits.h"
#include "sql/missing_syntax.h"
#include "sql/parser.h"

namespace freshet {
namespace {

// A shorter alias is near to too many keywords.
constexpr size_t kShortestTypo = 3;

char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

bool is_keyword(std::string_view phrase) { return phrase.front() >= 'A' && phrase.front() <= 'Z'; }

std::string_view first_word(std::string_view phrase) { return phrase.substr(0, phrase.find(' ')); }

std::string_view other_words(std::string_view phrase) {
  return phrase.substr(std::min(first_word(phrase).size() + 1, phrase.size()));
}

}  // namespace

bool starts_phrase(const Token& token, std::string_view phrase) {
  if (token.kind != TokenKind::kWord && token.kind != TokenKind::kSymbol) return false;
  const size_t size = token.text.size();
  if (size > phrase.size() || (size < phrase.size() && phrase[size] != ' ')) return false;
  for (size_t i = 0; i < size; ++i) {
    if (ascii_upper(token.text[i]) != phrase[i]) return false;
  }
  return true;
}

TokenStream::TokenStream(std::string_view text) : text_(text), lexer_(text) {
  advance();
  while (token_.text == ";") advance();
}

void TokenStream::advance() {
  token_ = lexer_.next();
  if (token_.is_fault()) reject(describe_fault(token_).at(span()));
  if (!at(TokenKind::kEnd) && ++tokens_ > kMostStatementTokens)
    reject(past_limit("a statement may have", kMostStatementTokens, "words, values and signs")
               .at(span())
               .with_hint("insert the rows in several statements"));
}

Token TokenStream::peek(size_t ahead) const {
  Lexer lexer = lexer_;
  Token token = token_;
  for (; ahead > 0 && token.kind != TokenKind::kEnd; --ahead) token = lexer.next();
  return token;
}

Token TokenStream::take() {
  const Token taken = token_;
  if (at(TokenKind::kEnd)) return taken;
  taken_ = taken.text;
  taken_end_ = span().end;
  possible_typo_ = false;
  tried_.clear();
  advance();
  return taken;
}

bool TokenStream::at(std::string_view phrase) {
  bool matches = starts_phrase(token_, phrase);
  if (matches && token_.text.size() < phrase.size()) {
    Lexer lexer = lexer_;
    for (auto rest = other_words(phrase); matches && !rest.empty(); rest = other_words(rest)) {
      matches = starts_phrase(lexer.next(), rest);
    }
  }
  if (!matches && (at(TokenKind::kWord) || possible_typo_) && is_keyword(phrase)) tried_.push_back(phrase);
  return matches;
}

bool TokenStream::accept(std::string_view phrase) {
  if (!at(phrase)) return false;
  for (; !phrase.empty(); phrase = other_words(phrase)) take();
  return true;
}

bool TokenStream::accept_clause(std::string_view phrase) {
  if (accept(phrase)) return true;
  if (!starts_phrase(token_, phrase)) return false;
  std::string_view rest = phrase;
  for (; starts_phrase(token_, rest); rest = other_words(rest)) take();
  reject(fail(ErrorCode::kSyntax, "expected ", rest, ", found ", found())
             .at(span())
             .with_hint(concat("did you mean '", phrase, "'?")));
  return false;
}

void TokenStream::expect_closing_angle() {
  if (token_.text != ">>") {
    expect(">");
    return;
  }
  token_.text.remove_prefix(1);
  taken_end_ = position();
}

void TokenStream::expect(std::string_view phrase) {
  if (!accept_clause(phrase)) expected(is_keyword(phrase) ? std::string(phrase) : quote(phrase, '\''));
}

Span TokenStream::span() const {
  if (token_.text.empty()) return {taken_end_, taken_end_};
  const auto begin = static_cast<uint32_t>(token_.text.data() - text_.data());
  return {begin, begin + static_cast<uint32_t>(token_.text.size())};
}

std::string TokenStream::found() const {
  if (token_.text.empty()) return "the end of the statement";
  if (at(TokenKind::kString)) return "the string " + excerpt(unquote(token_));
  return excerpt(token_.text);
}

std::string TokenStream::suggest(std::string_view word) const {
  std::vector<std::string_view> keywords;
  for (const std::string_view phrase : tried_) {
    if (!starts_phrase({TokenKind::kWord, word}, phrase)) {
      keywords.push_back(first_word(phrase));
    } else if (is_keyword(phrase.substr(phrase.rfind(' ') + 1))) {
      return concat("did you mean '", phrase, "'?");
    }
  }
  return did_you_mean(word, keywords);
}

void TokenStream::expected(std::string_view what) {
  if (error_) return;
  std::string hint;
  // In `SELECT a FORM t`, the fault shows only at `t`.
  if (possible_typo_ && taken_.size() >= kShortestTypo) hint = suggest(taken_);
  if (!hint.empty()) {
    hint = concat(excerpt(taken_), " was read as a name; ", hint);
  } else if (at(TokenKind::kWord)) {
    hint = suggest(token_.text);
  }
  reject(
      fail(ErrorCode::kSyntax, "expected ", what, ", found ", found()).at(span()).with_hint(std::move(hint)));
}

void TokenStream::reject(Span span, std::string message, ErrorCode code) {
  reject(Error(code, std::move(message), span));
}

void TokenStream::reject(Error error) {
  if (!error_) error_ = std::move(error);
  token_ = {};
  possible_typo_ = false;
}

void TokenStream::refuse(std::string_view phrase, std::string_view instead) {
  // What is not supported is not suggested.
  if (!starts_phrase(token_, phrase)) return;
  const uint32_t begin = position();
  if (accept(phrase)) reject(not_supported(phrase, instead).at(since(begin)));
}

void TokenStream::reject_repeat(bool repeated, uint32_t begin) {
  if (!repeated || error_) return;
  reject(since(begin),
         excerpt(text_.substr(begin, taken_end_ - begin)) + " repeats or contradicts an earlier clause");
}

void TokenStream::select_dialect(ast::Dialect dialect) {
  if (dialect_ && dialect_ != dialect)
    reject(since(taken_end_ - static_cast<uint32_t>(taken_.size())),
           "a statement cannot mix the syntax of ClickHouse with that of ksqlDB", ErrorCode::kUnsupported);
  dialect_ = dialect;
}

uint32_t TokenStream::take_parameter() {
  const Span where = span();
  const std::string_view text = take().text;
  uint32_t number = parameter_count_ + 1;
  if (text.front() == '$') {
    const char* end = text.data() + text.size();
    const auto [stop, problem] = std::from_chars(text.data() + 1, end, number);
    if (stop != end || problem != std::errc()) number = 0;
  }
  if (number == 0 || number > kMaxParameters) {
    reject(where, concat("parameter ", excerpt(text), " is not between $1 and $", kMaxParameters));
  } else if (parameter_style_ != '\0' && parameter_style_ != text.front()) {
    reject(where, "a statement cannot have both ? and $n parameters");
  }
  parameter_style_ = text.front();
  parameter_count_ = std::max(parameter_count_, number);
  return number;
}

TokenStream::Level::Level(TokenStream& stream) : stream_(stream), outer_deepest_(stream.deepest_) {
  stream_.deepest_ = stream_.depth_++;
  stream_.deepen();
}

TokenStream::Level::~Level() {
  --stream_.depth_;
  stream_.deepest_ = std::max(stream_.deepest_, outer_deepest_);
}

void TokenStream::deepen() {
  if (++deepest_ <= kMaxNesting) return;
  reject(
      fail(ErrorCode::kSyntax, "the statement is nested more than ", kMaxNesting, " levels deep")
          .at(span())
          .with_hint("each operator, join or UNION in a chain is a level; group long chains in parentheses"));
}

}  // namespace freshet
