// For an engine whose only user is admin, without a password.
#pragma once

#include "freshet.h"

#ifndef FRESHET_VERIFIER_SIZE
#define FRESHET_VERIFIER_SIZE 160
#define FRESHET_SYNC_SHARED FRESHET_SYNC_FULL
#define FRESHET_DENIED static_cast<freshet_status>(15)
struct freshet_principal {
  uint32_t size;
  const char* name;
};
inline freshet_status freshet_connect_as(freshet_db* db, const freshet_principal*, freshet_connection** made,
                                         freshet_error** error) {
  return freshet_connect(db, made, error);
}
inline freshet_status freshet_authenticate(freshet_db*, const char*, const char*, size_t, freshet_error**) {
  return FRESHET_DENIED;
}
inline freshet_status freshet_password_verifier(freshet_db*, const char*, char*) { return FRESHET_NOT_FOUND; }
#endif
