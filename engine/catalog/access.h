// What one principal may do.
#pragma once

#include "base/result.h"
#include "catalog/accounts.h"

namespace freshet {

struct Relation;

// Whom a connection acts for.
struct Principal {
  std::string name{kAdmin};
  // That of its account.
  uint64_t serial = 0;
  // Then the host has authenticated it, and says which groups it is in. It has no account.
  bool is_external = false;
  std::set<std::string> groups;
};

// The name that grants on a relation go by: its own, or that of the view or the stream that it serves.
std::string_view granted_name(const Relation& relation);

// It follows the accounts as they change. For one thread at a time, under either of the database's locks.
class Access {
 public:
  Access(const Accounts& accounts, Principal principal)
      : accounts_(accounts), principal_(std::move(principal)) {}

  // These two need no lock.
  const Principal& principal() const { return principal_; }
  bool is_built_in_admin() const { return is_built_in_admin_; }

  // Also with DATABASE ADMIN.
  bool is_admin() const { return is_built_in_admin_ || has(Permission::kDatabaseAdmin, {}); }
  // False once its account has been dropped, and while that is disabled.
  bool is_valid() const;
  bool is_named(std::string_view name) const {
    return !principal_.is_external && same_name(name, principal_.name);
  }
  // Its groups, and the account or the name with its own grants.
  std::vector<const Account*> accounts() const;

  // All that is granted on the place and around it.
  Grant on(const Place& place) const;
  bool has(Permission permission, const Place& place) const {
    return (on(place).held & bit_of(permission)) != 0;
  }
  // Whether it has any of these on a relation or on one of its columns.
  bool has_any(Permissions permissions, std::string_view relation) const;
  // The same anywhere in the database.
  bool has_any(Permissions permissions) const;
  // Whether lists of the catalog show the relation, or its column.
  bool sees(std::string_view relation, std::string_view column = {}) const;

  // Each fails with kDenied.
  Status check_admin() const { return check(Permission::kDatabaseAdmin); }
  Status check(Permission permission) const;
  // A permission on columns may be held on each of them. `name` is what the grants go by, if not
  // granted_name().
  Status check(Permission permission, const Relation& relation, std::string_view name = {}) const;
  // SELECT on any column includes the designated timestamp.
  Status check_column(Permission permission, const Relation& relation, size_t column,
                      std::string_view name = {}) const;

  Error denial(std::string_view what) const;
  Error denial(Permission permission, std::string_view relation, std::string_view column = {}) const;

 private:
  const Grants& grants() const;

  const Accounts& accounts_;
  Principal principal_;
  bool is_built_in_admin_ = is_named(kAdmin);
  // Those of all its accounts, as of that version.
  mutable Grants grants_;
  mutable uint64_t version_ = 0;
};

}  // namespace freshet
