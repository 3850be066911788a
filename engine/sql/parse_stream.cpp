// ksqlDB's statements, and the clauses that it adds to a query.
#include "base/text.h"
#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

using WindowKind = ast::StreamWindow::Kind;

// The keys of a table become marks on its columns.
void take_primary_key(TokenStream& in, ast::CreateTable& table, bool is_table) {
  for (const ast::ColumnDefinition& column : table.columns) {
    if (column.is_key && is_table)
      in.reject(column.span, "a table has a PRIMARY KEY, and only a stream a KEY", ErrorCode::kInvalid);
  }
  for (const ast::KeyConstraint& key : table.keys) {
    if (!key.primary || !is_table)
      in.reject(
          key.span,
          is_table ? "a topic's table takes no UNIQUE" : "a stream has a KEY, and only a table a PRIMARY KEY",
          ErrorCode::kInvalid);
    for (const ast::Name& named : key.columns) {
      const auto column = std::ranges::find_if(
          table.columns, [&](const auto& other) { return same_name(other.name.text, named.text); });
      if (column == table.columns.end())
        in.reject(named.span, concat("there is no column ", excerpt(named.text)), ErrorCode::kNotFound);
      if (column != table.columns.end()) column->is_key = true;
    }
  }
}

ast::CreateStream as_stream(TokenStream& in, ast::CreateStream result, ast::CreateTable table) {
  in.select_dialect(ast::Dialect::kKsql);
  if (table.timestamp || table.partition_by || table.ttl || table.wal || !table.dedup_keys.empty() ||
      table.engine || table.like || table.empty || !table.query_columns.empty())
    in.reject(table.name.span, "a stream or a topic's table takes only columns or a query, and WITH",
              ErrorCode::kInvalid);
  take_primary_key(in, table, result.is_table);
  result.name = std::move(table.name);
  result.if_not_exists = table.if_not_exists;
  result.columns = std::move(table.columns);
  result.options = std::move(table.options);
  result.query = std::move(table.query);
  result.owner = std::move(table.owner);
  return result;
}

}  // namespace

// millis := integer (MILLISECOND[S] | SECOND[S] | MINUTE[S] | HOUR[S] | DAY[S])
int64_t millis(TokenStream& in) {
  constexpr std::array<int64_t, 5> kMillis{1, 1000, 60'000, 3'600'000, 86'400'000};
  const uint32_t begin = in.position();
  const int64_t count = whole_number(in, "a length of time such as 5 SECONDS");
  const std::optional<ast::TimeUnit> unit = accept_unit(in);
  if (!unit || unit < ast::TimeUnit::kMillisecond || unit > ast::TimeUnit::kDay) {
    in.reject(in.since(begin), "the unit must be MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS");
    return 1;
  }
  const int64_t each = kMillis[static_cast<size_t>(*unit) - static_cast<size_t>(ast::TimeUnit::kMillisecond)];
  if (count <= ast::kLongestMillis / each) return count * each;
  in.reject(in.since(begin), "the length must be under 1000 years", ErrorCode::kInvalid);
  return 1;
}

// stream_window := [WINDOW (TUMBLING '(' SIZE millis | HOPPING '(' SIZE millis ',' ADVANCE BY millis |
// SESSION '(' millis)
//                  [',' RETENTION millis] [',' GRACE PERIOD millis] ')']
void stream_window(TokenStream& in, ast::Select& out) {
  const uint32_t begin = in.position();
  ast::StreamWindow window;
  if (in.accept("WINDOW TUMBLING ("))
    window.kind = WindowKind::kTumbling;
  else if (in.accept("WINDOW HOPPING ("))
    window.kind = WindowKind::kHopping;
  else if (in.accept("WINDOW SESSION ("))
    window.kind = WindowKind::kSession;
  else
    return;
  in.select_dialect(ast::Dialect::kKsql);
  if (window.kind != WindowKind::kSession) in.expect("SIZE");
  window.size = window.advance = millis(in);
  if (window.kind == WindowKind::kHopping) {
    in.expect(", ADVANCE BY");
    window.advance = millis(in);
  }
  if (in.accept(", RETENTION")) window.retention = millis(in);
  if (in.accept(", GRACE PERIOD")) window.grace = millis(in);
  in.expect(")");
  window.span = in.since(begin);
  out.window = std::make_shared<const ast::StreamWindow>(window);
}

// stream_partition := [PARTITION BY expressions]
// A unit of time after those words belongs to the table or the view that the query defines.
void stream_partition(TokenStream& in, ast::Select& out) {
  if (!in.at("PARTITION BY")) return;
  for (const std::string_view unit : {"NONE", "HOUR", "DAY", "WEEK", "MONTH", "YEAR"}) {
    if (in.dialect() != ast::Dialect::kKsql && starts_phrase(in.peek(2), unit)) return;
  }
  in.expect("PARTITION BY");
  in.select_dialect(ast::Dialect::kKsql);
  expressions(in, out.partition_by);
}

// within := [WITHIN (millis | '(' millis ',' millis ')') [GRACE PERIOD millis]]
void within(TokenStream& in, ast::Join& out) {
  if (!in.accept("WITHIN")) return;
  in.select_dialect(ast::Dialect::kKsql);
  ast::Within& span = out.within.emplace();
  const bool has_both = in.accept("(");
  span.before = span.after = millis(in);
  if (has_both) {
    in.expect(",");
    span.after = millis(in);
    in.expect(")");
  }
  if (in.accept_clause("GRACE PERIOD")) span.grace = millis(in);
}

// emit := [EMIT (CHANGES | FINAL)]
bool emit(TokenStream& in, ast::Query& out) {
  if (!in.accept("EMIT")) return false;
  out.emit = in.accept("FINAL") ? ast::Emit::kFinal : ast::Emit::kChanges;
  if (out.emit == ast::Emit::kChanges) in.expect("CHANGES");
  return true;
}

ast::QueryPtr emitting_query(TokenStream& in) {
  const uint32_t begin = in.position();
  const std::shared_ptr<ast::Query> result = query(in);
  if (emit(in, *result)) result->span = in.since(begin);
  return result;
}

// create_stream := CREATE [OR REPLACE] [SOURCE] STREAM [IF NOT EXISTS] object_name
//                  (columns WITH options | [WITH options] AS query emit)
ast::CreateStream create_stream(TokenStream& in, ast::CreateStream start) {
  in.select_dialect(ast::Dialect::kKsql);
  return as_stream(in, std::move(start), create_table(in));
}

// What follows CREATE TABLE is ksqlDB's if it names a topic or says how it emits.
ast::Statement::Node create_any_table(TokenStream& in, ast::CreateStream start) {
  const Span span = in.span();
  ast::CreateTable table = create_table(in);
  const auto is_ksql = [](const ast::Option& option) {
    return option.name.text == "kafka_topic" || option.name.text.ends_with("format");
  };
  if (start.read_only || std::ranges::any_of(table.options, is_ksql) ||
      (table.query &&
       (start.or_replace || table.query->emit != ast::Emit::kNone || in.dialect() == ast::Dialect::kKsql)))
    return as_stream(in, std::move(start), std::move(table));
  if (start.or_replace)
    in.reject(span, "OR REPLACE is not supported for tables and live views", ErrorCode::kUnsupported);
  for (const ast::ColumnDefinition& column : table.columns) {
    if (column.is_key)
      in.reject(column.span, "only a stream has a KEY; a table has a PRIMARY KEY", ErrorCode::kInvalid);
  }
  return table;
}

ast::Statement::Node any_insert(TokenStream& in, ast::Insert insert) {
  if (!insert.query || insert.query->emit == ast::Emit::kNone) return insert;
  in.select_dialect(ast::Dialect::kKsql);
  if (!insert.with.empty() || insert.on_conflict || !insert.returning.empty())
    in.reject(insert.table.span, "a persistent INSERT takes no WITH, ON CONFLICT or RETURNING",
              ErrorCode::kUnsupported);
  return ast::CreateStream{.name = std::move(insert.table),
                           .inserts = true,
                           .inserted_columns = std::move(insert.columns),
                           .query = std::move(insert.query)};
}

// control_query := (PAUSE | RESUME | TERMINATE) (ALL | name)
ast::ControlQuery control_query(TokenStream& in, ast::ControlQuery::Action action) {
  if (in.accept("ALL")) return {action};
  return {action, name(in, "a query's id, or ALL")};
}

// print := PRINT (name | string) [FROM (BEGINNING | OFFSET integer)] [LIMIT integer]
ast::PrintTopic print_topic(TokenStream& in) {
  ast::PrintTopic result{name_or_string(in, "a topic's name")};
  if (in.accept("FROM") && !in.accept("BEGINNING")) {
    in.expect("OFFSET");
    result.from_offset = whole_number(in, "an offset");
  }
  if (in.accept("LIMIT")) result.limit = whole_number(in, "a number of records");
  return result;
}

// produce := INSERT INTO (TOPIC | INDEX) string query
ast::Produce produce(TokenStream& in) {
  ast::Produce result{string(in, "a topic's name")};
  result.query = query(in);
  return result;
}

}  // namespace freshet::grammar
