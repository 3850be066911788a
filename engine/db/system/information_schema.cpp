#include "db/system/information_schema.h"

namespace freshet {
namespace {

using Row = std::vector<Value>;

constexpr std::string_view kCatalogName = "freshet";
constexpr std::string_view kSchemaName = "public";

// What PostgreSQL says of the nearest type that it has.
struct StandardType {
  std::string_view data_type;
  std::string_view udt_name;
  std::optional<int> precision;
  std::optional<int> radix;
  std::optional<int> scale;
  std::optional<int> datetime_precision;
};

// The type that PostgreSQL's protocol sends it as, and that pg_attribute shows.
StandardType standard_type(const Type& type) {
  switch (type.id()) {
    case TypeId::kBoolean: return {"boolean", "bool"};
    case TypeId::kInt8: return {"smallint", "int2", 8, 2, 0};
    case TypeId::kInt16: return {"smallint", "int2", 16, 2, 0};
    case TypeId::kInt32: return {"integer", "int4", 32, 2, 0};
    case TypeId::kInt64: return {"bigint", "int8", 64, 2, 0};
    case TypeId::kFloat32: return {"real", "float4", 24, 2};
    case TypeId::kFloat64: return {"double precision", "float8", 53, 2};
    case TypeId::kDecimal: return {"numeric", "numeric", type.precision(), 10, type.scale()};
    case TypeId::kDate: return {"date", "date", {}, {}, {}, 0};
    case TypeId::kTimestamp: return {"timestamp with time zone", "timestamptz", {}, {}, {}, 6};
    case TypeId::kTimestampNs: return {"timestamp with time zone", "timestamptz", {}, {}, {}, 9};
    case TypeId::kInterval: return {"interval", "interval", {}, {}, {}, 6};
    case TypeId::kUuid: return {"uuid", "uuid"};
    case TypeId::kBlob: return {"bytea", "bytea"};
    case TypeId::kJson:
    case TypeId::kStruct:
    case TypeId::kState: return {"json", "json"};
    case TypeId::kList: {
      const StandardType element = standard_type(type.element().is_list() ? TypeId::kJson : type.element());
      return element.udt_name == "json" ? element : StandardType{"ARRAY", element.udt_name};
    }
    case TypeId::kDynamic:
    case TypeId::kNull:
    case TypeId::kText:
    case TypeId::kSymbol: break;
  }
  return {"text", "text"};
}

Value yes_or_no(bool answer) { return Value::text(answer ? "YES" : "NO"); }
Value ordinal(size_t index) { return Value::integer(static_cast<int64_t>(index) + 1, TypeId::kInt32); }
Value cardinal(std::optional<int> number) {
  return number ? Value::integer(*number, TypeId::kInt32) : Value(TypeId::kInt32);
}

// The three columns that name something, and then the rest.
Row named(std::string_view name, Row rest) {
  rest.insert(rest.begin(), {Value::text(kCatalogName), Value::text(kSchemaName), Value::text(name)});
  return rest;
}

std::vector<Field> naming(std::string_view what, std::vector<Field> rest) {
  rest.insert(rest.begin(), {{concat(what, "_catalog"), TypeId::kText},
                             {concat(what, "_schema"), TypeId::kText},
                             {concat(what, "_name"), TypeId::kText}});
  return rest;
}

bool is_table(const Relation& relation) { return relation.kind == ast::ObjectKind::kTable; }

// A maintained view's keys are what its query happens to give, and no constraints.
std::span<const UniqueKey> constraints_of(const Relation& relation) {
  return is_table(relation) ? relation.keys : std::span<const UniqueKey>();
}

void list_table(const Relation& relation, ValueRows& rows) {
  rows.push_back(named(relation.name, {Value::text(is_table(relation) ? "BASE TABLE" : "VIEW"),
                                       yes_or_no(is_table(relation))}));
}

void list_columns(const Relation& relation, ValueRows& rows) {
  for (size_t i = 0; i < relation.shown_fields().size(); ++i) {
    const Field& field = relation.fields[i];
    const ColumnRules* rules = i < relation.rules.size() ? &relation.rules[i] : nullptr;
    const StandardType type = standard_type(field.type);
    rows.push_back(named(relation.name,
                         {Value::text(field.name), ordinal(i),
                          rules != nullptr && !rules->default_sql.empty() ? Value::text(rules->default_sql)
                                                                          : Value(TypeId::kText),
                          yes_or_no(rules == nullptr || !rules->not_null), Value::text(type.data_type),
                          cardinal({}), cardinal(type.precision), cardinal(type.radix), cardinal(type.scale),
                          cardinal(type.datetime_precision),
                          Value::text(concat(type.data_type == "ARRAY" ? "_" : "", type.udt_name)),
                          yes_or_no(is_table(relation))}));
  }
}

void list_view(const Relation& relation, ValueRows& rows) {
  if (is_table(relation)) return;
  rows.push_back(named(relation.name, {Value::text(relation.query_sql), Value::text("NONE"), yes_or_no(false),
                                       yes_or_no(false)}));
}

void list_constraints(const Relation& relation, ValueRows& rows) {
  for (const UniqueKey& key : constraints_of(relation)) {
    rows.push_back(
        named(key.name, named(relation.name, {Value::text(key.primary ? "PRIMARY KEY" : "UNIQUE"),
                                              yes_or_no(false), yes_or_no(false), yes_or_no(true)})));
  }
}

void list_key_columns(const Relation& relation, ValueRows& rows) {
  for (const UniqueKey& key : constraints_of(relation)) {
    for (size_t i = 0; i < key.columns.size(); ++i) {
      const Value column = Value::text(relation.fields[key.columns[i]].name);
      rows.push_back(named(key.name, named(relation.name, {column, ordinal(i), cardinal({})})));
    }
  }
}

}  // namespace

std::vector<SystemTable> information_schema(const Catalog& catalog) {
  constexpr TypeId kWords = TypeId::kText;
  constexpr TypeId kNumber = TypeId::kInt32;
  const auto table = [&](std::string_view name, std::vector<Field> fields,
                         void (*list)(const Relation&, ValueRows&)) -> SystemTable {
    return SystemTable{concat("information_schema.", name), std::move(fields),
                       [&catalog, list] {
                         ValueRows rows;
                         for (const auto& [folded, relation] : catalog.relations())
                           if (!is_inner_table(*relation)) list(*relation, rows);
                         return rows;
                       }}
        .shown_with("table_name", "column_name");
  };
  return {
      table("tables", naming("table", {{"table_type", kWords}, {"is_insertable_into", kWords}}), list_table),
      table("columns",
            naming("table", {{"column_name", kWords},
                             {"ordinal_position", kNumber},
                             {"column_default", kWords},
                             {"is_nullable", kWords},
                             {"data_type", kWords},
                             {"character_maximum_length", kNumber},
                             {"numeric_precision", kNumber},
                             {"numeric_precision_radix", kNumber},
                             {"numeric_scale", kNumber},
                             {"datetime_precision", kNumber},
                             {"udt_name", kWords},
                             {"is_updatable", kWords}}),
            list_columns),
      table("views",
            naming("table", {{"view_definition", kWords},
                             {"check_option", kWords},
                             {"is_updatable", kWords},
                             {"is_insertable_into", kWords}}),
            list_view),
      table("table_constraints",
            naming("constraint", naming("table", {{"constraint_type", kWords},
                                                  {"is_deferrable", kWords},
                                                  {"initially_deferred", kWords},
                                                  {"enforced", kWords}})),
            list_constraints),
      table("key_column_usage",
            naming("constraint", naming("table", {{"column_name", kWords},
                                                  {"ordinal_position", kNumber},
                                                  {"position_in_unique_constraint", kNumber}})),
            list_key_columns),
      SystemTable{"information_schema.schemata",
                  {{"catalog_name", kWords}, {"schema_name", kWords}},
                  [] {
                    return ValueRows{{Value::text(kCatalogName), Value::text("information_schema")},
                                     {Value::text(kCatalogName), Value::text(kSchemaName)}};
                  }}
          .shown_to_all()};
}

}  // namespace freshet
