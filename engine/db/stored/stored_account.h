// Accounts to and from a manifest or a record of the log.
#pragma once

#include "account_generated.h"
#include "catalog/accounts.h"

namespace freshet {

using StoredAccounts = flatbuffers::Vector<flatbuffers::Offset<stored::Account>>;

flatbuffers::Offset<StoredAccounts> save_accounts(flatbuffers::FlatBufferBuilder& builder,
                                                  std::span<const Account> accounts);
// Nothing if one makes no sense. `stored` may be null.
std::optional<std::vector<Account>> load_accounts(const StoredAccounts* stored);

}  // namespace freshet
