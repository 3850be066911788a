// The syntax trees of the statements about accounts and permissions.
#pragma once

#include "sql/ast_expression.h"

namespace freshet::ast {

// The numbers are those of Account::Kind.
enum class AccountKind : uint8_t { kUser = 1, kGroup, kService };

struct ChangeAccount {
  enum class Action : uint8_t {
    kCreate,  // password, if any
    kDrop,
    kSetPassword,  // password, or none to remove it
    kEnable,
    kDisable,
    kJoin,   // groups
    kLeave,  // groups
  };

  Action action = Action::kCreate;
  AccountKind kind = AccountKind::kUser;
  Name name;
  // IF EXISTS or IF NOT EXISTS.
  bool is_conditional = false;
  std::optional<Expr> password;
  std::vector<Name> groups;
};

// GRANT and REVOKE.
struct ChangeGrants {
  struct Privilege {
    Name name;  // its words in upper case; "ALL" also for ALL PRIVILEGES
    std::vector<Name> columns;
  };
  struct Target {
    QualifiedName relation;
    std::vector<Name> columns;
    // Then it is on each of the relation's columns but those.
    bool excludes = false;
  };

  bool revokes = false;
  // WITH GRANT OPTION, or GRANT OPTION FOR.
  bool has_option = false;
  bool verifies = false;
  std::vector<Privilege> privileges;
  bool on_all_tables = false;
  std::vector<Target> targets;
  std::vector<Name> grantees;
};

struct ShowAccess {
  enum class Subject : uint8_t { kUsers, kGroups, kServiceAccounts, kPermissions, kGrants, kLogins };

  Subject subject = Subject::kUsers;
  // Whose groups, permissions or ways to log in.
  std::optional<Name> account;
};

}  // namespace freshet::ast
