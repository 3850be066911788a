// A part of the server that works on threads of its own.
#pragma once

#include <chrono>

namespace freshet::cli {

// The server constructs every service, so that any may still refuse by throwing Failure, and then starts
// them. To shut down, it drains them all, waits for each, stops them all, and checkpoints.
class Service {
 public:
  virtual ~Service() = default;
  virtual void start() = 0;
  // Takes no new work from now on. Returns at once.
  virtual void drain() = 0;
  // Returns when the work in hand is done, or at the deadline.
  virtual void await_drained(std::chrono::steady_clock::time_point deadline) = 0;
  // Abandons what is left, and joins its threads.
  virtual void stop() = 0;
};

}  // namespace freshet::cli
