#include "kafka/pipeline.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <random>
#include <thread>

#include "input_file.h"
#include "source.h"
#include "text.h"

namespace freshet::cli::kafka {
namespace {

constexpr const char* kFixedPartitionsHint =
    "state cannot move to other partitions; a new --group starts from the beginning";

constexpr const char* kIdentityName = "worker";

std::string read_script(const std::string& path) {
  InputFile file(path);
  std::string text;
  std::array<char, 4096> buffer{};
  while (const size_t count = file.read(buffer)) text.append(buffer.data(), count);
  return std::string(without_byte_order_mark(text));
}

freshet_topology* plan_script(const KafkaSettings& settings) {
  const std::string script =
      settings.script_path.empty() ? settings.script : read_script(settings.script_path);
  freshet_topology* topology = nullptr;
  try {
    call(freshet_topology_plan, script.data(), script.size(), &topology);
  } catch (Failure& failure) {
    if (failure.offset)
      point_at(failure, settings.script_path.empty() ? "<command>" : settings.script_path, script,
               *failure.offset);
    throw;
  }
  return topology;
}

void check_name(const std::string& name, const std::string& what) {
  constexpr size_t kLongestName = 249;
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  if (name.size() > kLongestName || !std::ranges::all_of(name, is_allowed))
    throw Failure("'" + name + "' cannot be the name of " + what,
                  "Kafka takes up to 249 letters, digits, dots, underscores and hyphens");
}

Properties properties_of(const Pipeline::Topic& topic) {
  // The workers delete what they no longer need, which small segments let the brokers free.
  if (topic.has(FRESHET_TOPIC_OWN) && topic.wanted.name != std::string_view("errors"))
    return {{"cleanup.policy", "delete"},
            {"retention.ms", "-1"},
            {"retention.bytes", "-1"},
            {"segment.bytes", std::to_string(64 << 20)}};
  Properties properties{{"cleanup.policy", "delete"}};
  if (topic.wanted.retention_ms != 0) properties["retention.ms"] = std::to_string(topic.wanted.retention_ms);
  if (topic.has(FRESHET_TOPIC_COMPACTED))
    properties["cleanup.policy"] = topic.wanted.retention_ms != 0 ? "compact,delete" : "compact";
  return properties;
}

}  // namespace

std::string random_token() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  std::string token;
  for (uint64_t bits = generator(); token.size() < 16; bits >>= 4U) token += "0123456789abcdef"[bits & 15U];
  return token;
}

Pipeline::Pipeline(const KafkaSettings& settings, std::filesystem::path folder)
    : topology_(plan_script(settings)), folder_(std::move(folder)), group_(settings.group) {
  tell_notices();
  while (const freshet_topic* topic = freshet_topology_topic(topology(), topics_.size()))
    topics_.push_back({topic->name, *topic});
  topics_.push_back({"changelog", {.name = "changelog", .flags = FRESHET_TOPIC_OWN | FRESHET_TOPIC_WRITTEN}});
  check_name(group_, "a group");
  for (const Topic& topic : topics_) check_name(topic.name, "a topic");
  identify();
  for (Topic& topic : topics_) {
    if (topic.has(FRESHET_TOPIC_OWN)) topic.name = group_ + "-" + topic.name;
  }
}

// Unless it is given, the group follows from the script alone, so that all its workers agree. It is named
// after a topic that is written, so a changed script usually meets the old one's state and is refused.
void Pipeline::identify() {
  std::string last_group;
  std::ifstream(folder_ / kIdentityName) >> last_group >> worker_;
  if (group_.empty()) {
    const auto rank = [](const Topic& topic) {
      return std::tuple(topic.has(FRESHET_TOPIC_OWN), !topic.has(FRESHET_TOPIC_WRITTEN), topic.name);
    };
    group_ = "freshet-" + std::ranges::min(topics_, {}, rank).name;
    if (!worker_.empty() && group_ != last_group)
      throw Failure("this --db was a worker of group " + last_group + ", and the script's would be " + group_,
                    "name one with --group; a new one writes all its output again");
  }
  if (group_ != last_group || worker_.empty()) worker_ = random_token();
}

void Pipeline::remember_identity() const {
  const std::filesystem::path path = folder_ / kIdentityName;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  if (!(std::ofstream(path) << group_ << ' ' << worker_ << '\n' << std::flush))
    throw system_failure("write " + path.string());
}

void Pipeline::tell_of_used_sinks(const Cluster& cluster,
                                  const std::map<std::string, TopicShape>& shapes) const {
  for (const Topic& topic : topics_) {
    if (!topic.has(FRESHET_TOPIC_WRITTEN) || !shapes.contains(topic.name)) continue;
    for (int32_t partition = 0; std::cmp_less(partition, topic.partitions); ++partition) {
      if (cluster.offsets(topic.name, partition).second == 0) continue;
      tell("notice: group " + group_ + " is new, and adds all its output to topic " + topic.name +
           ", which has records already");
      break;
    }
  }
}

TopicShape Pipeline::widest_source(const std::map<std::string, TopicShape>& shapes) const {
  TopicShape widest;
  for (const Topic& topic : topics_) {
    if (!topic.has(FRESHET_TOPIC_READ) || topic.has(FRESHET_TOPIC_OWN)) continue;
    const auto found = shapes.find(topic.name);
    const TopicShape shape =
        found != shapes.end() ? found->second : TopicShape{topic.wanted.partitions, topic.wanted.replicas};
    if (shape.partitions == 0 && !topic.has(FRESHET_TOPIC_WRITTEN))
      throw Failure("topic " + topic.name + " does not exist",
                    "create it, or give it PARTITIONS in the script");
    if (shape.partitions > widest.partitions) widest = shape;
  }
  return widest;
}

TopicShape Pipeline::count_partitions(const std::map<std::string, TopicShape>& shapes) {
  const TopicShape widest = widest_source(shapes);
  std::vector<uint32_t> counts;
  for (Topic& topic : topics_) {
    const bool is_own = topic.has(FRESHET_TOPIC_OWN);
    const uint32_t needed = is_own ? widest.partitions : topic.wanted.partitions;
    const auto found = shapes.find(topic.name);
    topic.partitions = found != shapes.end() ? found->second.partitions
                       : needed != 0         ? needed
                                             : widest.partitions;
    if (needed != 0 && topic.partitions != needed)
      throw Failure(
          "topic " + topic.name + " has " + std::to_string(topic.partitions) + " partitions, not " +
              std::to_string(needed),
          is_own ? kFixedPartitionsHint : "the script's PARTITIONS must agree with a topic that exists");
    counts.push_back(topic.partitions);
  }
  call(freshet_topology_set_partitions, topology(), counts.data(), counts.size() - 1);
  return widest;
}

// Nothing is created for a script that cannot run.
void Pipeline::prepare(const Cluster& cluster) {
  const std::map<std::string, TopicShape> shapes = cluster.topics();
  if (widest_.partitions == 0) widest_ = count_partitions(shapes);
  if (!shapes.contains(topics_.back().name)) tell_of_used_sinks(cluster, shapes);
  for (const Topic& topic : topics_) {
    const uint32_t replicas = topic.wanted.replicas != 0 ? topic.wanted.replicas : widest_.replicas;
    if (!shapes.contains(topic.name))
      cluster.create_topic(topic.name, {topic.partitions, replicas}, properties_of(topic));
  }
  // A broker lists a new topic a moment after it has been created.
  const auto are_listed = [&](const std::map<std::string, TopicShape>& listed) {
    return std::ranges::all_of(topics_, [&](const Topic& topic) { return listed.contains(topic.name); });
  };
  for (int looks = 0; looks < 20 && !are_listed(cluster.topics()); ++looks)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  check_unchanged(cluster);
  remember_identity();
}

void Pipeline::check_unchanged(const Cluster& cluster) const {
  std::map<std::string, TopicShape> shapes = cluster.topics();
  for (const Topic& topic : topics_) {
    const uint32_t count = shapes[topic.name].partitions;
    if (count == 0) throw Outage("the brokers do not list topic " + topic.name);
    if (count != topic.partitions)
      throw Failure("topic " + topic.name + " now has " + std::to_string(count) + " partitions, not " +
                        std::to_string(topic.partitions),
                    topic.has(FRESHET_TOPIC_READ)
                        ? kFixedPartitionsHint
                        : "all workers must place its keys alike, so start them again");
  }
}

std::vector<std::string> Pipeline::topics_read() const {
  std::vector<std::string> names;
  for (const Topic& topic : topics_) {
    if (topic.has(FRESHET_TOPIC_READ))
      names.insert(topic.partitions == task_count() ? names.begin() : names.end(), topic.name);
  }
  return names;
}

void Pipeline::tell_notices() const {
  while (const char* notice = freshet_topology_next_notice(topology()))
    tell(std::string("notice: ") + notice);
}

}  // namespace freshet::cli::kafka
