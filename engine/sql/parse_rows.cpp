// INSERT, UPDATE, DELETE, TRUNCATE and COPY.
#include <algorithm>

#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

// where := [WHERE expression]
std::optional<ast::Expr> where(TokenStream& in) {
  std::optional<ast::Expr> condition;
  if (in.accept("WHERE")) expression(in, condition.emplace());
  return condition;
}

// returning := [RETURNING select_list]
std::vector<ast::SelectItem> returning(TokenStream& in) {
  std::vector<ast::SelectItem> items;
  if (in.accept("RETURNING")) select_list(in, items);
  return items;
}

// row_assignment := column_names '=' ([ROW] '(' expression_or_default, ... ')' | '(' query ')')
void row_assignment(TokenStream& in, std::vector<ast::Assignment>& out) {
  std::vector<ast::Name> columns = column_names(in);
  in.expect("=");
  const uint32_t begin = in.position();
  std::vector<ast::Expr> values;
  const bool is_row = in.accept("ROW");
  in.expect("(");
  const bool is_query = !is_row && at_query(in);
  if (is_query) {
    ast::Expr subquery{.kind = ast::ExprKind::kSubquery, .detail = ast::QueryPtr(query(in))};
    in.expect(")");
    subquery.span = in.since(begin);
    values.assign(columns.size(), subquery);
  } else {
    do {
      expression_or_default(in, values.emplace_back());
    } while (in.accept(","));
    in.expect(")");
  }
  if (values.size() != columns.size()) {
    in.reject(in.since(begin),
              concat("SET needs as many values as columns: ", columns.size(), ", not ", values.size()));
    return;
  }
  for (size_t i = 0; i < columns.size(); ++i)
    out.push_back({std::move(columns[i]), std::move(values[i]), i, is_query ? columns.size() : 0});
}

// assignments := (name '=' expression_or_default | row_assignment), ...
std::vector<ast::Assignment> assignments(TokenStream& in) {
  std::vector<ast::Assignment> result;
  do {
    if (in.at("(")) {
      row_assignment(in, result);
      continue;
    }
    ast::Assignment& assignment = result.emplace_back();
    assignment.column = name(in, "a column name");
    in.expect("=");
    expression_or_default(in, assignment.value);
  } while (in.accept(","));
  return result;
}

// on_conflict := ON CONFLICT [column_names | ON CONSTRAINT name] DO (NOTHING | UPDATE SET assignments where)
ast::OnConflict on_conflict(TokenStream& in, uint32_t begin) {
  ast::OnConflict result;
  if (in.at("(")) {
    result.columns = column_names(in);
  } else if (in.accept_clause("ON CONSTRAINT")) {
    result.constraint = name(in, "a constraint's name");
  }
  result.span = in.since(begin);
  in.expect("DO");
  if (in.accept("NOTHING")) return result;
  if (!in.accept("UPDATE")) in.expected("NOTHING or UPDATE");
  result.action = ast::OnConflict::Action::kUpdate;
  in.expect("SET");
  result.assignments = assignments(in);
  result.where = where(in);
  return result;
}

// or_conflict := [OR (REPLACE | IGNORE)]
std::optional<ast::OnConflict> or_conflict(TokenStream& in) {
  using Action = ast::OnConflict::Action;
  const uint32_t begin = in.position();
  if (!in.accept("OR")) return std::nullopt;
  const bool replaces = in.accept("REPLACE");
  if (!replaces && !in.accept("IGNORE")) in.expected("REPLACE or IGNORE");
  return ast::OnConflict{.action = replaces ? Action::kReplace : Action::kNothing, .span = in.since(begin)};
}

// PostgreSQL's older spelling.
// bare_option := CSV | HEADER | (DELIMITER | NULL) [AS] string
std::optional<ast::Option> bare_option(TokenStream& in) {
  const Span span = in.span();
  if (in.accept("CSV")) return ast::Option{{"format", span}, string_leaf("csv", span)};
  if (in.accept("HEADER")) return ast::Option{{"header", span}, leaf(ast::ExprKind::kBoolean, span, 1)};
  if (!in.at("DELIMITER") && !in.at("NULL")) return std::nullopt;
  std::string option = fold_name(in.take().text);
  in.accept("AS");
  ast::Name value = string(in, "a value");
  return ast::Option{{std::move(option), span}, string_leaf(std::move(value.text), value.span)};
}

// copy_options := [[WITH] (options | bare_option {bare_option})]
std::vector<ast::Option> copy_options(TokenStream& in) {
  const bool required = in.accept("WITH");
  if (in.at("(")) return options(in);
  std::vector<ast::Option> result;
  while (auto option = bare_option(in)) result.push_back(std::move(*option));
  if (required && result.empty()) in.expected("options");
  // This spelling cannot say HEADER false, except by leaving the word out.
  const auto is_header = [](const ast::Option& option) { return option.name.text == "header"; };
  if (!result.empty() && std::ranges::none_of(result, is_header)) {
    const Span span = result.front().name.span;
    result.push_back({{"header", span}, leaf(ast::ExprKind::kBoolean, span, 0)});
  }
  return result;
}

}  // namespace

ast::QueryPtr select_columns(ast::QualifiedName table, std::vector<ast::Name> columns) {
  const Span span = table.span;
  auto result = select_all({.name = std::move(table), .span = span});
  auto& items = std::get<ast::Select>(result->body).items;
  if (!columns.empty()) items.clear();
  for (ast::Name& column : columns) {
    items.push_back({{.kind = ast::ExprKind::kColumn,
                      .quoted = column.quoted,
                      .span = column.span,
                      .text = std::move(column.text)}});
  }
  return result;
}

// insert := INSERT or_conflict INTO [TABLE] object_name [AS name] (DEFAULT VALUES | [column_names] (values |
// query))
//           [on_conflict] returning
ast::Insert insert(TokenStream& in) {
  ast::Insert result;
  result.on_conflict = or_conflict(in);
  in.expect("INTO");
  if (is_name(in.peek()) && !starts_phrase(in.peek(), "VALUES")) in.accept("TABLE");
  result.table = object_name(in, "a table name");
  if (in.accept("AS")) result.alias = name(in, "an alias");
  if (!in.accept_clause("DEFAULT VALUES")) {
    const Token next = in.peek();
    if (in.at("(") && next.text != "(" && !starts_phrase(next, "SELECT") && !starts_phrase(next, "WITH") &&
        !in.at("( VALUES (")) {
      result.columns = column_names(in);
    }
    if (in.at("VALUES")) {
      const uint32_t begin = in.position();
      auto rows = std::make_shared<ast::Query>();
      values(in, rows->body.emplace<ast::Values>(), true);
      rows->span = in.since(begin);
      result.query = std::move(rows);
    } else if (in.at("SELECT") || in.at("WITH") || in.at("(")) {
      result.query = emitting_query(in);
    } else {
      in.expected("VALUES or a query");
    }
  }
  if (const uint32_t begin = in.position(); in.accept_clause("ON CONFLICT")) {
    if (result.on_conflict) in.reject(in.since(begin), "ON CONFLICT cannot go with OR REPLACE or OR IGNORE");
    result.on_conflict = on_conflict(in, begin);
  }
  result.returning = returning(in);
  return result;
}

// update := UPDATE object_name alias SET assignments [FROM from_list] where returning
ast::Update update(TokenStream& in) {
  ast::Update result;
  result.table = object_name(in, "a table name");
  result.alias = alias(in);
  in.expect("SET");
  result.assignments = assignments(in);
  if (in.accept("FROM")) from_list(in, result.from.emplace());
  result.where = where(in);
  result.returning = returning(in);
  return result;
}

// delete := DELETE FROM object_name alias [USING from_list] where returning
ast::Delete delete_rows(TokenStream& in) {
  ast::Delete result;
  result.table = object_name(in, "a table name");
  result.alias = alias(in);
  if (in.accept("USING")) from_list(in, result.from.emplace());
  result.where = where(in);
  result.returning = returning(in);
  return result;
}

// What ALTER TABLE has for those two.
// mutation := (DELETE | UPDATE assignments) WHERE expression
std::optional<ast::Statement::Node> accept_mutation(TokenStream& in, const ast::QualifiedName& table) {
  const auto with_condition = [&](auto write) -> ast::Statement::Node {
    in.select_dialect(ast::Dialect::kClickHouse);
    in.expect("WHERE");
    expression(in, write.where.emplace());
    return write;
  };
  if (in.accept("DELETE")) return with_condition(ast::Delete{.table = table});
  if (!in.accept("UPDATE")) return std::nullopt;
  return with_condition(ast::Update{.table = table, .assignments = assignments(in)});
}

// truncate := TRUNCATE [TABLE] [IF EXISTS] object_name on_cluster
ast::Truncate truncate(TokenStream& in) {
  ast::Truncate result;
  in.accept("TABLE");
  result.if_exists = in.accept_clause("IF EXISTS");
  result.table = object_name(in, "a table name");
  on_cluster(in);
  return result;
}

// copy := COPY (object_name [column_names] (FROM | TO) | '(' query ')' TO) string copy_options
ast::Statement::Node copy(TokenStream& in) {
  ast::QueryPtr source;
  if (in.at("(")) {
    source = parenthesised_query(in);
    in.expect("TO");
  } else {
    ast::QualifiedName table = object_name(in, "a table name");
    std::vector<ast::Name> columns;
    if (in.at("(")) columns = column_names(in);
    if (in.accept("FROM")) {
      return ast::CopyFrom{std::move(table), std::move(columns), string(in, "a file name"), copy_options(in)};
    }
    if (!in.accept("TO")) in.expected("FROM or TO");
    source = select_columns(std::move(table), std::move(columns));
  }
  return ast::CopyTo{std::move(source), string(in, "a file name"), copy_options(in)};
}

}  // namespace freshet::grammar
