// Finding out who somebody is. Those that take the database take the lock that they need.
#pragma once

#include "catalog/access.h"

namespace freshet {

class Database;

Status check_account_name(std::string_view name);
// Of that kind, or of any but kName.
Result<const Account*> find_account(const Accounts& accounts, std::string_view name,
                                    std::optional<Account::Kind> kind = std::nullopt);

// Fails with kDenied unless it is an enabled user or service account.
Result<Principal> principal_named(Database& database, std::string_view name);
// Fails with kDenied, and in the same way and time whatever is wrong.
Status authenticate(Database& database, std::string_view name, std::string_view password);
// Nothing if there is no such user or service account. Empty if it has no password, or is disabled.
std::optional<std::string> verifier_of_account(Database& database, std::string_view name);

}  // namespace freshet
