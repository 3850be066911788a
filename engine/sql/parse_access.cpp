// The statements about accounts and permissions.
#include "sql/grammar.h"

namespace freshet::grammar {
namespace {

using AccountVerb = ast::ChangeAccount::Action;

ast::Name account_name(TokenStream& in) {
  return name_or_string(in, "the name of a user, a group or a service account");
}

std::vector<ast::Name> account_names(TokenStream& in) {
  std::vector<ast::Name> names;
  do {
    names.push_back(account_name(in));
  } while (in.accept(","));
  return names;
}

// account_kind := USER | GROUP | SERVICE ACCOUNT
std::optional<ast::AccountKind> accept_account_kind(TokenStream& in) {
  if (in.accept("USER")) return ast::AccountKind::kUser;
  if (in.accept("GROUP")) return ast::AccountKind::kGroup;
  if (in.accept_clause("SERVICE ACCOUNT")) return ast::AccountKind::kService;
  return std::nullopt;
}

// password := [WITH] (NO PASSWORD | PASSWORD (NULL | string | parameter | name))
void password(TokenStream& in, ast::ChangeAccount& out) {
  in.accept("WITH");
  if (in.accept_clause("NO PASSWORD")) return;
  in.expect("PASSWORD");
  if (in.accept("NULL")) return;
  if (in.at(TokenKind::kString) || in.at(TokenKind::kParameter)) {
    accept_literal(in, out.password.emplace());
    return;
  }
  ast::Name word = name(in, "a password in single quotes");
  out.password = string_leaf(std::move(word.text), word.span);
}

void reject_assuming(TokenStream& in) {
  if (const Span span = in.span(); in.accept("ASSUME SERVICE ACCOUNT") || in.accept("EXIT SERVICE ACCOUNT"))
    in.reject(fail(ErrorCode::kUnsupported, "assuming a service account is not supported")
                  .at(span)
                  .with_hint("give it a password, and connect as it"));
}

// privilege := word {word} [column_names]
ast::ChangeGrants::Privilege privilege(TokenStream& in) {
  ast::ChangeGrants::Privilege result;
  const uint32_t begin = in.position();
  std::string& words = result.name.text;
  reject_assuming(in);
  while (in.at(TokenKind::kWord) && !in.at("ON") && !in.at("TO") && !in.at("FROM"))
    words += concat(words.empty() ? "" : " ", upper_name(in.take().text));
  if (words.empty()) in.expected("a permission");
  if (words == "ALL PRIVILEGES") words = "ALL";
  result.name.span = in.since(begin);
  if (in.at("(")) result.columns = column_names(in);
  return result;
}

// grant_target := object_name [column_names | '(' '*' [EXCLUDE column_names] ')']
ast::ChangeGrants::Target grant_target(TokenStream& in) {
  ast::ChangeGrants::Target target{object_name(in, "a table, a view or ALL TABLES")};
  target.excludes = in.accept("( *");
  if (target.excludes ? in.accept("EXCLUDE") : in.at("(")) target.columns = column_names(in);
  if (target.excludes) in.expect(")");
  return target;
}

// grant := GRANT privilege, ... [on] TO account_name, ... {WITH (GRANT OPTION | VERIFICATION)}
// revoke := REVOKE [GRANT OPTION FOR] privilege, ... [on] FROM account_name, ...
// on := ON (ALL TABLES [IN SCHEMA public] | [TABLE] grant_target, ...)
ast::ChangeGrants change_grants(TokenStream& in, bool revokes) {
  ast::ChangeGrants result{.revokes = revokes, .has_option = revokes && in.accept_clause("GRANT OPTION FOR")};
  do {
    result.privileges.push_back(privilege(in));
  } while (in.accept(","));
  result.on_all_tables = in.accept("ON ALL TABLES");
  if (result.on_all_tables) {
    in.accept_clause("IN SCHEMA PUBLIC");
  } else if (in.accept("ON TABLE") || in.accept("ON")) {
    do {
      result.targets.push_back(grant_target(in));
    } while (in.accept(","));
  }
  in.expect(revokes ? "FROM" : "TO");
  result.grantees = account_names(in);
  while (!revokes && in.accept("WITH")) {
    if (in.accept("VERIFICATION")) {
      result.verifies = true;
    } else {
      in.expect("GRANT OPTION");
      result.has_option = true;
    }
  }
  return result;
}

// membership := ADD USER account_name TO account_name, ... | REMOVE USER account_name FROM account_name, ...
ast::ChangeAccount membership(TokenStream& in, bool joins) {
  ast::ChangeAccount result{.action = joins ? AccountVerb::kJoin : AccountVerb::kLeave,
                            .name = account_name(in)};
  in.expect(joins ? "TO" : "FROM");
  result.groups = account_names(in);
  return result;
}

}  // namespace

std::optional<ast::Statement::Node> accept_access_command(TokenStream& in) {
  if (in.accept("GRANT")) return change_grants(in, false);
  if (in.accept("REVOKE")) return change_grants(in, true);
  if (in.accept_clause("ADD USER")) return membership(in, true);
  if (in.accept_clause("REMOVE USER")) return membership(in, false);
  reject_assuming(in);
  return std::nullopt;
}

// create_account := CREATE account_kind [IF NOT EXISTS] account_name [password] [owner]
// alter_account := ALTER account_kind account_name (ENABLE | DISABLE | password)
// drop_account := DROP account_kind [IF EXISTS] account_name
std::optional<ast::ChangeAccount> accept_account(TokenStream& in, AccountVerb action) {
  if (const Span span = in.span(); in.accept("ROLE"))
    in.reject(fail(ErrorCode::kUnsupported, "ROLE is not supported").at(span).with_hint("use USER or GROUP"));
  const std::optional<ast::AccountKind> kind = accept_account_kind(in);
  if (!kind) return std::nullopt;
  ast::ChangeAccount result{action, *kind};
  if (action != AccountVerb::kSetPassword)
    result.is_conditional = in.accept_clause(action == AccountVerb::kCreate ? "IF NOT EXISTS" : "IF EXISTS");
  result.name = account_name(in);
  if (action == AccountVerb::kDrop) return result;
  if (action == AccountVerb::kCreate) {
    if (kind != ast::AccountKind::kGroup && !in.at(TokenKind::kEnd) && !in.at("OWNED")) password(in, result);
    std::optional<ast::Name> owner;
    if (kind == ast::AccountKind::kService) accept_owner(in, owner);
    if (owner) in.note("OWNED BY has no effect: nobody can assume a service account");
    if (kind != ast::AccountKind::kGroup || in.at(TokenKind::kEnd)) return result;
  }
  if (const Span span = in.span(); in.accept("CREATE TOKEN") || in.accept("DROP TOKEN"))
    in.reject(fail(ErrorCode::kUnsupported, "tokens are not supported").at(span).with_hint("use a password"));
  if (kind == ast::AccountKind::kGroup)
    in.reject(fail(ErrorCode::kSyntax, "a group has nothing but a name, members and permissions")
                  .at(in.span())
                  .with_hint("ADD USER name TO group gives it a member"));
  if (in.accept("ENABLE")) {
    result.action = AccountVerb::kEnable;
  } else if (in.accept("DISABLE")) {
    result.action = AccountVerb::kDisable;
  } else {
    password(in, result);
  }
  return result;
}

// show_access := SHOW (USERS | SERVICE ACCOUNTS | GRANTS | (GROUPS | PERMISSIONS) [account_name]
//                | (USER | SERVICE ACCOUNT) account_name)
std::optional<ast::ShowAccess> accept_show_access(TokenStream& in) {
  using Subject = ast::ShowAccess::Subject;
  if (in.accept("USERS")) return ast::ShowAccess{Subject::kUsers};
  if (in.accept("SERVICE ACCOUNTS")) return ast::ShowAccess{Subject::kServiceAccounts};
  if (in.accept("USER") || in.accept_clause("SERVICE ACCOUNT"))
    return ast::ShowAccess{Subject::kLogins, account_name(in)};
  if (in.accept("GRANTS")) return ast::ShowAccess{Subject::kGrants};
  const bool of_groups = in.accept("GROUPS");
  if (!of_groups && !in.accept("PERMISSIONS")) return std::nullopt;
  ast::ShowAccess result{of_groups ? Subject::kGroups : Subject::kPermissions};
  if (!in.at(TokenKind::kEnd)) result.account = account_name(in);
  return result;
}

// owner := OWNED BY account_name
void accept_owner(TokenStream& in, std::optional<ast::Name>& out) {
  if (!out && in.accept_clause("OWNED BY")) out = account_name(in);
}

}  // namespace freshet::grammar
