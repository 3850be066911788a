#pragma once

#include <functional>

#include "player.h"
#include "random_rollup.h"

namespace property {

struct FactCondition {
  std::string sql;
  std::function<bool(const Fact&)> holds;
};

// Writes at random to the hypertable `t` and the table `d`, and keeps the rows that they should have.
class HypertablePlayer : protected Player {
 protected:
  HypertablePlayer(uint64_t seed, Scale scale)
      : Player(seed), large_(scale == Scale::kLarge), timeline_(random_timeline(random_)) {}

  // Both add the statement to the script. Only an attempt may fail.
  Outcome attempt(const std::string& sql);
  std::vector<Row> run(const std::string& sql);

  std::string time(int64_t ticks) const { return time_sql(timeline_.kind, ticks); }
  std::string length(std::optional<int64_t> ticks) const {
    return ticks ? length_sql(timeline_.kind, *ticks) : "NULL";
  }
  int64_t steps(int64_t low, int64_t high) { return random_.between(low, high) * timeline_.step; }
  int64_t past_time() { return newest_ - steps(0, random_.pick({12, 40, 90})); }

  void create_tables();
  // Spreads rows over so many steps.
  void fill(int64_t count, int64_t width);
  // One statement that changes either table.
  void write();

  bool large_;
  Timeline timeline_;
  int64_t newest_ = timeline_.start;
  int64_t clock_ = timeline_.start * timeline_.micros_per_tick();

  Facts facts_;
  std::vector<Label> labels_;
  int64_t last_id_ = 0;

 private:
  std::optional<int64_t> rarely_null(int64_t value) {
    return random_.percent(10) ? std::nullopt : std::optional(value);
  }
  FactCondition condition();
  void insert();
  void update();
  void add_label();
  void change_labels();
};

}  // namespace property
