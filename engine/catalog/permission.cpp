#include "catalog/permission.h"

#include <array>
#include <bit>

namespace freshet {
namespace {

// In the order of their numbers.
constexpr auto kPermissionNames = std::to_array<std::string_view>({"SELECT",
                                                                   "INSERT",
                                                                   "UPDATE",
                                                                   "DELETE",
                                                                   "TRUNCATE TABLE",
                                                                   "ADD COLUMN",
                                                                   "DROP COLUMN",
                                                                   "RENAME COLUMN",
                                                                   "RENAME TABLE",
                                                                   "ADD INDEX",
                                                                   "DROP INDEX",
                                                                   "DEDUP ENABLE",
                                                                   "DEDUP DISABLE",
                                                                   "DROP PARTITION",
                                                                   "SET TABLE PARAM",
                                                                   "VACUUM TABLE",
                                                                   "DROP TABLE",
                                                                   "DROP VIEW",
                                                                   "DROP LIVE VIEW",
                                                                   "DROP MATERIALIZED VIEW",
                                                                   "ALTER VIEW",
                                                                   "REFRESH MATERIALIZED VIEW",
                                                                   "RESUME WAL",
                                                                   "CREATE TABLE",
                                                                   "CREATE VIEW",
                                                                   "CREATE LIVE VIEW",
                                                                   "CREATE MATERIALIZED VIEW",
                                                                   "CREATE USER",
                                                                   "CREATE GROUP",
                                                                   "CREATE SERVICE ACCOUNT",
                                                                   "DROP USER",
                                                                   "DROP GROUP",
                                                                   "DROP SERVICE ACCOUNT",
                                                                   "ADD USER",
                                                                   "REMOVE USER",
                                                                   "ADD PASSWORD",
                                                                   "REMOVE PASSWORD",
                                                                   "ENABLE USER",
                                                                   "DISABLE USER",
                                                                   "LIST USERS",
                                                                   "USER DETAILS",
                                                                   "SYSTEM ADMIN",
                                                                   "DATABASE ADMIN"});
static_assert(kPermissionNames.size() == size_t{std::popcount(kEveryPermission)});

}  // namespace

std::string_view permission_name(Permission permission) {
  return kPermissionNames[static_cast<size_t>(std::popcount(kEveryPermission & (bit_of(permission) - 1)))];
}

std::optional<Permission> permission_named(std::string_view name) {
  // As PostgreSQL has it.
  if (name == "TRUNCATE") return Permission::kTruncateTable;
  for (const Permission permission : permissions_in(kEveryPermission)) {
    if (permission_name(permission) == name) return permission;
  }
  return std::nullopt;
}

std::vector<Permission> permissions_in(Permissions permissions) {
  std::vector<Permission> each;
  for (; permissions != 0; permissions &= permissions - 1)
    each.push_back(static_cast<Permission>(std::countr_zero(permissions)));
  return each;
}

}  // namespace freshet
