#pragma once

#include <filesystem>

#include "kafka/cluster.h"

namespace freshet::cli::kafka {

// A planned script, and the topics that it has at the brokers.
class Pipeline {
 public:
  struct Topic {
    std::string name;
    freshet_topic wanted;
    // 0 until they are known.
    uint32_t partitions = 0;

    bool has(uint32_t flag) const { return (wanted.flags & flag) != 0; }
  };

  // Asks no broker. The folder is the worker's, and remembers who that is.
  Pipeline(const KafkaSettings& settings, std::filesystem::path folder);

  freshet_topology* topology() const { return topology_.get(); }
  const std::string& group() const { return group_; }
  // The same after a restart, which so ends the transaction that a crash has left open.
  std::string transactional_id() const { return group_ + "-" + worker_; }
  std::filesystem::path folder_of(int32_t partition) const { return folder_ / std::to_string(partition); }
  // As the topology counts them, and then the changelog.
  const std::vector<Topic>& topics() const { return topics_; }
  // 0 before prepare().
  uint32_t task_count() const { return widest_.partitions; }

  // Creates the topics that are missing, and checks their numbers of partitions.
  void prepare(const Cluster& cluster);
  void check_unchanged(const Cluster& cluster) const;
  // The first has a partition for each task.
  std::vector<std::string> topics_read() const;
  void tell_notices() const;

 private:
  void identify();
  void remember_identity() const;
  void tell_of_used_sinks(const Cluster& cluster, const std::map<std::string, TopicShape>& shapes) const;
  TopicShape widest_source(const std::map<std::string, TopicShape>& shapes) const;
  TopicShape count_partitions(const std::map<std::string, TopicShape>& shapes);

  std::unique_ptr<freshet_topology, Closer<freshet_topology_close>> topology_;
  std::filesystem::path folder_;
  std::string group_;
  std::string worker_;
  std::vector<Topic> topics_;
  TopicShape widest_;
};

// 16 hexadecimal digits.
std::string random_token();

}  // namespace freshet::cli::kafka
