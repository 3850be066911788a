/* The least that a C program does with the library. */
#include <freshet.h>

int main(void) {
  freshet_db* db = NULL;
  freshet_connection* connection = NULL;
  const int works = freshet_open(NULL, &db, NULL) == FRESHET_OK &&
                    freshet_connect(db, &connection, NULL) == FRESHET_OK &&
                    freshet_execute(connection, "SELECT 1", FRESHET_TERMINATED, NULL) == FRESHET_OK;
  freshet_disconnect(connection);
  freshet_close(db);
  return works ? 0 : 1;
}
