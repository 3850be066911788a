#pragma once

#include "task/publisher.h"
#include "task/showcase.h"

namespace freshet {

// One partition of a topology: a database that is given records, and gives records. It keeps neither, so its
// files follow the size of its state.
class PartitionTask {
 public:
  static Result<std::unique_ptr<PartitionTask>> open(std::shared_ptr<Topology> topology, uint32_t partition,
                                                     const Topology::Opener& open);
  PartitionTask(std::shared_ptr<Topology> topology, uint32_t partition);
  PartitionTask(const PartitionTask&) = delete;
  PartitionTask& operator=(const PartitionTask&) = delete;
  ~PartitionTask();

  Memory& memory() const { return database_->memory(); }
  // `is_at_end` says that no more input waits. The output is valid until the next call. A failure is final.
  Result<std::span<const TaskRecord>> step(std::span<const TaskRecord> input, bool is_at_end);
  Status show(Session& session, bool with_rows);

 private:
  void connect();
  Status run_step(std::span<const TaskRecord> input, bool is_at_end);
  Status decode(const Inlet& inlet, std::span<const TaskRecord> input);
  void check_placement(const Inlet& inlet, const TaskRecord& record);
  Status publish(const Wave& wave);
  Status publish_errors(Publisher& publisher, const Delta& delta);
  Status check_views() const;
  void tell_of_late_rows();
  Status trim();

  std::shared_ptr<Topology> topology_;
  Placements placements_;
  Sender sender_;
  std::shared_ptr<Database> database_;
  std::optional<Session> session_;
  std::optional<Outbox> outbox_;
  std::optional<Showcase> showcase_;
  std::deque<Publisher> publishers_;
  // Their rows are of no use once views and publishers have had them.
  std::vector<Relation*> passing_;
  int64_t last_arrival_ = 0;
  std::map<const View*, uint64_t> late_rows_told_;
  Status status_;
};

}  // namespace freshet
