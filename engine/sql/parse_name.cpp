// Names, aliases and type names.
#include <algorithm>
#include <array>

#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

// Only the words that would make an expression or a select list ambiguous.
constexpr auto kReserved = std::to_array<std::string_view>(
    {"ALL",   "AND",    "AS",     "CASE",      "DEFAULT", "DISTINCT", "ELSE",  "EXCEPT", "FALSE", "FROM",
     "GROUP", "HAVING", "IN",     "INTERSECT", "IS",      "JOIN",     "LIMIT", "NOT",    "NULL",  "ON",
     "OR",    "ORDER",  "SELECT", "THEN",      "TRUE",    "UNION",    "USING", "WHEN",   "WHERE", "WITH"});

// What may follow a select item or a table, and so is an alias only after AS.
constexpr auto kClauseStarts = std::to_array<std::string_view>(
    {"ASOF JOIN",    "ASOF LEFT", "CROSS",      "FETCH",       "FULL",         "INNER",       "INTO",
     "LATEST ON",    "LEFT",      "LT JOIN",    "NATURAL",     "OFFSET",       "OUTER",       "OWNED BY",
     "PARTITION BY", "RETURNING", "RIGHT",      "SAMPLE BY",   "SET",          "TIMESTAMP (", "TOLERANCE",
     "WINDOW",       "ANTI JOIN", "SEMI JOIN",  "SPLICE JOIN", "EMIT CHANGES", "EMIT FINAL",  "WITHIN",
     "QUALIFY",      "PREWHERE",  "ARRAY JOIN", "ASOF ANY",    "LT ANY"});

// After ANY or GLOBAL, which are then no alias either.
constexpr auto kJoinStarts =
    std::to_array<std::string_view>({"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ASOF", "LT", "ANY"});

constexpr auto kLongTypeNames =
    std::to_array<std::string_view>({"DOUBLE PRECISION", "CHARACTER VARYING", "CHAR VARYING"});

bool is_reserved(const Token& token) {
  return std::ranges::any_of(kReserved, [&](std::string_view word) { return starts_phrase(token, word); });
}

ast::Name take_name(TokenStream& in) {
  ast::Name result{unquote(in.token()), in.span(), !in.at(TokenKind::kWord)};
  // The C interface hands names out as C strings.
  if (result.text.empty() || result.text.find('\0') != std::string::npos) {
    in.reject(result.span, "a name cannot be empty or hold a zero byte");
  }
  in.take();
  return result;
}

std::string_view accept_long_type_name(TokenStream& in) {
  for (const std::string_view phrase : kLongTypeNames) {
    if (in.accept(phrase)) return phrase;
  }
  return {};
}

// type_argument := integer | string | [label] type
// A field or an element may have the type of a bare NULL, as that of the literal [NULL] does.
void type_argument(TokenStream& in, ast::TypeName& type) {
  if (in.at(TokenKind::kNumber)) {
    type.parameters.push_back(whole_number(in, "a whole number"));
  } else if (in.at(TokenKind::kString) && !type.zone) {
    type.zone = string(in, "a time zone");
  } else {
    const auto at_phrase = [&](std::string_view phrase) { return in.at(phrase); };
    const bool type_follows =
        is_name(in.peek()) ? !starts_phrase(in.peek(), "WITHOUT") : starts_phrase(in.peek(), "NULL");
    const bool named = type_follows && std::ranges::none_of(kLongTypeNames, at_phrase);
    ast::Name field = named ? label(in, "a field name") : ast::Name();
    type.children.push_back(named && !in.at("NULL [") && in.accept("NULL") ? ast::TypeName{.name = "null"}
                                                                           : type_name(in));
    type.children.back().field = std::move(field);
  }
}

// aggregate_signature := label ['(' (number | string), ... ')'] {',' type}
void aggregate_signature(TokenStream& in, ast::TypeName& type) {
  const ast::Name function = label(in, "an aggregate function");
  type.children.push_back({.name = fold_name(function.text), .span = function.span});
  if (in.accept("(")) {
    do {
      if (!in.at(TokenKind::kNumber) && !in.at(TokenKind::kString)) in.expected("a number or a string");
      type.children[0].settings.push_back(in.at(TokenKind::kString) ? quote(unquote(in.take()), '\'')
                                                                    : std::string(in.take().text));
    } while (in.accept(","));
    in.expect(")");
  }
  while (in.accept(",")) type.children.push_back(type_name(in));
}

// enum_label := string ['=' ['-'] integer]
void enum_label(TokenStream& in, ast::TypeName& type) {
  ast::TypeName& label = type.children.emplace_back();
  label.field = string(in, "a label");
  if (!in.accept("=")) return;
  const bool negative = in.accept("-");
  const int64_t number = whole_number(in, "the label's number");
  label.parameters.push_back(negative ? -number : number);
}

}  // namespace

bool is_name(const Token& token) {
  return token.kind == TokenKind::kQuotedName || (token.kind == TokenKind::kWord && !is_reserved(token));
}

// name := word | "quoted" | `quoted`
ast::Name name(TokenStream& in, std::string_view what) {
  if (is_name(in.token())) return take_name(in);
  if (in.at(TokenKind::kWord)) {
    in.reject(
        fail(ErrorCode::kSyntax, "expected ", what, ", found ", in.found())
            .at(in.span())
            .with_hint(concat("a reserved word is a name only in quotes: ", quote(in.token().text, '"'))));
  }
  in.expected(what);
  return {};
}

ast::Name label(TokenStream& in, std::string_view what) {
  return in.at(TokenKind::kWord) ? take_name(in) : name(in, what);
}

ast::Name name_or_string(TokenStream& in, std::string_view what) {
  return in.at(TokenKind::kString) ? take_name(in) : name(in, what);
}

ast::Name string(TokenStream& in, std::string_view what) {
  if (!in.at(TokenKind::kString)) in.expected(concat(what, " in single quotes"));
  const Span span = in.span();
  return {unquote(in.take()), span, true};
}

// object_name := (name | string) ['.' label]
ast::QualifiedName object_name(TokenStream& in, std::string_view what) {
  ast::QualifiedName result;
  const uint32_t begin = in.position();
  result.name = in.at("DEFAULT .") ? label(in, what) : name_or_string(in, what);
  if (in.accept(".")) {
    result.schema = std::move(result.name);
    result.name = label(in, what);
  }
  result.span = in.since(begin);
  return result;
}

// column_names := '(' name, ... ')'
std::vector<ast::Name> column_names(TokenStream& in) {
  std::vector<ast::Name> names;
  in.expect("(");
  do {
    names.push_back(name(in, "a column name"));
  } while (in.accept(","));
  in.expect(")");
  return names;
}

// alias := [AS label | name]
std::optional<ast::Name> alias(TokenStream& in) {
  if (in.accept("AS")) return label(in, "an alias");
  const auto at_clause = [&](std::string_view phrase) {
    return starts_phrase(in.token(), phrase) && in.at(phrase);
  };
  const auto is_next = [&](std::string_view word) { return starts_phrase(in.peek(), word); };
  if (!is_name(in.token()) || std::ranges::any_of(kClauseStarts, at_clause) ||
      ((at_clause("ANY") || at_clause("GLOBAL")) && std::ranges::any_of(kJoinStarts, is_next)) ||
      (at_clause("SETTINGS") && at_query_settings(in)))
    return std::nullopt;
  ast::Name result = take_name(in);
  if (!result.quoted) in.mark_possible_typo();
  return result;
}

// type := words ['(' (aggregate_signature | (type_argument | enum_label), ...) ')' | '<' type_argument, ...
// '>']
//         [(WITH | WITHOUT) TIME ZONE] {'[' ']'}
ast::TypeName type_name(TokenStream& in) {
  const TokenStream::Level level(in);
  const uint32_t begin = in.position();
  ast::TypeName type;
  if (starts_phrase(in.token(), "PG_CATALOG")) in.accept("PG_CATALOG .");
  if (const std::string_view words = accept_long_type_name(in); !words.empty()) {
    type.name = fold_name(words);
  } else if (is_name(in.token()) || in.at("NULL [")) {
    const std::string word = take_name(in).text;
    // ClickHouse's Int8 is a byte, and PostgreSQL's int8 is eight. Only its DateTime has no fractions.
    type.name = word == "Int8" ? "tinyint" : word == "DateTime" ? "datetime32" : fold_name(word);
  } else {
    in.expected("a type");
  }
  if (type.name == "aggregatefunction") {
    in.expect("(");
    aggregate_signature(in, type);
    in.expect(")");
  } else if ((type.name == "array" || type.name == "map" || type.name == "struct") && in.accept("<")) {
    do {
      type_argument(in, type);
    } while (in.accept(","));
    in.expect_closing_angle();
  } else if (in.accept("(")) {
    do {
      type.name.starts_with("enum") ? enum_label(in, type) : type_argument(in, type);
    } while (in.accept(","));
    in.expect(")");
  }
  if (in.accept("WITH TIME ZONE")) {
    type.name += " with time zone";
  } else if (in.accept("WITHOUT TIME ZONE")) {
    type.name += " without time zone";
  }
  type.span = in.since(begin);
  while (in.accept("[")) {
    in.expect("]");
    in.deepen();
    ast::TypeName array{.name = "array", .span = in.since(begin)};
    array.children.push_back(std::move(type));
    type = std::move(array);
  }
  return type;
}

}  // namespace freshet::grammar
