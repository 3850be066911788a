// SELECT, VALUES, set operations and the clauses around them.
#include <algorithm>
#include <array>

#include "sql/grammar.h"
#include "sql/parser.h"

namespace freshet::grammar {
namespace {

using ast::Query;
using SetKind = ast::SetOperation::Kind;

constexpr auto kQueryContinuations =
    std::to_array<std::string_view>({"UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH"});

bool continues_query(const Token& token) {
  return std::ranges::any_of(kQueryContinuations,
                             [&](std::string_view word) { return starts_phrase(token, word); });
}

// latest_on := LATEST ON expression PARTITION BY expressions
void latest_on(TokenStream& in, ast::LatestOn& out) {
  const uint32_t begin = in.position();
  in.expect("LATEST ON");
  expression(in, out.timestamp);
  in.expect("PARTITION BY");
  expressions(in, out.partition_by);
  out.span = in.since(begin);
}

// fill := NONE | NULL | PREV | LINEAR | expression
void fill(TokenStream& in, ast::Fill& out) {
  using Kind = ast::Fill::Kind;
  const uint32_t begin = in.position();
  if (in.accept("NULL")) {
    out.kind = Kind::kNull;
  } else if (in.accept("PREV")) {
    out.kind = Kind::kPrevious;
  } else if (in.accept("LINEAR")) {
    out.kind = Kind::kLinear;
  } else if (!in.accept("NONE")) {
    out.kind = Kind::kConstant;
    expression(in, out.constant);
  }
  out.span = in.since(begin);
}

// alignment := FIRST OBSERVATION | CALENDAR [TIME ZONE expression] [WITH OFFSET expression]
void alignment(TokenStream& in, ast::SampleBy& out) {
  if (in.accept_clause("FIRST OBSERVATION")) {
    out.align_to_first_observation = true;
  } else if (in.accept("CALENDAR")) {
    if (in.accept_clause("TIME ZONE")) expression(in, out.zone.emplace());
    if (in.accept_clause("WITH OFFSET")) expression(in, out.offset.emplace());
  } else {
    in.expected("CALENDAR or FIRST OBSERVATION");
  }
}

// sample_by := SAMPLE BY duration [FROM expression] [TO expression] [FILL '(' fill, ... ')']
//              [ALIGN TO alignment]
void sample_by(TokenStream& in, ast::SampleBy& out) {
  const uint32_t begin = in.position();
  in.expect("SAMPLE BY");
  out.interval = duration(in, {"n", "ns", "U", "us", "T", "ms", "s", "m", "h", "d", "w", "M", "y"},
                          "an interval such as 30s, 5m, 1h or 1d");
  if (out.interval.count == 0) in.reject(out.interval.span, "the SAMPLE BY interval cannot be zero");
  if (in.accept("FROM")) expression(in, out.from.emplace());
  if (in.accept("TO")) expression(in, out.to.emplace());
  if (in.accept("FILL")) {
    in.expect("(");
    do {
      fill(in, out.fill.emplace_back());
    } while (in.accept(","));
    in.expect(")");
  }
  if (in.accept_clause("ALIGN TO")) alignment(in, out);
  out.span = in.since(begin);
}

// named_windows := name AS window_spec, ...
void named_windows(TokenStream& in, std::vector<ast::NamedWindow>& out) {
  do {
    ast::NamedWindow& window = out.emplace_back();
    window.name = name(in, "a window name");
    in.expect("AS");
    window_spec(in, window.spec);
  } while (in.accept(","));
}

// select := SELECT [ALL | DISTINCT [ON '(' expressions ')']] select_list [FROM from_list] stream_window
// conditions
//           [latest_on] [sample_by] [GROUP BY group_by] stream_partition [HAVING expression] [WINDOW
//           named_windows] [QUALIFY expression]
void select(TokenStream& in, ast::Select& out) {
  const uint32_t begin = in.position();
  in.expect("SELECT");
  out.distinct = !in.accept("ALL") && in.accept("DISTINCT");
  if (out.distinct && in.accept("ON")) {
    in.expect("(");
    expressions(in, out.distinct_on);
    in.expect(")");
  }
  select_list(in, out.items);
  if (in.accept("FROM")) from_list(in, out.from.emplace());
  stream_window(in, out);
  conditions(in, out);
  if (in.at("LATEST ON")) latest_on(in, out.latest_on.emplace());
  if (in.at("SAMPLE BY")) sample_by(in, out.sample_by.emplace());
  if (in.accept_clause("GROUP BY")) group_by(in, out);
  stream_partition(in, out);
  if (in.accept("HAVING")) expression(in, out.having.emplace());
  if (in.accept("WINDOW")) named_windows(in, out.windows);
  if (in.accept("QUALIFY")) expression(in, out.qualify.emplace());
  out.span = in.since(begin);
}

// term := select | values | '(' query ')'
std::shared_ptr<Query> term(TokenStream& in) {
  if (in.accept("(")) {
    auto inner = query(in);
    in.expect(")");
    return inner;
  }
  const uint32_t begin = in.position();
  auto result = std::make_shared<Query>();
  if (in.at("SELECT")) {
    select(in, std::get<ast::Select>(result->body));
  } else if (in.at("VALUES")) {
    values(in, result->body.emplace<ast::Values>(), false);
  } else {
    in.expected("a query");
  }
  result->span = in.since(begin);
  return result;
}

std::optional<SetKind> accept_set_operator(TokenStream& in, bool only_intersect) {
  if (in.accept("INTERSECT")) return SetKind::kIntersect;
  if (only_intersect) return std::nullopt;
  if (in.accept("UNION")) return SetKind::kUnion;
  if (in.accept("EXCEPT")) return SetKind::kExcept;
  return std::nullopt;
}

// set_operations := term {(UNION | EXCEPT | INTERSECT) [ALL | DISTINCT] term}, with INTERSECT the tightest
std::shared_ptr<Query> set_operations(TokenStream& in, bool only_intersect) {
  const uint32_t begin = in.position();
  auto left = term(in);
  while (const auto kind = accept_set_operator(in, only_intersect)) {
    in.deepen();
    const TokenStream::Level level(in);
    auto parent = std::make_shared<Query>();
    auto& operation = parent->body.emplace<ast::SetOperation>();
    operation.kind = *kind;
    operation.all = !in.accept("DISTINCT") && in.accept("ALL");
    operation.left = std::move(left);
    operation.right = kind == SetKind::kIntersect ? term(in) : set_operations(in, true);
    parent->span = in.since(begin);
    left = std::move(parent);
  }
  return left;
}

// query_order := ALL order_direction | order_items
void query_order(TokenStream& in, std::vector<ast::OrderItem>& out) {
  if (const Span span = in.span(); in.accept("ALL")) {
    out.push_back({leaf(ast::ExprKind::kStar, span)});
    order_direction(in, out.back());
  } else {
    order_items(in, out);
  }
}

// star_options := [EXCLUDE (column | '(' column, ... ')')] [REPLACE '(' expression AS name, ... ')']
void star_options(TokenStream& in, ast::Expr& star) {
  if (in.accept("EXCLUDE")) {
    const bool listed = in.accept("(");
    do {
      ast::Expr& column = star.arguments.emplace_back();
      expression(in, column);
      if (column.kind != ast::ExprKind::kColumn) in.reject(column.span, "EXCLUDE takes the names of columns");
    } while (listed && in.accept(","));
    if (listed) in.expect(")");
  }
  if (!in.accept("REPLACE (")) return;
  const TokenStream::Level level(in);
  do {
    ast::Expr& replacement = star.arguments.emplace_back(leaf(ast::ExprKind::kNamedArgument, {}));
    expression(in, replacement.arguments.emplace_back());
    in.expect("AS");
    replacement.span = in.span();
    replacement.text = fold_name(name(in, "a column name").text);
  } while (in.accept(","));
  in.expect(")");
}

// fetch := FETCH (FIRST | NEXT) [expression] (ROW | ROWS) ONLY
void fetch(TokenStream& in, ast::Expr& count) {
  if (!in.accept("NEXT")) in.expect("FIRST");
  if (in.at("ROW") || in.at("ROWS")) {
    count = leaf(ast::ExprKind::kInteger, in.span(), 1);
  } else {
    expression(in, count);
  }
  if (!in.accept("ROW")) in.expect("ROWS");
  in.expect("ONLY");
}

// offset := [OFFSET expression [ROW | ROWS]]
void offset(TokenStream& in, Query& out) {
  if (out.offset || !in.accept("OFFSET")) return;
  expression(in, out.offset.emplace());
  if (!in.accept("ROW")) in.accept("ROWS");
}

// limits := offset [LIMIT (ALL | expression [',' expression]) | fetch] offset [limit_by limits]
void limits(TokenStream& in, Query& out) {
  offset(in, out);
  if (in.accept("FETCH")) {
    fetch(in, out.limit.emplace());
  } else if (in.accept("LIMIT") && !in.accept("ALL")) {
    expression(in, out.limit.emplace());
    if (in.accept(",")) expression(in, out.limit_end.emplace());
  }
  offset(in, out);
  if (out.offset && out.limit_end) in.reject(out.offset->span, "OFFSET cannot be combined with LIMIT lo, hi");
  if (accept_limit_by(in, out)) limits(in, out);
}

// Gives a parenthesised query a parent, so that outer clauses do not replace its own.
void enclose(TokenStream& in, std::shared_ptr<Query>& inner) {
  in.deepen();
  const Span span = inner->span;
  inner = select_all({.kind = ast::TableRef::Kind::kSubquery, .query = std::move(inner), .span = span});
}

}  // namespace

// select_list := (star star_options | expression alias), ... [',']
void select_list(TokenStream& in, std::vector<ast::SelectItem>& out) {
  const auto at_end = [&] {
    return in.at(TokenKind::kEnd) || in.at(")") || in.at("FROM") || in.at("WHERE") ||
           (continues_query(in.token()) && !is_name(in.token()));
  };
  do {
    ast::SelectItem& item = out.emplace_back();
    if (accept_star(in, item.expression)) {
      star_options(in, item.expression);
      continue;
    }
    expression(in, item.expression);
    item.alias = alias(in);
  } while (in.accept(",") && !at_end());
}

// `((SELECT 1) + 1)` and `((SELECT 1) UNION SELECT 2)` differ only after the inner parenthesis closes.
bool at_query(TokenStream& in) {
  if (!in.at("(")) return in.at("SELECT") || in.at("WITH") || in.at("VALUES (");
  Lexer lexer = in.lookahead();
  Token token = in.token();
  size_t leading = 0;
  for (; token.text == "(" && leading <= kMaxNesting; token = lexer.next()) ++leading;
  if (!starts_phrase(token, "SELECT") && !starts_phrase(token, "WITH") &&
      !(starts_phrase(token, "VALUES") && Lexer(lexer).next().text == "(")) {
    return false;
  }
  for (size_t open = leading; leading > 0 && token.kind != TokenKind::kEnd;) {
    const std::string_view text = token.text;
    token = lexer.next();
    if (text == "(") ++open;
    if (text != ")" || --open >= leading) continue;
    leading = open;
    if (token.kind != TokenKind::kEnd && token.text != ")" && !continues_query(token)) return false;
  }
  return true;
}

// with_clause := [WITH (name [column_names] AS [[NOT] MATERIALIZED] '(' query ')' | common_value), ...]
std::vector<ast::CommonTable> with_clause(TokenStream& in) {
  std::vector<ast::CommonTable> tables;
  if (!in.accept("WITH")) return tables;
  if (!starts_phrase(in.peek(), "AS")) in.refuse("RECURSIVE");
  do {
    ast::CommonTable& table = tables.emplace_back();
    if (at_common_value(in)) {
      common_value(in, table);
      continue;
    }
    table.name = name(in, "a name for the query");
    if (in.at("(")) table.columns = column_names(in);
    in.expect("AS");
    table.materialized = !in.accept("NOT MATERIALIZED") && in.accept("MATERIALIZED");
    if (in.at("( INSERT") || in.at("( UPDATE") || in.at("( DELETE")) {
      in.reject(fail(ErrorCode::kUnsupported, kWriteInWith)
                    .at(in.span())
                    .with_hint("make it a statement of its own, in a transaction"));
    }
    table.query = parenthesised_query(in);
  } while (in.accept(","));
  return tables;
}

// query := with_clause set_operations [ORDER BY query_order] limits [query_settings]
std::shared_ptr<Query> query(TokenStream& in) {
  const TokenStream::Level level(in);
  const uint32_t begin = in.position();
  return query_after(in, with_clause(in), begin);
}

std::shared_ptr<Query> query_after(TokenStream& in, std::vector<ast::CommonTable> with, uint32_t begin) {
  auto result = set_operations(in, false);
  const bool has_tail = in.at("ORDER") || in.at("LIMIT") || in.at("OFFSET") || in.at("FETCH");
  if (with.empty() && !has_tail && !at_query_settings(in)) return result;
  if ((has_tail && result->has_tail()) || (!with.empty() && !result->with.empty())) enclose(in, result);
  if (!with.empty()) result->with = std::move(with);
  if (has_tail) {
    if (in.accept_clause("ORDER BY")) query_order(in, result->order_by);
    limits(in, *result);
  }
  if (at_query_settings(in)) query_settings(in, *result);
  result->span = in.since(begin);
  return result;
}

ast::QueryPtr parenthesised_query(TokenStream& in) {
  in.expect("(");
  ast::QueryPtr result = query(in);
  in.expect(")");
  return result;
}

// values := VALUES '(' expression, ... ')', ...
void values(TokenStream& in, ast::Values& out, bool allow_default) {
  in.expect("VALUES");
  size_t width = 0;
  do {
    ast::ValuesRow& row = out.rows.emplace_back();
    row.values.reserve(width);
    const uint32_t begin = in.position();
    in.expect("(");
    do {
      if (allow_default) {
        expression_or_default(in, row.values.emplace_back());
      } else {
        expression(in, row.values.emplace_back());
      }
    } while (in.accept(","));
    in.expect(")");
    row.span = in.since(begin);
    if (width == 0) width = row.values.size();
    if (row.values.size() != width) {
      in.reject(row.span, concat("rows of VALUES must have the same length: row 1 has ", width, " and row ",
                                 out.rows.size(), " has ", row.values.size()));
    }
  } while (in.accept(","));
}

std::shared_ptr<Query> select_all(ast::TableRef source) {
  auto result = std::make_shared<Query>();
  result->span = source.span;
  auto& body = std::get<ast::Select>(result->body);
  body.span = source.span;
  body.items.push_back({leaf(ast::ExprKind::kStar, source.span)});
  body.from = std::move(source);
  return result;
}

}  // namespace freshet::grammar
