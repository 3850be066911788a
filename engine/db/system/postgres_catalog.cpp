#include "db/system/postgres_catalog.h"

#include "base/hash.h"
#include "catalog/session_parameters.h"
#include "db/continuous/timescale_catalog.h"
#include "db/database.h"
#include "function/cast.h"
#include "sql/parser.h"

namespace freshet {
namespace {

// Objects that PostgreSQL has too keep its numbers.
constexpr int kAdminOid = 10;
constexpr int kSystemSchemaOid = 11;
constexpr int kHashMethodOid = 405;
constexpr int kPublicSchemaOid = 2200;

struct PostgresType {
  int oid;
  int array_oid;
  std::string_view name;
  std::string_view sql;
  int bytes;
  std::string_view category;
  // What is sent as this.
  std::array<TypeId, 3> stands_for;
};

// The first is for whatever no other is.
constexpr auto kPostgresTypes = std::to_array<PostgresType>({
    {25, 1009, "text", "text", -1, "S"},
    {16, 1000, "bool", "boolean", 1, "B", {TypeId::kBoolean}},
    {17, 1001, "bytea", "bytea", -1, "U", {TypeId::kBlob}},
    {19, 1003, "name", "name", 64, "S"},
    {20, 1016, "int8", "bigint", 8, "N", {TypeId::kInt64}},
    {21, 1005, "int2", "smallint", 2, "N", {TypeId::kInt8, TypeId::kInt16}},
    {23, 1007, "int4", "integer", 4, "N", {TypeId::kInt32}},
    {26, 1028, "oid", "oid", 4, "N"},
    {114, 199, "json", "json", -1, "U", {TypeId::kJson, TypeId::kStruct, TypeId::kState}},
    {700, 1021, "float4", "real", 4, "N", {TypeId::kFloat32}},
    {701, 1022, "float8", "double precision", 8, "N", {TypeId::kFloat64}},
    {1042, 1014, "bpchar", "character", -1, "S"},
    {1043, 1015, "varchar", "character varying", -1, "S"},
    {1082, 1182, "date", "date", 4, "D", {TypeId::kDate}},
    {1114, 1115, "timestamp", "timestamp without time zone", 8, "D"},
    {1184,
     1185,
     "timestamptz",
     "timestamp with time zone",
     8,
     "D",
     {TypeId::kTimestamp, TypeId::kTimestampNs}},
    {1186, 1187, "interval", "interval", 16, "T", {TypeId::kInterval}},
    {1700, 1231, "numeric", "numeric", -1, "N", {TypeId::kDecimal}},
    {2950, 2951, "uuid", "uuid", 16, "U", {TypeId::kUuid}},
    {3802, 3807, "jsonb", "jsonb", -1, "U"},
});

const PostgresType& postgres_type(TypeId id) {
  for (const PostgresType& type : kPostgresTypes) {
    if (std::ranges::count(type.stands_for, id) != 0) return type;
  }
  return kPostgresTypes[0];
}

// Nothing stores them, so they come from names. That keeps them the same from one query to the next.
class Oids {
 public:
  int64_t of(std::string_view kind, std::string_view name) {
    constexpr int64_t kFirst = 16384;
    auto oid = kFirst + static_cast<int64_t>(hash_bytes(concat(kind, fold_name(name))) >> 34U);
    while (!taken_.insert(oid).second) ++oid;
    return oid;
  }

 private:
  std::set<int64_t> taken_;
};

struct ListedKey {
  int64_t oid;
  const UniqueKey* key;
  std::string numbers;  // of its columns, as an array
  std::string names;    // in parentheses
};

struct ListedRelation {
  int64_t oid;
  const Relation* relation;
  std::vector<size_t> columns;
  std::vector<ListedKey> keys;
};

// Makes the rows of one table for one reader. Each row has the first fields of its table.
class CatalogRows {
 public:
  CatalogRows(const Database& database, const Access* access, const SessionParameters& parameters)
      : database_(database), access_(access), parameters_(parameters) {}

  ValueRows take() { return std::move(rows_); }

  void none() {}
  void one() { add(); }

  void namespaces() {
    add(kSystemSchemaOid, "pg_catalog");
    add(kPublicSchemaOid, "public");
  }

  void classes() {
    constexpr std::string_view kKinds = "rvmm";  // in the order of ast::ObjectKind
    for (const auto& [oid, relation, columns, keys] : relations()) {
      add(oid, relation->name, kPublicSchemaOid, kKinds.substr(static_cast<size_t>(relation->kind), 1),
          columns.size(), !keys.empty());
      for (const ListedKey& key : keys)
        add(key.oid, key.key->name, kPublicSchemaOid, "i", key.key->columns.size(), false, kHashMethodOid);
    }
    for (const auto& [oid, table] : system_tables())
      add(oid, table->name, kSystemSchemaOid, "v", table->fields.size());
  }

  void attributes() {
    for (const auto& [oid, relation, columns, keys] : relations()) {
      for (const size_t column : columns) {
        const ColumnRules* rules = column < relation->rules.size() ? &relation->rules[column] : nullptr;
        add_attribute(oid, relation->fields[column], column, rules != nullptr && rules->not_null,
                      rules != nullptr && !rules->default_sql.empty());
      }
      for (const ListedKey& listed : keys) {
        for (size_t i = 0; i < listed.key->columns.size(); ++i)
          add_attribute(listed.oid, relation->fields[listed.key->columns[i]], i, false, false);
      }
    }
    for (const auto& [oid, table] : system_tables()) {
      for (size_t i = 0; i < table->fields.size(); ++i) add_attribute(oid, table->fields[i], i, false, false);
    }
  }

  void defaults() {
    for (const auto& [oid, relation, columns, keys] : relations()) {
      for (const size_t column : columns) {
        if (column < relation->rules.size() && !relation->rules[column].default_sql.empty())
          add(oid, column + 1, relation->rules[column].default_sql);
      }
    }
  }

  void indexes() {
    for (const auto& [oid, relation, columns, keys] : relations()) {
      for (const auto& [key_oid, key, numbers, names] : keys) {
        add(key_oid, oid, key->columns.size(), key->columns.size(), key->primary, numbers,
            concat("CREATE UNIQUE INDEX ", as_name(key->name), " ON ", as_name(relation->name),
                   " USING hash ", names));
      }
    }
  }

  void constraints() {
    for (const auto& [oid, relation, columns, keys] : relations()) {
      for (const auto& [key_oid, key, numbers, names] : keys)
        add(key_oid, key->name, key->primary ? "p" : "u", oid, key_oid, numbers,
            (key->primary ? "PRIMARY KEY " : "UNIQUE ") + names);
    }
  }

  void rules() {
    for (const ListedRelation& listed : relations()) {
      if (const auto sql = query_of(*listed.relation)) add(listed.oid, listed.oid, *sql);
    }
  }

  void tables() {
    for (const auto& [oid, relation, columns, keys] : relations()) {
      if (relation->kind == ast::ObjectKind::kTable) add("public", relation->name, !keys.empty());
    }
  }

  void plain_views() { views(false); }
  void maintained_views() { views(true); }

  void types() {
    for (const PostgresType& type : kPostgresTypes) {
      add(type.oid, type.name, type.sql, type.bytes, type.category, 0, type.array_oid);
      add(type.array_oid, concat('_', type.name), concat(type.sql, "[]"), -1, "A", type.oid, 0);
    }
  }

  void roles() {
    for (const auto& [name, role] : accounts()) {
      const auto& [oid, account] = role;
      const auto grant = account->grants.find({});
      const bool is_admin =
          name == kAdmin ||
          (grant != account->grants.end() && (grant->second.held & bit_of(Permission::kDatabaseAdmin)) != 0);
      add(oid, account->name, is_admin, account->can_connect());
    }
  }

  void members() {
    const auto all = accounts();
    for (const auto& [name, role] : all) {
      for (const std::string& group : role.second->groups) {
        if (const auto found = all.find(group); found != all.end()) add(found->second.first, role.first);
      }
    }
  }

  void extensions() {
    for (const auto& [name, version] : kExtensions) add(name, version, Oids().of("extension", name));
  }

  void settings() {
    for (const std::string_view name : SessionParameters::names())
      add(name, parameters_.get(name), parameters_.shown(name));
  }

 private:
  static Value cell(std::string_view text) { return Value::text(text); }
  template <std::integral T>
  static Value cell(T number) {
    return std::same_as<T, bool> ? Value::boolean(number != 0)
                                 : Value::integer(static_cast<int64_t>(number), TypeId::kInt32);
  }

  template <class... Cells>
  void add(const Cells&... cells) {
    rows_.push_back({cell(cells)...});
  }

  static std::string as_name(const std::string& name) {
    const bool is_plain =
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    const Result<ast::Expr> read = parse_expression(name);
    return is_plain && read && read->kind == ast::ExprKind::kColumn ? name : quote(name, '"');
  }

  void add_attribute(int64_t relation, const Field& field, size_t column, bool not_null, bool has_default) {
    const Type& type = field.type.is_list() ? field.type.element() : field.type;
    const PostgresType& sent = postgres_type(type.is_list() ? TypeId::kJson : type.id());
    const bool is_array = field.type.is_list() && sent.name != "json";
    const bool has_digits = type.is_decimal();
    add(relation, field.name, is_array ? sent.array_oid : sent.oid, is_array ? -1 : sent.bytes, column + 1,
        has_digits ? (type.precision() << 16) + type.scale() + 4 : -1, not_null, has_default);
  }

  void views(bool maintained) {
    for (const ListedRelation& listed : relations()) {
      const Relation& view = *listed.relation;
      if (view.kind == ast::ObjectKind::kTable || (view.kind != ast::ObjectKind::kView) != maintained)
        continue;
      add("public", view.name);
      if (const auto sql = query_of(view)) rows_.back().push_back(cell(*sql));
    }
  }

  std::optional<std::string_view> query_of(const Relation& relation) const {
    const bool may_read = access_ == nullptr || access_->check(Permission::kSelect, relation);
    if (relation.kind == ast::ObjectKind::kTable || !may_read) return std::nullopt;
    return relation.query_sql;
  }

  std::vector<ListedRelation> relations() const {
    Oids oids;
    std::vector<ListedRelation> all;
    for (const auto& [name, relation] : database_.catalog().relations()) {
      ListedRelation listed{oids.of("relation", name), relation.get()};
      for (size_t i = 0; i < relation->shown_fields().size(); ++i) {
        if (access_ == nullptr || access_->sees(name, relation->fields[i].name)) listed.columns.push_back(i);
      }
      // A maintained view's keys are what its query happens to give, and no constraints.
      for (size_t i = 0; relation->kind == ast::ObjectKind::kTable && i < relation->keys.size(); ++i)
        list_key(listed, oids.of(name, relation->keys[i].name), relation->keys[i]);
      if (!is_inner_table(*relation) && (access_ == nullptr || access_->sees(name)))
        all.push_back(std::move(listed));
    }
    return all;
  }

  static void list_key(ListedRelation& table, int64_t oid, const UniqueKey& key) {
    ListedKey listed{oid, &key};
    for (const size_t column : key.columns) {
      if (std::ranges::count(table.columns, column) == 0) return;
      listed.numbers += concat(listed.numbers.empty() ? "{" : ",", column + 1);
      listed.names += concat(listed.names.empty() ? "(" : ", ", as_name(table.relation->fields[column].name));
    }
    listed.numbers += '}';
    listed.names += ')';
    table.keys.push_back(std::move(listed));
  }

  // Those without a schema, numbered below all the rest.
  std::vector<std::pair<int64_t, const SystemTable*>> system_tables() const {
    constexpr int64_t kFirst = 12000;
    std::vector<std::pair<int64_t, const SystemTable*>> all;
    for (const auto& [name, table] : database_.catalog().system_tables()) {
      if (name.find('.') == std::string::npos && !database_.catalog().find(name))
        all.emplace_back(kFirst + std::ssize(all), &table);
    }
    return all;
  }

  std::map<std::string, std::pair<int64_t, const Account*>> accounts() const {
    const bool sees_all = access_ == nullptr || access_->has(Permission::kListUsers, {});
    const std::vector<const Account*> own = sees_all ? std::vector<const Account*>() : access_->accounts();
    Oids oids;
    std::map<std::string, std::pair<int64_t, const Account*>> all;
    for (const auto& [name, account] : database_.accounts().all()) {
      const int64_t oid = name == kAdmin ? kAdminOid : oids.of("role", name);
      if (account.kind != Account::Kind::kName &&
          (sees_all || name == kAdmin || std::ranges::count(own, &account) != 0))
        all.emplace(name, std::pair(oid, &account));
    }
    return all;
  }

  const Database& database_;
  const Access* access_;
  const SessionParameters& parameters_;
  ValueRows rows_;
};

struct CatalogTable {
  std::string_view name;
  void (CatalogRows::*list)();
  // Each is its name, a colon, a letter for its type, and perhaps `=` and the value of a row that leaves it
  // out. Without that it is NULL. The letters are for an integer, text, a boolean, a real and a timestamp; a
  // capital is an array.
  std::string_view fields;
};

// The fields typsql, indsql, consrc and shown are for plan/expressions/postgres_calls.cpp.
constexpr auto kCatalogTables = std::to_array<CatalogTable>({
    {"pg_namespace", &CatalogRows::namespaces, "oid:i nspname:t nspowner:i=10 nspacl:T"},
    {"pg_class", &CatalogRows::classes,
     "oid:i relname:t relnamespace:i relkind:t relnatts:i relhasindex:b=f relam:i=0 relowner:i=10 "
     "reltype:i=0 reloftype:i=0 reltablespace:i=0 relpages:i=0 reltuples:r=-1 reltoastrelid:i=0 "
     "relisshared:b=f relpersistence:t=p relchecks:i=0 relhasrules:b=f relhastriggers:b=f "
     "relhassubclass:b=f relrowsecurity:b=f relforcerowsecurity:b=f relispopulated:b=t relreplident:t=d "
     "relispartition:b=f relacl:T reloptions:T relpartbound:t"},
    {"pg_attribute", &CatalogRows::attributes,
     "attrelid:i attname:t atttypid:i attlen:i attnum:i atttypmod:i attnotnull:b atthasdef:b "
     "attstattarget:i=-1 attndims:i=0 attstorage:t=p attcompression:t= attidentity:t= attgenerated:t= "
     "attisdropped:b=f attislocal:b=t attinhcount:i=0 attcollation:i=0 attacl:T attoptions:T "
     "attfdwoptions:T"},
    {"pg_attrdef", &CatalogRows::defaults, "adrelid:i adnum:i adbin:t"},
    {"pg_index", &CatalogRows::indexes,
     "indexrelid:i indrelid:i indnatts:i indnkeyatts:i indisprimary:b indkey:I indsql:t indisunique:b=t "
     "indisexclusion:b=f indimmediate:b=t indisclustered:b=f indisvalid:b=t indisready:b=t indislive:b=t "
     "indisreplident:b=f indexprs:t indpred:t"},
    {"pg_constraint", &CatalogRows::constraints,
     "oid:i conname:t contype:t conrelid:i conindid:i conkey:I consrc:t connamespace:i=2200 "
     "condeferrable:b=f condeferred:b=f convalidated:b=t contypid:i=0 conparentid:i=0 confrelid:i=0 "
     "confupdtype:t confdeltype:t confmatchtype:t confkey:I conbin:t"},
    {"pg_rewrite", &CatalogRows::rules, "oid:i ev_class:i ev_action:t rulename:t=_RETURN"},
    {"pg_type", &CatalogRows::types,
     "oid:i typname:t typsql:t typlen:i typcategory:t typelem:i typarray:i typnamespace:i=11 typowner:i=10 "
     "typtype:t=b typisdefined:b=t typdelim:t=, typrelid:i=0 typnotnull:b=f typbasetype:i=0 typtypmod:i=-1 "
     "typndims:i=0 typcollation:i=0 typdefault:t typacl:T"},
    {"pg_roles", &CatalogRows::roles,
     "oid:i rolname:t rolsuper:b rolcanlogin:b rolinherit:b=t rolcreaterole:b=f rolcreatedb:b=f "
     "rolreplication:b=f rolbypassrls:b=f rolconnlimit:i=-1 rolvaliduntil:z"},
    {"pg_auth_members", &CatalogRows::members, "roleid:i member:i grantor:i=10 admin_option:b=f"},
    {"pg_database", &CatalogRows::one,
     "oid:i=1 datname:t=freshet datdba:i=10 encoding:i=6 datcollate:t=C datctype:t=C datistemplate:b=f "
     "datallowconn:b=t datconnlimit:i=-1 dattablespace:i=1663 datacl:T"},
    {"pg_am", &CatalogRows::one, "oid:i=405 amname:t=hash amtype:t=i"},
    {"pg_tablespace", &CatalogRows::one, "oid:i=1663 spcname:t=pg_default spcowner:i=10"},
    {"pg_extension", &CatalogRows::extensions,
     "extname:t extversion:t oid:i extowner:i=10 extnamespace:i=2200"},
    {"pg_settings", &CatalogRows::settings, "name:t setting:t shown:t"},
    {"pg_tables", &CatalogRows::tables,
     "schemaname:t tablename:t hasindexes:b tableowner:t=admin tablespace:t"},
    {"pg_views", &CatalogRows::plain_views, "schemaname:t viewname:t definition:t viewowner:t=admin"},
    {"pg_matviews", &CatalogRows::maintained_views,
     "schemaname:t matviewname:t definition:t matviewowner:t=admin ispopulated:b=t"},
    // Freshet has none of these, but clients join with them.
    {"pg_collation", &CatalogRows::none, "oid:i collname:t collnamespace:i"},
    {"pg_description", &CatalogRows::none, "objoid:i classoid:i objsubid:i description:t"},
    {"pg_enum", &CatalogRows::none, "oid:i enumtypid:i enumsortorder:r enumlabel:t"},
    {"pg_inherits", &CatalogRows::none, "inhrelid:i inhparent:i inhseqno:i inhdetachpending:b"},
    {"pg_policy", &CatalogRows::none,
     "oid:i polname:t polrelid:i polcmd:t polpermissive:b polroles:I polqual:t polwithcheck:t"},
    {"pg_proc", &CatalogRows::none, "oid:i proname:t pronamespace:i prokind:t prorettype:i"},
    {"pg_publication", &CatalogRows::none, "oid:i pubname:t puballtables:b"},
    {"pg_publication_rel", &CatalogRows::none, "oid:i prpubid:i prrelid:i"},
    {"pg_range", &CatalogRows::none, "rngtypid:i rngsubtype:i rngmultitypid:i"},
    {"pg_sequence", &CatalogRows::none,
     "seqrelid:i seqstart:i seqincrement:i seqmax:i seqmin:i seqcache:i seqcycle:b"},
    {"pg_statistic_ext", &CatalogRows::none,
     "oid:i stxrelid:i stxname:t stxnamespace:i stxstattarget:i stxkind:T"},
});

Type type_with_letter(char letter) {
  constexpr std::array kTypes{TypeId::kInt32, TypeId::kText, TypeId::kBoolean, TypeId::kFloat64,
                              TypeId::kTimestamp};
  const size_t place = std::string_view("itbrzIT").find(letter);
  return place < kTypes.size() ? kTypes[place] : Type::list(kTypes[place - kTypes.size()]);
}

// Calls `visit` with each field's name, its type, and its usual value if it has one.
void visit_fields(
    std::string_view fields,
    const std::function<void(std::string_view, const Type&, std::optional<std::string_view>)>& visit) {
  while (!fields.empty()) {
    const std::string_view field = fields.substr(0, fields.find(' '));
    const size_t colon = field.find(':');
    visit(field.substr(0, colon), type_with_letter(field[colon + 1]),
          field.size() > colon + 2 ? std::optional(field.substr(colon + 3)) : std::nullopt);
    fields.remove_prefix(std::min(fields.size(), field.size() + 1));
  }
}

void complete_rows(std::string_view fields, ValueRows& rows) {
  size_t place = 0;
  visit_fields(fields,
               [&](std::string_view /*name*/, const Type& type, std::optional<std::string_view> text) {
                 const Value usual = text ? *cast_value(Value::text(*text), type) : Value(type);
                 for (std::vector<Value>& row : rows) {
                   if (row.size() == place) row.push_back(usual);
                   if (row[place].type() != type) row[place] = cast_value(row[place], type).value_or(usual);
                 }
                 ++place;
               });
}

}  // namespace

void add_postgres_catalog(Catalog& catalog, const Database& database) {
  for (const CatalogTable& known : kCatalogTables) {
    SystemTable table{std::string(known.name)};
    visit_fields(known.fields,
                 [&](std::string_view name, const Type& type, std::optional<std::string_view> /*text*/) {
                   table.fields.push_back({std::string(name), type});
                 });
    table.rows_for = [&known, &database](const Access* access, const SessionParameters& parameters) {
      CatalogRows maker(database, access, parameters);
      (maker.*known.list)();
      ValueRows rows = maker.take();
      complete_rows(known.fields, rows);
      return rows;
    };
    catalog.add_system_table(std::move(table));
  }
}

}  // namespace freshet
