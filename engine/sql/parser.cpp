// The entry points, the choice of statement, and the statements too short for a file of their own.
#include "sql/parser.h"

#include <algorithm>

#include "base/limits.h"
#include "sql/grammar.h"
#include "sql/missing_syntax.h"

namespace freshet {
namespace grammar {
namespace {

using ast::ObjectKind;
using Node = ast::Statement::Node;

// object_kind := TABLE | [LIVE | MATERIALIZED] VIEW
ObjectKind object_kind(TokenStream& in) {
  if (in.accept("VIEW")) return ObjectKind::kView;
  if (in.accept_clause("LIVE VIEW")) return ObjectKind::kLiveView;
  if (in.accept_clause("MATERIALIZED VIEW")) return ObjectKind::kMaterializedView;
  if (!in.accept("TABLE")) in.expected("TABLE, VIEW, LIVE VIEW or MATERIALIZED VIEW");
  return ObjectKind::kTable;
}

ast::QualifiedName name_of_kind(TokenStream& in, ObjectKind kind) {
  if (kind == ObjectKind::kLiveView && !is_name(in.token()) && !in.at(TokenKind::kString)) {
    in.reject(in.span(), "live view name expected, found " + in.found());
  }
  return object_name(in, kind == ObjectKind::kTable ? "a table name" : "a view name");
}

// create_extension := CREATE EXTENSION [IF NOT EXISTS] name [WITH] [SCHEMA name] [CASCADE]
ast::CreateExtension create_extension(TokenStream& in) {
  in.accept_clause("IF NOT EXISTS");
  ast::CreateExtension result{name(in, "an extension's name")};
  in.accept("WITH");
  if (in.accept("SCHEMA")) name(in, "a schema's name");
  in.accept("CASCADE");
  return result;
}

// Only what set_integer_now_func() can be given.
// now_function := CREATE [OR REPLACE] FUNCTION object_name '(' ')' RETURNS integer_type {word | string}
ast::Needless now_function(TokenStream& in, Span keyword) {
  object_name(in, "a function's name");
  const auto integers = {"BIGINT", "INT", "INTEGER", "SMALLINT", "INT2", "INT4", "INT8"};
  if (!in.accept("( ) RETURNS") ||
      std::ranges::none_of(integers, [&](std::string_view word) { return in.accept(word); }))
    in.reject(keyword, "FUNCTION is not supported", ErrorCode::kUnsupported);
  while (in.at(TokenKind::kWord) || in.at(TokenKind::kString)) in.take();
  return {
      "CREATE FUNCTION has no effect: the function cannot be called, and set_integer_now_func() needs none"};
}

// tidy := (VACUUM | ANALYZE) {FULL | VERBOSE | ANALYZE} [object_name, ...]
ast::Needless tidy(TokenStream& in) {
  while (in.accept("FULL") || in.accept("VERBOSE") || in.accept("ANALYZE")) {
  }
  for (bool more = !in.at(TokenKind::kEnd); more; more = in.accept(",")) object_name(in, "a table name");
  return {"VACUUM and ANALYZE have no effect: checkpoints reclaim space, and plans need no statistics"};
}

// drop_index := DROP INDEX [CONCURRENTLY] [IF EXISTS] object_name [CASCADE | RESTRICT]
ast::DropIndex drop_index(TokenStream& in) {
  in.accept("CONCURRENTLY");
  in.accept_clause("IF EXISTS");
  ast::DropIndex result{object_name(in, "an index's name")};
  if (!in.accept("RESTRICT")) in.accept("CASCADE");
  return result;
}

// create_object := create_table | create_stream | create_live_view | create_view | create_index
//                  | create_extension | now_function
Node create_object(TokenStream& in) {
  if (in.accept("EXTENSION")) return create_extension(in);
  if (const bool unique = in.accept_clause("UNIQUE INDEX"); unique || in.accept("INDEX"))
    return create_index(in, unique);
  const uint32_t begin = in.position();
  const bool or_replace = in.accept_clause("OR REPLACE");
  if (const Span span = in.span(); in.accept("FUNCTION")) return now_function(in, span);
  in.refuse("PROCEDURE");
  const bool read_only = in.accept("SOURCE");
  if (in.accept("STREAM")) return create_stream(in, {.or_replace = or_replace, .read_only = read_only});
  if (read_only && !in.at("TABLE")) in.expected("STREAM or TABLE");
  const ObjectKind kind = object_kind(in);
  if (kind == ObjectKind::kView || kind == ObjectKind::kMaterializedView) {
    return create_view(in, or_replace, kind == ObjectKind::kMaterializedView);
  }
  if (or_replace && kind == ObjectKind::kLiveView) {
    in.reject(in.since(begin), "OR REPLACE is not supported for tables and live views",
              ErrorCode::kUnsupported);
  }
  if (kind == ObjectKind::kLiveView) return create_live_view(in);
  in.expect_table_options();
  return create_any_table(in, {.is_table = true, .or_replace = or_replace, .read_only = read_only});
}

// create := create_account | create_object [owner]
Node create(TokenStream& in) {
  if (auto account = accept_account(in, ast::ChangeAccount::Action::kCreate)) return std::move(*account);
  Node result = create_object(in);
  std::visit(
      [&](auto& node) {
        if constexpr (requires { node.owner; }) accept_owner(in, node.owner);
      },
      result);
  return result;
}

// alter := alter_account | alter_table | alter_view
Node alter(TokenStream& in) {
  if (auto account = accept_account(in, ast::ChangeAccount::Action::kSetPassword)) return std::move(*account);
  const ObjectKind kind = object_kind(in);
  if (kind == ObjectKind::kTable) return alter_table(in);
  return alter_view(in, kind);
}

// drop := DROP (STREAM | object_kind) [IF EXISTS] object_name, ... on_cluster
//         [CASCADE [PERMISSIONS] | RESTRICT] [SYNC] [DELETE TOPIC] | drop_account
Node drop(TokenStream& in) {
  if (auto account = accept_account(in, ast::ChangeAccount::Action::kDrop)) return std::move(*account);
  const bool is_stream = in.accept("STREAM");
  ast::Drop result{.kind = is_stream ? ObjectKind::kTable : object_kind(in), .is_stream = is_stream};
  result.if_exists = in.accept_clause("IF EXISTS");
  do {
    result.names.push_back(name_of_kind(in, result.kind));
  } while (in.accept(","));
  on_cluster(in);
  // QuestDB needs to be told what is always done here.
  result.cascade = !in.accept("CASCADE PERMISSIONS") && !in.accept("RESTRICT") && in.accept("CASCADE");
  in.accept("SYNC");
  result.deletes_topic = in.accept_clause("DELETE TOPIC");
  return result;
}

// show := (SHOW | LIST) ((TABLES | VIEWS | STREAMS | QUERIES | TOPICS) [EXTENDED] | ALL
//         | COLUMNS FROM object_name | CREATE (STREAM | object_kind) object_name) | show_access |
//         show_setting
Node show(TokenStream& in) {
  if (in.accept("TABLES")) return ast::ShowTables{};
  if (auto access = accept_show_access(in)) return std::move(*access);
  for (const std::string_view word : {"VIEWS", "STREAMS", "QUERIES", "TOPICS"}) {
    const Span span = in.span();
    if (!in.accept(word)) continue;
    in.accept("EXTENDED");
    return std::move(*select_all({.name = {{}, {"freshet_" + fold_name(word), span}, span}, .span = span}));
  }
  if (const Span span = in.span(); in.accept("ALL"))
    return std::move(*select_all({.name = {{"pg_catalog"}, {"pg_settings", span}, span}, .span = span}));
  if (in.accept_clause("COLUMNS FROM")) return ast::Describe{object_name(in, "a table name")};
  if (!in.accept("CREATE")) return show_setting(in);
  const ObjectKind kind = in.accept("STREAM") ? ObjectKind::kTable : object_kind(in);
  return ast::ShowCreate{kind, name_of_kind(in, kind)};
}

// describe := (DESCRIBE | DESC) (query | [TABLE] object_name [EXTENDED])
ast::Describe describe(TokenStream& in) {
  if (in.at("(") || at_query(in)) return {{}, query(in)};
  if (in.peek().kind != TokenKind::kEnd) in.accept("TABLE");
  ast::Describe result{object_name(in, "a table name")};
  result.extended = in.accept("EXTENDED");
  return result;
}

// subscribe := SUBSCRIBE TO (object_name | '(' query ')') [FROM COMMIT integer]
ast::Subscribe subscribe(TokenStream& in) {
  ast::Subscribe result;
  if (in.at("(")) {
    result.query = parenthesised_query(in);
  } else {
    const ast::QualifiedName name = object_name(in, "a table, a view or a query in parentheses");
    result.query = select_all({.name = name, .span = name.span});
  }
  if (in.accept_clause("FROM COMMIT")) result.from_commit = whole_number(in, "a commit number");
  return result;
}

// call := CALL function_call
ast::CallProcedure call(TokenStream& in) {
  auto query = std::make_shared<ast::Query>();
  ast::Expr& called = std::get<ast::Select>(query->body).items.emplace_back().expression;
  expression(in, called);
  if (called.kind != ast::ExprKind::kCall) in.reject(called.span, "CALL takes a procedure and its arguments");
  query->span = called.span;
  return {std::move(query)};
}

// refresh := REFRESH MATERIALIZED VIEW [CONCURRENTLY] object_name [WITH DATA]
ast::AlterView refresh(TokenStream& in) {
  in.accept("CONCURRENTLY");
  ast::AlterView result{ObjectKind::kMaterializedView, object_name(in, "a view name"),
                        ast::AlterView::Action::kRefresh};
  in.refuse("WITH NO DATA");
  in.accept_clause("WITH DATA");
  return result;
}

// rows_command := with_clause (insert | update | delete) | produce | query [emit [LIMIT integer]]
Node rows_command(TokenStream& in) {
  const uint32_t begin = in.position();
  std::vector<ast::CommonTable> with = with_clause(in);
  const auto having_with = [&](auto write) -> Node {
    write.with = std::move(with);
    return write;
  };
  if (with.empty() && in.peek(3).kind == TokenKind::kString && in.accept("INSERT INTO TOPIC"))
    return produce(in);
  if (with.empty() && in.peek(3).kind == TokenKind::kString && in.accept("INSERT INTO INDEX")) {
    ast::Produce events = produce(in);
    events.to_index = true;
    return events;
  }
  if (in.accept("INSERT")) return any_insert(in, std::get<ast::Insert>(having_with(insert(in))));
  if (in.accept("UPDATE")) return having_with(update(in));
  if (in.accept_clause("DELETE FROM")) return having_with(delete_rows(in));
  const TokenStream::Level level(in);
  std::shared_ptr<ast::Query> result = query_after(in, std::move(with), begin);
  if (!emit(in, *result)) return std::move(*result);
  ast::Subscribe subscription{std::move(result)};
  if (in.accept("LIMIT")) subscription.limit = whole_number(in, "a number of rows");
  return subscription;
}

// command := rows_command | pipe_query | subscribe | truncate | copy | create | alter | drop_index | drop |
// tidy | show
//          | describe | CHECK VIEW object_name | call | system | refresh | set | reset | CHECKPOINT
//          | transaction | optimize | print | control_query | grant | revoke | membership
Node command(TokenStream& in) {
  for (const std::string_view start : {"SELECT", "WITH", "VALUES", "(", "INSERT", "UPDATE", "DELETE"}) {
    if (in.at(start)) return rows_command(in);
  }
  if (in.at(TokenKind::kPipe)) return pipe_query(in, false);
  if (in.accept_clause("SUBSCRIBE TO")) return subscribe(in);
  if (in.accept("TRUNCATE")) return truncate(in);
  if (in.accept("COPY")) return copy(in);
  if (in.accept("CREATE")) return create(in);
  if (in.accept("ALTER")) return alter(in);
  if (in.accept_clause("RENAME TABLE")) return rename_table(in);
  if (in.accept("DROP INDEX")) return drop_index(in);
  if (in.accept("DROP")) return drop(in);
  if (in.accept("VACUUM") || in.accept("ANALYZE")) return tidy(in);
  if (in.accept_clause("OPTIMIZE TABLE")) return optimize(in);
  if (in.accept("SHOW") || in.accept("LIST")) return show(in);
  if (in.accept("PRINT")) return print_topic(in);
  if (in.accept("PAUSE")) return control_query(in, ast::ControlQuery::Action::kPause);
  if (in.accept("RESUME")) return control_query(in, ast::ControlQuery::Action::kResume);
  if (in.accept("TERMINATE")) return control_query(in, ast::ControlQuery::Action::kTerminate);
  if (in.accept("DESCRIBE") || in.accept("DESC")) return describe(in);
  if (in.accept_clause("CHECK VIEW")) return ast::CheckView{object_name(in, "a view name")};
  if (in.accept("SYSTEM")) return system_command(in);
  if (in.accept("CALL")) return call(in);
  if (in.accept_clause("REFRESH MATERIALIZED VIEW")) return refresh(in);
  if (auto transaction = accept_transaction(in)) return std::move(*transaction);
  if (in.accept("SET")) return set(in);
  if (in.accept("RESET")) return reset(in);
  if (auto access = accept_access_command(in)) return std::move(*access);
  if (!in.accept("CHECKPOINT")) in.expected("a statement");
  return ast::Checkpoint{};
}

ast::Statement located_command(TokenStream& in) {
  const uint32_t begin = in.position();
  ast::Statement result;
  if (!accept_hosted(in, result)) result.node = command(in);
  result.span = in.since(begin);
  return result;
}

void explain_option(TokenStream& in, ast::Option option, ast::Explain& out) {
  const ast::Expr& value = option.value;
  const bool is_word = value.kind == ast::ExprKind::kString;
  const bool is_off =
      is_word ? same_name(value.text, "off") || same_name(value.text, "false") : value.integer == 0;
  const std::string& word = option.name.text;
  if (word == "analyze" || word == "analyse") {
    out.analyze = !is_off;
  } else if (word == "format") {
    if (!is_word || !same_name(value.text, "text"))
      in.reject(value.span, "EXPLAIN has only the format TEXT", ErrorCode::kUnsupported);
  } else if (!is_off) {
    out.idle_options.push_back(std::move(option.name));
  }
}

// statement := [EXPLAIN (options | [ANALYZE] [VERBOSE])] command | EXPLAIN query_id
ast::Statement statement(TokenStream& in) {
  const uint32_t begin = in.position();
  if (!in.accept("EXPLAIN")) return located_command(in);
  if (const std::string id = upper_name(in.token().text);
      id.starts_with("CSAS_") || id.starts_with("CTAS_") || id.starts_with("INSERTQUERY_")) {
    ast::ControlQuery query = control_query(in, ast::ControlQuery::Action::kExplain);
    return {std::move(query), in.since(begin)};
  }
  ast::Explain result;
  if (in.at("(") && !at_query(in)) {
    for (ast::Option& option : options(in)) explain_option(in, std::move(option), result);
  } else {
    result.analyze = in.accept("ANALYZE");
    if (const Span span = in.span(); in.accept("VERBOSE")) result.idle_options.push_back({"verbose", span});
  }
  result.statement = std::make_shared<const ast::Statement>(located_command(in));
  return {std::move(result), in.since(begin)};
}

}  // namespace

// row_source := subscribe | query [emit [LIMIT integer]]
Node row_source(TokenStream& in) {
  if (in.accept_clause("SUBSCRIBE TO")) return subscribe(in);
  const Span span = in.span();
  Node node = rows_command(in);
  if (!std::holds_alternative<ast::Query>(node) && !std::holds_alternative<ast::Subscribe>(node))
    in.reject(span, "only a query or a subscription can stand here", ErrorCode::kUnsupported);
  return node;
}

}  // namespace grammar

namespace {

Error too_long() { return past_limit("a statement may have", kMostStatementBytes, "bytes"); }

}  // namespace

Result<ParsedStatement> parse_statement(std::string_view text) {
  if (text.size() > kMostStatementBytes) {
    const size_t length = statement_length(text);
    if (length == 0 || length > kMostStatementBytes) return too_long();
    text = text.substr(0, length);
  }
  TokenStream in(text);
  ParsedStatement parsed;
  if (!in.at(TokenKind::kEnd)) {
    parsed.statement = grammar::statement(in);
    parsed.statement->dialect = in.dialect();
    parsed.statement->notices = std::move(in.notices());
  }
  if (!in.at(TokenKind::kEnd)) in.expected("the end of the statement");
  if (auto& error = in.error()) return name_missing_syntax(text, std::move(*error));
  parsed.consumed = in.token().text.empty() ? text.size() : in.span().end;
  parsed.parameter_count = in.parameter_count();
  return parsed;
}

Result<ast::Expr> parse_expression(std::string_view text) {
  if (text.size() > kMostStatementBytes) return too_long();
  TokenStream in(text);
  ast::Expr result;
  grammar::expression(in, result);
  if (!in.token().text.empty()) in.expected("the end of the expression");
  if (auto& error = in.error()) return std::move(*error);
  return result;
}

Result<ast::TypeName> parse_type(std::string_view text) {
  if (text.size() > kMostStatementBytes) return too_long();
  TokenStream in(text);
  ast::TypeName result = grammar::type_name(in);
  if (!in.token().text.empty()) in.expected("the end of the type");
  if (auto& error = in.error()) return std::move(*error);
  return result;
}

Result<std::vector<ast::Option>> parse_options(std::string_view text) {
  if (text.size() > kMostStatementBytes) return too_long();
  TokenStream in(text);
  std::vector<ast::Option> result = grammar::option_list(in);
  if (!in.token().text.empty()) in.expected("the end of the options");
  if (auto& error = in.error()) return std::move(*error);
  return result;
}

size_t statement_length(std::string_view text) {
  Lexer lexer(text);
  Token token = lexer.next();
  while (token.kind != TokenKind::kEnd) token = lexer.next();
  return token.text.empty() ? 0 : static_cast<size_t>(token.text.data() - text.data()) + 1;
}

}  // namespace freshet
