#include "sql/support.h"

namespace freshet::test {
namespace {

void check_expressions(std::initializer_list<Example> examples) { check_all(expression_tree, examples); }

TEST_CASE("operators bind as in PostgreSQL") {
  check_expressions({
      {"a + b * c - d", "(- (+ a (* b c)) d)"},
      {"a ^ b ^ c % d", "(% (^ (^ a b) c) d)"},
      {"-a ^ 2", "(^ (- a) 2)"},
      {"-a::int", "(- (CAST a int))"},
      {"a || b + c & d", "(& (|| a (+ b c)) d)"},
      {"~a + 1 << 2", "(<< (~ (+ a 1)) 2)"},
      {"a OR b AND NOT c = d OR e", "(OR a (AND b (not (= c d))) e)"},
      {"NOT a IS NULL", "(not (ISNULL a))"},
      {"a = b IS NOT NULL", "(NOTNULL (= a b))"},
      {"a LIKE b || c = d", "(= (like a (|| b c)) d)"},
      {"a BETWEEN 1 AND 2 + 3 AND b", "(AND (BETWEEN a 1 (+ 2 3)) b)"},
      {"a + b AT TIME ZONE 'UTC'", "(+ a (timezone 'UTC' b))"},
      {"(a + b) * +c", "(* (+ a b) c)"},
      {"a-1", "(- a 1)"},
      {"a<-1", "(< a -1)"},
  });
}

TEST_CASE("other spellings become the basic operators") {
  check_expressions({
      {"a != b", "(<> a b)"},
      {"a == b", "(= a b)"},
      {"a NOT IN (1, 2)", "(not (IN a 1 2))"},
      {"a not between 1 and 2", "(not (BETWEEN a 1 2))"},
      {"a NOT ILIKE 'x!%' ESCAPE '!'", "(not (ilike a 'x!%' '!'))"},
      {"a IS TRUE", "(SAME a TRUE)"},
      {"a IS NOT FALSE", "(DISTINCT a FALSE)"},
      {"a IS UNKNOWN", "(ISNULL a)"},
      {"a NOTNULL", "(NOTNULL a)"},
      {"a IS NOT DISTINCT FROM b + 1", "(SAME a (+ b 1))"},
      {"CASE WHEN a THEN 1 WHEN b THEN 2 END", "(CASE a 1 b 2 NULL)"},
      {"CASE a WHEN 1 THEN start ELSE end END", "(SWITCH a 1 start end)"},
  });
}

TEST_CASE("numbers") {
  check_expressions({
      {"-9223372036854775808", "-9223372036854775808"},
      {"9223372036854775807", "9223372036854775807"},
      {"9223372036854775808", "real:9223372036854775808"},
      {"1_000_000L", "1000000"},
      {"- -1", "(- -1)"},
      {"-1_0.5e-3", "real:-10.5e-3"},
      {"1__0", "invalid number '1__0'"},
      {"1_", "invalid number '1_'"},
      {"1.5L", "invalid number '1.5L'"},
      {"12abc", "invalid number '12abc'"},
      {"1e", "invalid number '1e'"},
      {"1e999", "the number '1e999' is out of range"},
  });
  CHECK_EQ(parse_expression(".25")->real, 0.25);
  CHECK_EQ(parse_expression("-2.E+3")->real, -2000.0);
  CHECK_EQ(parse_expression("1e-999")->real, 0.0);
}

TEST_CASE("strings and typed literals") {
  check_expressions({
      {"'it''s'", "'it's'"},
      {"''''", "'''"},
      {R"('a\')", R"('a\')"},
      {"TIMESTAMP '2026-01-02'", "(CAST '2026-01-02' timestamp)"},
      {"timestamp with time zone 'x'", "(CAST 'x' timestamp with time zone)"},
      {"DATE '2026-01-02' + 1", "(+ (CAST '2026-01-02' date) 1)"},
      {"INTERVAL '1 hour'", "(CAST '1 hour' interval)"},
      {"INTERVAL '5' MINUTE", "(CAST '5 minute' interval)"},
      {"INTERVAL -7 DAYS", "(CAST '-7 day' interval)"},
      {"interval - 7", "(- interval 7)"},
      {"INTERVAL 7", "expected a unit of time, found the end of the statement"},
  });
}

TEST_CASE("type names") {
  check_expressions({
      {"CAST(a AS Double  Precision)", "(CAST a double precision)"},
      {"TRY_CAST(a AS DECIMAL(18, 2))", "(TRY a decimal/18/2)"},
      {"a::character varying(9)::text", "(CAST (CAST a character varying/9) text)"},
      {"a::timestamp(3) without time zone", "(CAST a timestamp without time zone/3)"},
      {"a::LowCardinality(Nullable(String))", "(CAST a lowcardinality<nullable<string>>)"},
      {"a::DateTime64(3, 'Asia/Tokyo')", "(CAST a datetime64/3@Asia/Tokyo)"},
      {"a::struct(X int[], double precision)", "(CAST a struct<X:array<int>><double precision>)"},
  });
}

TEST_CASE("names") {
  check_expressions({
      {"Sch.Tab.Col", "Sch.Tab.Col"},
      {R"("a ""b"""."from")", R"(a "b".from)"},
      {"`x``y`", "x`y"},
      {"t.order", "t.order"},
      {"größe + 温度", "(+ größe 温度)"},
      {R"("")", "a name cannot be empty or hold a zero byte"},
  });
  CHECK(parse_expression(R"("a")")->quoted);
  CHECK_FALSE(parse_expression("a")->quoted);
}

TEST_CASE("calls") {
  check_expressions({
      {"COUNT(*) + count()", "(+ (count *) (count))"},
      {"Tools.Lower(a)", "(tools.lower a)"},
      {"Public.Lower(a)", "(lower a)"},
      {"left(a, 2)", "(left a 2)"},
      {"f(a, Origin => 1)", "(f a (origin=> 1))"},
      {"count(DISTINCT a) FILTER (WHERE b)", "(count a distinct filter[b])"},
      {"string_agg(a, ',' ORDER BY b DESC)", "(string_agg a ',' order[b:desc])"},
      {"percentile_cont(0.5) WITHIN GROUP (ORDER BY a)", "(percentile_cont real:0.5 within[a])"},
      {"lag(a) IGNORE NULLS OVER w", "(lag a ignore <named[w]>)"},
      {"lag(a RESPECT NULLS) OVER (w)", "(lag a respect <base[w]>)"},
  });
  CHECK(parse_expression("f(a)")->call() == nullptr);
}

TEST_CASE("special forms become plain calls") {
  check_expressions({
      {"EXTRACT(HOUR FROM ts)", "(date_part 'hour' ts)"},
      {"SUBSTRING(a FROM 2 FOR 3)", "(substring a 2 3)"},
      {"SUBSTRING(a FOR 3)", "(substring a 1 3)"},
      {"substring(a, 2, 3)", "(substring a 2 3)"},
      {"POSITION('x' || b IN a)", "(strpos a (|| 'x' b))"},
      {"TRIM(LEADING 'x' FROM a)", "(ltrim a 'x')"},
      {"TRIM(TRAILING FROM a)", "(rtrim a)"},
      {"TRIM(BOTH 'x' FROM a)", "(trim a 'x')"},
      {"trim(leading, 'x')", "(trim leading 'x')"},
      {"CURRENT_TIMESTAMP - current_date()", "(- (now) (current_date))"},
      {R"("current_date")", "current_date"},
  });
}

TEST_CASE("windows") {
  check_expressions({
      {"f() OVER ()", "(f <>)"},
      {"f() OVER (PARTITION BY a, b ORDER BY ts ROWS 2 PRECEDING)",
       "(f <partition[a b] order[ts] rows[-2 current]>)"},
      {"f() OVER (w RANGE '1' HOUR PRECEDING EXCLUDE CURRENT ROW)",
       "(f <base[w] range[-1hour current exclude]>)"},
      {"f() OVER (RANGE 1 YEAR PRECEDING EXCLUDE TIES)", "(f <range[-1year current exclude ties]>)"},
      {"f() OVER (RANGE BETWEEN 2 DAYS PRECEDING AND 250 MILLISECONDS PRECEDING EXCLUDE NO OTHERS)",
       "(f <range[-2day -250millisecond]>)"},
      {"f() OVER (RANGE INTERVAL '1 hour' PRECEDING)", "(f <range[-(CAST '1 hour' interval) current]>)"},
      {"f() OVER (GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)", "(f <groups[+1 +all]>)"},
      {"f() OVER (ORDER BY rows CUMULATIVE)", "(f <order[rows] rows[-all current]>)"},
      {"f() OVER (ANCHOR DAILY '09:30' 'Asia/Tokyo')", "(f <daily[570] zone[Asia/Tokyo]>)"},
      {"f() OVER (ROWS CURRENT ROW ANCHOR EXPRESSION a / 2)", "(f <rows[current current] anchor[(/ a 2)]>)"},
  });
}

TEST_CASE("a parenthesis opens a subquery or an expression") {
  check_expressions({
      {"(SELECT 1)", "(QUERY {select[1]})"},
      {"((SELECT 1) + 2)", "(+ (QUERY {select[1]}) 2)"},
      {"((SELECT (1)) UNION SELECT 2)", "(QUERY {{select[1]} union {select[2]}})"},
      {"a IN ((SELECT 1))", "(INQUERY a {select[1]})"},
      {"a IN ((SELECT 1), 2)", "(IN a (QUERY {select[1]}) 2)"},
      {"NOT EXISTS (VALUES (1))", "(not (EXISTS {row[1]}))"},
      {"(values)", "values"},
      {"1; 2", "expected the end of the expression, found ';'"},
  });
}

TEST_CASE("each node spans its own text") {
  constexpr std::string_view kText = " (é + -1) * f(t.b::int) /* c */ NOT IN (DATE 'x') ";
  const auto root = parse_expression(kText);
  REQUIRE(root.has_value());
  CHECK_EQ(spanned(kText, root->span), std::string(trim(kText)));
  const auto& membership = root->arguments[0].arguments;
  CHECK_EQ(spanned(kText, membership[0].span), "(é + -1) * f(t.b::int)");
  CHECK_EQ(spanned(kText, membership[1].span), "DATE 'x'");
  CHECK_EQ(spanned(kText, membership[1].arguments[0].span), "'x'");
  const auto& factors = membership[0].arguments;
  CHECK_EQ(spanned(kText, factors[0].span), "(é + -1)");
  CHECK_EQ(spanned(kText, factors[0].arguments[1].span), "-1");
  const ast::Expr& cast = factors[1].arguments[0];
  CHECK_EQ(spanned(kText, cast.type()->span), "int");
  CHECK_EQ(spanned(kText, cast.arguments[0].span), "t.b");
  CHECK_EQ(spanned(kText, cast.arguments[0].table()->span), "t");
}

TEST_CASE("a special form does not take what only looks like it") {
  check_all(printed,
            {
                {"SELECT extract(lower(a), 'b'), position(a, b, 2)",
                 "SELECT extract(lower(a), 'b'), position(a, b, 2)"},
                {"SELECT f() FROM last AS nulls", "SELECT f() FROM last AS nulls"},
                {"SELECT a = ANY([1, 2])", "SELECT a IN (1, 2)"},
                {"SELECT a = ANY(array(DISTINCT b))", R"(SELECT a = ANY ("array"(DISTINCT b)))"},
                {"SELECT 1 GROUP BY (row(*))", "SELECT 1 GROUP BY row(*)"},
                {"SELECT interval LIKE day, interval + a", R"(SELECT "interval" LIKE "day", "interval" + a)"},
            });
}

}  // namespace
}  // namespace freshet::test
