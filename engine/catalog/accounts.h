// Users, groups and service accounts, and what has been granted to each.
#pragma once

#include <atomic>
#include <map>
#include <set>

#include "catalog/permission.h"

namespace freshet {

// It is always there, and may do everything.
inline constexpr std::string_view kAdmin = "admin";

// What a grant is on, by folded names, which need not exist. Without a column it is a whole relation, and
// without that the database. A wider place covers all that is, or will be, within it.
struct Place {
  std::string relation;
  std::string column;

  bool covers(const Place& other) const {
    return relation.empty() || (relation == other.relation && (column.empty() || column == other.column));
  }
  auto operator<=>(const Place&) const = default;
};

struct Grant {
  Permissions held = 0;
  // With the grant option.
  Permissions grantable = 0;

  void operator|=(const Grant& other) {
    held |= other.held;
    grantable |= other.grantable;
  }
};

using Grants = std::map<Place, Grant>;

struct Account {
  // Files hold these numbers. A kName is nothing but a name that has grants, until CREATE claims it.
  enum class Kind : uint8_t { kName, kUser, kGroup, kService };

  std::string name;
  Kind kind = Kind::kName;
  // Tells it from an earlier one of its name, for as long as the database is open.
  uint64_t serial = 0;
  // Empty if it has no password.
  std::string verifier;
  bool disabled = false;
  // By folded name.
  std::set<std::string> groups;
  Grants grants;

  bool can_connect() const { return (kind == Kind::kUser || kind == Kind::kService) && !disabled; }
};

// "user", "group" or "service account".
std::string_view kind_name(Account::Kind kind);

// The database's locks guard it, but for its version.
class Accounts {
 public:
  using ByFoldedName = std::map<std::string, Account, std::less<>>;

  Accounts() { put({.name = std::string(kAdmin), .kind = Account::Kind::kUser}); }

  uint64_t version() const { return version_; }
  const ByFoldedName& all() const { return accounts_; }
  // Null if there is none, not even a kName.
  const Account* find(std::string_view name) const;
  // A copy of that, or else a new kName.
  Account copy_of(std::string_view name) const;

  // Replaces any of the same name. A kName without grants goes.
  void put(Account account);
  // The grants on `from` are on `to` from now on, in place of those that were. Without `to`, they go.
  void move_grants(const Place& from, const std::optional<Place>& to);

 private:
  ByFoldedName accounts_;
  std::atomic<uint64_t> version_ = 0;
};

}  // namespace freshet
