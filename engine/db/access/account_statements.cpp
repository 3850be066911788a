// The statements that make, change and drop accounts.
#include "catalog/password.h"
#include "db/access/logins.h"
#include "db/execution.h"
#include "plan/expressions/expression_binder.h"

namespace freshet {
namespace {

using AccountAction = ast::ChangeAccount::Action;

Permission permission_for(const ast::ChangeAccount& statement) {
  const auto of_its_kind = [&](Permission for_users) {
    return static_cast<Permission>(static_cast<int>(for_users) + static_cast<int>(statement.kind) - 1);
  };
  switch (statement.action) {
    case AccountAction::kCreate: return of_its_kind(Permission::kCreateUser);
    case AccountAction::kDrop: return of_its_kind(Permission::kDropUser);
    case AccountAction::kSetPassword:
      return statement.password ? Permission::kAddPassword : Permission::kRemovePassword;
    case AccountAction::kEnable: return Permission::kEnableUser;
    case AccountAction::kDisable: return Permission::kDisableUser;
    case AccountAction::kJoin: return Permission::kAddUser;
    case AccountAction::kLeave: break;
  }
  return Permission::kRemoveUser;
}

// Whoever may manage accounts must not become an administrator through one, or lock one out.
Status check_rank(const Execution& run, const Account& account) {
  const auto is_admin = [&](const std::string& name) {
    const Grant widest = run.database.accounts().copy_of(name).grants[{}];
    return same_name(name, kAdmin) || (widest.held & bit_of(Permission::kDatabaseAdmin)) != 0;
  };
  return is_admin(account.name) || std::ranges::any_of(account.groups, is_admin)
             ? run.session.access().check_admin()
             : Status();
}

Result<Account> changeable_account(const Execution& run, const ast::Name& name, Account::Kind kind) {
  TRY_ASSIGN(const Account* account,
             located(find_account(run.database.accounts(), name.text, kind), name.span));
  TRY(check_rank(run, *account));
  return *account;
}

Result<std::string> verifier_for(Execution& run, const ast::ChangeAccount& statement) {
  if (!statement.password) return std::string();
  TRY_ASSIGN(const Expression given, bind_standalone(run.binding, *statement.password, "PASSWORD"));
  TRY_ASSIGN(const Value password, evaluate_once(run.runtime, given));
  if (password.is_null() || !password.type().is_text())
    return fail(ErrorCode::kInvalid, "a password must be a text").at(statement.password->span);
  const Environment& environment = run.runtime.environment;
  return located(
      make_verifier(password.as_text(), concat(statement.name.text, ' ', environment.now, ' ',
                                               environment.random_state, ' ', run.database.last_commit())),
      statement.password->span);
}

// It keeps what was granted to its name.
Status create_account(Execution& run, const ast::ChangeAccount& statement) {
  Account account = run.database.accounts().copy_of(statement.name.text);
  if (account.kind != Account::Kind::kName) {
    Error exists =
        fail(ErrorCode::kExists, kind_name(account.kind), " already exists: ", excerpt(account.name));
    if (!statement.is_conditional || account.kind != static_cast<Account::Kind>(statement.kind))
      return std::move(exists).at(statement.name.span);
    run.session.notify(exists.message());
    return {};
  }
  TRY(located(check_account_name(statement.name.text), statement.name.span));
  TRY(check_rank(run, account));
  account.name = statement.name.text;
  account.kind = static_cast<Account::Kind>(statement.kind);
  account.serial = run.database.last_commit() + 1;
  TRY_ASSIGN(account.verifier, verifier_for(run, statement));
  return run.database.store_accounts({std::move(account)});
}

Status drop_account(Execution& run, const Account& account) {
  std::vector<Account> changed{{account.name}};
  for (auto [name, member] : run.database.accounts().all()) {
    if (member.groups.erase(fold_name(account.name)) != 0) changed.push_back(std::move(member));
  }
  return run.database.store_accounts(std::move(changed));
}

Status change_groups(const Execution& run, const ast::ChangeAccount& statement, Account& user) {
  for (const ast::Name& name : statement.groups) {
    TRY(changeable_account(run, name, Account::Kind::kGroup));
    if (statement.action == AccountAction::kJoin) {
      user.groups.insert(fold_name(name.text));
    } else if (user.groups.erase(fold_name(name.text)) == 0) {
      run.session.notify(concat(user.name, " is not part of group ", name.text));
    }
  }
  return {};
}

}  // namespace

Status execute(Execution& run, const ast::ChangeAccount& statement) {
  const Access& access = run.session.access();
  const AccountAction action = statement.action;
  const bool sets_own_password = action == AccountAction::kSetPassword && statement.password &&
                                 access.is_named(statement.name.text) && access.is_valid();
  if (!sets_own_password) TRY(access.check(permission_for(statement)));
  if (action == AccountAction::kCreate) return create_account(run, statement);
  Result<Account> account =
      changeable_account(run, statement.name, static_cast<Account::Kind>(statement.kind));
  if (!account) return run.excuse_missing(account.error(), statement.is_conditional);
  if (same_name(account->name, kAdmin) && action != AccountAction::kSetPassword)
    return fail(ErrorCode::kInvalid, "of the built-in admin, only the password can change")
        .at(statement.name.span);
  if (action == AccountAction::kDrop) return drop_account(run, *account);
  if (action == AccountAction::kSetPassword) {
    TRY_ASSIGN(account->verifier, verifier_for(run, statement));
  } else if (statement.groups.empty()) {
    account->disabled = action == AccountAction::kDisable;
  } else {
    TRY(change_groups(run, statement, *account));
  }
  return run.database.store_accounts({std::move(*account)});
}

}  // namespace freshet
