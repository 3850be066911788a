#include "printer/printer.h"
#include "sql/support.h"

namespace freshet::test {
namespace {

// The command that is left to a server, and its options.
std::string hosting_of(std::string_view text) {
  const auto parsed = parse_statement(text);
  if (!parsed) return parsed.error().message();
  const std::optional<ast::Hosting>& hosting = parsed->statement->hosting;
  if (!hosting) return "not hosted";
  CHECK_EQ(printer::round_trip_fault(*parsed->statement), "");
  std::string result(hosting->command);
  for (const auto& [name, value] : hosting->options) result += concat(' ', name, '=', value);
  return result;
}

TEST_CASE("COPY with a client takes its options in both spellings") {
  check_all(hosting_of, {
                            {"COPY t (a) FROM STDIN (FORMAT CSV, HEADER, NULL 'N', FORCE_NULL (a, b))",
                             "COPY FROM STDIN format=csv header=true null=N force_null=a force_null=b"},
                            {"COPY t TO STDOUT WITH CSV HEADER QUOTE AS '~' FORCE QUOTE *",
                             "COPY TO STDOUT format=csv header=true quote=~ force_quote=*"},
                            {"COPY t FROM STDIN BINARY FORCE NOT NULL a FORCE NULL b",
                             "COPY FROM STDIN format=binary force_not_null=a force_null=b"},
                            {"COPY (SUBSCRIBE TO (SELECT 1)) TO STDOUT", "COPY TO STDOUT"},
                            {"COPY t TO 'stdout'", "not hosted"},
                            {"COPY t", "expected FROM or TO, found the end of the statement"},
                        });
  CHECK_EQ(printed("COPY t (a, b) TO STDOUT"), "COPY (SELECT a, b FROM t) TO STDOUT");
}

TEST_CASE("cursors and prepared statements have names that fold unless they are quoted") {
  check_all(hosting_of,
            {
                {"DECLARE C BINARY NO SCROLL CURSOR WITH HOLD FOR SELECT 1",
                 "DECLARE CURSOR name=c binary=true hold=true"},
                {"DECLARE c CURSOR FOR DELETE FROM t", "only a query or a subscription can stand here"},
                {"FETCH c", "FETCH count=1 name=c"},
                {"MOVE FORWARD ALL IN \"C\"", "MOVE name=C"},
                {"CLOSE ALL", "CLOSE CURSOR"},
                {"DEALLOCATE PREPARE S", "DEALLOCATE name=s"},
                {"DEALLOCATE prepare", "DEALLOCATE name=prepare"},
            });
}

TEST_CASE("a pool can reset a session") {
  check_all(hosting_of, {
                            {"DISCARD ALL", "DISCARD ALL"},
                            {"discard temporary", "DISCARD TEMPORARY"},
                            {"DISCARD 1", "expected ALL, PLANS, SEQUENCES or TEMP, found '1'"},
                            {"UNLISTEN *", "UNLISTEN"},
                            {"UNLISTEN news", "UNLISTEN"},
                        });
  CHECK(parse_as<ast::Set>("DISCARD ALL").name.text.empty());
}

TEST_CASE("of a transaction's modes, the last of each kind counts") {
  check_all(printed, {
                         {"START TRANSACTION READ WRITE, ISOLATION LEVEL READ COMMITTED READ ONLY",
                          "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"},
                         {"BEGIN ISOLATION LEVEL 1", "expected an isolation level, found '1'"},
                     });
}

}  // namespace
}  // namespace freshet::test
