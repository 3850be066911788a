// Turning SQL text into syntax trees.
#pragma once

#include <optional>
#include <string_view>

#include "sql/ast.h"

namespace freshet {

// No tree is deeper than this, counting expressions, queries, joins and types together, so code that walks
// one may recurse.
inline constexpr uint32_t kMaxNesting = 200;

// The highest n of a `$n`, and the most `?` in a statement.
inline constexpr uint32_t kMaxParameters = 65535;

struct ParsedStatement {
  // None if the text holds only white space, comments and semicolons; then all of it is consumed.
  std::optional<ast::Statement> statement;
  size_t consumed = 0;           // up to and including the semicolon, if there is one
  uint32_t parameter_count = 0;  // the highest parameter number
};

// Parses the first statement of `text`, and reads nothing after its semicolon. Spans are offsets into
// `text`; the tree does not point into it. If the text ends too soon, the error has an empty span just after
// the last token.
Result<ParsedStatement> parse_statement(std::string_view text);

// Parses a text that holds one expression and nothing else.
Result<ast::Expr> parse_expression(std::string_view text);

// The same for a type.
Result<ast::TypeName> parse_type(std::string_view text);
// The same for a list of options, without its parentheses.
Result<std::vector<ast::Option>> parse_options(std::string_view text);

// The bytes up to and including the first semicolon outside quotes and comments, or 0 if there is none.
size_t statement_length(std::string_view text);

}  // namespace freshet
