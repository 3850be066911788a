#pragma once

#include <deque>
#include <span>

#include "kafka/cluster.h"

namespace freshet::cli::kafka {

// A task's partition of each topic that it reads. Their records are given in step by their times, so that a
// topic which is fetched faster does not run ahead of one that it is joined to.
class TaskInput {
 public:
  struct Source {
    Source(const Cluster& cluster, std::string its_topic, uint32_t its_number, int32_t partition,
           int64_t offset)
        : topic(std::move(its_topic)),
          number(its_number),
          next(offset),
          fetched(offset),
          reader(cluster, topic, partition, offset) {}

    std::string topic;
    // As the topology counts them.
    uint32_t number;
    // The offsets after what has been given, and after what has been fetched.
    int64_t next;
    int64_t fetched;
    bool is_at_end = false;
    bool is_own = false;
    PartitionReader reader;
    std::vector<Message> waiting;
    size_t given = 0;
  };

  TaskInput(const Cluster& cluster, int32_t partition) : cluster_(cluster), partition_(partition) {}

  void add(const std::string& topic, uint32_t number, int64_t offset, bool is_own) {
    sources_.emplace_back(cluster_, topic, number, partition_, offset).is_own = is_own;
  }
  const std::deque<Source>& sources() const { return sources_; }

  // The next records, which are valid until release().
  void take(std::vector<freshet_task_record>& records);
  void release();
  // Whether the last take() left records that need not wait.
  bool has_more() const { return has_more_; }
  // Whether it has given all that the brokers are known to have.
  bool is_at_end() const;

 private:
  bool has_fetched_all(const Source& source) const;
  // Says whether it stopped at its limit.
  bool fetch(Source& source) const;
  void take_event(Source& source, const rd_kafka_message_t& event) const;
  int64_t latest_safe_time() const;

  const Cluster& cluster_;
  int32_t partition_;
  std::deque<Source> sources_;
  bool has_more_ = false;
};

}  // namespace freshet::cli::kafka
