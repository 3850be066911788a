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

// The stream time of one exchange. watermarks.h says what it is for.
struct Watermark {
  // The exchanges that its rows have come through before.
  std::set<std::string> upstream;
  // Whether any step waits for it. Then these are the least time that a sender has announced, and the
  // greatest that is known here.
  bool is_awaited = false;
  int64_t least = -1;
  int64_t greatest = -1;
  // This task as a sender: the time that it has reached, and the one that it has announced.
  int64_t own = -1;
  int64_t announced = -1;
  // By the clock: when it did, and since when it has known `pending`, which is ahead of its own.
  int64_t announced_at = 0;
  int64_t pending = -1;
  int64_t pending_since = 0;
};

// A task, as its exchanges know it.
struct Sender {
  // Null while the log is replayed, as all that it gives has been sent.
  Outbox* outbox = nullptr;
  uint32_t partition = 0;
  uint32_t inbox_topic = 0;
  // By topic, the inbox's included.
  std::map<std::string, uint32_t, std::less<>> partition_counts;
  // By exchange.
  std::map<std::string, Watermark> watermarks;

  // 0 in the database that only tries a script.
  uint32_t task_count() const {
    return partition_counts.contains(kInbox) ? partition_counts.find(kInbox)->second : 0;
  }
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
  // Where a record has its ROWTIME, if stream time may follow from that.
  std::optional<size_t> time_field;
};

// Makes a `Made` of the context, the two inputs, the plan and the sender, which must outlive it.
template <class Made, class Planned>
class PlannedExchange final : public Exchange {
 public:
  PlannedExchange(Planned plan, Sender& sender) : plan_(std::move(plan)), sender_(sender) {}

  FlowPtr make_flow(FlowContext& context, Flow& input, Flow& inbox) const override {
    return std::make_unique<Made>(context, input, inbox, plan_, sender_);
  }

 private:
  Planned plan_;
  Sender& sender_;
};

// The step's second input gives the key, the value and the arrival of the inbox's records.
ExchangeStep make_exchange_step(ExchangePlan plan, Sender& sender);

}  // namespace freshet
