#pragma once

#include "db/database.h"

namespace freshet {

struct RefreshOptions {
  // Valid buckets too.
  bool force = false;
  bool newest_first = true;
  std::optional<int64_t> buckets_per_batch;
  std::optional<int64_t> most_batches;
};

// Computes and stores the invalid buckets of a continuous aggregate that lie in a window, a commit for each
// batch. It passes over the window once, so it ends however fast rows arrive.
class Refresh final : public Task {
 public:
  // The window is [start, end), shrunk to whole buckets; an end that is left out is open.
  Refresh(Database& database, Rollup& rollup, std::optional<int64_t> start, std::optional<int64_t> end,
          RefreshOptions options, int64_t now);

  bool has_whole_bucket() const { return has_whole_bucket_; }
  int64_t batches() const { return batches_; }

  Result<bool> step(const InterruptFlag* interrupt) override;

 private:
  TimeSet wanted_buckets(const Rollup& rollup) const;
  Status start_batch(Rollup& rollup, const TimeSet& wanted);
  bool extend_head_start(const Rollup& rollup, const InterruptFlag* interrupt);

  Database& database_;
  std::shared_ptr<Relation> view_;
  RefreshOptions options_;
  int64_t now_;
  // What it has not passed yet.
  TimeSet window_;
  bool has_whole_bucket_;
  int64_t batches_ = 0;
  // The one under way.
  TimeSet batch_;
  std::optional<HeadStart> head_start_;
};

// Fails for any other relation.
Result<Rollup*> rollup_of(const Database& database, const Relation& relation);

}  // namespace freshet
