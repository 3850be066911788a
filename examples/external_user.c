/* Connects as someone whom the host has authenticated, and who may read one column through a group. */
#include <stdio.h>
#include <stdlib.h>

#include "freshet.h"

static freshet_error* failure;

static void check(freshet_status status) {
  if (status == FRESHET_OK) return;
  fprintf(stderr, "%s\n", freshet_error_message(failure));
  exit(1);
}

int main(void) {
  freshet_db* db = NULL;
  freshet_connection* admin = NULL;
  check(freshet_open(NULL, &db, &failure));
  check(freshet_connect(db, &admin, &failure));
  check(freshet_execute(admin,
                        "CREATE TABLE trades (symbol TEXT, amount INT);"
                        "CREATE GROUP analysts; GRANT SELECT ON trades(symbol) TO analysts",
                        FRESHET_TERMINATED, &failure));

  const char* groups[] = {"analysts"};
  const freshet_principal eve = {.size = sizeof eve,
                                 .flags = FRESHET_PRINCIPAL_EXTERNAL,
                                 .name = "eve@example.org",
                                 .groups = groups,
                                 .group_count = 1};
  freshet_connection* connection = NULL;
  check(freshet_connect_as(db, &eve, &connection, &failure));

  check(freshet_execute(connection, "SELECT symbol FROM trades", FRESHET_TERMINATED, &failure));
  if (freshet_execute(connection, "SELECT amount FROM trades", FRESHET_TERMINATED, &failure) ==
      FRESHET_DENIED)
    puts(freshet_error_message(failure));

  freshet_error_free(failure);
  freshet_disconnect(connection);
  freshet_disconnect(admin);
  freshet_close(db);
  return 0;
}
