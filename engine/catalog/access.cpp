#include "catalog/access.h"

#include <algorithm>

#include "catalog/relation.h"

namespace freshet {
namespace {

// What the engine adds to a record, or to a group of a view.
bool is_own_column(const Relation& relation, size_t column) {
  const std::string& name = relation.fields[column].name;
  return relation.stream ? name == kRowTime || name == kTombstone || name == kArrived
                         : column >= relation.shown_fields().size();
}

}  // namespace

std::string_view granted_name(const Relation& relation) {
  const std::string_view name = relation.name;
  if (name.starts_with(kInnerTablePrefix)) return name.substr(kInnerTablePrefix.size());
  if (relation.has_role(StreamInfo::Role::kInsertQuery)) return relation.stream->subject;
  return relation.stream ? owner_name(name, relation.stream->role) : name;
}

bool Access::is_valid() const {
  const Account* own = accounts_.find(principal_.name);
  return principal_.is_external || (own != nullptr && own->serial == principal_.serial && own->can_connect());
}

// Whatever the host calls an external user, it does not get the grants of a user or a service account.
std::vector<const Account*> Access::accounts() const {
  if (!is_valid()) return {};
  std::vector<const Account*> found;
  const Account* own = accounts_.find(principal_.name);
  if (own != nullptr && (!principal_.is_external || own->kind == Account::Kind::kName)) found.push_back(own);
  for (const std::string& name : own == nullptr || principal_.is_external ? principal_.groups : own->groups) {
    const Account* group = accounts_.find(name);
    if (group != nullptr && (group->kind == Account::Kind::kGroup || group->kind == Account::Kind::kName))
      found.push_back(group);
  }
  return found;
}

const Grants& Access::grants() const {
  if (std::exchange(version_, accounts_.version()) == accounts_.version()) return grants_;
  grants_.clear();
  for (const Account* account : accounts()) {
    for (const auto& [place, grant] : account->grants) grants_[place] |= grant;
  }
  if (Grant& widest = grants_[{}];
      is_built_in_admin_ || (widest.held & bit_of(Permission::kDatabaseAdmin)) != 0)
    widest = {kEveryPermission, kEveryPermission};
  return grants_;
}

Grant Access::on(const Place& place) const {
  Grant all;
  for (const Place& wider : {Place(), Place{place.relation}, place}) {
    if (const auto found = grants().find(wider); found != grants_.end()) all |= found->second;
  }
  return all;
}

bool Access::has_any(Permissions permissions, std::string_view relation) const {
  const Place whole{fold_name(relation)};
  Grant all = on({});
  for (auto grant = grants_.lower_bound(whole);
       grant != grants_.end() && grant->first.relation == whole.relation; ++grant)
    all |= grant->second;
  return (all.held & permissions) != 0;
}

bool Access::has_any(Permissions permissions) const {
  return std::ranges::any_of(grants(),
                             [&](const auto& grant) { return (grant.second.held & permissions) != 0; });
}

bool Access::sees(std::string_view relation, std::string_view column) const {
  if (column.empty()) return has_any(kAllOnRelation, relation);
  return (on({fold_name(relation), fold_name(column)}).held & kAllOnColumn) != 0;
}

Status Access::check(Permission permission) const {
  if (is_built_in_admin_ || has(permission, {})) return {};
  return denial(permission_name(permission));
}

Status Access::check(Permission permission, const Relation& relation, std::string_view name) const {
  if (name.empty()) name = granted_name(relation);
  if (is_built_in_admin_ || has(permission, {fold_name(name)})) return {};
  if (!has_any(bit_of(permission), name)) return denial(permission, name);
  for (size_t column = 0; column < relation.fields.size(); ++column)
    TRY(check_column(permission, relation, column, name));
  return {};
}

Status Access::check_column(Permission permission, const Relation& relation, size_t column,
                            std::string_view name) const {
  if (is_built_in_admin_) return {};
  if (name.empty()) name = granted_name(relation);
  const std::string& field = relation.fields[column].name;
  if (has(permission, {fold_name(name), fold_name(field)})) return {};
  const bool is_own = is_own_column(relation, column);
  const bool is_implied =
      is_own || (permission == Permission::kSelect && column == relation.timestamp_column());
  if (is_implied && has_any(bit_of(permission), name)) return {};
  return denial(permission, name, is_own ? "" : field);
}

Error Access::denial(std::string_view what) const {
  return fail(ErrorCode::kDenied, "Access denied for ", principal_.name, " [", what, ']')
      .with_hint(is_valid() ? "" : "the account has been dropped or disabled");
}

Error Access::denial(Permission permission, std::string_view relation, std::string_view column) const {
  return denial(
      concat(permission_name(permission), " on ", relation, column.empty() ? "" : concat('(', column, ')')));
}

}  // namespace freshet
