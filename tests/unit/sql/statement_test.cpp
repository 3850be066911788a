#include "sql/support.h"

namespace freshet::test {
namespace {

using ast::ObjectKind;
using ast::TimeUnit;

TEST_CASE("CREATE TABLE") {
  constexpr std::string_view kText =
      "CREATE TABLE IF NOT EXISTS s.Ticks (ts TIMESTAMP NOT NULL, k SYMBOL CAPACITY 64 NOCACHE INDEX UNIQUE, "
      "x DOUBLE DEFAULT 1 + 2 NOT NULL, y INT NULL, PRIMARY KEY (ts, k)) TIMESTAMP(ts) PARTITION BY WEEK "
      "TTL 2 MONTHS BYPASS WAL DEDUP UPSERT KEYS(ts, k) OWNED BY 'ops'";
  const auto table = parse_as<ast::CreateTable>(kText);
  CHECK(table.if_not_exists);
  CHECK_EQ(table.name.schema.text, "s");
  CHECK_EQ(spanned(kText, table.name.name.span), "Ticks");
  REQUIRE_EQ(table.columns.size(), 4);
  CHECK_FALSE(table.columns[0].symbol_options.known());
  CHECK_EQ(spanned(kText, table.columns[1].symbol_options), "CAPACITY 64 NOCACHE INDEX");
  CHECK_EQ(print(table.columns[2].default_value.value()), "(+ 1 2)");
  CHECK(table.columns[2].not_null);
  CHECK_FALSE(table.columns[3].not_null);
  REQUIRE_EQ(table.keys.size(), 2);
  CHECK_FALSE(table.keys[0].primary);
  CHECK_EQ(table.keys[0].columns[0].text, "k");
  CHECK_EQ(spanned(kText, table.keys[1].span), "PRIMARY KEY (ts, k)");
  CHECK_EQ(table.timestamp.value().text, "ts");
  CHECK(table.partition_by.value().unit == ast::PartitionUnit::kWeek);
  CHECK_EQ(table.ttl.value().count, 2);
  CHECK(table.ttl.value().unit == TimeUnit::kMonth);
  CHECK_FALSE(table.wal.value());
  CHECK_EQ(table.dedup_keys.size(), 2);
  CHECK_EQ(table.owner.value().text, "ops");
}

TEST_CASE("TIMESTAMP after the query of CREATE TABLE is no alias") {
  const auto table = parse_as<ast::CreateTable>("CREATE TABLE t AS SELECT * FROM u TIMESTAMP(ts) TTL 3d");
  CHECK_EQ(print(*table.query), "select[*] from[u]");
  CHECK_EQ(table.timestamp.value().text, "ts");
  CHECK(table.ttl.value().unit == TimeUnit::kDay);
}

TEST_CASE("ALTER TABLE") {
  using Action = ast::AlterTable::Action;
  const auto alter = [](std::string_view action) {
    return parse_as<ast::AlterTable>(concat("ALTER TABLE t ", action));
  };
  CHECK_EQ(print(alter("ADD COLUMN x Nullable(Int8)").column.type), "nullable<tinyint>");
  CHECK(alter("ADD IF NOT EXISTS x INT").if_not_exists);
  CHECK_EQ(alter("DROP COLUMN a, b").names.size(), 2);
  CHECK_EQ(alter("RENAME COLUMN a TO b").names.at(1).text, "b");
  CHECK(alter("RENAME TO u").action == Action::kRename);
  CHECK_EQ(alter("SET TTL 12h").ttl.count, 12);
  CHECK_EQ(alter("DROP PARTITION LIST 'a', 'b'").expressions.at(1).text, "b");
  CHECK(alter("DROP PARTITION WHERE ts < 1").action == Action::kDropPartitionWhere);
  CHECK_EQ(alter("DEDUP ENABLE UPSERT KEYS(ts)").names.at(0).text, "ts");
  CHECK(alter("DEDUP DISABLE").action == Action::kDisableDedup);
}

TEST_CASE("DROP") {
  const auto drop = parse_as<ast::Drop>("DROP LIVE VIEW IF EXISTS 'a b' CASCADE");
  CHECK(drop.kind == ObjectKind::kLiveView);
  CHECK(drop.if_exists);
  CHECK(drop.cascade);
  CHECK_EQ(drop.names[0].name.text, "a b");
  CHECK(parse_as<ast::Drop>("DROP MATERIALIZED VIEW v").kind == ObjectKind::kMaterializedView);
  CHECK_FALSE(parse_as<ast::Drop>("DROP TABLE t RESTRICT").cascade);
}

TEST_CASE("INSERT") {
  const auto insert = parse_as<ast::Insert>("INSERT INTO t (a, b) VALUES (1, DEFAULT), (?, ?)");
  CHECK_EQ(insert.columns.size(), 2);
  CHECK_EQ(print(*insert.query), "row[1 DEFAULT] row[$1 $2]");
  CHECK(parse_as<ast::Insert>("INSERT INTO t DEFAULT VALUES").query == nullptr);
  CHECK_EQ(print(*parse_as<ast::Insert>("INSERT INTO t (SELECT 1)").query), "select[1]");
  CHECK_EQ(print(*parse_as<ast::Insert>("INSERT INTO t (a) (SELECT 1)").query), "select[1]");
}

TEST_CASE("UPDATE, DELETE and TRUNCATE") {
  const auto update = parse_as<ast::Update>("UPDATE t u SET a = a = 1, b = DEFAULT WHERE c");
  CHECK_EQ(update.alias.value().text, "u");
  CHECK_EQ(print(update.assignments.at(0).value), "(= a 1)");
  CHECK_EQ(print(update.assignments.at(1).value), "DEFAULT");
  CHECK_EQ(print(update.where.value()), "c");
  CHECK_EQ(print(parse_as<ast::Delete>("DELETE FROM t WHERE a").where.value()), "a");
  CHECK_FALSE(parse_as<ast::Delete>("DELETE FROM t").where.has_value());
  CHECK_EQ(parse_as<ast::Truncate>("TRUNCATE TABLE t").table.name.text, "t");
}

TEST_CASE("COPY") {
  const auto from =
      parse_as<ast::CopyFrom>("COPY t (a) FROM 'f.csv' WITH (HEADER, On_Error SKIP, NULL = '')");
  CHECK_EQ(from.columns.size(), 1);
  CHECK_EQ(from.path.text, "f.csv");
  std::string options;
  for (const ast::Option& option : from.options)
    options += concat(option.name.text, '=', print(option.value), ' ');
  CHECK_EQ(options, "header=TRUE on_error='SKIP' null='' ");
  CHECK_EQ(print(*parse_as<ast::CopyTo>("COPY t TO 'f'").query), "select[*] from[t]");
  CHECK_EQ(print(*parse_as<ast::CopyTo>("COPY t (a, b) TO 'f'").query), "select[a b] from[t]");
  CHECK_EQ(parse_as<ast::CopyTo>("COPY (SELECT 1) TO 'f' (FORMAT csv)").options.size(), 1);
}

TEST_CASE("CREATE LIVE VIEW") {
  constexpr std::string_view kText =
      "CREATE LIVE VIEW IF NOT EXISTS 'v' FLUSH EVERY 250ms PARTITION BY NONE START FROM '2026-03-04' "
      "IN MEMORY 2m AS (\nSELECT a FROM t -- note\n) OWNED BY ops;";
  const auto view = parse_as<ast::CreateLiveView>(kText);
  CHECK(view.if_not_exists);
  CHECK_EQ(view.flush_every.count, 250);
  CHECK(view.flush_every.unit == TimeUnit::kMillisecond);
  CHECK(view.in_memory.value().unit == TimeUnit::kMinute);
  CHECK(view.partition_by.value().unit == ast::PartitionUnit::kNone);
  CHECK(view.start_from.kind == ast::StartFrom::Kind::kTimestamp);
  CHECK_EQ(view.start_from.timestamp, "2026-03-04");
  CHECK_EQ(spanned(kText, view.query_text), "SELECT a FROM t");
  CHECK_EQ(view.owner.value().text, "ops");
}

TEST_CASE("CREATE VIEW and ALTER VIEW") {
  constexpr std::string_view kText =
      "CREATE OR REPLACE MATERIALIZED VIEW v WITH (a.B = '90d') AS (SELECT 1) UNION (SELECT 2)";
  const auto view = parse_as<ast::CreateView>(kText);
  CHECK(view.or_replace);
  CHECK(view.materialized);
  CHECK_EQ(view.options.at(0).name.text, "a.b");
  CHECK_EQ(spanned(kText, view.query_text), "(SELECT 1) UNION (SELECT 2)");

  using Action = ast::AlterView::Action;
  CHECK(parse_as<ast::AlterView>("ALTER LIVE VIEW v SUSPEND WAL").action == Action::kSuspendWal);
  CHECK_EQ(parse_as<ast::AlterView>("ALTER LIVE VIEW v RESUME WAL FROM TXN 7").from_transaction.value(), 7);
  CHECK(parse_as<ast::AlterView>("ALTER VIEW v RESUME").action == Action::kResume);
  CHECK(parse_as<ast::AlterView>("ALTER VIEW v REBUILD").action == Action::kRebuild);
}

TEST_CASE("short statements") {
  CHECK_EQ(parse_as<ast::CheckView>("CHECK VIEW v").name.name.text, "v");
  CHECK(parse_as<ast::ShowCreate>("SHOW CREATE LIVE VIEW v").kind == ObjectKind::kLiveView);
  CHECK_EQ(parse_as<ast::Describe>("SHOW COLUMNS FROM t").name.name.text, "t");
  CHECK_EQ(parse_as<ast::Describe>("DESCRIBE t").name.name.text, "t");
  CHECK_EQ(parse_as<ast::Set>("SET Live.In.Memory TO -5").name.text, "live.in.memory");
  CHECK_EQ(print(parse_as<ast::Set>("SET rewrite = on").value), "'on'");
  CHECK(parse_as<ast::Transaction>("ROLLBACK WORK").action == ast::Transaction::Action::kRollback);
  parse_as<ast::ShowTables>("show tables");
  parse_as<ast::Checkpoint>("CHECKPOINT");
  const auto explain = parse_as<ast::Explain>("EXPLAIN ANALYZE DELETE FROM t");
  CHECK(explain.analyze);
  CHECK(std::holds_alternative<ast::Delete>(explain.statement->node));
}

TEST_CASE("indexes, procedures and settings") {
  const auto index =
      parse_as<ast::CreateIndex>("CREATE UNIQUE INDEX IF NOT EXISTS i ON t USING btree (a, b DESC)");
  CHECK(index.unique);
  CHECK(index.if_not_exists);
  CHECK_EQ(index.items.size(), 2);
  CHECK_EQ(parse_as<ast::DropIndex>("DROP INDEX IF EXISTS public.i CASCADE").name.name.text, "i");
  CHECK_EQ(parse_as<ast::ShowSetting>("SHOW Timescaledb.License").name.text, "timescaledb.license");
  CHECK_EQ(parse_as<ast::Set>("SET TIME ZONE 'UTC'").name.text, "timezone");
  CHECK_EQ(print(parse_as<ast::Set>("SET a = $x$1$$;$x$").value), "'1$$;'");
  CHECK_FALSE(
      parse_as<ast::CreateView>("CREATE MATERIALIZED VIEW v AS SELECT a FROM t WITH NO DATA").with_data);
  parse_as<ast::CallProcedure>("CALL p(1, b => 2, c := 3)");
}

TEST_CASE("only the first statement is read") {
  constexpr std::string_view kText = "\xEF\xBB\xBF ;; /* a /* b; */ */ SELECT $3,\r\n';' -- ;\r\n ; '\xFF";
  const auto parsed = parse_statement(kText);
  REQUIRE(parsed.has_value());
  CHECK_EQ(spanned(kText, parsed->statement.value().span), "SELECT $3,\r\n';'");
  CHECK_EQ(parsed->consumed, kText.size() - 3);
  CHECK_EQ(parsed->parameter_count, 3);
  CHECK_EQ(parse_statement("SELECT 1 -- end")->consumed, 15);
}

TEST_CASE("a text without a statement is consumed whole") {
  for (const std::string_view text : {"", " \n", "; -- a\n;", "/* a */"}) {
    const auto parsed = parse_statement(text);
    REQUIRE(parsed.has_value());
    CHECK_FALSE(parsed->statement.has_value());
    CHECK_EQ(parsed->consumed, text.size());
  }
}

TEST_CASE("statement_length") {
  CHECK_EQ(statement_length("a; b;"), 2);
  CHECK_EQ(statement_length(";"), 1);
  CHECK_EQ(statement_length("';''' \";\" `;`;"), 14);
  CHECK_EQ(statement_length("-- ;\n/*/*;*/;*/;"), 16);
  CHECK_EQ(statement_length("# '\xFF;' \xFF;"), 9);
  CHECK_EQ(statement_length("$$;$$ $a$ $$; $a$; b;"), 18);
  for (const std::string_view text : {"", "a", "';", "$a$;$$;", "/* /* */ ;", "-- ;"})
    CHECK_EQ(statement_length(text), 0);
}

TEST_CASE("clauses may follow the query that a row of columns is set to") {
  CHECK_EQ(printed("UPDATE t SET (a, b) = (SELECT 1, 2), (c, d) = (3, DEFAULT) WHERE e"),
           "UPDATE t SET (a, b) = (SELECT 1, 2), (c, d) = ROW(3, DEFAULT) WHERE e");
}

TEST_CASE("short statements stand for longer ones") {
  check_all(printed, {
                         {"SHOW ALL", "SELECT * FROM pg_catalog.pg_settings"},
                         {"SUBSCRIBE TO v FROM COMMIT 7", "SUBSCRIBE TO (SELECT * FROM v) FROM COMMIT 7"},
                         {"ALTER TABLE t ALTER a SYMBOL CAPACITY 8", "ALTER TABLE t ALTER COLUMN a CACHE"},
                         {"ALTER USER u ENABLE", "ALTER USER u ENABLE"},
                         {"ALTER SERVICE ACCOUNT u DISABLE", "ALTER SERVICE ACCOUNT u DISABLE"},
                         {"CREATE INDEX ON t (a) WHERE (SELECT 1 FROM u FINAL)", "CREATE INDEX ON t (a)"},
                     });
}

TEST_CASE("a list of options is parsed by itself") {
  const auto options = parse_options("A.b = 1, c off");
  REQUIRE(options.has_value());
  REQUIRE_EQ(options->size(), 2);
  CHECK_EQ(options->front().name.text, "a.b");
  CHECK_EQ(print(options->back().value), "'off'");
  CHECK_EQ(parse_options("a = 1)").error().message(), "expected the end of the options, found ')'");
}

}  // namespace
}  // namespace freshet::test
