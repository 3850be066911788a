// The statements that list accounts and permissions.
#include "db/access/logins.h"
#include "db/execution.h"
#include "db/system/described.h"

namespace freshet {
namespace {

// Grants keep folded names. These are as they were written, where they exist.
std::pair<std::string, std::string> spelling_of(const Catalog& catalog, const Place& place) {
  const std::shared_ptr<Relation> relation = catalog.find(place.relation);
  if (!relation) return {place.relation, place.column};
  const std::optional<size_t> column = relation->find_column(place.column);
  return {relation->name, column ? relation->fields[*column].name : place.column};
}

// The designated timestamps that come with the columns on which these have SELECT.
Grants implied_grants(const Catalog& catalog, const Grants& grants) {
  const auto selects = [&](const Place& place) {
    return grants.contains(place) && (grants.at(place).held & bit_of(Permission::kSelect)) != 0;
  };
  Grants implied;
  for (const auto& [place, grant] : grants) {
    const std::shared_ptr<Relation> table = catalog.find(place.relation);
    const std::optional<size_t> column = table ? table->timestamp_column() : std::nullopt;
    if (!column || !selects(place)) continue;
    const Place time{place.relation, fold_name(table->fields[*column].name)};
    if (!selects(time) && !selects({place.relation}) && !selects({}))
      implied[time] = {bit_of(Permission::kSelect)};
  }
  return implied;
}

// The columns are QuestDB's, and then the grantee.
void give_permissions(Execution& run, std::span<const Account* const> accounts) {
  const Catalog& catalog = run.database.catalog();
  ValueRows rows;
  const auto add = [&](const Account& account, const Grants& grants, std::string_view origin) {
    for (const auto& [place, grant] : grants) {
      const auto [relation, column] = spelling_of(catalog, place);
      for (const Permission permission : permissions_in(grant.held))
        rows.push_back({Value::text(permission_name(permission)), text_or_null(relation),
                        text_or_null(column), Value::boolean((grant.grantable & bit_of(permission)) != 0),
                        Value::text(origin), Value::text(account.name)});
    }
  };
  const Grants of_admin{{{}, {bit_of(Permission::kDatabaseAdmin), bit_of(Permission::kDatabaseAdmin)}}};
  for (const Account* account : accounts) {
    add(*account, same_name(account->name, kAdmin) ? of_admin : account->grants, "G");
    add(*account, implied_grants(catalog, account->grants), "I");
  }
  run.give({{"permission", TypeId::kText},
            {"table_name", TypeId::kText},
            {"column_name", TypeId::kText},
            {"grant_option", TypeId::kBoolean},
            {"origin", TypeId::kText},
            {"grantee", TypeId::kText}},
           rows);
}

void give_accounts(Execution& run, std::span<const Account* const> accounts, Account::Kind kind) {
  std::vector<Field> fields{
      {"name", TypeId::kText}, {"enabled", TypeId::kBoolean}, {"has_password", TypeId::kBoolean}};
  if (kind == Account::Kind::kGroup) fields.resize(1);
  ValueRows rows;
  for (const Account* account : accounts) {
    if (account->kind != kind) continue;
    rows.push_back({Value::text(account->name), Value::boolean(!account->disabled),
                    Value::boolean(!account->verifier.empty())});
    rows.back().resize(fields.size());
  }
  run.give(std::move(fields), rows);
}

// The account, and then its groups.
Result<std::vector<const Account*>> accounts_behind(const Execution& run,
                                                    const std::optional<ast::Name>& name) {
  const Access& access = run.session.access();
  if (!name || access.is_named(name->text)) return access.accounts();
  const Accounts& accounts = run.database.accounts();
  std::vector<const Account*> found{accounts.find(name->text)};
  if (std::ranges::count(access.accounts(), found[0]) == 0) TRY(access.check(Permission::kUserDetails));
  if (found[0] == nullptr) return std::move(find_account(accounts, name->text).error()).at(name->span);
  for (const std::string& group : found[0]->groups) found.push_back(accounts.find(group));
  std::erase(found, nullptr);
  return found;
}

}  // namespace

Status execute(Execution& run, const ast::ShowAccess& statement) {
  using Subject = ast::ShowAccess::Subject;
  const Database::Lock lock = run.database.lock_for_publishing();
  const Subject subject = statement.subject;
  std::vector<const Account*> accounts;
  if (statement.account || subject == Subject::kPermissions) {
    TRY_ASSIGN(accounts, accounts_behind(run, statement.account));
  } else {
    TRY(run.session.access().check(subject == Subject::kGrants ? Permission::kUserDetails
                                                               : Permission::kListUsers));
    for (const auto& [name, account] : run.database.accounts().all()) accounts.push_back(&account);
  }
  if (subject == Subject::kLogins) {
    run.give(
        {{"auth_type", TypeId::kText}, {"enabled", TypeId::kBoolean}},
        {{Value::text("Password"), Value::boolean(!accounts.empty() && !accounts[0]->verifier.empty())}});
  } else if (subject == Subject::kPermissions || subject == Subject::kGrants) {
    give_permissions(run, accounts);
  } else {
    give_accounts(run, accounts,
                  subject == Subject::kUsers    ? Account::Kind::kUser
                  : subject == Subject::kGroups ? Account::Kind::kGroup
                                                : Account::Kind::kService);
  }
  return {};
}

}  // namespace freshet
