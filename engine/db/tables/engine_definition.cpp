#include "db/tables/engine_definition.h"

#include "db/continuous/hypertables.h"
#include "db/tables/row_ttl.h"
#include "plan/expressions/expression_binder.h"
#include "plan/expressions/type_binder.h"
#include "plan/queries/merged_rows.h"
#include "plan/terms.h"
#include "sql/parser.h"
#include "storage/key_index.h"

namespace freshet {
namespace {

using EngineKind = TableEngine::Kind;

struct EngineName {
  std::string_view name;
  EngineKind kind;
};

constexpr auto kEngineNames = std::to_array<EngineName>({
    {"MergeTree", EngineKind::kMergeTree},
    {"SummingMergeTree", EngineKind::kSumming},
    {"ReplacingMergeTree", EngineKind::kReplacing},
    {"AggregatingMergeTree", EngineKind::kAggregating},
    {"Memory", EngineKind::kPlain},
    {"Log", EngineKind::kPlain},
    {"TinyLog", EngineKind::kPlain},
    {"StripeLog", EngineKind::kPlain},
    {"Null", EngineKind::kNull},
});

Result<EngineName> engine_named(std::string_view name) {
  std::string names;
  for (const EngineName& known : kEngineNames) {
    if (same_name(known.name, name)) return known;
    names += concat(names.empty() ? "" : ", ", known.name);
  }
  return fail(ErrorCode::kUnsupported, "the engine ", excerpt(name), " is not supported")
      .with_hint(concat("the engines are ", names));
}

// ---- From a statement to SQL ----

// Takes off a prefix for replication, with the path and the replica's name that go with it.
Result<TableEngine::Clauses> name_and_arguments(BindContext& context, const ast::Engine& engine,
                                                std::string_view text) {
  std::string_view name = engine.name.text;
  std::span<const ast::Expr> arguments = engine.arguments;
  for (const std::string_view prefix : {"Replicated", "Shared"}) {
    if (!fold_name(name).starts_with(fold_name(prefix)) || !fold_name(name).ends_with("mergetree")) continue;
    name.remove_prefix(prefix.size());
    while (!arguments.empty() && arguments[0].kind == ast::ExprKind::kString)
      arguments = arguments.subspan(1);
    context.notices.insert(concat(prefix, " has no effect: the table has one copy, as a ", name));
  }
  TRY_ASSIGN(const EngineName known, located(engine_named(name), engine.name.span));
  TableEngine::Clauses clauses{std::string(known.name)};
  for (const ast::Expr& argument : arguments)
    clauses.arguments += concat(clauses.arguments.empty() ? "" : ", ", text_at(text, argument.span));
  return clauses;
}

Result<TableEngine::Clauses> clauses_of(BindContext& context, const ast::CreateTable& statement,
                                        std::string_view text) {
  const ast::Engine& engine = *statement.engine;
  TRY_ASSIGN(TableEngine::Clauses clauses, name_and_arguments(context, engine, text));
  const auto sql = [&](const std::optional<ast::Expr>& expr) {
    return !expr ? "" : tuple_parts(*expr).empty() ? "tuple()" : std::string(text_at(text, expr->span));
  };
  clauses.partition_by = sql(engine.partition_by);
  clauses.primary_key = sql(engine.primary_key);
  clauses.order_by = sql(engine.order_by);
  clauses.ttl = sql(engine.ttl);
  if (engine.comment) clauses.comment = engine.comment->text;
  // In ClickHouse, those on several columns make one key.
  std::string listed;
  for (const ast::KeyConstraint& key : statement.keys) {
    if (!key.primary || engine.primary_key)
      return fail(ErrorCode::kInvalid, "a table with an ENGINE cannot have ",
                  key.primary ? "two primary keys" : "a UNIQUE constraint")
          .at(key.span);
    for (const ast::Name& column : key.columns)
      listed += concat(listed.empty() ? "" : ", ", quote(column.text, '"'));
  }
  if (!listed.empty()) clauses.primary_key = concat('(', listed, ')');
  if (clauses.order_by.empty()) clauses.order_by = std::exchange(clauses.primary_key, "");
  return clauses;
}

// ---- From SQL to its meaning ----

template <class Visit>
void for_each_node(const ast::Expr& expr, const Visit& visit) {
  visit(expr);
  for (const ast::Expr& argument : expr.arguments) for_each_node(argument, visit);
}

Result<ast::Expr> parse_clause(std::string_view sql) {
  TRY_ASSIGN(ast::Expr expr, parse_expression(sql));
  bool has_parameter = false;
  for_each_node(expr,
                [&](const ast::Expr& node) { has_parameter |= node.kind == ast::ExprKind::kParameter; });
  if (has_parameter) return fail(ErrorCode::kInvalid, "a definition cannot have parameters");
  return expr;
}

// Spans in stored SQL mean nothing to the statement that is being run.
template <class T>
Result<T> in_clause(std::string_view clause, Result<T> result) {
  if (result) return result;
  const Error& error = result.error();
  return fail(error.code(), clause, ": ", error.message()).with_hint(error.hint());
}

Result<Expression> bind_over_columns(BindContext& context, const Relation& table, const ast::Expr& expr) {
  const Scope scope{.fields = table.fields};
  TRY_ASSIGN(Expression bound, ExpressionBinder(context, scope, {.name = "a table's definition"}).bind(expr));
  bound.move_to({});
  return bound;
}

Result<std::vector<Expression>> bind_engine_key(BindContext& context, const Relation& table,
                                                std::string_view sql) {
  std::vector<Expression> key;
  if (sql.empty()) return key;
  TRY_ASSIGN(const ast::Expr expr, parse_clause(sql));
  for (const ast::Expr& part : tuple_parts(expr)) {
    TRY_ASSIGN(Expression bound, bind_over_columns(context, table, part));
    if (bound.find(varies) != nullptr)
      return fail(ErrorCode::kInvalid, "a key cannot depend on the clock or on chance");
    if (bound.is_uniform()) return fail(ErrorCode::kInvalid, "a key cannot have a constant part");
    if (bound.type.is_state()) return fail(ErrorCode::kInvalid, "a key cannot hold an aggregate's state");
    key.push_back(std::move(bound));
  }
  return key;
}

Status bind_engine_keys(BindContext& context, Relation& table) {
  TableEngine& engine = *table.engine;
  const TableEngine::Clauses& clauses = engine.clauses;
  if (!engine.has_keys()) {
    if (clauses.order_by.empty() && clauses.partition_by.empty() && clauses.ttl.empty()) return {};
    return fail(ErrorCode::kInvalid, "the engine ", clauses.name,
                " takes no ORDER BY, PRIMARY KEY, PARTITION BY or TTL");
  }
  if (clauses.order_by.empty())
    return fail(ErrorCode::kInvalid, "the engine ", clauses.name, " needs ORDER BY or PRIMARY KEY")
        .with_hint("for a table without a key, write ORDER BY tuple()");
  TRY_ASSIGN(engine.order_key, in_clause("ORDER BY", bind_engine_key(context, table, clauses.order_by)));
  TRY_ASSIGN(engine.partition_key,
             in_clause("PARTITION BY", bind_engine_key(context, table, clauses.partition_by)));
  TRY_ASSIGN(const auto primary,
             in_clause("PRIMARY KEY", bind_engine_key(context, table, clauses.primary_key)));
  if (std::ranges::mismatch(primary, engine.order_key).in1 == primary.end()) return {};
  return fail(ErrorCode::kInvalid, "the PRIMARY KEY must be a prefix of ORDER BY");
}

Status check_engine_argument(const Relation& table, size_t place, size_t column) {
  const auto& [name, type] = table.fields[column];
  const bool is_whole = type.is_integer() || (type.is_decimal() && type.scale() == 0);
  std::string_view wanted;
  if (table.engine->kind == EngineKind::kSumming) {
    if (table.engine->is_keyed_by(column))
      return fail(ErrorCode::kInvalid, "column ", excerpt(name), " is in a key, and cannot be summed");
    if (!type.is_numeric() && !type.is_decimal() && !type.is_state() && table.rules[column].merged_by.empty())
      wanted = "a number";
  } else if (place == 0) {
    if (!is_whole && !TimeScale::can_count(type)) wanted = "an integer, a date or a time, to be the version";
  } else if (!type.is_integer() && type.id() != TypeId::kBoolean) {
    wanted = "an integer, to mark deleted rows";
  }
  if (wanted.empty()) return {};
  return fail(ErrorCode::kInvalid, "column ", excerpt(name), " is ", type.name(), ", and must be ", wanted);
}

Result<std::vector<size_t>> bind_engine_arguments(const Relation& table) {
  const TableEngine& engine = *table.engine;
  std::vector<size_t> columns;
  if (engine.clauses.arguments.empty()) return columns;
  TRY_ASSIGN(const ast::Expr expr, parse_clause(concat('(', engine.clauses.arguments, ')')));
  const size_t most = engine.kind == EngineKind::kSumming     ? SIZE_MAX
                      : engine.kind == EngineKind::kReplacing ? 2
                                                              : 0;
  if (tuple_parts(expr).size() > most) return fail(ErrorCode::kInvalid, "too many arguments");
  for (const ast::Expr& part : tuple_parts(expr)) {
    if (part.kind != ast::ExprKind::kColumn)
      return fail(ErrorCode::kInvalid, "its arguments must be columns");
    TRY_ASSIGN(const size_t column, table.column({part.text}));
    TRY(check_engine_argument(table, columns.size(), column));
    columns.push_back(column);
  }
  return columns;
}

// Which row would give such a column its value is an accident.
Status check_dimensions(const Relation& table) {
  for (size_t i = 0; table.engine->kind == EngineKind::kAggregating && i < table.fields.size(); ++i) {
    if (table.engine->is_keyed_by(i) || table.fields[i].type.is_state() || !table.rules[i].merged_by.empty())
      continue;
    return fail(ErrorCode::kInvalid, "column ", excerpt(table.fields[i].name),
                " of an AggregatingMergeTree is neither in a key nor an aggregate's state")
        .with_hint(
            "add it to ORDER BY, make it a SimpleAggregateFunction, or set "
            "allow_dimensions_outside_sorting_key = 1");
  }
  return {};
}

Status bind_fallback(BindContext& context, Relation& table, size_t column) {
  ColumnRules& rules = table.rules[column];
  const Type& type = table.fields[column].type;
  rules.default_value.reset();
  rules.fallback.reset();
  if (rules.default_sql.empty()) {
    // A state of no bytes is that of no rows.
    if (rules.not_null)
      rules.fallback = Expression::constant(type.is_state() ? Value::text("", type) : default_value_of(type));
    return {};
  }
  TRY_ASSIGN(const ast::Expr expr, parse_clause(rules.default_sql));
  TRY_ASSIGN(Expression value, bind_over_columns(context, table, expr));
  TRY_ASSIGN(value, convert(context, std::move(value), value_type(type), CastContext::kExplicit));
  if (value.is_uniform()) TRY(evaluate_once(context.runtime, value));
  if (!rules.materialized && value.find(Expression::Kind::kColumn) == nullptr) rules.default_value = value;
  if (rules.not_null || rules.materialized) rules.fallback = std::move(value);
  if (rules.fallback || rules.default_value) return {};
  return fail(ErrorCode::kUnsupported, "that of a Nullable column cannot read other columns");
}

// Those that read columns are computed in the order of their own.
Status bind_fallbacks(BindContext& context, Relation& table) {
  const auto place = [&](size_t column) {
    return concat("the ", table.rules[column].materialized ? "expression" : "DEFAULT", " of column ",
                  excerpt(table.fields[column].name));
  };
  for (size_t i = 0; i < table.fields.size(); ++i) TRY(in_clause(place(i), bind_fallback(context, table, i)));
  for (size_t i = 0; i < table.fields.size(); ++i) {
    const auto is_unready = [&](const Expression& node) {
      return node.is_column() && node.index >= i && table.rules[node.index].reads_columns();
    };
    if (const Expression* unready =
            table.rules[i].fallback ? table.rules[i].fallback->find(is_unready) : nullptr)
      return fail(ErrorCode::kInvalid, place(i), " reads ", excerpt(table.fields[unready->index].name),
                  ", which is computed from other columns and so must come before it");
  }
  return {};
}

// That of the TTL, or else the only time that the partition key reads.
std::optional<size_t> column_to_store_by(const Relation& table) {
  const TableEngine& engine = *table.engine;
  if (engine.ttl) return engine.ttl->column;
  std::vector<bool> read(table.fields.size());
  for (const Expression& part : engine.partition_key) part.mark_columns(read);
  std::vector<size_t> times;
  for (size_t i = 0; i < read.size(); ++i) {
    const TypeId type = table.fields[i].type.id();
    if (read[i] && (type == TypeId::kTimestamp || type == TypeId::kDate)) times.push_back(i);
  }
  return times.size() == 1 && table.rules[times[0]].not_null ? std::optional(times[0]) : std::nullopt;
}

// ---- Back to SQL ----

void rename_in_sql(std::string& sql, std::string_view from, std::string_view to) {
  const Result<ast::Expr> expr = parse_expression(concat("row(", sql, ')'));
  if (!expr) return;
  std::map<uint32_t, uint32_t, std::greater<>> ends;
  for_each_node(*expr, [&](const ast::Expr& node) {
    if (node.kind == ast::ExprKind::kColumn && same_name(node.text, from))
      ends[node.span.begin] = node.span.end;
  });
  for (const auto& [begin, end] : ends) sql.replace(begin - std::size("row"), end - begin, quote(to, '"'));
}

}  // namespace

std::span<const ast::Expr> tuple_parts(const ast::Expr& expr) {
  const bool is_tuple = expr.kind == ast::ExprKind::kCall && (expr.text == "row" || expr.text == "tuple");
  return is_tuple ? std::span(expr.arguments) : std::span(&expr, 1);
}

Result<ColumnRules> engine_column_rules(const ast::ColumnDefinition& column, std::string_view text) {
  const bool is_simple = column.type.name == "simpleaggregatefunction";
  const bool nullable = is_nullable(column.type);
  if (nullable && column.not_null)
    return fail(ErrorCode::kInvalid, "a Nullable column cannot be NOT NULL").at(column.span);
  ColumnRules rules{.not_null = !nullable && !column.says_null};
  if (column.default_value) rules.default_sql = text_at(text, column.default_value->span);
  rules.materialized = column.materialized;
  if (is_simple) rules.merged_by = text_at(text, column.type.children[0].span);
  return rules;
}

Status bind_engine(BindContext& context, Relation& table) {
  const DialectScope dialect(context, ast::Dialect::kClickHouse);
  TableEngine& engine = *table.engine;
  TRY_ASSIGN(const EngineName known, engine_named(engine.clauses.name));
  engine.kind = known.kind;
  TRY(bind_engine_keys(context, table));
  TRY_ASSIGN(engine.arguments, in_clause(known.name, bind_engine_arguments(table)));
  engine.ttl.reset();
  if (!engine.clauses.ttl.empty()) {
    TRY_ASSIGN(engine.ttl,
               in_clause("TTL", parse_clause(engine.clauses.ttl).and_then([&](const ast::Expr& expr) {
                 return bind_row_ttl(context, table, expr);
               })));
  }
  if (engine.merges() && !engine.index)
    engine.index = std::make_shared<KeyIndex>(table.rows.memory(), table.time_column.has_value());
  return bind_fallbacks(context, table);
}

Status store_by_time(Relation& table, size_t column) {
  if (!table.rules[column].not_null)
    return fail(ErrorCode::kInvalid, "TTL: column ", excerpt(table.fields[column].name),
                " cannot be Nullable");
  table.time_column = column;
  TRY_ASSIGN(table.rows, in_time_order(table, table.rows));
  table.renew_indexes();
  return {};
}

Status define_engine(BindContext& context, Relation& table, const ast::CreateTable& statement,
                     std::string_view text) {
  for (size_t i = 0; i < statement.columns.size(); ++i) {
    TRY_ASSIGN(table.rules[i], engine_column_rules(statement.columns[i], text));
  }
  TRY_ASSIGN(table.engine.emplace().clauses, clauses_of(context, statement, text));
  const Span span = statement.engine->span;
  TRY(located(bind_engine(context, table), span));
  if (!statement.engine->allows_dimensions) TRY(located(check_dimensions(table), span));
  const std::optional<size_t> time = column_to_store_by(table);
  if (!time) return {};
  // Unless it was declared Nullable, it cannot be.
  table.rules[*time].not_null |= statement.columns.empty();
  TRY(located(store_by_time(table, *time), span));
  return located(bind_engine(context, table), span);
}

void rename_in_engine(Relation& table, std::string_view from, std::string_view to) {
  TableEngine::Clauses& clauses = table.engine->clauses;
  for (std::string* sql :
       {&clauses.arguments, &clauses.partition_by, &clauses.primary_key, &clauses.order_by, &clauses.ttl})
    rename_in_sql(*sql, from, to);
  for (ColumnRules& rules : table.rules) rename_in_sql(rules.default_sql, from, to);
}

std::string engine_columns_sql(const Relation& relation) {
  std::string sql = "(";
  for (size_t i = 0; i < relation.fields.size(); ++i) {
    const ColumnRules rules = i < relation.rules.size() ? relation.rules[i] : ColumnRules();
    const Field& field = relation.fields[i];
    std::string type(field.type.name());
    if (!rules.not_null && !field.type.is_state()) type = concat("Nullable(", type, ')');
    if (!rules.merged_by.empty()) type = concat("SimpleAggregateFunction(", rules.merged_by, ", ", type, ')');
    sql += concat(i == 0 ? "\n  " : ",\n  ", quote(field.name, '"'), ' ', type);
    if (!rules.default_sql.empty())
      sql += concat(rules.materialized ? " MATERIALIZED " : " DEFAULT ", rules.default_sql);
  }
  return sql + "\n)";
}

std::string engine_sql(const TableEngine::Clauses& clauses) {
  const auto clause = [](std::string_view words, std::string_view sql) {
    return sql.empty() ? "" : concat(' ', words, ' ', sql);
  };
  return concat("ENGINE = ", clauses.name,
                clauses.arguments.empty() ? "" : concat('(', clauses.arguments, ')'),
                clause("PARTITION BY", clauses.partition_by), clause("PRIMARY KEY", clauses.primary_key),
                clause("ORDER BY", clauses.order_by), clause("TTL", clauses.ttl),
                clause("COMMENT", clauses.comment.empty() ? "" : quote(clauses.comment, '\'')));
}

}  // namespace freshet
