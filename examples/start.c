#include <stdio.h>
#include <stdlib.h>

#include "freshet.h"

static freshet_error* failure;

static void check(freshet_status status) {
  if (status == FRESHET_OK || status == FRESHET_ROW) return;
  fprintf(stderr, "%s\n", freshet_error_message(failure));
  exit(1);
}

int main(void) {
  freshet_db* db = NULL;
  freshet_connection* connection = NULL;
  check(freshet_open(NULL, &db, &failure)); /* without options: in memory */
  check(freshet_connect(db, &connection, &failure));
  check(freshet_execute(connection,
                        "CREATE TABLE trades (symbol TEXT, price DOUBLE);"
                        "CREATE MATERIALIZED VIEW highs AS"
                        "  SELECT symbol, max(price) AS high FROM trades GROUP BY symbol;"
                        "INSERT INTO trades VALUES ('AMD', 104.5), ('AMD', 101)",
                        FRESHET_TERMINATED, &failure));

  freshet_statement* query = NULL;
  freshet_result* result = NULL;
  check(freshet_prepare(connection, "SELECT * FROM highs", FRESHET_TERMINATED, &query, NULL, &failure));
  check(freshet_run(query, &result, &failure));
  check(freshet_result_next(result, &failure));
  printf("%s %g\n", freshet_result_text(result, 0, NULL), freshet_result_double(result, 1));

  freshet_result_close(result);
  freshet_statement_close(query);
  freshet_disconnect(connection);
  freshet_close(db);
  return 0;
}
