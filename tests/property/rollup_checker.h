// Compares continuous aggregates, and what follows them, with their models.
#pragma once

#include <list>

#include "hypertable_player.h"
#include "mirror.h"

namespace property {

// A materialized view that counts an aggregate's rows by key.
struct Follower {
  std::string name;
  size_t rollup;
  // Rows that have expired from the aggregate still count.
  Facts expired;
};

// Reals may differ in their last digits.
bool is_close(const Row& wanted, const Row& got);
std::vector<Row> rows_within(std::vector<Row> rows, Stretch buckets);

class RollupChecker : protected HypertablePlayer {
 protected:
  using HypertablePlayer::HypertablePlayer;

  std::string name_of(std::optional<size_t> target) const { return target ? rollups_[*target].name : "t"; }
  size_t some_rollup() { return random_.below(rollups_.size()); }

  void expect(const std::string& what, const std::vector<Row>& wanted, const std::vector<Row>& got);
  void expect_query(const std::string& query, const std::vector<Row>& wanted);
  void check_rows(const RollupModel& rollup);
  void check_rollups();
  void check_followers();

  std::vector<RollupModel> rollups_;
  std::list<Follower> followers_;
  std::list<std::pair<size_t, Mirror>> mirrors_;

 private:
  void check_watermark(const RollupModel& rollup, int64_t mark);
};

}  // namespace property
