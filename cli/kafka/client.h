// librdkafka's handles, settings and errors.
#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <map>
#include <utility>

#include "failure.h"
#include "handles.h"
#include "kafka/settings.h"

namespace freshet::cli::kafka {

using Client = std::unique_ptr<rd_kafka_t, Closer<rd_kafka_destroy>>;
using Config = std::unique_ptr<rd_kafka_conf_t, Closer<rd_kafka_conf_destroy>>;
using Queue = std::unique_ptr<rd_kafka_queue_t, Closer<rd_kafka_queue_destroy>>;
using Message = std::unique_ptr<rd_kafka_message_t, Closer<rd_kafka_message_destroy>>;
using PartitionList =
    std::unique_ptr<rd_kafka_topic_partition_list_t, Closer<rd_kafka_topic_partition_list_destroy>>;
using ClientError = std::unique_ptr<rd_kafka_error_t, Closer<rd_kafka_error_destroy>>;
using Properties = std::map<std::string, std::string>;
using StopFlag = std::atomic<bool>;
using Time = std::chrono::steady_clock::time_point;

// How long one call may wait for a broker, and so how soon a worker notices that it is to stop.
inline constexpr int kCallMillis = 5000;

// Something that trying again may cure, unlike a Failure: a broker is away, or the worker has been fenced.
struct Outage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether trying again is of no use.
bool is_permanent(rd_kafka_resp_err_t code);
// These throw a Failure or an Outage that says "cannot <action>: <cause>".
[[noreturn]] void raise(const std::string& action, rd_kafka_resp_err_t code, const char* cause = nullptr);
void check(const std::string& action, rd_kafka_resp_err_t code);
void check(const std::string& action, ClientError error);

// A line on standard error, from any thread.
void tell(const std::string& line);
// The same, but at most every few seconds for each subject.
void tell_seldom(const std::string& subject, const std::string& line);

// The brokers, and what the user sets. Throws if that is not valid, or is ours to set.
Properties user_properties(const KafkaSettings& settings);
// The user's properties count before the defaults.
Config make_config(Properties defaults, const Properties& user);
Client make_client(rd_kafka_type_t type, Config config);
// Throws if a broker has refused a client's login.
void check_login();

PartitionList list_of_one(const std::string& topic, int32_t partition, int64_t offset);

}  // namespace freshet::cli::kafka
