#pragma once

#include <optional>
#include <vector>

#include "kafka/client.h"

namespace freshet::cli::kafka {

// Writes records in transactions. After it has thrown it is of no more use, and the next one with its id
// settles the transaction that was open.
class Producer {
 public:
  Producer(const std::string& transactional_id, const std::vector<std::string>& topics,
           const Properties& user, const StopFlag& stop);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer();

  // Copies the record. A negative partition is any.
  void send(uint32_t topic, int32_t partition, const freshet_record& record);
  // All that has been sent, and the offsets, unless the group has moved on from `proof`.
  void commit(const rd_kafka_topic_partition_list_t* offsets,
              const rd_kafka_consumer_group_metadata_t* proof);
  // Tries to, so that readers need not wait for the transaction's timeout.
  void abort() noexcept;

 private:
  using Topic = std::unique_ptr<rd_kafka_topic_t, Closer<rd_kafka_topic_destroy>>;

  static void note_failed_delivery(rd_kafka_t* client, const rd_kafka_message_t* message, void* self);
  void begin();
  template <class Call>
  void insist(const std::string& action, const Call& call);
  void check_deliveries() const;

  const StopFlag& stop_;
  bool is_open_ = false;
  // The topic and the cause, for a record that was not delivered.
  std::optional<std::pair<std::string, rd_kafka_resp_err_t>> failed_;
  Client client_;
  std::vector<Topic> topics_;
};

}  // namespace freshet::cli::kafka
