// The clauses that ClickHouse adds to a query.
#include "base/text.h"
#include "sql/grammar.h"

namespace freshet::grammar {

bool at_common_value(TokenStream& in) {
  if (!is_name(in.token())) return true;
  Lexer ahead = in.lookahead();
  Token token = ahead.next();
  if (token.text == "(") {
    for (int depth = 1; depth != 0 && token.kind != TokenKind::kEnd;) {
      token = ahead.next();
      depth += token.text == "(" ? 1 : 0;
      depth -= token.text == ")" ? 1 : 0;
    }
    token = ahead.next();
  }
  if (!starts_phrase(token, "AS")) return token.kind != TokenKind::kEnd && !is_name(token);
  const Token next = ahead.next();
  return is_name(next) && !starts_phrase(next, "MATERIALIZED");
}

// common_value := expression AS label
void common_value(TokenStream& in, ast::CommonTable& out) {
  in.select_dialect(ast::Dialect::kClickHouse);
  auto holder = std::make_shared<ast::Query>();
  expression(in, std::get<ast::Select>(holder->body).items.emplace_back().expression);
  in.expect("AS");
  out = {.name = label(in, "a name for the value"), .query = std::move(holder), .is_value = true};
}

// conditions := [PREWHERE expression] [WHERE expression]
void conditions(TokenStream& in, ast::Select& out) {
  if (in.accept("PREWHERE")) {
    in.select_dialect(ast::Dialect::kClickHouse);
    expression(in, out.where.emplace());
  }
  if (!in.accept("WHERE")) return;
  if (!out.where) {
    expression(in, out.where.emplace());
    return;
  }
  wrap(in, *out.where, ast::ExprKind::kAnd);
  expression(in, out.where->arguments.emplace_back());
}

// limit_by := BY expressions
bool accept_limit_by(TokenStream& in, ast::Query& out) {
  if (!out.limit || out.limit_by || !in.accept("BY")) return false;
  in.select_dialect(ast::Dialect::kClickHouse);
  if (out.offset || out.limit_end)
    in.reject(out.limit->span, "LIMIT BY with an offset is not supported", ErrorCode::kUnsupported);
  auto clause = std::make_shared<ast::LimitBy>();
  clause->count = *std::exchange(out.limit, std::nullopt);
  expressions(in, clause->keys);
  out.limit_by = std::move(clause);
  return true;
}

bool at_query_settings(TokenStream& in) { return in.at("SETTINGS") && in.peek(2).text == "="; }

// query_settings := SETTINGS clickhouse_settings
void query_settings(TokenStream& in, ast::Query& out) {
  in.expect("SETTINGS");
  in.select_dialect(ast::Dialect::kClickHouse);
  clickhouse_settings(in, "join_use_nulls", out.joins_use_nulls);
}

// array_join := ARRAY JOIN expression AS name
void array_join(TokenStream& in, ast::TableRef& out) {
  in.select_dialect(ast::Dialect::kClickHouse);
  const uint32_t begin = in.position();
  out = {.kind = ast::TableRef::Kind::kFunction, .name = {.name = {"unnest"}}, .lateral = true};
  expression(in, out.arguments.emplace_back());
  if (!in.accept("AS")) in.expected("AS and a name for the elements");
  out.alias = name(in, "a name for the elements");
  out.span = in.since(begin);
  if (in.at(","))
    in.reject(in.span(), "an ARRAY JOIN of several arrays is not supported", ErrorCode::kUnsupported);
}

}  // namespace freshet::grammar
