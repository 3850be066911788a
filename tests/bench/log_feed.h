// Log events: seven days of JSON lines from five sources, a tenth of them errors.
#pragma once

#include <cstdio>
#include <ctime>
#include <random>

#include "database.h"

namespace bench {

inline constexpr int64_t kWeekMillis = int64_t{7} * 86'400'000;
// Not on the edge of a bucket, so that the query's range cuts one.
inline constexpr int64_t kEndMillis = 1'773'144'150'000;
inline constexpr std::array<const char*, 5> kSources{"api-gw", "auth", "nginx", "postgres", "worker"};

class LogFeed {
 public:
  explicit LogFeed(size_t events) : total_(static_cast<int64_t>(events)) {}

  // Valid until the next call.
  const std::vector<freshet_log_event>& next(size_t count) {
    lines_.resize(count);
    events_.clear();
    for (std::array<char, 192>& line : lines_) {
      const int64_t millis = kEndMillis - kWeekMillis + (made_++ * kWeekMillis / total_);
      const size_t source = random_() % kSources.size();
      const bool is_error = random_() % 10 == 0;
      const auto host = static_cast<int>(random_() % 20);
      const auto page = static_cast<int>(random_() % 20);
      const auto duration = static_cast<int>(random_() % 2000);
      const time_t seconds = millis / 1000;
      std::tm parts{};
      std::array<char, 24> time{};
      std::strftime(time.data(), time.size(), "%FT%T", gmtime_r(&seconds, &parts));
      const int length = std::snprintf(
          line.data(), line.size(),
          R"({"timestamp":"%s.%03dZ","level":"%s","host":"web-%d","uri":"/api/items/%d","status":%d,"duration":%d})",
          time.data(), static_cast<int>(millis % 1000), is_error ? "error" : "info", host, page,
          is_error ? 500 : 200, duration);
      errors[source] += is_error ? 1 : 0;
      events_.push_back(
          {line.data(), static_cast<size_t>(length), kSources[source], FRESHET_NO_TIMESTAMP, nullptr, 0});
    }
    return events_;
  }

  Figures errors = Figures(kSources.size());

 private:
  int64_t total_;
  int64_t made_ = 0;
  std::mt19937_64 random_{8};
  std::vector<std::array<char, 192>> lines_;
  std::vector<freshet_log_event> events_;
};

}  // namespace bench
