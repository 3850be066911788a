// Tables, table functions, subqueries and joins.
#include <algorithm>
#include <array>

#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

using ast::JoinKind;
using ast::TableRef;

struct JoinWord {
  std::string_view word;
  JoinKind kind;
  bool outer;
};

constexpr auto kJoinWords = std::to_array<JoinWord>({
    {"INNER", JoinKind::kInner, false},
    {"CROSS", JoinKind::kCross, false},
    {"LEFT", JoinKind::kLeft, true},
    {"RIGHT", JoinKind::kRight, true},
    {"FULL", JoinKind::kFull, true},
    {"ASOF LEFT", JoinKind::kAsof, true},
    {"ASOF", JoinKind::kAsof, false},
    {"LT", JoinKind::kLt, false},
});

// What CREATE TABLE takes after its own TIMESTAMP(column).
constexpr auto kTableOptions =
    std::to_array<std::string_view>({"PARTITION", "TTL", "WAL", "BYPASS", "DEDUP", "OWNED", "WITH"});

void joined_tables(TokenStream& in, TableRef& out);

// table_or_function := object_name | [LATERAL] object_name '(' [argument, ...] ')' [WITH ORDINALITY]
// Every function may read the tables before it.
void table_or_function(TokenStream& in, TableRef& out) {
  if (in.at("LATERAL") && in.peek(2).text == "(") in.take();
  out.name = object_name(in, "a table name");
  if (!in.accept("(")) return;
  out.kind = TableRef::Kind::kFunction;
  out.name.name.text = fold_name(out.name.name.text);
  if (in.accept(")")) return;
  do {
    argument(in, out.arguments.emplace_back());
  } while (in.accept(","));
  in.expect(")");
  out.lateral = true;
  out.ordinality = in.accept("WITH ORDINALITY");
}

// designation := [TIMESTAMP '(' name ')']
void designation(TokenStream& in, TableRef& out) {
  if (!in.at("TIMESTAMP (")) return;
  const Token next = in.peek(4);
  const auto is_next = [&](std::string_view word) { return starts_phrase(next, word); };
  if (in.expects_table_options() &&
      (next.kind == TokenKind::kEnd || std::ranges::any_of(kTableOptions, is_next)))
    return;
  const uint32_t begin = in.position();
  in.expect("TIMESTAMP (");
  ast::Name column = name(in, "a column name");
  in.expect(")");
  in.reject_repeat(out.timestamp.has_value(), begin);
  out.timestamp = std::move(column);
}

// After anything but a name, the word is an alias.
bool accept_final(TokenStream& in, const TableRef& table) {
  if (table.kind != TableRef::Kind::kTable || !in.accept("FINAL")) return false;
  in.select_dialect(ast::Dialect::kClickHouse);
  return true;
}

// table := (table_or_function | [LATERAL] '(' query ')' | '(' joined_tables ')') designation alias
//          [column_names] designation [FINAL]
void table(TokenStream& in, TableRef& out) {
  const uint32_t begin = in.position();
  out.lateral = in.accept("LATERAL (");
  if (out.lateral || in.accept("(")) {
    if (out.lateral || at_query(in)) {
      out.kind = TableRef::Kind::kSubquery;
      out.query = query(in);
    } else {
      joined_tables(in, out);
    }
    in.expect(")");
  } else {
    table_or_function(in, out);
  }
  designation(in, out);
  out.final = out.final || accept_final(in, out);
  if (!out.alias) {
    out.alias = alias(in);
    if (out.alias && in.at("(")) out.column_aliases = column_names(in);
  }
  if (!out.timestamp) designation(in, out);
  out.final = out.final || accept_final(in, out);
  out.span = in.since(begin);
}

// join_type := [GLOBAL] [ANY] [INNER | CROSS | (LEFT | RIGHT | FULL) [OUTER] | ASOF [LEFT] | LT] [ANY] JOIN
std::optional<JoinKind> accept_join_type(TokenStream& in, bool& any, bool& says_left) {
  const bool is_global = in.accept("GLOBAL");
  any = in.accept("ANY");
  says_left = in.at("ASOF LEFT");
  if (in.accept("JOIN")) return JoinKind::kInner;
  for (const JoinWord& join : kJoinWords) {
    if (!in.accept(join.word)) continue;
    if (join.outer) in.accept("OUTER");
    any = any || in.accept("ANY");
    in.expect("JOIN");
    return join.kind;
  }
  if (any || is_global) in.expected("JOIN");
  return std::nullopt;
}

// time_join_condition := [USING column_names | ON (column_names | expression)] [TOLERANCE duration]
void time_join_condition(TokenStream& in, ast::Join& join) {
  join.says_using = in.accept("USING");
  if (join.says_using) {
    join.using_columns = column_names(in);
  } else if (in.accept("ON")) {
    if (in.at("(") && is_name(in.peek()) && (in.peek(2).text == "," || in.peek(2).text == ")")) {
      join.using_columns = column_names(in);
    } else if (expression(in, join.on.emplace());
               join.on->kind == ast::ExprKind::kColumn && join.on->table() == nullptr) {
      join.using_columns.push_back({std::move(join.on->text), join.on->span, join.on->quoted});
      join.on.reset();
    }
  }
  if (in.accept("TOLERANCE")) {
    join.tolerance = duration(in, {"n", "ns", "U", "us", "T", "ms", "s", "m", "h", "d", "w"},
                              "a duration such as 100ms, 5s or 1h");
  }
}

// join_condition := ON expression | USING (column_names | name)
void join_condition(TokenStream& in, ast::Join& join) {
  if (in.accept("ON")) {
    expression(in, join.on.emplace());
  } else if (in.accept("USING")) {
    join.using_columns = is_name(in.token()) ? std::vector{name(in, "a column name")} : column_names(in);
  } else {
    in.expected("ON or USING");
  }
}

// Makes `node` the left side of a new join, which takes its place.
ast::Join& start_join(TokenStream& in, TableRef& node, JoinKind kind) {
  in.deepen();
  auto join = std::make_shared<ast::Join>();
  join->kind = kind;
  join->left = std::move(node);
  node = {.kind = TableRef::Kind::kJoin, .join = join};
  return *join;
}

// joins := {[NATURAL] join_type table [join_condition | time_join_condition] | array_join}
// `widened` says that the left side holds more than was written since the last comma.
void joins(TokenStream& in, TableRef& out, uint32_t begin, bool widened) {
  while (true) {
    if (in.accept("ARRAY JOIN")) {
      TableRef& elements = start_join(in, out, JoinKind::kCross).right;
      const TokenStream::Level right_level(in);
      array_join(in, elements);
      out.span = in.since(begin);
      continue;
    }
    const bool natural = in.accept("NATURAL");
    bool says_left = false;
    bool any = false;
    const auto kind = accept_join_type(in, any, says_left);
    if (any) in.select_dialect(ast::Dialect::kClickHouse);
    if (!kind) {
      if (natural) in.expected("JOIN");
      return;
    }
    if (widened && (kind == JoinKind::kRight || kind == JoinKind::kFull))
      in.reject(in.since(begin),
                "a RIGHT or FULL join cannot follow a lateral table; put that join in parentheses");
    ast::Join& join = start_join(in, out, *kind);
    const TokenStream::Level right_level(in);
    join.natural = natural;
    join.any = any;
    join.says_left = says_left;
    table(in, join.right);
    if (kind == JoinKind::kAsof || kind == JoinKind::kLt || kind == JoinKind::kCross) {
      if (natural) in.reject(in.since(begin), "a CROSS, ASOF or LT join cannot be NATURAL");
      if (kind != JoinKind::kCross) time_join_condition(in, join);
    } else if (!natural) {
      within(in, join);
      join_condition(in, join);
    }
    out.span = in.since(begin);
  }
}

// joined_tables := table joins
void joined_tables(TokenStream& in, TableRef& out) {
  const TokenStream::Level level(in);
  const uint32_t begin = in.position();
  table(in, out);
  joins(in, out, begin, false);
}

}  // namespace

// from_list := joined_tables, ...
void from_list(TokenStream& in, TableRef& out) {
  const TokenStream::Level level(in);
  const uint32_t begin = in.position();
  joined_tables(in, out);
  while (in.accept(",")) {
    // A lateral table is joined to those that it reads before it is to any that follow.
    const bool lateral =
        in.at("LATERAL (") || (in.at("LATERAL") && in.peek(2).text == "(") || in.at("UNNEST (");
    TableRef& right = start_join(in, out, JoinKind::kCross).right;
    if (lateral) {
      const TokenStream::Level right_level(in);
      table(in, right);
    } else {
      joined_tables(in, right);
    }
    out.span = in.since(begin);
    if (lateral) joins(in, out, begin, true);
  }
}

}  // namespace freshet::grammar
