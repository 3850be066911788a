#include "view_chains.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "mirror.h"
#include "player.h"
#include "random_query.h"

namespace property {
namespace {

// 2026-01-01T20:00:00Z
constexpr int64_t kChainStart = 1'767'297'600 * kSecond;

struct ChainedView {
  QuerySource self;
  std::string query;
};

enum class Company : uint8_t { kNone, kSubscribers, kRefreshes };

class ChainPlayer : Player {
 public:
  ChainPlayer(uint64_t seed, Scale scale) : Player(seed), large_(scale == Scale::kLarge) {}

  std::optional<Failure> play(Company company) {
    const bool subscribes = company == Company::kSubscribers;
    database_.open(clock_, nullptr);
    require(run("SET clock = " + quoted_time(clock_)));
    const std::string columns = " (ts TIMESTAMP, k SYMBOL, n BIGINT, x DOUBLE";
    require(run("CREATE TABLE a" + columns + ") TIMESTAMP(ts) PARTITION BY DAY"));
    require(
        run("CREATE TABLE b" + columns + ") TIMESTAMP(ts) PARTITION BY DAY WAL DEDUP UPSERT KEYS(ts, k)"));
    require(run("CREATE TABLE c (ts TIMESTAMP, k TEXT, n BIGINT, x DOUBLE)"));
    require(run("CREATE TABLE d" + columns + ", PRIMARY KEY (n))"));
    if (company == Company::kRefreshes) add_refreshable_view();
    for (int step = 0; step < (large_ ? 24 : 60) && !failure_; ++step) {
      if (large_ && step % 8 == 0) fill();
      step % 6 == 1 && views_.size() < 7 ? add_view() : act();
      if (company == Company::kRefreshes && random_.percent(40)) refresh();
      subscribes ? steer_mirrors() : check_views();
    }
    if (subscribes) expire_under_mirrors();
    if (views_.empty()) fail("no view was accepted");
    return failure_;
  }

 private:
  Outcome run(const std::string& sql) {
    if (std::getenv("FRESHET_TRACE") != nullptr) std::fprintf(stderr, "%s;\n", sql.c_str());
    Outcome outcome = database_.run(sql);
    script_ += (outcome.ok() ? "" : "-- ") + sql + ";\n";
    return outcome;
  }

  std::string number(int64_t low, int64_t high) { return std::to_string(random_.between(low, high)); }
  std::string table() { return random_.pick<std::string>({"a", "a", "b", "c", "d"}); }
  std::string past_time() { return quoted_time(newest_ - (random_.between(0, 30) * 5 * kMinute)); }

  // Over the tables and the first so many views.
  QuerySource some_query(size_t views) {
    std::vector<QuerySource> sources{{"a", true}, {"a", true}, {"b", true}, {"c"}, {"d"}};
    bool may_multiply = !large_;
    for (const ChainedView& view : std::span(views_).first(views)) {
      if (random_.percent(40)) continue;
      sources.insert(sources.end(), 2, view.self);
      may_multiply = may_multiply && random_.percent(50);
    }
    return QueryMaker(random_, sources, may_multiply).query(random_.pick({0, 0, 1, 1, 2}));
  }

  // A refusal has to give its reason, or be one that the query would meet by itself.
  bool define(const std::string& heading, const std::string& query) {
    const Outcome outcome = run(heading + " AS " + query);
    const bool explained = outcome.message.starts_with("this query cannot be maintained") ||
                           outcome.message.starts_with("cannot replace");
    if (!outcome.ok() && !explained && database_.run(query).ok()) fail(query + ": " + outcome.message);
    return outcome.ok();
  }

  void add_view() {
    const std::string name = "v" + std::to_string(views_.size());
    const QuerySource query = some_query(views_.size());
    if (define("CREATE MATERIALIZED VIEW " + name, query.sql))
      views_.push_back({{name, query.timed}, query.sql});
  }

  // It replaces the rows of c, on a schedule too, and the views of c are given the difference.
  void add_refreshable_view() {
    refreshed_query_ = "SELECT ts, k, n, x FROM " + random_.pick<std::string>({"a", "b", "d"});
    refreshed_query_ += " WHERE n >= " + number(0, 5);
    require(run("CREATE MATERIALIZED VIEW r REFRESH EVERY 20 MINUTE TO c AS " + refreshed_query_));
  }

  void refresh() {
    require(run("SYSTEM REFRESH VIEW r"));
    require(run("SYSTEM WAIT VIEW r"));
    compare("r", refreshed_query_);
  }

  // It takes all rows at once, which must make no difference to any view.
  void rebuild(const std::string& name) {
    std::vector<std::vector<Row>> before;
    before.reserve(views_.size());
    for (const ChainedView& view : views_) before.push_back(sorted_rows("SELECT * FROM " + view.self.sql));
    require(run("ALTER VIEW " + name + " REBUILD"));
    for (size_t i = 0; i < views_.size(); ++i) {
      const std::string lost = rows_only_in(before[i], sorted_rows("SELECT * FROM " + views_[i].self.sql));
      if (!lost.empty()) fail(join({"rebuilding", name, "takes from", views_[i].self.sql, lost}, " "));
    }
  }

  void steer_view() {
    if (views_.empty()) return;
    const size_t index = random_.below(views_.size());
    ChainedView& view = views_[index];
    if (random_.percent(25)) {
      const QuerySource query = some_query(index);
      if (define("CREATE OR REPLACE MATERIALIZED VIEW " + view.self.sql, query.sql))
        view = {{view.self.sql, query.timed}, query.sql};
    } else if (random_.percent(30)) {
      rebuild(view.self.sql);
    } else {
      require(run("ALTER VIEW " + view.self.sql + " PAUSE"));
      for (int64_t left = random_.between(1, 4); left != 0; --left) write();
      require(run("ALTER VIEW " + view.self.sql + " RESUME"));
    }
  }

  std::string random_row(bool needs_values) {
    const auto or_null = [&](const std::string& value, bool allowed) {
      return allowed && random_.percent(10) ? "NULL" : value;
    };
    const std::string time =
        random_.percent(30) ? past_time() : quoted_time(newest_ += random_.between(0, 2) * 5 * kMinute);
    return "(" +
           join({or_null(time, !needs_values), or_null("'k" + number(0, 3) + "'", true),
                 or_null(number(0, 9), !needs_values), or_null(number(-2, 8) + ".5", true)}) +
           ")";
  }

  void write() {
    const std::string name = table();
    const std::string condition =
        " WHERE " +
        random_.pick<std::string>(
            {"n = " + number(0, 9), "ts >= " + past_time() + " AND k = 'k" + number(0, 3) + "'",
             "ts = " + past_time(), large_ ? "x > " + number(2400, 2501) : "x > 6", "k = 'k1' AND x < 3"});
    Outcome outcome;
    if (random_.percent(55)) {
      std::vector<std::string> rows(1 + random_.below(5));
      for (std::string& row : rows) row = random_row(name != "c");
      outcome =
          run((name == "d" ? "INSERT OR REPLACE INTO " : "INSERT INTO ") + name + " VALUES " + join(rows));
    } else if (random_.percent(55)) {
      outcome = run("UPDATE " + name + " SET " +
                    random_.pick<std::string>({"x = x + 1", "x = NULL", "k = 'k2'", "n = (n + 1) % 10",
                                               "ts = ts - INTERVAL '35 minutes'"}) +
                    condition);
    } else {
      outcome = run("DELETE FROM " + name + (random_.percent(4) ? "" : condition));
    }
    if (outcome.status != FRESHET_CONSTRAINT) require(outcome);
  }

  // More than a segment, perhaps among the earlier rows.
  void fill() {
    const int64_t first = newest_ - (random_.percent(40) ? kHour : 0);
    const int64_t count = random_.pick({9'000, 9'000, 40'000});
    newest_ = std::max(newest_, first + (3 * kHour));
    require(run("INSERT INTO " + random_.pick<std::string>({"a", "a", "b", "c"}) + " SELECT CAST(" +
                std::to_string(first) + " + i * " + std::to_string(3 * kHour / count) +
                " AS TIMESTAMP), 'k' || CAST(i * i % " + random_.pick<std::string>({"7", "1999"}) +
                " AS TEXT), i % 10, (i * 7919 % 10007) / 4.0 FROM generate_series(1, " +
                std::to_string(count) + ") AS g(i)"));
  }

  void act() {
    const int64_t draw = random_.between(0, 99);
    if (draw < 68) {
      write();
    } else if (draw < 80) {
      require(run("BEGIN"));
      for (int64_t left = random_.between(2, 5); left != 0; --left) write();
      require(run(random_.percent(85) ? "COMMIT" : "ROLLBACK"));
    } else if (draw < 90) {
      clock_ = std::max(clock_ + (5 * kMinute), newest_ + (random_.between(-6, 6) * 5 * kMinute));
      require(run("SET clock = " + quoted_time(clock_)));
    } else {
      steer_view();
    }
  }

  std::vector<Row> sorted_rows(const std::string& query) {
    std::vector<Row> rows = read(query);
    std::ranges::sort(rows, RowLess());
    return rows;
  }

  static std::string rows_only_in(const std::vector<Row>& some, const std::vector<Row>& others) {
    std::vector<Row> rows;
    std::ranges::set_difference(some, others, std::back_inserter(rows), RowLess());
    std::string text;
    for (const Row& row : std::span(rows).first(std::min<size_t>(rows.size(), 5))) {
      text += "\n ";
      for (const Value& value : row) text += " " + literal(value);
    }
    return text;
  }

  void compare(const std::string& view, const std::string& query) {
    const std::vector<Row> held = sorted_rows("SELECT * FROM " + view);
    const std::vector<Row> wanted = sorted_rows(query);
    const std::string surplus = rows_only_in(held, wanted);
    const std::string lacking = rows_only_in(wanted, held);
    if (!surplus.empty() || !lacking.empty())
      fail(join({view, "is not", query, "\nit has:", surplus, "\nit lacks:", lacking}, " "));
  }

  void check_views() {
    for (const Row& row : sorted_rows("SELECT name, status, coalesce(error, '') FROM freshet_views WHERE "
                                      "status <> 'active' AND name <> 'r'"))
      fail(text(row[0]) + " is " + text(row[1]) + " " + text(row[2]));
    for (const ChainedView& view : views_) {
      compare(view.self.sql, view.query);
      const std::vector<Row> verdict =
          random_.percent(10) ? sorted_rows("CHECK VIEW " + view.self.sql) : std::vector<Row>();
      if (!verdict.empty() && verdict[0][1] != Value(int64_t{1}))
        fail("CHECK VIEW " + view.self.sql + " finds a fault");
    }
  }

  void add_mirror() {
    const bool is_whole = random_.percent(65);
    const std::string name = views_.empty() || random_.percent(35) ? table() : random_.pick(views_).self.sql;
    Mirror mirror(is_whole ? "SELECT * FROM " + name : some_query(views_.size()).sql,
                  random_.pick<uint64_t>({0, 0, 5'000}));
    script_ += "-- " + mirror.query() + " EMIT CHANGES\n";
    const Outcome outcome = mirror.open(database_);
    if (outcome.ok()) {
      mirrors_.push_back(std::move(mirror));
    } else if (!outcome.message.starts_with("this query cannot be maintained") &&
               database_.run(mirror.query()).ok()) {
      fail(mirror.query() + ": " + outcome.message);
    }
  }

  // False if it has ended, as a replaced view may give other types or lose its designated timestamp.
  bool advance_mirror(Mirror& mirror, bool to_the_end) {
    Outcome outcome = mirror.is_open() ? Outcome() : mirror.open(database_);
    if (outcome.ok()) outcome = mirror.apply_events(to_the_end ? SIZE_MAX : random_.below(3));
    if (!outcome.ok()) {
      if (!outcome.message.starts_with("the columns have changed") && outcome.status != FRESHET_UNSUPPORTED &&
          database_.run(mirror.query()).ok())
        fail(mirror.query() + ": " + outcome.message);
      return false;
    }
    if (!to_the_end) return true;
    const std::vector<Row> wanted = sorted_rows(mirror.query());
    const std::string surplus = rows_only_in(mirror.sorted_rows(), wanted);
    const std::string lacking = rows_only_in(wanted, mirror.sorted_rows());
    if (!surplus.empty() || !lacking.empty())
      fail("the mirror is not " + mirror.query() + "\nit has:" + surplus + "\nit lacks:" + lacking);
    return true;
  }

  // Each may catch up, take a few events, lag, or leave until a later step.
  void steer_mirrors() {
    if (mirrors_.size() < 8 && random_.percent(30)) add_mirror();
    std::erase_if(mirrors_, [&](Mirror& mirror) {
      if (random_.percent(15)) mirror.close();
      return random_.percent(45) && !advance_mirror(mirror, random_.percent(70));
    });
  }

  // A query goes on counting expired rows, so only the mirrors of whole relations can be compared.
  void expire_under_mirrors() {
    require(run("TRUNCATE a"));
    for (int i = 0; i < 3; ++i) write();
    for (Mirror& mirror : mirrors_) {
      if (mirror.query().starts_with("SELECT * FROM ")) advance_mirror(mirror, true);
    }
  }

  bool large_;
  std::vector<ChainedView> views_;
  std::vector<Mirror> mirrors_;
  std::string refreshed_query_;
  int64_t clock_ = kChainStart;
  int64_t newest_ = kChainStart;
};

}  // namespace

std::optional<Failure> play_view_chains(uint64_t seed, Scale scale) {
  return ChainPlayer(seed, scale).play(Company::kNone);
}

std::optional<Failure> play_subscriptions(uint64_t seed, Scale scale) {
  return ChainPlayer(seed, scale).play(Company::kSubscribers);
}

std::optional<Failure> play_refreshes(uint64_t seed) {
  return ChainPlayer(seed, Scale::kSmall).play(Company::kRefreshes);
}

}  // namespace property
