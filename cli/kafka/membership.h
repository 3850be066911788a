#pragma once

#include <optional>
#include <set>
#include <vector>

#include "kafka/client.h"

namespace freshet::cli::kafka {

// A worker's place in its consumer group. Whoever is given a partition of the leading topic runs that
// partition's task, and reads the same partition of the others. This client itself fetches nothing.
class Membership {
 public:
  struct Term {
    std::set<int32_t> partitions;
    // The generation in which they were given. The brokers refuse a commit that names an old one.
    std::unique_ptr<rd_kafka_consumer_group_metadata_t, Closer<rd_kafka_consumer_group_metadata_destroy>>
        proof;
    uint64_t number = 0;
  };

  // The first topic leads.
  Membership(const std::string& group, const std::vector<std::string>& topics, const Properties& user);
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  // Leaves the group.
  ~Membership() { rd_kafka_consumer_close(client_.get()); }

  // Waits about that long.
  void poll(std::chrono::milliseconds wait);
  // Null during a rebalance.
  const Term* term() const { return term_ ? &*term_ : nullptr; }

 private:
  static void rebalance(rd_kafka_t* client, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* list,
                        void* self);

  std::string leading_topic_;
  std::optional<Term> term_;
  uint64_t terms_ = 0;
  Client client_;
};

}  // namespace freshet::cli::kafka
