#include "db/tables/table_definition.h"

#include "column/dictionary.h"
#include "db/continuous/hypertables.h"
#include "db/tables/engine_definition.h"
#include "plan/expressions/expression_binder.h"
#include "plan/expressions/type_binder.h"
#include "storage/key_index.h"

namespace freshet {
namespace {

std::string column_list(const Relation& relation, std::span<const size_t> columns) {
  std::string list;
  for (const size_t column : columns)
    list += concat(list.empty() ? "" : ", ", quote(relation.fields[column].name, '"'));
  return list;
}

bool has_key_named(const Relation& table, std::string_view name) {
  return std::ranges::any_of(table.keys, [&](const UniqueKey& key) { return same_name(key.name, name); });
}

// A column that is not Nullable takes its type's default in place of NULL.
ColumnRules clickhouse_rules(const Type& type) {
  const Value value = default_value_of(type);
  if (value.is_null()) return {.not_null = true};
  std::string text;
  append_text(text, value.vector(), 0);
  return {true, Expression::constant(value),
          type.is_integer() || type.is_uint64() ? text : quote(text, '\'')};
}

}  // namespace

Type stored_type(Memory& memory, const Type& type) {
  if (type.id() == TypeId::kSymbol) return Type::symbol(std::make_shared<Dictionary>(memory));
  return type.id() == TypeId::kNull ? TypeId::kText : type;
}

std::shared_ptr<Relation> make_table(ColumnStore& store, std::string name, std::vector<Field> fields,
                                     std::optional<size_t> time_column, ast::PartitionUnit partition_by) {
  for (Field& field : fields) field.type = stored_type(store.memory(), field.type);
  auto table = std::make_shared<Relation>();
  table->name = std::move(name);
  table->rules.resize(fields.size());
  table->fields = std::move(fields);
  table->time_column = time_column;
  if (time_column) table->rules[*time_column].not_null = true;
  table->partition_by = partition_by;
  table->wal = partition_by != ast::PartitionUnit::kNone;
  table->rows = RowSet(store, table->shape());
  return table;
}

Result<Expression> bind_default(BindContext& context, const ast::Expr& expr, const Type& type) {
  TRY_ASSIGN(Expression value, bind_standalone(context, expr, "DEFAULT"));
  return convert(context, std::move(value), value_type(type), CastContext::kAssignment);
}

Result<ColumnRules> bind_rules(BindContext& context, const ast::ColumnDefinition& column, const Type& type,
                               std::string_view text) {
  if (column.materialized)
    return fail(ErrorCode::kUnsupported, "a MATERIALIZED column needs a table with an ENGINE")
        .at(column.span);
  if (column.symbol_options.known()) context.notices.emplace(kSymbolOptionsNotice);
  const bool refuses_null = is_clickhouse(context) && !column.says_null && !is_nullable(column.type);
  if (!column.default_value)
    return refuses_null ? clickhouse_rules(type) : ColumnRules{.not_null = column.not_null};
  TRY_ASSIGN(Expression value, bind_default(context, *column.default_value, type));
  if (value.is_uniform()) TRY(evaluate_once(context.runtime, value));
  value.move_to({});
  return ColumnRules{column.not_null || refuses_null, std::move(value),
                     std::string(text_at(text, column.default_value->span)), context.dialect};
}

std::string usual_name(const Relation& table, const UniqueKey& key) {
  std::string name = table.name;
  if (key.primary) return name + "_pkey";
  for (const size_t column : key.columns) name += concat('_', table.fields[column].name);
  return name + "_key";
}

Status bind_key(Relation& table, const ast::KeyConstraint& key, BindContext& context) {
  if (table.engine)
    return fail(ErrorCode::kInvalid, "a table with an ENGINE cannot have a unique key").at(key.span);
  UniqueKey bound{.primary = key.primary};
  TRY_ASSIGN(bound.columns, table.columns(key.columns));
  if (key.primary && std::ranges::any_of(table.keys, &UniqueKey::primary)) {
    return fail(ErrorCode::kInvalid, "multiple primary keys for table ", excerpt(table.name),
                " are not allowed")
        .at(key.span)
        .with_hint("a key of several columns is written PRIMARY KEY (a, b)");
  }
  if (key.name && has_key_named(table, key.name->text))
    return fail(ErrorCode::kExists, "constraint ", excerpt(key.name->text), " already exists")
        .at(key.name->span);
  bound.name = key.name ? key.name->text : usual_name(table, bound);
  for (int suffix = 1; has_key_named(table, bound.name); ++suffix)
    bound.name = concat(usual_name(table, bound), suffix);
  const auto same = std::ranges::find_if(table.keys, [&](const UniqueKey& other) {
    return std::ranges::is_permutation(other.columns, bound.columns);
  });
  if (same != table.keys.end()) {
    context.notices.insert(concat("the key ", excerpt(key.primary ? same->name : bound.name),
                                  " is left out, as another has the same columns"));
    if (!key.primary) return {};
    table.keys.erase(same);
  }
  add_key(table, std::move(bound));
  return {};
}

void add_key(Relation& table, UniqueKey key) {
  for (const size_t column : key.columns) table.rules[column].not_null |= key.primary;
  if (std::ranges::count(key.columns, table.time_column) == 0)
    key.index = std::make_shared<KeyIndex>(table.rows.memory(), table.time_column.has_value());
  table.keys.insert(key.primary ? table.keys.begin() : table.keys.end(), std::move(key));
}

Result<std::vector<size_t>> bind_dedup_keys(const Relation& table, std::span<const ast::Name> names) {
  std::vector<size_t> keys;
  if (names.empty()) return keys;
  if (!table.wal) {
    return fail(ErrorCode::kInvalid, "DEDUP needs a WAL table")
        .at(names[0].span)
        .with_hint("that is one made with TIMESTAMP(column) PARTITION BY DAY, or another unit");
  }
  for (const ast::Name& name : names) {
    TRY_ASSIGN(const size_t column, table.column(name));
    if (std::ranges::count(keys, column) == 0) keys.push_back(column);
  }
  if (std::ranges::count(keys, table.time_column) != 0) return keys;
  return fail(ErrorCode::kInvalid, "DEDUP UPSERT KEYS must include the designated timestamp")
      .at(names[0].span);
}

std::string table_sql(const Relation& table) {
  if (table.engine) {
    return concat("CREATE TABLE ", quote(table.name, '\''), ' ', engine_columns_sql(table), ' ',
                  engine_sql(table.engine->clauses), ';');
  }
  std::string sql = concat("CREATE TABLE ", quote(table.name, '\''), " (");
  for (size_t i = 0; i < table.fields.size(); ++i) {
    const ColumnRules& rules = table.rules[i];
    sql +=
        concat(i == 0 ? "\n  " : ",\n  ", quote(table.fields[i].name, '"'), ' ', table.fields[i].type.name());
    if (rules.default_value) sql += concat(" DEFAULT ", rules.default_sql);
    if (rules.not_null && i != table.time_column) sql += " NOT NULL";
  }
  for (const UniqueKey& key : table.keys) {
    sql += concat(",\n  ",
                  key.name == usual_name(table, key) ? "" : concat("CONSTRAINT ", quote(key.name, '"'), ' '),
                  key.primary ? "PRIMARY KEY (" : "UNIQUE (", column_list(table, key.columns), ")");
  }
  sql += "\n)";
  if (table.time_column && (!table.hypertable || table.partition_by != ast::PartitionUnit::kNone))
    sql += concat(" TIMESTAMP(", column_list(table, std::array{*table.time_column}), ")");
  if (table.partition_by != ast::PartitionUnit::kNone) {
    sql += concat(" PARTITION BY ", partition_name(table.partition_by));
    if (const TimeToLive& ttl = table.ttl; ttl.count != 0)
      sql += concat(" TTL ", ttl.count, ' ', partition_name(ttl.unit), ttl.count == 1 ? "" : "S");
    sql += table.wal ? " WAL" : " BYPASS WAL";
  }
  if (!table.dedup_keys.empty())
    sql += concat(" DEDUP UPSERT KEYS(", column_list(table, table.dedup_keys), ")");
  if (table.hypertable) sql += concat(" WITH ", hypertable_options(table));
  return sql + ";";
}

}  // namespace freshet
