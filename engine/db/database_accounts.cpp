// The part of Database that keeps accounts, and their grants in step with the relations.
#include "db/database.h"
#include "db/stored/stored_account.h"
#include "storage/directory.h"

namespace freshet {

Status Database::store_accounts(std::vector<Account> changed) {
  if (directory_ && directory_->is_open()) {
    TRY(directory_->commit(now(), [&](JournalWriter& journal) {
      return journal.write_accounts(last_commit_ + 1,
                                    [&](auto& builder) { return save_accounts(builder, changed); });
    }));
  }
  alter([&] {
    for (Account& account : changed) accounts_.put(std::move(account));
  });
  return {};
}

void Database::give_to_owner(const Relation& relation) {
  if (next_owner_.empty() || same_name(next_owner_, kAdmin) || is_inner_table(relation)) return;
  Account owner = accounts_.copy_of(next_owner_);
  owner.grants[{fold_name(relation.name)}] = {kAllOnRelation, kAllOnRelation};
  accounts_.put(std::move(owner));
}

void Database::carry_grants(const Relation& table, const Relation& altered, std::span<const size_t> sources) {
  std::set<std::string> names{fold_name(granted_name(altered))};
  accounts_.move_grants({fold_name(granted_name(table))}, Place{*names.begin()});
  // A view that writes to the table has its columns.
  for (const auto& [name, view] : catalog_.writers()) {
    if (same_name(view->target, table.name)) names.insert(name);
  }
  for (size_t old = 0; old < table.fields.size(); ++old) {
    const auto column = static_cast<size_t>(std::ranges::find(sources, old) - sources.begin());
    for (const std::string& name : names)
      accounts_.move_grants({name, fold_name(table.fields[old].name)},
                            column < sources.size()
                                ? std::optional(Place{name, fold_name(altered.fields[column].name)})
                                : std::nullopt);
  }
}

}  // namespace freshet
