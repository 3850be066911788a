// Runs a scenario on the engine and on the model, and compares them.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "scenario.h"

namespace property {
namespace {

struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void compare_rows(const std::vector<ExpectedRow>& expected, const std::vector<Row>& actual) {
  for (size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    const auto accepts = [](const Expected& cell, const Value& value) { return cell.accepts(value); };
    if (std::ranges::equal(expected[i], actual[i], accepts)) continue;
    std::string reason = "row " + std::to_string(i + 1) + " differs\n  expected:";
    for (const Expected& cell : expected[i]) reason += " " + literal(cell.value);
    reason += "\n  actual:  ";
    for (const Value& value : actual[i]) reason += " " + literal(value);
    throw Mismatch(reason);
  }
  if (expected.size() != actual.size()) {
    throw Mismatch("expected " + std::to_string(expected.size()) + " rows, not " +
                   std::to_string(actual.size()));
  }
}

class ScenarioPlayer {
 public:
  ScenarioPlayer(const Scenario& scenario, Allocator* allocator)
      : scenario_(scenario), allocator_(allocator) {}

  void play() {
    if (!attempt([&] { return db_.open(scenario_.now, allocator_); })) return;
    log("-- The clock is at " + quoted_time(scenario_.now));
    if (!attempt(scenario_.schema.create_sql())) require(scenario_.schema.create_sql());
    for (const Step& step : scenario_.steps) take(step);
    check();
    for (const auto& [name, state] : views_) {
      if (state.frozen || has_failed(name)) continue;
      compare_rows({{{name}, {int64_t{1}}, {int64_t{0}}}}, require("CHECK VIEW " + name));
    }
  }

  const std::string& script() const { return script_; }

 private:
  struct ViewState {
    const View* view;
    // What it showed when it was paused.
    std::optional<std::vector<ExpectedRow>> frozen;
  };

  void take(const Step& step) {
    using enum Step::Kind;
    switch (step.kind) {
      case kInsert:
      case kAppend:
      case kArrow: insert(step); break;
      case kUpdate: update(step); break;
      case kDelete:
        if (attempt("DELETE FROM t WHERE " + step.condition.sql)) {
          table_ = after_delete(std::move(table_), step.condition);
        }
        break;
      case kBadStatement: attempt(step.sql, false); break;
      case kCreate:
        if (attempt(step.view.create_sql())) views_[step.view.name] = {&step.view};
        building_ = true;
        break;
      case kTick:
        log("-- freshet_tick(100)");
        attempt([&] { return db_.tick(100); });
        break;
      case kQuery: query(step.view); break;
      case kCheck: check(); break;
      default: alter(step.kind, step.view.name);
    }
    // Looks at once, before another statement can hide the damage.
    if (allocator_ != nullptr &&
        std::exchange(refusals_seen_, allocator_->refusals) != allocator_->refusals) {
      check();
    }
  }

  void insert(const Step& step) {
    std::vector<Row> rows = step.rows;
    if (step.kind == Step::Kind::kAppend) std::erase_if(rows, std::not_fn(is_valid));
    if (rows.empty()) return;
    const bool valid = std::ranges::all_of(rows, is_valid);
    const std::string sql = scenario_.schema.insert_sql(rows);
    const auto write = [&] {
      if (step.kind == Step::Kind::kInsert) return db_.run(sql);
      log(step.kind == Step::Kind::kArrow ? "-- That went through Arrow"
                                          : "-- That went through the appender");
      return step.kind == Step::Kind::kArrow ? db_.append_arrow(rows)
                                             : db_.append_rows(scenario_.schema, step.rows);
    };
    log(sql, valid);
    if (attempt(write, valid)) table_ = *after_insert(scenario_.schema, std::move(table_), rows);
  }

  void update(const Step& step) {
    std::vector<std::string> parts;
    parts.reserve(step.assignments.size());
    for (const auto& [target, value] : step.assignments)
      parts.push_back(kColumnNames[target] + (" = " + value.sql));
    std::optional<Table> updated = after_update(scenario_.schema, table_, step.assignments, step.condition);
    if (attempt("UPDATE t SET " + join(parts) + " WHERE " + step.condition.sql, updated.has_value())) {
      table_ = std::move(*updated);
    }
  }

  void alter(Step::Kind kind, const std::string& name) {
    if (!views_.contains(name)) return;
    ViewState& state = views_[name];
    if (kind == Step::Kind::kDrop) {
      if (attempt("DROP LIVE VIEW " + name)) views_.erase(name);
    } else if (kind == Step::Kind::kPause && !state.frozen) {
      finish_building();
      if (!has_failed(name) && attempt("ALTER VIEW " + name + " PAUSE")) {
        state.frozen = state.view->evaluate(table_);
      }
    } else if (kind == Step::Kind::kResume && state.frozen) {
      // One that fails for lack of memory may have got anywhere, so it is repeated.
      if (!attempt("ALTER VIEW " + name + " RESUME")) require("ALTER VIEW " + name + " RESUME");
      state.frozen.reset();
      building_ = true;
    } else if (kind == Step::Kind::kRebuild && !state.frozen) {
      attempt("ALTER VIEW " + name + " REBUILD");
      building_ = true;
    }
  }

  // A query promises no order of its own.
  void query(const View& view) {
    const std::string sql = view.query_sql() + "\nORDER BY id";
    log(sql, true);
    Outcome outcome;
    if (!attempt([&] { return outcome = db_.run(sql); })) return;
    std::vector<ExpectedRow> rows = view.evaluate(table_);
    std::map<int64_t, ExpectedRow> by_id;
    auto next = rows.begin();
    for (const Row& row : table_) {
      if (view.includes(row)) by_id[integer(row[kId])] = std::move(*next++);
    }
    rows.clear();
    for (auto& [id, row] : by_id) rows.push_back(std::move(row));
    compare_rows(rows, outcome.rows);
  }

  void check() {
    finish_building();
    std::vector<ExpectedRow> rows;
    for (const Row& row : table_) {
      rows.emplace_back().reserve(kColumnCount);
      for (const Column which : scenario_.schema.layout) rows.back().push_back({row[which]});
    }
    compare_rows(rows, require("SELECT * FROM t"));
    for (const auto& [name, state] : views_) {
      if (has_failed(name)) continue;
      compare_rows(state.frozen ? *state.frozen : state.view->evaluate(table_),
                   require("SELECT * FROM " + name));
    }
  }

  // Only then is there a tick: after a plain write, views have to be fresh without one.
  void finish_building() {
    if (!std::exchange(building_, false)) return;
    if (const Outcome outcome = db_.tick(0); !outcome.ok()) throw Mismatch("tick failed: " + outcome.message);
  }

  // A view may fail only for lack of memory.
  bool has_failed(const std::string& name) {
    const Outcome outcome = db_.run("SELECT status, error FROM freshet_views WHERE name = '" + name + "'");
    if (outcome.rows.size() != 1) throw Mismatch(name + " is not in freshet_views " + outcome.message);
    if (text(outcome.rows[0][0]) != "error") return false;
    if (allocator_ != nullptr && allocator_->refusals != 0) return true;
    throw Mismatch(name + " failed: " + literal(outcome.rows[0][1]));
  }

  // Whether the action took effect.
  bool attempt(const std::function<Outcome()>& action, bool valid = true) {
    const size_t refusals = allocator_ == nullptr ? 0 : allocator_->refusals;
    if (allocator_ != nullptr) allocator_->armed = true;
    const Outcome outcome = action();
    if (allocator_ != nullptr) {
      allocator_->armed = false;
      if (allocator_->refusals != refusals) {
        log("-- That was refused memory, and gave status " + std::to_string(outcome.status));
        allocator_->end_refused = 0;
        if (outcome.status == FRESHET_MEMORY) return false;
      }
    }
    if (outcome.ok() && !valid) throw Mismatch("the statement should have failed");
    const bool is_rejection = outcome.status == FRESHET_CONSTRAINT || outcome.status == FRESHET_DATA ||
                              outcome.status == FRESHET_OVERFLOW;
    if (!outcome.ok() && (valid || !is_rejection)) throw Mismatch("the statement failed: " + outcome.message);
    return valid;
  }

  bool attempt(const std::string& sql, bool valid = true) {
    log(sql, valid);
    return attempt([&] { return db_.run(sql); }, valid);
  }

  // Runs with all the memory that it wants.
  std::vector<Row> require(const std::string& sql) {
    log(sql, true);
    Outcome outcome = db_.run(sql);
    if (!outcome.ok()) throw Mismatch("the statement failed: " + outcome.message);
    return std::move(outcome.rows);
  }

  void log(const std::string& sql, bool valid) { log(sql + (valid ? ";" : "; -- has to fail")); }

  void log(const std::string& line) {
    script_.append(line).push_back('\n');
    if (tracing_) std::fprintf(stderr, "%s\n", line.c_str());
  }

  const Scenario& scenario_;
  Allocator* allocator_;
  const bool tracing_ = std::getenv("FRESHET_TRACE") != nullptr;
  Database db_;
  Table table_;
  std::map<std::string, ViewState> views_;
  bool building_ = false;
  size_t refusals_seen_ = 0;
  std::string script_;
};

}  // namespace

std::optional<Failure> play(const Scenario& scenario, Allocator* allocator) {
  ScenarioPlayer player(scenario, allocator);
  try {
    player.play();
    return std::nullopt;
  } catch (const Mismatch& mismatch) {
    return Failure{mismatch.what(), player.script()};
  }
}

}  // namespace property
