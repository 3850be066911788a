// Moving rows, in the middle of a plan, to the tasks that have their keys. They travel in encoded batches, as
// records of one topic that all the exchanges of a pipeline share.
#pragma once

#include <map>

#include "exec/flow_nodes.h"
#include "task/outbox.h"

namespace freshet {

// The stream that takes those records in each task, and its topic. A key names its exchange.
inline constexpr std::string_view kInbox = "(repartition)";

// How the producers of a topic have chosen each record's partition.
struct TopicKey {
  std::string topic;
  PartFormat format;
  std::vector<Field> fields;
};

// A task, as its exchanges know it.
struct Sender {
  // Null while the log is replayed, as all that it gives has been sent.
  Outbox* outbox = nullptr;
  uint32_t partition = 0;
  uint32_t inbox_topic = 0;
  // By topic, the inbox's included.
  std::map<std::string, uint32_t, std::less<>> partition_counts;
};

struct ExchangePlan {
  std::string name;
  std::vector<Expression> keys;
  // With one, a row goes where a record of that topic with its key is. Otherwise any hash will do.
  std::optional<TopicKey> like;
  // Then rows need no identity from their sender.
  bool only_appends = false;
  // Whether the last field is a record's arrival, which becomes that at the receiver.
  bool has_arrival = false;
};

// The step's second input gives the key, the value and the arrival of the inbox's records. The sender must
// outlive the flows.
ExchangeStep make_exchange_step(ExchangePlan plan, const Sender& sender);

}  // namespace freshet
