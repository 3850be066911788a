// Each limit, just within it and just past it. The figures are those of docs/limits.md.
// resource_caps.cpp bounds the time and the memory of the whole program.
#include <doctest/doctest.h>

#include "db/recovery.h"
#include "db/statement.h"
#include "format/support.h"
#include "sql/parser.h"
#include "sql/token_stream.h"

namespace freshet {
namespace {

struct SmallDatabase {
  SmallDatabase() {
    REQUIRE(run("CREATE TABLE t (ts TIMESTAMP, k SYMBOL, x DOUBLE) TIMESTAMP(ts) PARTITION BY DAY") ==
            "0 rows");
    REQUIRE(run("INSERT INTO t VALUES ('2026-01-01', 'a', 1), ('2026-06-01', 'b', 2)") == "0 rows");
  }

  Result<uint64_t> count_rows(const std::string& sql) const {
    Result<ParsedStatement> parsed = parse_statement(sql);
    if (!parsed) return std::move(parsed.error());
    Statement statement(session, sql, std::move(*parsed->statement), 0);
    TRY_ASSIGN(const auto execution, statement.run());
    while (true) {
      TRY_ASSIGN(const Batch batch, execution->next());
      if (batch.rows == 0) return execution->rows_given;
    }
  }

  // The number of rows, or the error.
  std::string run(const std::string& sql) const {
    const Result<uint64_t> rows = count_rows(sql);
    return rows ? concat(*rows, " rows") : rows.error().message();
  }

  std::shared_ptr<Session> session =
      std::make_shared<Session>(open_database({}, {.memory_limit = size_t{64} << 20}).value());
};

// Each '#' is the number of its copy, from 1.
std::string numbered(size_t count, std::string_view pattern, std::string_view separator = ", ") {
  std::string text;
  for (size_t i = 1; i <= count; ++i) {
    if (i != 1) text += separator;
    for (const char c : pattern) text += c == '#' ? concat(i) : concat(c);
  }
  return text;
}

TEST_CASE_FIXTURE(SmallDatabase, "the length of a statement") {
  const std::string long_text = "SELECT 1 --" + std::string(size_t{128} << 20, 'x');
  CHECK(run(long_text) == "a statement may have at most 134217728 bytes");
  CHECK(run("SELECT 1; " + long_text) == "1 rows");
  // A whole parse of so many would take a sanitizer minutes.
  const std::string signs(8'000'001, ',');
  TokenStream in(signs);
  while (!in.at(TokenKind::kEnd)) in.take();
  CHECK(in.error()->message() == "a statement may have at most 8000000 words, values and signs");
  CHECK(in.error()->span().begin == 8'000'000);
}

TEST_CASE("parameters") {
  CHECK(parse_statement("SELECT $65535").value().parameter_count == 65535);
  CHECK(parse_statement("SELECT $65536").error().message().ends_with("is not between $1 and $65535"));
  CHECK(parse_statement("SELECT 1 IN (" + numbered(65536, "?") + ")")
            .error()
            .message()
            .ends_with("is not between $1 and $65535"));
}

TEST_CASE_FIXTURE(SmallDatabase, "nested queries and plain views") {
  const auto nested = [](size_t depth) {
    return numbered(depth, "SELECT x FROM (", "") + "SELECT x FROM t" + std::string(depth, ')');
  };
  CHECK(run(nested(48)) == "2 rows");
  CHECK(run(nested(49)) == "queries and views are nested more than 48 deep");
  REQUIRE(run("CREATE VIEW deep AS " + nested(47)) == "0 rows");
  CHECK(run("SELECT x FROM deep") == "2 rows");
  CHECK(run("SELECT x FROM (SELECT x FROM deep)") ==
        "in view 'deep': queries and views are nested more than 48 deep");
}

TEST_CASE_FIXTURE(SmallDatabase, "the steps of a plan") {
  REQUIRE(run("CREATE VIEW some AS " + numbered(29, "SELECT #", " UNION ALL ")) == "0 rows");
  // Each use is 31 queries.
  CHECK(run(numbered(32, "SELECT * FROM some", " UNION ALL ")) == "928 rows");
  CHECK(run(numbered(33, "SELECT * FROM some", " UNION ALL "))
            .ends_with("the query is too large once its views, WITH queries and subqueries are written out"));
}

TEST_CASE_FIXTURE(SmallDatabase, "grouping sets") {
  const auto grouped = [](size_t sets) {
    return "SELECT count(*) FROM t GROUP BY GROUPING SETS (" + numbered(sets, "(k)") + ")";
  };
  CHECK(run(grouped(256)) == "512 rows");
  CHECK(run(grouped(257)).ends_with("at most 256 grouping sets"));
}

TEST_CASE_FIXTURE(SmallDatabase, "a pipe query") {
  REQUIRE(run("INSERT INTO INDEX 'main' VALUES ('n=1')") == "0 rows");
  CHECK(run(numbered(38, "| eval a# = n + #", " ")) == "1 rows");
  CHECK(run(numbered(41, "| eval a# = n + #", " ")) == "the query has too many commands");
  const auto nested = [](size_t depth) {
    return "| eval a = " + std::string(depth, '(') + "n" + std::string(depth, ')');
  };
  CHECK(run(nested(49)) == "1 rows");
  CHECK(run(nested(51)) == "an expression is nested more than 50 deep");
}

TEST_CASE_FIXTURE(SmallDatabase, "savepoints") {
  REQUIRE(run("BEGIN") == "0 rows");
  REQUIRE(run("DELETE FROM t WHERE x = 1") == "0 rows");
  for (int i = 0; i < 10'000; ++i) REQUIRE(run("SAVEPOINT s") == "0 rows");
  CHECK(run("SAVEPOINT s") == "a transaction can hold at most 10000 savepoints");
  CHECK(run("COMMIT") == "0 rows");
  CHECK(run("SELECT * FROM t") == "1 rows");
}

// One that is just within its limit would be past that of memory.
TEST_CASE_FIXTURE(SmallDatabase, "a text") {
  CHECK(run("SELECT repeat('ab', 536870913)") == "the resulting text would be longer than 1 GiB");
  CHECK(run("SELECT lpad(k, 1073741825) FROM t") == "the resulting text would be longer than 1 GiB");
}

TEST_CASE_FIXTURE(SmallDatabase, "nested values") {
  const auto json = [](int depth) {
    return concat("SELECT CAST(repeat('[', ", depth, ") || repeat(']', ", depth, ") AS JSON)");
  };
  CHECK(run(json(256)) == "1 rows");
  CHECK(run(json(257)).ends_with("nested more than 256 deep"));
  const auto array = [](size_t depth) {
    return "SELECT " + numbered(depth, "ARRAY[", "") + "1" + std::string(depth, ']');
  };
  CHECK(run(array(32)) == "1 rows");
  CHECK(run(array(33)).ends_with("nested more than 32 deep"));
}

TEST_CASE_FIXTURE(SmallDatabase, "a regular expression") {
  const auto matched = [&](const std::string& pattern) { return run("SELECT 'a' ~ '" + pattern + "'"); };
  CHECK(matched(std::string(9990, 'a')) == "1 rows");
  CHECK(matched(std::string(10'001, 'a')).ends_with("it is too large"));
  const auto grouped = [](size_t depth) {
    return numbered(depth, "(?:", "") + "a" + std::string(depth, ')');
  };
  CHECK(matched(grouped(32)) == "1 rows");
  CHECK(matched(grouped(33)).ends_with("its groups nest too deeply"));
  CHECK(matched("a{255}") == "1 rows");
  CHECK(matched("a{256}").ends_with("is at most 255"));
}

TEST_CASE_FIXTURE(SmallDatabase, "columns") {
  CHECK(run("CREATE TABLE w (" + numbered(4097, "c# INT") + ")") ==
        "a table or a view may have at most 4096 columns");
  CHECK(run("CREATE TABLE w (" + numbered(4096, "c# INT") + ")") == "0 rows");
  CHECK(run("ALTER TABLE w ADD COLUMN more INT") == "a table or a view may have at most 4096 columns");
  CHECK(run("SELECT * FROM w") == "0 rows");
  CHECK(run("SELECT " + numbered(10'000, "*") + " FROM w") == "a query may give at most 4096 columns");
  CHECK(run("VALUES (" + numbered(4097, "#") + ")") == "a query may give at most 4096 columns");
}

TEST_CASE("a row of a file") {
  const auto read_row = [](size_t bytes) {
    Memory memory(default_allocator(), size_t{192} << 20);
    const std::string text = "a\n" + std::string(bytes, 'x') + "\n";
    const Result<std::string> shown = testing::try_read(memory, text, {{"a", TypeId::kText}}, {});
    return shown ? concat(std::ranges::count(*shown, 'x'), " bytes") : shown.error().message();
  };
  CHECK(read_row(size_t{32} << 20) == "33554432 bytes");
  CHECK(read_row(size_t{33} << 20).ends_with("is longer than 32 MB"));
}

TEST_CASE("the columns of a file") {
  const auto count_fields = [](const std::string& text) {
    Memory memory(default_allocator(), size_t{64} << 20);
    testing::StringInput input(text);
    const auto fields = TextReader::open(memory, input, {}).and_then([](const auto& reader) {
      return reader->infer_fields();
    });
    return fields ? concat(fields->size(), " fields") : fields.error().message();
  };
  const auto csv = [](size_t columns) {
    return numbered(columns, "c#", ",") + "\n" + numbered(columns, "#", ",");
  };
  CHECK(count_fields(csv(4096)) == "4096 fields");
  CHECK(count_fields(csv(4097)).ends_with("there are more than 4096 columns"));
  CHECK(count_fields("{" + numbered(4096, "\"c#\":1") + "}") == "4096 fields");
  CHECK(count_fields("{" + numbered(4097, "\"c#\":1") + "}").ends_with("has more than 4096 different keys"));
}

TEST_CASE_FIXTURE(SmallDatabase, "joined tables") {
  const auto joined = [](size_t joins) {
    return "SELECT t.x FROM t " + numbered(joins, "JOIN t t# ON t#.ts = t.ts", " ");
  };
  CHECK(run(joined(127)) == "2 rows");
  CHECK(run(joined(128)) == "a statement may join at most 128 tables");
  CHECK(run("CREATE VIEW half AS " + joined(64)) == "0 rows");
  CHECK(run("SELECT 1 FROM half a JOIN half b USING (x)") ==
        "in view 'half': a statement may join at most 128 tables");
}

TEST_CASE_FIXTURE(SmallDatabase, "a chain of views") {
  const std::string too_long = "a chain of views may have at most 100 links";
  REQUIRE(run("CREATE MATERIALIZED VIEW v1 AS SELECT x FROM t WHERE x > 1") == "0 rows");
  // Each reads the last twice, which must not double any work.
  for (int i = 2; i <= 100; ++i)
    REQUIRE(run(concat("CREATE MATERIALIZED VIEW v", i, " AS SELECT a.x FROM v", i - 1, " a JOIN v",
                       std::max(i - 2, 1), " b USING (x)")) == "0 rows");
  CHECK(run("CREATE MATERIALIZED VIEW more AS SELECT x FROM v100") == too_long);
  REQUIRE(run("CREATE MATERIALIZED VIEW first AS SELECT x FROM t") == "0 rows");
  CHECK(run("CREATE OR REPLACE MATERIALIZED VIEW v1 AS SELECT x FROM first") == too_long);
  REQUIRE(run("INSERT INTO t VALUES ('2026-07-01', 'c', 3)") == "0 rows");
  CHECK(run("SELECT * FROM v100") == "2 rows");
  REQUIRE(run("CREATE STREAM s (x DOUBLE) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON')") == "0 rows");
  CHECK(run("CREATE STREAM joined AS SELECT s.x FROM s JOIN v99 ON s.x = v99.x") == "0 rows");
  REQUIRE(run("CREATE TABLE other (x INT)") == "0 rows");
  REQUIRE(run("BEGIN") == "0 rows");
  REQUIRE(run("INSERT INTO other VALUES (1)") == "0 rows");
  REQUIRE(run("INSERT INTO t VALUES ('2026-08-01', 'd', 4)") == "0 rows");
  CHECK(run("SELECT * FROM v100") == "2 rows");
  CHECK(run("SELECT * FROM first") == "3 rows");
  REQUIRE(run("ROLLBACK") == "0 rows");
  REQUIRE(run("ALTER VIEW v1 PAUSE") == "0 rows");
  REQUIRE(run("DELETE FROM t") == "0 rows");
  CHECK(run("SELECT * FROM freshet_views WHERE lag_commits = 1 AND name LIKE 'v%'") == "100 rows");
}

TEST_CASE_FIXTURE(SmallDatabase, "a chain of insert-triggered views") {
  const auto link = [&](int i) {
    return run(concat("CREATE MATERIALIZED VIEW v", i, " TO t", i, " AS SELECT x FROM t", i - 1));
  };
  for (int i = 0; i <= 65; ++i) REQUIRE(run(concat("CREATE TABLE t", i, " (x INT)")) == "0 rows");
  for (int i = 1; i <= 64; ++i) REQUIRE(link(i) == "0 rows");
  CHECK(link(65) == "a chain of insert-triggered views may have at most 64");
  REQUIRE(run("INSERT INTO t0 VALUES (1)") == "0 rows");
  CHECK(run("SELECT * FROM t64") == "1 rows");
}

TEST_CASE_FIXTURE(SmallDatabase, "frames and windows") {
  const auto framed = [](std::string_view frame) {
    return concat("SELECT sum(x) OVER (ORDER BY ts ", frame, ") FROM t");
  };
  CHECK(run(framed("ROWS 1000000000 PRECEDING")) == "2 rows");
  CHECK(run(framed("ROWS 1000000001 PRECEDING")) ==
        "a frame may reach at most 1000000000 rows or groups from the current one");
  CHECK(run(framed("GROUPS BETWEEN CURRENT ROW AND 1000000001 FOLLOWING"))
            .starts_with("a frame may reach at most"));
  CHECK(run("SELECT " + numbered(100, "rank() OVER (ORDER BY x + #)") + " FROM t") == "2 rows");
  CHECK(run("SELECT " + numbered(101, "rank() OVER (ORDER BY x + #)") + " FROM t") ==
        "a query may have at most 100 different windows");

  REQUIRE(run("CREATE STREAM s (k INT) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON')") == "0 rows");
  const auto hopping = [](int seconds) {
    return concat("CREATE TABLE h AS SELECT k, count(*) AS n FROM s WINDOW HOPPING (SIZE ", seconds,
                  " SECONDS, ADVANCE BY 1 SECOND) GROUP BY k");
  };
  CHECK(run(hopping(100'001)) == "a row may be in at most 100000 windows");
  CHECK(run(hopping(100'000)) == "0 rows");
}

TEST_CASE_FIXTURE(SmallDatabase, "filled gaps") {
  const std::string too_many = "filling gaps may give at most 100000000 rows";
  // The rows are 151 days apart, which is 13,046,400 seconds.
  CHECK(run("SELECT ts, sum(x) FROM t SAMPLE BY 200T FILL(NULL) LIMIT 200000") == "200000 rows");
  CHECK(run("SELECT ts, k, sum(x) FROM t SAMPLE BY 200T FILL(NULL) LIMIT 200000") == too_many);
  CHECK(run("SELECT time_bucket_gapfill('1 us', ts, '0001-01-01', '9999-01-01'), sum(x) FROM t GROUP BY 1") ==
        too_many);
}

}  // namespace
}  // namespace freshet
