#include "plan/expressions/postgres_calls.h"

#include "plan/queries/read_access.h"
#include "plan/terms.h"

namespace freshet {
namespace {

constexpr std::string_view kNoText = "NULL::TEXT";
constexpr std::string_view kNoSize = "NULL::BIGINT";

constexpr auto kPostgresMacros = std::to_array<NamedMacro>({
    {"version", "", "concat('PostgreSQL ', current_setting('server_version'))"},
    {"current_schema", "", "'public'::TEXT"},
    {"current_schemas", "*", "if($1, ['pg_catalog', 'public'], ['public'])"},
    {"current_database", "", "'freshet'::TEXT"},
    {"current_setting", "*", "pg_needed_setting($1)"},
    {"current_setting", "**", "if($2, pg_setting($1), pg_needed_setting($1))"},
    {"pg_backend_pid", "", "current_setting('backend_pid')::INT"},
    {"pg_is_in_recovery", "", "FALSE"},
    {"pg_encoding_to_char", "*", "if($1 = 6, 'UTF8', '')"},
    {"regclass", "s", "pg_needed_class($1)"},
    {"regclass", "*", "coalesce(pg_class_name($1), $1::TEXT)"},
    {"regtype", "s", "pg_needed_type($1)"},
    {"regtype", "*", "coalesce(pg_type_name($1), $1::TEXT)"},
    {"regnamespace", "s", "pg_needed_namespace($1)"},
    {"regnamespace", "*", "coalesce(pg_namespace_name($1), $1::TEXT)"},
    {"format_type", "**",
     "if($1 IN (1700, 1231) AND $2 >= 4, concat('numeric(', ($2 - 4) >> 16, ',', ($2 - 4) & 65535, "
     "if($1 = 1700, ')', ')[]')), pg_type_name($1))"},
    {"pg_get_viewdef", "s?", "pg_view_sql(coalesce(TRY_CAST($1 AS INT), to_regclass($1)))"},
    {"pg_get_viewdef", "*?", "pg_view_sql($1)"},
    {"pg_get_indexdef", "*", "pg_index_sql($1)"},
    {"pg_get_indexdef", "***",
     "if($2 = 0, pg_index_sql($1), "
     R"(string_split(regexp_extract(pg_index_sql($1), 'hash \((.*)\)$', 1), ', ')[$2]))"},
    {"pg_get_constraintdef", "*?", "pg_constraint_sql($1)"},
    {"pg_get_expr", "**?", "$1::TEXT"},
    {"quote_ident", "s", R"(if($1 ~ '^[a-z_][a-z0-9_]*$', $1, '"' || replace($1, '"', '""') || '"'))"},
    {"array_upper", "l*", "nullif(array_length($1, $2), 0)"},
    {"pg_size_pretty", "*",
     "multiIf(abs($1) < 10240, $1::TEXT || ' bytes', abs($1) < 10485248, round($1 / 1024.0)::BIGINT::TEXT || "
     "' kB', "
     "abs($1) < 10736893952, round($1 / 1048576.0)::BIGINT::TEXT || ' MB', "
     "round($1 / 1073741824.0)::BIGINT::TEXT || ' GB')"},
    // There is one schema, which everybody may use.
    {"pg_table_is_visible", "*", "$1 IS NOT NULL"},
    {"pg_type_is_visible", "*", "$1 IS NOT NULL"},
    {"pg_function_is_visible", "*", "$1 IS NOT NULL"},
    {"pg_collation_is_visible", "*", "$1 IS NOT NULL"},
    {"has_database_privilege", "**?", "TRUE"},
    // These ask about what Freshet does not have.
    {"pg_relation_is_publishable", "*", "FALSE"},
    {"pg_advisory_unlock_all", "", kNoText},
    {"obj_description", "*?", kNoText},
    {"shobj_description", "**", kNoText},
    {"col_description", "**", kNoText},
    {"pg_get_serial_sequence", "**", kNoText},
    {"pg_get_ruledef", "*?", kNoText},
    {"pg_get_statisticsobjdef_columns", "*", kNoText},
    {"pg_get_function_result", "*", kNoText},
    {"pg_get_function_arguments", "*", kNoText},
    {"pg_table_size", "*", kNoSize},
    {"pg_database_size", "*", kNoSize},
});

struct Lookup {
  std::string_view function;
  std::string_view table;
  // Either of the keys may match.
  std::array<std::string_view, 2> keys;
  std::string_view value;
  // What the error starts with if none does. Without one, the result is NULL.
  std::string_view missing = {};  // NOLINT(readability-redundant-member-init): lets the table leave it out
};

constexpr auto kLookups = std::to_array<Lookup>({
    {"to_regclass", "pg_class", {"relname", "oid"}, "oid"},
    {"pg_needed_class", "pg_class", {"relname", "oid"}, "oid", "table does not exist: "},
    {"pg_class_name", "pg_class", {"oid"}, "relname"},
    {"to_regtype", "pg_type", {"typname", "typsql"}, "oid"},
    {"pg_needed_type", "pg_type", {"typname", "typsql"}, "oid", "unknown type "},
    {"pg_type_name", "pg_type", {"oid"}, "typsql"},
    {"pg_needed_namespace", "pg_namespace", {"nspname"}, "oid", "schema does not exist: "},
    {"pg_namespace_name", "pg_namespace", {"oid"}, "nspname"},
    {"pg_setting", "pg_settings", {"name"}, "shown"},
    {"pg_needed_setting", "pg_settings", {"name"}, "shown", "unknown setting "},
    {"pg_get_userbyid", "pg_roles", {"oid"}, "rolname"},
    {"pg_view_sql", "pg_rewrite", {"ev_class"}, "ev_action"},
    {"pg_index_sql", "pg_index", {"indexrelid"}, "indsql"},
    {"pg_constraint_sql", "pg_constraint", {"oid"}, "consrc"},
});

// A name may come in quotes, and after its schema.
std::string lookup_key(std::string_view text) {
  std::string key = fold_name(text);
  std::erase(key, '"');
  return key.starts_with("public.") || key.starts_with("pg_catalog.") ? key.substr(key.find('.') + 1) : key;
}

std::string_view oid_kind(const ast::Expr& expr) {
  std::string_view name = expr.kind == ast::ExprKind::kCast ? expr.type()->name : expr.text;
  if (expr.kind != ast::ExprKind::kCast)
    name = expr.kind == ast::ExprKind::kCall && name.starts_with("to_") ? name.substr(3) : "";
  return name == "regclass" || name == "regtype" || name == "regnamespace" ? name : "";
}

}  // namespace

std::vector<Macro> postgres_macros(std::string_view name) { return macros_in(kPostgresMacros, name); }

bool is_catalog_lookup(std::string_view name) {
  return std::ranges::count(kLookups, name, &Lookup::function) != 0;
}

Result<Expression> bind_catalog_lookup(BindContext& context, std::string_view name,
                                       std::vector<Expression> arguments, Span span) {
  const Lookup& lookup = *std::ranges::find(kLookups, name, &Lookup::function);
  if (arguments.size() != 1) return fail(ErrorCode::kInvalid, name, "() takes 1 argument").at(span);
  TRY_ASSIGN(arguments[0], convert(context, std::move(arguments[0]), TypeId::kText, CastContext::kExplicit));
  const SystemTable* table = context.catalog.find_system_table(lookup.table);
  if (table == nullptr) return fail(ErrorCode::kUnsupported, name, "() needs a database").at(span);
  TRY_ASSIGN(const Plan scan, scan_system_table(context, *table, span));
  const auto place_of = [&](std::string_view field) {
    return static_cast<size_t>(std::ranges::find(scan.fields, field, &Field::name) - scan.fields.begin());
  };
  std::map<std::string, Value> values;
  for (const std::vector<Value>& row : scan.as<SystemStep>()->rows()) {
    for (const std::string_view key : std::span(lookup.keys).first(lookup.keys[1].empty() ? 1 : 2)) {
      std::string text;
      append_text(text, row[place_of(key)].vector(), 0);
      values.emplace(lookup_key(text), row[place_of(lookup.value)]);
    }
  }
  const auto kernel = [values = std::move(values), missing = lookup.missing](const Call& call) -> Status {
    const Vector& keys = call.arguments[0];
    for (size_t row = 0; row < call.rows; ++row) {
      const auto found = keys.is_null(row) ? values.end() : values.find(lookup_key(keys.text(row)));
      if (found == values.end() && !keys.is_null(row) && !missing.empty())
        return fail(ErrorCode::kNotFound, missing, excerpt(keys.text(row)));
      TRY_ALLOC(found == values.end() ? call.result.push_nulls(1)
                                      : call.result.append(found->second.vector(), 1));
    }
    return {};
  };
  Expression call = kernel_call(std::string(name), kernel, scan.fields[place_of(lookup.value)].type,
                                std::move(arguments), span);
  call.volatility = Volatility::kStable;
  return call;
}

std::string_view oid_conversion(const ast::Expr& cast, const Expression& operand) {
  const std::string& type = cast.type()->name;
  const bool wants_name =
      (type == "text" || type == "varchar" || type == "name") && operand.type.is_integer();
  return oid_kind(wants_name ? cast.arguments[0] : cast);
}

}  // namespace freshet
