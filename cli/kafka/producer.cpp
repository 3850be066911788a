#include "kafka/producer.h"

namespace freshet::cli::kafka {

// A short outage then costs no recovery. A long one must end in time for the worker to poll its group.
template <class Call>
void Producer::insist(const std::string& action, const Call& call) {
  constexpr int kMostCalls = 12;
  for (int calls = 1;; ++calls) {
    ClientError error(call());
    if (!error) return;
    check_deliveries();
    if (rd_kafka_error_is_retriable(error.get()) == 0 || calls == kMostCalls || stop_)
      check(action, std::move(error));
  }
}

Producer::Producer(const std::string& transactional_id, const std::vector<std::string>& topics,
                   const Properties& user, const StopFlag& stop)
    : stop_(stop) {
  Config config = make_config({{"transactional.id", transactional_id},
                               {"transaction.timeout.ms", "30000"},
                               {"partitioner", "murmur2_random"},
                               {"delivery.report.only.error", "true"},
                               {"linger.ms", "50"}},
                              user);
  rd_kafka_conf_set_opaque(config.get(), this);
  rd_kafka_conf_set_dr_msg_cb(config.get(), note_failed_delivery);
  client_ = make_client(RD_KAFKA_PRODUCER, std::move(config));
  for (const std::string& name : topics) {
    if (!topics_.emplace_back(rd_kafka_topic_new(client_.get(), name.c_str(), nullptr)))
      raise("write to topic " + name, rd_kafka_last_error());
  }
  insist("start transactions", [&] { return rd_kafka_init_transactions(client_.get(), kCallMillis); });
}

Producer::~Producer() {
  rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd_kafka_poll(client_.get(), 0);
}

void Producer::note_failed_delivery(rd_kafka_t* /*client*/, const rd_kafka_message_t* message, void* self) {
  auto& failed = static_cast<Producer*>(self)->failed_;
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && (!failed || is_permanent(message->err)))
    failed = {rd_kafka_topic_name(message->rkt), message->err};
}

void Producer::check_deliveries() const {
  rd_kafka_poll(client_.get(), 0);
  if (failed_) raise("write to topic " + failed_->first, failed_->second);
}

void Producer::begin() {
  if (is_open_) return;
  check("begin a transaction", ClientError(rd_kafka_begin_transaction(client_.get())));
  is_open_ = true;
}

void Producer::send(uint32_t topic, int32_t partition, const freshet_record& record) {
  constexpr int kWaitForRoomMillis = 10;
  begin();
  // The client takes 0 for "now".
  const int64_t time = record.timestamp == FRESHET_NO_TIMESTAMP ? 0 : std::max<int64_t>(record.timestamp, 1);
  while (true) {
    const rd_kafka_resp_err_t code =
        rd_kafka_producev(client_.get(), RD_KAFKA_VTYPE_RKT, topics_[topic].get(), RD_KAFKA_VTYPE_PARTITION,
                          partition, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_TIMESTAMP,
                          time, RD_KAFKA_VTYPE_KEY, record.key, record.key_length, RD_KAFKA_VTYPE_VALUE,
                          record.value, record.value_length, RD_KAFKA_VTYPE_END);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      check_deliveries();
      raise(std::string("write to topic ") + rd_kafka_topic_name(topics_[topic].get()), code);
    }
    rd_kafka_flush(client_.get(), kWaitForRoomMillis);
  }
}

void Producer::commit(const rd_kafka_topic_partition_list_t* offsets,
                      const rd_kafka_consumer_group_metadata_t* proof) {
  begin();
  // The offsets come last, as a worker that dies after sending them holds up its successor.
  rd_kafka_flush(client_.get(), kCallMillis);
  check_deliveries();
  insist("commit offsets",
         [&] { return rd_kafka_send_offsets_to_transaction(client_.get(), offsets, proof, kCallMillis); });
  insist("commit", [&] { return rd_kafka_commit_transaction(client_.get(), kCallMillis); });
  is_open_ = false;
}

void Producer::abort() noexcept {
  constexpr int kAbortMillis = 1000;
  if (is_open_) const ClientError ignored(rd_kafka_abort_transaction(client_.get(), kAbortMillis));
}

}  // namespace freshet::cli::kafka
