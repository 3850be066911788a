// What a worker is told on its command line.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace freshet::cli {

struct KafkaSettings {
  std::string brokers;
  // The script's file, or else its text.
  std::string script_path;
  std::string script;
  // Names the consumer group and the pipeline's own topics. Empty to derive it.
  std::string group;
  // For librdkafka: a file of key=value lines, and then more of those.
  std::string properties_file;
  std::vector<std::string> properties;
  std::chrono::milliseconds commit_interval{100};
};

}  // namespace freshet::cli
