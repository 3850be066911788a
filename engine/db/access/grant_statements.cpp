// GRANT and REVOKE.
#include "db/access/logins.h"
#include "db/execution.h"

namespace freshet {
namespace {

using Privilege = ast::ChangeGrants::Privilege;

// Empty unless it is a permission of QuestDB's that guards nothing here.
std::string_view why_idle(std::string_view name) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) != 0;
  };
  if (is_one_of({"HTTP", "PGWIRE", "ILP"})) return "an account with a password may use every protocol";
  if (is_one_of({"SNAPSHOT", "SETTINGS"})) return "SYSTEM ADMIN allows that";
  if (name == "ALTER COLUMN CACHE") return "SET TABLE PARAM allows that";
  return is_one_of({"ADD EXTERNAL ALIAS", "REMOVE EXTERNAL ALIAS", "ALTER COLUMN TYPE", "ATTACH PARTITION",
                    "DETACH PARTITION", "BACKUP DATABASE", "BACKUP TABLE", "CANCEL ANY COPY", "CREATE JWK",
                    "DROP JWK", "CREATE REST TOKEN", "DROP REST TOKEN", "REINDEX", "SET TABLE TYPE",
                    "SQL ENGINE ADMIN"})
             ? "no statement needs it"
             : "";
}

// The permissions that a statement names, by place.
class GrantReader {
 public:
  GrantReader(Execution& run, const ast::ChangeGrants& statement) : run_(run), statement_(statement) {}

  Result<std::map<Place, Permissions>> read() && {
    for (const Privilege& privilege : statement_.privileges) {
      if (const std::string_view reason = why_idle(privilege.name.text); !reason.empty()) {
        run_.binding.notices.insert(concat(privilege.name.text, " has no effect: ", reason));
        continue;
      }
      if (statement_.targets.empty()) TRY(add_to_database(privilege));
      for (const ast::ChangeGrants::Target& target : statement_.targets) TRY(add_to(target, privilege));
    }
    return std::move(named_);
  }

 private:
  // `all` is what ALL stands for there, and `allowed` what may be named.
  static Result<Permissions> permissions_of(const Privilege& privilege, Permissions all,
                                            Permissions allowed) {
    if (privilege.name.text == "ALL") return all;
    const std::optional<Permission> permission = permission_named(privilege.name.text);
    if (permission && (bit_of(*permission) & allowed) != 0) return bit_of(*permission);
    if (!permission) {
      std::vector<std::string_view> names;
      for (const Permission known : permissions_in(kEveryPermission)) names.push_back(permission_name(known));
      return fail(ErrorCode::kNotFound, "unknown permission ", excerpt(privilege.name.text))
          .at(privilege.name.span)
          .with_hint(did_you_mean(privilege.name.text, names));
    }
    const bool is_on_relation = (bit_of(*permission) & kAllOnRelation) != 0;
    return fail(ErrorCode::kInvalid, privilege.name.text,
                !is_on_relation       ? " is a permission on the database, and takes no ON"
                : all == kAllOnColumn ? " is a permission on a whole table or view, and takes no columns"
                                      : " needs ON and a table, a view or ALL TABLES")
        .at(privilege.name.span);
  }

  Status add_to_database(const Privilege& privilege) {
    if (!privilege.columns.empty())
      return fail(ErrorCode::kInvalid, "columns need ON and their table").at(privilege.columns[0].span);
    const Permissions all =
        statement_.revokes && run_.session.access().is_admin() ? kEveryPermission : kAllOnDatabase;
    TRY_ASSIGN(const Permissions permissions, statement_.on_all_tables
                                                  ? permissions_of(privilege, kAllOnRelation, kAllOnRelation)
                                                  : permissions_of(privilege, all, ~kAllOnRelation));
    named_[{}] |= permissions;
    return {};
  }

  Status add_to(const ast::ChangeGrants::Target& target, const Privilege& privilege) {
    TRY(check_schema(target.relation));
    const std::shared_ptr<Relation> relation = run_.database.catalog().find(target.relation.name.text);
    if (target.excludes || statement_.verifies ||
        (!relation && run_.database.catalog().find_system_table(target.relation) != nullptr))
      TRY(run_.database.catalog().get(target.relation));
    if (!relation) note_missing("table", target.relation.name);
    const std::string name = fold_name(relation ? granted_name(*relation) : target.relation.name.text);
    const bool is_whole = !target.excludes && target.columns.empty() && privilege.columns.empty();
    const Permissions all = is_whole ? kAllOnRelation : kAllOnColumn;
    TRY_ASSIGN(const Permissions permissions, permissions_of(privilege, all, all));
    if (is_whole) {
      named_[{name}] |= permissions;
      return {};
    }
    if (relation && relation->kind == ast::ObjectKind::kView)
      return fail(ErrorCode::kUnsupported, "permissions on a plain view cannot name columns")
          .at(target.relation.span)
          .with_hint("make a view that has only those columns");
    TRY_ASSIGN(const std::vector<ast::Name> columns, columns_of(target, privilege, relation.get()));
    for (const ast::Name& column : columns) {
      if (statement_.verifies) TRY(relation->column(column));
      if (relation && !relation->find_column(column.text)) note_missing("column", column);
      named_[{name, fold_name(column.text)}] |= permissions;
    }
    return {};
  }

  static Result<std::vector<ast::Name>> columns_of(const ast::ChangeGrants::Target& target,
                                                   const Privilege& privilege, const Relation* relation) {
    if (!privilege.columns.empty() && (target.excludes || !target.columns.empty()))
      return fail(ErrorCode::kInvalid, "name the columns after the permission or after the table, not both")
          .at(target.relation.span);
    if (!target.excludes) return privilege.columns.empty() ? target.columns : privilege.columns;
    // A misspelt name must not leave its column in.
    for (const ast::Name& column : target.columns) TRY(relation->column(column));
    std::vector<ast::Name> others;
    for (const Field& field : relation->shown_fields()) {
      if (std::ranges::none_of(target.columns,
                               [&](const ast::Name& column) { return same_name(column.text, field.name); }))
        others.push_back({field.name});
    }
    return others;
  }

  void note_missing(std::string_view noun, const ast::Name& name) {
    run_.binding.notices.insert(
        concat("there is no ", noun, ' ', excerpt(name.text), statement_.revokes ? "" : " yet"));
  }

  Execution& run_;
  const ast::ChangeGrants& statement_;
  std::map<Place, Permissions> named_;
};

Status check_grant_option(const Access& access, const Place& place, Permissions permissions) {
  const Permissions lacking = permissions & ~access.on(place).grantable;
  if (lacking == 0) return {};
  const Permission first = permissions_in(lacking)[0];
  const bool needs_place = (bit_of(first) & kAllOnRelation) != 0;
  return access.denial(concat(permission_name(first), needs_place ? " on " : "",
                              needs_place && place.relation.empty() ? "ALL TABLES" : place.relation,
                              place.column.empty() ? "" : concat('(', place.column, ')'),
                              " WITH GRANT OPTION"));
}

// What exists, one step within the place.
std::vector<Place> parts_of(const Catalog& catalog, const Place& whole) {
  std::vector<Place> parts;
  for (const auto& [name, relation] : catalog.relations()) {
    if (whole.relation.empty() && !is_inner_table(*relation)) parts.push_back({name});
    if (whole.relation != name) continue;
    for (const Field& field : relation->shown_fields()) parts.push_back({name, fold_name(field.name)});
  }
  return parts;
}

// A wider grant is split first, so it no longer covers what is made later.
Status take_away(const Execution& run, Grants& grants, Permissions Grant::* part, const Place& place,
                 Permissions permissions) {
  for (const Place& wider : {Place(), Place{place.relation}}) {
    const Permissions split = wider == place ? 0 : grants[wider].*part & permissions;
    if (split == 0) continue;
    TRY(check_grant_option(run.session.access(), wider, split));
    grants[wider].*part &= ~split;
    for (const Place& within : parts_of(run.database.catalog(), wider)) grants[within].*part |= split;
  }
  for (auto& [other, grant] : grants) {
    if (place.covers(other)) grant.*part &= ~permissions;
  }
  return {};
}

Result<Account> grantee_named(Execution& run, const ast::Name& name, const ast::ChangeGrants& statement) {
  TRY(check_account_name(name.text));
  if (same_name(name.text, kAdmin))
    return fail(ErrorCode::kInvalid, "the built-in admin always has every permission");
  if (same_name(name.text, "public") && !name.quoted)
    return fail(ErrorCode::kUnsupported, "PUBLIC is not supported").with_hint("grant it to a group");
  if (const auto found = find_account(run.database.accounts(), name.text); !found) {
    if (statement.verifies) return Error(found.error());
    run.binding.notices.insert(found.error().message());
  }
  return run.database.accounts().copy_of(name.text);
}

}  // namespace

Status execute(Execution& run, const ast::ChangeGrants& statement) {
  TRY_ASSIGN(const auto named, GrantReader(run, statement).read());
  for (const auto& [place, permissions] : named)
    TRY(check_grant_option(run.session.access(), place, permissions));
  if (named.empty()) return {};
  std::vector<Account> changed;
  for (const ast::Name& name : statement.grantees) {
    TRY_ASSIGN(changed.emplace_back(), located(grantee_named(run, name, statement), name.span));
    Grants& grants = changed.back().grants;
    for (const auto& [place, permissions] : named) {
      if (!statement.revokes) {
        grants[place] |= {permissions, statement.has_option ? permissions : 0};
        continue;
      }
      TRY(take_away(run, grants, &Grant::grantable, place, permissions));
      if (!statement.has_option) TRY(take_away(run, grants, &Grant::held, place, permissions));
    }
  }
  return run.database.store_accounts(std::move(changed));
}

}  // namespace freshet
