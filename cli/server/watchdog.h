// Interrupts the statements that nobody should wait for any longer.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "freshet.h"
#include "server/channel.h"
#include "server/metrics.h"

namespace freshet::cli {

class Watch;

class Watchdog {
 public:
  Watchdog(std::chrono::milliseconds limit, Metrics& metrics);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // Interrupts every watched statement, now and from now on.
  void shut_down() { is_shutting_down_ = true; }

 private:
  friend class Watch;

  void patrol();
  void inspect(Watch& watch) const;

  std::chrono::milliseconds limit_;
  Metric& statements_;
  Metric& timeouts_;
  std::atomic<bool> is_shutting_down_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Watch*> watches_;
  bool is_asleep_ = false;
  bool is_ending_ = false;
  std::thread thread_;
};

// While one exists, the connection is interrupted once the time limit has passed, the client has closed its
// socket, or the server has given up draining.
class Watch {
 public:
  enum class Cause { kNone, kTimeout, kClientGone, kShutdown };

  // A `limit` can only shorten the server's.
  Watch(Watchdog& watchdog, freshet_connection* connection, const Channel& client,
        std::optional<std::chrono::milliseconds> limit = {});
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  Cause cause() const { return cause_; }
  Clock::time_point deadline() const { return deadline_; }
  // To give in place of the engine's FRESHET_INTERRUPTED, if there is a cause.
  Failure failure() const;

 private:
  friend class Watchdog;

  Watchdog& watchdog_;
  freshet_connection* connection_;
  int socket_;
  std::chrono::milliseconds limit_;
  Clock::time_point deadline_;
  std::atomic<Cause> cause_ = Cause::kNone;
};

}  // namespace freshet::cli
