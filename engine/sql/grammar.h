// The grammar rules that more than one file of the parser uses. Each rule is written above its definition:
// [x] is optional, {x} repeats, and "x, ..." is a list of one or more.
//
// Rules that take part in recursion fill large nodes in place, to keep their stack frames small.
#pragma once

#include <initializer_list>

#include "sql/ast.h"
#include "sql/token_stream.h"

namespace freshet::grammar {

// ---- parse_name.cpp ----

bool is_name(const Token& token);
// `what` describes the name in an error, as in "a column name".
ast::Name name(TokenStream& in, std::string_view what);
// Also a reserved word, for places where nothing but a name can stand.
ast::Name label(TokenStream& in, std::string_view what);
ast::Name name_or_string(TokenStream& in, std::string_view what);
ast::Name string(TokenStream& in, std::string_view what);
ast::QualifiedName object_name(TokenStream& in, std::string_view what);
std::vector<ast::Name> column_names(TokenStream& in);
std::optional<ast::Name> alias(TokenStream& in);
ast::TypeName type_name(TokenStream& in);

// ---- parse_literal.cpp ----

// The value of decimal digits, which underscores may separate.
std::optional<int64_t> whole_number(std::string_view digits);
int64_t whole_number(TokenStream& in, std::string_view what);
ast::Expr leaf(ast::ExprKind kind, Span span, int64_t integer = 0);
ast::Expr string_leaf(std::string text, Span span);
bool accept_literal(TokenStream& in, ast::Expr& out);
bool accept_typed_literal(TokenStream& in, ast::Expr& out);
std::optional<ast::TimeUnit> accept_unit(TokenStream& in);
// `units` are the suffixes allowed, and `what` describes them.
ast::Duration duration(TokenStream& in, std::initializer_list<std::string_view> units, std::string_view what);

// ---- parse_expression.cpp ----

// From the loosest to the tightest, as in PostgreSQL.
enum class Precedence : uint8_t {
  kAny,
  kOr,
  kAnd,
  kNot,
  kIs,
  kComparison,
  kMembership,  // BETWEEN, IN, LIKE
  kOther,       // || & | << >> ~
  kSum,
  kProduct,
  kPower,
  kTimeZone,
  kSign,
  kCast,
};

// Takes only operators that bind more tightly than `above`.
void expression(TokenStream& in, ast::Expr& out, Precedence above = Precedence::kAny);
// Each appends to `out`.
void expressions(TokenStream& in, std::vector<ast::Expr>& out);
void order_direction(TokenStream& in, ast::OrderItem& item);
void order_items(TokenStream& in, std::vector<ast::OrderItem>& out);
void expression_or_default(TokenStream& in, ast::Expr& out);
// Makes `node` the first argument of a new node, which takes its place.
void wrap(TokenStream& in, ast::Expr& node, ast::ExprKind kind, std::string_view text = {});

// ---- parse_nested.cpp ----

bool accept_nested_literal(TokenStream& in, ast::Expr& out);
// Each makes `node` an operand of what follows the '[' or the '.' that was just taken.
void subscript(TokenStream& in, ast::Expr& node);
void field_access(TokenStream& in, ast::Expr& node);
// Does the same after a comparison operator, if ANY or ALL of an array follows.
bool accept_array_comparison(TokenStream& in, ast::Expr& node, std::string_view symbol);

// ---- parse_call.cpp ----

void column_or_call(TokenStream& in, ast::Expr& out);
bool accept_star(TokenStream& in, ast::Expr& out);
void argument(TokenStream& in, ast::Expr& out);
// Whether an argument could also stand outside a call.
inline bool is_value(const ast::Expr& argument) {
  return argument.kind != ast::ExprKind::kStar && argument.kind != ast::ExprKind::kNamedArgument;
}

// ---- parse_window.cpp ----

void window_spec(TokenStream& in, ast::WindowSpec& out);

// ---- parse_grouping.cpp ----

void group_by(TokenStream& in, ast::Select& out);

// ---- parse_query_extras.cpp ----

// Whether the item of WITH that comes next is `expression AS name`.
bool at_common_value(TokenStream& in);
void common_value(TokenStream& in, ast::CommonTable& out);
void conditions(TokenStream& in, ast::Select& out);
// Takes the BY that may follow the query's LIMIT, which then belongs to it.
bool accept_limit_by(TokenStream& in, ast::Query& out);
bool at_query_settings(TokenStream& in);
void query_settings(TokenStream& in, ast::Query& out);
// After the two words.
void array_join(TokenStream& in, ast::TableRef& out);

// ---- parse_query.cpp and parse_from.cpp ----

inline constexpr std::string_view kWriteInWith = "a write inside WITH is not supported";

// Whether a query comes next, as opposed to an expression, a join or a list of names.
bool at_query(TokenStream& in);
std::shared_ptr<ast::Query> query(TokenStream& in);
// The rest of a query that starts at `begin`, once its WITH is parsed. The caller holds its Level.
std::shared_ptr<ast::Query> query_after(TokenStream& in, std::vector<ast::CommonTable> with, uint32_t begin);
std::vector<ast::CommonTable> with_clause(TokenStream& in);
ast::QueryPtr parenthesised_query(TokenStream& in);
void select_list(TokenStream& in, std::vector<ast::SelectItem>& out);
void values(TokenStream& in, ast::Values& out, bool allow_default);
// `SELECT * FROM source`
std::shared_ptr<ast::Query> select_all(ast::TableRef source);
void from_list(TokenStream& in, ast::TableRef& out);

// ---- Statements. Each starts after the keywords that name it. ----

// parser.cpp
// A query or a subscription, from its start.
ast::Statement::Node row_source(TokenStream& in);

// parse_session.cpp, where each starts at the first keyword
std::optional<ast::Transaction> accept_transaction(TokenStream& in);
bool accept_hosted(TokenStream& in, ast::Statement& out);

// parse_table.cpp
ast::CreateTable create_table(TokenStream& in);
// Takes any list of columns and then any ENGINE clause, and stops before EMPTY, POPULATE or AS.
void table_body(TokenStream& in, ast::CreateTable& table);
ast::Statement::Node alter_table(TokenStream& in);
ast::CreateIndex create_index(TokenStream& in, bool unique);
ast::AlterTable rename_table(TokenStream& in);
ast::Partitioning partition_unit(TokenStream& in);
ast::Duration ttl(TokenStream& in);

// parse_engine.cpp
std::optional<ast::Engine> accept_engine(TokenStream& in);
void row_ttl(TokenStream& in, ast::Expr& out);
void on_cluster(TokenStream& in);
bool accept_column_remark(TokenStream& in);
bool accept_skipping_index(TokenStream& in);
std::optional<ast::Expr> partition_value(TokenStream& in);
ast::Optimize optimize(TokenStream& in);

// parse_rows.cpp
std::optional<ast::Statement::Node> accept_mutation(TokenStream& in, const ast::QualifiedName& table);
ast::Insert insert(TokenStream& in);
ast::Update update(TokenStream& in);
ast::Delete delete_rows(TokenStream& in);
ast::Truncate truncate(TokenStream& in);
ast::Statement::Node copy(TokenStream& in);
// `SELECT columns FROM table`, or all if there are none.
ast::QueryPtr select_columns(ast::QualifiedName table, std::vector<ast::Name> columns);

// parse_view.cpp
ast::Query pipe_query(TokenStream& in, bool is_maintained);
ast::CreateLiveView create_live_view(TokenStream& in);
ast::Statement::Node create_view(TokenStream& in, bool or_replace, bool materialized);
ast::AlterView alter_view(TokenStream& in, ast::ObjectKind kind);

// parse_table_view.cpp
// After the name of a materialized view.
bool at_table_view(TokenStream& in);
ast::CreateTableView create_table_view(TokenStream& in, const ast::CreateView& start);
ast::ModifyView modify_view(TokenStream& in, ast::QualifiedName name);
ast::System system_command(TokenStream& in);

// parse_stream.cpp
// A length of time such as 5 SECONDS.
int64_t millis(TokenStream& in);
void stream_window(TokenStream& in, ast::Select& out);
void stream_partition(TokenStream& in, ast::Select& out);
void within(TokenStream& in, ast::Join& out);
// Says whether there was the clause.
bool emit(TokenStream& in, ast::Query& out);
// A query, with any EMIT.
ast::QueryPtr emitting_query(TokenStream& in);
// Each comes after what `start` has: OR REPLACE, SOURCE and the kind.
ast::CreateStream create_stream(TokenStream& in, ast::CreateStream start);
ast::Statement::Node create_any_table(TokenStream& in, ast::CreateStream start);
// With EMIT, an insert is a persistent query.
ast::Statement::Node any_insert(TokenStream& in, ast::Insert insert);
ast::ControlQuery control_query(TokenStream& in, ast::ControlQuery::Action action);
ast::PrintTopic print_topic(TokenStream& in);
ast::Produce produce(TokenStream& in);

// parse_access.cpp
// These take the keywords too: GRANT, REVOKE, ADD USER and REMOVE USER.
std::optional<ast::Statement::Node> accept_access_command(TokenStream& in);
// After CREATE or DROP, or with kSetPassword after ALTER.
std::optional<ast::ChangeAccount> accept_account(TokenStream& in, ast::ChangeAccount::Action action);
std::optional<ast::ShowAccess> accept_show_access(TokenStream& in);
void accept_owner(TokenStream& in, std::optional<ast::Name>& out);

// parse_setting.cpp
std::vector<ast::Option> options(TokenStream& in);
// The same without the parentheses.
std::vector<ast::Option> option_list(TokenStream& in);
// Only the switch `known` has an effect.
void clickhouse_settings(TokenStream& in, std::string_view known, bool& is_on);
ast::Set set(TokenStream& in);
ast::Set reset(TokenStream& in);
ast::ShowSetting show_setting(TokenStream& in);

}  // namespace freshet::grammar
