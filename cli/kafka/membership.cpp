#include "kafka/membership.h"

#include <span>

namespace freshet::cli::kafka {

Membership::Membership(const std::string& group, const std::vector<std::string>& topics,
                       const Properties& user)
    : leading_topic_(topics.front()) {
  Config config = make_config({{"group.id", group},
                               {"enable.auto.commit", "false"},
                               {"partition.assignment.strategy", "range"},
                               {"session.timeout.ms", "10000"},
                               {"heartbeat.interval.ms", "1000"}},
                              user);
  rd_kafka_conf_set_opaque(config.get(), this);
  rd_kafka_conf_set_rebalance_cb(config.get(), rebalance);
  client_ = make_client(RD_KAFKA_CONSUMER, std::move(config));
  rd_kafka_poll_set_consumer(client_.get());
  const PartitionList list(rd_kafka_topic_partition_list_new(0));
  for (const std::string& topic : topics)
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
  check("join group " + group, rd_kafka_subscribe(client_.get(), list.get()));
}

void Membership::poll(std::chrono::milliseconds wait) {
  const Message message(rd_kafka_consumer_poll(client_.get(), static_cast<int>(wait.count())));
  if (!message) return;
  const std::string cause = rd_kafka_message_errstr(message.get());
  if (is_permanent(message->err) || message->err == RD_KAFKA_RESP_ERR__FATAL)
    throw Failure("cannot stay in the group: " + cause);
  tell_seldom("group", "kafka: " + cause);
}

void Membership::rebalance(rd_kafka_t* client, rd_kafka_resp_err_t event,
                           rd_kafka_topic_partition_list_t* list, void* self) {
  Membership& member = *static_cast<Membership*>(self);
  member.term_.reset();
  if (event != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
    rd_kafka_assign(client, nullptr);
    return;
  }
  Term& term = member.term_.emplace(Term{.number = ++member.terms_});
  term.proof.reset(rd_kafka_consumer_group_metadata(client));
  for (const auto& entry : std::span(list->elems, static_cast<size_t>(list->cnt))) {
    if (entry.topic == member.leading_topic_) term.partitions.insert(entry.partition);
  }
  rd_kafka_assign(client, PartitionList(rd_kafka_topic_partition_list_new(0)).get());
}

}  // namespace freshet::cli::kafka
