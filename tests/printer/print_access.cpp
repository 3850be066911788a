// The statements about accounts and permissions.
#include "printer/writer.h"

namespace freshet::printer {

Writer& operator<<(Writer& out, const ast::ChangeAccount& change) {
  using Action = ast::ChangeAccount::Action;
  return out << word_for(change.action, {"CREATE", "DROP", "ALTER", "ALTER", "ALTER", "ADD", "REMOVE"})
             << word_for(change.kind, {"", "USER", "GROUP", "SERVICE ACCOUNT"})
             << when(change.is_conditional, change.action == Action::kCreate ? "IF NOT EXISTS" : "IF EXISTS")
             << change.name << clause("WITH PASSWORD", change.password)
             << word_for(change.action, {"", "", when(!change.password, "WITH NO PASSWORD"), "ENABLE",
                                         "DISABLE", "TO", "FROM"})
             << change.groups;
}

Writer& operator<<(Writer& out, const ast::ChangeGrants& change) {
  out << (change.revokes ? "REVOKE" : "GRANT")
      << when(change.revokes && change.has_option, "GRANT OPTION FOR");
  for (const auto& privilege : change.privileges)
    out << when(&privilege != change.privileges.data(), ",") << privilege.name.text
        << clause("(", privilege.columns, ")");
  out << when(change.on_all_tables, "ON ALL TABLES");
  for (const auto& target : change.targets) {
    out << (&target == change.targets.data() ? "ON" : ",") << target.relation << when(target.excludes, "(*")
        << clause(target.excludes ? "EXCLUDE (" : "(", target.columns, ")") << when(target.excludes, ")");
  }
  return out << (change.revokes ? "FROM" : "TO") << change.grantees
             << when(!change.revokes && change.has_option, "WITH GRANT OPTION")
             << when(change.verifies, "WITH VERIFICATION");
}

Writer& operator<<(Writer& out, const ast::ShowAccess& show) {
  return out << "SHOW"
             << word_for(show.subject,
                         {"USERS", "GROUPS", "SERVICE ACCOUNTS", "PERMISSIONS", "GRANTS", "USER"})
             << clause("", show.account);
}

}  // namespace freshet::printer
