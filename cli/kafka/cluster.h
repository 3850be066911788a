#pragma once

#include <vector>

#include "kafka/client.h"

namespace freshet::cli::kafka {

struct TopicShape {
  uint32_t partitions = 0;
  uint32_t replicas = 0;
};

// Reads partitions, and asks about topics and offsets. It is no member of the group, so a rebalance disturbs
// only the partitions that move. Everything here throws a Failure or an Outage.
class Cluster {
 public:
  Cluster(const std::string& group, const Properties& user);

  rd_kafka_t* client() const { return client_.get(); }
  // Serves the client's callbacks.
  void poll() const;

  std::map<std::string, TopicShape> topics() const;
  // Does nothing if it exists. No replicas are the broker's default.
  void create_topic(const std::string& name, TopicShape shape, Properties properties) const;
  // Asks for the records before an offset to go, and does not wait.
  void purge(const std::string& topic, int32_t partition, int64_t offset) const;

  // The first offset, and the one before which all transactions have ended.
  std::pair<int64_t, int64_t> offsets(const std::string& topic, int32_t partition) const;
  // The end as of the last fetch; negative before the first.
  int64_t known_end(const std::string& topic, int32_t partition) const;
  // Fills in the group's offsets. False if a transaction that has sent some is still open after that long.
  bool fetch_committed(rd_kafka_topic_partition_list_t* list, int millis) const;

 private:
  std::pair<rd_kafka_resp_err_t, std::string> try_to_create(const std::string& name, TopicShape shape,
                                                            const Properties& properties) const;

  Client client_;
  Queue purges_;
};

// The committed records of one partition, fetched for as long as it exists.
class PartitionReader {
 public:
  PartitionReader(const Cluster& cluster, const std::string& topic, int32_t partition, int64_t offset);
  PartitionReader(const PartitionReader&) = delete;
  PartitionReader& operator=(const PartitionReader&) = delete;
  ~PartitionReader();

  // Adds up to so many that have been fetched, with errors and ends among them. Gives how many.
  size_t take(std::vector<Message>& messages, size_t most);

 private:
  const Cluster& cluster_;
  PartitionList partition_;
  Queue queue_;
  std::vector<rd_kafka_message_t*> taken_;
};

}  // namespace freshet::cli::kafka
