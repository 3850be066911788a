// Parses text and prints trees in a form that a test can spell out.
#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <ostream>
#include <string>

#include "sql/parser.h"

namespace freshet::test {

// Calls are `(name a b)`, and other kinds `(KIND a b)`.
std::string print(const ast::Expr& node);
std::string print(const ast::TypeName& type);
std::string print(const ast::Query& query);

// Each gives the error's message if the text does not parse.
std::string expression_tree(std::string_view text);
std::string query_tree(std::string_view text);
// The statement as the printer spells it. It also checks that this has the same tree.
std::string printed(std::string_view text);
std::string notices_of(std::string_view text);

// "message @blamed text", then " (hint)" if there is one.
std::string error_of(std::string_view text);

inline std::string spanned(std::string_view text, Span span) {
  return std::string(text.substr(span.begin, span.end - span.begin));
}

struct Example {
  std::string_view text;
  std::string_view expected;
};

void check_all(std::string (*describe)(std::string_view), std::initializer_list<Example> examples);

template <class T>
T parse_as(std::string_view text) {
  auto parsed = parse_statement(text);
  const T* node = parsed && parsed->statement ? std::get_if<T>(&parsed->statement->node) : nullptr;
  if (node == nullptr) FAIL(std::string(text), ": ", error_of(text));
  return node != nullptr ? *node : T();
}

}  // namespace freshet::test
