#include "kafka/client.h"

#include <syslog.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <mutex>

#include "display.h"
#include "output.h"
#include "text.h"

namespace freshet::cli::kafka {
namespace {

// Exactly once rests on these.
constexpr auto kOwnProperties = std::to_array<std::string_view>(
    {"group.id", "transactional.id", "enable.idempotence", "isolation.level", "enable.auto.commit",
     "auto.commit.enable", "enable.partition.eof", "partition.assignment.strategy", "partitioner",
     "allow.auto.create.topics", "delivery.report.only.error"});

struct ClientLog {
  std::mutex mutex;
  std::map<std::string, Time> last_told;
  std::string refused_login;
};

ClientLog& client_log() {
  static ClientLog log;
  return log;
}

// Every client gets every property, so warnings of those that it has no use for are left out.
void log_line(const rd_kafka_t* /*client*/, int level, const char* facility, const char* line) {
  if (level == LOG_DEBUG) {
    tell(line);
  } else if (level <= LOG_WARNING && std::string_view(facility) != "CONFWARN") {
    tell_seldom(facility, std::string("kafka: ") + line);
  }
}

// The rest have been logged too, and a call that they hinder says so.
void note_error(rd_kafka_t* /*client*/, int code, const char* reason, void* /*opaque*/) {
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) tell_seldom("down", "paused: no broker can be reached");
  if (code != RD_KAFKA_RESP_ERR__AUTHENTICATION) return;
  const std::scoped_lock lock(client_log().mutex);
  client_log().refused_login = reason;
}

// A message never quotes the line, which may hold a password.
void add_property(Properties& properties, std::string_view line, const std::string& place) {
  const size_t equals = line.find('=');
  const std::string key(trim(line.substr(0, equals)));
  if (equals == std::string::npos ||
      key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._") != std::string::npos)
    throw Failure(place + " is not of the form key=value");
  if (std::ranges::count(kOwnProperties, key) != 0)
    throw Failure("the property " + key + " cannot be set, as Freshet chooses it",
                  key == "group.id" ? "--group names the group" : "");
  properties[key == "metadata.broker.list" ? "bootstrap.servers" : key] = trim(line.substr(equals + 1));
}

void read_properties(Properties& properties, const std::string& path) {
  std::ifstream file(path);
  if (!file) throw system_failure("read " + path);
  size_t number = 0;
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = trim(number++ == 0 ? without_byte_order_mark(line) : line);
    if (!text.empty() && text[0] != '#')
      add_property(properties, text, "line " + std::to_string(number) + " of " + path);
  }
}

}  // namespace

bool is_permanent(rd_kafka_resp_err_t code) {
  constexpr std::array kCodes{RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
                              RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED,
                              RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED,
                              RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
                              RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
                              RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE,
                              RD_KAFKA_RESP_ERR_INVALID_RECORD,
                              RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP,
                              RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT,
                              RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT,
                              RD_KAFKA_RESP_ERR_INVALID_CONFIG,
                              RD_KAFKA_RESP_ERR_INVALID_PARTITIONS,
                              RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR,
                              RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION,
                              RD_KAFKA_RESP_ERR_POLICY_VIOLATION,
                              RD_KAFKA_RESP_ERR__BAD_COMPRESSION,
                              RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED};
  return std::ranges::count(kCodes, code) != 0;
}

void raise(const std::string& action, rd_kafka_resp_err_t code, const char* cause) {
  const std::string message =
      "cannot " + action + ": " + (cause != nullptr && *cause != '\0' ? cause : rd_kafka_err2str(code));
  if (is_permanent(code)) throw Failure(message);
  throw Outage(message);
}

void check(const std::string& action, rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) raise(action, code);
}

void check(const std::string& action, ClientError error) {
  if (error) raise(action, rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()));
}

void tell(const std::string& line) { write_message(printable(line) + "\n"); }

void tell_seldom(const std::string& subject, const std::string& line) {
  constexpr std::chrono::seconds kQuiet{5};
  const Time now = Time::clock::now();
  const std::scoped_lock lock(client_log().mutex);
  const auto [last, is_first] = client_log().last_told.try_emplace(subject, now);
  if (!is_first && now < last->second + kQuiet) return;
  last->second = now;
  tell(line);
}

Properties user_properties(const KafkaSettings& settings) {
  Properties properties;
  if (!settings.properties_file.empty()) read_properties(properties, settings.properties_file);
  for (const std::string& line : settings.properties) add_property(properties, line, "a value of -X");
  if (!settings.brokers.empty()) properties["bootstrap.servers"] = settings.brokers;
  if (properties["bootstrap.servers"].empty())
    throw Failure("no brokers are named", "give --brokers HOST:PORT, or bootstrap.servers in --kafka-config");
  make_config({}, properties);
  return properties;
}

Config make_config(Properties defaults, const Properties& user) {
  defaults.insert({{"client.id", "freshet"},
                   {"reconnect.backoff.max.ms", "5000"},
                   {"socket.keepalive.enable", "true"},
                   {"socket.nagle.disable", "true"}});
  Config config(rd_kafka_conf_new());
  std::array<char, 512> reason{};
  for (const Properties* properties : {&std::as_const(defaults), &user}) {
    for (const auto& [key, value] : *properties) {
      if (rd_kafka_conf_set(config.get(), key.c_str(), value.c_str(), reason.data(), reason.size()) !=
          RD_KAFKA_CONF_OK)
        throw Failure(reason.data(), "the properties are librdkafka's, which differ from the Java client's");
    }
  }
  rd_kafka_conf_set_log_cb(config.get(), log_line);
  rd_kafka_conf_set_error_cb(config.get(), note_error);
  return config;
}

Client make_client(rd_kafka_type_t type, Config config) {
  std::array<char, 512> reason{};
  Client client(rd_kafka_new(type, config.get(), reason.data(), reason.size()));
  if (!client) throw Failure(std::string("cannot start a Kafka client: ") + reason.data());
  std::ignore = config.release();  // The client has it now.
  return client;
}

void check_login() {
  const std::scoped_lock lock(client_log().mutex);
  if (!client_log().refused_login.empty()) throw Failure("cannot log in: " + client_log().refused_login);
}

PartitionList list_of_one(const std::string& topic, int32_t partition, int64_t offset) {
  PartitionList list(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
  return list;
}

}  // namespace freshet::cli::kafka
