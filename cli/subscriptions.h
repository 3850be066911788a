// The subscriptions that a script or the shell has open.
#pragma once

#include <atomic>
#include <map>
#include <string_view>

#include "formats.h"
#include "handles.h"
#include "output.h"

namespace freshet::cli {

// UNSUBSCRIBE is the program's own statement: other hosts close a handle.
bool is_unsubscribe(std::string_view sql);

struct SubscriptionLimits {
  size_t count = SIZE_MAX;
  uint64_t queue_bytes = 0;  // as in freshet_subscribe_options
};

// They are numbered from 1, in the order of their opening. Everything here throws Failure.
class Subscriptions {
 public:
  explicit Subscriptions(const SubscriptionLimits& limits = {}) : limits_(limits) {}

  bool empty() const { return open_.empty(); }
  // Whether something has come since print_events() last began.
  bool has_news() const { return has_news_; }

  void subscribe(const Statement& statement);
  // Runs UNSUBSCRIBE [number].
  void unsubscribe(std::string_view sql, Printer& printer);
  void clear() { open_.clear(); }
  // Prints all that is waiting, and closes those that have ended.
  void print_events(Format format, Printer& printer);

 private:
  SubscriptionLimits limits_;
  std::atomic<bool> has_news_ = false;
  std::map<size_t, Subscription> open_;
  size_t last_number_ = 0;
};

}  // namespace freshet::cli
