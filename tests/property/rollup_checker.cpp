#include "rollup_checker.h"

#include <algorithm>
#include <cmath>

namespace property {

bool is_close(const Row& wanted, const Row& got) {
  return std::ranges::equal(wanted, got, [](const Value& a, const Value& b) {
    return Expected{a, std::holds_alternative<double>(a) ? 1e-9 * (1 + std::abs(real(a))) : 0}.accepts(b);
  });
}

std::vector<Row> rows_within(std::vector<Row> rows, Stretch buckets) {
  std::erase_if(rows, [&](const Row& row) { return !buckets.holds(integer(row[0])); });
  return rows;
}

void RollupChecker::expect(const std::string& what, const std::vector<Row>& wanted,
                           const std::vector<Row>& got) {
  const auto [lacking, surplus] = std::ranges::mismatch(wanted, got, is_close);
  if (lacking == wanted.end() && surplus == got.end()) return;
  const auto shown = [&](auto row, const std::vector<Row>& rows) {
    std::string text = row == rows.end() ? " no more rows" : "";
    for (const Value& value : row == rows.end() ? Row() : *row) text += " " + literal(value);
    return text;
  };
  fail(what + "\ngives:" + shown(surplus, got) + "\nwhere the model has:" + shown(lacking, wanted));
}

void RollupChecker::expect_query(const std::string& query, const std::vector<Row>& wanted) {
  expect(query, wanted, read(query));
}

void RollupChecker::check_rows(const RollupModel& rollup) {
  const std::string select = "SELECT * FROM " + rollup.name;
  expect_query(select + " ORDER BY ts, k", rollup.shown());
  if (random_.percent(30)) {
    Stretch buckets{.start = past_time()};
    buckets.end = buckets.start + steps(1, 30);
    expect_query(
        select + " WHERE ts >= " + time(buckets.start) + " AND ts < " + time(buckets.end) + " ORDER BY ts, k",
        rows_within(rollup.shown(), buckets));
  }
  if (random_.percent(30)) {
    const size_t limit = 1 + random_.below(6);
    std::vector<Row> newest;
    for (auto row = rollup.shown().rbegin(); row != rollup.shown().rend() && newest.size() < limit; ++row)
      newest.push_back({row->front()});
    expect_query("SELECT ts FROM " + rollup.name + " ORDER BY ts DESC LIMIT " + std::to_string(limit),
                 newest);
  }
}

// It is a time at which the newest bucket gives way to a later one.
void RollupChecker::check_watermark(const RollupModel& rollup, int64_t mark) {
  const BucketGrid& grid = rollup.query.grid;
  if (grid.kind == TimeKind::kDate) mark /= kDay;
  const bool is_right = rollup.newest_bucket ? mark > timeline_.start - (5000 * timeline_.step) &&
                                                   grid.bucket_of(mark - 1) <= *rollup.newest_bucket &&
                                                   grid.bucket_of(mark) > *rollup.newest_bucket
                                             : mark < -100'000;
  if (!is_right)
    fail("the watermark of " + rollup.name + " is " + literal(mark) + ", and its newest bucket " +
         (rollup.newest_bucket ? literal(*rollup.newest_bucket) : "none"));
}

void RollupChecker::check_rollups() {
  const std::vector<Row> marks = read(
      "SELECT _timescaledb_functions.cagg_watermark(mat_hypertable_id) FROM "
      "_timescaledb_catalog.continuous_agg ORDER BY user_view_name");
  expect_query("SELECT count(*) FROM t", {{std::ssize(facts_)}});
  for (size_t i = 0; i < rollups_.size() && !failure_; ++i) {
    check_rows(rollups_[i]);
    check_watermark(rollups_[i], integer(marks.at(i)[0]));
  }
  if (failure_ || large_ || !random_.percent(20)) return;
  const size_t index = some_rollup();
  const auto is_paused = [](const RollupModel& rollup) { return rollup.frozen.has_value(); };
  if (std::ranges::none_of(rollups_, is_paused) &&
      read("CHECK VIEW " + name_of(index)).at(0)[1] == Value(int64_t{0}))
    fail("CHECK VIEW " + name_of(index) + " finds a fault");
}

void RollupChecker::check_followers() {
  for (const Follower& follower : followers_) {
    std::map<Row, std::pair<int64_t, int64_t>, RowLess> groups;
    for (const Facts& facts : {rollups_[follower.rollup].shown_facts(), follower.expired}) {
      for (const Fact& fact : facts) {
        auto& [rows, total] = groups[{key_text(fact.k)}];
        ++rows;
        total += *fact.n;
      }
    }
    std::vector<Row> wanted;
    wanted.reserve(groups.size());
    for (const auto& [key, totals] : groups) wanted.push_back({key[0], totals.first, totals.second});
    expect_query("SELECT * FROM " + follower.name + " ORDER BY k", wanted);
  }
  for (auto& [index, mirror] : mirrors_) {
    if (random_.percent(30)) continue;
    require(mirror.apply_events());
    expect("the subscription to " + name_of(index), rollups_[index].shown(), mirror.sorted_rows());
  }
}

}  // namespace property
