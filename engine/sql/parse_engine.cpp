// ClickHouse's ENGINE clause, and the statements that look after its tables.
#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

void engine_expression(TokenStream& in, std::optional<ast::Expr>& out, uint32_t begin) {
  in.reject_repeat(out.has_value(), begin);
  if (const uint32_t start = in.position(); in.accept("( )")) {
    out = {.kind = ast::ExprKind::kCall, .span = in.since(start), .text = "tuple"};
  } else {
    expression(in, out.emplace());
  }
}

// engine_part := (ORDER BY | PARTITION BY | PRIMARY KEY | SAMPLE BY) ('(' ')' | expression) | TTL row_ttl
//              | SETTINGS clickhouse_settings | COMMENT string
bool accept_engine_part(TokenStream& in, ast::Engine& engine) {
  const uint32_t begin = in.position();
  if (in.accept_clause("ORDER BY")) {
    engine_expression(in, engine.order_by, begin);
  } else if (in.accept_clause("PARTITION BY")) {
    engine_expression(in, engine.partition_by, begin);
  } else if (in.accept_clause("PRIMARY KEY")) {
    engine_expression(in, engine.primary_key, begin);
  } else if (in.accept_clause("SAMPLE BY")) {
    std::optional<ast::Expr> key;
    engine_expression(in, key, begin);
    in.note("a table's SAMPLE BY has no effect: queries read all rows");
  } else if (in.accept("TTL")) {
    in.reject_repeat(engine.ttl.has_value(), begin);
    row_ttl(in, engine.ttl.emplace());
  } else if (in.accept("SETTINGS")) {
    clickhouse_settings(in, "allow_dimensions_outside_sorting_key", engine.allows_dimensions);
  } else if (in.accept("COMMENT")) {
    in.reject_repeat(engine.comment.has_value(), begin);
    engine.comment = string(in, "a comment");
  } else {
    return false;
  }
  return true;
}

// Whether the word comes before the end of the current item of a list, outside parentheses.
bool item_has_word(const TokenStream& in, std::string_view word) {
  Lexer ahead = in.lookahead();
  int depth = 0;
  for (Token token = ahead.next(); token.kind != TokenKind::kEnd; token = ahead.next()) {
    if (depth == 0 && (token.text == "," || token.text == ")")) break;
    if (depth == 0 && starts_phrase(token, word)) return true;
    depth += token.text == "(" ? 1 : token.text == ")" ? -1 : 0;
  }
  return false;
}

// Passes over what is left of an item of a list.
void skip_item(TokenStream& in) {
  for (int depth = 0; !in.at(TokenKind::kEnd) && (depth != 0 || (!in.at(",") && !in.at(")")));) {
    const std::string_view text = in.take().text;
    depth += text == "(" ? 1 : text == ")" ? -1 : 0;
  }
}

}  // namespace

// engine := (ENGINE ['='] label ['(' [expression, ...] ')'] | ORDER BY ...) {engine_part}
std::optional<ast::Engine> accept_engine(TokenStream& in) {
  const uint32_t begin = in.position();
  ast::Engine engine{.name = {"MergeTree", in.span()}};
  if (in.accept("ENGINE")) {
    in.accept("=");
    engine.name = label(in, "an engine's name");
    if (in.accept("(") && !in.accept(")")) {
      expressions(in, engine.arguments);
      in.expect(")");
    }
  } else if (!in.at("ORDER BY")) {
    return std::nullopt;
  }
  in.select_dialect(ast::Dialect::kClickHouse);
  while (accept_engine_part(in, engine)) {
  }
  engine.span = in.since(begin);
  return engine;
}

// row_ttl := expression [DELETE]
void row_ttl(TokenStream& in, ast::Expr& out) {
  expression(in, out);
  in.accept("DELETE");
  for (const std::string_view phrase : {"WHERE", "GROUP BY", "TO DISK", "TO VOLUME", "RECOMPRESS"}) {
    if (in.at(phrase))
      in.reject(in.span(), concat("a TTL with ", phrase, " is not supported"), ErrorCode::kUnsupported);
  }
  if (in.at(",")) in.reject(in.span(), "a TTL with several rules is not supported", ErrorCode::kUnsupported);
}

// on_cluster := [ON CLUSTER (name | string)]
void on_cluster(TokenStream& in) {
  if (!in.accept("ON CLUSTER")) return;
  name_or_string(in, "a cluster's name");
  in.note("ON CLUSTER has no effect: there is one database");
}

// column_remark := CODEC '(' ... ')' | COMMENT string
bool accept_column_remark(TokenStream& in) {
  if (in.accept("CODEC (")) {
    do {
      skip_item(in);
    } while (in.accept(","));
    in.expect(")");
    in.note("CODEC has no effect: each block of a column gets the encoding that suits it");
    return true;
  }
  if (!in.accept("COMMENT")) return false;
  string(in, "a comment");
  in.note("a column's COMMENT has no effect, and is not kept");
  return true;
}

// skipping_index := INDEX name ... TYPE ... | PROJECTION name '(' SELECT ... ')'
bool accept_skipping_index(TokenStream& in) {
  if (in.at("INDEX") && item_has_word(in, "TYPE")) {
    in.note("INDEX has no effect: scans skip segments by their times and their ranges");
  } else if (in.at("PROJECTION") && starts_phrase(in.peek(3), "SELECT")) {
    in.note("PROJECTION has no effect: a materialized view keeps a query's result");
  } else {
    return false;
  }
  skip_item(in);
  return true;
}

// partition := ALL | expression
std::optional<ast::Expr> partition_value(TokenStream& in) {
  if (in.accept("ALL")) return std::nullopt;
  if (in.at("ID") && in.peek().kind == TokenKind::kString)
    in.reject(in.span(), "PARTITION ID is not supported; give the partition's value",
              ErrorCode::kUnsupported);
  ast::Expr value;
  expression(in, value);
  return value;
}

// optimize := OPTIMIZE TABLE object_name on_cluster [PARTITION partition] [FINAL] [CLEANUP]
//             [DEDUPLICATE [BY ('*' | name, ...)]]
ast::Optimize optimize(TokenStream& in) {
  ast::Optimize result{.table = object_name(in, "a table name")};
  on_cluster(in);
  if (in.accept("PARTITION")) result.partition = partition_value(in);
  in.accept("FINAL");
  result.cleanup = in.accept("CLEANUP");
  result.deduplicate = in.accept("DEDUPLICATE");
  if (!result.deduplicate || !in.accept("BY") || in.accept("*")) return result;
  do {
    result.columns.push_back(name(in, "a column name"));
  } while (in.accept(","));
  return result;
}

}  // namespace freshet::grammar
