#include "sql/support.h"

namespace freshet::test {
namespace {

void check_queries(std::initializer_list<Example> examples) { check_all(query_tree, examples); }

TEST_CASE("select lists") {
  check_queries({
      {"SELECT *, t.*, s.t.*, a b, c AS from, FROM t", "select[* t.* s.t.* a:b c:from] from[t]"},
      {"SELECT a, offset,", "select[a offset]"},
      {"SELECT DISTINCT ON (a, b) c", "distinct on[a b] select[c]"},
      {"SELECT a FROM t WHERE b GROUP BY a, 2 HAVING c", "select[a] from[t] where[b] group[a 2] having[c]"},
      {"SELECT a FROM t GROUP BY ALL", "select[a] from[t] group-all"},
      {"SELECT a FROM t WINDOW w AS (PARTITION BY k), v AS (w ORDER BY ts)",
       "select[a] from[t] w=<partition[k]> v=<base[w] order[ts]>"},
  });
}

TEST_CASE("everyday words are names") {
  for (const std::string_view word :
       {"timestamp", "time", "date",  "symbol", "value",  "day",    "rows",  "range",
        "change",    "key",  "side",  "first",  "last",   "view",   "start", "end",
        "interval",  "open", "close", "index",  "sample", "latest", "filter"}) {
    CHECK_EQ(query_tree(concat("SELECT ", word, ", f(x) ", word, " FROM t ", word, " ORDER BY ", word)),
             concat("select[", word, " (f x):", word, "] from[t:", word, "] order[", word, ']'));
    CHECK_EQ(parse_as<ast::CreateTable>(concat("CREATE TABLE t (", word, " INT)")).columns.size(), 1);
  }
}

TEST_CASE("sources and joins") {
  check_queries({
      {"SELECT 1 FROM 'my table', s.t u", "select[1] from[(cross my table s.t:u)]"},
      {"SELECT 1 FROM Generate_Series(1, 3) AS g(i)", "select[1] from[generate_series([1 3]):g columns[i]]"},
      {"SELECT 1 FROM live_views()", "select[1] from[live_views()]"},
      {"SELECT 1 FROM (VALUES (1, 2), (3, 4)) v", "select[1] from[{row[1 2] row[3 4]}:v]"},
      {"SELECT 1 FROM a, b JOIN c ON x LEFT OUTER JOIN d USING (k)",
       "select[1] from[(cross a (left (inner b c on[x]) d using[k]))]"},
      {"SELECT 1 FROM a FULL JOIN (b CROSS JOIN c) ON x", "select[1] from[(full a (cross b c) on[x])]"},
      {"SELECT 1 FROM ((SELECT 2) a NATURAL RIGHT JOIN b)",
       "select[1] from[(natural right {select[2]}:a b)]"},
      {"SELECT 1 FROM a ASOF JOIN b ON (j, k) TOLERANCE 250T",
       "select[1] from[(asof a b using[j k] tolerance[250millisecond])]"},
      {"SELECT 1 FROM a LT JOIN b ON k", "select[1] from[(lt a b using[k])]"},
      {"SELECT 1 FROM a ASOF JOIN b ON (a.k = b.k)", "select[1] from[(asof a b on[(= a.k b.k)])]"},
      {"SELECT 1 FROM a ASOF JOIN b", "select[1] from[(asof a b)]"},
  });
}

TEST_CASE("time series clauses") {
  check_queries({
      {"SELECT * FROM t WHERE a LATEST ON ts PARTITION BY j, k",
       "select[*] from[t] where[a] latest[ts] by[j k]"},
      {"SELECT a FROM t SAMPLE BY 3M ALIGN TO FIRST OBSERVATION",
       "select[a] from[t] sample[3month] observation"},
      {"SELECT a FROM t SAMPLE BY 3m FROM 'x' TO 'y' FILL(NONE, NULL, PREV, LINEAR, -1) "
       "ALIGN TO CALENDAR TIME ZONE 'z' WITH OFFSET '00:15'",
       "select[a] from[t] sample[3minute] since['x'] until['y'] fill[none null prev linear -1] "
       "zone['z'] shift['00:15']"},
  });
}

TEST_CASE("set operations and WITH") {
  check_queries({
      {"SELECT 1 UNION ALL SELECT 2 INTERSECT SELECT 3 EXCEPT SELECT 4 ORDER BY 1",
       "{{select[1]} union-all {{select[2]} intersect {select[3]}}} except {select[4]} order[1]"},
      {"(SELECT 1 LIMIT 1) UNION DISTINCT VALUES (2)", "{select[1] limit[1]} union {row[2]}"},
      {"WITH a (x) AS (SELECT 1), b AS (SELECT 2) SELECT 3",
       "a columns[x]={select[1]} b={select[2]} select[3]"},
      {"WITH a AS (SELECT 1) (WITH b AS (SELECT 2) SELECT 3)",
       "a={select[1]} select[*] from[{b={select[2]} select[3]}]"},
  });
}

TEST_CASE("order and limits") {
  check_queries({
      {"SELECT a ORDER BY a ASC NULLS FIRST, b DESC NULLS LAST", "select[a] order[a:first b:desc:last]"},
      {"SELECT a LIMIT 2 OFFSET 3", "select[a] limit[2] offset[3]"},
      {"SELECT a OFFSET 3 ROWS FETCH NEXT 2 ROWS ONLY", "select[a] limit[2] offset[3]"},
      {"SELECT a FETCH FIRST ROW ONLY", "select[a] limit[1]"},
      {"SELECT a LIMIT ALL", "select[a]"},
      {"SELECT a LIMIT -7, -3", "select[a] limit[-7] to[-3]"},
      {"((SELECT a)) LIMIT 2", "select[a] limit[2]"},
      {"(SELECT a LIMIT 2) ORDER BY a", "select[*] from[{select[a] limit[2]}] order[a]"},
  });
}

}  // namespace
}  // namespace freshet::test
