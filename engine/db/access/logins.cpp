#include "db/access/logins.h"

#include "catalog/password.h"
#include "db/database.h"

namespace freshet {
namespace {

Error refused_login(std::string_view name, std::string_view reason) {
  return fail(ErrorCode::kDenied, "Access denied for ",
              check_account_name(name) ? std::string(name) : excerpt(name), " [", reason, ']');
}

}  // namespace

Status check_account_name(std::string_view name) {
  constexpr size_t kMostNameBytes = 255;
  const auto is_control = [](char byte) { return static_cast<uint8_t>(byte) < ' '; };
  if (!name.empty() && name.size() <= kMostNameBytes && is_valid_utf8(name) &&
      std::ranges::none_of(name, is_control))
    return {};
  return fail(ErrorCode::kInvalid, "invalid name ", excerpt(name))
      .with_hint(
          concat("a name has from 1 to ", kMostNameBytes, " bytes of UTF-8, and no control character"));
}

Result<const Account*> find_account(const Accounts& accounts, std::string_view name,
                                    std::optional<Account::Kind> kind) {
  const Account* account = accounts.find(name);
  if (account == nullptr || account->kind == Account::Kind::kName)
    return fail(ErrorCode::kNotFound, kind ? kind_name(*kind) : "user, group or service account",
                " does not exist: ", excerpt(name));
  if (!kind || account->kind == kind) return account;
  return fail(ErrorCode::kInvalid, excerpt(account->name), " is a ", kind_name(account->kind), ", not a ",
              kind_name(*kind));
}

Result<Principal> principal_named(Database& database, std::string_view name) {
  const Database::Lock lock = database.lock_for_publishing();
  const Account* account = check_account_name(name) ? database.accounts().find(name) : nullptr;
  if (account != nullptr && account->can_connect()) return Principal{account->name, account->serial};
  return refused_login(name, "no such user, or it is disabled");
}

Status authenticate(Database& database, std::string_view name, std::string_view password) {
  if (is_password_of(verifier_of_account(database, name).value_or(""), password)) return {};
  return refused_login(name, "wrong user name or password");
}

std::optional<std::string> verifier_of_account(Database& database, std::string_view name) {
  const Database::Lock lock = database.lock_for_publishing();
  const Account* account = check_account_name(name) ? database.accounts().find(name) : nullptr;
  if (account == nullptr || account->kind == Account::Kind::kName || account->kind == Account::Kind::kGroup)
    return std::nullopt;
  return account->disabled ? "" : account->verifier;
}

}  // namespace freshet
