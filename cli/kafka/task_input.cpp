#include "kafka/task_input.h"

#include <algorithm>

namespace freshet::cli::kafka {
namespace {

// Of one topic in one step.
constexpr size_t kMostStepRecords = 65536;
constexpr size_t kMostStepBytes = size_t{8} << 20;
constexpr size_t kRecordsPerCall = 512;

int64_t time_of(const Message& message) { return rd_kafka_message_timestamp(message.get(), nullptr); }

}  // namespace

void TaskInput::take_event(Source& source, const rd_kafka_message_t& event) const {
  if (event.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    source.is_at_end = true;
    source.fetched = std::max(source.fetched, event.offset);
    return;
  }
  const std::string place = "partition " + std::to_string(partition_) + " of topic " + source.topic;
  if (event.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
    throw Failure(
        place + " no longer has offset " + std::to_string(source.fetched) + ", which is the next to read",
        "-X auto.offset.reset=earliest goes on without the records that are lost");
  if (is_permanent(event.err)) raise("read " + place, event.err, rd_kafka_message_errstr(&event));
  tell_seldom("fetch", "kafka: " + place + ": " + rd_kafka_message_errstr(&event));
}

bool TaskInput::fetch(Source& source) const {
  std::vector<Message>& waiting = source.waiting;
  size_t bytes = 0;
  for (const Message& message : waiting) bytes += message->key_len + message->len;
  while (waiting.size() < kMostStepRecords && bytes < kMostStepBytes) {
    const auto first = std::ssize(waiting);
    if (source.reader.take(waiting, kRecordsPerCall) == 0) return false;
    for (Message& message : std::span(waiting.begin() + first, waiting.end())) {
      if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        source.is_at_end = false;
        source.fetched = message->offset + 1;
        bytes += message->key_len + message->len;
      } else {
        take_event(source, *std::exchange(message, nullptr));
      }
    }
    waiting.erase(std::remove(waiting.begin() + first, waiting.end(), nullptr), waiting.end());
  }
  return true;
}

bool TaskInput::has_fetched_all(const Source& source) const {
  const int64_t end = cluster_.known_end(source.topic, partition_);
  return source.is_at_end || (end >= 0 && source.fetched >= end);
}

// Records behind a producer's open transaction are still to come. Those of other tasks are announced.
bool TaskInput::is_at_end() const {
  return std::ranges::all_of(sources_, [&](const Source& source) {
    return source.given == source.waiting.size() && has_fetched_all(source) &&
           (source.is_own || source.fetched >= cluster_.known_end(source.topic, partition_));
  });
}

// A topic with more to come may still have any time after the greatest of those that wait.
int64_t TaskInput::latest_safe_time() const {
  int64_t safe = INT64_MAX;
  if (sources_.size() == 1) return safe;
  for (const Source& source : sources_) {
    if (has_fetched_all(source)) continue;
    int64_t greatest = INT64_MIN;
    for (const Message& message : source.waiting) greatest = std::max(greatest, time_of(message));
    safe = std::min(safe, greatest);
  }
  return safe;
}

void TaskInput::take(std::vector<freshet_task_record>& records) {
  records.clear();
  has_more_ = false;
  for (Source& source : sources_) has_more_ |= fetch(source);
  const int64_t safe = latest_safe_time();
  for (Source& source : sources_) {
    for (const Message& message : source.waiting) {
      const int64_t time = time_of(message);
      if (time > safe) break;
      records.push_back({{message->key, message->key_len, message->payload, message->len, time},
                         message->offset,
                         source.number,
                         partition_});
      ++source.given;
    }
  }
  has_more_ &= !records.empty();
}

void TaskInput::release() {
  for (Source& source : sources_) {
    source.waiting.erase(source.waiting.begin(),
                         source.waiting.begin() + static_cast<ptrdiff_t>(std::exchange(source.given, 0)));
    source.next = source.waiting.empty() ? source.fetched : source.waiting.front()->offset;
  }
}

}  // namespace freshet::cli::kafka
