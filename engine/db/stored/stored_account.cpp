#include "db/stored/stored_account.h"

#include "catalog/password.h"

namespace freshet {
namespace {

static_assert(static_cast<int>(stored::AccountKind::MAX) == static_cast<int>(Account::Kind::kService));

std::optional<Account> load_account(const stored::Account& stored) {
  Account account{.name = stored.name()->str(),
                  .kind = static_cast<Account::Kind>(stored.kind()),
                  .verifier = stored.password_verifier()->str(),
                  .disabled = stored.disabled()};
  if (stored.kind() > stored::AccountKind::MAX || account.name.empty() || !is_valid_utf8(account.name) ||
      (!account.verifier.empty() && !is_verifier(account.verifier)) ||
      (same_name(account.name, kAdmin) && !account.can_connect()))
    return std::nullopt;
  for (const flatbuffers::String* group : *stored.groups()) {
    if (!is_valid_utf8(*account.groups.insert(group->str()).first)) return std::nullopt;
  }
  for (const stored::Grant* grant : *stored.grants()) {
    const Place place{grant->relation()->str(), grant->column()->str()};
    if (!is_valid_utf8(place.relation) || !is_valid_utf8(place.column) ||
        ((grant->held() | grant->grantable()) & ~kEveryPermission) != 0)
      return std::nullopt;
    account.grants[place] = {grant->held(), grant->grantable()};
  }
  return account;
}

}  // namespace

flatbuffers::Offset<StoredAccounts> save_accounts(flatbuffers::FlatBufferBuilder& builder,
                                                  std::span<const Account> accounts) {
  std::vector<flatbuffers::Offset<stored::Account>> saved;
  for (const Account& account : accounts) {
    std::vector<flatbuffers::Offset<flatbuffers::String>> groups;
    groups.reserve(account.groups.size());
    for (const std::string& group : account.groups) groups.push_back(builder.CreateString(group));
    std::vector<flatbuffers::Offset<stored::Grant>> grants;
    grants.reserve(account.grants.size());
    for (const auto& [place, grant] : account.grants)
      grants.push_back(stored::CreateGrantDirect(builder, place.relation.c_str(), place.column.c_str(),
                                                 grant.held, grant.grantable));
    saved.push_back(stored::CreateAccountDirect(
        builder, account.name.c_str(), static_cast<stored::AccountKind>(account.kind),
        account.verifier.c_str(), account.disabled, &groups, &grants));
  }
  return builder.CreateVector(saved);
}

std::optional<std::vector<Account>> load_accounts(const StoredAccounts* stored) {
  std::vector<Account> accounts;
  for (uint32_t i = 0; stored != nullptr && i < stored->size(); ++i) {
    std::optional<Account> account = load_account(*stored->Get(i));
    if (!account) return std::nullopt;
    accounts.push_back(std::move(*account));
  }
  return accounts;
}

}  // namespace freshet
