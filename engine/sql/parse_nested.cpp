// Literals of arrays and structs, and access to their parts. Each becomes a call.
#include <algorithm>

#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

using ast::Expr;
using ast::ExprKind;

// array_literal := [ARRAY] '[' [expression, ...] ']'
void array_literal(TokenStream& in, Expr& out) {
  out.text = "array";
  if (!in.at("]")) expressions(in, out.arguments);
  in.expect("]");
}

// struct_literal := '{' (label | string) ':' expression, ... '}'
//                 | (STRUCT | STRUCT_PACK) '(' label ':=' expression, ... ')'
void struct_literal(TokenStream& in, Expr& out, std::string_view separator, std::string_view closing) {
  out.text = "named_struct";
  do {
    const bool is_string = in.at(TokenKind::kString);
    ast::Name field = is_string ? name_or_string(in, "a field name") : label(in, "a field name");
    out.arguments.push_back(string_leaf(std::move(field.text), field.span));
    out.arguments.back().quoted = is_string || field.quoted;
    in.expect(separator);
    expression(in, out.arguments.emplace_back());
  } while (in.accept(","));
  in.expect(closing);
}

// map_literal := MAP '(' [expression (':=' | ',') expression, ...] ')'
void map_literal(TokenStream& in, Expr& out) {
  out.text = "map";
  for (bool more = !in.at(")"); more; more = in.accept(",")) {
    expression(in, out.arguments.emplace_back());
    if (!in.accept(",")) in.expect(":=");
    expression(in, out.arguments.emplace_back());
  }
  in.expect(")");
}

}  // namespace

// nested_literal := array_literal | struct_literal | map_literal
bool accept_nested_literal(TokenStream& in, Expr& out) {
  if (in.accept("[") || in.accept("ARRAY [")) {
    array_literal(in, out);
  } else if (in.accept("MAP (")) {
    map_literal(in, out);
  } else if (in.accept("{")) {
    struct_literal(in, out, ":", "}");
  } else if (in.accept("STRUCT (") || in.accept("STRUCT_PACK (")) {
    struct_literal(in, out, ":=", ")");
  } else {
    return false;
  }
  out.kind = ExprKind::kCall;
  return true;
}

// subscript := expression '[' (expression | [expression] ':' [expression]) ']'
void subscript(TokenStream& in, Expr& node) {
  wrap(in, node, ExprKind::kCall, "[]");
  node.arguments.push_back(leaf(ExprKind::kInteger, in.span(), 1));
  if (!in.at(":")) expression(in, node.arguments.back() = {});
  if (in.accept(":")) {
    node.text = "array_slice";
    node.arguments.push_back(leaf(ExprKind::kInteger, in.span(), -1));
    if (!in.at("]")) expression(in, node.arguments.back() = {});
  }
  in.expect("]");
}

// field_access := expression '.' label
void field_access(TokenStream& in, Expr& node) {
  wrap(in, node, ExprKind::kCall, "struct_extract");
  ast::Name field = label(in, "a field name");
  node.arguments.push_back(string_leaf(std::move(field.text), field.span));
}

// array_comparison := expression comparison (ANY | SOME | ALL) '(' expression ')'
bool accept_array_comparison(TokenStream& in, Expr& node, std::string_view symbol) {
  const bool all = in.at("ALL (");
  if (!all && !in.at("ANY (") && !in.at("SOME (")) return false;
  for (const std::string_view query_start : {"SELECT", "WITH", "VALUES"}) {
    if (starts_phrase(in.peek(2), query_start)) return false;
  }
  const Span keyword = in.span();
  in.take();
  in.take();
  wrap(in, node, ExprKind::kCall, all ? "ALL" : "ANY");
  expression(in, node.arguments.emplace_back());
  in.expect(")");
  Expr& array = node.arguments.back();
  const bool is_literal = array.kind == ExprKind::kCall && array.text == "array" &&
                          !array.arguments.empty() && array.call() == nullptr &&
                          std::ranges::all_of(array.arguments, is_value);
  if (is_literal && symbol == (all ? "<>" : "=")) {
    // As a list of candidates, each literal takes the operand's type.
    std::vector<Expr> candidates = std::move(array.arguments);
    node.arguments.pop_back();
    std::ranges::move(candidates, std::back_inserter(node.arguments));
    node.kind = ExprKind::kInList;
    node.text.clear();
    node.span = in.since(node.span.begin);
    if (all) wrap(in, node, ExprKind::kCall, "not");
  } else {
    node.arguments.push_back(string_leaf(std::string(symbol), keyword));
  }
  return true;
}

}  // namespace freshet::grammar
