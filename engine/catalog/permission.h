// What can be granted.
#pragma once

#include <optional>
#include <vector>

#include "base/text.h"

namespace freshet {

// Files hold these numbers.
enum class Permission : uint8_t {  // NOLINT(readability-enum-initial-value): the gaps leave room
  // On columns.
  kSelect = 0,
  kInsert,
  kUpdate,
  // On tables and views.
  kDelete = 8,
  kTruncateTable,
  kAddColumn,
  kDropColumn,
  kRenameColumn,
  kRenameTable,
  kAddIndex,
  kDropIndex,
  kDedupEnable,
  kDedupDisable,
  kDropPartition,
  kSetTableParam,
  kVacuumTable,
  kDropTable,
  kDropView,
  kDropLiveView,
  kDropMaterializedView,
  kAlterView,
  kRefreshMaterializedView,
  kResumeWal,
  // On the database.
  kCreateTable = 36,
  kCreateView,
  kCreateLiveView,
  kCreateMaterializedView,
  kCreateUser,
  kCreateGroup,
  kCreateServiceAccount,
  kDropUser,
  kDropGroup,
  kDropServiceAccount,
  kAddUser,
  kRemoveUser,
  kAddPassword,
  kRemovePassword,
  kEnableUser,
  kDisableUser,
  kListUsers,
  kUserDetails,
  kSystemAdmin,
  kDatabaseAdmin,
};

// A bit for each.
using Permissions = uint64_t;

constexpr Permissions bit_of(Permission permission) {
  return Permissions{1} << static_cast<uint8_t>(permission);
}
constexpr Permissions bits_from(Permission first, Permission last) {
  return (bit_of(last) << 1U) - bit_of(first);
}

// What ALL stands for. Each includes the one before it.
inline constexpr Permissions kAllOnColumn = bits_from(Permission::kSelect, Permission::kUpdate);
inline constexpr Permissions kAllOnRelation =
    kAllOnColumn | bits_from(Permission::kDelete, Permission::kResumeWal);
inline constexpr Permissions kAllOnDatabase =
    kAllOnRelation | bits_from(Permission::kCreateTable, Permission::kSystemAdmin);
inline constexpr Permissions kEveryPermission = kAllOnDatabase | bit_of(Permission::kDatabaseAdmin);

// In upper case, as GRANT takes it.
std::string_view permission_name(Permission permission);
std::optional<Permission> permission_named(std::string_view name);
std::vector<Permission> permissions_in(Permissions permissions);

}  // namespace freshet
