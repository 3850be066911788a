#include "server/watchdog.h"

#include <poll.h>

#include <algorithm>

namespace freshet::cli {
namespace {

// Most statements end between two rounds, and so cost the watchdog's thread nothing.
constexpr std::chrono::milliseconds kRound{50};

bool has_hung_up(int socket) {
  pollfd wanted = {socket, POLLRDHUP, 0};
  return poll(&wanted, 1, 0) > 0;
}

}  // namespace

Watchdog::Watchdog(std::chrono::milliseconds limit, Metrics& metrics)
    : limit_(limit),
      statements_(metrics.series("freshet_statements_total",
                                 "Statements started; those of one HTTP request count once.")),
      timeouts_(
          metrics.series("freshet_statement_timeouts_total", "Statements stopped at their time limit.")),
      thread_([this] { patrol(); }) {}

Watchdog::~Watchdog() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Watchdog::patrol() {
  std::unique_lock lock(mutex_);
  while (!is_ending_) {
    is_asleep_ = watches_.empty();
    changed_.wait(lock, [this] { return !is_asleep_ || is_ending_; });
    changed_.wait_for(lock, kRound, [this] { return is_ending_; });
    for (Watch* watch : watches_) inspect(*watch);
  }
}

void Watchdog::inspect(Watch& watch) const {
  if (watch.cause_ != Watch::Cause::kNone) return;
  if (is_shutting_down_) {
    watch.cause_ = Watch::Cause::kShutdown;
  } else if (Clock::now() >= watch.deadline_) {
    watch.cause_ = Watch::Cause::kTimeout;
    ++timeouts_;
  } else if (has_hung_up(watch.socket_)) {
    watch.cause_ = Watch::Cause::kClientGone;
  } else {
    return;
  }
  freshet_interrupt_all(watch.connection_);
}

Watch::Watch(Watchdog& watchdog, freshet_connection* connection, const Channel& client,
             std::optional<std::chrono::milliseconds> limit)
    : watchdog_(watchdog),
      connection_(connection),
      socket_(client.socket()),
      limit_(std::min(watchdog.limit_, limit.value_or(watchdog.limit_))),
      deadline_(Clock::now() + limit_) {
  ++watchdog_.statements_;
  const std::scoped_lock lock(watchdog_.mutex_);
  watchdog_.watches_.push_back(this);
  if (std::exchange(watchdog_.is_asleep_, false)) watchdog_.changed_.notify_one();
}

Watch::~Watch() {
  const std::scoped_lock lock(watchdog_.mutex_);
  std::erase(watchdog_.watches_, this);
  if (cause_ != Cause::kNone) freshet_clear_interrupt(connection_);
}

Failure Watch::failure() const {
  if (cause_ == Cause::kTimeout) {
    return {FRESHET_INTERRUPTED,
            "the statement was stopped at its time limit of " + std::to_string(limit_.count()) + " ms",
            limit_ == watchdog_.limit_ ? "the server's --statement-timeout sets the limit" : ""};
  }
  return {FRESHET_INTERRUPTED, cause_ == Cause::kShutdown
                                   ? "the statement was stopped: the server is shutting down"
                                   : "the statement was stopped: its client has gone"};
}

}  // namespace freshet::cli
