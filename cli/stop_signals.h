// For the commands that run until they are told to stop.
#pragma once

#include <csignal>

namespace freshet::cli {

// Holds back SIGTERM and SIGINT, and ignores SIGPIPE. Threads inherit that, so it comes before any starts.
class StopSignals {
 public:
  StopSignals();

  // After it has returned, a second signal ends the program at once, which the log makes safe.
  void wait() const;

 private:
  sigset_t signals_{};
};

// Clients and partitions must not use up the descriptors that the database needs for its files.
void raise_descriptor_limit();

}  // namespace freshet::cli
