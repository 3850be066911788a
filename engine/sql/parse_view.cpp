// CREATE LIVE VIEW, CREATE VIEW and ALTER VIEW.
#include <algorithm>

#include "sql/grammar.h"
#include "sql/pipe_parser.h"

namespace freshet::grammar {
namespace {

ast::Duration live_duration(TokenStream& in) {
  return duration(in, {"ms", "s", "m", "h", "d"}, "a duration such as 100ms, 5s, 30m, 1h or 1d");
}

// start_from := NOW | BEGINNING | string
ast::StartFrom start_from(TokenStream& in) {
  using Kind = ast::StartFrom::Kind;
  const Span span = in.span();
  if (in.accept("NOW")) return {.kind = Kind::kNow, .span = span};
  if (in.accept("BEGINNING")) return {.kind = Kind::kBeginning, .span = span};
  if (!in.at(TokenKind::kString)) in.expected("NOW, BEGINNING or a quoted timestamp");
  return {Kind::kTimestamp, unquote(in.take()), span};
}

// Of any unit, so that it fits an interval.
constexpr int64_t kLongestTtl = 1'000'000;

// live_clause := IN MEMORY duration | PARTITION BY partition_unit | TTL ttl | START FROM start_from
void live_clause(TokenStream& in, ast::CreateLiveView& view) {
  const uint32_t begin = in.position();
  if (in.accept_clause("IN MEMORY")) {
    in.reject_repeat(view.in_memory.has_value(), begin);
    view.in_memory = live_duration(in);
  } else if (in.accept_clause("PARTITION BY")) {
    in.reject_repeat(view.partition_by.has_value(), begin);
    view.partition_by = partition_unit(in);
  } else if (in.accept("TTL")) {
    in.reject_repeat(view.ttl.has_value(), begin);
    view.ttl = ttl(in);
    if (view.ttl->count > kLongestTtl) in.reject(view.ttl->span, "the TTL is too long");
  } else if (in.accept_clause("START FROM")) {
    in.reject_repeat(view.start_from.span.known(), begin);
    view.start_from = start_from(in);
  } else {
    in.expected("START FROM, IN MEMORY, PARTITION BY, TTL or AS");
  }
}

// view_prefix := [WITH options | WITH BASE object_name] [REFRESH IMMEDIATE]
void view_prefix(TokenStream& in, ast::CreateView& view) {
  if (view.materialized && in.accept("WITH BASE")) {
    object_name(in, "a table name");
    view.has_storage_hints = true;
  } else if (in.accept("WITH")) {
    view.options = options(in);
  }
  if (view.materialized && !in.accept("REFRESH IMMEDIATE")) in.refuse("REFRESH");
}

// view_suffix := [TIMESTAMP '(' name ')'] [PARTITION BY partition_unit] [TTL ttl] [WITH [NO] DATA]
void view_suffix(TokenStream& in, ast::CreateView& view) {
  const uint32_t begin = in.position();
  if (in.accept("TIMESTAMP (")) {
    name(in, "a column name");
    in.expect(")");
  }
  if (in.accept_clause("PARTITION BY")) partition_unit(in);
  view.has_storage_hints = view.has_storage_hints || in.position() != begin;
  if (const Span span = in.span(); in.accept("TTL")) {
    const ast::Duration length = ttl(in);
    if (length.count != 0)
      view.options.push_back(
          {{"retention", span}, string_leaf(concat(length.count, ' ', unit_name(length.unit)), length.span)});
  }
  if (in.accept("WITH")) {
    view.with_data = !in.accept("NO");
    in.expect("DATA");
  }
}

// TimescaleDB has its own words for this.
void reword_write_in_with(TokenStream& in, const ast::CreateView& view) {
  const bool is_continuous = std::ranges::any_of(
      view.options, [](const ast::Option& option) { return option.name.text.ends_with(".continuous"); });
  if (std::optional<Error>& error = in.error(); is_continuous && error && error->message() == kWriteInWith) {
    error = fail(ErrorCode::kUnsupported,
                 "cannot create a continuous aggregate with a data-modifying common table expression")
                .at(error->span());
  }
}

}  // namespace

ast::Query pipe_query(TokenStream& in, bool is_maintained) {
  const uint32_t begin = in.position();
  Result<ast::Query> parsed = pipe::parse_query(in.take().text, begin, is_maintained);
  if (parsed) return std::move(*parsed);
  in.reject(std::move(parsed.error()));
  return {};
}

// create_live_view := CREATE LIVE VIEW [IF NOT EXISTS] object_name FLUSH EVERY duration {live_clause}
//                     AS query
ast::CreateLiveView create_live_view(TokenStream& in) {
  ast::CreateLiveView view;
  view.if_not_exists = in.accept_clause("IF NOT EXISTS");
  view.name = object_name(in, "a live view name");
  in.expect("FLUSH EVERY");
  view.flush_every = live_duration(in);
  while (!in.at("AS") && !in.at(TokenKind::kEnd)) live_clause(in, view);
  if (!view.start_from.span.known()) {
    in.reject(fail(ErrorCode::kSyntax, "live view requires a START FROM clause")
                  .at(in.span())
                  .with_hint("add START FROM NOW, START FROM BEGINNING or START FROM 'timestamp' before AS"));
  }
  in.expect("AS");
  view.query = query(in);
  view.query_text = view.query->span;
  return view;
}

// create_view := CREATE [OR REPLACE] [MATERIALIZED] VIEW [IF NOT EXISTS] object_name [column_names]
//                view_prefix AS (query view_suffix | pipe_query)
ast::Statement::Node create_view(TokenStream& in, bool or_replace, bool materialized) {
  ast::CreateView view{.or_replace = or_replace, .materialized = materialized};
  const uint32_t begin = in.position();
  view.if_not_exists = in.accept_clause("IF NOT EXISTS");
  in.reject_repeat(or_replace && view.if_not_exists, begin);
  view.name = object_name(in, "a view name");
  if (materialized && at_table_view(in)) return create_table_view(in, view);
  if (in.at("(")) view.columns = column_names(in);
  view_prefix(in, view);
  in.expect("AS");
  view.query =
      in.at(TokenKind::kPipe) ? std::make_shared<const ast::Query>(pipe_query(in, materialized)) : query(in);
  view.query_text = view.query->span;
  reword_write_in_with(in, view);
  if (materialized) view_suffix(in, view);
  return view;
}

// alter_view := ALTER [LIVE | MATERIALIZED] VIEW [IF EXISTS] object_name
//               (SUSPEND WAL | RESUME WAL [FROM (TXN | TRANSACTION) integer] | PAUSE | RESUME | REBUILD
//               | SET options)
ast::AlterView alter_view(TokenStream& in, ast::ObjectKind kind) {
  using Action = ast::AlterView::Action;
  const bool if_exists = in.accept("IF EXISTS");
  ast::AlterView result{.kind = kind, .name = object_name(in, "a view name"), .if_exists = if_exists};
  if (in.accept_clause("SUSPEND WAL")) {
    result.action = Action::kSuspendWal;
  } else if (in.accept("RESUME WAL")) {
    result.action = Action::kResumeWal;
    if (in.accept("FROM")) {
      if (!in.accept("TRANSACTION")) in.expect("TXN");
      result.from_transaction = whole_number(in, "a transaction number");
    }
  } else if (in.accept("PAUSE")) {
    result.action = Action::kPause;
  } else if (in.accept("RESUME")) {
    result.action = Action::kResume;
  } else if (in.accept("REBUILD")) {
    result.action = Action::kRebuild;
  } else if (in.accept("SET")) {
    result.action = Action::kSetOptions;
    result.options = options(in);
  } else {
    in.refuse("RENAME");
    in.expected("PAUSE, RESUME, REBUILD, SET, SUSPEND WAL or RESUME WAL");
  }
  return result;
}

}  // namespace freshet::grammar
