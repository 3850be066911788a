#pragma once

#include "db/execution.h"
#include "view/table_view.h"

namespace freshet {

// One run of a refreshable view. Its steps read one snapshot into a private table, and change nothing.
class RefreshRun final : public Task {
 public:
  // `request` is the number of the request that it serves; 0 for a scheduled run. A failure comes with the
  // first step.
  static std::unique_ptr<RefreshRun> start(Database& database, const TableView& view, const Job& job,
                                           uint64_t request, int64_t now);

  RefreshRun(Database& database, const TableView& view, uint64_t request);

  uint64_t request() const { return request_; }
  // The last commit that it reads; 0 if the same commit could give other rows.
  uint64_t seen_commit() const { return seen_commit_; }

  Result<bool> step(const InterruptFlag* interrupt) override;
  RunCounts counts() const override;

  // Writes its rows to the target, and stores the job, in one commit.
  Status publish(Job job);
  void log(const Status& outcome) { reading_.end(outcome ? nullptr : &outcome.error()); }

 private:
  Status open(const TableView& view, const Job& job);
  Status write_rows(const std::shared_ptr<Relation>& target);

  Session session_;
  Execution reading_;
  std::string target_;
  bool appends_;
  uint64_t request_;
  uint64_t seen_commit_ = 0;
  // Null if the target has these rows already.
  std::shared_ptr<Relation> result_;
  Meter written_;
  std::optional<Error> failure_;
};

}  // namespace freshet
