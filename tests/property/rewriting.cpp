#include "rewriting.h"

#include <algorithm>

#include "player.h"

namespace property {
namespace {

using Texts = std::vector<std::string>;

constexpr int64_t kStart = 1'772'236'800 * kSecond;  // 2026-02-28, so that a month ends
constexpr int64_t kSpan = 3 * kDay;

struct Shape {
  Texts filter;
  Texts keys;
  std::string bucket;
  Texts aggregates;
};

// The parts that shapes are made of.
struct Language {
  Texts filters;
  Texts keys;
  Texts buckets;  // the finer ones first
  Texts aggregates;
};

const Language kSql{
    {"k IN ('a', 'b')", "k = 'a'", "g >= 2", "g > 2", "g = 3", "x > 0", "k IS NOT NULL",
     "(g < 2 OR k = 'b')"},
    {"k", "g", "g % 2"},
    {"time_bucket('10 minutes', t)", "time_bucket('1 hour', t)", "time_bucket('90 minutes', t)",
     "time_bucket('1 day', t)", "date_trunc('hour', t)", "time_bucket('1 day', t, 'Asia/Kolkata')",
     "time_bucket('2 hours', t, INTERVAL '20 minutes')", "date_trunc('month', t)", "t::DATE"},
    {"count(*)",
     "count(x)",
     "sum(x)",
     "avg(x)",
     "sum(g)",
     "avg(g)",
     "min(x)",
     "max(k)",
     "stddev(x)",
     "var_pop(x)",
     "first(x)",
     "last(x, t)",
     "last_not_null(k)",
     "count(DISTINCT k)",
     "median(x)",
     "approx_quantile(x, 0.9)",
     "approx_quantile(x, 0.1)",
     "approx_count_distinct(x)",
     "sum(x) FILTER (WHERE g = 1)",
     "bool_or(x > 5)",
     "corr(x, g)",
     "covar_pop(x, g)",
     "covar_samp(x, g)",
     "sum(d)",
     "avg(d)",
     "average(stats_agg(x))"}};

const Language kPipe{
    {"k=a", "k IN (a, b)", "k=A*", "g>=2", "g>2", "x>0", "k=*", "NOT k=b", "(g<2 OR k=b)"},
    {"k", "g", "source"},
    {"time_bucket(_time, \"10m\")", "time_bucket(_timestamp, \"1h\")", "time_bucket(_time, \"90m\")",
     "time_bucket(_time, \"1d\")", "time_bucket(_time, \"7m\")", "time_bucket(_time, \"2d\")"},
    {"count", "count(x)", "sum(x)", "avg(x)", "min(x)", "max(k)", "dc(x)", "dc(k)", "p90(x)", "median(x)",
     "stdev(x)", "count(eval(x>5))", "latest(x)"}};

class RewritePlay : Player {
 public:
  RewritePlay(uint64_t seed, RewriteCounts& counts)
      : Player(seed), is_pipe_(seed % 2 == 0), counts_(counts) {}

  std::optional<Failure> play() {
    open();
    if (!is_pipe_)
      run("CREATE TABLE r (t TIMESTAMP NOT NULL, k SYMBOL, g INT, x DOUBLE, d DECIMAL(9, 2)); "
          "SELECT create_hypertable('r', by_range('t', INTERVAL '6 hours'))");
    insert();
    for (int step = 0; step < 25 && !failure_; ++step) {
      if (views_.size() < 3 && (views_.empty() || random_.percent(30))) add_view();
      change();
      for (int query = 0; query < 4; ++query) compare_answers();
    }
    database_.close();
    return failure_;
  }

 private:
  const Language& language() const { return is_pipe_ ? kPipe : kSql; }
  void open() { require(database_.open(now_, nullptr, disk_.file_system()).ok(), "it does not open"); }

  void run(const std::string& sql) {
    if (failure_) return;
    script_.append(sql).append(";\n");
    freshet_error* error = nullptr;
    const bool ok = freshet_execute(database_.connection(), sql.c_str(), sql.size(), &error) == FRESHET_OK;
    require(ok, ok ? "" : freshet_error_message(error));
    freshet_error_free(error);
  }

  // Many are on the edge of a bucket.
  int64_t some_time() {
    const auto step = random_.pick<int64_t>({1, 10 * kMinute, kHour});
    const int64_t time = kStart + (random_.between(0, kSpan / step) * step);
    return time - (random_.percent(15) ? 1 : 0);
  }

  std::string some_row() {
    const std::string time = quoted_time(some_time());
    const auto key = random_.pick<std::string>({"'a'", "'a'", "'b'", "'Ab'", "NULL"});
    const std::string group = std::to_string(random_.between(1, 4));
    const std::string number = random_.percent(10)  ? "NULL"
                               : random_.percent(5) ? random_.pick<std::string>({"1e17", "-1e17", "1e-9"})
                                                    : std::to_string(random_.between(-20, 300)) + ".1";
    if (!is_pipe_) return join({"(" + time, key, group, number, group + ".25)"});
    const std::string value =
        random_.percent(5) ? random_.pick<std::string>({"'many'", "'7'", "true"}) : number;
    return join({"(json_object('k'", key, "'g'", group, "'x'", value + ")::TEXT", "'s" + group + "'",
                 time + "::TIMESTAMP)"});
  }

  void insert() {
    Texts rows(random_.pick<size_t>({1, 5, 40, 250}));
    for (std::string& row : rows) row = some_row();
    run((is_pipe_ ? "INSERT INTO INDEX 'r' VALUES " : "INSERT INTO r VALUES ") + join(rows));
  }

  Texts some_of(const Texts& all, int chance) {
    Texts chosen;
    std::ranges::copy_if(all, std::back_inserter(chosen),
                         [&](const std::string&) { return random_.percent(chance); });
    return chosen;
  }

  std::string text_of(const Shape& shape, const Texts& limits = {}) const {
    Texts keys = shape.keys;
    if (!shape.bucket.empty()) keys.push_back(shape.bucket);
    Texts named = keys;
    for (size_t i = 0; i < named.size(); ++i) named[i] += " AS k" + std::to_string(i);
    Texts results = shape.aggregates;
    for (size_t i = 0; i < results.size(); ++i) results[i] += " AS a" + std::to_string(i);
    if (is_pipe_) {
      return join(
          {"| from r", join(shape.filter, " "), "| stats", join(results),
           keys.empty() ? "" : "by " + join(named), limits.empty() ? "" : "| timerange " + join(limits, " ")},
          " ");
    }
    Texts terms = shape.filter;
    terms.insert(terms.end(), limits.begin(), limits.end());
    named.insert(named.end(), results.begin(), results.end());
    return join({"SELECT", join(named), "FROM r", terms.empty() ? "" : "WHERE " + join(terms, " AND "),
                 keys.empty() ? "" : "GROUP BY " + join(keys)},
                " ");
  }

  void add_view() {
    Shape shape{some_of(language().filters, 8), some_of(language().keys, 60)};
    const bool is_continuous = !is_pipe_ && random_.percent(40);
    if (is_continuous || random_.percent(90))
      shape.bucket = language().buckets[random_.below(is_continuous || random_.percent(70) ? 4 : 6)];
    shape.aggregates = some_of(language().aggregates, 40);
    shape.aggregates.push_back(language().aggregates[0]);
    const bool may_expire = !shape.bucket.empty() && shape.bucket.find("Asia") == std::string::npos;
    const std::string options =
        is_continuous
            ? random_.pick<std::string>({"WITH (timescaledb.continuous)",
                                         "WITH (timescaledb.continuous, timescaledb.materialized_only)"})
        : may_expire && random_.percent(30) ? "WITH (retention = '2d')"
                                            : "";
    run(join({"CREATE MATERIALIZED VIEW v" + std::to_string(views_.size()), options, "AS", text_of(shape)},
             " "));
    views_.push_back({std::move(shape), is_continuous});
  }

  void change() {
    const size_t chosen = random_.below(views_.size());
    const std::string view = "v" + std::to_string(chosen);
    const std::string time = is_pipe_ ? "_time" : "t";
    const int64_t from = some_time();
    const std::string stretch =
        join({" WHERE", time, "BETWEEN", quoted_time(from), "AND", quoted_time(from + (3 * kHour))}, " ");
    switch (random_.below(14)) {
      case 0: run("DELETE FROM r" + stretch); break;
      case 1: run("UPDATE r SET x = 2.5, g = 1" + stretch); break;
      case 2: run("ALTER VIEW " + view + " PAUSE"); break;
      case 3:
      case 4: run("ALTER VIEW " + view + " RESUME"); break;
      case 5: run("ALTER VIEW " + view + " REBUILD"); break;
      case 6:
        now_ += random_.between(1, 5) * kHour;
        run("SET clock = " + quoted_time(now_));
        require(database_.tick(0).ok(), "a tick failed");
        break;
      case 7:
        if (!random_.percent(40)) return;
        run(is_pipe_ ? "ALTER TABLE r DROP PARTITION WHERE _time < " + quoted_time(kStart + kHour)
                     : "SELECT drop_chunks('r', older_than => TIMESTAMP " +
                           quoted_time(kStart + ((from - kStart) / 3)) + ")");
        break;
      case 8:
        script_ += "-- reopened\n";
        database_.close();
        open();
        break;
      case 9:
      case 10:
        for (size_t i = 0; i < views_.size(); ++i) {
          if (views_[i].is_continuous)
            run("ALTER VIEW v" + std::to_string(i) + " RESUME; CALL refresh_continuous_aggregate('v" +
                std::to_string(i) + "', NULL, NULL)");
        }
        return;
      default: insert(); break;
    }
  }

  std::string some_query() {
    const Shape& like = views_[random_.below(views_.size())].shape;
    Shape shape{some_of(like.filter, 95), some_of(like.keys, 70), "", some_of(like.aggregates, 25)};
    if (random_.percent(20)) shape.filter.push_back(random_.pick(language().filters));
    if (random_.percent(5)) shape.keys.push_back(random_.pick(language().keys));
    if (random_.percent(60))
      shape.bucket = random_.percent(50) ? like.bucket : random_.pick(language().buckets);
    shape.aggregates.push_back(random_.pick(random_.percent(15) ? language().aggregates : like.aggregates));
    Texts limits;
    for (const bool is_start : {true, false}) {
      if (!random_.percent(40)) continue;
      const std::string sql = is_start ? random_.pick<std::string>({"t >= ", "t > "})
                                       : random_.pick<std::string>({"t <= ", "t < "});
      limits.push_back((is_pipe_ ? (is_start ? "from=" : "to=") : sql) + quoted_time(some_time()));
    }
    const std::string query = text_of(shape, limits);
    return query + (!random_.percent(20) ? ""
                    : is_pipe_           ? " | sort -a0 | head 3"
                                         : " ORDER BY a0 DESC LIMIT 3");
  }

  Outcome ask(const std::string& query, const char* rewrite) {
    database_.run(std::string("SET rewrite = ") + rewrite);
    Outcome outcome = database_.run(query);
    require(outcome.ok(), query + ": " + outcome.message);
    if (!is_pipe_) std::ranges::sort(outcome.rows, RowLess());
    return outcome;
  }

  void compare_answers() {
    const std::string query = some_query();
    if (failure_) return;
    const Outcome fast = ask(query, "on");
    const Outcome plain = ask(query, "off");
    ++counts_.queries;
    counts_.rewritten += fast.is_accelerated ? 1 : 0;
    const auto is_same_row = [](const Row& a, const Row& b) {
      return std::ranges::equal(a, b, [](const Value& x, const Value& y) { return Expected{x}.accepts(y); });
    };
    require(!plain.is_accelerated && std::ranges::equal(plain.rows, fast.rows, is_same_row),
            "rewriting changes the rows of " + query);
  }

  struct Rollup {
    Shape shape;
    bool is_continuous;
  };

  bool is_pipe_;
  RewriteCounts& counts_;
  int64_t now_ = kStart + (2 * kDay);
  std::vector<Rollup> views_;
};

}  // namespace

std::optional<Failure> play_rewriting(uint64_t seed, RewriteCounts& counts) {
  return RewritePlay(seed, counts).play();
}

}  // namespace property
