#include "rollups.h"

#include <algorithm>
#include <array>
#include <functional>

#include "rollup_checker.h"

namespace property {
namespace {

// Stands for `t` where an aggregate's place is expected.
constexpr std::optional<size_t> kRaw;

struct PolicyModel {
  int64_t id = 0;
  std::optional<size_t> target;
  // Without it, this is a refresh policy.
  std::optional<int64_t> drop_after;
  std::optional<int64_t> start_offset;
  std::optional<int64_t> end_offset;
  int64_t period = 0;
  int64_t next_start = 0;
  int64_t runs = 0;
};

Facts facts_within(Facts facts, Stretch times) {
  std::erase_if(facts, [&](const Fact& fact) { return !times.holds(fact.ts); });
  return facts;
}

class RollupPlayer : RollupChecker {
 public:
  RollupPlayer(uint64_t seed, Scale scale) : RollupChecker(seed, scale) {}

  std::optional<Failure> play() {
    open();
    create_tables();
    if (large_) fill(600'000, 80);
    for (int step = 0; step < (large_ ? 10 : 70) && !failure_; ++step) {
      step % (large_ ? 2 : 9) == 0 && rollups_.size() < (large_ ? 2 : 5) ? add_rollup() : act();
      run_due_jobs();
      check_rollups();
      check_followers();
    }
    for (size_t i = 0; i < rollups_.size(); ++i) {
      if (rollups_[i].frozen) continue;
      if (large_) refresh_all(i);
      set_materialized_only(i, true);
    }
    check_rollups();
    return failure_;
  }

 private:
  void open() { require(database_.open(clock_, nullptr, disk_.file_system())); }

  void recompute() {
    for (RollupModel& rollup : rollups_)
      rollup.lower ? rollup.recompute(rollups_[*rollup.lower].shown_facts(), labels_)
                   : rollup.recompute(facts_, labels_);
  }

  // After a change that leaves the raw rows as they are.
  void recompute_upper() {
    for (RollupModel& rollup : rollups_) {
      if (rollup.lower) rollup.recompute(rollups_[*rollup.lower].shown_facts(), labels_);
    }
  }

  void add_rollup() {
    RollupModel rollup{.name = "a" + std::to_string(rollups_.size())};
    if (!rollups_.empty() && random_.percent(55)) rollup.lower = some_rollup();
    rollup.query = random_rollup(random_, timeline_, rollup.lower ? &rollups_[*rollup.lower] : nullptr);
    rollup.materialized_only = random_.percent(25);
    const bool with_data = random_.percent(40);
    run("CREATE MATERIALIZED VIEW " + rollup.name + " WITH (timescaledb.continuous" +
        (rollup.materialized_only ? ", timescaledb.materialized_only = true" : "") + ") AS " +
        rollup.query.sql() + (with_data ? "" : " WITH NO DATA"));
    rollups_.push_back(std::move(rollup));
    recompute();
    if (with_data) rollups_.back().refresh({});
  }

  void act() {
    struct Choice {
      size_t weight;
      void (RollupPlayer::*act)();
    };
    static constexpr auto kChoices = std::to_array<Choice>({{30, &RollupPlayer::commit_write},
                                                            {6, &RollupPlayer::transact},
                                                            {14, &RollupPlayer::refresh},
                                                            {2, &RollupPlayer::refresh_in_runs},
                                                            {12, &RollupPlayer::steer_rollup},
                                                            {7, &RollupPlayer::expire},
                                                            {6, &RollupPlayer::steer_followers},
                                                            {6, &RollupPlayer::steer_policies},
                                                            {10, &RollupPlayer::move_clock},
                                                            {7, &RollupPlayer::maintain}});
    size_t draw = random_.below(100);
    const auto* choice = kChoices.data();
    for (; draw >= choice->weight; ++choice) draw -= choice->weight;
    (this->*choice->act)();
  }

  void commit_write() {
    write();
    recompute();
  }

  // Until it commits, aggregates show the last commit.
  void transact() {
    auto before = std::pair(facts_, labels_);
    run("BEGIN");
    for (int64_t left = random_.between(2, 4); left != 0; --left) write();
    check_rows(rollups_[some_rollup()]);
    const bool commits = random_.percent(80);
    run(commits ? "COMMIT" : "ROLLBACK");
    if (!commits) std::tie(facts_, labels_) = std::move(before);
    recompute();
  }

  // Refreshes and other statements on aggregates

  bool is_refused_in_pause(size_t index, const std::string& sql) {
    if (!rollups_[index].frozen) return false;
    if (attempt(sql).message.find("paused") == std::string::npos) fail("a pause did not stop it");
    return true;
  }

  void refresh() {
    const size_t index = some_rollup();
    RollupModel& rollup = rollups_[index];
    Stretch window;
    if (random_.percent(70)) window.start = past_time() - steps(0, 10);
    if (random_.percent(70)) window.end = std::max(window.start + 1, past_time()) + steps(0, 20);
    const Outcome outcome = attempt(
        "CALL refresh_continuous_aggregate(" +
        join({literal(rollup.name), window.start == INT64_MIN ? "NULL" : time(window.start),
              window.end == INT64_MAX ? "NULL" : time(window.end), random_.percent(20) ? "true" : "false"}) +
        ")");
    if (outcome.message.starts_with("refresh window too small")) {
      if (!rows_within(rollup.current, rollup.buckets_within(window)).empty()) fail(outcome.message);
    } else if (outcome.ok() == rollup.frozen.has_value()) {
      fail("only a pause stops a refresh, and always: " + outcome.message);
    } else if (outcome.ok()) {
      rollup.refresh(window);
      recompute_upper();
    }
  }

  void refresh_all(size_t index) {
    const std::string sql = "REFRESH MATERIALIZED VIEW " + name_of(index);
    if (is_refused_in_pause(index, sql)) return;
    run(large_ ? "CALL refresh_continuous_aggregate('" + name_of(index) + "', NULL, NULL)" : sql);
    rollups_[index].refresh({});
    recompute_upper();
  }

  void set_materialized_only(size_t index, bool only) {
    const std::string sql = "ALTER MATERIALIZED VIEW " + name_of(index) +
                            " SET (timescaledb.materialized_only = " + (only ? "true)" : "false)");
    if (is_refused_in_pause(index, sql)) return;
    run(sql);
    rollups_[index].materialized_only = only;
    recompute_upper();
  }

  // The buckets whose stored rows are as before must be all but a few, which are now right.
  void check_limited_run(RollupModel& rollup, size_t most_buckets) {
    std::vector<Row> seen = read("SELECT * FROM " + rollup.name + " ORDER BY ts, k");
    std::set<int64_t> buckets;
    for (const auto* rows : {&seen, &rollup.stored}) {
      for (const Row& row : *rows) buckets.insert(integer(row[0]));
    }
    std::vector<Row> stored;
    size_t written = 0;
    for (const int64_t bucket : buckets) {
      std::vector<Row> rows = rows_within(rollup.stored, {bucket, bucket + 1});
      if (!std::ranges::equal(rows, rows_within(seen, {bucket, bucket + 1}), is_close)) {
        rows = rows_within(rollup.current, {bucket, bucket + 1});
        written += rows.empty() ? 0 : 1;
      }
      stored.insert(stored.end(), rows.begin(), rows.end());
    }
    rollup.stored = std::move(stored);
    expect("a limited refresh of " + rollup.name, rollup.stored, seen);
    // Buckets that interleave go together.
    if (written > most_buckets && !rollup.query.grid.in_berlin) fail("a run passed its limit");
  }

  // A policy with limits has to get there a few buckets at a time.
  void refresh_in_runs() {
    const size_t index = some_rollup();
    RollupModel& rollup = rollups_[index];
    if (rollup.frozen || large_ || find_policy(index, false) != policies_.end() || facts_.empty()) return;
    set_materialized_only(index, true);
    const int64_t buckets = random_.between(1, 4);
    const int64_t batches = random_.between(1, 3);
    const std::string id = literal(next_job_++);
    run("SELECT add_continuous_aggregate_policy('" + rollup.name +
        "', NULL, NULL, INTERVAL '1 hour', initial_start => '2100-01-01', buckets_per_batch => " +
        literal(buckets) + ", max_batches_per_execution => " + literal(batches) +
        ", refresh_newest_first => " + (random_.percent(50) ? "true)" : "false)"));
    for (int runs = 0; !failure_ && !std::ranges::equal(rollup.current, rollup.stored, is_close); ++runs) {
      if (runs == 1000) fail("the runs get nowhere");
      run("CALL run_job(" + id + ")");
      check_limited_run(rollup, static_cast<size_t>(buckets * batches));
    }
    run("SELECT delete_job(" + id + ")");
    rollup.refresh({});
    recompute_upper();
  }

  void steer_rollup() {
    const size_t index = some_rollup();
    RollupModel& rollup = rollups_[index];
    const int64_t draw = random_.between(0, 99);
    if (draw < 12) {
      run("ALTER VIEW " + rollup.name + " REBUILD");
      rollup.refresh({});
      rollup.frozen.reset();
    } else if (draw < (rollup.frozen ? 85 : 32)) {
      run("ALTER VIEW " + rollup.name + (rollup.frozen ? " RESUME" : " PAUSE"));
      rollup.frozen = rollup.frozen ? std::nullopt : std::optional(rollup.shown());
    } else if (draw < 42 || draw > 96) {
      refresh_all(index);
    } else if (draw < 88) {
      set_materialized_only(index, !rollup.materialized_only);
    } else if (!is_refused_in_pause(index, "TRUNCATE " + rollup.name)) {
      run("TRUNCATE " + rollup.name);
      rollup.forget_stored_rows();
    }
    recompute_upper();
  }

  // Retention

  Stretch whole_chunks(std::optional<size_t> target, Stretch times) const {
    const int64_t width = timeline_.chunk_width() * (target ? 10 : 1);
    return {times.start == INT64_MIN ? times.start : -floor_divide(-times.start, width) * width,
            floor_divide(times.end, width) * width};
  }

  void expire_in_model(std::optional<size_t> target, Stretch times) {
    if (times.start >= times.end) return;
    const Facts gone = facts_within(target ? rollups_[*target].shown_facts() : facts_, times);
    for (RollupModel& rollup : rollups_) {
      const Facts inputs = rollup.lower == target ? rollup.query.inputs(gone, labels_) : Facts();
      rollup.history.insert(rollup.history.end(), inputs.begin(), inputs.end());
    }
    for (Follower& follower : followers_) {
      if (follower.rollup == target)
        follower.expired.insert(follower.expired.end(), gone.begin(), gone.end());
    }
    if (target) rollups_[*target].drop(times);
    if (!target) std::erase_if(facts_, [&](const Fact& fact) { return times.holds(fact.ts); });
    recompute();
  }

  void expire() {
    if (random_.percent(10)) {
      run("TRUNCATE t");
      expire_in_model(kRaw, {});
      return;
    }
    if (random_.percent(6)) {
      run("TRUNCATE d");
      labels_.clear();
      recompute();
      return;
    }
    const std::optional<size_t> target = random_.percent(30) ? some_rollup() : kRaw;
    Stretch times{.end = past_time()};
    if (random_.percent(25)) times.start = times.end - steps(1, target ? 90 : 20);
    // Views would be frozen before it, where the aggregate still changes.
    if (times.start != INT64_MIN)
      drop_followers([&](const Follower& follower) { return follower.rollup == target; });
    run("SELECT drop_chunks('" + name_of(target) + "', older_than => " + time(times.end) +
        (times.start == INT64_MIN ? ")" : ", newer_than => " + time(times.start) + ")"));
    expire_in_model(target, whole_chunks(target, times));
  }

  // Policies

  std::vector<PolicyModel>::iterator find_policy(std::optional<size_t> target, bool retains) {
    return std::ranges::find_if(policies_, [&](const PolicyModel& policy) {
      return policy.target == target && policy.drop_after.has_value() == retains;
    });
  }

  std::string define_refresh(PolicyModel& policy) {
    if (random_.percent(70)) policy.end_offset = steps(-3, 10);
    if (random_.percent(70)) {
      policy.start_offset = policy.end_offset.value_or(0) + steps(0, 30) +
                            (2 * rollups_[*policy.target].query.grid.nominal_width());
    }
    return "add_continuous_aggregate_policy(" +
           join({literal(name_of(policy.target)), length(policy.start_offset), length(policy.end_offset)}) +
           ", buckets_per_batch => " + literal(random_.pick<int64_t>({0, 1, 3})) +
           ", refresh_newest_first => " + (random_.percent(50) ? "true" : "false");
  }

  void steer_policies() {
    PolicyModel policy{.id = next_job_, .period = steps(1, 12) * timeline_.micros_per_tick()};
    const bool retains = random_.percent(45);
    if (!retains || random_.percent(35)) policy.target = some_rollup();
    if (const auto old = find_policy(policy.target, retains); old != policies_.end()) {
      run("SELECT delete_job(" + literal(old->id) + ")");
      policies_.erase(old);
      return;
    }
    if (retains) policy.drop_after = steps(5, 60);
    run("SELECT " +
        (retains ? "add_retention_policy('" + name_of(policy.target) + "', " + length(policy.drop_after)
                 : define_refresh(policy)) +
        ", schedule_interval => " + length_sql(TimeKind::kTimestamp, policy.period) + ")");
    policy.next_start = clock_;
    policies_.push_back(policy);
    ++next_job_;
  }

  void run_in_model(PolicyModel& policy) {
    ++policy.runs;
    policy.next_start = clock_ + policy.period;
    const bool is_integer = timeline_.kind == TimeKind::kInteger;
    if (is_integer && facts_.empty()) return;
    const int64_t now = is_integer ? std::ranges::max(facts_, {}, &Fact::ts).ts
                                   : floor_divide(clock_, timeline_.micros_per_tick());
    if (policy.drop_after) {
      expire_in_model(policy.target, whole_chunks(policy.target, {.end = now - *policy.drop_after}));
      return;
    }
    rollups_[*policy.target].refresh({policy.start_offset ? now - *policy.start_offset : INT64_MIN,
                                      policy.end_offset ? now - *policy.end_offset : INT64_MAX});
    recompute_upper();
  }

  // The one that has been due longest goes first, and those of a paused aggregate wait.
  void run_due_jobs() {
    require(database_.tick(0));
    std::vector<PolicyModel*> due;
    for (PolicyModel& policy : policies_) {
      if (policy.next_start <= clock_ && !(policy.target && rollups_[*policy.target].frozen))
        due.push_back(&policy);
    }
    std::ranges::sort(due, {},
                      [](const PolicyModel* policy) { return std::pair(policy->next_start, policy->id); });
    for (PolicyModel* policy : due) run_in_model(*policy);
    std::vector<Row> wanted;
    wanted.reserve(policies_.size());
    for (const PolicyModel& policy : policies_)
      wanted.push_back({policy.id, policy.runs, policy.runs, policy.next_start});
    expect_query(
        "SELECT job_id, total_runs, total_successes, next_start FROM timescaledb_information.job_stats "
        "ORDER BY 1",
        wanted);
  }

  void move_clock() {
    clock_ = std::max(clock_ + (steps(1, 4) * timeline_.micros_per_tick()),
                      (newest_ + steps(-6, 6)) * timeline_.micros_per_tick());
    run("SET clock = " + quoted_time(clock_));
  }

  // Followers and upkeep

  void drop_followers(const std::function<bool(const Follower&)>& is_chosen) {
    followers_.remove_if([&](const Follower& follower) {
      if (!is_chosen(follower)) return false;
      run("DROP MATERIALIZED VIEW " + follower.name);
      return true;
    });
  }

  void steer_followers() {
    const size_t index = some_rollup();
    const int64_t draw = random_.between(0, 99);
    if (draw < 35) {
      followers_.push_back({"f" + literal(++last_id_), index});
      run("CREATE MATERIALIZED VIEW " + followers_.back().name +
          " AS SELECT k, count(*) AS groups, sum(n) AS n FROM " + name_of(index) + " GROUP BY k");
    } else if (draw < 65) {
      script_ += "-- subscribe to " + name_of(index) + "\n";
      require(
          mirrors_.emplace_back(index, Mirror("SELECT * FROM " + name_of(index), 0)).second.open(database_));
    } else if (draw < 85) {
      drop_followers([&](const Follower&) { return random_.percent(60); });
    } else if (!mirrors_.empty()) {
      script_ += "-- the oldest subscriber leaves\n";
      mirrors_.pop_front();
    }
  }

  void maintain() {
    const int64_t draw = random_.between(0, 99);
    if (draw < 25) {
      run("CHECKPOINT");
    } else if (draw < 45) {
      const auto table = random_.pick<std::string>({"t", "t", "d"});
      run("ALTER TABLE " + table + " ADD COLUMN e" + literal(++last_id_) + " INT");
    } else {
      const bool crashes = draw < 80;
      script_ += crashes ? "-- power cut\n" : "-- close and open\n";
      mirrors_.clear();
      if (crashes) disk_.crash_at(disk_.operations());
      database_.close();
      disk_.restart(random_.below(1 << 30));
      open();
    }
  }

  std::vector<PolicyModel> policies_;
  int64_t next_job_ = 1000;
};

}  // namespace

std::optional<Failure> play_rollups(uint64_t seed, Scale scale) { return RollupPlayer(seed, scale).play(); }

}  // namespace property
