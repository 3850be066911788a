#include "script.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "property/random_query.h"
#include "rollup_steps.h"
#include "write_steps.h"

namespace freshet::sim {
namespace {

// 2026-01-01T20:00:00Z, so that scripts cross a midnight.
constexpr int64_t kStart = 1'767'297'600 * kSecond;

// Makes up each step and runs it at once, so that it knows what exists.
class Author {
 public:
  Author(uint64_t seed, Scale scale, Theme theme) : random_(seed), scale_(scale), theme_(theme) {
    script_.seed = seed;
  }

  Script write() {
    choose_options();
    require(reference_.open({}, clock_));
    script_.moments.push_back({{}, clock_});
    add({.kind = Step::Kind::kRestart, .sql = "-- open"});
    create_table();
    if (theme_ == Theme::kRollups) {
      start_rollups();
    } else {
      create_live_view();
      create_materialized_view();
    }
    const size_t length = scale_ == Scale::kSmall ? 48 : 16;
    while (script_.steps.size() < length) {
      if (scale_ == Scale::kLarge && script_.steps.size() >= 3 + 5 * bulk_inserts_) bulk_insert();
      random_step();
    }
    add({.kind = Step::Kind::kRestart, .sql = "-- close and open"});
    add({.kind = Step::Kind::kRead, .sql = "-- read", .independent = true});
    for (const auto& [view, table] : bases_) {
      if (table.empty() ? !expiring_.empty() : expiring_.contains(table)) script_.irreplaceable.insert(view);
    }
    // The limit is there to push rows out of memory. The state of views has to fit, even while it doubles.
    if (script_.options.memory_limit != 0) script_.options.memory_limit += 2 * most_state_bytes_;
    return std::move(script_);
  }

 private:
  using Role = TableColumn::Role;

  void choose_options() {
    freshet_options& options = script_.options;
    options.sync = std::array{FRESHET_SYNC_FULL, FRESHET_SYNC_INTERVAL, FRESHET_SYNC_FULL,
                              FRESHET_SYNC_OFF}[script_.seed % 4];
    if (random_.percent(50)) options.checkpoint_bytes = random_.pick<uint64_t>({600, 2000});
    if (scale_ == Scale::kLarge && script_.seed % 3 != 0) options.memory_limit = 16 << 20;
  }

  void require(const Outcome& outcome) const {
    if (outcome.ok()) return;
    std::string report = "seed " + std::to_string(script_.seed) + ", in memory: " + outcome.text();
    for (const Step& step : script_.steps) report += "\n  " + step.sql + ";";
    throw Violation(report);
  }

  void record_moment() {
    Moment& moment = script_.moments.emplace_back(Moment{{}, clock_});
    require(reference_.observe(moment.state));
    Rows state_bytes;
    require(reference_.query("SELECT coalesce(sum(state_bytes), 0) FROM freshet_views", state_bytes));
    most_state_bytes_ = std::max<uint64_t>(most_state_bytes_, std::stoull(state_bytes.at(0).at(0)));
    for (const auto& [name, contents] : moment.state) {
      if (contents.status != "active") continue;
      Rows verdict;
      require(reference_.query("CHECK VIEW " + name, verdict));
      if (verdict.at(0).at(1) == "false") require({FRESHET_CORRUPT, name + " differs from its query"});
    }
  }

  // Whether the step succeeded. Wherever a tick would change something, one follows.
  bool add(Step step) {
    Outcome outcome;
    if (step.kind == Step::Kind::kStatement) outcome = reference_.execute(step.sql);
    if (step.kind == Step::Kind::kAppend) outcome = reference_.append(step.subject, step.rows);
    if (step.kind == Step::Kind::kClock) outcome = reference_.set_clock(clock_);
    step.independent = step.independent && (!has_timed_views_ || step.subject.empty());
    const bool moves_clock = step.kind == Step::Kind::kClock;
    step.status = outcome.status;
    script_.steps.push_back(std::move(step));
    if (outcome.is_fault() || outcome.status == FRESHET_SYNTAX ||
        (outcome.status == FRESHET_UNSUPPORTED &&
         !outcome.message.starts_with("this query cannot be maintained")))
      require(outcome);
    record_moment();

    require(reference_.tick());
    State ticked;
    require(reference_.observe(ticked));
    const auto same = [](const auto& a, const auto& b) { return a.second.same_as(b.second); };
    if (moves_clock || !std::ranges::equal(ticked, script_.moments.back().state, same) ||
        random_.percent(8)) {
      script_.steps.push_back({.kind = Step::Kind::kTick, .sql = "-- tick"});
      record_moment();
    }
    return outcome.ok();
  }

  bool run(const std::string& subject, std::string sql, bool independent = false) {
    return add({Step::Kind::kStatement, std::move(sql), subject, {}, independent});
  }

  void random_step() {
    struct Choice {
      size_t weight;
      void (Author::*make)();
    };
    static constexpr auto kChoices = std::to_array<Choice>({{15, &Author::insert},
                                                            {9, &Author::transact},
                                                            {8, &Author::append},
                                                            {6, &Author::update},
                                                            {5, &Author::erase},
                                                            {3, &Author::fail},
                                                            {3, &Author::create_table},
                                                            {2, &Author::copy_table},
                                                            {2, &Author::create_plain_view},
                                                            {5, &Author::create_live_view},
                                                            {9, &Author::create_materialized_view},
                                                            {3, &Author::drop},
                                                            {6, &Author::alter_table},
                                                            {4, &Author::expire},
                                                            {6, &Author::alter_view},
                                                            {5, &Author::move_clock},
                                                            {16, &Author::maintain}});
    static constexpr auto kRollupChoices = std::to_array<Choice>({{16, &Author::insert},
                                                                  {5, &Author::transact},
                                                                  {5, &Author::append},
                                                                  {4, &Author::update},
                                                                  {4, &Author::erase},
                                                                  {6, &Author::create_rollup},
                                                                  {3, &Author::follow_rollup},
                                                                  {15, &Author::steer_rollup},
                                                                  {8, &Author::drop_chunks},
                                                                  {8, &Author::change_policy},
                                                                  {2, &Author::drop_rollup},
                                                                  {3, &Author::alter_table},
                                                                  {12, &Author::move_clock},
                                                                  {16, &Author::maintain}});
    const auto choices = theme_ == Theme::kRollups ? std::span<const Choice>(kRollupChoices) : kChoices;
    size_t total = 0;
    for (const Choice& choice : choices) total += choice.weight;
    size_t draw = random_.below(total);
    for (const Choice& choice : choices) {
      if (draw < choice.weight) {
        (this->*choice.make)();
        return;
      }
      draw -= choice.weight;
    }
  }

  std::string new_name(char kind) { return kind + std::to_string(++names_); }
  std::string number(int64_t low, int64_t high) { return std::to_string(random_.between(low, high)); }
  std::string any_of(std::initializer_list<const char*> choices) { return random_.pick(choices); }
  // Mostly the oldest, so that it gathers a history.
  TableModel& some_table() { return tables_[random_.percent(55) ? 0 : random_.below(tables_.size())]; }

  std::string table_options(TableModel& table) {
    if (theme_ == Theme::kRollups && tables_.empty()) {
      expiring_.insert(table.name);
      return " WITH (tsdb.hypertable, tsdb.partition_column = 'ts', tsdb.chunk_interval = '30 minutes')";
    }
    std::string sql = " TIMESTAMP(ts) PARTITION BY HOUR";
    table.has_ttl = random_.percent(35);
    if (table.has_ttl) {
      sql += " TTL " + number(1, 3) + " HOURS";
      expiring_.insert(table.name);
    }
    return sql + (table.key.empty() ? any_of({" WAL", " WAL DEDUP UPSERT KEYS(ts, k)"}) : " WAL");
  }

  void create_table() {
    TableModel table{new_name('t'),
                     {{"ts", Role::kTime},
                      {"k", Role::kKey},
                      {"n", Role::kCount},
                      {"x", Role::kReal},
                      {"g", Role::kGroup},
                      {"s", Role::kNote}}};
    table.key = any_of({"", "", "ts, k", "k, n"});
    // A hypertable's keys include its time.
    if (theme_ == Theme::kRollups && table.key == "k, n") table.key.clear();
    const std::string columns = " (ts TIMESTAMP, k SYMBOL, n LONG NOT NULL, x DOUBLE, g INT, s TEXT" +
                                (table.key.empty() ? ")" : ", UNIQUE (" + table.key + "))");
    if (run(table.name, "CREATE TABLE " + table.name + columns + table_options(table)))
      tables_.push_back(std::move(table));
  }

  void copy_table() {
    TableModel table = some_table();
    const std::string source = std::exchange(table.name, new_name('t'));
    table.key.clear();
    const std::string query = " AS (SELECT * FROM " + source + " WHERE n % 3 <> 0)";
    if (run(table.name, "CREATE TABLE " + table.name + query + table_options(table)))
      tables_.push_back(std::move(table));
  }

  void create_plain_view() {
    const std::string name = new_name('p');
    run(name, join({"CREATE VIEW ", name, " AS SELECT k, count(*), ", any_of({"sum(x)", "max(s)"}), " FROM ",
                    some_table().name, " GROUP BY k ORDER BY k"}));
  }

  void create_live_view() {
    const std::string name = new_name('v');
    const std::string table = some_table().name;
    const std::string by_key = "(PARTITION BY k ORDER BY ts ";
    const std::string rows = by_key + "ROWS " + number(1, 6) + " PRECEDING)";
    const std::string range = by_key + "RANGE '" + number(20, 90) + "' MINUTE PRECEDING)";
    const std::string from = " FROM " + table + any_of({"", "", " WHERE n % 4 <> 1"});
    const auto query = random_.pick<std::string>({
        "avg(x) OVER " + rows + " AS a, min(n) OVER " + rows + " AS b" + from,
        "sum(x) OVER " + range + " AS a, max(x) OVER " + range + " AS b, count(*) OVER " + range + " AS c" +
            from,
        "s, lag(s, 2) OVER " + rows + " AS a, max(s) OVER " + rows + " AS b" + from,
        "sum(n) OVER " + rows + " AS a, stddev(x) OVER (PARTITION BY g ORDER BY ts ROWS 3 PRECEDING) AS b" +
            from,
        "row_number() OVER w AS a, avg(x, 'period', 4) OVER w AS b, first_value(s) OVER w AS c" + from +
            " WINDOW w AS " + by_key + "ANCHOR DAILY '00:00')",
        "count(*) OVER (PARTITION BY s ORDER BY ts ROWS 2 PRECEDING) AS a, min(s) OVER " + range + " AS b" +
            from,
    });
    bases_[name] = table;
    run(name, join({"CREATE LIVE VIEW ", name, " FLUSH EVERY ", any_of({"1s", "1s IN MEMORY 5m", "30m"}),
                    any_of({"", " PARTITION BY DAY"}), " START FROM ",
                    any_of({"BEGINNING", "BEGINNING", "NOW"}), " AS SELECT ts, k, ", query}));
  }

  // Or replaces one.
  void create_materialized_view() {
    const std::string replaced = random_.percent(20) ? some_name('m') : "";
    const std::string name = replaced.empty() ? new_name('m') : replaced;
    std::vector<property::QuerySource> sources;
    for (const auto& [other, contents] : script_.moments.back().state) {
      if (other.starts_with('t') || other.starts_with('m'))
        sources.push_back({other, other.starts_with('t') || timed_[other]});
    }
    const auto query = property::QueryMaker(random_, sources, scale_ == Scale::kSmall && timed_.size() < 3)
                           .query(random_.pick({0, 0, 1}));
    const bool retains = query.timed && random_.percent(25);
    if (retains) expiring_.insert(name);
    has_timed_views_ = has_timed_views_ || retains || query.sql.find("now()") != std::string::npos;
    bases_[name] = "";
    if (run(name, "CREATE OR REPLACE MATERIALIZED VIEW " + name +
                      (retains ? " WITH (retention = '2h') AS " : " AS ") + query.sql))
      timed_[name] = query.timed;
  }

  void start_rollups() {
    has_timed_views_ = true;
    if (scale_ == Scale::kSmall) create_table();
    insert();
    create_rollup();
    change_policy();
  }

  // The hypertable, or an aggregate.
  std::string some_hypertable(int percent_raw) {
    const std::string name = random_.percent(percent_raw) ? "" : some_name('a');
    return name.empty() ? tables_[0].name : name;
  }

  void create_rollup() {
    const std::string name = new_name('a');
    const std::string source = some_hypertable(55);
    const bool joins = tables_.size() > 1 && random_.percent(30);
    run(name, rollups_.create(name, source, joins ? tables_[1].name : ""));
  }

  void follow_rollup() {
    const std::string source = some_name('a');
    if (source.empty()) return;
    const std::string name = new_name('m');
    bases_[name] = "";
    run(name,
        "CREATE MATERIALIZED VIEW " + name + " AS SELECT k, count(*), max(x) FROM " + source + " GROUP BY k");
  }

  void steer_rollup() {
    const std::string name = some_name('a');
    if (name.empty()) return;
    run(name,
        rollups_.steer(name, script_.moments.back().state.at(name).status == "paused", writes_.past_time()));
  }

  void drop_chunks() {
    const std::string name = some_hypertable(70);
    run(name, rollups_.drop_chunks(name, writes_.newest() - (random_.between(0, 60) * kMinute)));
  }

  void change_policy() {
    const std::string name = some_hypertable(30);
    run(name, rollups_.change_policy(name));
  }

  void drop_rollup() {
    const std::string name = some_name(random_.pick({'a', 'm'}));
    if (!name.empty()) run(name, "DROP MATERIALIZED VIEW " + name + any_of({"", " CASCADE"}));
  }

  // Empty if there is none.
  std::string some_name(char kind) {
    std::vector<std::string> names;
    for (const auto& entry : script_.moments.back().state) {
      if (entry.first.starts_with(kind)) names.push_back(entry.first);
    }
    return names.empty() ? "" : random_.pick(names);
  }

  void drop() {
    const char kind = random_.pick({'t', 'v', 'p', 'm'});
    const std::string name = some_name(kind);
    if (name.empty() || (kind == 't' && tables_.size() == 1)) return;
    if (kind != 't') {
      run(name, (kind == 'v' ? "DROP LIVE VIEW " : "DROP VIEW ") + name +
                    (kind == 'm' ? any_of({"", " CASCADE"}) : ""));
    } else if (run(name, "DROP TABLE " + name + any_of({"", " CASCADE"}))) {
      std::erase_if(tables_, [&](const TableModel& table) { return table.name == name; });
    }
  }

  void alter_table() {
    TableModel& table = some_table();
    const std::string alter = "ALTER TABLE " + table.name;
    const std::string fresh = new_name('c');
    // The first four columns stay.
    if (table.columns.size() == 4 || random_.percent(50)) {
      const bool text = random_.percent(50);
      const std::string type = text ? any_of({" TEXT", " SYMBOL"}) : any_of({" INT", " LONG DEFAULT 7"});
      if (run(table.name, alter + " ADD COLUMN " + fresh + type))
        table.columns.push_back({fresh, text ? Role::kNote : Role::kGroup});
      return;
    }
    const auto column = table.columns.begin() + random_.between(4, std::ssize(table.columns) - 1);
    if (random_.percent(50)) {
      if (run(table.name, alter + " DROP COLUMN " + column->name)) table.columns.erase(column);
    } else if (run(table.name, alter + " RENAME COLUMN " + column->name + " TO " + fresh)) {
      column->name = fresh;
    }
  }

  void expire() {
    const std::string name = some_table().name;
    const std::string drop_partition = "ALTER TABLE " + name + " DROP PARTITION ";
    const int64_t time = writes_.past_time();
    expiring_.insert(name);
    run(name,
        random_.pick<std::string>({"TRUNCATE TABLE " + name,
                                   drop_partition + "LIST " + literal(timestamp_text(time).substr(0, 13)),
                                   drop_partition + "WHERE ts < " + time_literal(time)}));
  }

  void alter_view() {
    const std::string name = some_name(random_.pick({'v', 'm'}));
    if (name.empty()) return;
    if (random_.percent(30)) {
      run(name, "ALTER VIEW " + name + " REBUILD");
      return;
    }
    const bool active = script_.moments.back().state.at(name).status == "active";
    run(name, name.starts_with('m') ? "ALTER VIEW " + name + (active ? " PAUSE" : " RESUME")
                                    : "ALTER LIVE VIEW " + name + (active ? " SUSPEND WAL" : " RESUME WAL"));
  }

  void insert() {
    TableModel& table = some_table();
    run(table.name, writes_.insert(table), !table.has_ttl);
  }

  // Writes to several tables, with new symbols, and checkpoints that must store none of it.
  void transact() {
    std::string sql = "BEGIN";
    for (int64_t left = random_.between(2, 4); left != 0; --left) {
      TableModel& table = tables_[random_.below(tables_.size())];
      const std::string rename = "UPDATE " + table.name + " SET k = '" + new_name('k') + "' WHERE k = 'k0'";
      sql += "; " + (random_.percent(50)
                         ? writes_.insert(table)
                         : random_.pick<std::string>({writes_.update(table.name), rename,
                                                      "DELETE FROM " + table.name + writes_.condition()}));
      if (random_.percent(20)) sql += "; CHECKPOINT";
    }
    run("", sql + any_of({"; COMMIT", "; COMMIT", "; COMMIT", "; ROLLBACK"}));
  }

  void append() {
    TableModel& table = some_table();
    const Rows rows = writes_.rows(table);
    add({Step::Kind::kAppend, "/* appender */ " + values_sql(table, rows), table.name, rows, !table.has_ttl});
  }

  void bulk_insert() {
    const TableModel& table = some_table();
    ++bulk_inserts_;
    run(table.name, writes_.bulk_insert(table), !table.has_ttl);
  }

  void update() {
    const std::string name = some_table().name;
    run(name, writes_.update(name));
  }

  void erase() {
    const std::string name = some_table().name;
    run(name, "DELETE FROM " + name + writes_.condition());
  }

  // Statements that go wrong after some of their rows.
  void fail() {
    TableModel& table = some_table();
    Rows rows = writes_.rows(table);
    rows.back()[0] = "";
    run(table.name, random_.pick<std::string>({values_sql(table, rows), "UPDATE " + table.name +
                                                                            " SET n = n + 9223372036854775300"
                                                                            " - 9223372036854775300"}));
  }

  void move_clock() {
    clock_ = std::max(clock_ + kMinute, writes_.newest() + random_.between(-1, 1) * kHour);
    add({.kind = Step::Kind::kClock, .sql = "SET clock = " + time_literal(clock_)});
  }

  void maintain() {
    const Step checkpoint{.kind = Step::Kind::kCheckpoint, .sql = "CHECKPOINT", .independent = true};
    add(random_.pick<Step>({checkpoint,
                            checkpoint,
                            {.kind = Step::Kind::kRestart, .sql = "-- close and open"},
                            {.kind = Step::Kind::kBackup, .sql = "-- back up", .independent = true},
                            {.kind = Step::Kind::kRead, .sql = "-- read", .independent = true}}));
  }

  property::Random random_;
  Scale scale_;
  Theme theme_;
  RollupSteps rollups_{random_};
  WriteSteps writes_{random_, scale_, kStart};
  Script script_;
  Database reference_;
  std::vector<TableModel> tables_;
  std::map<std::string, std::string> bases_;  // of maintained views; empty for a materialized one
  std::set<std::string> expiring_;
  int64_t clock_ = kStart;
  std::map<std::string, bool> timed_;  // of materialized views
  bool has_timed_views_ = false;
  size_t names_ = 0;
  size_t bulk_inserts_ = 0;
  uint64_t most_state_bytes_ = 0;
};

}  // namespace

Script random_script(uint64_t seed, Scale scale, Theme theme) { return Author(seed, scale, theme).write(); }

}  // namespace freshet::sim
