// The counters that /metrics shows.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace freshet::cli {

using Metric = std::atomic<int64_t>;

// Any thread may use it.
class Metrics {
 public:
  // Finds or adds a series, which lives as long as this does; keep the reference. `labels` is as in
  // `protocol="http"`. A name that ends in _total is a counter, and any other a gauge.
  Metric& series(const std::string& name, const std::string& help, const std::string& labels = {});

  // In Prometheus's text format.
  std::string text() const;

 private:
  struct Family {
    std::string help;
    std::map<std::string, Metric> by_labels;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Family> families_;
};

// The lines that come before the values of a metric.
std::string metric_heading(const std::string& name, const std::string& help);

}  // namespace freshet::cli
