// Operators, by precedence climbing, and the operands that are not calls.
#include <algorithm>
#include <array>

#include "sql/grammar.h"
#include "sql/parser.h"

namespace freshet::grammar {
namespace {

using ast::Expr;
using ast::ExprKind;

struct Operator {
  std::string_view phrase;
  Precedence precedence;
  void (*rest)(TokenStream& in, Expr& left, const Operator& self);  // parses what follows the phrase
  std::string_view function;                                        // its name, if that is not the phrase
};

void add_operand(TokenStream& in, Expr& node, Precedence above = Precedence::kAny) {
  expression(in, node.arguments.emplace_back(), above);
}

// quantified := expression comparison (ANY | SOME | ALL) '(' query ')'
// `x < ALL (q)` is `NOT x >= ANY (q)`.
bool accept_quantified(TokenStream& in, Expr& node) {
  const bool all = in.at("ALL (");
  if (!all && !in.at("ANY (") && !in.at("SOME (")) return false;
  in.take();
  node.kind = ExprKind::kInSubquery;
  node.detail = parenthesised_query(in);
  node.span = in.since(node.span.begin);
  if (!all) return true;
  constexpr auto kOpposites = std::to_array<std::string_view>({"=", "<>", "<", ">=", ">", "<="});
  node.text =
      kOpposites[static_cast<size_t>(std::ranges::find(kOpposites, node.text) - kOpposites.begin()) ^ 1];
  wrap(in, node, ExprKind::kCall, "not");
  return true;
}

// binary := expression symbol expression
void binary(TokenStream& in, Expr& node, const Operator& self) {
  const std::string_view function = self.function.empty() ? self.phrase : self.function;
  if (self.precedence == Precedence::kComparison && accept_array_comparison(in, node, function)) return;
  wrap(in, node, ExprKind::kCall, function);
  if (self.precedence == Precedence::kComparison && accept_quantified(in, node)) return;
  add_operand(in, node, self.precedence);
}

// junction := expression {AND expression} | expression {OR expression}
void junction(TokenStream& in, Expr& node, const Operator& self) {
  wrap(in, node, self.precedence == Precedence::kAnd ? ExprKind::kAnd : ExprKind::kOr);
  do {
    add_operand(in, node, self.precedence);
  } while (in.accept(self.phrase));
}

// is := expression IS [NOT] (NULL | UNKNOWN | TRUE | FALSE | DISTINCT FROM expression)
void is(TokenStream& in, Expr& node, const Operator& self) {
  wrap(in, node, ExprKind::kIsDistinct);
  node.negated = in.accept("NOT");
  if (in.accept("NULL") || in.accept("UNKNOWN")) {
    node.kind = ExprKind::kIsNull;
  } else if (in.at("TRUE") || in.at("FALSE")) {
    node.negated = !node.negated;
    accept_literal(in, node.arguments.emplace_back());
  } else if (in.accept_clause("DISTINCT FROM")) {
    add_operand(in, node, self.precedence);
  } else {
    in.expected("NULL, TRUE, FALSE or DISTINCT FROM");
  }
}

// null_test := expression (ISNULL | NOTNULL)
void null_test(TokenStream& in, Expr& node, const Operator& self) {
  wrap(in, node, ExprKind::kIsNull);
  node.negated = self.phrase == "NOTNULL";
}

// between := expression [NOT] BETWEEN expression AND expression
void between(TokenStream& in, Expr& node, const Operator& self) {
  wrap(in, node, ExprKind::kBetween);
  in.refuse("SYMMETRIC");
  add_operand(in, node, self.precedence);
  in.expect("AND");
  add_operand(in, node, self.precedence);
}

// membership := expression [NOT] IN ('(' (query | expression, ...) ')' | '[' expression, ... ']' | string)
void membership(TokenStream& in, Expr& node, const Operator& /*self*/) {
  wrap(in, node, ExprKind::kInList);
  if (in.at(TokenKind::kString)) {
    node.kind = ExprKind::kInPeriod;
    accept_literal(in, node.arguments.emplace_back());
    return;
  }
  if (in.accept("[")) {
    expressions(in, node.arguments);
    in.expect("]");
    return;
  }
  in.expect("(");
  if (at_query(in)) {
    node.kind = ExprKind::kInSubquery;
    node.text = "=";
    node.detail = ast::QueryPtr(query(in));
  } else {
    expressions(in, node.arguments);
  }
  in.expect(")");
}

// like := expression [NOT] (LIKE | ILIKE) expression [ESCAPE expression]
void like(TokenStream& in, Expr& node, const Operator& self) {
  binary(in, node, self);
  if (in.accept("ESCAPE")) add_operand(in, node, self.precedence);
}

// at_time_zone := expression AT TIME ZONE expression
void at_time_zone(TokenStream& in, Expr& node, const Operator& self) {
  binary(in, node, self);
  std::swap(node.arguments[0], node.arguments[1]);
}

void cast_target(TokenStream& in, Expr& node) {
  node.detail = std::make_shared<const ast::TypeName>(type_name(in));
}

// postfix_cast := expression '::' type
void postfix_cast(TokenStream& in, Expr& node, const Operator& /*self*/) {
  wrap(in, node, ExprKind::kCast);
  cast_target(in, node);
}

// Text is always compared by its bytes, which is what these collations do.
// collate := expression COLLATE [name '.'] label
void collate(TokenStream& in, Expr& /*node*/, const Operator& /*self*/) {
  in.accept("PG_CATALOG .");
  const ast::Name collation = label(in, "a collation");
  const std::string word = fold_name(collation.text);
  if (word != "default" && word != "c" && word != "posix" && word != "ucs_basic")
    in.reject(collation.span, "the only collation is \"C\"", ErrorCode::kUnsupported);
}

void qualified_operator(TokenStream& in, Expr& node, const Operator& self);

template <void (*Rest)(TokenStream&, Expr&)>
void postfix(TokenStream& in, Expr& node, const Operator& /*self*/) {
  Rest(in, node);
}

constexpr auto kOperators = std::to_array<Operator>({
    {"OR", Precedence::kOr, junction},
    {"AND", Precedence::kAnd, junction},
    {"IS", Precedence::kIs, is},
    {"ISNULL", Precedence::kIs, null_test},
    {"NOTNULL", Precedence::kIs, null_test},
    {"=", Precedence::kComparison, binary},
    {"==", Precedence::kComparison, binary, "="},
    {"<>", Precedence::kComparison, binary},
    {"!=", Precedence::kComparison, binary, "<>"},
    {"<", Precedence::kComparison, binary},
    {"<=", Precedence::kComparison, binary},
    {">", Precedence::kComparison, binary},
    {">=", Precedence::kComparison, binary},
    {"BETWEEN", Precedence::kMembership, between},
    {"NOT BETWEEN", Precedence::kMembership, between},
    {"IN", Precedence::kMembership, membership},
    {"NOT IN", Precedence::kMembership, membership},
    {"GLOBAL IN", Precedence::kMembership, membership},
    {"LIKE", Precedence::kMembership, like, "like"},
    {"NOT LIKE", Precedence::kMembership, like, "like"},
    {"ILIKE", Precedence::kMembership, like, "ilike"},
    {"NOT ILIKE", Precedence::kMembership, like, "ilike"},
    {"||", Precedence::kOther, binary},
    {"&", Precedence::kOther, binary},
    {"|", Precedence::kOther, binary},
    {"<<", Precedence::kOther, binary},
    {">>", Precedence::kOther, binary},
    {"~", Precedence::kOther, binary},
    {"~*", Precedence::kOther, binary},
    {"!~", Precedence::kOther, binary},
    {"!~*", Precedence::kOther, binary},
    {"->", Precedence::kOther, binary},
    {"->>", Precedence::kOther, binary},
    {"#>", Precedence::kOther, binary},
    {"#>>", Precedence::kOther, binary},
    {"@>", Precedence::kOther, binary},
    {"<@", Precedence::kOther, binary},
    {"&&", Precedence::kOther, binary},
    {"OPERATOR (", Precedence::kOther, qualified_operator},
    {"+", Precedence::kSum, binary},
    {"-", Precedence::kSum, binary},
    {"*", Precedence::kProduct, binary},
    {"/", Precedence::kProduct, binary},
    {"%", Precedence::kProduct, binary},
    {"^", Precedence::kPower, binary},
    {"AT TIME ZONE", Precedence::kTimeZone, at_time_zone, "timezone"},
    {"COLLATE", Precedence::kSign, collate},
    {"::", Precedence::kCast, postfix_cast},
    {"[", Precedence::kCast, postfix<subscript>},
    {".", Precedence::kCast, postfix<field_access>},
});

// qualified_operator := expression OPERATOR '(' [PG_CATALOG '.'] symbol ')' expression
void qualified_operator(TokenStream& in, Expr& node, const Operator& self) {
  in.accept("PG_CATALOG .");
  const auto* named = std::ranges::find(kOperators, in.token().text, &Operator::phrase);
  if (named == kOperators.end() || named->rest != binary) {
    in.expected("an operator");
    return;
  }
  in.take();
  in.expect(")");
  if (named->precedence == Precedence::kComparison) {
    binary(in, node, *named);
  } else {
    binary(in, node, {named->phrase, self.precedence, binary, named->function});
  }
}

// arrow := expression '->' name
// The name is a field if the expression is a struct, and otherwise a column that holds a selector.
void arrow(TokenStream& in, Expr& node, const Operator& /*self*/) {
  wrap(in, node, ExprKind::kCall, "->");
  ast::Name field = name(in, "a field name");
  node.arguments.push_back(
      {.kind = ExprKind::kColumn, .quoted = field.quoted, .span = field.span, .text = std::move(field.text)});
}

constexpr Operator kArrow{"->", Precedence::kCast, arrow};

const Operator* current_operator(TokenStream& in) {
  // The two that end each item of a long VALUES list.
  if (in.at(",") || in.at(")")) return nullptr;
  if (in.token().text == "->" && is_name(in.peek()) && in.peek(2).text != "(" && in.peek(2).text != ".")
    return &kArrow;
  for (const Operator& candidate : kOperators) {
    if (in.at(candidate.phrase)) return &candidate;
  }
  return nullptr;
}

// case := CASE [expression] WHEN expression THEN expression {WHEN ...} [ELSE expression] END
void case_expression(TokenStream& in, Expr& out) {
  out.kind = in.at("WHEN") ? ExprKind::kCase : ExprKind::kSimpleCase;
  if (out.kind == ExprKind::kSimpleCase) add_operand(in, out);
  in.expect("WHEN");
  do {
    add_operand(in, out);
    in.expect("THEN");
    add_operand(in, out);
  } while (in.accept("WHEN"));
  if (in.accept("ELSE")) {
    add_operand(in, out);
  } else {
    out.arguments.emplace_back().span = in.span();
  }
  in.expect("END");
}

// Makes a type that was parsed from a string part of the statement, whose limit of nesting it shares.
ast::TypeName moved_to(TokenStream& in, ast::TypeName type, Span span) {
  const TokenStream::Level level(in);
  type.span = type.field.span = span;
  if (type.zone) type.zone->span = span;
  for (ast::TypeName& child : type.children) child = moved_to(in, std::move(child), span);
  return type;
}

// cast := (CAST | TRY_CAST) '(' expression (AS type | ',' string) ')'
void cast(TokenStream& in, Expr& out, ExprKind kind) {
  out.kind = kind;
  add_operand(in, out);
  if (in.accept(",")) {
    const ast::Name written = string(in, "a type");
    Result<ast::TypeName> type = parse_type(written.text);
    if (!type) in.reject(written.span, type.error().message());
    if (type)
      out.detail = std::make_shared<const ast::TypeName>(moved_to(in, std::move(*type), written.span));
  } else {
    in.expect("AS");
    cast_target(in, out);
  }
  in.expect(")");
}

// parenthesised := '(' (query | expression, ...) ')'
void parenthesised(TokenStream& in, Expr& out) {
  if (at_query(in)) {
    out.kind = ExprKind::kSubquery;
    out.detail = ast::QueryPtr(query(in));
  } else if (expression(in, out); in.accept(",")) {
    wrap(in, out, ExprKind::kCall, "row");
    expressions(in, out.arguments);
  }
  in.expect(")");
}

// prefix := (NOT | '-' | '~') expression
void prefix(TokenStream& in, Expr& out, std::string_view function, Precedence precedence) {
  out.kind = ExprKind::kCall;
  out.text = function;
  add_operand(in, out, precedence);
}

// operand := literal | typed_literal | nested_literal | parenthesised | prefix | '+' expression | case | cast
//          | (EXISTS | ARRAY) '(' query ')' | column_or_call
void operand(TokenStream& in, Expr& out) {
  if (accept_literal(in, out) || accept_typed_literal(in, out) || accept_nested_literal(in, out)) return;
  if (in.accept("(")) {
    parenthesised(in, out);
  } else if (in.accept("NOT")) {
    prefix(in, out, "not", Precedence::kNot);
  } else if (in.accept("-")) {
    prefix(in, out, "-", Precedence::kSign);
  } else if (in.accept("~")) {
    prefix(in, out, "~", Precedence::kOther);
  } else if (in.accept("+")) {
    expression(in, out, Precedence::kSign);
  } else if (in.accept("CASE")) {
    case_expression(in, out);
  } else if (in.accept("CAST (")) {
    cast(in, out, ExprKind::kCast);
  } else if (in.accept("TRY_CAST (")) {
    cast(in, out, ExprKind::kTryCast);
  } else if (in.at("EXISTS (")) {
    in.take();
    out.kind = ExprKind::kExists;
    out.detail = parenthesised_query(in);
  } else if (in.at("ARRAY ( SELECT") || in.at("ARRAY ( WITH") || in.at("ARRAY ( VALUES (")) {
    in.take();
    out.kind = ExprKind::kSubquery;
    out.text = "array";
    out.detail = parenthesised_query(in);
  } else if (is_name(in.token())) {
    column_or_call(in, out);
  } else {
    in.reject(fail(ErrorCode::kSyntax, "expected an expression, found ", in.found()).at(in.span()));
  }
}

}  // namespace

void wrap(TokenStream& in, Expr& node, ExprKind kind, std::string_view text) {
  in.deepen();
  Expr parent{.kind = kind, .span = node.span, .text = std::string(text)};
  parent.arguments.push_back(std::move(node));
  node = std::move(parent);
}

// expression := operand {operator ...}
void expression(TokenStream& in, Expr& out, Precedence above) {
  const TokenStream::Level level(in);
  const uint32_t begin = in.position();
  operand(in, out);
  out.span = in.since(begin);
  Precedence previous = Precedence::kAny;
  while (const Operator* next = current_operator(in)) {
    if (next->precedence <= above) break;
    if (next->precedence == Precedence::kComparison && previous == Precedence::kComparison) {
      in.reject(fail(ErrorCode::kSyntax, "comparisons cannot be chained")
                    .at(in.span())
                    .with_hint("write a < b AND b < c, or use BETWEEN"));
    }
    previous = next->precedence;
    in.expect(next->phrase);
    next->rest(in, out, *next);
    out.span = in.since(begin);
    if (next->phrase.starts_with("NOT ")) wrap(in, out, ExprKind::kCall, "not");
  }
}

// expressions := expression, ...
void expressions(TokenStream& in, std::vector<Expr>& out) {
  do {
    expression(in, out.emplace_back());
  } while (in.accept(","));
}

// order_direction := [ASC | DESC] [NULLS (FIRST | LAST)]
void order_direction(TokenStream& in, ast::OrderItem& item) {
  item.descending = !in.accept("ASC") && in.accept("DESC");
  if (in.accept("NULLS")) {
    item.nulls = in.at("FIRST") ? ast::NullOrder::kFirst : ast::NullOrder::kLast;
    if (!in.accept("FIRST") && !in.accept("LAST")) in.expected("FIRST or LAST");
  }
  item.span = in.since(item.expression.span.begin);
}

// order_items := expression order_direction, ...
void order_items(TokenStream& in, std::vector<ast::OrderItem>& out) {
  do {
    ast::OrderItem& item = out.emplace_back();
    expression(in, item.expression);
    order_direction(in, item);
  } while (in.accept(","));
}

// expression_or_default := DEFAULT | expression
void expression_or_default(TokenStream& in, Expr& out) {
  out.span = in.span();
  if (in.accept("DEFAULT")) {
    out.kind = ExprKind::kDefault;
  } else {
    expression(in, out);
  }
}

}  // namespace freshet::grammar
