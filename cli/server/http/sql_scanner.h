// The tokens of a statement, for protocols that must look into one before the engine does. They begin and end
// where the engine's do, so that nothing put between two can land in a string or a comment.
#pragma once

#include <string>
#include <string_view>

namespace freshet::cli {

struct SqlToken {
  // An opaque one is a pipe query, a string of PostgreSQL's own kinds, or something that is not closed.
  enum class Kind { kEnd, kWord, kNumber, kString, kQuotedName, kSymbol, kOpaque };

  // Whether it is this word, in any case, or this symbol.
  bool is(std::string_view word) const;
  bool is_one_of(std::initializer_list<std::string_view> words) const;
  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
  // Without any quotes. Backslashes stay.
  std::string unquoted() const;

  Kind kind = Kind::kEnd;
  std::string_view text;
};

class SqlScanner {
 public:
  // With `has_escapes`, a backslash in a string hides the next character, as in ClickHouse.
  explicit SqlScanner(std::string_view text, bool has_escapes = false)
      : rest_(text), has_escapes_(has_escapes) {}

  SqlToken next();
  SqlToken peek() const { return SqlScanner(*this).next(); }
  // Takes the next token if it is that.
  bool accept(std::string_view word);
  // All that follows the last token.
  std::string_view rest() const { return rest_; }

 private:
  SqlToken scan() const;

  std::string_view rest_;
  bool has_escapes_;
  bool may_be_pipe_ = true;
};

}  // namespace freshet::cli
