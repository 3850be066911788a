#include "kafka/cluster.h"

#include <array>
#include <span>

namespace freshet::cli::kafka {
namespace {

using Event = std::unique_ptr<rd_kafka_event_t, Closer<rd_kafka_event_destroy>>;

Client make_reader(const std::string& group, const Properties& user) {
  return make_client(RD_KAFKA_CONSUMER, make_config({{"group.id", group},
                                                     {"isolation.level", "read_committed"},
                                                     {"enable.auto.commit", "false"},
                                                     {"enable.auto.offset.store", "false"},
                                                     {"enable.partition.eof", "true"},
                                                     {"auto.offset.reset", "error"},
                                                     {"fetch.wait.max.ms", "100"},
                                                     {"queued.max.messages.kbytes", "16384"}},
                                                    user));
}

}  // namespace

Cluster::Cluster(const std::string& group, const Properties& user)
    : client_(make_reader(group, user)), purges_(rd_kafka_queue_new(client())) {
  rd_kafka_poll_set_consumer(client());
}

void Cluster::poll() const {
  while (const Message message{rd_kafka_consumer_poll(client(), 0)}) {
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
      tell_seldom("reader", std::string("kafka: ") + rd_kafka_message_errstr(message.get()));
  }
  while (const Event event{rd_kafka_queue_poll(purges_.get(), 0)}) {
    rd_kafka_resp_err_t code = rd_kafka_event_error(event.get());
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
      code =
          rd_kafka_DeleteRecords_result_offsets(rd_kafka_event_DeleteRecords_result(event.get()))->elems->err;
    if (is_permanent(code))
      tell_seldom("purge", std::string("notice: the pipeline's own topics grow, as their old records cannot "
                                       "be deleted: ") +
                               rd_kafka_err2str(code));
  }
}

std::map<std::string, TopicShape> Cluster::topics() const {
  const rd_kafka_metadata_t* fetched = nullptr;
  check("reach a broker", rd_kafka_metadata(client(), 1, nullptr, &fetched, kCallMillis));
  const std::unique_ptr<const rd_kafka_metadata_t, Closer<rd_kafka_metadata_destroy>> metadata(fetched);
  std::map<std::string, TopicShape> shapes;
  for (const auto& topic : std::span(metadata->topics, static_cast<size_t>(metadata->topic_cnt))) {
    if (topic.partition_cnt != 0)
      shapes[topic.topic] = {static_cast<uint32_t>(topic.partition_cnt),
                             static_cast<uint32_t>(topic.partitions->replica_cnt)};
  }
  return shapes;
}

std::pair<rd_kafka_resp_err_t, std::string> Cluster::try_to_create(const std::string& name, TopicShape shape,
                                                                   const Properties& properties) const {
  std::array<char, 512> reason{};
  const std::unique_ptr<rd_kafka_NewTopic_t, Closer<rd_kafka_NewTopic_destroy>> topic(rd_kafka_NewTopic_new(
      name.c_str(), static_cast<int>(shape.partitions),
      shape.replicas == 0 ? -1 : static_cast<int>(shape.replicas), reason.data(), reason.size()));
  if (!topic) return {RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION, reason.data()};
  for (const auto& [key, value] : properties)
    rd_kafka_NewTopic_set_config(topic.get(), key.c_str(), value.c_str());
  const Queue replies(rd_kafka_queue_new(client()));
  rd_kafka_NewTopic_t* request = topic.get();
  rd_kafka_CreateTopics(client(), &request, 1, nullptr, replies.get());
  const Event reply(rd_kafka_queue_poll(replies.get(), kCallMillis));
  if (!reply) return {RD_KAFKA_RESP_ERR__TIMED_OUT, ""};
  if (const auto code = rd_kafka_event_error(reply.get()))
    return {code, rd_kafka_event_error_string(reply.get())};
  size_t count = 0;
  const rd_kafka_topic_result_t* result =
      *rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
  const char* cause = rd_kafka_topic_result_error_string(result);
  return {rd_kafka_topic_result_error(result), cause != nullptr ? cause : ""};
}

// Records carry the times of their rows. Kafka 4 would refuse one that is an hour ahead, and brokers
// before 3.6 do not know the property that allows it.
void Cluster::create_topic(const std::string& name, TopicShape shape, Properties properties) const {
  const auto ahead = properties.emplace("message.timestamp.after.max.ms", std::to_string(INT64_MAX)).first;
  auto outcome = try_to_create(name, shape, properties);
  if (outcome.first == RD_KAFKA_RESP_ERR_INVALID_CONFIG) {
    properties.erase(ahead);
    outcome = try_to_create(name, shape, properties);
  }
  if (outcome.first == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) return;
  if (outcome.first != RD_KAFKA_RESP_ERR_NO_ERROR)
    raise("create topic " + name, outcome.first, outcome.second.c_str());
  tell("created topic " + name + " with " + std::to_string(shape.partitions) + " partitions");
}

void Cluster::purge(const std::string& topic, int32_t partition, int64_t offset) const {
  rd_kafka_DeleteRecords_t* request = rd_kafka_DeleteRecords_new(list_of_one(topic, partition, offset).get());
  rd_kafka_DeleteRecords(client(), &request, 1, nullptr, purges_.get());
  rd_kafka_DeleteRecords_destroy(request);
}

std::pair<int64_t, int64_t> Cluster::offsets(const std::string& topic, int32_t partition) const {
  std::pair<int64_t, int64_t> range;
  check("find the offsets of topic " + topic,
        rd_kafka_query_watermark_offsets(client(), topic.c_str(), partition, &range.first, &range.second,
                                         kCallMillis));
  return range;
}

int64_t Cluster::known_end(const std::string& topic, int32_t partition) const {
  int64_t first = -1;
  int64_t end = -1;
  rd_kafka_get_watermark_offsets(client(), topic.c_str(), partition, &first, &end);
  return end;
}

bool Cluster::fetch_committed(rd_kafka_topic_partition_list_t* list, int millis) const {
  rd_kafka_resp_err_t code = rd_kafka_committed(client(), list, millis);
  for (const auto& entry : std::span(list->elems, static_cast<size_t>(list->cnt))) {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = entry.err;
  }
  if (is_permanent(code)) raise("read the group's offsets", code);
  return code == RD_KAFKA_RESP_ERR_NO_ERROR;
}

PartitionReader::PartitionReader(const Cluster& cluster, const std::string& topic, int32_t partition,
                                 int64_t offset)
    : cluster_(cluster),
      partition_(list_of_one(topic, partition, offset)),
      queue_(rd_kafka_queue_get_partition(cluster.client(), topic.c_str(), partition)) {
  if (!queue_) raise("read topic " + topic, RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION);
  rd_kafka_queue_forward(queue_.get(), nullptr);
  check("read topic " + topic, ClientError(rd_kafka_incremental_assign(cluster.client(), partition_.get())));
}

PartitionReader::~PartitionReader() {
  const ClientError ignored(rd_kafka_incremental_unassign(cluster_.client(), partition_.get()));
  // What was fetched would otherwise stay in memory until the partition came back.
  constexpr size_t kSome = 1024;
  for (std::vector<Message> stale; take(stale, kSome) != 0;) stale.clear();
}

size_t PartitionReader::take(std::vector<Message>& messages, size_t most) {
  taken_.resize(most);
  const auto count = static_cast<size_t>(
      std::max<ssize_t>(rd_kafka_consume_batch_queue(queue_.get(), 0, taken_.data(), most), 0));
  for (rd_kafka_message_t* message : std::span(taken_).first(count)) messages.emplace_back(message);
  return count;
}

}  // namespace freshet::cli::kafka
