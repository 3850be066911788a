// CREATE TABLE and ALTER TABLE.
#include <array>
#include <utility>

#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

constexpr std::string_view kReplaceColumn = "add a new column, fill it with UPDATE, and drop the old one";

using TableAction = ast::AlterTable::Action;

// symbol_options := [CAPACITY integer] [CACHE | NOCACHE] [INDEX [CAPACITY integer]]
Span symbol_options(TokenStream& in) {
  const uint32_t begin = in.position();
  if (in.accept("CAPACITY")) whole_number(in, "a capacity");
  if (!in.accept("CACHE")) in.accept("NOCACHE");
  if (in.accept("INDEX") && in.accept("CAPACITY")) whole_number(in, "a capacity");
  return in.position() == begin ? Span() : in.since(begin);
}

// key_kind := [CONSTRAINT name] (PRIMARY KEY | UNIQUE)
std::optional<ast::KeyConstraint> accept_key_kind(TokenStream& in) {
  const uint32_t begin = in.position();
  ast::KeyConstraint key;
  if (in.accept("CONSTRAINT")) {
    key.name = name(in, "a constraint's name");
    for (const std::string_view phrase : {"CHECK", "REFERENCES", "FOREIGN KEY"}) in.refuse(phrase);
  }
  key.primary = in.accept_clause("PRIMARY KEY");
  if (!key.primary && !in.accept("UNIQUE")) {
    if (key.name) in.expected("PRIMARY KEY or UNIQUE");
    return std::nullopt;
  }
  in.refuse("NULLS NOT DISTINCT");
  key.span = in.since(begin);
  return key;
}

// column := name type symbol_options {(DEFAULT | MATERIALIZED) expression | [NOT] NULL | key_kind
//           | KEY | column_remark}
ast::ColumnDefinition column(TokenStream& in, std::vector<ast::KeyConstraint>& keys) {
  ast::ColumnDefinition result;
  result.name = name(in, "a column name");
  result.type = type_name(in);
  if (result.type.name == "symbol") result.symbol_options = symbol_options(in);
  for (bool nulls_stated = false;;) {
    const uint32_t begin = in.position();
    if (const bool materialized = in.accept("MATERIALIZED"); materialized || in.accept("DEFAULT")) {
      in.reject_repeat(result.default_value.has_value(), begin);
      result.materialized = materialized;
      expression(in, result.default_value.emplace());
    } else if (const bool not_null = in.accept_clause("NOT NULL"); not_null || in.accept("NULL")) {
      in.reject_repeat(std::exchange(nulls_stated, true), begin);
      result.not_null = not_null;
      result.says_null = !not_null;
    } else if (auto key = accept_key_kind(in)) {
      key->columns.push_back(result.name);
      keys.push_back(std::move(*key));
    } else if (in.accept("KEY")) {
      result.is_key = true;
    } else if (!accept_column_remark(in)) {
      break;
    }
  }
  for (const std::string_view phrase :
       {"CHECK", "REFERENCES", "COLLATE", "GENERATED", "EPHEMERAL", "HEADERS", "HEADER"})
    in.refuse(phrase);
  in.refuse("ALIAS", "use MATERIALIZED, or a view");
  if (in.at("TTL")) in.reject(in.span(), "a column's TTL is not supported", ErrorCode::kUnsupported);
  result.span = in.since(result.name.span.begin);
  return result;
}

bool at_table_key(TokenStream& in) {
  return in.at("PRIMARY KEY") || in.at("UNIQUE (") || in.at("UNIQUE NULLS") || in.at("CONSTRAINT");
}

// Whether names without types come next, in parentheses, and then AS or WITH.
bool at_names_for_query(TokenStream& in) {
  if (!in.at("(")) return false;
  Lexer ahead = in.lookahead();
  std::string_view mark = ",";
  while (mark == "," && is_name(ahead.next())) mark = ahead.next().text;
  const Token next = ahead.next();
  return mark == ")" && (starts_phrase(next, "AS") || starts_phrase(next, "WITH"));
}

// table_element := key_kind (column_names | name) | skipping_index | column
void table_element(TokenStream& in, ast::CreateTable& table) {
  in.refuse("FOREIGN KEY");
  if (in.peek().text == "(") in.refuse("CHECK");
  if (accept_skipping_index(in)) return;
  if (!at_table_key(in)) {
    table.columns.push_back(column(in, table.keys));
  } else if (auto key = accept_key_kind(in)) {
    key->columns = is_name(in.token()) ? std::vector{name(in, "a column name")} : column_names(in);
    key->span = in.since(key->span.begin);
    table.keys.push_back(std::move(*key));
  }
}

// columns := '(' table_element, ... [','] ')'
void table_columns(TokenStream& in, ast::CreateTable& table) {
  const uint32_t begin = in.position();
  in.expect("(");
  do {
    table_element(in, table);
  } while (in.accept(",") && !in.at(")"));
  if (!in.accept(")")) in.expected("',' or ')'");
  if (table.columns.empty())
    in.reject(table.name.span.known() ? table.name.span : in.since(begin),
              "a table needs at least one column");
}

// table_source := [EMPTY] AS query | AS object_name [engine]
void table_source(TokenStream& in, ast::CreateTable& table) {
  table.empty = in.accept("EMPTY");
  in.expect("AS");
  if (table.empty || !is_name(in.token()) || at_query(in) || !table.query_columns.empty() ||
      !table.columns.empty()) {
    table.query = emitting_query(in);
    return;
  }
  table.like = object_name(in, "a table name");
  if (!table.engine) table.engine = accept_engine(in);
}

// table_option := TIMESTAMP '(' name ')' | PARTITION BY partition_unit | TTL ttl | [BYPASS] WAL
//               | DEDUP UPSERT KEYS column_names | OWNED BY (name | string) | WITH options
bool accept_table_option(TokenStream& in, ast::CreateTable& table) {
  const uint32_t begin = in.position();
  if (in.accept("TIMESTAMP")) {
    in.reject_repeat(table.timestamp.has_value(), begin);
    in.expect("(");
    table.timestamp = name(in, "a column name");
    in.expect(")");
  } else if (in.accept_clause("PARTITION BY")) {
    in.reject_repeat(table.partition_by.has_value(), begin);
    table.partition_by = partition_unit(in);
  } else if (in.accept("TTL")) {
    in.reject_repeat(table.ttl.has_value(), begin);
    table.ttl = ttl(in);
  } else if (const bool wal = in.accept("WAL"); wal || in.accept_clause("BYPASS WAL")) {
    in.reject_repeat(table.wal.has_value(), begin);
    table.wal = wal;
    table.wal_span = in.since(begin);
  } else if (in.accept_clause("DEDUP UPSERT KEYS") || in.accept_clause("DEDUPLICATE UPSERT KEYS")) {
    in.reject_repeat(!table.dedup_keys.empty(), begin);
    table.dedup_keys = column_names(in);
  } else if (in.accept("WITH")) {
    in.reject_repeat(!table.options.empty(), begin);
    table.options = options(in);
  } else if (in.accept_clause("OWNED BY")) {
    in.reject_repeat(table.owner.has_value(), begin);
    table.owner = name_or_string(in, "an owner's name");
  } else {
    return false;
  }
  return true;
}

// add_column := ADD [COLUMN] [IF NOT EXISTS] column
void add_column(TokenStream& in, ast::AlterTable& out) {
  out.action = TableAction::kAddColumn;
  in.accept("COLUMN");
  out.if_not_exists = in.accept("IF NOT EXISTS");
  std::vector<ast::KeyConstraint> keys;
  out.column = column(in, keys);
  if (!keys.empty())
    in.reject(keys.front().span, "a key on an added column is not supported", ErrorCode::kUnsupported);
}

// add_key := ADD key_kind column_names
void add_key(TokenStream& in, ast::AlterTable& out) {
  out.action = TableAction::kAddKey;
  out.key = accept_key_kind(in).value_or(ast::KeyConstraint());
  out.key.columns = column_names(in);
}

// drop_key := DROP CONSTRAINT [IF EXISTS] name
void drop_key(TokenStream& in, ast::AlterTable& out) {
  out.action = TableAction::kDropKey;
  out.if_exists = in.accept("IF EXISTS");
  out.names.push_back(name(in, "a constraint's name"));
}

// drop_column := DROP [COLUMN] [IF EXISTS] name, ...
void drop_column(TokenStream& in, ast::AlterTable& out) {
  out.action = TableAction::kDropColumn;
  in.accept("COLUMN");
  out.if_exists = in.accept("IF EXISTS");
  do {
    out.names.push_back(name(in, "a column name"));
  } while (in.accept(","));
}

// drop_partition := DROP PARTITION (LIST string, ... | WHERE expression | partition)
void drop_partition(TokenStream& in, ast::AlterTable& out) {
  if (in.accept("WHERE")) {
    out.action = TableAction::kDropPartitionWhere;
    expression(in, out.expressions.emplace_back());
    return;
  }
  if (!in.accept("LIST")) {
    out.action = TableAction::kDropPartition;
    if (auto value = partition_value(in)) out.expressions.push_back(std::move(*value));
    return;
  }
  out.action = TableAction::kDropPartitionList;
  do {
    ast::Name partition = string(in, "a partition name");
    out.expressions.push_back(string_leaf(std::move(partition.text), partition.span));
  } while (in.accept(","));
}

// rename := RENAME (TO (name | string) | [COLUMN] name TO name)
void rename(TokenStream& in, ast::AlterTable& out) {
  if (in.accept("TO")) {
    out.action = TableAction::kRename;
    out.names.push_back(name_or_string(in, "a table name"));
    return;
  }
  out.action = TableAction::kRenameColumn;
  in.accept("COLUMN");
  out.names.push_back(name(in, "a column name"));
  in.expect("TO");
  out.names.push_back(name(in, "a column name"));
}

// alter_column := ALTER [COLUMN] name (ADD INDEX [CAPACITY integer] | DROP INDEX | CACHE | NOCACHE
//                 | SYMBOL CAPACITY integer)
void alter_column(TokenStream& in, ast::AlterTable& out) {
  out.action = TableAction::kTuneColumn;
  in.accept("COLUMN");
  out.names.push_back(name(in, "a column name"));
  for (const std::string_view phrase :
       {"TYPE", "SET DATA TYPE", "SET DEFAULT", "SET NOT NULL", "DROP DEFAULT", "DROP NOT NULL"})
    in.refuse(phrase, kReplaceColumn);
  if (in.accept_clause("ADD INDEX")) {
    if (in.accept("CAPACITY")) whole_number(in, "a capacity");
  } else if (in.accept_clause("SYMBOL CAPACITY")) {
    whole_number(in, "a capacity");
  } else if (!in.accept_clause("DROP INDEX") && !in.accept("CACHE") && !in.accept("NOCACHE")) {
    in.expected("ADD INDEX, DROP INDEX, CACHE, NOCACHE or SYMBOL CAPACITY");
  }
}

// dedup := DEDUP (DISABLE | ENABLE UPSERT KEYS column_names)
void dedup(TokenStream& in, ast::AlterTable& out) {
  if (in.accept("DISABLE")) {
    out.action = TableAction::kDisableDedup;
  } else if (in.accept_clause("ENABLE UPSERT KEYS")) {
    out.action = TableAction::kEnableDedup;
    out.names = column_names(in);
  } else {
    in.expected("ENABLE or DISABLE");
  }
}

}  // namespace

// ttl := duration | integer (HOUR[S] | DAY[S] | WEEK[S] | MONTH[S] | YEAR[S])
ast::Duration ttl(TokenStream& in) {
  constexpr std::string_view kWhat = "a time to live such as 12 HOURS or 30d";
  if (!whole_number(in.token().text)) return duration(in, {"h", "d", "w", "M", "y"}, kWhat);
  const uint32_t begin = in.position();
  const int64_t count = whole_number(in, kWhat);
  const auto unit = accept_unit(in);
  if (!unit) in.expected("HOURS, DAYS, WEEKS, MONTHS or YEARS");
  if (unit < ast::TimeUnit::kHour) in.reject(in.since(begin), "a TTL must be in hours or a longer unit");
  return {count, unit.value_or(ast::TimeUnit::kHour), in.since(begin)};
}

// partition_unit := NONE | HOUR | DAY | WEEK | MONTH | YEAR
ast::Partitioning partition_unit(TokenStream& in) {
  // In the order of PartitionUnit.
  static constexpr auto kWords =
      std::to_array<std::string_view>({"NONE", "HOUR", "DAY", "WEEK", "MONTH", "YEAR"});
  const Span span = in.span();
  for (size_t i = 0; i < kWords.size(); ++i) {
    if (in.accept(kWords[i])) return {static_cast<ast::PartitionUnit>(i), span};
  }
  in.expected("HOUR, DAY, WEEK, MONTH or YEAR");
  return {};
}

// table_body := [columns] [engine]
void table_body(TokenStream& in, ast::CreateTable& table) {
  if (in.at("(")) table_columns(in, table);
  table.engine = accept_engine(in);
}

// create_table := CREATE TABLE [IF NOT EXISTS] object_name on_cluster
//                 ((columns | [column_names] [WITH options] table_source) {table_option}
//                 | [columns] engine [table_source])
ast::CreateTable create_table(TokenStream& in) {
  ast::CreateTable table;
  table.if_not_exists = in.accept_clause("IF NOT EXISTS");
  table.name = object_name(in, "a table name");
  on_cluster(in);
  if (at_names_for_query(in)) table.query_columns = column_names(in);
  if (in.accept("WITH")) table.options = options(in);
  if (table.query_columns.empty() && table.options.empty()) {
    table_body(in, table);
    if (table.columns.empty() && !in.at("AS") && !in.at("EMPTY"))
      in.expected(table.engine ? "AS" : "'(' or AS");
  }
  if (table.columns.empty() || (table.engine && (in.at("AS") || in.at("EMPTY")))) table_source(in, table);
  while (!table.engine && !table.like && accept_table_option(in, table)) {
  }
  return table;
}

// alter_table := ALTER TABLE object_name on_cluster
//                (add_column | add_key | drop_partition | drop_key | drop_column | rename | alter_column
//                | SET TTL ttl | dedup | SET options | MODIFY TTL row_ttl | REMOVE TTL | mutation)
ast::Statement::Node alter_table(TokenStream& in) {
  ast::AlterTable result;
  result.table = object_name(in, "a table name");
  on_cluster(in);
  if (in.at("MODIFY REFRESH") || in.at("MODIFY QUERY")) return modify_view(in, std::move(result.table));
  if (auto mutation = accept_mutation(in, result.table)) return std::move(*mutation);
  in.refuse("MODIFY COLUMN", kReplaceColumn);
  for (const std::string_view phrase : {"MODIFY ORDER BY", "REPLACE PARTITION", "DETACH PARTITION",
                                        "ATTACH PARTITION", "SET TYPE", "SET PARAM"})
    in.refuse(phrase);
  if (in.accept("ADD")) {
    at_table_key(in) ? add_key(in, result) : add_column(in, result);
  } else if (in.accept("DROP PARTITION")) {
    drop_partition(in, result);
  } else if (in.accept("DROP CONSTRAINT")) {
    drop_key(in, result);
  } else if (in.accept("DROP")) {
    drop_column(in, result);
  } else if (in.accept("RENAME")) {
    rename(in, result);
  } else if (in.at("SET (")) {
    in.take();
    result.action = TableAction::kSetOptions;
    result.options = options(in);
  } else if (in.accept_clause("SET TTL")) {
    result.action = TableAction::kSetTtl;
    result.ttl = ttl(in);
  } else if (const bool removes = in.accept_clause("REMOVE TTL"); removes || in.accept("MODIFY TTL")) {
    result.action = TableAction::kModifyTtl;
    if (!removes) row_ttl(in, result.expressions.emplace_back());
  } else if (in.accept("DEDUP")) {
    dedup(in, result);
  } else if (in.accept("ALTER")) {
    alter_column(in, result);
  } else {
    in.expected("ADD, DROP, RENAME, SET TTL, MODIFY TTL, DEDUP, UPDATE or DELETE");
  }
  return result;
}

// create_index := CREATE [UNIQUE] INDEX [CONCURRENTLY] [[IF NOT EXISTS] name] ON object_name [USING name]
//                 '(' order_item, ... ')' [INCLUDE column_names] [WITH options] [WHERE expression]
ast::CreateIndex create_index(TokenStream& in, bool unique) {
  ast::CreateIndex index{.unique = unique};
  in.accept("CONCURRENTLY");
  index.if_not_exists = in.accept_clause("IF NOT EXISTS");
  if (!in.at("ON")) index.name = name(in, "an index's name");
  in.expect("ON");
  index.table = object_name(in, "a table name");
  if (in.accept("USING")) name(in, "a kind of index");
  in.expect("(");
  order_items(in, index.items);
  in.expect(")");
  if (in.accept("INCLUDE")) column_names(in);
  const std::optional<ast::Dialect> dialect = in.dialect();
  if (in.accept("WITH")) options(in);
  if (unique) in.refuse("WHERE");
  if (ast::Expr condition; in.accept("WHERE")) expression(in, condition);
  in.restore_dialect(dialect);
  for (const ast::OrderItem& item : index.items) {
    if (unique && item.expression.kind != ast::ExprKind::kColumn)
      in.reject(item.span, "a unique index on an expression is not supported", ErrorCode::kUnsupported);
  }
  return index;
}

// rename_table := RENAME TABLE object_name TO name
ast::AlterTable rename_table(TokenStream& in) {
  ast::AlterTable result{.table = object_name(in, "a table name"), .action = TableAction::kRename};
  in.expect("TO");
  result.names.push_back(name_or_string(in, "a table name"));
  return result;
}

}  // namespace freshet::grammar
