// A commit of several records may stop between two of them, and then stays in the log before later ones.
#include <doctest/doctest.h>

#include "database.h"
#include "faulty_disk.h"

namespace freshet::sim {
namespace {

TEST_CASE("the symbols of a commit that was cut short are not those of the next" *
          doctest::test_suite("io")) {
  const auto open_on = [](Database& database, const FaultyDisk& disk) {
    const Outcome opened =
        database.open({.size = sizeof(freshet_options), .file_system = disk.file_system()}, 0);
    REQUIRE_MESSAGE(opened.ok(), opened.text());
  };
  size_t cut_commits = 0;
  for (uint64_t room = 0;; room += 16, ++cut_commits) {
    FaultyDisk disk;
    Database database;
    open_on(database, disk);
    REQUIRE(database.execute("CREATE TABLE a (k SYMBOL); CREATE TABLE b (k SYMBOL)").ok());
    disk.set_capacity(disk.used_bytes() + room);
    if (database.execute("BEGIN; INSERT INTO a VALUES ('lost'); INSERT INTO b VALUES ('lost'); COMMIT").ok())
      break;
    disk.heal();
    REQUIRE(database.execute("INSERT INTO a VALUES ('kept')").ok());

    FaultyDisk after_crash(disk);
    after_crash.restart(room);
    Database recovered;
    open_on(recovered, after_crash);
    Rows rows;
    REQUIRE(recovered.query("SELECT k FROM a UNION ALL SELECT k FROM b", rows).ok());
    CHECK(rows == Rows{{"kept"}});
  }
  CHECK(cut_commits > 8);
}

}  // namespace
}  // namespace freshet::sim
