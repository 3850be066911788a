#include "catalog/accounts.h"

#include <array>
#include <utility>

namespace freshet {
namespace {

bool is_blank(const Account& account) {
  return account.kind == Account::Kind::kName && account.grants.empty();
}

}  // namespace

std::string_view kind_name(Account::Kind kind) {
  constexpr std::array<std::string_view, 4> kNames{"name", "user", "group", "service account"};
  return kNames[static_cast<size_t>(kind)];
}

const Account* Accounts::find(std::string_view name) const {
  const auto found = accounts_.find(fold_name(name));
  return found == accounts_.end() ? nullptr : &found->second;
}

Account Accounts::copy_of(std::string_view name) const {
  const Account* found = find(name);
  return found != nullptr ? *found : Account{std::string(name)};
}

void Accounts::put(Account account) {
  const std::string key = fold_name(account.name);
  std::erase_if(account.grants,
                [](const auto& grant) { return grant.second.held == 0 && grant.second.grantable == 0; });
  if (is_blank(account)) {
    accounts_.erase(key);
  } else {
    accounts_[key] = std::move(account);
  }
  ++version_;
}

void Accounts::move_grants(const Place& from, const std::optional<Place>& to) {
  if (from == to) return;
  for (auto& [name, account] : accounts_) {
    for (const auto& [place, grant] : std::exchange(account.grants, {})) {
      if (!from.covers(place)) {
        if (!to || !to->covers(place)) account.grants[place] = grant;
      } else if (to) {
        account.grants[{to->relation, to->column.empty() ? place.column : to->column}] = grant;
      }
    }
  }
  std::erase_if(accounts_, [](const auto& entry) { return is_blank(entry.second); });
  ++version_;
}

}  // namespace freshet
