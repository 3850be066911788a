// The parser's view of one statement: the current token, lookahead, the nesting limit and the first error.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/ast_expression.h"
#include "sql/lexer.h"

namespace freshet {

// A phrase is one or more upper-case keywords or symbols with a space between each, as in "GROUP BY".
// Phrases are string literals: the stream keeps those that it was asked for, to suggest one for a typo.
//
// The first error is final. From then on the stream is at its end and matches nothing, so every rule runs
// out by itself without checking, and the caller throws the tree away.
class TokenStream {
 public:
  // Starts at the first token that is not a semicolon. `text` is at most kMostStatementBytes long.
  explicit TokenStream(std::string_view text);

  const Token& token() const { return token_; }
  bool at(TokenKind kind) const { return token_.kind == kind; }
  // A later token; never one beyond the statement's end.
  Token peek(size_t ahead = 1) const;
  // Gives the tokens after the current one.
  Lexer lookahead() const { return lexer_; }
  // Moves on, except at the end, and returns the token that was current.
  Token take();

  // Whether the whole phrase comes next.
  bool at(std::string_view phrase);
  // Takes the phrase if the whole of it comes next.
  bool accept(std::string_view phrase);
  // As accept(), but once the first word is there, the rest must follow.
  bool accept_clause(std::string_view phrase);
  void expect(std::string_view phrase);
  // Takes a '>', which may be the first half of a '>>'.
  void expect_closing_angle();
  // Notes that the token just taken was read as a name only because it is no keyword.
  void mark_possible_typo() { possible_typo_ = true; }

  Span span() const;
  uint32_t position() const { return span().begin; }
  // From `begin` to the end of the last token taken.
  Span since(uint32_t begin) const { return {begin, taken_end_}; }

  // Fails with "expected <what>, found <the current token>".
  void expected(std::string_view what);
  void reject(Span span, std::string message, ErrorCode code = ErrorCode::kSyntax);
  void reject(Error error);
  // Fails with "<phrase> is not supported" if the phrase comes next. `instead` is the hint.
  void refuse(std::string_view phrase, std::string_view instead = {});
  // Fails if `repeated`, naming the clause that was just taken.
  void reject_repeat(bool repeated, uint32_t begin);
  // The current token, for a message.
  std::string found() const;
  std::optional<Error>& error() { return error_; }

  // For a clause that is accepted and has no effect.
  void note(std::string notice) { notices_.push_back(std::move(notice)); }
  std::vector<std::string>& notices() { return notices_; }

  // Whether the options of CREATE TABLE may follow a query, whose last table must then leave them alone.
  bool expects_table_options() const { return expects_table_options_; }
  void expect_table_options() { expects_table_options_ = true; }

  // For syntax that only one system has: the whole statement is then in that system's dialect.
  // Fails if it has that of another already.
  void select_dialect(ast::Dialect dialect);
  // After a clause that is left out of the tree, and so has no say.
  void restore_dialect(std::optional<ast::Dialect> earlier) { dialect_ = earlier; }
  std::optional<ast::Dialect> dialect() const { return dialect_; }

  // Takes a `$n` or a `?`, and gives its number.
  uint32_t take_parameter();
  uint32_t parameter_count() const { return parameter_count_; }

  // While it lives, what is parsed lies one level further down the tree. Every recursive rule has one.
  class Level {
   public:
    explicit Level(TokenStream& stream);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level();

   private:
    TokenStream& stream_;
    uint32_t outer_deepest_;
  };

  // Says that all that was parsed in the current Level gets a new parent, as `a + b` does in `a + b + c`.
  // Such chains make a tree deep without making the parser recurse.
  void deepen();

 private:
  void advance();
  std::string suggest(std::string_view word) const;

  std::string_view text_;
  Lexer lexer_;
  Token token_;
  std::string_view taken_;
  uint32_t taken_end_ = 0;
  bool possible_typo_ = false;
  bool expects_table_options_ = false;
  std::vector<std::string_view> tried_;  // phrases that did not match at the current token
  std::optional<Error> error_;
  std::vector<std::string> notices_;
  std::optional<ast::Dialect> dialect_;
  uint32_t tokens_ = 0;
  uint32_t depth_ = 0;
  uint32_t deepest_ = 0;  // the depth of the lowest node in the current Level
  uint32_t parameter_count_ = 0;
  char parameter_style_ = '\0';
};

// Whether the token is the first word of the phrase.
bool starts_phrase(const Token& token, std::string_view phrase);

}  // namespace freshet
