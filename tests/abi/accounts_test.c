/* Principals, passwords, ownership, and what files keep of them. */
#include "support.h"

#define LIVE_VIEW(name)                                          \
  "CREATE LIVE VIEW " name                                       \
  " FLUSH EVERY 1s START FROM NOW AS (SELECT ts, sum(qty) OVER " \
  "(PARTITION BY sym ORDER BY ts ROWS 2 PRECEDING) AS total FROM ticks)"

static freshet_status log_in(Fixture* f, const char* user, const char* password) {
  return freshet_authenticate(f->db, user, password, FRESHET_TERMINATED, new_error(f));
}

static freshet_status try_connect(Fixture* f, freshet_principal principal) {
  principal.size = sizeof principal;
  freshet_disconnect(f->connection);
  return freshet_connect_as(f->db, &principal, &f->connection, new_error(f));
}

static void become_external(Fixture* f, const char* name, const char* group) {
  const freshet_principal principal = {
      .flags = FRESHET_PRINCIPAL_EXTERNAL, .name = name, .groups = &group, .group_count = 1};
  ASSERT_OK(try_connect(f, principal));
}

static void a_password_is_kept_as_a_salted_verifier(void** state) {
  Fixture* f = *state;
  execute(
      f,
      "CREATE USER ann WITH PASSWORD 'same'; CREATE SERVICE ACCOUNT feed PASSWORD same; CREATE GROUP staff");
  char ann[FRESHET_VERIFIER_SIZE];
  char other[FRESHET_VERIFIER_SIZE];
  ASSERT_OK(freshet_password_verifier(f->db, "ANN", ann));
  ASSERT_OK(freshet_password_verifier(f->db, "feed", other));
  ASSERT_CONTAINS(ann, "SCRAM-SHA-256$4096:");
  assert_string_not_equal(ann, other);
  ASSERT_OK(freshet_password_verifier(f->db, "admin", other));
  assert_string_equal(other, "");
  assert_int_equal(freshet_password_verifier(f->db, "staff", other), FRESHET_NOT_FOUND);

  ASSERT_OK(log_in(f, "ann", "same"));
  ASSERT_OK(log_in(f, "feed", "same"));
  assert_int_equal(log_in(f, "ann", "Same"), FRESHET_DENIED);
  assert_int_equal(freshet_authenticate(f->db, "ann", "same\0", 5, NULL), FRESHET_DENIED);
  assert_int_equal(log_in(f, "ann", ann), FRESHET_DENIED);
  assert_int_equal(log_in(f, "admin", ""), FRESHET_DENIED);
  assert_int_equal(log_in(f, "nobody", "same"), FRESHET_DENIED);
  assert_string_equal(freshet_error_message(f->error),
                      "Access denied for nobody [wrong user name or password]");
  assert_int_equal(log_in(f, "\xff", "\xff"), FRESHET_DENIED);
  assert_string_equal(rows_for(f, "SELECT count(*) FROM system.query_log WHERE query LIKE '%same%'"), "0;");
}

/* The first is the example of RFC 7677. The second is Python's hashlib on a password longer than a block. */
static void verifiers_from_elsewhere_work(void** state) {
  Fixture* f = *state;
  prepare(f, "CREATE USER ann WITH PASSWORD $1");
  ASSERT_OK(freshet_bind_text(
      f->statement, 1,
      "SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:"
      "wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU=",
      FRESHET_TERMINATED));
  run(f);
  ASSERT_OK(log_in(f, "ann", "pencil"));
  execute(f,
          "ALTER USER ann PASSWORD 'SCRAM-SHA-256$3:YSBzYWx0$9mbodznJ4UGBmnkhogSdxXqOuvYFOSEk2E9Q/1Lku3c=:"
          "xdObyxSJYtZE3P9or74DP/Y49yqeFQ155zkg1k3c234='");
  /* The verifier is of a composed accent. */
  char password[128] = "cafe\xcc\x81 ";
  memset(password + strlen(password), 'x', 100);
  ASSERT_OK(log_in(f, "ann", password));
  assert_int_equal(log_in(f, "ann", "pencil"), FRESHET_DENIED);
}

static void a_disabled_or_dropped_account_loses_its_connections(void** state) {
  Fixture* f = *state;
  execute(f, "CREATE TABLE t (n INT); CREATE USER ann WITH PASSWORD 'p'; GRANT SELECT ON t TO ann");
  become(f, "ann");
  query(f, "SELECT * FROM t");
  as_admin(f, "ALTER USER ann DISABLE");
  assert_int_equal(freshet_run(f->statement, NULL, NULL), FRESHET_DENIED);
  assert_int_equal(log_in(f, "ann", "p"), FRESHET_DENIED);
  as_admin(f, "ALTER USER ann ENABLE");
  run(f);
  as_admin(f, "DROP USER ann; CREATE USER ann; GRANT SELECT ON t TO ann");
  ASSERT_DENIED(f, "SELECT * FROM t", "Access denied for ann [SELECT on t(n)]");
  ASSERT_DENIED(f, "ALTER USER ann WITH PASSWORD 'mine'", "Access denied for ann [ADD PASSWORD]");
  become(f, "Ann");
  assert_string_equal(rows_for(f, "SELECT current_user, count(*) FROM t"), "ann,0;");
}

static void only_an_account_or_an_external_user_can_connect(void** state) {
  Fixture* f = *state;
  const char* group = "staff";
  execute(f, "CREATE GROUP staff; GRANT CREATE TABLE TO later");
  assert_int_equal(try_connect(f, (freshet_principal){.name = "staff"}), FRESHET_DENIED);
  assert_int_equal(try_connect(f, (freshet_principal){.name = "later"}), FRESHET_DENIED);
  assert_null(f->connection);
  ASSERT_MISUSE(try_connect(f, (freshet_principal){0}));
  ASSERT_MISUSE(try_connect(f, (freshet_principal){.name = "admin", .groups = &group, .group_count = 1}));
  assert_int_equal(try_connect(f, (freshet_principal){.flags = 2, .name = "admin"}), FRESHET_UNSUPPORTED);
  assert_int_equal(try_connect(f, (freshet_principal){.flags = FRESHET_PRINCIPAL_EXTERNAL, .name = ""}),
                   FRESHET_INVALID);
}

static void a_live_view_needs_its_permission_and_its_columns(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f, "ALTER TABLE ticks ADD COLUMN note TEXT; CREATE USER ann; CREATE USER bob");
  become(f, "ann");
  ASSERT_DENIED(f, LIVE_VIEW("v"), "Access denied for ann [CREATE LIVE VIEW]");
  as_admin(f, "GRANT CREATE LIVE VIEW TO ann");
  ASSERT_DENIED(f, LIVE_VIEW("v"), "Access denied for ann [SELECT on ticks(sym)]");
  as_admin(f, "GRANT SELECT ON ticks(sym) TO ann");
  ASSERT_DENIED(f, LIVE_VIEW("v"), "Access denied for ann [SELECT on ticks(qty)]");
  as_admin(f, "GRANT SELECT ON ticks(qty) TO ann");
  execute(f, LIVE_VIEW("v") "; SELECT * FROM v; GRANT SELECT, RESUME WAL ON v TO bob");

  become(f, "bob");
  execute(f, "SELECT * FROM v; ALTER LIVE VIEW v SUSPEND WAL; ALTER LIVE VIEW v RESUME WAL; CHECK VIEW v");
  ASSERT_DENIED(f, "DROP LIVE VIEW v", "Access denied for bob [DROP LIVE VIEW on v]");
  ASSERT_DENIED(f, "ALTER LIVE VIEW totals SUSPEND WAL", "Access denied for bob [RESUME WAL on totals]");
  become(f, "ann");
  execute(f, "DROP LIVE VIEW v");
  as_admin(f, LIVE_VIEW("v"));
  ASSERT_DENIED(f, "SELECT total FROM v", "Access denied for ann [SELECT on v(total)]");
}

static void an_owner_is_oneself_or_ones_group(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f,
          "CREATE USER ann; CREATE USER bob; CREATE GROUP staff; CREATE GROUP board; ADD USER ann TO staff;"
          "GRANT CREATE LIVE VIEW TO ann; GRANT SELECT ON ticks TO ann;" LIVE_VIEW("bobs") " OWNED BY bob");
  assert_int_equal(try_execute(f, LIVE_VIEW("v") " OWNED BY nobody"), FRESHET_NOT_FOUND);
  become(f, "ann");
  ASSERT_DENIED(f, LIVE_VIEW("v") " OWNED BY board", "ann is not part of group board");
  ASSERT_DENIED(f, LIVE_VIEW("v") " OWNED BY bob", "ann is not part of group bob");
  ASSERT_DENIED(f, LIVE_VIEW("v") " OWNED BY nobody", "ann is not part of group nobody");
  execute(f, LIVE_VIEW("own") " OWNED BY ann;" LIVE_VIEW("v") " OWNED BY staff; SELECT * FROM v");
  as_admin(f, "REMOVE USER ann FROM staff; REVOKE DROP LIVE VIEW ON own FROM ann");
  ASSERT_DENIED(f, "SELECT total FROM v", "Access denied for ann [SELECT on v(total)]");
  ASSERT_DENIED(f, "DROP LIVE VIEW own", "Access denied for ann [DROP LIVE VIEW on own]");
  become(f, "bob");
  execute(f, "DROP LIVE VIEW bobs");
}

static void an_external_user_acts_through_groups(void** state) {
  Fixture* f = *state;
  create_ticks(f);
  execute(f,
          "CREATE GROUP staff; CREATE GROUP board; CREATE USER ann; GRANT DATABASE ADMIN TO ann;"
          "GRANT CREATE LIVE VIEW, CREATE MATERIALIZED VIEW TO staff; GRANT SELECT ON ticks TO staff");
  become_external(f, "eve@example.org", "STAFF");
  ASSERT_DENIED(f, LIVE_VIEW("v"), "OWNED BY clause is required for external users");
  ASSERT_DENIED(f, LIVE_VIEW("v") " OWNED BY board", "eve@example.org is not part of group board");
  ASSERT_DENIED(f, LIVE_VIEW("v") " OWNED BY 'eve@example.org'",
                "eve@example.org is not part of group eve@example.org");
  execute(f, LIVE_VIEW("v") " OWNED BY staff; CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM ticks OWNED BY staff;"
                            "SELECT * FROM v, m");
  become_external(f, "admin", "ann");
  ASSERT_DENIED(f, "SELECT qty FROM ticks", "Access denied for admin [SELECT on ticks(qty)]");
  ASSERT_DENIED(f, "ALTER USER admin WITH PASSWORD 'x'", "Access denied for admin [ADD PASSWORD]");
  become_external(f, "ann", "admin");
  ASSERT_DENIED(f, "SELECT qty FROM ticks", "Access denied for ann [SELECT on ticks(qty)]");
}

static void a_grant_is_passed_on_only_with_its_option(void** state) {
  Fixture* f = *state;
  execute(f,
          "CREATE TABLE t (a INT, b INT); CREATE USER ann; CREATE USER bob; GRANT SELECT ON t TO ann;"
          "GRANT SELECT ON t(a) TO ann WITH GRANT OPTION");
  become(f, "ann");
  ASSERT_DENIED(f, "GRANT SELECT ON t TO bob", "Access denied for ann [SELECT on t WITH GRANT OPTION]");
  ASSERT_DENIED(f, "GRANT SELECT ON t(a, b) TO bob",
                "Access denied for ann [SELECT on t(b) WITH GRANT OPTION]");
  ASSERT_DENIED(f, "GRANT CREATE TABLE TO ann", "Access denied for ann [CREATE TABLE WITH GRANT OPTION]");
  execute(f, "GRANT SELECT ON t(a) TO bob; REVOKE SELECT ON t(a) FROM bob");
  as_admin(f, "GRANT SELECT ON ALL TABLES TO bob");
  ASSERT_DENIED(f, "REVOKE SELECT ON t(a) FROM bob",
                "Access denied for ann [SELECT on ALL TABLES WITH GRANT OPTION]");
  as_admin(f, "REVOKE GRANT OPTION FOR SELECT ON t FROM ann");
  ASSERT_DENIED(f, "GRANT SELECT ON t(a) TO bob", "Access denied for ann [SELECT on t(a) WITH GRANT OPTION]");
  execute(f, "SELECT * FROM t");
}

static void managing_accounts_makes_nobody_an_administrator(void** state) {
  Fixture* f = *state;
  execute(f,
          "CREATE USER ann; CREATE USER boss; CREATE GROUP board; ADD USER boss TO board;"
          "GRANT DATABASE ADMIN TO board, heir");
  become(f, "ann");
  execute(f, "ALTER USER ann WITH PASSWORD 'her own'; SHOW PERMISSIONS; SHOW GROUPS ann");
  ASSERT_DENIED(f, "CREATE USER bob", "Access denied for ann [CREATE USER]");
  ASSERT_DENIED(f, "CREATE SERVICE ACCOUNT bob", "Access denied for ann [CREATE SERVICE ACCOUNT]");
  ASSERT_DENIED(f, "DROP GROUP board", "Access denied for ann [DROP GROUP]");
  ASSERT_DENIED(f, "SHOW USERS", "Access denied for ann [LIST USERS]");
  ASSERT_DENIED(f, "SHOW PERMISSIONS boss", "Access denied for ann [USER DETAILS]");
  ASSERT_DENIED(f, "SHOW PERMISSIONS nobody", "Access denied for ann [USER DETAILS]");
  as_admin(f, "GRANT ALL TO ann");
  execute(f, "CREATE USER bob; ALTER USER bob DISABLE; DROP USER bob");
  const char* const attempts[] = {"ALTER USER admin WITH PASSWORD 'x'", "ALTER USER boss WITH PASSWORD 'x'",
                                  "ADD USER ann TO board", "DROP USER boss",
                                  "CREATE USER heir WITH PASSWORD 'x'"};
  for (size_t i = 0; i < sizeof attempts / sizeof *attempts; ++i)
    ASSERT_DENIED(f, attempts[i], "Access denied for ann [DATABASE ADMIN]");
  become(f, "boss");
  execute(f, "ADD USER ann TO board; ALTER USER admin WITH PASSWORD 'x'");
}

static void check_what_was_stored(Fixture* f, const char* directory) {
  const freshet_options options = disk_options(f, directory);
  reopen(f, &options);
  ASSERT_OK(log_in(f, "ann", "secret"));
  assert_string_equal(rows_for(f, "SHOW USERS"), "admin,true,false;ann,true,true;off,false,false;");
  become(f, "ann");
  assert_string_equal(rows_for(f, "SELECT renamed FROM t2"), "1;");
  ASSERT_DENIED(f, "SELECT b FROM t2", "Access denied for ann [SELECT on t2(b)]");
  assert_string_equal(rows_for(f, "SELECT * FROM filled, own"), "7,8,ann;");
  execute(f, "DROP TABLE filled, own");
}

/* A backup has the log as a crash would leave it, and closing makes a checkpoint. */
static void accounts_and_owners_outlast_a_crash_and_a_checkpoint(void** state) {
  Fixture* f = *state;
  const freshet_options options = disk_options(f, "db");
  reopen(f, &options);
  execute(f, "CREATE USER ann; CREATE GROUP staff; ADD USER ann TO staff; GRANT CREATE TABLE TO staff");
  become(f, "ann");
  execute(f,
          "CREATE TABLE filled AS SELECT 7 AS n; CREATE TABLE own (m INT); INSERT INTO own VALUES (8);"
          "ALTER TABLE own ADD COLUMN who TEXT DEFAULT current_user; ALTER USER ann WITH PASSWORD 'secret'");
  as_admin(f,
           "CREATE TABLE t (a INT, b INT); INSERT INTO t VALUES (1, 2); GRANT SELECT ON t(a) TO staff;"
           "ALTER TABLE t RENAME COLUMN a TO renamed; RENAME TABLE t TO t2; CREATE USER off; ALTER USER off "
           "DISABLE;"
           "CREATE USER gone; DROP USER gone");
  ASSERT_OK(freshet_backup(f->db, scratch_path(f, "crashed"), NULL, NULL));
  check_what_was_stored(f, "crashed");
  check_what_was_stored(f, "db");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(a_password_is_kept_as_a_salted_verifier),
      CASE(verifiers_from_elsewhere_work),
      CASE(a_disabled_or_dropped_account_loses_its_connections),
      CASE(only_an_account_or_an_external_user_can_connect),
      CASE(a_live_view_needs_its_permission_and_its_columns),
      CASE(an_owner_is_oneself_or_ones_group),
      CASE(an_external_user_acts_through_groups),
      CASE(a_grant_is_passed_on_only_with_its_option),
      CASE(managing_accounts_makes_nobody_an_administrator),
      CASE(accounts_and_owners_outlast_a_crash_and_a_checkpoint),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
