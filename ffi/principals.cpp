// Connecting as somebody, and checking passwords.
#include "catalog/password.h"
#include "db/access/logins.h"
#include "handles.h"

namespace freshet {
namespace {

static_assert(FRESHET_VERIFIER_SIZE == kMostVerifierBytes + 1);

Result<Principal> principal_of(Database& database, const freshet_principal* given) {
  TRY_ASSIGN(const freshet_principal described, read_sized(given));
  if ((described.flags & ~FRESHET_PRINCIPAL_EXTERNAL) != 0)
    return fail(ErrorCode::kUnsupported, "the principal has a flag that this version lacks");
  if (described.name == nullptr || (described.groups == nullptr && described.group_count != 0))
    return fail(ErrorCode::kMisuse, "a principal's name and groups must not be NULL");
  if ((described.flags & FRESHET_PRINCIPAL_EXTERNAL) == 0) {
    if (described.group_count != 0)
      return fail(ErrorCode::kMisuse, "only an external principal is given its groups");
    return principal_named(database, described.name);
  }
  TRY(check_account_name(described.name));
  Principal principal{.name = described.name, .is_external = true};
  for (const char* group : std::span(described.groups, described.group_count)) {
    TRY(check_account_name(text_of(group, FRESHET_TERMINATED)));
    principal.groups.insert(fold_name(group));
  }
  return principal;
}

}  // namespace
}  // namespace freshet

freshet_status freshet_connect_as(freshet_db* db, const freshet_principal* principal,
                                  freshet_connection** connection, freshet_error** error) {
  const freshet::AbiCall call;
  if (connection != nullptr) *connection = nullptr;
  if (freshet::is_unusable(db) || principal == nullptr || connection == nullptr)
    return freshet::report_misuse("db, principal and connection", error);
  auto found = freshet::principal_of(*db->database, principal);
  if (!found) return freshet::report(found.error(), error);
  *connection =
      new freshet_connection{std::make_shared<freshet::Session>(db->database, std::move(*found)), {}};
  return FRESHET_OK;
}

freshet_status freshet_authenticate(freshet_db* db, const char* user, const char* password, size_t length,
                                    freshet_error** error) {
  if (freshet::is_unusable(db) || user == nullptr || (password == nullptr && length != 0))
    return freshet::report_misuse("db, user and password", error);
  return freshet::report(freshet::authenticate(*db->database, user, freshet::text_of(password, length)),
                         error);
}

freshet_status freshet_password_verifier(freshet_db* db, const char* user, char* verifier) {
  if (freshet::is_unusable(db) || user == nullptr || verifier == nullptr) return FRESHET_MISUSE;
  const std::optional<std::string> found = freshet::verifier_of_account(*db->database, user);
  verifier[found ? found->copy(verifier, freshet::kMostVerifierBytes) : 0] = '\0';
  return found ? FRESHET_OK : FRESHET_NOT_FOUND;
}
